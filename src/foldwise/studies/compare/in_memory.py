"""A comparison of rows that are all in memory, which allows thresholds, folds and subgroups."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, counted
from foldwise.core.inputs import check_aligned
from foldwise.core.labels import Labels, as_labels, rows_by_code
from foldwise.inference.baselines import constants_of, scores_of_constants
from foldwise.inference.fixed_models import evaluation
from foldwise.inference.options import InferenceOptions
from foldwise.inference.passes import Chunk, Design, run_on
from foldwise.inference.standings import Scores
from foldwise.inference.unit_counts import count_units
from foldwise.inference.unit_scores import unit_scores
from foldwise.metrics import METRICS
from foldwise.metrics.metric import Metric
from foldwise.stats.binomial import binomial_test
from foldwise.stats.fold_tests import FOLD_TESTS
from foldwise.stats.friedman import cochran_q
from foldwise.stats.result import TestResult
from foldwise.stats.ttests import one_sample_t
from foldwise.studies.compare.decisions import decide
from foldwise.studies.compare.folds import check_folds, fold_scores, is_complete, over_folds
from foldwise.studies.compare.options import Columns, CompareOptions, interpret
from foldwise.studies.compare.result import Comparison


def compare_columns(
    columns: Columns, brief: CompareOptions, by: Column | None = None, folds: Column | None = None
) -> Comparison:
    names, meaning = list(columns.outputs), interpret(columns, brief)
    whole, notes = meaning.chunk(columns), meaning.reading.notes
    check_aligned({"the truth": columns.truth_or_first, "the subgroups": by, "the folds": folds})
    by_labels, fold_labels = (
        None if v is None else as_labels(v, role) for v, role in ((by, "the subgroups"), (folds, "the folds"))
    )
    if by_labels:
        limits.check_limit(len(by_labels.classes), limits.SUBGROUPS, "subgroups", "Is it a column of ids?")
    if fold_labels:
        check_folds(whole, fold_labels)
    elif brief.settings.test in FOLD_TESTS:
        raise InputError(
            f"The test {brief.settings.test} is for out-of-fold predictions; say which fold each row is in."
        )
    if (weights := whole.models[0].weights) is not None and not weights.all():
        whole, by_labels, fold_labels = (
            whole.subset(weights > 0),
            _taken(by_labels, weights > 0),
            _taken(fold_labels, weights > 0),
        )
        notes.append(f"Left out: {counted(len(weights) - len(whole), 'row')} of weight 0.")
    thresholds = {}
    if meaning.goal:
        decisions = decide(
            whole, meaning.goal, brief.costs, fold_labels.codes if fold_labels else None, brief.settings.seed
        )
        whole, thresholds = (
            decisions.labelled,
            {names[place]: chosen for place, chosen in decisions.thresholds.items()},
        )
        notes += decisions.notes
    result = _compared(names, meaning.metrics, whole, fold_labels, brief)
    result.thresholds = thresholds
    result.notes[:0] = [
        *notes,
        *(note for m in meaning.metrics for rows in whole.models for note in m.remarks(rows)),
    ]
    if by_labels:
        parts = (
            _compared(names, meaning.metrics, whole.subset(rows), _taken(fold_labels, rows), brief)
            for rows in rows_by_code(by_labels.codes)
        )
        result.subgroups = {
            str(n): (p.design.rows, p.standings) for n, p in zip(by_labels.classes, parts, strict=True)
        }
    if (
        len(names) > 2
        and result.pairs[0].test.method.startswith("mcnemar")
        and result.best
        and len(whole) <= 1_000_000
    ):
        successes = unit_scores(meaning.metrics[0], whole)
        result.omnibus = cochran_q((successes > successes.min()).T, confidence=brief.settings.confidence)
    if brief.target_error is not None:
        result.target_tests = _against_target(names, whole, fold_labels, brief.target_error, brief.settings)
    return result


def _taken(labels: Labels | None, rows: Column) -> Labels | None:
    if labels is None:
        return None
    present, codes = np.unique(labels.codes[rows], return_inverse=True)
    return Labels(codes.astype(np.int32), tuple(labels.classes[code] for code in present))


def _compared(
    names: Sequence[str], metrics: Sequence[Metric], whole: Chunk, folds: Labels | None, brief: CompareOptions
) -> Comparison:
    design, settings = Design.of(whole), brief.settings
    pooled = run_on(
        evaluation(
            names, metrics, design, replace(settings, test="auto") if folds else settings, not brief.better
        ),
        whole,
    )
    result = Comparison(pooled, brief, design, lambda: whole)
    if folds is None:
        return result
    scores = result.folds = fold_scores(names, metrics, whole, folds) if len(folds.classes) > 1 else None
    if scores is not None:
        result.pooled, result.standings = (
            result.standings,
            over_folds(
                result.standings, metrics, scores, settings, _baselines_by_fold(metrics, whole, folds, result)
            ),
        )
        result.notes.append(
            f"Values are means over the {len(scores.names)} folds, with intervals that allow for shared training rows."
        )
        if (sizes := folds.counts()).max() > 3 * sizes.min():
            pooled_best = f"; over the pooled rows, {pooled.best} leads" if pooled.best != result.best else ""
            result.notes.append(
                f"The folds hold from {sizes.min():,} to {sizes.max():,} rows but count equally{pooled_best}."
            )
    for metric in metrics:
        if scores is None or not is_complete(scores, metric.name):
            result.notes.append(
                f"Some folds are too small to have {metric.name}, so it is pooled over all rows; "
                "its interval and test leave out the variance of training."
            )
    return result


def _baselines_by_fold(
    metrics: Sequence[Metric], whole: Chunk, folds: Labels, result: Comparison
) -> list[Scores]:
    """A constant's R² on one fold can be far from its pooled one, so it is scored as the models are."""
    if whole.models[0].classes or not result.standings.baselines:
        return []
    constants = constants_of(metrics, result.design, run_on(count_units(result.design), whole))
    parts = (whole.subset(rows) for rows in rows_by_code(folds.codes))
    return [run_on(scores_of_constants(metrics, Design.of(part), constants), part) for part in parts]


def _against_target(
    names: Sequence[str], whole: Chunk, folds: Labels | None, target: float, settings: InferenceOptions
) -> dict[str, TestResult]:
    if not whole.models[0].has("labels"):
        raise InputError("A target error is a share of wrong labels, so it needs a classification problem.")
    error = METRICS["error"]
    asked: dict[str, Any] = {"alternative": "greater", "confidence": settings.confidence}
    if folds and (scores := fold_scores(names, [error], whole, folds)):
        share = 1 / (len(scores.names) - 1)
        return {
            n: one_sample_t(row["error"], target, test_share=share, **asked)
            for n, row in scores.values.items()
        }
    if not Design.of(whole).plain:
        raise InputError(
            "The binomial test of a target error needs independent rows of equal weight; read the interval instead."
        )
    # The z approximation is the test that Wilson's interval inverts.
    asked["method"] = "z" if settings.method == "wilson" else "exact"
    counts = (round(error.score(model) * len(whole)) for model in whole.models)
    return {
        name: binomial_test(count, len(whole), target, **asked)
        for name, count in zip(names, counts, strict=True)
    }
