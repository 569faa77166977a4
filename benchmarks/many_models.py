"""python -m benchmarks.many_models: the table of docs/error-rates.md on ruling models out. Exits 1 if it errs."""

import sys
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import special

import foldwise as fw
from foldwise.core.seeds import generator

MOST_DROPPED, LEAST_COVERAGE = 0.065, 0.93


@dataclass(frozen=True)
class Field:
    """Models that score each row with a signal and noise, of which a part is common to a family of models."""

    metric: str
    rows: int
    equal: int
    worse: int = 0
    families: int = 1
    shared: float = 0.5

    def __str__(self):
        models = f"{self.equal} equal" + (f" and {self.worse} worse" if self.worse else "")
        kinship = f", in {self.families} close families" if self.families > 1 else ""
        kinship += "" if self.shared else ", independent"
        return f"{self.metric}, {self.rows:,} rows, {models}{kinship}"

    def trial(self, rng):
        y = rng.integers(0, 2, self.rows)
        common = rng.normal(size=(self.families, self.rows))
        gap = 5 / self.rows**0.5
        signals = {f"equal {n}": 1.0 for n in range(self.equal)}
        signals |= {f"worse {n}": 1.0 - gap for n in range(self.worse)}
        models = {}
        for place, (name, signal) in enumerate(signals.items()):
            noise = self.shared**0.5 * common[place % self.families]
            noise += (1 - self.shared) ** 0.5 * rng.normal(size=self.rows)
            models[name] = self._output(y, signal, noise)
        truth = y + 0.0 if self.metric == "mae" else y
        result = fw.compare(truth, models, metric=self.metric)
        true = {name: self._true_value(signal) for name, signal in signals.items()}
        expected, advice = result.standings.expected, result.recommendation
        plain = result.models[advice.model][self.metric]
        return {
            "An equal model dropped": any(name.startswith("equal") for name in advice.ruled_out),
            "Worse ones dropped": sum(n.startswith("worse") for n in advice.ruled_out) / max(self.worse, 1),
            "Loss above the risk": abs(true[advice.model] - true["equal 0"]) > advice.risk,
            "Expected score covers": expected.low <= true[advice.model] <= expected.high,
            "Uncorrected": plain.low <= true[advice.model] <= plain.high,
        }

    def _output(self, y, signal, noise):
        if self.metric == "mae":
            return y + noise / signal
        score = signal * (2 * y - 1) + noise
        return (score > 0).astype(int) if self.metric == "accuracy" else score

    def _true_value(self, signal):
        if self.metric == "mae":
            return (2 / np.pi) ** 0.5 / signal
        return special.ndtr(signal if self.metric == "accuracy" else signal * 2**0.5)


FIELDS = [
    Field("accuracy", 200, 3),
    Field("accuracy", 1_000, 10),
    Field("accuracy", 1_000, 10, shared=0.0),
    Field("accuracy", 1_000, 4, worse=6),
    Field("roc_auc", 300, 10),
    Field("roc_auc", 1_000, 12, families=3, shared=0.95),
    Field("roc_auc", 500, 2, worse=8),
    Field("mae", 50, 10),
    Field("mae", 500, 30),
    Field("mae", 500, 6, worse=4, families=2, shared=0.9),
]


def rates(field, trials):
    rng, total = generator(0, str(field)), Counter()
    for _ in range(trials):
        total.update({name: float(value) for name, value in field.trial(rng).items()})
    return {name: count / trials for name, count in total.items()}


def main(trials=1_000):
    found = {field: rates(field, trials) for field in FIELDS}
    columns = list(found[FIELDS[0]])
    print(f"| Models | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for field, row in found.items():
        print(f"| {field} | {' | '.join(f'{100 * row[name]:.1f}' for name in columns)} |")
    return all(
        row["An equal model dropped"] <= MOST_DROPPED and row["Expected score covers"] >= LEAST_COVERAGE
        for row in found.values()
    )


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
