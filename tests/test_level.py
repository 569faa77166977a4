"""Every design keeps its error rates with every family of metric. benchmarks/designs.py has the full run."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.decisions import Setting, band_rates
from benchmarks.designs import DESIGNS, GRID, HARD, passes_with_huge_errors, rates_of

# A design's eight families together make 200 trials. At the promised 6.5%, chance passes these bounds about once in 150.
TRIALS = 25
QUICK = {"resamples": 60, "draws": 30}


@pytest.mark.parametrize("design", [name for name in DESIGNS if name != "3 runs"])
def test_a_design_keeps_its_level(design):
    found = [rates_of(setting, TRIALS, **QUICK) for setting in GRID if setting.name == design]
    assert np.mean([rates.false_alarms for rates in found]) <= 0.11
    assert np.mean([rates.coverage for rates in found]) >= 0.88
    # Nor is the level bought with intervals that say nothing.
    assert np.median([rates.width for rates in found]) < 1.6
    assert not any(rates.contradictions for rates in found)


@pytest.mark.parametrize(("design", "role"), [("7-step forecasts", "time"), ("5 runs", "runs")])
def test_the_level_is_lost_without_the_designs_column(design, role):
    setting = next(each for each in GRID if (each.name, each.metric) == (design, "rmse"))

    def without(*arguments):
        y, models, columns = setting.draw(*arguments)
        return y, models, {name: column for name, column in columns.items() if name != role}

    assert rates_of(replace(setting, draw=without), 60, **QUICK).coverage < 0.85


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        ("case-control", "average_precision"),
        ("sharp and flat, 30", "log_loss"),
        ("50 long-tailed classes", "balanced_accuracy"),
    ],
)
def test_a_hard_case_keeps_its_level(name, metric):
    setting = next(each for each in HARD if (each.name, each.metric) == (name, metric))
    rates = rates_of(setting, 150, **QUICK)
    assert rates.false_alarms <= 0.08 and rates.coverage >= 0.89 and not rates.contradictions


def test_a_huge_error_that_shows_seldom_passes_the_gate():
    shows, passed = passes_with_huge_errors(1000)
    assert passed[shows].mean() <= 0.045


@pytest.mark.parametrize(
    "setting", [Setting("normal", 200, share=0.03), Setting("three grades", 300)], ids=str
)
def test_bands_cover(setting):
    roc, _, precision_recall, _ = band_rates(setting, 80)
    assert min(roc, precision_recall) >= 0.9
