"""`plan`: how many test rows are needed, and what a given number can show."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError
from foldwise.core.inputs import check_count, check_fraction, check_positive
from foldwise.core.limits import check_limit
from foldwise.core.notes import Note
from foldwise.studies.plan import stated as from_rates
from foldwise.studies.plan.forecast import MOST_ROWS, Forecast, fewest_units
from foldwise.studies.plan.result import Goals, Plan
from foldwise.studies.plan.stated import Stated
from foldwise.studies.result import Result
from foldwise.theory.bounds import generalisation_gap, pac_sample_size

_BOUNDED = ("accuracy", "error", "error_rate", "proportion", "brier")


def plan(
    y: Column | None = None,
    models: Any = None,
    *,
    width: float | None = None,
    difference: float | None = None,
    rows: int | None = None,
    power: float = 0.8,
    metric: Any = None,
    rate: float | Sequence[float] | None = None,
    disagreement: float | None = None,
    positives: float | None = None,
    correlation: float | None = None,
    sd: float | None = None,
    group_size: float | None = None,
    icc: float | None = None,
    comparisons: int | None = None,
    candidates: int | None = None,
    confidence: float = 0.95,
    **of_pilot: Any,
) -> Plan:
    """Say how many test rows are needed, or what a given number can show.

    Ask for a `width`, a `difference`, or what `rows` can show. Give either a pilot (`y` and `models`) or
    what you expect (`rate` or `sd`, and the options after them).

    Args:
        y: The pilot's truth, or on its own a result of `compare`.
        models: The pilot's predictions, as for `compare`.
        width: The width wanted of one model's interval, high minus low.
        difference: The smallest difference between two models that should be found.
        rows: The size of a test set that you have.
        power: The chance of finding the difference.
        metric: The metric to plan for; without a pilot, accuracy by default.
        rate: The expected score, or two models' scores.
        disagreement: The share of rows on which just one of two models is right.
        positives: The share of positive rows, for roc_auc, recall and specificity.
        correlation: The correlation of two models' scores within a class, for roc_auc.
        sd: For a mean, the standard deviation of one row's score, or of its difference between two models.
        group_size, icc: Rows come in groups of this size, with this correlation within a group.
        comparisons: The pairs that will be tested, which share the level; by default the pilot's own.
        candidates: Also give a bound that holds for this many models at once, whatever their rates.
        confidence: The level of the intervals; tests are two-sided at 1 − confidence.
        **of_pilot: Any other keywords of `compare`, such as `groups`.

    >>> fw.plan(rate=0.9, width=0.04).rows
    868
    >>> fw.plan(rate=(0.85, 0.88), disagreement=0.08).rows
    736
    """
    check_fraction(confidence, "confidence")
    stated = Stated(_rates(rate), disagreement, positives, correlation, sd, group_size, icc)
    difference = None if difference is None else check_positive(difference, "difference")
    width = None if width is None else check_positive(width, "width")
    notes = []
    if y is None and models is None and "data" not in of_pilot:
        of_pilot.pop("seed", None)  # Nothing is drawn.
        if of_pilot:
            raise InputError(
                f"There is no option {next(iter(of_pilot))!r} for a plan without a pilot. "
                "A pilot needs its FILE (data=); for stated groups, use --group-size and --icc."
            )
        difference = _stated_difference(stated.rates, difference)
        if sd is None and width is not None:
            check_fraction(width, "The width of a rate's interval (0.05 for 5 points)")
        forecast = from_rates.forecast_of(stated, metric, difference, confidence)
    else:
        from foldwise.studies.compare import Comparison, compare  # Only a pilot needs the metrics loaded.
        from foldwise.studies.plan import pilot as from_pilot

        stated.allow("a plan from a pilot, which measures it")
        pilot = y
        if not isinstance(pilot, Result):
            pilot = compare(y, models, metric=metric, confidence=confidence, **of_pilot)
        if not isinstance(pilot, Comparison):
            raise InputError(
                "A pilot is the truth and the models' predictions, or what compare made of them."
            )
        forecast, observed = from_pilot.forecast_of(pilot)
        confidence = pilot.standings.confidence
        comparisons = comparisons or len(pilot.standings.pairs) or None
        if width is None and difference is None and rows is None:
            rows, difference = pilot.design.rows, observed
            if observed:
                notes.append(
                    "The pilot's own difference is uncertain. Better name the smallest that matters."
                )
    if width is None and difference is None and rows is None:
        raise InputError("Ask for something: a width, a difference to find, or what some rows can show.")
    alpha = (1 - confidence) / check_count(1 if comparisons is None else comparisons, "comparisons")
    if comparisons and comparisons > 1:
        notes.append(
            Note(f"{comparisons:,} pairs share the level, so each is planned at {alpha:.3g}.", "reading")
        )
    if check_fraction(power, "power") <= alpha:
        raise InputError(f"The power must be above the test's level, {alpha:.3g}; got {power:g}.")
    return _solved(forecast, Goals(width, difference, power, alpha, confidence, candidates), rows, notes)


def _rates(rate: float | Sequence[float] | None) -> tuple[float, ...]:
    given: list[Any] = [] if rate is None else np.ravel(rate).tolist()
    if len(given) > 2:
        raise InputError(f"Give one rate or two; got {len(given)}.")
    return tuple(sorted(check_fraction(each, "A rate (0.9 for 90%)") for each in given))


def _stated_difference(rates: Sequence[float], difference: float | None) -> float | None:
    if len(rates) < 2:
        return difference
    if difference is not None or rates[0] == rates[1]:
        raise InputError("Give two different rates, or one rate and a difference.")
    return round(rates[1] - rates[0], 12)


def _solved(forecast: Forecast, goals: Goals, rows: int | None, notes: list[str]) -> Plan:
    needs = {}
    width, gap = goals.width, goals.difference
    width_at, power_at = forecast.width, forecast.power
    if width:
        needs["width"] = fewest_units(lambda units: width_at(units) <= width)
    if gap:
        if power_at is None:
            raise InputError("To plan for a difference, the pilot needs two models whose predictions differ.")
        if gap > forecast.largest + 1e-12:
            raise InputError(
                f"A difference of {gap:g} is not possible here; the rate, or how often the models disagree, "
                f"allows at most {forecast.largest:.4g}."
            )
        needs["difference"] = fewest_units(lambda units: power_at(units, gap, goals.alpha) >= goals.power)
    units = max(needs.values()) if rows is None else forecast.units_of(check_count(rows, "rows", least=2))
    check_limit(rows or 0, MOST_ROWS, "rows to plan for")
    if units < 2:
        raise InputError(f"{rows:,} rows make fewer than two groups.")
    bound = None
    if goals.candidates is not None:
        if forecast.metric not in _BOUNDED:
            raise InputError(
                f"The bound for candidates holds for a mean loss from 0 to 1, not for {forecast.metric}."
            )
        delta = 1 - goals.confidence
        bound = generalisation_gap(units, goals.candidates, delta, two_sided=True)
        if width:
            needs["bound"] = pac_sample_size(width / 2, goals.candidates, delta)
    return Plan(forecast, goals, units, needs, size_was_given=rows is not None, bound=bound, own_notes=notes)
