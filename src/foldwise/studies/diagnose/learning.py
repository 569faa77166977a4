"""Learning curves, and what twice the rows might bring."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from foldwise.core import seeds
from foldwise.core.arrays import Column, Indices
from foldwise.core.errors import InputError
from foldwise.core.estimate import Estimate
from foldwise.core.inputs import as_numbers
from foldwise.learners.learner import Learner
from foldwise.report import wording
from foldwise.report.views import Series
from foldwise.splits.units import SplitUnits
from foldwise.studies.diagnose.task import DiagnoseOptions, DiagnosisTask, Variant, diagnosis_task
from foldwise.studies.findings import Findings
from foldwise.studies.roles.training import takes_table

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 0.7, 1.0)
_FEWEST_ROWS = 8


def _subsets(task: DiagnosisTask, share: float) -> Iterator[tuple[Indices, Indices]]:
    """The first rows of each training set, in an order that is the same for every share.

    Groups stay whole and every class is present. With a time column, the latest rows come first.
    """
    units = SplitUnits(task.rows, task.labels, task.groups)
    stratum = units.to_rows(units.stratum)
    age = None if task.time_order is None else -task.time_order
    for index, (train, test) in enumerate(task.splits):
        if age is None:
            rng = seeds.generator(task.seed, "learning curve", index)
            turn = np.empty(units.count)
            for members in units.members:
                turn[rng.permutation(members)] = (np.arange(len(members)) + rng.random()) / len(members)
            order = units.to_rows(turn)[train]
            first = np.full(int(stratum.max()) + 1, np.inf)
            np.minimum.at(first, stratum[train], order)
            order[order == first[stratum[train]]] = 0
        else:
            order = age[train]
        last = max(round(share * len(train)), 1) - 1
        yield train[order <= np.partition(order, last)[last]], test


def _shares(sizes: Sequence[float] | None, most: float) -> list[float]:
    """Half and all are always among them, since the forecast rests on those two."""
    if sizes is None:
        return [share for share in _SHARES if share * most >= _FEWEST_ROWS or share in (0.5, 1)]
    given = as_numbers(sizes, "the sizes")
    shares = given / most if given.max() > 1 else given
    if shares.min() <= 0 or given.max() > np.ceil(most):
        raise InputError(
            f"Sizes are shares up to 1, or numbers of rows up to the {most:,.0f} of a training set."
        )
    return sorted({*shares.clip(max=1).tolist(), 0.5, 1.0})


def _forecast(task: DiagnosisTask, half: Variant, whole: Variant) -> Estimate:
    """Errors fall no faster than 1/n, as a rule, so the next doubling is credited with half the last one's gain.

    The upper end supposes no slowing at all. More rows raise the training error, so the gap to it is a limit.
    """
    last = task.gain(half.tested, whole.tested)
    gap = max(task.gap(whole).effect, 0.0)
    value, low, high = np.clip([last.effect / 2, last.low / 2, last.high], 0, gap).tolist()
    return Estimate(value, low, high, "last_doubling")


def learning_part(task: DiagnosisTask, learner: Learner, sizes: Sequence[float] | None = None) -> Findings:
    most = float(np.mean([len(train) for train, _ in task.splits]))
    (whole,) = task.variants(learner, train_too=True)
    points: dict[float, tuple[float, Variant]] = {}
    for share in _shares(sizes, most)[:-1]:
        pairs = list(_subsets(task, share))
        try:
            (variant,) = task.fit_variants(learner, [{}], pairs, train_too=True)
            task.validation(variant.tested)
        except InputError as error:
            task.notes.append(f"The learning curve has no point at {share * most:,.0f} rows. {error}")
            continue
        points[share] = float(np.mean([len(train) for train, _ in pairs])), variant
    points[1.0] = most, whole
    # Whole groups can make two shares the same rows.
    distinct = {round(rows): variant for rows, variant in points.values()}
    training = [task.training_interval(variant.trained, size) for size, variant in distinct.items()]
    validation = task.intervals(*(variant.tested for variant in distinct.values()))
    curves = task.curves("rows", list(distinct), training=training, validation=validation)
    caption = "The gap is variance; a floor that both share is bias or noise."
    chart = replace(curves.chart("learning_curve", "Learning curve", caption), x_label="training rows")
    gain = Estimate(np.nan, note="the learner cannot be fitted to half the rows")
    if 0.5 in points:
        gain = _forecast(task, points[0.5][1], whole)
        ends = validation[-1].value - task.sign * np.array([0, gain.value])
        forecast = Series(
            "forecast", np.array([1, 2]) * round(most), ends, style="dashed", model="validation"
        )
        chart = replace(chart, series=[*chart.series, forecast], log_x=True)
    sentence = _about_more_rows(task, gain, validation[-1].value)
    tables = curves.tables(f"Learning curve: {task.metric.name}")
    fields = {"sizes": list(distinct), **curves.lines, "gain_from_doubling": gain}
    return task.findings("Learning curve", [sentence], tables, [chart], **fields)


def _about_more_rows(task: DiagnosisTask, gain: Estimate, score: float) -> str:
    if not gain.defined:
        return f"There is no forecast for twice the rows, because {gain.note}."
    name = task.metric.name
    limit = wording.number(gain.high, wording.decimals_for(gain))
    if gain.value > max(0.01 * task.shortfall(score), np.nan_to_num(gain.high) / 20):
        ends = f" ({wording.interval(gain)})" if gain.high > 0 else ""
        value = wording.number(gain.value, wording.decimals_for(gain))
        return f"Twice the rows might improve {name} by about {value}{ends}."
    if len(task.splits) == 1:
        return "One split shows no gain from more rows, but it is too noisy to rule one out."
    if gain.high > 0.25 * task.shortfall(score):
        return f"The curve is too noisy to say what twice the rows would bring: from nothing to {limit}."
    at_best = f" (by {limit} at best)" if gain.high > 0 else ""
    return f"Twice the rows would probably change {name} little{at_best}."


@takes_table()
def learning_curve(
    X: Any = None,
    y: Column = None,
    learner: Any = None,
    *,
    sizes: Sequence[float] | None = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[DiagnoseOptions],
) -> Findings:
    """Score a learner on ever more training rows, and forecast what twice the rows would bring.

    Args:
        X, y: The features and the target.
        learner: An estimator, a pipeline, a `Learner` or a name from `foldwise learners`.
        sizes: Shares of a training set, or numbers of rows. Half and all are always added.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: The metric, splits and other options of `diagnose`.

    Returns:
        `sizes` in rows, the `training` and `validation` scores at each, and the `gain_from_doubling`.

    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> y = 2 * X[:, 0] + np.random.default_rng(1).normal(size=100)
    >>> fw.learning_curve(X, y, "linear", sizes=[0.25], splits=5, jobs=1).sizes
    [20, 40, 80]
    """
    task = diagnosis_task(X, y, [learner], options)
    return learning_part(task, task.learner(learner), sizes)
