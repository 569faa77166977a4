"""Where one model gains on another: in each named metric, on all the rows and in each subgroup."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from foldwise.core.errors import listed
from foldwise.inference.standings import Standings
from foldwise.report import wording
from foldwise.stats.result import TestResult
from foldwise.studies.compare.criteria import GateCriteria
from foldwise.studies.compare.gains import Gain
from foldwise.studies.compare.slices import Subgroup, variation_across


@dataclass(frozen=True)
class GainVariation:
    """The test of whether a gain differs among the subgroups of a column. `p_adjusted` allows for the others."""

    column: str
    gain: Gain
    test: TestResult
    p_adjusted: float

    def to_dict(self) -> dict[str, Any]:
        subject = {"metric": self.gain.metric.name, "a": self.gain.model, "b": self.gain.reference}
        test = {key: getattr(self.test, key) for key in ("method", "statistic", "df", "p")}
        return {"column": self.column, **subject, **test, "p_adjusted": self.p_adjusted}


@dataclass(frozen=True)
class Contrasts:
    standings: Standings
    criteria: GateCriteria
    subgroups: Mapping[str, Subgroup]

    @cached_property
    def contrasts(self) -> list[tuple[str, str]]:
        """Each challenger with the baseline; without one, the leader with each rival."""
        order, baseline = self.standings.order, self.criteria.baseline
        if baseline is None:
            return [(order[0], rival) for rival in order[1:]]
        return [(name, baseline) for name in order if name != baseline]

    @cached_property
    def overall(self) -> list[Gain]:
        return [
            Gain.of(self.standings, metric, *pair)
            for pair, metric in product(self.contrasts, self.criteria.metrics)
        ]

    @cached_property
    def in_subgroups(self) -> list[Gain]:
        """Most harm first, metric by metric. Each allows for the number of them all."""
        tests = len(self.overall) * len(self.subgroups)
        gains = [
            Gain.of(each.standings, whole.metric, whole.model, whole.reference, each.title, tests)
            for whole, each in product(self.overall, self.subgroups.values())
        ]

        def harm(gain: Gain) -> tuple[bool, bool, int, float]:
            is_worse = gain.is_worse(self.criteria.margins.get(gain.metric.name, 0.0))
            estimate = gain.estimate
            return (
                not is_worse,
                not estimate.defined,
                self.criteria.metrics.index(gain.metric),
                estimate.value if estimate.defined else 0.0,
            )

        return sorted(gains, key=harm)

    @cached_property
    def variation(self) -> list[GainVariation]:
        """The clearest first."""
        column_of = {each.title: each.column for each in self.subgroups.values()}
        families: dict[tuple[str, ...], list[Gain]] = {}
        for gain in self.in_subgroups:
            key = (column_of[str(gain.subgroup)], gain.metric.name, gain.model, gain.reference)
            families.setdefault(key, []).append(gain)
        tested = [
            (key[0], gains[0], test) for key, gains in families.items() if (test := variation_across(gains))
        ]
        found = [GainVariation(*each, min(each[2].p * len(tested), 1.0)) for each in tested]
        return sorted(found, key=lambda each: each.test.p)

    def sentences(self) -> list[str]:
        """What the subgroups add to the verdict. A gate has named the losses already."""
        sentences = []
        losses = [gain for gain in self.in_subgroups if gain.is_worse(0.0)]
        if losses and self.criteria.baseline is None:
            worst = losses[0]
            others = list(dict.fromkeys(gain.subgroup for gain in losses if gain.subgroup != worst.subgroup))
            also = f" It is also worse in {listed(others, 3, quote=False)}." if others else ""
            sentences.append(f"{worst.in_words()}, against {worst.reference}.{also}")
        varying: dict[str, str] = {}
        for each in self.variation:
            if each.p_adjusted < 1 - self.standings.confidence:
                column = each.column or "the subgroup"
                varying.setdefault(column, f"{column} ({wording.p_phrase(each.p_adjusted)})")
        if varying:
            sentences.append(f"The gain varies with {listed(list(varying.values()), quote=False)}.")
        elif self.variation and self.criteria.baseline is None:
            p = wording.p_phrase(self.variation[0].p_adjusted)
            sentences.append(f"The gain is not shown to vary among the subgroups ({p}).")
        return sentences
