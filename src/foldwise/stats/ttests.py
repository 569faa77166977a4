"""Student's t tests: of one sample, of pairs, and of pairs whose training sets overlap."""

import math
from dataclasses import replace

from foldwise.core.arrays import Column
from foldwise.core.inputs import as_numbers, check_positive
from foldwise.stats.differences import Differences, paired
from foldwise.stats.result import Alternative, TestResult
from foldwise.stats.tails import Question


def t_of(
    method: str, gaps: Differences, question: Question, overlap: float = 0.0, df: float | None = None
) -> TestResult:
    """The t test whose variance is s²·(1/J + overlap), on J − 1 degrees of freedom unless `df` is given."""
    df = len(gaps) - 1 if df is None else df
    if not gaps.deviation:
        return question.without_spread(method, gaps.mean, df=df)
    return question.studentised(method, gaps.mean, gaps.deviation * math.sqrt(1 / len(gaps) + overlap), df)


def check_test_share(test_share: float) -> float:
    return check_positive(test_share, "test_share, the test rows over the training rows,")


def one_sample_t(
    scores: Column,
    target: float,
    *,
    test_share: float | None = None,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
) -> TestResult:
    """Student's t test of a mean score against a target. The effect is the mean minus the target.

    Args:
        scores: The scores, which must be independent unless `test_share` is given.
        target: The mean under the null hypothesis.
        test_share: For splits of one data set, test rows divided by training rows, as in `corrected_t`.
        alternative: "two-sided", "greater" (the mean is above the target) or "less".
        confidence: The level of the interval; the test rejects when p is below 1 − confidence.

    >>> round(fw.stats.one_sample_t([0.12, 0.15, 0.11, 0.14, 0.13], target=0.1).statistic, 3)
    4.243
    """
    goal = as_numbers([target], "the target")
    overlap = 0.0 if test_share is None else check_test_share(test_share)
    gaps = Differences(paired(scores, None, least=2, role="the scores").a, goal)
    result = t_of(
        "corrected_t" if overlap else "one_sample_t", gaps, Question(alternative, confidence), overlap
    )
    if gaps.mean or gaps.deviation:
        return result
    return replace(result, note="no difference: every score equals the target")


def paired_t(
    a: Column, b: Column | None = None, *, alternative: Alternative = "two-sided", confidence: float = 0.95
) -> TestResult:
    """Student's t test of the mean of a − b over independent pairs, such as test rows.

    Folds are not independent: use `fold_test` for them.

    Args:
        a: The first model's scores, or the differences if `b` is left out.
        b: The second model's scores, paired with `a`.
        alternative: "two-sided", "greater" (a is above b) or "less".
        confidence: The level of the interval; the test rejects when p is below 1 − confidence.

    >>> round(fw.stats.paired_t([0.9, 0.8, 0.85, 0.95], [0.8, 0.75, 0.7, 0.85]).p, 4)
    0.0163
    """
    return t_of("paired_t", paired(a, b, least=2), Question(alternative, confidence))


def corrected_t(
    a: Column,
    b: Column | None = None,
    *,
    test_share: float,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
) -> TestResult:
    """Nadeau and Bengio's t test of two learners on J splits of one data set.

    The variance of the mean difference is s²·(1/J + test_share), which allows for shared training rows.

    Args:
        a: The first model's scores, or the differences if `b` is left out.
        b: The second model's scores, paired with `a`.
        test_share: Test rows divided by training rows: 1/4 for five folds.
        alternative: "two-sided", "greater" (a is above b) or "less".
        confidence: The level of the interval; the test rejects when p is below 1 − confidence.

    >>> round(fw.stats.corrected_t([0.03, 0.01, 0.04, 0.02, 0.03], test_share=1 / 4).p, 4)
    0.0273
    """
    question = Question(alternative, confidence)
    return t_of("corrected_t", paired(a, b, least=2), question, check_test_share(test_share))
