"""A forecast from stated rates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from foldwise.core.errors import InputError, quoted
from foldwise.core.inputs import check_fraction, check_number, check_positive
from foldwise.stats.power import auc_covariance, mcnemar_power, t_power
from foldwise.stats.tails import Question
from foldwise.studies.plan.forecast import Forecast, width_of_mean, width_of_proportion

_PROPORTIONS = ("accuracy", "error", "error_rate", "proportion")
_TOWARDS_ONE = 1 - 1e-9
_INDEPENDENT = (
    "Two models are taken to err independently. Real ones err on the same rows and need fewer: "
    "state their disagreement, or give a pilot."
)


@dataclass(frozen=True)
class Stated:
    """What the user expects. The second model scores `rates[0]` plus the difference."""

    rates: Sequence[float] = ()
    disagreement: float | None = None
    positives: float | None = None
    correlation: float | None = None
    sd: float | None = None
    group_size: float | None = None
    icc: float | None = None

    def given(self) -> list[str]:
        names = [name for name, value in vars(self).items() if name != "rates" and value is not None]
        return ["rate", *names] if self.rates else names

    def allow(self, what: str, *names: str) -> None:
        if others := [name for name in self.given() if name not in names]:
            raise InputError(f"{others[0]} does not apply to {what}.")


def forecast_of(stated: Stated, metric: str | None, difference: float | None, confidence: float) -> Forecast:
    if (stated.group_size is None) != (stated.icc is None):
        raise InputError("Groups need both their size and the correlation within them: group_size and icc.")
    size = check_number(1 if stated.group_size is None else stated.group_size, "group_size", 1)
    # A group tells as much as this many independent rows (Kish's design effect).
    worth = size / (1 + (size - 1) * check_number(stated.icc or 0, "icc", 0, 1))
    if stated.sd is not None:
        forecast = _of_means(stated, metric or "the mean score", worth, confidence)
    elif metric in ("roc_auc", "auc"):
        forecast = _of_areas(stated, worth, confidence)
    elif metric in (None, *_PROPORTIONS, "recall", "specificity"):
        forecast = _of_proportions(stated, metric or "accuracy", worth, difference, confidence)
    else:
        raise InputError(f"Rates do not say how {quoted(metric)} varies. Give a pilot, or sd for a mean.")
    if stated.group_size is None:
        return forecast
    about = f"Rows come in groups of {size:g} with a correlation of {stated.icc:g}, so a group is worth {worth:.3g} rows."
    name = "a clustered DeLong test" if forecast.metric == "roc_auc" else "a cluster-robust t test"
    return replace(forecast, group_size=size, test_name=name, notes=[*forecast.notes, about])


def _of_means(stated: Stated, metric: str, worth: float, confidence: float) -> Forecast:
    stated.allow("a mean with a standard deviation (sd)", "sd", "group_size", "icc")
    deviation = check_positive(stated.sd, "sd") / math.sqrt(worth)
    return Forecast(
        metric,
        lambda units: width_of_mean(deviation, units, confidence),
        lambda units, gap, alpha: t_power(units, gap, deviation, alpha),
        "a paired t test",
        largest=1e3 * deviation,
        basis=f"A row's score, or the gap between two models' scores, has standard deviation {stated.sd:g}",
    )


def _of_areas(stated: Stated, worth: float, confidence: float) -> Forecast:
    stated.allow("roc_auc", "rate", "positives", "correlation", "group_size", "icc")
    if not stated.rates or stated.positives is None:
        raise InputError("An AUC needs its expected value (rate) and the share of positive rows (positives).")
    area = stated.rates[0]
    positives = check_fraction(stated.positives, "positives")
    correlation = check_number(stated.correlation or 0, "correlation", 0, 0.999)

    def power(units: int, gap: float, alpha: float) -> float:
        other = min(area + gap, _TOWARDS_ONE)
        variance = sum(auc_covariance(auc, auc, 1, positives) for auc in (area, other))
        variance -= 2 * auc_covariance(area, other, correlation, positives)
        return t_power(units, gap, math.sqrt(variance / worth), alpha)

    deviation = math.sqrt(auc_covariance(area, area, 1, positives) / worth)
    width = partial(width_of_mean, deviation, confidence=confidence)
    basis = f"Expected roc_auc {area:g}; {positives:g} of the rows are positive"
    note = f"Two models' scores are taken as normal, with correlation {correlation:g}; a higher one needs fewer rows."
    return Forecast("roc_auc", width, power, "DeLong's test", 1 - area, basis, [note])


def _of_proportions(
    stated: Stated, metric: str, worth: float, difference: float | None, confidence: float
) -> Forecast:
    options = ("rate", "disagreement", "group_size", "icc")
    if metric in _PROPORTIONS:
        stated.allow(metric, *options)
        share_counted = 1.0
    else:
        stated.allow(metric, *options, "positives")
        if stated.positives is None or stated.group_size is not None:
            raise InputError(f"For {metric}, give the share of positives; with groups, a pilot.")
        positives = check_fraction(stated.positives, "positives")
        share_counted = positives if metric == "recall" else 1 - positives
    rate = stated.rates[0] if stated.rates else 0.5
    widest = min(stated.rates or [rate], key=lambda each: abs(each - 0.5))
    largest, fixed = 1 - rate, stated.disagreement
    basis = f"Expected {metric} {' and '.join(f'{each:g}' for each in stated.rates) or '0.5, the worst case'}"
    notes = [_INDEPENDENT] if fixed is None else []
    if fixed is not None:
        largest = min(largest, check_fraction(fixed, "disagreement"))
        least = difference or 0
        most = min(2 * rate + least, 2 - 2 * rate - least)
        if not least - 1e-12 <= fixed <= most + 1e-12:
            raise InputError(f"At these rates, the disagreement must lie from {least:g} to {most:g}.")
        basis += f"; just one of two models is right on {fixed:g} of the rows"

    def power(units: int, gap: float, alpha: float) -> float:
        discordant = rate * (1 - rate - gap) + (rate + gap) * (1 - rate) if fixed is None else fixed
        if stated.group_size is None:
            return mcnemar_power(units, gap * share_counted, discordant * share_counted, alpha)
        return t_power(units, gap, math.sqrt(max(discordant - gap**2, 1e-12) / worth), alpha)

    def width(units: int) -> float:
        question = Question(confidence=confidence)
        # Few groups leave their variance uncertain, which costs as much as t exceeds z.
        kept = 1 if stated.group_size is None else (question.quantile() / question.quantile(units - 1)) ** 2
        return width_of_proportion(widest, units * worth * share_counted * kept, confidence)

    return Forecast(metric, width, power, "McNemar's exact test", largest, basis, notes)
