"""A forecast from a pilot's comparison, which already allows for its pairing, groups and weights."""

import math
from functools import partial

from foldwise.core.errors import InputError, counted
from foldwise.core.estimate import Estimate
from foldwise.core.notes import Note
from foldwise.inference.designs import Runs
from foldwise.report import wording
from foldwise.stats.intervals import clopper_pearson
from foldwise.stats.mcnemar import McNemar
from foldwise.stats.power import mcnemar_power, t_power
from foldwise.stats.result import TestResult
from foldwise.stats.tails import Question, boundary
from foldwise.studies.compare import Comparison
from foldwise.studies.plan.forecast import Forecast, Power, Width, width_of_mean, width_of_proportion

_SMALL_PILOT = 100
# A pilot tends to miss the rare rows that make much of the variance, and too few test rows cost more power
# than as many too many gain. Both losses fall as 1/n, so the variance is raised by the share that this
# many more rows, groups or disagreements would be of the pilot. See docs/error-rates.md.
_SPARE_ROWS = 60
_SPARE_GROUPS = 4
_SPARE_DISAGREEMENTS = 1


def forecast_of(pilot: Comparison) -> tuple[Forecast, float | None]:
    """For the leader and the runner-up; also the difference between them, if there is one."""
    standings, rows = pilot.standings, pilot.design.rows
    # Under tasks, each row is a group of its own.
    groups = None if pilot.design.groups == rows else pilot.design.groups
    if pilot.folds is not None:
        raise InputError("A pilot is one test set of fixed models; leave out the folds.")
    if isinstance(pilot.design.units, Runs):
        raise InputError("More test rows do not lessen the variance between runs. Give one run as the pilot.")
    units, noun = (groups, "group") if groups else (rows, pilot.unit)
    leader, metric = standings.order[0], standings.metric
    estimate = standings.models[leader][metric]
    if not estimate.high > estimate.low or units < 2:
        raise InputError(f"The pilot gives no interval for {metric}: {estimate.note or 'too few rows'}.")
    number = partial(wording.number, decimals=wording.decimals_for(estimate))
    basis = f"In a pilot of {counted(units, noun)}, {leader} has {metric} {number(estimate.value)}"
    notes = [] if pilot.unit == "row" else [f"A row is a {pilot.unit}."]
    power, largest, observed = None, math.inf, None
    if standings.pairs:
        rival = standings.order[1]
        test = standings.pair(leader, rival).test
        margin = _variance_margin(test, rows, units)
        power, largest = _power_of(test, units, margin)
        if power:
            observed = abs(test.effect) or None
            basis += f" and leads {rival} by {number(abs(test.effect))}"
            notes.append(
                Note(f"The plan allows for {margin:.0%} more variance than the pilot shows.", "method")
            )
        else:
            notes.append(
                f"The difference from {rival} does not vary in the pilot, so it cannot be planned for."
            )
        if power and isinstance(test, McNemar):
            basis += f"; just one of them is right on {counted(test.only_a + test.only_b, 'row')}"
    if units < _SMALL_PILOT:
        notes.append(f"So few {noun}s give only a rough variance; a larger pilot gives a surer plan.")
    width = _width_of(estimate, units, standings.confidence)
    group_size = rows / groups if groups else None
    return Forecast(metric, width, power, standings.test_name, largest, basis, notes, group_size), observed


def _variance_margin(test: TestResult, rows: int, units: int) -> float:
    """The share by which the plan raises the pilot's variance of the difference."""
    if isinstance(test, McNemar):
        return _SPARE_DISAGREEMENTS / max(test.only_a + test.only_b, 1)
    return max(_SPARE_ROWS / rows, _SPARE_GROUPS / units)


def _width_of(estimate: Estimate, units: int, confidence: float) -> Width:
    seen, rate = estimate.high - estimate.low, estimate.value
    if any(name in (estimate.method or "") for name in ("wilson", "clopper")):
        # Recall counts only some rows, and rows in groups count for less; the interval tells how many.
        logarithm = boundary(lambda log: width_of_proportion(rate, math.exp(log), confidence) > seen, -3, 30)
        trials = math.exp(logarithm)
        return lambda planned: width_of_proportion(rate, trials * planned / units, confidence)
    deviation = seen / width_of_mean(1.0, units, confidence)
    return lambda planned: width_of_mean(deviation, planned, confidence)


def _power_of(test: TestResult, units: int, margin: float) -> tuple[Power | None, float]:
    """The power, and the largest difference that it holds for."""
    if isinstance(test, McNemar):
        disagreements = test.only_a + test.only_b
        if not disagreements:
            return None, math.inf
        share_counted = test.rows / units
        expected = min(disagreements * (1 + margin) / test.rows, 1.0)

        def power(planned: int, gap: float, alpha: float) -> float:
            # Models that differ by `gap` disagree at least that often, whatever the pilot showed.
            return mcnemar_power(planned, gap * share_counted, max(expected, gap) * share_counted, alpha)

        return power, clopper_pearson(disagreements, test.rows, confidence=0.99).high
    # Not effect / statistic: a test that allows for skew may have a statistic near zero, whatever the variance.
    critical = test.critical if test.critical > 0 else Question(confidence=test.confidence).quantile()
    error = (test.high - test.low) / (2 * critical)
    if not error > 0:
        return None, math.inf
    deviation = error * math.sqrt(units * (1 + margin))
    return lambda planned, gap, alpha: t_power(planned, gap, deviation, alpha), 1e3 * deviation
