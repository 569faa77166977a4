"""`rank`'s false alarms, on tables in which the models are exchangeable."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations

import numpy as np

import foldwise as fw
from foldwise.core.seeds import generator


@dataclass(frozen=True)
class Table:
    """`models` are equal, and only claims about them are false.

    With `one_better`, a further model wins everywhere. `steady` further models lie between the equal ones,
    with a tenth of their noise, which spreads the equal ones' ranks the most.
    """

    datasets: int
    models: int
    noise: str = "normal noise"
    one_better: bool = False
    folds: int = 1
    steady: int = 0

    def __str__(self):
        parts = [f"{self.datasets} data sets", f"{self.models} models", self.noise]
        if self.one_better:
            parts.append("one more far ahead")
        if self.folds > 1:
            parts.append(f"{self.folds} dependent folds each")
        if self.steady:
            parts.append(f"{self.steady} more that are steady")
        return ", ".join(parts)

    def draw(self, rng):
        shape = (self.datasets, self.models)
        level = rng.uniform(0.6, 0.9, (self.datasets, 1))
        scores = {
            "normal noise": lambda: level + rng.normal(0, 0.02, shape),
            "many ties": lambda: (level + rng.normal(0, 0.006, shape)).round(2),
            "skewed noise on unequal scales": lambda: 10 ** (10 * level - 6) * rng.lognormal(0, 1, shape),
        }[self.noise]()
        scores = np.repeat(scores, self.folds, axis=0)
        scores += rng.normal(0, 0.01 if self.folds > 1 else 0, scores.shape)
        table = {f"m{model}": column for model, column in enumerate(scores.T)}
        if self.one_better:
            table["ahead"] = scores.max(axis=1) + 0.05
        for model, gain in enumerate(np.linspace(-0.002, 0.002, self.steady)):
            table[f"steady{model}"] = rng.normal(level[:, 0] + gain, 0.002)
        dataset, fold = np.divmod(np.arange(len(scores)), self.folds)
        return table | {"dataset": dataset, "fold": fold}


@dataclass(frozen=True)
class Ladder:
    """Each model is `step` standard deviations of the noise behind the one before."""

    datasets: int
    models: int
    step: float

    def __str__(self):
        return f"{self.datasets} data sets, {self.models} models, steps of {self.step:g} SD"


LADDERS = [
    Ladder(8, 5, 3),
    Ladder(8, 5, 1),
    Ladder(8, 5, 0.5),
    Ladder(6, 3, 1),
    Ladder(4, 4, 1),
    Ladder(10, 10, 0.3),
]

TABLES = [
    Table(6, 2),
    Table(20, 2, "many ties"),
    Table(50, 2, "skewed noise on unequal scales"),
    Table(150, 2),
    Table(12, 2, folds=10),
    Table(3, 3),
    Table(8, 3, "many ties"),
    Table(14, 4),
    Table(30, 5, "skewed noise on unequal scales"),
    Table(30, 3, one_better=True),
    Table(4, 8),
    Table(110, 10, "many ties"),
    Table(8, 5),
    Table(8, 4, one_better=True),
    Table(7, 4, "skewed noise on unequal scales", one_better=True),
    Table(8, 2, steady=3),
    Table(6, 3, steady=3),
    Table(4, 4, steady=4),
    Table(10, 5, steady=5),
    Table(5, 8, steady=8),
]


def rejection_rates(setting, trials):
    rng, rejected = generator(0, str(setting)), Counter()
    equals = list(combinations([f"m{model}" for model in range(setting.models)], 2))
    for _ in range(trials):
        result = fw.rank(setting.draw(rng), "higher")
        ranks = result.mean_ranks
        tests = {test.method: test for test in result.omnibus_tests}
        found = {
            "rank's verdict": any(result.standings.differ(a, b) for a, b in equals),
            "Nemenyi": any(abs(ranks[a] - ranks[b]) > result.critical_difference for a, b in equals),
            "unadjusted p": any(result.standings.pair(a, b).test.p < 0.05 for a, b in equals),
        }
        if result.omnibus and not (setting.one_better or setting.steady):
            found["rank's omnibus test"] = result.omnibus.p < 0.05
            found["textbook χ²"] = tests["friedman_textbook"].p < 0.05
            found["textbook F"] = tests["iman_davenport_textbook"].p < 0.05
        rejected.update({name: int(alarm) for name, alarm in found.items()})
    return {name: count / trials for name, count in rejected.items()}


def power(setting, trials):
    """How often the first model is shown to beat the last. On these tables Wilcoxon's test can never reject."""
    rng = generator(0, str(setting))
    found = Counter()
    for _ in range(trials):
        scores = rng.normal(np.arange(setting.models) * setting.step, 1, (setting.datasets, setting.models))
        for name, posthoc in (("rank's verdict", None), ("Nemenyi", "nemenyi")):
            found[name] += fw.rank(scores, "lower", posthoc=posthoc).standings.beats(
                "0", str(setting.models - 1)
            )
    return {name: count / trials for name, count in found.items()}
