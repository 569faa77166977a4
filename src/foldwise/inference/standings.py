"""Who leads, by how much, and who cannot be told apart: the part that every comparison shares."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.direction import Better, sign_of
from foldwise.core.estimate import Estimate, plain
from foldwise.core.ties import difference
from foldwise.inference.units import Units
from foldwise.stats.multiplicity import EqualModels
from foldwise.stats.result import TestResult
from foldwise.stats.tails import Question

Scores = Mapping[str, Mapping[str, Estimate]]
# Of the first model minus the second.
PairedTest = Callable[[str, str], TestResult]
# The normal quantile of 80% power, and the growth of the data past which a gap is as good as none.
_POWER_QUANTILE, MOST_GROWTH = 0.8416, 100


@dataclass(frozen=True, slots=True)
class Pair:
    """The comparison of two models, as a minus b.

    Attributes:
        a, b: The models' names.
        test: The difference, with its own interval and p, as if no other pair were tested.
        p_adjusted: The p that allows for the other models. It decides.
        bounds: The interval that allows for them too, and leaves out zero just when the two are shown to differ.

    >>> pair = fw.compare([0, 1] * 50, {"a": [0, 1] * 50, "b": [0, 1, 0, 0] * 25}).pairs[0]
    >>> pair.test.effect, pair.p_adjusted < 0.05
    (0.25, True)
    """

    a: str
    b: str
    test: TestResult
    p_adjusted: float = math.nan
    bounds: tuple[float, float] | None = None

    def seen_from(self, name: str, adjusted: bool = False) -> Estimate:
        """`name` minus the other model, with the test's own interval or with the `adjusted` one."""
        test = self.test
        low, high = self.bounds if adjusted and self.bounds else (test.low, test.high)
        if name == self.a:
            return Estimate(test.effect, low, high, test.method, fragile=test.fragile)
        return Estimate(-test.effect + 0.0, -high + 0.0, -low + 0.0, test.method, fragile=test.fragile)

    def to_dict(self) -> dict[str, Any]:
        """An entry of `pairs` in the JSON."""
        test = self.test.to_dict()
        shown = {key: test[key] for key in ("low", "high", "statistic", "df", "p")}
        adjusted = None if math.isnan(self.p_adjusted) else float(self.p_adjusted)
        fields = {"a": self.a, "b": self.b, "difference": test["effect"], **shown, "p_adjusted": adjusted}
        if self.bounds:
            fields |= plain({"low_adjusted": self.bounds[0], "high_adjusted": self.bounds[1]})
        return fields | {key: test[key] for key in ("method", "note", "fragile") if test.get(key)}


@dataclass(frozen=True)
class Recommendation:
    """Which model to use, and what is at stake.

    Attributes:
        model: The model to use.
        risk: The most that any rival may be better by, at the result's confidence; NaN if one could not be tested.
        ruled_out: The models that were shown to be worse.
        units_to_settle: About how many rows, or groups, would rule out the rest, if the gaps are as they seem.

    >>> advice = fw.compare([0, 1] * 50, {"a": [0, 1] * 50, "b": [0, 1, 0, 0] * 25}).recommendation
    >>> advice.model, advice.risk, advice.ruled_out
    ('a', 0.0, ['b'])
    """

    model: str
    risk: float
    ruled_out: list[str]
    units_to_settle: int | None

    def to_dict(self) -> dict[str, Any]:
        """`recommendation` in the JSON."""
        return plain(vars(self))


@dataclass(frozen=True)
class Standings:
    """`models` and `baselines` map a name to its estimates by metric; `metric` decides, and has these `bounds`.

    `test_name` ends a sentence, as in "DeLong's test". `units` are what the models were tested on, if that is known.
    `unbeaten` are the baselines that the leader is not shown to beat. A `preferred` model leads whatever its value.
    `other_tests` compare two models in further metrics, when called.
    """

    metric: str
    better: Better
    confidence: float
    models: Scores
    pairs: Sequence[Pair]
    test_name: str
    baselines: Scores = field(default_factory=dict)
    bounds: tuple[float, float] = (-math.inf, math.inf)
    units: Units | None = None
    unbeaten: Sequence[str] = ()
    preferred: str | None = None
    # A better way to `expected` than standard errors give, where the pick can be repeated on stored predictions.
    by_repeated_picks: Callable[["Standings"], Estimate | None] | None = field(default=None, repr=False)
    other_tests: Mapping[str, PairedTest] = field(default_factory=dict, repr=False, compare=False)

    def value(self, name: str) -> float:
        return self.models[name][self.metric].value

    def lead(self, a: float, b: float) -> float:
        """How much better a is than b; zero within rounding."""
        return float(difference(a, b) if self.better == "higher" else difference(b, a))

    @cached_property
    def order(self) -> list[str]:
        """Best first; models without a value come last."""
        values = {name: -sign_of(self.better) * self.value(name) for name in self.models}
        order = sorted(values, key=lambda name: math.inf if math.isnan(values[name]) else values[name])
        return sorted(order, key=lambda name: name != self.preferred)

    @property
    def best(self) -> str | None:
        return next((name for name in self.order if not math.isnan(self.value(name))), None)

    @cached_property
    def _pair_of(self) -> dict[frozenset[str], Pair]:
        return {frozenset((pair.a, pair.b)): pair for pair in self.pairs}

    def pair(self, a: str, b: str) -> Pair:
        return self._pair_of[frozenset((a, b))]

    def between(self, metric: str, a: str, b: str) -> TestResult:
        """The test of a minus b, in the deciding metric or in one of `other_tests`."""
        if metric != self.metric:
            return self.other_tests[metric](a, b)
        pair = self.pair(a, b)
        seen = pair.seen_from(a)
        return replace(
            pair.test,
            effect=seen.value,
            low=seen.low,
            high=seen.high,
            statistic=pair.test.statistic if a == pair.a else -pair.test.statistic,
        )

    def differ(self, a: str, b: str) -> bool:
        return bool(self.pair(a, b).p_adjusted < 1 - self.confidence)

    @cached_property
    def tied(self) -> list[str]:
        """The best model and all that were not shown to be worse."""
        best = self.best
        return [] if best is None else [n for n in self.order if n == best or not self.differ(best, n)]

    def doubtful_baselines(self) -> list[str]:
        """The trivial rules that the leader's own interval does not clear, best first; a paired test may yet.

        A rule with a perfect score, as always positive has for recall, is no rival: nothing could beat it.
        """
        if self.best is None:
            return []
        own = self.models[self.best][self.metric]
        worst = own.low if self.better == "higher" else own.high
        # The best of k is lucky by at most √(2 ln k) standard errors, and the interval's end is about two away.
        worst += (worst - own.value) * math.sqrt(math.log(len(self.tied)) / 2)
        worst = own.value if math.isnan(worst) else worst
        perfect = self.bounds[self.better == "higher"]
        values = {name: row[self.metric].value for name, row in self.baselines.items() if self.metric in row}
        leads = {name: self.lead(worst, value) for name, value in values.items() if value != perfect}
        return sorted((name for name in leads if leads[name] <= 0), key=leads.__getitem__)

    def clears(self, test: TestResult) -> bool:
        """Whether a test of the leader minus a trivial rule shows it to be better, allowing for its being picked."""
        return self.lead(test.effect, 0) > 0 and test.p * len(self.tied) < 1 - self.confidence

    def behind(self, name: str) -> Estimate:
        """How much worse than the leader a model is, with the interval that agrees with the verdict."""
        leader = self.order[0]
        return self.pair(leader, name).seen_from(leader if self.better == "higher" else name, adjusted=True)

    def errors_among(self, names: Sequence[str]) -> Floats | None:
        """The standard error of each pair's difference, as its interval implies it; None if one has no interval."""
        errors = np.zeros((len(names), len(names)))
        for a, b in combinations(range(len(names)), 2):
            errors[a, b] = errors[b, a] = self.standard_error(self.pair(names[a], names[b]).test)
        return errors if np.isfinite(errors).all() else None

    def standard_error(self, interval: Estimate | TestResult) -> float:
        return (interval.high - interval.low) / (2 * self._critical)

    @cached_property
    def _critical(self) -> float:
        return Question(confidence=self.confidence).quantile()

    @cached_property
    def expected(self) -> Estimate | None:
        """The leader's score on new rows, less the lead that the best of the tied models would have by chance.

        The value stays at or above their mean. The interval grows only on the worse side, as the lead may be real.
        """
        if self.best is None:
            return None
        own = self.models[self.best][self.metric]
        tied = [name for name in self.tied if not math.isnan(self.value(name))]
        if len(tied) < 2 or self.preferred:  # A preferred model was not picked for its value.
            return own
        if self.by_repeated_picks and (corrected := self.by_repeated_picks(self)):
            return corrected
        if (errors := self.errors_among(tied)) is None:
            return own
        # A rival's wildness adds nothing to the leader's luck, which its own standard error bounds.
        luck = EqualModels(np.fmin(errors, 2**0.5 * self.standard_error(own))).lead_by_chance()
        # As in James and Stein's estimate, noise explains the lead as far as it explains the models' spread.
        values = np.array([self.value(name) for name in tied])
        noise = (errors**2).sum()
        spread = ((values[:, None] - values) ** 2).sum()
        lead = max(self.lead(own.value, float(values.mean())), 0.0) * (
            noise / spread if spread > noise else 1
        )
        if self.better == "higher":
            return replace(
                own, value=own.value - min(lead, luck), low=float(np.maximum(own.low - luck, self.bounds[0]))
            )
        return replace(
            own, value=own.value + min(lead, luck), high=float(np.minimum(own.high + luck, self.bounds[1]))
        )

    @cached_property
    def recommendation(self) -> Recommendation | None:
        if self.best is None:
            return None
        gaps = [self.behind(name) for name in self.tied[1:] if not math.isnan(self.value(name))]
        risk = float(np.max([0.0, *(-gap.low for gap in gaps)]))
        ruled_out = [name for name in self.order if name not in self.tied]
        return Recommendation(self.best, risk, ruled_out, self._units_to_settle(gaps))

    def _units_to_settle(self, gaps: Sequence[Estimate]) -> int | None:
        """Intervals shrink with the root of the units. The gap must clear its margin of error four times in five."""
        if self.units is None or not gaps or not all(gap.low < gap.value > 0 for gap in gaps):
            return None
        for_power = 1 + _POWER_QUANTILE / self._critical
        growth = max(for_power * (gap.value - gap.low) / gap.value for gap in gaps) ** 2
        return int(float(f"{self.units.collected()[0] * growth:.2g}")) if growth < MOST_GROWTH else None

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
            "recommendation": self.recommendation,
        }
