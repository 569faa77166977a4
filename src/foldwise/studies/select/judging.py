"""From stored predictions to scores, intervals and tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldwise.core.arrays import Array, Codes, Floats
from foldwise.core.errors import InputError
from foldwise.core.estimate import Estimate, Undefined
from foldwise.core.ties import difference
from foldwise.experiment.failure import Failure
from foldwise.experiment.fits import Fits
from foldwise.experiment.scoring import BLOCKS, blocks_of, needed_output, pooled_scores, too_small
from foldwise.inference.baselines import baselines_of
from foldwise.inference.fixed_models import evaluate
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Chunk, Design, run_on
from foldwise.inference.standings import Scores, Standings, all_pairs
from foldwise.inference.unit_counts import count_units
from foldwise.metrics import Metric
from foldwise.splits import HalfSplits, parse_scheme
from foldwise.stats.fold_tests import FOLD_TESTS
from foldwise.stats.result import TestResult
from foldwise.studies.compare.folds import no_narrower_than_rows
from foldwise.studies.on_folds import FoldInference, rarest_of
from foldwise.studies.select.run import Run


@dataclass(frozen=True)
class FoldScores:
    """Each learner's value, and what its test and interval are made from: `folds` numbers to a repeat."""

    values: dict[str, float]
    by_fold: dict[str, Floats]
    folds: int
    test_share: float
    pooled: bool


class Judge:
    """`fits` are the outer predictions of the learners that can be judged; `failed` gives the others' errors."""

    def __init__(self, run: Run, metrics: Sequence[Metric]) -> None:
        self.run, self.metrics, self.design = run, metrics, run.design
        scheme = parse_scheme(run.design["name"]) if run.design["kind"] == "halves" else None
        self.halves = scheme if isinstance(scheme, HalfSplits) else None
        self.count = self.halves.repeats if self.halves else run.design["repeats"] * run.design["folds"]
        self.failed: dict[str, str] = {}
        self.whole: dict[str, Fits] = {}
        for name, outcome in run.outcomes.items():
            if isinstance(outcome, Failure):
                self.failed[name] = outcome.error
            elif lack := self.lack(outcome, metrics[0]):
                self.failed[name] = f"It {lack}, which {metrics[0].name} needs."
            else:
                self.whole[name] = outcome
        if not self.whole:
            errors = " ".join(
                f"{name}: {error.rstrip('.')}." for name, error in list(self.failed.items())[:5]
            )
            raise InputError(f"Every learner failed. {errors}")
        self.fits = {name: fits.between(0, self.count) for name, fits in self.whole.items()}
        self.first = next(iter(self.fits.values()))
        self.sizes: Array = np.diff(self.first.edges)
        self.scores = {metric.name: self._fold_scores(metric) for metric in metrics}

    def lack(self, fits: Fits, metric: Metric) -> str:
        needs = needed_output(metric, bool(self.run.classes))
        return "" if getattr(fits.predictions, needs) is not None else f"gives no {needs}"

    @cached_property
    def _each(self) -> dict[str, list]:  # type: ignore[type-arg]
        return {name: fits.each() for name, fits in self.fits.items()}

    @cached_property
    def _once(self) -> Array:
        """The first prediction of each tested row."""
        return np.unique(self.first.row, return_index=True)[1]

    @cached_property
    def _rarest(self) -> int | None:
        """The tested rows of the rarest class."""
        return rarest_of(self.first.predictions.truth[self._once] if self.run.classes else None)

    def _inference(self, scores: FoldScores) -> FoldInference:
        return FoldInference(
            scores.test_share, scores.folds, self.run.units, self._rarest, self.run.confidence
        )

    def _fold_scores(self, metric: Metric) -> FoldScores:
        lacks = {name: self.lack(fits, metric) for name, fits in self.fits.items()}
        values: dict[str, float] = {name: Undefined(f"it {lack}") for name, lack in lacks.items() if lack}
        able = [name for name in self.fits if name not in values]
        folds, share = self.design["folds"], self.design["test_share"]
        if self.halves:
            share = self.sizes[0] / (self.design["rows"] - self.sizes[0])
        if not too_small(metric, self.sizes):
            by_fold = {name: np.array([metric.score(rows) for rows in self._each[name]]) for name in able}
            broken = [name for name in able if not np.isfinite(by_fold[name]).all()]
            # A learner that has no value even when pooled is no reason to pool the others.
            hopeless = {n: v for n in broken if math.isnan(v := metric.score(self.fits[n].predictions))}
            if len(hopeless) == len(broken):
                values |= {name: float(scores.mean()) for name, scores in by_fold.items()} | hopeless
                return FoldScores(values, by_fold, folds, share, pooled=False)
        # Hold-outs and bootstrap samples have no repeats to pool within, so they are pooled all together.
        width = folds if folds > 1 else self.count
        by_fold = {}
        for name in able:
            repeats = [
                pooled_scores(
                    metric,
                    self.fits[name].between(at, at + width).predictions,
                    blocks_of(self.sizes[at : at + width]),
                )
                for at in range(0, self.count, width)
            ]
            undefined = [value for value, _ in repeats if math.isnan(value)]
            values[name] = undefined[0] if undefined else float(np.mean([value for value, _ in repeats]))
            by_fold[name] = np.concatenate([pseudo for _, pseudo in repeats])
        if folds > BLOCKS:
            folds, share = BLOCKS, 1 / (BLOCKS - 1)
        return FoldScores(values, by_fold, folds, share, pooled=True)

    def _estimate(self, name: str, metric: Metric) -> Estimate:
        scores = self.scores[metric.name]
        value = scores.values[name]
        if math.isnan(value):
            return Estimate(value)
        if not np.isfinite(scores.by_fold[name]).all():
            return Estimate(value, note="it rests on a single fold, so there is no interval")
        estimate = replace(self._inference(scores).interval(scores.by_fold[name], metric.bounds), value=value)
        return no_narrower_than_rows(
            estimate, metric, self.fits[name].predictions.take(self._once), self.run.confidence
        )

    def _test(self, a: str, b: str) -> TestResult:
        run, metric = self.run, self.metrics[0]
        scores = self.scores[metric.name]
        halves = (
            [self._half_means(name) for name in (a, b)]
            if self.halves and run.test == "conservative_z"
            else []
        )
        if not all(np.isfinite(part).all() for part in (scores.by_fold[a], scores.by_fold[b], *halves)):
            gap = float(difference(scores.values[a], scores.values[b]))
            return TestResult(run.test, math.nan, gap, note=f"{metric.name} is undefined on too many folds")
        return self._inference(scores).test(
            scores.by_fold[a], scores.by_fold[b], run.test, rope=run.rope, halves=tuple(halves) or None
        )

    def _half_means(self, name: str) -> Floats:
        assert self.halves is not None
        if name not in self._halved:
            self._halved[name] = self.halves.arrange(
                list(map(self.metrics[0].score, self.whole[name].each()))
            )[1]
        return self._halved[name]

    @cached_property
    def _halved(self) -> dict[str, Floats]:
        return {}

    def groups_of(self, fits: Fits) -> Codes | None:
        """The independent unit of each stored prediction, numbered from 0; None if each is its own."""
        if self.run.groups is None and np.bincount(fits.row).max() == 1:
            return None
        units = fits.row if self.run.groups is None else self.run.groups[fits.row]
        return np.unique(units, return_inverse=True)[1].astype(np.int32)

    def _baselines(self) -> Scores:
        rows = max((fits.predictions for fits in self.fits.values()), key=lambda rows: rows.has("scores"))
        whole = Chunk([rows])
        design = Design.of(whole)
        metrics = [m for m in self.metrics if m.needs == "labels" or rows.has("scores") or not rows.classes]
        return run_on(baselines_of(metrics, design, run_on(count_units(design), whole)), whole)

    def standings(self) -> Standings:
        run, deciding = self.run, self.metrics[0]
        if self.count == 1:
            return self._of_one_split()
        models = {name: {m.name: self._estimate(name, m) for m in self.metrics} for name in self.fits}
        pairs = all_pairs(list(self.fits), self._test)
        return Standings(
            deciding.name,
            deciding.better,
            run.confidence,
            models,
            pairs,
            FOLD_TESTS[run.test],
            self._baselines(),
        )

    def _of_one_split(self) -> Standings:
        """With one test set the fitted models are fixed, and are compared as `compare` would."""
        settings, groups = (
            InferenceOptions(seed=self.run.seed, confidence=self.run.confidence),
            self.groups_of(self.first),
        )
        found = []
        for metric in self.metrics:
            able = {name: fits.predictions for name, fits in self.fits.items() if not self.lack(fits, metric)}
            found.append(evaluate(able, [metric], settings, groups=groups) if able else None)
        models = {
            name: {
                m.name: one.models[name][m.name]
                if one and name in one.models
                else Estimate(self.scores[m.name].values[name])
                for m, one in zip(self.metrics, found, strict=True)
            }
            for name in self.fits
        }
        assert found[0] is not None
        return replace(found[0], models=models, baselines=self._baselines())
