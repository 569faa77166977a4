"""Out-of-fold predictions, scored fold by fold and tested as folds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, check_choice, quoted
from foldwise.core.estimate import Estimate
from foldwise.core.labels import Labels, rows_by_code
from foldwise.core.predictions import Predictions
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Chunk
from foldwise.inference.standings import Scores, Standings, all_pairs
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Additive, Share
from foldwise.stats import folds as fold_t
from foldwise.stats.fold_tests import FOLD_TESTS, named_fold_test
from foldwise.stats.intervals import proportion
from foldwise.stats.result import TestResult


@dataclass(frozen=True)
class FoldScores:
    """`values[model][metric]` has an entry per fold."""

    names: Sequence[str]
    values: Mapping[str, Mapping[str, Floats]]
    rows: Mapping[str, Predictions]


def check_folds(whole: Chunk, folds: Labels) -> None:
    if len(folds.classes) < 2:
        raise InputError(f"There is only one fold, {quoted(folds.classes[0])}; leave the folds out.")
    if whole.groups is not None:
        fold_of_group = np.empty(int(whole.groups.max()) + 1, np.int32)
        fold_of_group[whole.groups[::-1]] = folds.codes[::-1]
        if (crossing := fold_of_group[whole.groups] != folds.codes).any():
            raise InputError(
                f"The group of row {crossing.argmax() + 1:,} lies in more than one fold, so the models were tested on "
                "groups that they were trained on. Split by group and predict again."
            )


def fold_scores(
    names: Sequence[str], metrics: Sequence[Metric], whole: Chunk, folds: Labels
) -> FoldScores | None:
    """None if the folds are too many or too small to score."""
    if len(folds.classes) > limits.SUBGROUPS or 2 * len(folds.classes) > len(whole):
        return None
    parts = [whole.take(rows) for rows in rows_by_code(folds.codes)]
    values = {
        name: {
            metric.name: np.array([metric.score(part.models[place]) for part in parts]) for metric in metrics
        }
        for place, name in enumerate(names)
    }
    return FoldScores(
        [str(name) for name in folds.classes], values, dict(zip(names, whole.models, strict=True))
    )


def over_folds(
    pooled: Standings,
    metrics: Sequence[Metric],
    scores: FoldScores,
    settings: InferenceOptions,
    baselines: Sequence[Scores],
) -> Standings:
    """Means over the folds, for each metric that every fold has for every model; the others stay pooled.

    `baselines` are the trivial rules' scores on each fold, where those differ from their pooled ones.
    """
    count = len(scores.names)
    design: dict[str, Any] = {
        "test_share": 1 / (count - 1),
        "folds": count,
        "confidence": settings.confidence,
    }
    models = {name: dict(row) for name, row in pooled.models.items()}
    trivial = {name: dict(row) for name, row in pooled.baselines.items()}
    for metric in (metric for metric in metrics if is_complete(scores, metric.name)):
        for name, row in scores.values.items():
            estimate = fold_t.fold_interval(row[metric.name], bounds=metric.bounds, **design)
            models[name][metric.name] = no_narrower_than_rows(
                estimate, metric, scores.rows[name], settings.confidence
            )
        for name in trivial if baselines else ():
            trivial[name][metric.name] = Estimate(
                float(np.mean([fold[name][metric.name].value for fold in baselines]))
            )
    pooled = replace(pooled, models=models, baselines=trivial)
    if not is_complete(scores, pooled.metric):
        return pooled
    test = fold_t.METHOD if settings.test == "auto" else settings.test
    check_choice("test for folds", test, FOLD_TESTS)

    def between(a: str, b: str) -> TestResult:
        result = named_fold_test(
            test, scores.values[a][pooled.metric], scores.values[b][pooled.metric], **design
        )
        # Folds that agree exactly show no spread, but the rows still leave room for a difference.
        of_rows = pooled.pair(a, b).test
        return replace(result, low=of_rows.low, high=of_rows.high) if result.low == result.high else result

    return replace(pooled, pairs=all_pairs(list(models), between), test_name=FOLD_TESTS[test])


def no_narrower_than_rows(
    estimate: Estimate, metric: Metric, once: Predictions, confidence: float
) -> Estimate:
    """A proportion's interval over folds, widened to that of its rows: near 0 or 1, t on folds reaches too little.

    `once` holds each tested row one time.
    """
    tally, formula = metric.tally, metric.formula
    if not (isinstance(tally, Additive) and isinstance(formula, Share) and estimate.defined):
        return estimate
    rows = float(
        tally.apply(
            formula.whole, tally.totals(replace(once, weights=None), metric.options), once, metric.options
        )
    )
    if not rows:
        return estimate
    floor = proportion(estimate.value * rows, rows, confidence)
    low, high = float(np.fmin(estimate.low, floor.low)), float(np.fmax(estimate.high, floor.high))
    return Estimate(estimate.value, low, high, floor.method if math.isnan(estimate.low) else estimate.method)


def is_complete(scores: FoldScores, metric: str) -> bool:
    return not any(math.isnan(row[metric].sum()) for row in scores.values.values())
