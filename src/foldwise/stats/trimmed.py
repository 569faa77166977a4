"""The interquartile mean, with Yuen's (1974) test, which keeps its level on a handful of values."""

import math

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.ties import difference
from foldwise.stats.result import TestResult
from foldwise.stats.tails import Question


def interquartile_mean(values: Floats) -> float:
    """The mean of the middle half: SciPy's `trim_mean(values, 0.25)`."""
    cut = len(values) // 4
    return float(np.sort(values)[cut : len(values) - cut].mean())


def _winsorised(values: Floats) -> Floats:
    cut = len(values) // 4
    return np.clip(values, *np.sort(values)[[cut, -1 - cut]])


def yuen_paired(a: Floats, b: Floats, question: Question) -> TestResult:
    """a's interquartile mean minus b's, over two or more pairs. Against zeros, it gives a's own interval."""
    effect = float(difference(interquartile_mean(a), interquartile_mean(b)))
    kept = len(a) - 2 * (len(a) // 4)
    gaps = difference(_winsorised(a), _winsorised(b))
    if not difference(gaps.max(), gaps.min()):
        return question.without_spread("yuen", effect)
    return question.studentised(
        "yuen", effect, math.sqrt(len(a) * gaps.var() / (kept * (kept - 1))), kept - 1
    )
