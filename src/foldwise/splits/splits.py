"""Splits as data: what a scheme made of one data set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Indices
from foldwise.core.errors import InputError, counted
from foldwise.splits.repeats import Partition, Repeat


def count_rows(data: Any) -> int:
    """The rows of a table, an array or a sparse matrix; a whole number stands for itself."""
    if isinstance(data, int | np.integer):
        return int(data)
    try:
        return int(data.shape[0] if hasattr(data, "shape") else len(data))
    except (TypeError, IndexError):
        raise InputError(f"Expected a table or a number of rows; got a {type(data).__name__}.") from None


@dataclass(frozen=True, eq=False, repr=False)
class Splits:
    """The splits of one data set: a sequence of (training rows, test rows), repeat by repeat.

    It also serves as scikit-learn's `cv=`. Make one with `Scheme.make` or `as_splits`.

    Attributes:
        rows: The number of rows that were split.
        kind: "holdout", "three-way", "kfold", "5x2", "loo", "bootstrap", "time", "halves" or "custom".
        name: The scheme as `parse_scheme` reads it, such as "3x10".
        description: The scheme in words.
        notes: What had to be adapted to the data.

    >>> splits = fw.splits.KFold(5, repeats=3).make(100)
    >>> len(splits), splits.test_share, splits.description
    (15, 0.25, '3 repeats of 5-fold cross-validation')
    """

    rows: int
    by_repeat: Sequence[Repeat]
    kind: str
    name: str
    description: str
    notes: tuple[str, ...] = ()

    @property
    def repeats(self) -> int:
        """The number of times that the rows were split afresh."""
        return len(self.by_repeat)

    @property
    def folds(self) -> int:
        """Splits per repeat. Within a repeat no row is tested twice."""
        return self.by_repeat[0].folds

    def __len__(self) -> int:
        return self.repeats * self.folds

    def place(self, index: int) -> tuple[int, int]:
        """The repeat and the fold of a split, counted from 0."""
        return divmod(range(len(self))[index], self.folds)

    def train(self, index: int) -> Indices:
        """The training rows of a split. A bootstrap sample lists a row as often as it was drawn."""
        repeat, fold = self.place(index)
        return self.by_repeat[repeat].train(fold)

    def test(self, index: int) -> Indices:
        """The test rows of a split."""
        repeat, fold = self.place(index)
        return self.by_repeat[repeat].test(fold)

    def __getitem__(self, index: int) -> tuple[Indices, Indices]:
        return self.train(index), self.test(index)

    def __iter__(self) -> Iterator[tuple[Indices, Indices]]:
        for repeat in self.by_repeat:
            yield from zip(map(repeat.train, range(repeat.folds)), repeat.tests_in_turn(), strict=True)

    def three_way(self, index: int = 0) -> tuple[Indices, Indices, Indices]:
        """Training, validation and test rows. `train` gives the first two together."""
        validation = self.by_repeat[self.place(index)[0]].validation()
        if validation is None:
            raise InputError(f"There are no validation rows in {self.description}; use TrainValidationTest.")
        return np.setdiff1d(self.train(index), validation, assume_unique=True), validation, self.test(index)

    def inner(self, index: int) -> "Splits | None":
        """The split for tuning that the design itself fixes, if any, as positions within `train(index)`."""
        validation = self.by_repeat[self.place(index)[0]].validation()
        if validation is None:
            return None
        part = np.isin(self.train(index), validation, invert=True).astype(np.int8)
        return Splits(len(part), [Partition(part, 1)], "holdout", "validation", "the validation rows")

    @cached_property
    def sizes(self) -> tuple[Array, Array]:
        """The numbers of distinct training rows, and of test rows, in each split."""
        trained, tested = zip(*(repeat.sizes() for repeat in self.by_repeat), strict=True)
        return np.concatenate(trained), np.concatenate(tested)

    @property
    def test_share(self) -> float:
        """n_test / n_train, as the corrected t-test needs it."""
        trained, tested = self.sizes
        return float(tested.sum() / trained.sum())

    @cached_property
    def fingerprint(self) -> str:
        """Equal fingerprints mean equal splits, on any machine."""
        digest = sha256(f"{self.rows} {self.repeats} {self.folds}".encode())
        for repeat in self.by_repeat:
            for array in repeat.identity():
                digest.update(f"{type(repeat).__name__} {array.shape} {array.itemsize}".encode())
                digest.update(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).data)
        return digest.hexdigest()[:16]

    def check_rows(self, rows: int) -> None:
        """Refuse data that has another number of rows."""
        if rows != self.rows:
            raise InputError(f"These splits were made for {self.rows:,} rows, but the data has {rows:,}.")

    def split(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[tuple[Indices, Indices]]:  # noqa: ARG002
        """scikit-learn's protocol: yields (training rows, test rows)."""
        if X is not None:
            self.check_rows(count_rows(X))
        return iter(self)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:  # noqa: ARG002
        """scikit-learn's protocol: the number of splits."""
        return len(self)

    def to_dict(self) -> dict[str, Any]:
        """The design and its fingerprint in JSON's types, without the rows of each split."""
        fields = ("kind", "name", "description", "rows", "repeats", "folds", "test_share", "fingerprint")
        return {name: getattr(self, name) for name in fields}

    def __repr__(self) -> str:
        heading = f"{counted(len(self), 'split')} of {counted(self.rows, 'row')}: {self.description}"
        return "\n".join([f"{heading} [{self.fingerprint}]", *self.notes])
