"""Standings by mean rank, in which no pair differs unless the omnibus test rejects."""

import math
from dataclasses import dataclass
from functools import cached_property

from foldwise.core.arrays import Floats
from foldwise.core.direction import sign_of
from foldwise.core.errors import listed
from foldwise.core.estimate import Estimate
from foldwise.inference.standings import Standings
from foldwise.stats.friedman import counted_exactly, friedman_of, iman_davenport_of, is_countable
from foldwise.stats.result import TestResult
from foldwise.stats.tails import Question
from foldwise.studies.standings_views import are_equivalent

OMNIBUS_NAMES = {
    "friedman": "Friedman's χ²",
    "iman_davenport": "Iman and Davenport's F",
    "friedman_exact": "Friedman's exact test",
    "friedman_textbook": "Friedman's χ², textbook form",
    "iman_davenport_textbook": "Iman and Davenport's F, textbook form",
}


def omnibus_tests(
    ranks: Floats, question: Question, tie_correction: bool
) -> tuple[list[TestResult], TestResult]:
    """Every form of Friedman's test, and the one that decides: F rejects too often on small tables."""
    tests = [
        form(ranks, question, ties) for ties in (True, False) for form in (friedman_of, iman_davenport_of)
    ]
    if is_countable(*ranks.shape):
        tests.insert(2, counted_exactly(tests[0], ranks))
    return tests, tests[-3] if tie_correction else tests[-1]


@dataclass(frozen=True, kw_only=True)
class RankStandings(Standings):
    """`winners` holds each (better, worse) pair whose own test rejected. With a `control`, only its pairs were tested."""

    winners: frozenset[tuple[str, str]]
    omnibus_rejects: bool
    control: str | None
    ordered_by: str
    difference_in: str

    @cached_property
    def order(self) -> list[str]:
        sign = -sign_of(self.better)
        key = {
            name: (row["mean_rank"].value, sign * row[self.metric].value) for name, row in self.models.items()
        }
        order = sorted(key, key=lambda name: key[name] if self.ordered_by == "mean_rank" else key[name][::-1])
        return sorted(order, key=lambda name: name != self.preferred)

    def beats(self, a: str, b: str) -> bool:
        return self.omnibus_rejects and (a, b) in self.winners

    def differ(self, a: str, b: str) -> bool:
        return self.beats(a, b) or self.beats(b, a)

    def was_tested(self, a: str, b: str) -> bool:
        return self.control in (None, a, b)

    @cached_property
    def tied(self) -> list[str]:
        return [name for name in self.order if not self.beats(self.order[0], name)]

    def behind(self, name: str) -> Estimate:
        leader = self.order[0]
        if not self.was_tested(leader, name):
            return Estimate(math.nan)
        if self.difference_in == "mean_rank":
            return self.pair(leader, name).seen_from(name, adjusted=True)
        return super().behind(name)

    def standing_of(self, name: str) -> str:
        """'A is better than B, but is too close to call against C'. Empty if all are equivalent to A."""
        others = [other for other in self.order if other != name and not are_equivalent(self, name, other)]
        if not others:
            return ""
        undecided = [other for other in others if not self.differ(name, other)]
        untested = [other for other in undecided if math.isnan(self.pair(name, other).test.p)]
        claims = {
            "is better than": [other for other in others if self.beats(name, other)],
            "is worse than": [other for other in others if self.beats(other, name)],
            "is too close to call against": [other for other in undecided if other not in untested],
            "cannot be tested against": untested,
        }
        parts = [f"{claim} {listed(names, 4, quote=False)}" for claim, names in claims.items() if names]
        return f"{name} {', but '.join(parts) if len(parts) < 3 else '; '.join(parts)}"
