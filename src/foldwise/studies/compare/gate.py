"""The release gate: every margin, metric, requirement and subgroup that the user names is a check."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from foldwise.core.errors import counted, listed
from foldwise.core.estimate import Estimate, plain
from foldwise.inference.standings import Recommendation, Standings
from foldwise.metrics.requirements import Requirement
from foldwise.report import wording
from foldwise.studies.compare.differences import Contrasts
from foldwise.studies.compare.gains import Gain, Outcome

_MOST_REASONS = 6


@dataclass(frozen=True)
class Check:
    """`estimate` is the model's gain over the baseline or, for a requirement, its own value."""

    kind: Literal["margin", "metric", "requirement", "subgroup"]
    model: str
    metric: str
    passed: bool
    reason: str
    estimate: Estimate | None = None
    subgroup: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return plain({key: value for key, value in vars(self).items() if value is not None})


@dataclass(frozen=True)
class Challenge:
    """A challenger in the deciding metric. `gain` is positive where it is better."""

    name: str
    gain: Estimate
    outcome: Outcome
    no_worse: bool


@dataclass(frozen=True, repr=False)
class Gate:
    """Whether the challengers may replace the baseline. It is true if they pass, and prints its reasons.

    Attributes:
        baseline: The model to be no worse than; None if there are only requirements.
        margins: By metric, the largest loss that does not matter.
        checks: Each with its `kind`, `model`, `metric`, `passed` and `reason`.
        challenges: Each challenger's `gain` and `outcome` in the deciding metric.
        too_small: The subgroups in which a loss beyond the margin is neither shown nor ruled out.

    >>> models = {"old": [0, 1, 0, 0] * 50, "new": [0, 1, 0, 1] * 50}
    >>> gate = fw.compare([0, 1] * 100, models, baseline="old", margin=0.01).gate
    >>> bool(gate), gate.challenges[0].outcome
    (True, 'better')
    """

    baseline: str | None
    margins: Mapping[str, float]
    checks: Sequence[Check]
    challenges: Sequence[Challenge]
    too_small: Sequence[str]
    metric: str

    @classmethod
    def of(cls, differences: Contrasts) -> Self:
        """Passing needs every check to pass, so false passes stay rare with no adjustment for their number."""
        standings, criteria = differences.standings, differences.criteria
        baseline, margins = criteria.baseline, criteria.margins
        gains, in_subgroups = (
            ((), ()) if baseline is None else (differences.overall, differences.in_subgroups)
        )
        checks: list[Check] = []
        challenges = []
        for name in standings.order:
            if name == baseline:
                continue
            own = [gain for gain in gains if gain.model == name]
            checks += [_overall(standings, gain, margins.get(gain.metric.name)) for gain in own]
            checks += [_required(standings, name, requirement) for requirement in criteria.requirements]
            checks += _in_subgroups([gain for gain in in_subgroups if gain.model == name], margins)
            if own:
                margin = margins.get(standings.metric, 0.0)
                no_worse = _overall(standings, own[0], margin).passed
                challenges.append(Challenge(name, own[0].estimate, own[0].outcome(margin), no_worse))
        failed = {check.subgroup for check in checks if not check.passed}
        unclear = {
            gain.subgroup
            for gain in in_subgroups
            if gain.metric.name in margins and not gain.is_no_worse(margins[gain.metric.name])
        }
        unclear -= failed
        too_small = [each.title for each in differences.subgroups.values() if each.title in unclear]
        return cls(baseline, margins, checks, challenges, too_small, standings.metric)

    @property
    def passed(self) -> bool:
        """Whether every check passed; the same as `bool(gate)`."""
        return all(check.passed for check in self.checks)

    @property
    def margin(self) -> float:
        """The margin of the deciding metric."""
        return self.margins.get(self.metric, 0.0)

    @property
    def reasons(self) -> list[str]:
        """Why it failed or, if it passed, what was checked."""
        return [check.reason for check in self.checks if check.passed == self.passed]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "\n".join(self.sentences())

    @property
    def states_every_gain(self) -> bool:
        """Whether `sentences` has room for each challenger's gain in each metric."""
        said = self.reasons[:_MOST_REASONS]
        return all(check.reason in said for check in self.checks if check.kind in ("margin", "metric"))

    def sentences(self) -> list[str]:
        """PASS or FAIL, then the first few reasons."""
        models = list(dict.fromkeys(check.model for check in self.checks if check.passed == self.passed))
        against = "" if self.baseline is None else f" against {self.baseline}"
        sentences = [f"{'PASS' if self.passed else 'FAIL'}: {listed(models, 5, quote=False)}{against}."]
        sentences += self.reasons[:_MOST_REASONS]
        if more := len(self.reasons[_MOST_REASONS:]):
            sentences.append(f"And {counted(more, 'more reason')}: see the details.")
        if self.too_small:
            sentences.append(f"Too small to tell: {listed(self.too_small, 5, quote=False)}.")
        return sentences

    def to_dict(self) -> dict[str, Any]:
        """`gate` in the JSON."""
        challengers = {
            each.name: {"outcome": each.outcome, "no_worse": each.no_worse, "gain": each.gain}
            for each in self.challenges
        }
        keys = ("baseline", "margin", "margins", "passed", "reasons", "checks", "too_small")
        return plain({key: getattr(self, key) for key in keys} | {"challengers": challengers})


def recommendation_of(standings: Standings, gate: Gate | None) -> Recommendation | None:
    """The best model that fails no check, which may be the baseline. Those that fail still count in its risk."""
    failed = set() if gate is None else {check.model for check in gate.checks if not check.passed}
    if standings.best not in failed:
        return standings.recommendation
    scored = [name for name in standings.order if not math.isnan(standings.value(name))]
    model = next((name for name in scored if name not in failed), None)
    if model is None:
        return None
    led = replace(standings, preferred=model)
    gaps = {name: led.behind(name) for name in scored if name != model}
    risk = float(np.max([0.0, *(-gap.low for gap in gaps.values())]))
    return Recommendation(model, risk, [name for name, gap in gaps.items() if gap.low > 0], None)


def _overall(standings: Standings, gain: Gain, margin: float | None) -> Check:
    """With a margin, a model must be shown to be no worse; without one, it must not be shown to be worse."""
    own = standings.models[gain.model][gain.metric.name]
    if margin is None:
        passed = own.defined and gain.outcome(0.0) != "worse"
        ending = ""
    elif gain.is_no_worse(margin) and gain.pair.test.fragile and own.fragile:
        passed, ending = False, f", but that interval cannot be trusted: {own.fragile}"
    elif passed := gain.is_no_worse(margin):
        ending = "" if gain.outcome(0.0) == "better" else f", within the margin of {margin:g}"
    elif gain.is_worse(margin):
        ending = f", beyond the margin of {margin:g}" if margin else ""
    else:
        loss = f"a loss of more than {margin:g}" if margin else "a loss"
        ending = f"; too few rows to rule out {loss}" if gain.estimate.defined else ""
    kind: Literal["margin", "metric"] = "metric" if margin is None else "margin"
    return Check(kind, gain.model, gain.metric.name, passed, f"{gain.in_words()}{ending}.", gain.estimate)


def _required(standings: Standings, model: str, requirement: Requirement) -> Check:
    estimate = standings.models[model][requirement.metric]
    passed = requirement.is_cleared_by(estimate)
    if passed and estimate.fragile:
        passed, ending = False, f"but {estimate.fragile}, so that does not show"
    elif passed:
        ending = "which meets"
    elif requirement.is_met_by(estimate.low) or requirement.is_met_by(estimate.high):
        ending = "too few rows to show" if requirement.is_met_by(estimate.value) else "which seems to miss"
    else:
        ending = "which does not show" if estimate.note else "which misses"
    value = wording.with_interval(estimate, standings.confidence)
    reason = f"{requirement.metric} of {model} is {value}, {ending} {requirement}."
    return Check("requirement", model, requirement.metric, passed, reason, estimate)


def _in_subgroups(gains: Sequence[Gain], margins: Mapping[str, float]) -> list[Check]:
    """A check for each loss that is shown, or else one that none is."""
    checks = [
        Check(
            "subgroup",
            gain.model,
            gain.metric.name,
            False,
            f"{gain.in_words()}.",
            gain.estimate,
            gain.subgroup,
        )
        for gain in gains
        if gain.is_worse(margins.get(gain.metric.name, 0.0))
    ]
    if checks or not gains:
        return checks
    count = counted(len({gain.subgroup for gain in gains}), "subgroup")
    beyond = " by more than the margin" if any(margins.values()) else ""
    reason = f"Of {count}, none shows {gains[0].model} to be worse{beyond}."
    return [Check("subgroup", gains[0].model, gains[0].metric.name, True, reason)]
