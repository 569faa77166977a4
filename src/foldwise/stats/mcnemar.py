"""McNemar's test: are two models right equally often on the same rows?"""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy import special

from foldwise.core.arrays import Column, Mask
from foldwise.core.coding import check_same_coding, respellings
from foldwise.core.errors import InputError, check_choice, listed
from foldwise.core.inputs import as_numbers, check_aligned, check_count, stacked
from foldwise.core.labels import as_labels, check_no_ignore_label, recoded
from foldwise.core.outputs import true_labels
from foldwise.core.tables import is_table
from foldwise.stats.result import Alternative, TestResult
from foldwise.stats.tails import SMALLEST_P, Question, binomial_tails, critical_wins, crossing


@dataclass(frozen=True, slots=True, kw_only=True)
class Agreement:
    """The four counts of McNemar's test. They are given by name, so that none can be swapped.

    Attributes:
        both_right, both_wrong: The rows that both models get right, and wrong.
        only_a, only_b: The rows that only the first, and only the second, gets right.

    >>> fw.stats.Agreement(both_right=70, only_a=15, only_b=5, both_wrong=10).rows
    100
    """

    both_right: int
    only_a: int
    only_b: int
    both_wrong: int

    def __post_init__(self) -> None:
        for name in self.__slots__:
            object.__setattr__(self, name, check_count(getattr(self, name), name, least=0))
        if not self.rows:
            raise InputError("All four counts are zero.")

    @property
    def rows(self) -> int:
        """The sum of the four counts."""
        return self.both_right + self.only_a + self.only_b + self.both_wrong

    @classmethod
    def of_hits(cls, a: Mask, b: Mask) -> "Agreement":
        """From whether each model got each row right."""
        both, right_a, right_b = (int(np.count_nonzero(hits)) for hits in (a & b, a, b))
        neither = len(a) - right_a - right_b + both
        return cls(both_right=both, only_a=right_a - both, only_b=right_b - both, both_wrong=neither)

    @classmethod
    def of_table(cls, table: Column) -> "Agreement":
        """From [[both right, only a], [only b, both wrong]]."""
        cells = as_numbers(table, "the table of counts", dimensions=(1, 2))
        if cells.shape != (2, 2):
            raise InputError(f"McNemar's test needs a 2 by 2 table of counts; got shape {cells.shape}.")
        counts: list[Any] = [int(cell) if cell.is_integer() else cell for cell in cells.ravel().tolist()]
        return cls(both_right=counts[0], only_a=counts[1], only_b=counts[2], both_wrong=counts[3])


@dataclass(frozen=True, slots=True)
class McNemar(TestResult):
    """A result with the counts that it rests on."""

    only_a: int = 0
    only_b: int = 0
    rows: int = 0


def hits_of(y: Column, models: dict[str, Column]) -> list[Mask]:
    """For each model, whether its label is the true one in each row."""
    check_aligned({"the truth": y, **models})
    y = stacked(y)
    truth = true_labels(y) if is_table(y) else as_labels(y, "the truth")
    check_no_ignore_label(truth.classes, "the truth")
    code_of = {label: code for code, label in enumerate(truth.classes)}
    hits = []
    for role, column in models.items():
        said = as_labels(column, role)
        if said.classes == truth.classes:
            hits.append(said.codes == truth.codes)
            continue
        matches = respellings(said, truth.classes, role)
        codes = np.array(
            [code_of.get(matches.get(label, label), -1) for label in said.classes], dtype=np.int32
        )
        if codes.max() < 0 and len(codes) + len(code_of) > 2:
            raise InputError(
                f"The labels of {role} ({listed(said.classes, 3)}) never match the true ones ({listed(code_of, 3)})."
            )
        check_same_coding(truth, said, matches, role)
        hits.append(recoded(said.codes, codes) == truth.codes)
    return hits


def agreement(y: Column, a: Column, b: Column) -> Agreement:
    """Count the rows that both models, only one or neither gets right.

    Args:
        y: The true labels.
        a, b: Each model's predicted labels.

    >>> fw.stats.agreement([1, 1, 0, 0], [1, 1, 0, 1], [1, 0, 1, 1])
    Agreement(both_right=1, only_a=2, only_b=0, both_wrong=1)
    """
    return Agreement.of_hits(*hits_of(y, {"a": a, "b": b}))


def mcnemar(
    y: Agreement | Column | None = None,
    a: Column | None = None,
    b: Column | None = None,
    *,
    method: str = "exact",
    alternative: Alternative = "two-sided",
    confidence: float = 0.95,
    **counts: int,
) -> McNemar:
    """McNemar's test of two models' accuracies on the same rows.

    Args:
        y: The true labels; or, on its own, an `Agreement` or [[both right, only a], [only b, both wrong]].
        a, b: Each model's predicted labels.
        method: "exact", "chi2" (with a continuity correction) or "chi2_uncorrected".
        alternative: "two-sided", "greater" (a is above b) or "less".
        confidence: The level of the interval; the test rejects when p is below 1 − confidence.
        **counts: In place of labels: `both_right`, `only_a`, `only_b` and `both_wrong`.

    Returns:
        The effect is a's accuracy minus b's, with Tango's interval. The exact statistic is `only_a`.

    >>> result = fw.stats.mcnemar(both_right=70, only_a=15, only_b=5, both_wrong=10)
    >>> result.effect, round(result.p, 4)
    (0.1, 0.0414)
    """
    check_choice("method", method, ("exact", "chi2", "chi2_uncorrected"))
    question = Question(alternative, confidence)
    table = _counts_from(y, a, b, counts)
    wins, losses = table.only_a, table.only_b
    discordant, continuity = wins + losses, int(method == "chi2")
    if method == "exact" or not discordant:
        tails = binomial_tails(wins, discordant, 0.5)
    else:
        tails = tuple(
            special.ndtr((np.array([losses - wins, wins - losses]) + continuity) / math.sqrt(discordant))
        )
    low = _lower_end(wins, losses, table.rows, tails[0], question)
    high = -_lower_end(losses, wins, table.rows, tails[1], question)
    exact = method == "exact"
    chi_square = max(abs(wins - losses) - continuity, 0) ** 2 / max(discordant, 1)
    return McNemar(
        "mcnemar" if exact else f"mcnemar_{method}",
        max(float(question.p(*tails)), SMALLEST_P),
        (wins - losses) / table.rows,
        **question.interval(low, high, (-1.0, 1.0)),
        statistic=wins if exact else chi_square,
        df=math.nan if exact else 1,
        critical=critical_wins(discordant, question) if exact else question.quantile() ** 2,
        alternative=alternative,
        confidence=confidence,
        note=None if discordant else "no difference: the models are right on the same rows",
        only_a=wins,
        only_b=losses,
        rows=table.rows,
    )


def _counts_from(y: Column | None, a: Column | None, b: Column | None, counts: dict[str, int]) -> Agreement:
    given = [part is not None for part in (y, a, b)]
    if all(given) and not counts:
        return agreement(y, a, b)
    if given == [True, False, False] and not counts:
        return y if isinstance(y, Agreement) else Agreement.of_table(y)
    if not any(given) and counts.keys() == {field.name for field in fields(Agreement)}:
        return Agreement(**counts)
    raise InputError(
        "Give the truth and both models' labels, a 2 by 2 table, or all of both_right, only_a, only_b and both_wrong."
    )


def _lower_end(wins: int, losses: int, rows: int, one_sided_p: float, question: Question) -> float:
    """Tango's (1998) score limit, which is above 0 just when the test rejects."""
    z = question.quantile()
    spread = math.sqrt(wins + losses)
    correction = 0.0
    if (wins - losses > z * spread) != (one_sided_p < question.tail) and 0 < one_sided_p < 1:
        # A count at which the normal tail and the exact one fall on different sides of the level.
        correction = wins - losses + float(special.ndtri(one_sided_p)) * spread

    def excess(gap: float) -> float:
        linear = (2 * rows - wins + losses) * gap - wins - losses
        root = math.sqrt(max(linear * linear + 8 * rows * losses * gap * (1 - gap), 0.0))
        variance = (root - linear) / 2 + rows * gap * (1 - gap)
        return wins - losses - correction - rows * gap - z * math.sqrt(max(variance, 0.0))

    # Without discordant rows the observed difference is itself a root, so the search starts beside it.
    inside = max((wins - losses - 1e-3) / rows, -1.0)
    # A narrow start halves the steps.
    outside = max(inside - (z * spread + z * z + abs(correction)) / rows, -1.0)
    return crossing(excess, inside, outside if excess(outside) > 0 else -1.0)
