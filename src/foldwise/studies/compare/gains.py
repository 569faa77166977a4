"""How much better one model is than another, in any metric, on all the rows or in a subgroup."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from foldwise.core.estimate import Estimate, plain
from foldwise.inference.elimination import among_many
from foldwise.inference.standings import Pair, Standings
from foldwise.metrics.metric import Metric
from foldwise.report import wording

Outcome = Literal["better", "equivalent", "worse", "too few rows to tell"]


@dataclass(frozen=True)
class Gain:
    """`pair` is of the model minus its reference. The `estimate` is positive where the model is better."""

    metric: Metric
    pair: Pair
    confidence: float
    subgroup: str | None = None

    @classmethod
    def of(
        cls,
        standings: Standings,
        metric: Metric,
        model: str,
        reference: str,
        subgroup: str | None = None,
        tests: int = 1,
    ) -> Self:
        """Its p and its interval allow for its being one of this many `tests`."""
        pair = Pair(model, reference, standings.between(metric.name, model, reference))
        return cls(metric, among_many(pair, standings.confidence, tests), standings.confidence, subgroup)

    @property
    def model(self) -> str:
        return self.pair.a

    @property
    def reference(self) -> str:
        return self.pair.b

    @property
    def estimate(self) -> Estimate:
        gain = self.pair.seen_from(self.model if self.metric.better == "higher" else self.reference, True)
        span = self.metric.bounds[1] - self.metric.bounds[0]
        return replace(gain, low=max(gain.low, -span), high=min(gain.high, span))

    @property
    def differs(self) -> bool:
        return bool(self.pair.p_adjusted < 1 - self.confidence)

    def outcome(self, margin: float) -> Outcome:
        gain = self.estimate
        if -margin <= gain.low and gain.high <= margin:
            return "equivalent"
        if self.differs:
            return "better" if gain.value > 0 else "worse"
        return "too few rows to tell"

    def is_no_worse(self, margin: float) -> bool:
        return self.estimate.low >= -margin or self.outcome(margin) == "better"

    def is_worse(self, margin: float) -> bool:
        """Whether it is shown to be worse by more than the margin."""
        return self.differs and self.estimate.high < -margin

    def in_words(self) -> str:
        """Such as "roc_auc of new is worse by 0.02 (95% interval 0.01 to 0.03)"."""
        gain = self.estimate
        where = "" if self.subgroup is None else f"In {self.subgroup}, "
        subject = f"{where}{self.metric.name} of {self.model}"
        if not gain.defined:
            return f"{subject} cannot be compared: {self.pair.test.note}"
        change = "differs"
        if gain.value:
            change = f"{'is' if self.differs else 'seems'} {'better' if gain.value > 0 else 'worse'}"
        size = gain if gain.value >= 0 else Estimate(-gain.value, -gain.high, -gain.low)
        return f"{subject} {change} by {wording.with_interval(size, self.confidence)}"

    def to_dict(self) -> dict[str, Any]:
        where = {} if self.subgroup is None else {"subgroup": self.subgroup}
        return plain({**where, "metric": self.metric.name, **self.pair.to_dict(), "gain": self.estimate})
