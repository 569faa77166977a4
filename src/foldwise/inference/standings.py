"""Who leads, by how much, and who cannot be told apart: the part that every comparison shares."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

from foldwise.core.estimate import Estimate
from foldwise.core.ties import difference
from foldwise.stats.adjust import holm
from foldwise.stats.result import TestResult

Better = Literal["higher", "lower"]
Scores = Mapping[str, Mapping[str, Estimate]]


@dataclass(frozen=True, slots=True)
class Pair:
    """A test of a minus b."""

    a: str
    b: str
    test: TestResult
    p_adjusted: float

    def seen_from(self, name: str) -> Estimate:
        """`name` minus the other model."""
        test = self.test
        if name == self.a:
            return test.as_estimate()
        return Estimate(-test.effect + 0.0, -test.high, -test.low, test.method)

    def to_dict(self) -> dict[str, Any]:
        test = self.test.to_dict()
        shown = {key: test[key] for key in ("low", "high", "statistic", "df", "p")}
        adjusted = None if math.isnan(self.p_adjusted) else float(self.p_adjusted)
        fields = {"a": self.a, "b": self.b, "difference": test["effect"], **shown, "p_adjusted": adjusted}
        return fields | {"method": test["method"]} | ({"note": test["note"]} if test["note"] else {})


def all_pairs(names: Sequence[str], test: Callable[[str, str], TestResult]) -> list[Pair]:
    """Every pair in the order given, with Holm's adjustment over all of them."""
    tested = [(a, b, test(a, b)) for a, b in combinations(names, 2)]
    adjusted = holm([result.p for _, _, result in tested]).tolist() if tested else []
    return [Pair(*entry, p) for entry, p in zip(tested, adjusted, strict=True)]


@dataclass(frozen=True)
class Standings:
    """`models` and `baselines` map a name to its estimates by metric; `metric` decides.

    `test_name` ends a sentence, as in "DeLong's test".
    """

    metric: str
    better: Better
    confidence: float
    models: Scores
    pairs: Sequence[Pair]
    test_name: str
    baselines: Scores = field(default_factory=dict)

    def value(self, name: str) -> float:
        return self.models[name][self.metric].value

    def lead(self, a: float, b: float) -> float:
        """How much better a is than b; zero within rounding."""
        return float(difference(a, b) if self.better == "higher" else difference(b, a))

    @cached_property
    def order(self) -> list[str]:
        """Best first; models without a value come last."""
        sign = -1 if self.better == "higher" else 1
        values = {name: sign * self.value(name) for name in self.models}
        return sorted(values, key=lambda name: math.inf if math.isnan(values[name]) else values[name])

    @property
    def best(self) -> str | None:
        return next((name for name in self.order if not math.isnan(self.value(name))), None)

    @cached_property
    def _pair_of(self) -> dict[frozenset[str], Pair]:
        return {frozenset((pair.a, pair.b)): pair for pair in self.pairs}

    def pair(self, a: str, b: str) -> Pair:
        return self._pair_of[frozenset((a, b))]

    def differ(self, a: str, b: str) -> bool:
        return bool(self.pair(a, b).p_adjusted < 1 - self.confidence)

    @cached_property
    def tied(self) -> list[str]:
        """The best model and all that were not shown to be worse."""
        best = self.best
        return [] if best is None else [n for n in self.order if n == best or not self.differ(best, n)]

    def to_dict(self) -> dict[str, Any]:
        def exported(scores: Scores) -> dict[str, Any]:
            return {name: {m: value.to_dict() for m, value in row.items()} for name, row in scores.items()}

        return {
            "metric": self.metric,
            "better": self.better,
            "confidence": self.confidence,
            "models": exported(self.models),
            "baselines": exported(self.baselines),
            "pairs": [pair.to_dict() for pair in self.pairs],
            "best": self.best,
            "tied": self.tied,
        }
