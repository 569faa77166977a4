"""Hoeffding's inequality with a union bound over finitely many candidates. Losses lie in [0, 1]."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from foldwise.core.errors import InputError, counted, quoted
from foldwise.core.estimate import plain
from foldwise.core.inputs import check_count, check_fraction
from foldwise.theory.checks import check_number


def _log_odds(candidates: int, delta: float, two_sided: bool) -> float:
    """ln d + ln(1/δ), or ln(2/δ) for two sides. d may be too large for a float."""
    chances = check_count(candidates, "candidates") * (2 if two_sided else 1)
    return math.log(chances) - math.log(check_fraction(delta, "delta (δ)"))


def generalisation_gap(
    rows: int, candidates: int = 1, delta: float = 0.05, *, two_sided: bool = False
) -> float:
    """With probability 1 − δ, no candidate's risk exceeds its empirical risk by more than this."""
    return math.sqrt(_log_odds(candidates, delta, two_sided) / (2 * check_count(rows, "rows")))


def generalisation_bound(empirical_risk: float, rows: int, candidates: int = 1, delta: float = 0.05) -> float:
    """With probability 1 − δ, the risk is at most this. A bound of 1 or more says nothing."""
    return check_number(empirical_risk, "The empirical risk", 0, 1) + generalisation_gap(
        rows, candidates, delta
    )


def pac_sample_size(
    epsilon: float, candidates: int = 1, delta: float = 0.05, *, realisable: bool = False
) -> int:
    """The rows with which, with probability 1 − δ, every candidate's empirical risk is within ε of its risk.

    `realisable`: the rows with which every candidate that makes no error on them has a risk of ε at most.
    """
    epsilon = check_fraction(epsilon, "epsilon (ε)")
    rows = _log_odds(candidates, delta, not realisable) / epsilon / (1 if realisable else 2 * epsilon)
    if math.isinf(rows):
        raise InputError(f"An epsilon (ε) of {epsilon:g} needs more rows than can be counted.")
    return math.ceil(rows)


@dataclass(frozen=True, slots=True)
class Guarantee:
    """Each of two claims holds with probability 1 − δ, although `best` was picked on the same rows.

    bound:   the risk of `best` is at most this
    regret:  it exceeds the risk of the truly best candidate by at most this
    """

    best: str | int
    empirical_risk: float
    bound: float
    regret: float
    candidates: int
    rows: int
    delta: float

    def to_dict(self) -> dict[str, Any]:
        return plain(asdict(self))

    def __str__(self) -> str:
        return (
            f"{quoted(self.best)} is the best of {counted(self.candidates, 'candidate')} on "
            f"{counted(self.rows, 'row')}, with a loss of {self.empirical_risk:.4f}. "
            f"With probability {1 - self.delta:g}, its true loss is at most {self.bound:.4f}."
        )


def best_of(losses: Mapping[str, float] | Sequence[float], rows: int, delta: float = 0.05) -> Guarantee:
    """The guarantee for the lowest of the mean losses on a validation set that no candidate was trained on."""
    named: dict[Any, float] = dict(losses.items() if hasattr(losses, "items") else enumerate(losses))
    if not named:
        raise InputError("There are no candidates.")
    risks = {
        name: check_number(loss, f"The loss of candidate {quoted(name)}", 0, 1)
        for name, loss in named.items()
    }
    best, count = min(risks, key=risks.__getitem__), len(risks)
    regret = 2 * generalisation_gap(rows, count, delta, two_sided=True) if count > 1 else 0.0
    return Guarantee(
        best, risks[best], generalisation_bound(risks[best], rows, count, delta), regret, count, rows, delta
    )
