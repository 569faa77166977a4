"""Student's t tests: of one sample, of pairs, and of pairs whose training sets overlap."""

import math
from dataclasses import replace
from numbers import Real

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, quoted
from foldwise.core.inputs import as_numbers
from foldwise.stats.differences import Differences, as_scores, paired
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
    if not isinstance(test_share, Real) or not 0 < test_share < math.inf:
        raise InputError(f"test_share is test rows over training rows, above 0; got {quoted(test_share)}.")
    return float(test_share)


def one_sample_t(
    scores: Column,
    target: float,
    *,
    test_share: float | None = None,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
) -> TestResult:
    """Does the mean score differ from `target`? The effect is the mean minus the target.

    The scores must be independent. For splits of one data set give `test_share`, as for `corrected_t`.
    """
    goal, values = as_numbers([target], "the target"), as_scores(scores, "the scores")
    overlap = 0.0 if test_share is None else check_test_share(test_share)
    gaps = paired(values, goal.repeat(len(values)), least=2)
    result = t_of(
        "corrected_t" if overlap else "one_sample_t", gaps, Question(alternative, confidence), overlap
    )
    return (
        replace(result, note="no difference: every score equals the target")
        if not (gaps.mean or gaps.deviation)
        else result
    )


def paired_t(
    a: Column, b: Column | None = None, *, alternative: Alternative = "two-sided", confidence: float = 0.95
) -> TestResult:
    """The mean of a − b over independent pairs, such as test rows. Folds are not: see `fold_test`."""
    return t_of("paired_t", paired(a, b, least=2), Question(alternative, confidence))


def corrected_t(
    a: Column,
    b: Column | None = None,
    *,
    test_share: float,
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
) -> TestResult:
    """Nadeau and Bengio's t test over J splits of one data set; `test_share` is n_test / n_train."""
    question = Question(alternative, confidence)
    return t_of("corrected_t", paired(a, b, least=2), question, check_test_share(test_share))
