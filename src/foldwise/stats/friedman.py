"""Do several models differ at all? Friedman's test, Iman and Davenport's F, and Cochran's Q."""

import math
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Column, Floats
from foldwise.core.errors import InputError, counted, quoted
from foldwise.core.inputs import named_columns, refuse_row
from foldwise.stats.mcnemar import hits_of
from foldwise.stats.midranks import check_models, ranks_of, score_table
from foldwise.stats.result import TestResult
from foldwise.stats.tails import IDENTICAL, Question

# For each number of models, the most data sets whose orders are counted in a few hundredths of a second.
_COUNTABLE = {2: 200, 3: 30, 4: 10, 5: 5, 6: 3, 7: 2, 8: 2}


def friedman(
    table: Any, *, tie_correction: bool = True, exact: bool = False, confidence: float = 0.95
) -> TestResult:
    """Friedman's test of whether any models differ in rank over data sets.

    Args:
        table: Scores, with a row for each data set and a column for each model: a dict, frame or matrix.
        tie_correction: False gives the textbook statistic, which ignores ties.
        exact: Take p from all orders within the rows. For small tables only.
        confidence: The level of the critical value.

    Returns:
        The statistic is χ². The effect is Kendall's W, from 0 (no agreement between data sets) to 1.

    >>> table = {"A": [1, 1, 1, 1], "B": [2, 2.5, 2, 2], "C": [3, 2.5, 3, 3]}
    >>> fw.stats.friedman(table, tie_correction=False).statistic
    7.125
    """
    ranks = _ranks(table)
    result = friedman_of(ranks, Question(confidence=confidence), tie_correction)
    return counted_exactly(result, ranks) if exact else result


def iman_davenport(table: Any, *, tie_correction: bool = True, confidence: float = 0.95) -> TestResult:
    """Iman and Davenport's F form of Friedman's test, which is less conservative.

    Args:
        table, tie_correction, confidence: As for `friedman`.

    >>> table = {"A": [1, 1, 1, 1], "B": [2, 2.5, 2, 2], "C": [3, 2.5, 3, 3]}
    >>> round(fw.stats.iman_davenport(table, tie_correction=False).statistic, 3)
    24.429
    """
    return iman_davenport_of(_ranks(table), Question(confidence=confidence), tie_correction)


def cochran_q(models: Any, *, y: Column | None = None, confidence: float = 0.95) -> TestResult:
    """Cochran's Q test of whether several models are right equally often on the same rows.

    Args:
        models: A column for each model: 1 where it is right and 0 where not, or labels if `y` is given.
        y: The true labels.
        confidence: The level of the critical value.

    >>> hits = {"a": [1, 1, 1, 1, 1], "b": [1, 0, 1, 0, 1], "c": [0, 0, 1, 0, 0]}
    >>> round(fw.stats.cochran_q(hits).p, 4)
    0.0498
    """
    if y is None:
        names, table = score_table(models)
        if (odd := (table != 0) & (table != 1)).any():
            row, column = np.argwhere(odd)[0]
            advice = "For predicted labels, also give y=; for scores, use Friedman's test."
            raise refuse_row(f"model {quoted(names[column])}", int(row), "a value other than 0 or 1", advice)
        hits = list(table.T == 1)
    else:
        columns = {
            quoted(name, whole=True): column for name, column in named_columns(models, "the models").items()
        }
        check_models(len(columns))
        hits = hits_of(y, columns)
    # Q is the tie-corrected Friedman statistic, and ranks of 0 and 1 are linear in the values.
    by_row = np.zeros(len(hits[0]), np.uint32)
    for own in hits:
        by_row += own
    by_model = np.array([np.count_nonzero(own) for own in hits])
    spread = float((by_row * (len(hits) - by_row)).sum()) / len(hits)
    return _chi_square(
        "cochran_q", by_model - by_model.mean(), len(by_row), spread, Question(confidence=confidence)
    )


def _ranks(table: Any) -> Floats:
    scores = score_table(table)[1]
    if len(scores) < 2:
        raise InputError("Friedman's test needs at least two data sets; got 1.")
    return ranks_of(scores, "lower")


def _chi_square(method: str, sums: Floats, rows: int, spread: float, question: Question) -> TestResult:
    """From each model's sum of centred ranks, and the sum of their squares."""
    df = len(sums) - 1
    statistic = df * float(sums @ sums) / spread if spread else 0.0
    note = None if spread else IDENTICAL
    return question.chi_square(method, statistic, df, effect=statistic / (rows * df), note=note)


def friedman_of(ranks: Floats, question: Question, tie_correction: bool = True) -> TestResult:
    rows, models = ranks.shape
    centred = ranks - (models + 1) / 2
    spread = float(np.vdot(centred, centred))
    if spread and not tie_correction:
        spread = rows * models * (models**2 - 1) / 12
    method = "friedman" if tie_correction else "friedman_textbook"
    return _chi_square(method, np.ones(rows) @ centred, rows, spread, question)


def iman_davenport_of(ranks: Floats, question: Question, tie_correction: bool = True) -> TestResult:
    rows, models = ranks.shape
    base = friedman_of(ranks, question, tie_correction)
    method = base.method.replace("friedman", "iman_davenport")
    df = (models - 1, (models - 1) * (rows - 1))
    if base.effect < 1 - 1e-12:
        statistic = (rows - 1) * base.effect / (1 - base.effect)
        return question.f(method, statistic, df, effect=base.effect, note=base.note)
    log_orders = math.lgamma(models + 1) - sum(math.lgamma(n + 1) for n in np.unique_counts(ranks[0]).counts)
    note = "every data set gives the same order, so F is infinite and p is the exact chance of that"
    p = question.result(method, math.exp((1 - rows) * log_orders)).p
    return replace(question.f(method, math.inf, df, effect=1.0, note=note), p=p)


def is_countable(rows: int, models: int) -> bool:
    return rows <= _COUNTABLE.get(models, 0)


def counted_exactly(result: TestResult, ranks: Floats) -> TestResult:
    """Friedman's result, with p taken from every order of each row's ranks, ties kept."""
    rows, models = ranks.shape
    if not is_countable(rows, models):
        raise InputError(
            f"{counted(rows, 'data set')} and {models} models have too many orders to count; use iman_davenport."
        )
    doubled = (2 * ranks).astype(np.int64)
    orders = np.array(list(permutations(range(models))))
    digits = (2 * rows * models + 1) ** np.arange(models)
    # The statistic ignores which model has which rank sum, so the sums are kept sorted.
    sums = doubled[:1]
    chances: Array = np.ones(1)
    for row in doubled[1:]:
        grown = np.sort((sums[:, None] + row[orders]).reshape(-1, models), axis=1)
        _, first, state = np.unique(grown @ digits, return_index=True, return_inverse=True)
        sums = grown[first]
        chances = np.bincount(state, np.repeat(chances / len(orders), len(orders)))
    p = chances[(sums**2).sum(axis=1) >= (doubled.sum(axis=0) ** 2).sum()].sum() / chances.sum()
    return replace(result, method="friedman_exact", p=float(p), df=math.nan, critical=math.nan)
