"""Nested validation: a job tunes one learner inside one training set, fits it, and predicts the test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.core.arrays import Codes, Indices
from foldwise.core.errors import InputError
from foldwise.core.estimate import plain
from foldwise.core.labels import as_labels
from foldwise.core.process_state import recorded_warnings
from foldwise.core.seeds import derived_seed
from foldwise.experiment.blending import blend_weights, blended
from foldwise.experiment.data import Data, take
from foldwise.experiment.failure import Failure
from foldwise.experiment.fingerprint import fingerprint
from foldwise.experiment.fits import Fits, merged
from foldwise.experiment.loop import Candidates
from foldwise.experiment.outputs import ReadPredictions
from foldwise.experiment.racing import fold_pairs
from foldwise.experiment.scoring import with_decisions
from foldwise.experiment.tuning import Choice, InnerSplits, Outcomes, Search, Tuning
from foldwise.learners.ensembles import mixture
from foldwise.learners.learner import Setting
from foldwise.learners.preprocessing import takes_raw_table
from foldwise.splits import ForwardInTime, HoldOut, KFold, Scheme, Splits, as_splits

# A learner's name and the first of its splits. Split len(splits) trains and tests on all rows; None is all of
# leave-one-out.
Job = tuple[str, int | None]
# With fewer folds an inner fit would see too few rows, and with more there are too many pairs.
_SHARED_FOLDS = range(5, 11)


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
    """Everything that a job needs; a worker gets it once. `time` holds ranks.

    `blends` names each blend's members, which are among the `learners`.
    """

    data: Data
    splits: Splits
    learners: Mapping[str, Candidates]
    read: ReadPredictions
    tuning: Tuning
    inner: Any = None
    time: Codes | None = None
    in_time: bool = False
    seed: int = 0
    blends: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def _in_blend(self, name: str) -> bool:
        return any(name in members for members in self.blends.values())

    def _search(self, name: str) -> Search:
        learner = self.learners[name]
        # A threshold does not carry over from the coarse probabilities of a few trees.
        candidates = learner.for_tuning if self.tuning.costs is None else learner.for_scoring
        return Search(candidates, self.data, self.read, self.tuning, self._in_blend(name))

    def tunes(self, name: str) -> bool:
        """Whether the learner needs inner folds: for its setting, its threshold or its weight in a blend."""
        has_threshold = self.tuning.costs is not None and len(self.read.classes) == 2
        return len(self.learners[name].settings) > 1 or has_threshold or self._in_blend(name)

    def _may_economise(self, name: str) -> bool:
        """A user's own estimator, or own inner splits, get the plain search."""
        return self.inner is None and takes_raw_table(self.learners[name].estimators[0])

    def shares_folds(self, name: str) -> bool:
        """Whether its inner folds are the other outer folds, so that one fit serves two searches."""
        suits = self.splits.kind == "kfold" and self.splits.folds in _SHARED_FOLDS
        return suits and self.tunes(name) and self._may_economise(name)

    @cached_property
    def _identity(self) -> str:
        data = self.data
        reading = self.read.classes, self.read.positive, self.tuning.costs
        return fingerprint(
            data.X, data.y, data.groups, data.weights, self.splits.fingerprint, reading, Experiment
        )

    def key(self, name: str) -> str:
        """Changes with anything that could change this learner's predictions, and with nothing else."""
        if name in self.blends:
            return fingerprint([self.key(member) for member in self.blends[name]], blended)
        search = self.tuning, self.inner, self.time, self.in_time, self.seed, self._in_blend(name)
        learner = self.learners[name]
        estimators = [use.estimators for use in (learner.for_tuning, learner.for_scoring, learner.for_final)]
        return fingerprint(self._identity, estimators, search if self.tunes(name) else ())

    def jobs(self, name: str, done: set[int]) -> list[Job]:
        count = len(self.splits) + 1 if self.splits.kind == "bootstrap" else len(self.splits)
        row_by_row = self.splits.kind == "loo" and self.data.groups is None and not self.tunes(name)
        if not done and row_by_row and self.learners[name].can_leave_out(self.data):
            return [(name, None)]
        step = self.splits.folds if self.shares_folds(name) else 1
        return [(name, split) for split in range(0, count, step) if split not in done]

    def splits_of(self, job: Job) -> range:
        name, first = job
        if first is None:
            return range(len(self.splits))
        return range(first, first + (self.splits.folds if self.shares_folds(name) else 1))

    def _rows(self, split: int) -> tuple[Indices, Indices]:
        if split < len(self.splits):
            return self.splits[split]
        every_row = np.arange(self.splits.rows)
        return every_row, every_row

    def inner_splits(self, split: int) -> InnerSplits | None:
        """None if the training rows are too few for the default scheme. A user's scheme raises InputError."""
        rows = self._rows(split)[0]
        if self.inner is None and split < len(self.splits) and (fixed := self.splits.inner(split)):
            return InnerSplits(fixed, rows)
        copies = None
        if (counts := np.bincount(rows)).max() > 1:
            # Copies of a row must stay on one side, or the search rewards memory.
            rows = np.flatnonzero(counts)
            copies = counts[rows]
        scheme = default_inner(len(rows), self.in_time) if self.inner is None else self.inner
        X = len(rows) if isinstance(scheme, Scheme | str | int) else take(self.data.X, rows)
        y, groups, time = (take(column, rows) for column in (self.data.y, self.data.groups, self.time))
        seed = derived_seed(self.seed, "inner", split)
        try:
            return InnerSplits(
                splits_for(scheme, X, y, bool(self.read.classes), groups, time, seed), rows, copies
            )
        except InputError as error:
            if self.inner is None:
                return None
            raise InputError(f"The inner splits do not suit a training set. {error}") from error

    def choose(self, name: str, split: int) -> Choice | Failure:
        if not self.tunes(name):
            return Choice()
        inner = self.inner_splits(split)
        if inner is None:
            return self._search(name).untuned()
        is_final = split == len(self.splits)
        if self.in_time and self._may_economise(name) and self.tuning.few_folds_do and not is_final:
            inner = inner.latest()
        return self._search(name).run(inner)

    def _choose_together(self, name: str, splits: range) -> list[Choice | Failure]:
        """The choices of one repeat. No search sees its own test rows, or a model that was fitted on them."""
        tests = [self.splits.test(split) for split in splits]
        seen: list[list[Outcomes]] = [[] for _ in splits]
        for a, b in fold_pairs([len(test) for test in tests], self.tuning.few_folds_do):
            train = np.setdiff1d(self.splits.train(splits[a]), tests[b], assume_unique=True)
            on_a, on_b = self._search(name).fit(train, [tests[a], tests[b]])
            seen[a].append(on_b)
            seen[b].append(on_a)
        return [
            self._search(name).among(folds) or self.choose(name, split)
            for split, folds in zip(splits, seen, strict=True)
        ]

    def fitted(self, name: str, split: int, choices: Mapping[str, Choice]) -> tuple[Any, Setting]:
        """A learner or a blend, fitted on a split's training rows, and its setting."""
        if name in self.blends:
            members = {member: self.fitted(member, split, choices) for member in self.blends[name]}
            weights = blend_weights([choices[member].loss for member in members]).tolist()
            settings = {
                member: {**setting, "weight": weight}
                for (member, (_, setting)), weight in zip(members.items(), weights, strict=True)
            }
            return mixture({member: pipeline for member, (pipeline, _) in members.items()}, weights), settings
        learner = self.learners[name]
        candidates = learner.for_final if split == len(self.splits) else learner.for_scoring
        place = choices[name].setting
        return candidates.refit(self.data, self._rows(split)[0], place), candidates.settings[place]

    def __call__(self, job: Job) -> Fits | Failure:
        name, first = job
        with recorded_warnings() as heard:
            try:
                if first is None:
                    return self._leave_out(name)
                splits = self.splits_of(job)
                choices = (
                    self._choose_together(name, splits) if len(splits) > 1 else [self.choose(name, first)]
                )
                parts = []
                for split, choice in zip(splits, choices, strict=True):
                    part = choice if isinstance(choice, Failure) else self._fit(name, split, choice, heard)
                    if isinstance(part, Failure):
                        return part
                    parts.append(part)
                return merged(parts)
            except Exception as error:
                return Failure.of(error)

    def _leave_out(self, name: str) -> Fits | Failure:
        rows = np.arange(self.splits.rows)
        found = self.learners[name].left_out(self.data, rows, self.read)[0]
        if isinstance(found, Failure):
            return found
        return Fits(rows, rows, with_decisions(found, None, self.tuning.costs), {})

    def _fit(self, name: str, split: int, choice: Choice, heard: dict[str, str]) -> Fits | Failure:
        heard.clear()  # Only the chosen setting's warnings matter.
        train, test = self._rows(split)
        candidates = self.learners[name].for_scoring
        found = candidates.fit(self.data, train, [test], self.read, [choice.setting])[choice.setting]
        if isinstance(found, Failure):
            return found
        if heard:
            choice = replace(
                choice, remarks=choice.remarks | {kind: f"{kind}: {text}" for kind, text in heard.items()}
            )
        choices = {split: plain(asdict(choice))} if choice != Choice() else {}
        predictions = with_decisions(found[0], choice.threshold, self.tuning.costs)
        return Fits(np.full(len(test), split), test, predictions, choices)
