"""Metrics of predicted labels."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from foldwise.core.arrays import Array
from foldwise.core.errors import listed, quoted
from foldwise.core.inputs import check_positive
from foldwise.core.predictions import Predictions
from foldwise.metrics.counts import CONFUSION, Counts
from foldwise.metrics.metric import Metric, Option, absent_class
from foldwise.metrics.tally import Formula, Share

BETA = {
    "beta": Option(
        1.0,
        lambda beta: check_positive(beta, "beta"),
        "How many times as much recall counts as precision.",
        2,
    )
}


def f_measure(tp: Array, fn: Array, fp: Array, beta: float = 1.0) -> Array:
    return (1 + beta**2) * tp / ((1 + beta**2) * tp + beta**2 * fn + fp)


def harmonic_mean(precision: Array, recall: Array, beta: float = 1.0) -> Array:
    weighted = (1 + beta**2) * precision * recall / (beta**2 * precision + recall)
    return np.where(precision + recall == 0, 0.0, weighted)


def _precisions(c: Counts) -> Array:
    return c.hits / c.predicted


def _recalls(c: Counts) -> Array:
    return c.hits / c.actual


def _f_measures(c: Counts, beta: float = 1.0) -> Array:
    return f_measure(c.hits, c.misses, c.alarms, beta)


def _macro(by_class: Formula) -> Formula:
    """The mean over the classes that occur in the truth."""

    def formula(c: Counts, **options: float) -> Array:
        present = c.actual.real > 0
        return np.add.reduce(by_class(c, **options), -1, where=present) / present.sum(-1)

    return formula


def _weighted(by_class: Formula) -> Formula:
    return lambda c: np.where(c.actual.real > 0, by_class(c) * c.actual, 0).sum(-1) / c.total


def _shares(c: Counts) -> tuple[Array, Array, Array]:
    """Each class's share of the truth and of the predictions, and the share of errors. Shares do not overflow."""
    actual, predicted = c.actual, c.predicted
    total = actual.sum(-1, keepdims=True)
    return actual / total, predicted / predicted.sum(-1, keepdims=True), (c.misses / total).sum(-1)


def _disagreement(first: Array, second: Array) -> Array:
    """The chance that draws with these shares of the classes differ; exactly 0 if both hold one and the same class."""
    return (first * (1 - second)).sum(-1)


def _kappa(c: Counts) -> Array:
    true, predicted, error = _shares(c)
    by_chance = _disagreement(true, predicted)
    return (by_chance - error) / by_chance


def _mcc(c: Counts) -> Array:
    """Gorodkin's (2004) form for any number of classes."""
    true, predicted, error = _shares(c)
    spread = np.sqrt(_disagreement(true, true) * _disagreement(predicted, predicted))
    return (_disagreement(true, predicted) - error) / spread


def _occurring(rows: Predictions) -> tuple[Array, Array]:
    totals = CONFUSION.totals(rows, {}).reshape(3, -1)
    return totals[0] + totals[1] > 0, totals[0] + totals[2] > 0


def _classes_where(rows: Predictions, mask: Array) -> str:
    return listed([rows.classes[code] for code in np.flatnonzero(mask)])


def _about_positive(reason: str) -> Callable[[Predictions], str]:
    return lambda rows: reason.format(quoted(rows.classes[rows.positive or 0]))


def _never_predicted(rows: Predictions) -> str:
    true, predicted = _occurring(rows)
    return f"no row is predicted as {_classes_where(rows, true & ~predicted)}"


def _one_class(rows: Predictions) -> str:
    true, predicted = _occurring(rows)
    if true.sum() == 1:
        return f"the truth holds only the class {_classes_where(rows, true)}"
    return f"only the class {_classes_where(rows, predicted)} is predicted"


def _left_out(rows: Predictions) -> list[str]:
    # Most classes show in the first rows, which spares a pass over all of them.
    if np.count_nonzero(np.bincount(rows.truth[: 50 * len(rows.classes)])) == len(rows.classes):
        return []
    true, _ = _occurring(rows)
    names = _classes_where(rows, ~true)
    return [] if true.all() else [f"The average is over the classes in the truth, which leaves out {names}."]


def _chance_agreement(rows: Predictions) -> float:
    true = np.bincount(rows.truth, rows.weights, len(rows.classes))
    predicted = np.bincount(rows.output("labels"), rows.weights, len(rows.classes))
    return float(true @ predicted / true.sum() ** 2)


def _binary(
    name: str, summary: str, formula: Formula, why: Callable[[Predictions], str], **more: Any
) -> Metric:
    return Metric(
        name, summary, CONFUSION, formula, needs="labels", needs_positive=True, why_undefined=why, **more
    )


def _rate(name: str, summary: str, formula: Share) -> Metric:
    return _binary(name, summary, formula, absent_class, better="lower", within_classes=True)


def _likelihood_ratio(
    side: str, summary: str, above: Share, below: Share, better: str, infinite: str
) -> Metric:
    return _binary(
        f"{side}_likelihood_ratio",
        summary,
        lambda c: above(c) / below(c),
        lambda rows: infinite if 0 < rows.is_positive.sum() < len(rows) else absent_class(rows),
        better=better,
        bounds=(0.0, math.inf),
        within_classes=True,
    )


def _averaged(name: str, summary: str, formula: Formula, **more: Any) -> Metric:
    return Metric(
        name,
        summary,
        CONFUSION,
        formula,
        needs="labels",
        why_undefined=_never_predicted,
        remarks=_left_out,
        **more,
    )


def _agreement(name: str, summary: str, formula: Formula) -> Metric:
    return Metric(
        name, summary, CONFUSION, formula, needs="labels", bounds=(-1.0, 1.0), why_undefined=_one_class
    )


_RIGHT = Share(lambda c: c.hits.sum(-1), lambda c: c.total)
_RECALL = Share(lambda c: c.tp, lambda c: c.tp + c.fn)
_FNR = Share(lambda c: c.fn, _RECALL.whole)
_SPECIFICITY = Share(lambda c: c.tn, lambda c: c.tn + c.wrong_negatives)
_FPR = Share(lambda c: c.wrong_negatives, _SPECIFICITY.whole)
_NOTHING_POSITIVE = _about_positive("no row is, or is predicted as, the positive class {}")

METRICS = (
    Metric(
        "accuracy",
        "share of rows predicted rightly",
        CONFUSION,
        _RIGHT,
        needs="labels",
        on_all_pairings=_chance_agreement,
    ),
    Metric(
        "error",
        "share of rows predicted wrongly",
        CONFUSION,
        Share(lambda c: c.misses.sum(-1), lambda c: c.total),
        needs="labels",
        better="lower",
        on_all_pairings=lambda rows: 1 - _chance_agreement(rows),
    ),
    _binary(
        "precision",
        "share of flagged rows that are positive",
        Share(lambda c: c.tp, lambda c: c.tp + c.fp, same_rows=False),
        _about_positive("no row is predicted as the positive class {}"),
    ),
    _binary(
        "recall",
        "share of positive rows that are flagged (sensitivity)",
        _RECALL,
        absent_class,
        within_classes=True,
    ),
    _binary(
        "specificity",
        "share of negative rows that are not flagged",
        _SPECIFICITY,
        absent_class,
        within_classes=True,
    ),
    _rate("fpr", "false positive rate: share of negative rows that are flagged", _FPR),
    _rate("fnr", "false negative rate: share of positive rows that are not flagged", _FNR),
    _likelihood_ratio("positive", "recall / fpr", _RECALL, _FPR, "higher", "no negative row is flagged"),
    _likelihood_ratio(
        "negative", "fnr / specificity", _FNR, _SPECIFICITY, "lower", "every negative row is flagged"
    ),
    _binary(
        "npv",
        "share of unflagged rows that are negative",
        Share(lambda c: c.tn, lambda c: c.tn + c.fn, same_rows=False),
        _about_positive("every row is predicted as the positive class {}"),
    ),
    _binary(
        "f1",
        "harmonic mean of precision and recall",
        lambda c: f_measure(c.tp, c.fn, c.fp),
        _NOTHING_POSITIVE,
    ),
    _binary(
        "fbeta",
        "F-measure; beta above 1 favours recall",
        lambda c, beta: f_measure(c.tp, c.fn, c.fp, beta),
        _NOTHING_POSITIVE,
        parameters=BETA,
    ),
    _binary(
        "jaccard",
        "intersection over union: TP / (TP + FN + FP)",
        lambda c: c.tp / (c.tp + c.fn + c.fp),
        _NOTHING_POSITIVE,
    ),
    _agreement("mcc", "Matthews correlation, for any number of classes", _mcc),
    _agreement("kappa", "Cohen's kappa", _kappa),
    _averaged("balanced_accuracy", "mean of the classes' recalls", _macro(_recalls), within_classes=True),
    _averaged("macro_precision", "mean of the classes' precisions", _macro(_precisions)),
    _averaged("macro_recall", "mean of the classes' recalls", _macro(_recalls), within_classes=True),
    _averaged("macro_f1", "mean of the classes' F1s", _macro(_f_measures)),
    _averaged("macro_fbeta", "mean of the classes' F-measures", _macro(_f_measures), parameters=BETA),
    _averaged(
        "macro_jaccard",
        "mean of the classes' intersections over union",
        _macro(lambda c: c.hits / (c.actual + c.alarms)),
    ),
    _averaged(
        "f1_of_macro",
        "harmonic mean of macro precision and macro recall (Zhou's macro-F1)",
        lambda c: harmonic_mean(_macro(_precisions)(c), _macro(_recalls)(c)),
    ),
    _averaged(
        "weighted_precision", "the classes' precisions, weighted by their sizes", _weighted(_precisions)
    ),
    _averaged("weighted_f1", "the classes' F1s, weighted by their sizes", _weighted(_f_measures)),
    # With one label per row, every error is one false positive and one false negative.
    *(
        Metric(name, f"{summary}; with one label a row, accuracy", CONFUSION, _RIGHT, needs="labels")
        for name, summary in {
            "weighted_recall": "the classes' recalls, weighted by their sizes",
            "micro_precision": "precision of the counts summed over classes",
            "micro_recall": "recall of the counts summed over classes",
            "micro_f1": "F1 of the counts summed over classes",
        }.items()
    ),
)
