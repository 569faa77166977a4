"""Does `compare` find a difference as often as `plan` promised, on test sets of the planned size?"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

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


def heavy_errors(rng, rows):
    y = rng.standard_normal(rows)
    shared, of_a, of_b = rng.standard_normal((3, rows)) * rng.lognormal(0, 0.5, rows)
    return y, {"a": y + shared + 0.5 * of_a, "b": y + shared + 0.7 * of_b}, None


@dataclass(frozen=True, eq=False)
class Scenario:
    """Without `stated` rates, the plan is made from a pilot."""

    name: str
    metric: str
    draw: Callable
    stated: dict = field(default_factory=dict)
    power: float = 0.8
    pilot_rows: int = PILOT_ROWS

    def compared(self, rng, rows, resamples=500):
        y, models, groups = self.draw(rng, rows)
        return fw.compare(y, models, metric=self.metric, groups=groups, resamples=resamples)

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


# The allowance for a small pilot was chosen on the first three of these, among others; the rest confirm it.
SMALL_PILOTS = [
    Scenario(name, metric, draw, pilot_rows=rows)
    for name, metric, draw in [
        ("MSE, heavy tails", "mse", heavy_errors),
        ("AUC, 10% positive", "roc_auc", scores((0.85, 0.89), 0.8, 0.1)),
        ("accuracy, disagreement 0.04", "accuracy", hits(0.01, 0.03, 0.88)),
        ("MAE, heavy tails", "mae", heavy_errors),
        ("AUC 0.90 and 0.94, 15% positive", "roc_auc", scores((0.9, 0.94), 0.6, 0.15)),
        ("accuracy, disagreement 0.07", "accuracy", hits(0.02, 0.05, 0.7)),
        ("accuracy, groups of 4", "accuracy", hits(0.08, 0.15, 0.6, 4, 0.3)),
    ]
    for rows in (100, 200, 500)
]


@cache
def true_difference(draw, metric, rows):
    y, models, _ = draw(generator(0, "true difference"), rows)
    first, second = (fw.metrics.find_metric(metric)(y, said) for said in models.values())
    return abs(first - second)


def rejects(scenario, rng, rows):
    return scenario.compared(rng, rows).pairs[0].test.p < 0.05


def achieved_power(scenario, trials):
    """The planned rows, and the share of such test sets on which `compare` rejects."""
    rng = generator(0, str(scenario))
    if scenario.stated:
        plan = fw.plan(metric=scenario.metric, power=scenario.power, **scenario.stated)
    else:
        gap = abs(scenario.compared(rng, 40 * PILOT_ROWS).pairs[0].test.effect)
        plan = fw.plan(scenario.compared(rng, PILOT_ROWS, 2_000), difference=gap, power=scenario.power)
    return plan.rows, np.mean([rejects(scenario, rng, plan.rows) for _ in range(trials)])


def power_after_pilot(scenario, trials):
    """Each trial plans from a pilot of its own. Gives the median rows, the power, and the share refused."""
    rng = generator(scenario.pilot_rows, str(scenario))
    gap = true_difference(scenario.draw, scenario.metric, 10 * PILOT_ROWS)
    sizes = []
    for _ in range(trials):
        # A pilot on which the models never disagree gives no plan.
        with suppress(fw.InputError):
            pilot = scenario.compared(rng, scenario.pilot_rows)
            sizes.append(fw.plan(pilot, difference=gap, power=scenario.power).rows)
    power = np.mean([rejects(scenario, rng, rows) for rows in sizes])
    return int(np.median(sizes)), power, 1 - len(sizes) / trials
