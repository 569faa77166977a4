"""Challengers against a baseline: better, equivalent, worse, or too few rows to tell."""

from dataclasses import dataclass
from typing import Any, Literal

from foldwise.core.estimate import Estimate
from foldwise.inference.standings import Standings
from foldwise.report import wording

Outcome = Literal["better", "equivalent", "worse", "too few rows to tell"]


@dataclass(frozen=True)
class Challenge:
    """`gain` is positive where the challenger is better, whichever way the metric points."""

    name: str
    gain: Estimate
    outcome: Outcome
    no_worse: bool

    def to_dict(self) -> dict[str, Any]:
        return {"outcome": self.outcome, "no_worse": self.no_worse, "gain": self.gain.to_dict()}


@dataclass(frozen=True)
class Gate:
    """Passing needs every challenger to be shown no worse, so it takes no adjustment for their number."""

    baseline: str
    margin: float
    challenges: list[Challenge]

    @classmethod
    def of(cls, standings: Standings, baseline: str, margin: float) -> "Gate":
        names = [name for name in standings.order if name != baseline]
        return cls(baseline, margin, [_challenge(standings, name, baseline, margin) for name in names])

    @property
    def passed(self) -> bool:
        return all(challenge.no_worse for challenge in self.challenges)

    def to_dict(self) -> dict[str, Any]:
        challengers = {challenge.name: challenge.to_dict() for challenge in self.challenges}
        return {
            "baseline": self.baseline,
            "margin": self.margin,
            "passed": self.passed,
            "challengers": challengers,
        }

    def sentence(self) -> str:
        against = f"Against {self.baseline}" + (
            f", with a margin of {wording.number(self.margin)}" if self.margin else ""
        )
        if len(self.challenges) > 3:
            outcomes = [challenge.outcome for challenge in self.challenges]
            return (
                f"{against}: " + ", ".join(f"{outcomes.count(o)} {o}" for o in dict.fromkeys(outcomes)) + "."
            )
        return f"{against}: " + "; ".join(map(_phrase, self.challenges)) + "."


def _phrase(challenge: Challenge) -> str:
    if challenge.outcome != "too few rows to tell":
        return f"{challenge.name} is {challenge.outcome}"
    if challenge.no_worse:
        return f"{challenge.name} is no worse, with too few rows to tell whether it is better"
    return f"there are too few rows to tell whether {challenge.name} is worse"


def _challenge(standings: Standings, name: str, baseline: str, margin: float) -> Challenge:
    gain = standings.pair(name, baseline).seen_from(name if standings.better == "higher" else baseline)
    differs = standings.differ(name, baseline)
    outcome: Outcome = "too few rows to tell"
    if -margin <= gain.low and gain.high <= margin:
        outcome = "equivalent"
    elif differs:
        outcome = "better" if gain.value > 0 else "worse"
    return Challenge(name, gain, outcome, gain.low >= -margin or outcome == "better")
