"""Does `compare` find a difference as often as `plan` promised, on test sets of the planned size?"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import special

import foldwise as fw
from foldwise.core.seeds import generator

# So large that the check is of the method, and not of one pilot's luck.
PILOT_ROWS = 100_000


def hits(only_a, only_b, both, group_size=1, icc=0.0):
    def draw(rng, rows):
        chances = [only_a, only_b, both, 1 - only_a - only_b - both]
        cell, group = rng.choice(4, rows, p=chances), np.arange(rows) // group_size
        cell = np.where(rng.random(rows) < icc**0.5, rng.choice(4, rows, p=chances)[group], cell)
        y = rng.integers(2, size=rows)
        models = {"a": y ^ ~np.isin(cell, (0, 2)), "b": y ^ ~np.isin(cell, (1, 2))}
        return y, models, group if group_size > 1 else None

    return draw


def scores(areas, correlation, positives, cut=None):
    def draw(rng, rows):
        y, shared = rng.random(rows) < positives, correlation**0.5 * rng.standard_normal(rows)
        models = {
            name: 2**0.5 * special.ndtri(area) * y
            + shared
            + (1 - correlation) ** 0.5 * rng.standard_normal(rows)
            for name, area in zip("ab", areas, strict=True)
        }
        return y, models if cut is None else {name: score > cut for name, score in models.items()}, None

    return draw


def errors(rng, rows):
    y, shared = rng.standard_normal((2, rows))
    return (
        y,
        {
            "a": y + shared + 0.6 * rng.standard_normal(rows),
            "b": y + shared + 0.75 * rng.standard_normal(rows),
        },
        None,
    )


@dataclass(frozen=True, eq=False)
class Scenario:
    """Without `stated` rates, the plan is made from a pilot."""

    name: str
    metric: str
    draw: Callable
    stated: dict = field(default_factory=dict)
    power: float = 0.8

    def __str__(self):
        return f"{'Stated' if self.stated else 'Pilot'}: {self.name}"


SCENARIOS = [
    Scenario(
        "accuracy 0.80 and 0.88, independent errors",
        "accuracy",
        hits(0.096, 0.176, 0.704),
        {"rate": (0.8, 0.88)},
    ),
    Scenario(
        "accuracy 0.90 and 0.96, disagreement 0.07",
        "accuracy",
        hits(0.005, 0.065, 0.895),
        {"rate": (0.9, 0.96), "disagreement": 0.07},
        power=0.9,
    ),
    Scenario(
        "accuracy 0.80 and 0.85, groups of 8",
        "accuracy",
        hits(0.05, 0.1, 0.75, 8, 0.3),
        {"rate": (0.8, 0.85), "disagreement": 0.15, "group_size": 8, "icc": 0.3},
    ),
    Scenario(
        "AUC 0.80 and 0.85, 20% positive",
        "roc_auc",
        scores((0.8, 0.85), 0.6, 0.2),
        {"rate": (0.8, 0.85), "positives": 0.2, "correlation": 0.6},
    ),
    Scenario("accuracy", "accuracy", hits(0.03, 0.07, 0.8)),
    Scenario("accuracy, groups of 5", "accuracy", hits(0.05, 0.11, 0.7, 5, 0.5)),
    Scenario("recall, 30% positive", "recall", scores((0.8, 0.86), 0.7, 0.3, cut=0.8)),
    Scenario("AUC, 30% positive", "roc_auc", scores((0.75, 0.82), 0.5, 0.3)),
    Scenario("MSE", "mse", errors),
    Scenario("F1, 30% positive", "f1", scores((0.8, 0.86), 0.7, 0.3, cut=0.8)),
]


def achieved_power(scenario, trials):
    """The planned rows, and the share of such test sets on which `compare` rejects."""
    rng, metric = generator(0, str(scenario)), scenario.metric

    def compared(rows, resamples=500):
        y, models, groups = scenario.draw(rng, rows)
        return fw.compare(y, models, metric=metric, groups=groups, resamples=resamples)

    if scenario.stated:
        plan = fw.plan(metric=metric, power=scenario.power, **scenario.stated)
    else:
        true_gap = abs(compared(40 * PILOT_ROWS).pairs[0].test.effect)
        plan = fw.plan(compared(PILOT_ROWS, 2_000), difference=true_gap, power=scenario.power)
    return plan.rows, np.mean([compared(plan.rows).pairs[0].test.p < 0.05 for _ in range(trials)])
