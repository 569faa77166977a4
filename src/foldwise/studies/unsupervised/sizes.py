"""Trying each learner at several sizes, choosing one, and scoring that choice honestly."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.core.arrays import Column, Floats, Indices
from foldwise.core.errors import InputError, check_choice, counted, listed, quoted
from foldwise.core.limits import check_limit
from foldwise.core.ties import difference
from foldwise.experiment.outputs import Reader
from foldwise.inference.split_design import FoldMetric
from foldwise.inference.split_scores import SplitScores
from foldwise.learners.learner import Learner, short_name
from foldwise.learners.unsupervised import Shelf
from foldwise.report import wording
from foldwise.report.views import Cell, LineChart, Marker, TableView
from foldwise.splits import Splits
from foldwise.studies.findings import Findings, banded, findings_on_splits
from foldwise.studies.task import Task, by_name
from foldwise.studies.unsupervised.features import Features

_SIZE_PARAMETERS = ("n_clusters", "bandwidth", "n_components")
_MOST_SIZES = 1_000
_SIZES_IN_A_TABLE = 12


def estimators_of(learners: Any, shelf: Shelf) -> dict[str, Any]:
    found = {}
    for name, spec in by_name(learners).items():
        if isinstance(spec, str):
            check_choice("learner", spec, shelf)
        found[name] = Learner(shelf[spec]() if isinstance(spec, str) else spec).estimator
    return found


def sizes_of(asked: Any, default: Iterable[float], role: str, most: float = math.inf) -> list[Any]:
    """Positive numbers in rising order. If there is a `most`, they are whole, and the default stops there."""
    if asked is None:
        return [size for size in default if size <= most]
    sizes = asked if hasattr(asked, "__len__") and not isinstance(asked, str) else [asked]
    check_limit(len(sizes), _MOST_SIZES, f"values of {role}")
    kind, words = (
        (Real, "numbers above 0") if math.isinf(most) else (Integral, f"whole numbers from 1 to {most:,}")
    )
    odd = [size for size in sizes if not (isinstance(size, kind) and 0 < size <= min(most, 1e300))]  # type: ignore[operator]
    if odd or not len(sizes):
        raise InputError(f"For these rows, {role} must be {words}; got {quoted(odd[0]) if odd else 'none'}.")
    return sorted({float(size) if kind is Real else int(size) for size in sizes})


@dataclass(frozen=True)
class SizeMetric(FoldMetric):
    """It `levels_off` if a model that is too large scores nearly as well as the right one."""

    levels_off: bool = False


@dataclass(frozen=True)
class SizeSearch:
    """A task whose learners are each tried at several sizes."""

    features: Features
    task: Task
    scale: bool

    @classmethod
    def of(
        cls, X: Any, features: Features, scale: bool, groups: Column | None, **options: Any
    ) -> "SizeSearch":
        """`features` are the usable rows of X, and `options` are those of `Task.of`."""
        task = Task.of(features.matrix, groups=features.labels(groups, "the groups", X), **options)
        task.refuse_bootstrap()
        task.notes += features.notes
        return cls(features, task, scale)

    @property
    def splits(self) -> Splits:
        return self.task.splits

    @property
    def scaled(self) -> bool:
        return self.scale and not self.features.sparse

    @property
    def whole(self) -> list[tuple[Indices, Indices]]:
        return [(np.arange(self.splits.rows),) * 2]

    def fit(
        self,
        name: str,
        estimator: Any,
        sizes: Sequence[Any],
        read: Reader,
        pairs: Any = None,
        centre: bool | None = None,
    ) -> list[list[Any]]:
        """`result[size][split]`. Each training set decides its own scaling, and `read` sees scaled rows."""
        centre = self.scaled if centre is None else centre
        scaler = (
            StandardScaler(with_mean=centre, with_std=self.scaled) if centre or self.scaled else "passthrough"
        )
        learner = Learner(Pipeline([("scale", scaler), ("model", estimator)]))
        settings = [{f"model__{size_parameter(name, estimator)}": size} for size in sizes]
        return self.task.fit(learner, read, settings, pairs, name=quoted(name))

    def log_stretch(self, pairs: Any = None) -> Floats:
        """What scaling adds to a log density on each split, to be taken off again."""
        trains = [train for train, _ in (self.splits if pairs is None else pairs)]
        if not self.scaled:
            return np.zeros(len(trains))
        return np.array(
            [np.log(StandardScaler().fit(self.features.matrix[rows]).scale_).sum() for rows in trains]
        )


def size_parameter(name: str, estimator: Any) -> str:
    """The parameter that sets the size; in a pipeline, the last step's that has one."""
    known = list(estimator.get_params())
    for wanted in _SIZE_PARAMETERS:
        if matches := [full for full in known if short_name(full) == wanted]:
            return matches[-1]
    raise InputError(f"{quoted(name)} has no size to choose: it lacks {listed(_SIZE_PARAMETERS)}.")


@dataclass(frozen=True)
class ScoresBySize:
    """One learner at each of its `sizes`, simplest first. `scores[metric]` is sizes by splits."""

    noun: str
    sizes: Sequence[Any]
    scores: Mapping[str, Floats] = field(default_factory=dict)

    def words(self, place: int) -> str:
        size = self.sizes[place]
        return counted(size, self.noun) if isinstance(size, int) else f"{self.noun} {size:.3g}"

    def prefers_simple(self, metric: SizeMetric) -> bool:
        return metric.levels_off and self.noun != "bandwidth"

    def choice(self, metric: SizeMetric, test_share: float, splits: Any = slice(None)) -> int:
        """The best size; or the simplest within one standard error of it, judged by their paired differences."""
        gains = self.scores[metric.name][:, splits] * (1 if metric.better == "higher" else -1)
        means = np.nan_to_num(gains.mean(1), nan=-np.inf)
        if gains.shape[1] < 2 or not self.prefers_simple(metric) or np.isinf(means.max()):
            # Merging real clusters can be perfectly stable too, so of equals the largest is taken.
            return len(means) - 1 - int(means[::-1].argmax())
        gaps = difference(gains[means.argmax()], gains)
        errors = gaps.std(1, ddof=1) * math.sqrt(1 / gains.shape[1] + test_share)
        return int(np.argmax(gaps.mean(1) <= errors))

    def chosen_elsewhere(self, metric: SizeMetric, splits: Splits) -> dict[str, Floats]:
        """Each split's scores at the size chosen without its test rows: by the other folds of its repeat."""
        everything = np.arange(len(splits))
        overall = self.choice(metric, splits.test_share)
        places = np.full(len(splits), overall)
        if self.scores[metric.name].shape[1] > 1:
            peers = everything // splits.folds if splits.folds > 1 else np.zeros_like(everything)
            for split in everything:
                places[split] = self.choice(
                    metric, splits.test_share, (peers == peers[split]) & (everything != split)
                )
        return {
            name: table[places, everything] if table.shape[1] == len(splits) else table[overall]
            for name, table in self.scores.items()
        }


def size_findings(
    heading: str,
    search: SizeSearch,
    tried: Mapping[str, ScoresBySize],
    metrics: Sequence[SizeMetric],
    baselines: Mapping[str, Floats] | None = None,
) -> Findings:
    task, design, deciding = search.task, search.task.design, metrics[0]
    places = {name: own.choice(deciding, design.test_share) for name, own in tried.items()}
    honest = {name: own.chosen_elsewhere(deciding, task.splits) for name, own in tried.items()}
    standings = SplitScores.from_scores(honest, metrics, design, baselines).standings()
    if standings.best is None:
        raise InputError(
            f"There is nothing to choose by, since {deciding.name} is undefined: {deciding.lacking}."
        )
    curves = {
        name: {
            m.name: [design.estimate(row, m) for row in own.scores[m.name]]
            for m in metrics
            if m.name in own.scores
        }
        for name, own in tried.items()
    }
    for name, own in tried.items():
        if len(own.sizes) > 1 and places[name] == len(own.sizes) - 1:
            task.notes.append(
                f"{name} chose {own.words(-1)}, the end of the range tried; the best may lie beyond."
            )
    choices = [f"{tried[name].words(places[name])} for {name}" for name in standings.order]
    by_size = {
        name: [
            {"size": size} | {m: row[at] for m, row in curves[name].items()}
            for at, size in enumerate(own.sizes)
        ]
        for name, own in tried.items()
    }
    columns = listed(search.features.names, quote=False)
    charts = (
        _chart(metric, noun, tried, curves, places, task.confidence)
        for metric in metrics
        for noun in dict.fromkeys(own.noun for own in tried.values())
    )
    chooser = "BIC" if deciding.name == "bic" else f"Held-out {deciding.name}"
    return findings_on_splits(
        task,
        heading,
        {
            "Columns": f"{columns}; each scaled to unit variance" if search.scaled else columns,
            "Scores": "each split is scored at the size that the other folds chose, so the choice is paid for",
        },
        standings=standings,
        sentences=[f"{chooser} chooses {listed(choices, quote=False)}."],
        own_tables=[
            _table(name, tried[name], curves[name], places[name], deciding) for name in standings.order
        ],
        own_charts=[chart for chart in charts if chart.series],
        fields={"chosen": {name: own.sizes[places[name]] for name, own in tried.items()}, "sizes": by_size},
    )


def _table(
    name: str, own: ScoresBySize, curves: Mapping[str, Sequence[Any]], chosen: int, metric: SizeMetric
) -> TableView:
    start = max(min(chosen - _SIZES_IN_A_TABLE // 2, len(own.sizes) - _SIZES_IN_A_TABLE), 0)
    shown = range(len(own.sizes))[start : start + _SIZES_IN_A_TABLE]
    deciding, *others = curves.values()
    rows: list[list[Cell]] = [
        [own.sizes[at], deciding[at], *(row[at].value for row in others)] for at in shown
    ]
    rule = "the simplest within one standard error of the best" if own.prefers_simple(metric) else "the best"
    return TableView(
        f"{name} at each size",
        [own.noun if own.noun == "bandwidth" else f"{own.noun}s", *curves],
        rows,
        caption=f"Chosen: {own.words(chosen)}, {rule}.",
        emphasised=[chosen - start],
    )


def _chart(
    metric: SizeMetric,
    noun: str,
    tried: Mapping[str, ScoresBySize],
    curves: Any,
    places: Mapping[str, int],
    confidence: float,
) -> LineChart:
    lines = {
        name: curves[name][metric.name]
        for name, own in tried.items()
        if own.noun == noun and metric.name in own.scores
    }
    values = np.array([estimate.value for line in lines.values() for estimate in line])
    spans_decades = len(values) > 0 and 0 < 10 * values.min() < values.max() and metric.better == "lower"
    several = len({own.noun for own in tried.values()}) > 1
    return LineChart(
        f"{metric.name}_by_{noun}" if several else metric.name,
        f"{metric.name} against {'the' if noun == 'bandwidth' else 'the number of'} {noun}{'s' * (noun != 'bandwidth')}",
        [banded(name, tried[name].sizes, line) for name, line in lines.items()],
        [Marker("chosen", tried[n].sizes[places[n]], line[places[n]].value, n) for n, line in lines.items()],
        log_x=noun == "bandwidth",
        log_y=bool(spans_decades),
        caption=f"Bands, where there are any, are {wording.percent(confidence)} intervals.",
        x_label=noun if noun == "bandwidth" else f"{noun}s",
        y_label=f"{metric.name} ({metric.better} is better)",
    )
