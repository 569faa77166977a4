"""Metrics of scores that users bring for each item, such as a judge's grade or an episode's return."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from foldwise.core.arrays import Codes, Floats
from foldwise.core.errors import InputError
from foldwise.core.inputs import check_count, check_fraction, frozen
from foldwise.core.predictions import Predictions
from foldwise.metrics.inputs import ITEMS
from foldwise.metrics.metric import Metric, Option
from foldwise.metrics.quantiles import QUANTILE, Quantiles
from foldwise.metrics.sums import Sums, mean, share

# Scores with no more distinct values than this are grades.
_FEW_GRADES = 21
_SCORES = Sums(lambda rows: (rows.output("values"),))
_MEAN = Metric(
    "mean", "mean score per item", _SCORES, mean, needs="values", reads=ITEMS, bounds=(-math.inf, math.inf)
)


def _are_grades(scores: Sequence[Floats]) -> bool:
    # The first rows usually show too many values, which spares sorting all.
    for rows in (slice(1_000), slice(None)):
        if len(np.unique(np.concatenate([each[rows] for each in scores]))) > _FEW_GRADES:
            return False
    return True


def mean_score(name: str, better: str, scores: Sequence[Floats]) -> Metric:
    """The mean. Every model's `scores` show whether it is a proportion, and whether it lies from 0 to 1."""
    in_unit = all(each.min() >= 0 and each.max() <= 1 for each in scores)
    zero_or_one = in_unit and all((each == np.rint(each)).all() for each in scores)
    return replace(
        _MEAN,
        name=name,
        formula=share if zero_or_one else mean,
        better="higher" if better == "higher" else "lower",
        bounds=(0.0, 1.0) if in_unit else (-math.inf, math.inf),
        graded=zero_or_one or _are_grades(scores),
    )


def for_items(asked: Sequence[Metric], name: str, better: str, scores: Sequence[Floats]) -> list[Metric]:
    """The metrics in the scores' direction; by default the mean, which takes the scores' `name`."""
    own = mean_score(name, better, scores)
    return [own if metric is _MEAN else replace(metric, better=own.better) for metric in asked or [_MEAN]]


# Each row is one try of an item, and scores 1 if it passed. `with_tries` then counts them.
TRIES = replace(ITEMS, name="tries of items")


def with_tries(rows: Predictions, items: Codes) -> Predictions:
    """Each row with its item's numbers of tries and of passes, in place of its own score."""
    scores = rows.output("values")
    if (odd := (scores != 0) & (scores != 1)).any():
        raise InputError(
            f"For pass@k each try scores 0 or 1; row {odd.argmax() + 1:,} has {scores[odd][0]:g}."
        )
    counts = np.column_stack([np.bincount(items), np.bincount(items, scores)])
    return replace(rows, values=frozen(counts[items]))


def _chance_of_a_pass(k: int, rows: Predictions) -> tuple[Floats]:
    """That k of an item's tries, drawn without replacement, hold a pass (Chen et al., 2021)."""
    if rows.output("values").ndim == 1:
        raise InputError("pass@k needs each try's item: use compare, with samples= (--sample).")
    tries, passes = rows.output("values").T
    if tries.min() < k:
        raise InputError(
            f"pass@{k} needs at least {k} tries of every item, and one has {tries.min():.0f}. "
            "The column that numbers the tries is samples= (--sample)."
        )
    all_fail = np.ones(len(rows))
    for drawn in range(k):
        all_fail *= np.maximum(tries - passes - drawn, 0) / (tries - drawn)
    return (1 - all_fail,)


def pass_at(k: int) -> Metric:
    check_count(k, "The k of pass@k")
    summary = f"the chance that at least one of {k} tries of an item passes"
    tally = Sums(partial(_chance_of_a_pass, k))
    return Metric(f"pass@{k}", summary, tally, mean, needs="values", reads=TRIES, graded=True)


METRICS = (
    _MEAN,
    Metric(
        "quantile",
        "the score that a share q of the items do not exceed, such as the 95th percentile of latency",
        Quantiles(lambda rows: rows.output("values").copy()),
        QUANTILE,
        needs="values",
        reads=ITEMS,
        better="lower",
        bounds=(-math.inf, math.inf),
        varies_as="median",
        parameters={"q": Option(0.5, lambda q: check_fraction(q, "q"), "The share.", 0.7)},
    ),
)
