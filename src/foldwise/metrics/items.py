"""Metrics of scores that users bring for each item, such as a judge's grade or an episode's return."""

import math
from collections.abc import Sequence

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.inputs import check_fraction
from foldwise.metrics.inputs import ITEMS
from foldwise.metrics.metric import Metric, Option
from foldwise.metrics.quantiles import QUANTILE, Quantiles
from foldwise.metrics.sums import Sums, mean, share

# Scores with no more distinct values than this are grades.
_FEW_GRADES = 21
_SCORES = Sums(lambda rows: (rows.output("values"),))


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
    return Metric(
        name,
        "mean score per item",
        _SCORES,
        share if zero_or_one else mean,
        needs="values",
        reads=ITEMS,
        better="higher" if better == "higher" else "lower",
        bounds=(0.0, 1.0) if in_unit else (-math.inf, math.inf),
        graded=zero_or_one or _are_grades(scores),
    )


METRICS = (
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
