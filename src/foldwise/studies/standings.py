"""Who leads, by how much, and who cannot be told apart: the part that every comparison shares."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

from foldwise.core.errors import listed
from foldwise.core.estimate import Estimate
from foldwise.core.ties import difference
from foldwise.stats.adjust import holm
from foldwise.stats.result import TestResult
from foldwise.studies import wording
from foldwise.studies.views import Cell, IntervalChart, IntervalRow, PValue, Table

Better = Literal["higher", "lower"]
Scores = Mapping[str, Mapping[str, Estimate]]

# With more pairs than this, tables and charts show only the leader's.
_FEW_PAIRS = 10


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
            return Estimate(test.effect, test.low, test.high, test.method)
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
    """`models` and `baselines` map a name to its estimates by measure; `metric` decides.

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

    def phrase(self, estimate: Estimate) -> str:
        return wording.with_interval(estimate, self.confidence)

    def sentences(self) -> list[str]:
        best = self.best
        if best is None:
            reasons = [row[self.metric].note for row in self.models.values()]
            return [
                f"There is no verdict, because {self.metric} is {next(iter(reasons), None) or 'undefined'}."
            ]
        score = f"{self.metric} {self.phrase(self.models[best][self.metric])}"
        rivals = [name for name in self.order if name != best and not math.isnan(self.value(name))]
        if not rivals:
            return [f"{best} has {score}.", *self._against_baselines(best)]
        gap = self.pair(best, rivals[0]).seen_from(best if self.better == "higher" else rivals[0])
        if self.lead(self.value(best), self.value(rivals[0])) == 0:
            lead = f"{best} and {rivals[0]} show no difference, with {score}."
        else:
            lead = f"{best} leads with {score}, ahead of {rivals[0]} by {self.phrase(gap)}."
        return [lead, self._who_differs(best, rivals), *self._against_baselines(best)]

    def _who_differs(self, best: str, rivals: Sequence[str]) -> str:
        untested = [name for name in rivals if math.isnan(self.pair(best, name).test.p)]
        if len(untested) == len(rivals):
            return f"The lead cannot be tested: {(self.pair(best, rivals[0]).test.note or 'p is undefined').rstrip('.')}."
        close = [name for name in rivals if name in self.tied]
        worse = [name for name in rivals if name not in self.tied]
        parts = [f"is better than {listed(worse, 4, quote=False)}"] if worse else []
        parts += [f"cannot be told apart from {listed(close, 4, quote=False)}"] if close else []
        detail = "Holm-adjusted" if len(self.pairs) > 1 else wording.p_phrase(self.pairs[0].p_adjusted)
        if all(pair.p_adjusted == pair.test.p for pair in self.pairs) and len(self.pairs) > 1:
            detail = f"{wording.percent(1 - self.confidence)} level"
        return f"{best} {', but '.join(parts)} ({self.test_name}, {detail})."

    def _against_baselines(self, best: str) -> list[str]:
        values = {name: row[self.metric].value for name, row in self.baselines.items() if self.metric in row}
        leads = {name: self.lead(self.value(best), value) for name, value in values.items()}
        unbeaten = [name for name, lead in leads.items() if lead <= 0]
        if not unbeaten:
            return []
        name = min(unbeaten, key=leads.__getitem__)
        return [
            f'No model beats the trivial rule "{name}", which has {self.metric} {wording.number(values[name])}.'
        ]

    def score_table(self) -> Table:
        measures = list(dict.fromkeys(measure for row in self.models.values() for measure in row))
        named = [*((name, self.models[name]) for name in self.order), *self.baselines.items()]
        return Table(
            "Scores",
            ["model", *measures],
            [[name, *(row.get(measure) for measure in measures)] for name, row in named],
            caption=f"With {wording.percent(self.confidence)} intervals; {self.better} {self.metric} is better.",
            emphasised=[0] if self.best is not None else [],
            muted=range(len(self.models), len(named)),
        )

    def _shown_pairs(self) -> list[tuple[str, str]]:
        if len(self.pairs) <= _FEW_PAIRS:
            return list(combinations(self.order, 2))
        return [(self.order[0], name) for name in self.order[1:]]

    def pair_table(self) -> Table:
        rows: list[list[Cell]] = []
        for a, b in self._shown_pairs():
            pair = self.pair(a, b)
            rows.append([a, b, pair.seen_from(a), PValue(pair.test.p), PValue(pair.p_adjusted)])
        scope = (
            "" if len(self.pairs) <= _FEW_PAIRS else f" The leader's pairs, of {len(self.pairs):,} tested."
        )
        return Table(
            f"Differences in {self.metric}",
            ["a", "b", "a − b", "p", "adjusted p"],
            rows,
            caption=f"By {self.test_name}; the intervals are not adjusted.{scope}",
            brief=len(rows) <= _FEW_PAIRS,
        )

    def tables(self) -> list[Table]:
        return [self.score_table(), *([self.pair_table()] if self.pairs else [])]

    def score_chart(self, points: Mapping[str, Sequence[float]] | None = None) -> IntervalChart:
        """`points` are each model's values on single folds."""
        faded = set(self.order) - set(self.tied) if len(self.models) > _FEW_PAIRS else set()
        rows = [
            IntervalRow(n, self.models[n][self.metric], n, points=(points or {}).get(n, ()), muted=n in faded)
            for n in self.order
        ]
        trivial = {name: row[self.metric] for name, row in self.baselines.items() if self.metric in row}
        return IntervalChart(
            "scores",
            f"{self.metric} of each model",
            rows,
            {name: estimate.value for name, estimate in trivial.items() if estimate.defined},
            caption=f"Bars are {wording.percent(self.confidence)} intervals"
            + (" and small dots are single folds." if points else ".")
            + (" Overlap does not mean a tie: the paired differences decide." if self.pairs else "")
            + (" Pale models were shown to be worse than the best." if faded else ""),
            x_label=f"{self.metric} ({self.better} is better)",
        )

    def difference_chart(self, margin: float | None = None, against: str | None = None) -> IntervalChart:
        shown = self._shown_pairs() if against is None else [(n, against) for n in self.order if n != against]
        # In a long list, the leader's name stands once, under the axis.
        leader = self.order[0] if against is None and len(self.pairs) > _FEW_PAIRS else None
        return IntervalChart(
            "differences",
            "Paired differences",
            [
                IntervalRow(b if leader else f"{a} − {b}", self.pair(a, b).seen_from(a), a if against else b)
                for a, b in shown
            ],
            {"no difference": 0.0},
            (-margin, margin) if margin else None,
            caption=f"Bars are {wording.percent(self.confidence)} intervals, not adjusted for the number of pairs.",
            x_label=f"{self.metric}: {leader} minus this model" if leader else f"difference in {self.metric}",
        )

    def charts(self) -> list[IntervalChart]:
        return [self.score_chart(), *([self.difference_chart()] if self.pairs else [])]
