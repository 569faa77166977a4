"""`rank`'s false alarms, on tables in which the models are exchangeable."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations

import numpy as np

import foldwise as fw
from foldwise.core.seeds import generator


@dataclass(frozen=True)
class Table:
    """With `one_better`, a further model wins everywhere; only claims about the others are false."""

    datasets: int
    models: int
    noise: str = "normal noise"
    one_better: bool = False
    folds: int = 1

    def __str__(self):
        extras = ["one more far ahead"] * self.one_better + [f"{self.folds} dependent folds each"] * (
            self.folds > 1
        )
        return ", ".join([f"{self.datasets} data sets", f"{self.models} models", self.noise, *extras])

    def draw(self, rng):
        shape, level = (self.datasets, self.models), rng.uniform(0.6, 0.9, (self.datasets, 1))
        scores = {
            "normal noise": lambda: level + rng.normal(0, 0.02, shape),
            "many ties": lambda: (level + rng.normal(0, 0.006, shape)).round(2),
            "skewed noise on unequal scales": lambda: 10 ** (10 * level - 6) * rng.lognormal(0, 1, shape),
        }[self.noise]()
        scores = np.repeat(scores, self.folds, axis=0)
        scores += rng.normal(0, 0.01, scores.shape) * (self.folds > 1)
        table = {f"m{model}": column for model, column in enumerate(scores.T)}
        table |= {"ahead": scores.max(axis=1) + 0.05} if self.one_better else {}
        dataset, fold = np.divmod(np.arange(len(scores)), self.folds)
        return table | {"dataset": dataset, "fold": fold}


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
]


def rejection_rates(setting, trials):
    rng, rejected = generator(0, str(setting)), Counter()
    equals = list(combinations([f"m{model}" for model in range(setting.models)], 2))
    for _ in range(trials):
        result = fw.rank(setting.draw(rng), "higher")
        ranks, tests = result.mean_ranks, {test.method: test for test in result.omnibus_tests}
        found = {
            "rank's verdict": any(result.standings.differ(a, b) for a, b in equals),
            "Nemenyi": any(abs(ranks[a] - ranks[b]) > result.critical_difference for a, b in equals),
            "unadjusted Wilcoxon": any(result.standings.pair(a, b).test.p < 0.05 for a, b in equals),
        }
        if result.omnibus and not setting.one_better:
            found["rank's omnibus test"] = result.omnibus.p < 0.05
            found["textbook χ²"] = tests["friedman_textbook"].p < 0.05
            found["textbook F"] = tests["iman_davenport_textbook"].p < 0.05
        rejected.update({name: int(alarm) for name, alarm in found.items()})
    return {name: count / trials for name, count in rejected.items()}
