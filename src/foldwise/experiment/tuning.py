"""Choosing a setting, and a threshold, from the training rows alone."""

import math
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from foldwise.core.arrays import Floats, Indices
from foldwise.core.direction import sign_of
from foldwise.core.predictions import Predictions, joined
from foldwise.experiment import racing
from foldwise.experiment.data import Data, take
from foldwise.experiment.failure import Failure
from foldwise.experiment.loop import Candidates
from foldwise.experiment.outputs import ReadPredictions
from foldwise.experiment.overregularised import may_be_overregularised, overregularised
from foldwise.experiment.scoring import (
    by_probability,
    mean_squared_error,
    with_decisions,
)
from foldwise.learners.learner import describe, simplest_first
from foldwise.metrics import Costs, Metric
from foldwise.metrics.thresholds import goal_for, threshold_for
from foldwise.splits import Splits, as_splits
from foldwise.stats.pooling import blocks_of, pooled_scores, too_small

# What each setting, by its place, predicted on one inner fold.
Outcomes = dict[int, Predictions | Failure]


@dataclass(frozen=True)
class Tuning:
    """`costs` is the matrix cost[true, predicted]."""

    metric: Metric
    race: bool = True
    one_se: bool = False
    costs: Floats | None = None

    @property
    def few_folds_do(self) -> bool:
        """A standard error or a threshold needs all the inner folds."""
        return self.race and not self.one_se and self.costs is None


@dataclass(frozen=True)
class Choice:
    """`inner` is each setting's score on the inner folds that all ran; `remarks` are by kind of trouble.

    For a blend's member, `loss` is the chosen setting's mean squared error on the inner folds.
    """

    setting: int = 0
    threshold: float | None = None
    inner: Sequence[float] = ()
    remarks: dict[str, str] = field(default_factory=dict)
    loss: float | None = None


@dataclass(frozen=True)
class InnerSplits:
    """Splits of the distinct training `rows`; `copies` says how often a bootstrap sample holds each."""

    splits: Splits
    rows: Indices
    copies: Indices | None = None

    def __getitem__(self, index: int) -> tuple[Indices, Indices]:
        train, test = self.splits[index]
        if self.copies is not None:
            train = np.repeat(train, self.copies[train])
        return self.rows[train], self.rows[test]

    def latest(self) -> "InnerSplits":
        """Of forward folds, only the last, if it has enough rows to tell settings apart."""
        train, test = self.splits[-1]
        if len(test) < racing.OPENING_ROWS:
            return self
        return replace(self, splits=as_splits([(train, test)], self.splits.rows))


class Search:
    """One search over a learner's settings. `for_blend` asks for the winner's loss too."""

    def __init__(
        self, candidates: Candidates, data: Data, read: ReadPredictions, tuning: Tuning, for_blend: bool
    ) -> None:
        self.candidates = candidates
        self.data = data
        self.tuning = tuning
        self.for_blend = for_blend
        self.needs = tuning.metric.needs
        self.tunes_threshold = tuning.costs is not None and len(read.classes) == 2
        self.avoids_overregularised = may_be_overregularised(candidates, self.needs)
        wanted = {self.needs}
        if tuning.costs is not None:
            wanted |= {"scores", "probabilities"}
        if self.avoids_overregularised or for_blend:
            wanted.add("probabilities" if hasattr(candidates.models[0], "predict_proba") else "labels")
        self.read = replace(read, wanted=wanted)
        self.flexibility = np.argsort(simplest_first(candidates.settings))
        self.sign = sign_of(tuning.metric.better)
        self.seen: dict[int, list[Predictions]] = {place: [] for place in range(len(candidates.settings))}
        self.scores: dict[int, list[float]] = {place: [] for place in self.seen}
        self.failures: dict[int, Failure] = {}

    def untuned(self) -> Choice:
        order = simplest_first(self.candidates.settings)
        if len(order) == 1 and not self.tunes_threshold:
            return Choice()
        remark = "there were too few rows or groups to tune on, so a middling setting was used"
        return Choice(order[len(order) // 2], remarks={"untuned": remark})

    def fit(
        self, train: Indices, tests: Sequence[Indices], only: Collection[int] | None = None
    ) -> list[Outcomes]:
        """Fits the settings (or `only` some) once, and gives their outcomes on each test set."""
        found = self.candidates.fit(self.data, train, tests, self.read, only)
        weights = [take(self.data.weights, test) for test in tests]
        return [
            {
                place: one if isinstance(one, Failure) else replace(one[part], weights=weights[part])
                for place, one in found.items()
            }
            for part in range(len(tests))
        ]

    def among(self, folds: Sequence[Outcomes]) -> Choice | None:
        """The choice on inner folds that are already fitted; None if every setting failed on one."""
        for outcomes in folds:
            alive = self._keep(outcomes)
        return self._choice(alive, np.array([len(rows) for rows in self.seen[alive[0]]])) if alive else None

    def run(self, inner: InnerSplits) -> Choice | Failure:
        sizes = inner.splits.sizes[1]
        closed_form = inner.splits.kind == "loo" and sizes.max() == 1 and inner.copies is None
        if closed_form and self.candidates.can_leave_out(self.data):
            alive = self._keep(self.candidates.left_out(self.data, inner.rows, self.read))
        else:
            alive = self._race(inner, sizes)
        return self._choice(alive, sizes) if alive else self._last_resort(inner)

    def _race(self, inner: InnerSplits, sizes: Indices) -> list[int]:
        drops_settings = self.tuning.race and not too_small(self.tuning.metric, sizes)
        opening = racing.opening_folds(sizes.tolist(), inner.splits.folds)
        needs_every_fold = self.tunes_threshold or self.for_blend
        alive = list(self.seen)
        for fold in range(len(sizes)):
            train, test = inner[fold]
            alive = self._keep(self.fit(train, [test], set(alive))[0])
            if drops_settings and len(alive) > 1 and opening <= fold + 1 < len(sizes):
                alive = self._survivors(alive, len(sizes))
            if not alive or (len(alive) == 1 and not needs_every_fold and not self.failures):
                break
        return alive

    def _simplicity_rule(self, places: list[int]) -> Indices | None:
        """The ranks by flexibility that the one-standard-error rule needs, if it applies."""
        return self.flexibility[places] if self.tuning.one_se else None

    def _survivors(self, alive: list[int], folds: int) -> list[int]:
        if not np.isfinite(self._table(alive)).all():
            return alive
        eligible = self._without_overregularised(alive)
        stays = racing.survivors(self._table(eligible), folds, self._simplicity_rule(eligible))
        return [place for place, stay in zip(eligible, stays, strict=True) if stay]

    def _without_overregularised(self, places: list[int]) -> list[int]:
        if not self.avoids_overregularised or len(places) < 2:
            return places
        shunned = overregularised([joined(self.seen[place]) for place in places], self.flexibility[places])
        return [place for place, out in zip(places, shunned, strict=True) if not out]

    def _keep(self, found: Outcomes) -> list[int]:
        for place, rows in found.items():
            if isinstance(rows, Failure):
                self.failures[place] = rows
            elif not rows.has(self.needs):
                self.failures[place] = Failure(
                    f"It gives no {self.needs}, which {self.tuning.metric.name} needs."
                )
            else:
                self.seen[place].append(rows)
        return sorted(place for place in found if place not in self.failures)

    def _last_resort(self, inner: InnerSplits) -> Choice | Failure:
        """Every setting still in the race failed. On tiny data the inner split may be to blame."""
        dropped = [place for place in self.seen if place not in self.failures]
        if dropped:
            return Choice(max(dropped, key=lambda place: len(self.seen[place])), remarks=self._failed())
        if self.read.classes and any(
            len(np.unique(self.data.y[inner[fold][0]])) < 2 for fold in range(min(len(inner.splits), 10))
        ):
            return self.untuned()
        return self.failures[min(self.failures)]

    def _failed(self) -> dict[str, str]:
        if not self.failures:
            return {}
        place = min(self.failures)
        setting = describe(self.candidates.settings[place])
        return {"failed": f"a setting failed and was passed over ({setting}: {self.failures[place].error})"}

    def _threshold(self, place: int) -> float | None:
        if not self.tunes_threshold or self.seen[place][0].scores is None:
            return None
        rows = by_probability(joined(self.seen[place]))
        cut = threshold_for(rows, goal_for("cost", rows, Costs({}, self.tuning.costs))).threshold
        return None if math.isnan(cut) else min(max(cut, -sys.float_info.max), sys.float_info.max)

    def _labelled(self, place: int) -> list[Predictions]:
        if self.tuning.costs is None or self.needs != "labels":
            return self.seen[place]
        threshold = self._threshold(place)
        self.scores[place] = []  # The threshold moves with each new fold.
        return [with_decisions(rows, threshold, self.tuning.costs) for rows in self.seen[place]]

    def _table(self, places: Sequence[int]) -> Floats:
        for place in places:
            parts = self._labelled(place)
            self.scores[place] += map(self.tuning.metric.score, parts[len(self.scores[place]) :])
        return self.sign * np.array([self.scores[place] for place in places])

    def _choice(self, alive: list[int], sizes: Indices) -> Choice:
        inner = [math.nan] * len(self.seen)
        # One validation set has no spread over folds, so its standard error comes from blocks of its rows.
        pools = too_small(self.tuning.metric, sizes) or (self.tuning.one_se and len(sizes) == 1)
        table = None if pools else self._table(alive)
        if table is not None and np.isfinite(table).all():
            ran = [place for place in self.seen if place not in self.failures]
            common = min(len(self.scores[place]) for place in ran)
            for place in ran:
                inner[place] = sum(self.scores[place][:common]) / common
        else:
            pooled = [joined(self._labelled(place)) for place in alive]
            table = np.array([[self.tuning.metric.score(rows)] for rows in pooled])
            for place, value in zip(alive, table[:, 0].tolist(), strict=True):
                inner[place] = value
            if np.isnan(table).all():
                return self.untuned()
            if self.tuning.one_se and len(pooled[0]) > 1:
                block = blocks_of(sizes if len(sizes) > 1 else [1] * len(pooled[0]))[: len(pooled[0])]
                spread = np.array([pooled_scores(self.tuning.metric, rows, block)[1] for rows in pooled])
                table = spread if np.isfinite(spread).all() else table
            table = self.sign * table
        eligible = self._without_overregularised(alive)
        best = eligible[racing.winner(table[np.isin(alive, eligible)], self._simplicity_rule(eligible))]
        loss = mean_squared_error(joined(self.seen[best])) if self.for_blend else None
        return Choice(best, self._threshold(best), inner, self._failed(), loss)
