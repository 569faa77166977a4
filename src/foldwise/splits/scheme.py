"""What every scheme shares: checks, repeats, seeds, notes and scikit-learn's splitter protocol."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from foldwise.core import limits, seeds
from foldwise.core.arrays import Column, Indices
from foldwise.core.encoding import of_numbers
from foldwise.core.errors import InputError, counted, listed
from foldwise.core.inputs import check_aligned, check_count
from foldwise.core.labels import Labels, as_labels
from foldwise.splits.columns import strata_of, time_ranks
from foldwise.splits.repeats import Partition, Repeat
from foldwise.splits.splits import Splits, count_rows
from foldwise.splits.units import SplitUnits

STORED_ROWS = 2_000_000_000
# Seeding a generator takes longer than the splits that need none.
_NEVER_DRAWN = np.random.default_rng(0)


class SplitWarning(UserWarning):
    """Warns that `Scheme.split` had to adapt a scheme to the data, or left a class out of a test set.

    >>> import warnings
    >>> warnings.simplefilter("ignore", fw.splits.SplitWarning)
    >>> len(list(fw.splits.KFold(10).split(range(4))))  # Too few rows for ten folds.
    4
    """


def checked_rows(data: Any, y: Column | None, groups: Column | None, time: Column | None) -> int:
    """The number of rows, once every column is known to have it."""
    rows = count_rows(data)
    columns = {"the data": range(rows) if isinstance(data, int | np.integer) else data}
    for role, column in (("the target", y), ("the groups", groups), ("the time column", time)):
        columns[role] = column.codes if isinstance(column, Labels) else column
    check_aligned(columns)
    if rows < 2:
        raise InputError(f"Splitting needs at least 2 rows; got {rows}.")
    return rows


@dataclass(frozen=True)
class Scheme(ABC):
    """The base of all recipes for splits. Given groups, a scheme keeps each group on one side of a split.

    Args:
        stratify: None keeps the classes in proportion if y holds classes. True also bins a numeric y, and
            False ignores y.
        seed: Decides the shuffle. None takes the seed of the study that uses the scheme, or else 0.

    >>> scheme = fw.splits.KFold(2, seed=1)
    >>> scheme.make(8, y=[0, 1] * 4).description
    '2-fold cross-validation, stratified'
    """

    _: KW_ONLY
    stratify: bool | None = None
    seed: int | None = None

    kind: ClassVar[str]
    is_random: ClassVar[bool] = True

    @property
    @abstractmethod
    def name(self) -> str:
        """The scheme as `parse_scheme` reads it."""

    @abstractmethod
    def shape(self) -> tuple[int, int | None]:
        """Repeats, and splits per repeat (None if only the data can tell)."""

    @abstractmethod
    def _words(self, units: SplitUnits) -> str: ...

    @abstractmethod
    def _draw(self, units: SplitUnits, rng: Generator) -> Sequence[Repeat]:
        """One independent draw, which for most schemes is one repeat."""

    @property
    def follows_time(self) -> bool:
        """Whether the scheme can keep every training row earlier than every test row."""
        return False

    def _adapted(self, _units: SplitUnits) -> tuple[Self, list[str]]:
        """The nearest scheme that the data allows, and notes on the change."""
        return self, []

    def _draw_all(self, units: SplitUnits, rng: Generator) -> list[Repeat]:
        return [repeat for _ in range(self.shape()[0]) for repeat in self._draw(units, rng)]

    def make(
        self,
        data: Any,
        y: Column | None = None,
        groups: Column | None = None,
        *,
        time: Column | None = None,
        seed: int = 0,
    ) -> Splits:
        """The splits of one data set.

        Args:
            data: A table, or a number of rows.
            y: The target, to stratify by.
            groups: Each row's group.
            time: Each row's time. Every training row is then earlier than every test row.
            seed: Used if the scheme has no seed of its own.
        """
        units = self._units(checked_rows(data, y, groups, time), y, groups, time)
        scheme, notes = self._adapted(units)
        repeats = check_count(scheme.shape()[0], "repeats")
        limits.check_limit(repeats, limits.RESAMPLES, "repeats")
        limits.check_limit(repeats * units.rows, STORED_ROWS, "rows in all repeats", "Use fewer repeats.")
        seed = check_count(seed if self.seed is None else self.seed, "The seed", least=0)
        drawn = scheme._draw_all(units, seeds.generator(seed, "splits") if self.is_random else _NEVER_DRAWN)
        description = scheme._words(units)
        if units.strata is not None:
            description += ", stratified"
        if groups is not None:
            description += ", groups kept whole"
        notes += _absent_classes(units, drawn[0])
        return Splits(units.rows, tuple(drawn), scheme.kind, scheme.name, description, tuple(notes))

    def _units(self, rows: int, y: Column | None, groups: Column | None, time: Column | None) -> SplitUnits:
        if time is not None and not self.follows_time:
            raise InputError(
                f"The splits {self.name!r} would train on rows later than those they test. "
                "With a time column, use 'time:5' (ForwardInTime) or a single hold-out."
            )
        units = SplitUnits(
            rows,
            strata_of(y, self.stratify) if self.is_random and time is None else None,
            None if groups is None else as_labels(groups, "the groups"),
            None if time is None else time_ranks(time),
        )
        if units.count < 2:
            raise InputError("Every row is in the same group, so no group is left to test on.")
        return units

    def split(
        self, X: Any, y: Column | None = None, groups: Column | None = None, *, time: Column | None = None
    ) -> Iterator[tuple[Indices, Indices]]:
        """scikit-learn's protocol: yields (training rows, test rows). The notes of `make` come as warnings."""
        splits = self.make(X, y, groups, time=time)
        for note in splits.notes:
            warnings.warn(note, SplitWarning, stacklevel=2)
        return iter(splits)

    def get_n_splits(self, X: Any = None, y: Column | None = None, groups: Column | None = None) -> int:
        """scikit-learn's protocol: the number of splits. Leave-one-out needs the data to tell."""
        data = next((given for given in (X, y, groups) if given is not None), None)
        scheme = self if data is None else self._adapted(self._units(count_rows(data), y, groups, None))[0]
        repeats, folds = scheme.shape()
        if folds is not None:
            return repeats * folds
        if data is None:
            raise InputError(f"The number of splits of {self.name!r} depends on the data; pass X.")
        return len(self.make(data, y, groups))

    def get_metadata_routing(self) -> Any:
        """Asks scikit-learn for the groups when its metadata routing is on."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=True)
        return request


def _absent_classes(units: SplitUnits, repeat: Repeat) -> list[str]:
    """Names the classes that a test set or a training set of the first repeat lacks."""
    if units.strata is None:
        return []
    codes, classes = units.strata.codes, units.strata.classes
    if not isinstance(repeat, Partition):
        alone = [int(units.stratum[members[0]]) for members in units.members if len(members) == 1]
        return _class_note(classes, alone, f"in one {units.noun} only, which is never tested")
    if units.groups is None and repeat.folds > 1:  # Rows are dealt in turn, so the counts tell.
        totals = units.strata.counts()
        untested = totals < repeat.folds
        untrained = totals == 1
    else:
        tested = (repeat.part >= 0) & (repeat.part < repeat.folds)
        _, cells = of_numbers((codes.astype(np.int64) * repeat.folds + repeat.part).compress(tested))
        folds_of_class = np.bincount(np.array(cells) // repeat.folds, minlength=len(classes))
        elsewhere = np.bincount(codes.compress(repeat.part >= repeat.folds), minlength=len(classes))
        untested = folds_of_class < repeat.folds
        untrained = (folds_of_class == 1) & (elsewhere == 0)
    where = "the test set" if repeat.folds == 1 else f"some of the {counted(repeat.folds, 'test fold')}"
    return [
        *_class_note(
            classes, untested.nonzero()[0].tolist(), f"in too few {units.noun}s, and absent from {where}"
        ),
        *_class_note(classes, untrained.nonzero()[0].tolist(), "tested by a model that has never seen it"),
    ]


def _class_note(classes: Sequence[object], codes: Sequence[int], what: str) -> list[str]:
    if not codes:
        return []
    names = listed([classes[code] for code in codes])
    return [f"Class {names} is {what}." if len(codes) == 1 else f"Each of the classes {names} is {what}."]
