"""Nested validation: a job tunes one learner inside one training set, fits it, and predicts the test rows."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.core.arrays import Codes, Indices
from foldwise.core.errors import InputError
from foldwise.core.estimate import plain
from foldwise.core.labels import as_labels
from foldwise.core.seeds import derived_seed
from foldwise.experiment.data import Data, take
from foldwise.experiment.failure import Failure, recorded_warnings
from foldwise.experiment.fingerprint import fingerprint
from foldwise.experiment.fits import Fits
from foldwise.experiment.loop import Candidates
from foldwise.experiment.outputs import ReadPredictions
from foldwise.experiment.scoring import with_decisions
from foldwise.experiment.tuning import Choice, InnerSplits, Search, Tuning
from foldwise.splits import ForwardInTime, HoldOut, KFold, Scheme, Splits, as_splits

# A learner's name and a split. Split len(splits) trains and tests on all rows; None is all of leave-one-out.
Job = tuple[str, int | None]


def default_inner(rows: int, in_time: bool) -> Scheme:
    """The more rows, the fewer folds it takes to tell settings apart."""
    if in_time:
        return ForwardInTime(3)
    return KFold(5) if rows <= 2_000 else KFold(3) if rows <= 10_000 else HoldOut(0.25)


def splits_for(scheme: Any, X: Any, y: Any, classifies: bool, groups: Any, time: Any, seed: int) -> Splits:
    """Numbers are not stratified unless the scheme asks for it, however few distinct ones there are."""
    if classifies:
        y = as_labels(y, "the target")
    elif isinstance(scheme, str | int) or (isinstance(scheme, Scheme) and not scheme.stratify):
        y = None
    return as_splits(scheme, X, y, groups, time, seed)


@dataclass(frozen=True)
class Experiment:
    """Everything that a job needs; a worker gets it once. `groups` and `time` are codes and ranks."""

    data: Data
    splits: Splits
    learners: Mapping[str, Candidates]
    read: ReadPredictions
    tuning: Tuning
    inner: Any = None
    groups: Codes | None = None
    time: Codes | None = None
    in_time: bool = False
    seed: int = 0

    def _search(self, name: str) -> Search:
        return Search(self.learners[name], self.data, self.read, self.tuning)

    def tunes(self, name: str) -> bool:
        return len(self.learners[name].settings) > 1 or (
            self.tuning.costs is not None and len(self.read.classes) == 2
        )

    @cached_property
    def _identity(self) -> str:
        reading = self.read.classes, self.read.positive, self.tuning.costs
        return fingerprint(
            self.data.X, self.data.y, self.data.groups, self.splits.fingerprint, reading, Experiment
        )

    def key(self, name: str) -> str:
        """Changes with anything that could change this learner's predictions, and with nothing else."""
        search = (
            (self.tuning, self.inner, self.groups, self.time, self.in_time, self.seed)
            if self.tunes(name)
            else ()
        )
        return fingerprint(self._identity, self.learners[name].estimators, search)

    def jobs(self, name: str, done: set[int]) -> list[Job]:
        count = len(self.splits) + (self.splits.kind == "bootstrap")
        row_by_row = self.splits.kind == "loo" and self.groups is None and not self.tunes(name)
        if not done and row_by_row and self.learners[name].can_leave_out(self.data):
            return [(name, None)]
        return [(name, split) for split in range(count) if split not in done]

    def _rows(self, split: int) -> tuple[Indices, Indices]:
        return self.splits[split] if split < len(self.splits) else (np.arange(self.splits.rows),) * 2

    def inner_splits(self, split: int) -> InnerSplits | None:
        """None if the training rows are too few for the default scheme. A user's scheme raises InputError."""
        rows, copies = self._rows(split)[0], None
        if (
            self.inner is None
            and (fixed := self.splits.inner(split % len(self.splits)))
            and split < len(self.splits)
        ):
            return InnerSplits(fixed, rows)
        if (counts := np.bincount(rows)).max() > 1:
            # Copies of a row must stay on one side, or the search rewards memory.
            rows = np.flatnonzero(counts)
            copies = counts[rows]
        scheme = default_inner(len(rows), self.in_time) if self.inner is None else self.inner
        X = len(rows) if isinstance(scheme, Scheme | str | int) else take(self.data.X, rows)
        columns = (
            take(self.data.y, rows),
            bool(self.read.classes),
            take(self.groups, rows),
            take(self.time, rows),
        )
        try:
            return InnerSplits(
                splits_for(scheme, X, *columns, derived_seed(self.seed, "inner", split)), rows, copies
            )
        except InputError as error:
            if self.inner is None:
                return None
            raise InputError(f"The inner splits do not suit a training set. {error}") from error

    def choose(self, name: str, split: int) -> Choice | Failure:
        if not self.tunes(name):
            return Choice()
        inner = self.inner_splits(split)
        return self._search(name).untuned() if inner is None else self._search(name).run(inner)

    def __call__(self, job: Job) -> Fits | Failure:
        name, split = job
        with recorded_warnings() as heard:
            try:
                return self._leave_out(name) if split is None else self._fit(name, split, heard)
            except Exception as error:
                return Failure.of(error)

    def _leave_out(self, name: str) -> Fits | Failure:
        rows = np.arange(self.splits.rows)
        found = self.learners[name].left_out(self.data, rows, self.read)[0]
        return (
            found
            if isinstance(found, Failure)
            else Fits(rows, rows, with_decisions(found, None, self.tuning.costs), {})
        )

    def _fit(self, name: str, split: int, heard: dict[str, str]) -> Fits | Failure:
        choice = self.choose(name, split)
        if isinstance(choice, Failure):
            return choice
        heard.clear()  # Only the chosen setting's warnings matter.
        train, test = self._rows(split)
        found = self.learners[name].fit(self.data, train, [test], self.read, [choice.setting])[choice.setting]
        if isinstance(found, Failure):
            return found
        if heard:
            choice = replace(
                choice, remarks=choice.remarks | {kind: f"{kind}: {text}" for kind, text in heard.items()}
            )
        choices = {split: plain(asdict(choice))} if choice != Choice() else {}
        return Fits(
            np.full(len(test), split),
            test,
            with_decisions(found[0], choice.threshold, self.tuning.costs),
            choices,
        )
