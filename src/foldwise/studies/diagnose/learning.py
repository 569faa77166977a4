"""Learning curves, and what twice the rows might bring."""

from collections.abc import Iterator, Sequence

import numpy as np

from foldwise.core import seeds
from foldwise.core.arrays import Floats, Indices
from foldwise.core.errors import InputError
from foldwise.core.estimate import Estimate
from foldwise.core.inputs import as_numbers
from foldwise.learners.learner import Learner
from foldwise.report import wording
from foldwise.report.views import LineChart, Series, Table
from foldwise.splits.columns import time_ranks
from foldwise.splits.units import SplitUnits
from foldwise.studies.diagnose.bench import Bench, banded
from foldwise.studies.diagnose.part import Part, part_of

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 0.7, 1.0)
_FEWEST_ROWS = 8


def _subsets(bench: Bench, share: float) -> Iterator[tuple[Indices, Indices]]:
    """The first rows of each training set, in an order that is the same for every share.

    Groups stay whole and every class is present. With a time column, the latest rows come first.
    """
    units = SplitUnits(bench.rows, bench.labels, bench.groups)
    stratum = units.to_rows(units.stratum)
    age = None if bench.time is None else -time_ranks(bench.time)
    for index, (train, test) in enumerate(bench.splits):
        if age is None:
            rng, turn = seeds.generator(bench.seed, "learning curve", index), np.empty(units.count)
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


def _forecast(bench: Bench, half: Floats, whole: Floats, trained: Floats) -> Estimate:
    """Errors fall no faster than 1/n, as a rule, so the next doubling is credited with half the last one's gain.

    The upper end supposes no slowing at all. More rows raise the training error, so the gap to it is a limit.
    """
    last, gap = bench.gain(half, whole), max(bench.sign * float(np.mean(whole - trained)), 0.0)
    value, low, high = np.clip([last.effect / 2, last.low / 2, last.high], 0, gap).tolist()
    return Estimate(value, low, high, "last_doubling")


def learning_part(bench: Bench, learner: Learner, sizes: Sequence[float] | None = None) -> Part:
    most = float(np.mean([len(train) for train, _ in bench.splits]))
    (whole,), (trained,) = bench.scores(learner, train_too=True)
    points: dict[float, tuple[float, Floats, Floats]] = {}
    for share in _shares(sizes, most)[:-1]:
        pairs = list(_subsets(bench, share))
        try:
            (readings,) = bench.fit(learner, [{}], bench.score_reader(), pairs, train_too=True)
            on_train, on_test = (
                bench.checked([getattr(r, side) for r in readings]) for side in ("train", "test")
            )
        except InputError as error:
            bench.notes.append(f"The learning curve has no point at {share * most:,.0f} rows. {error}")
            continue
        points[share] = float(np.mean([len(train) for train, _ in pairs])), on_train, on_test
    points[1.0] = most, trained, whole
    # Whole groups can make two shares the same rows.
    distinct = {round(rows): point for rows, *point in points.values()}
    rows = np.array(list(distinct))
    training = [bench.training_interval(point[0], size) for size, point in distinct.items()]
    validation = [bench.interval(point[1]) for point in distinct.values()]
    series = [banded("training", rows, training), banded("validation", rows, validation)]
    gain = Estimate(np.nan, note="the learner cannot be fitted to half the rows")
    sentence = f"There is no forecast for twice the rows, because {gain.note}."
    if 0.5 in points:
        gain = _forecast(bench, points[0.5][2], whole, trained)
        sentence = _about_more_rows(bench, gain, validation[-1].value)
        ends = validation[-1].value - bench.sign * np.array([0, gain.value])
        series.append(
            Series("forecast", np.array([1, 2]) * rows[-1], ends, style="dashed", model="validation")
        )
    caption = f"Bands are {bench.bands}. The gap is variance; a floor that both share is bias or noise."
    cells = [list(row) for row in zip(rows.tolist(), training, validation, strict=True)]
    table = Table(f"Learning curve: {bench.metric.name}", ["rows", "training", "validation"], cells)
    chart = LineChart(
        "learning_curve",
        "Learning curve",
        series,
        log_x=True,
        caption=caption,
        x_label="training rows",
        y_label=bench.axis,
    )
    fields = {
        "sizes": rows.tolist(),
        "training": training,
        "validation": validation,
        "gain_from_doubling": gain,
    }
    return part_of(bench, "Learning curve", [sentence], [table], [chart], **fields)


def _about_more_rows(bench: Bench, gain: Estimate, score: float) -> str:
    digits, name = wording.decimals_for(Estimate(score)), bench.metric.name
    limit = "" if not gain.high > 0 else wording.number(gain.high, digits)
    if gain.value <= 0.01 * bench.shortfall(score):
        if len(bench.splits) == 1:
            return "One split shows no gain from more rows, but it is too noisy to rule one out."
        if gain.high > 0.25 * bench.shortfall(score):
            return f"The curve is too noisy to say what twice the rows would bring: from nothing to {limit}."
        return f"Twice the rows would probably change {name} little{limit and f' (by {limit} at best)'}."
    ends = limit and f" ({wording.number(gain.low, digits)} to {limit})"
    return f"Twice the rows might improve {name} by about {wording.number(gain.value, digits)}{ends}."
