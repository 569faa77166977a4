"""Hoeffding's inequality with a union bound over finitely many candidates. Losses lie in [0, 1]."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from foldwise.core.errors import InputError, counted, quoted
from foldwise.core.estimate import plain
from foldwise.core.inputs import check_count, check_fraction, check_number


def _log_odds(candidates: int, delta: float, two_sided: bool) -> float:
    """ln d + ln(1/δ), or ln(2/δ) for two sides. d may be too large for a float."""
    chances = check_count(candidates, "candidates") * (2 if two_sided else 1)
    return math.log(chances) - math.log(check_fraction(delta, "delta (δ)"))


def generalisation_gap(
    rows: int, candidates: int = 1, delta: float = 0.05, *, two_sided: bool = False
) -> float:
    """The most by which any candidate's risk exceeds its empirical risk: √((ln d + ln(1/δ)) / 2n).

    This is Hoeffding's inequality with a union bound, for independent rows and a loss from 0 to 1.

    Args:
        rows: n, the number of rows.
        candidates: d, the number of models that were tried on them.
        delta: δ, the chance that the claim fails.
        two_sided: Bound the gap in both directions.

    >>> round(fw.theory.generalisation_gap(1_000, candidates=50), 4)
    0.0588
    """
    return math.sqrt(_log_odds(candidates, delta, two_sided) / (2 * check_count(rows, "rows")))


def generalisation_bound(empirical_risk: float, rows: int, candidates: int = 1, delta: float = 0.05) -> float:
    """An upper bound on the true risk: the empirical risk plus `generalisation_gap`.

    Args:
        empirical_risk: The mean loss on the rows, from 0 to 1.
        rows, candidates, delta: As for `generalisation_gap`.

    >>> round(fw.theory.generalisation_bound(0.1, rows=1_000, candidates=50), 4)
    0.1588
    """
    risk = check_number(empirical_risk, "The empirical risk", 0, 1)
    return risk + generalisation_gap(rows, candidates, delta)


def pac_sample_size(
    epsilon: float, candidates: int = 1, delta: float = 0.05, *, realisable: bool = False
) -> int:
    """The number of rows that puts every candidate's empirical risk within ε of its true risk.

    Args:
        epsilon: ε, the largest gap to allow.
        candidates, delta: As for `generalisation_gap`.
        realisable: Give instead the rows after which a candidate with no error has a risk of at most ε.

    >>> fw.theory.pac_sample_size(epsilon=0.05, candidates=100)
    1659
    """
    epsilon = check_fraction(epsilon, "epsilon (ε)")
    rows = _log_odds(candidates, delta, not realisable) / epsilon / (1 if realisable else 2 * epsilon)
    if math.isinf(rows):
        raise InputError(f"An epsilon (ε) of {epsilon:g} needs more rows than can be counted.")
    return math.ceil(rows)


@dataclass(frozen=True, slots=True)
class Guarantee:
    """What `best_of` returns. Each bound holds with probability 1 − δ, though `best` was picked on these rows.

    Attributes:
        best: The name, or the index, of the candidate with the lowest loss.
        empirical_risk: Its mean loss on the rows.
        bound: Its true risk is at most this.
        regret: Its true risk exceeds that of the truly best candidate by at most this.
        candidates, rows, delta: What the bounds were computed from.

    >>> print(fw.theory.best_of({"tree": 0.21, "forest": 0.17}, rows=2_000).best)
    forest
    """

    best: str | int
    empirical_risk: float
    bound: float
    regret: float
    candidates: int
    rows: int
    delta: float

    def to_dict(self) -> dict[str, Any]:
        """The fields in JSON's types."""
        return plain(asdict(self))

    def __str__(self) -> str:
        return (
            f"{quoted(self.best)} is the best of {counted(self.candidates, 'candidate')} on "
            f"{counted(self.rows, 'row')}, with a loss of {self.empirical_risk:.4f}. "
            f"With probability {1 - self.delta:g}, its true loss is at most {self.bound:.4f}."
        )


def best_of(losses: Mapping[str, float] | Sequence[float], rows: int, delta: float = 0.05) -> Guarantee:
    """Pick the candidate with the lowest validation loss, and bound its true risk.

    Args:
        losses: Each candidate's mean loss, from 0 to 1, on rows that none was trained on.
        rows: The number of those rows.
        delta: δ, the chance that the claim fails.

    >>> round(fw.theory.best_of({"tree": 0.21, "forest": 0.17}, rows=2_000).bound, 4)
    0.2004
    """
    named: dict[Any, float] = dict(losses.items() if hasattr(losses, "items") else enumerate(losses))
    if not named:
        raise InputError("There are no candidates.")
    risks = {
        name: check_number(loss, f"The loss of candidate {quoted(name)}", 0, 1)
        for name, loss in named.items()
    }
    best = min(risks, key=risks.__getitem__)
    count = len(risks)
    regret = 2 * generalisation_gap(rows, count, delta, two_sided=True) if count > 1 else 0.0
    bound = generalisation_bound(risks[best], rows, count, delta)
    return Guarantee(best, risks[best], bound, regret, candidates=count, rows=rows, delta=delta)
