"""Trying each learner at several sizes, choosing one, and scoring that choice honestly."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.core.arrays import Floats, Indices
from foldwise.core.errors import InputError, check_choice, counted, listed, quoted
from foldwise.core.limits import check_limit
from foldwise.core.notes import Note
from foldwise.core.ties import difference
from foldwise.experiment.outputs import Reader
from foldwise.inference.split_design import FoldMetric
from foldwise.inference.split_scores import SplitScores
from foldwise.learners.learner import Learner, short_name
from foldwise.learners.unsupervised import Shelf
from foldwise.report.views import LineChart
from foldwise.splits import Splits
from foldwise.studies.curves import ScoreCurves, axis_label
from foldwise.studies.findings import Findings, findings_on_splits
from foldwise.studies.fold_options import FoldOptions, given_options
from foldwise.studies.task import Task, by_name
from foldwise.studies.unsupervised.features import Features

_SIZE_PARAMETERS = ("n_clusters", "bandwidth", "n_components")
_MOST_SIZES = 1_000
_PAID_FOR = (
    "A learner's score is at the sizes that other folds chose, so it differs from its chosen size's own."
)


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
    kind = Real if math.isinf(most) else Integral
    words = "numbers above 0" if kind is Real else f"whole numbers from 1 to {most:,}"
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
    scaled: bool

    @classmethod
    def of(cls, X: Any, features: Features, scale: bool, options: FoldOptions, splits: Any = None) -> Self:
        """`features` are the usable rows of X, and `splits` is the default scheme. Sparse rows are not scaled."""
        given = {"splits": splits} | given_options(options)
        given["groups"] = features.labels(options.get("groups"), "the groups", X)
        task = Task.of(features.matrix, **given)
        task.refuse_bootstrap()
        task.notes += features.notes
        return cls(features, task, scale and not features.sparse)

    @property
    def splits(self) -> Splits:
        return self.task.splits

    @property
    def training_rows(self) -> int:
        """Of the smallest training set."""
        return int(self.splits.sizes[0].min())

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
        scaler = StandardScaler(with_mean=centre, with_std=self.scaled)
        learner = Learner(
            Pipeline([("scale", scaler if centre or self.scaled else "passthrough"), ("model", estimator)])
        )
        settings = [{f"model__{size_parameter(name, estimator)}": size} for size in sizes]
        return self.task.fit(learner, read, settings, pairs, name=quoted(name))

    def log_stretch(self, pairs: Any = None) -> Floats:
        """What scaling adds to a log density on each split, to be taken off again."""
        trains = [train for train, _ in (self.splits if pairs is None else pairs)]
        scales = [
            StandardScaler().fit(self.features.matrix[rows]).scale_ if self.scaled else 1 for rows in trains
        ]
        return np.array([np.log(scale).sum() for scale in scales])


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
    scores: Mapping[str, Floats]

    def words(self, place: int) -> str:
        size = self.sizes[place]
        return counted(size, self.noun) if isinstance(size, int) else f"{self.noun} {size:.3g}"

    def choice(self, metric: SizeMetric, test_share: float, splits: Any = slice(None)) -> int:
        """The best size; or the simplest within one standard error of it, judged by their paired differences."""
        gains = self.scores[metric.name][:, splits] * (1 if metric.better == "higher" else -1)
        means = np.nan_to_num(gains.mean(1), nan=-np.inf)
        prefers_simple = metric.levels_off and self.noun != "bandwidth"
        if gains.shape[1] < 2 or not prefers_simple or np.isinf(means.max()):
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
                others = (peers == peers[split]) & (everything != split)
                places[split] = self.choice(metric, splits.test_share, others)
        return {
            name: table[places, everything] if table.shape[1] == len(splits) else table[overall]
            for name, table in self.scores.items()
        }

    def curves(self, metric: SizeMetric, name: str, task: Task, chosen: int) -> ScoreCurves:
        line = [task.design.estimate(row, metric) for row in self.scores[metric.name]]
        label = self.noun if self.noun == "bandwidth" else f"{self.noun}s"
        return ScoreCurves(
            label, self.sizes, {name: line}, axis_label(metric), task.confidence, {"chosen": chosen}
        )


def size_findings(
    heading: str,
    search: SizeSearch,
    tried: Mapping[str, ScoresBySize],
    metrics: Sequence[SizeMetric],
    baselines: Mapping[str, Floats] | None = None,
) -> Findings:
    """The first of the `metrics` decides."""
    task, deciding = search.task, metrics[0]
    honest = {name: own.chosen_elsewhere(deciding, task.splits) for name, own in tried.items()}
    standings = SplitScores.from_scores(honest, metrics, task.design, baselines).standings()
    if standings.best is None:
        raise InputError(
            f"There is nothing to choose by, since {deciding.name} is undefined: {deciding.lacking}."
        )
    chosen, by_size, words, tables = {}, {}, {}, {}
    to_draw = defaultdict(list)
    for name, own in tried.items():
        place = own.choice(deciding, task.splits.test_share)
        chosen[name], words[name] = own.sizes[place], own.words(place)
        if 0 < place == len(own.sizes) - 1:
            task.notes.append(
                f"{name} chose {words[name]}, the end of the range tried; the best may lie beyond."
            )
        if place != own.choice(replace(deciding, levels_off=False), 0):
            task.notes.append(
                f"For {name}, {words[name]} is the simplest within one standard error of the best."
            )
        curves = {m.name: own.curves(m, name, task, place) for m in metrics if m.name in own.scores}
        lines = {metric: curve.lines[name] for metric, curve in curves.items()}
        by_size[name] = [
            {"size": size} | {metric: line[at] for metric, line in lines.items()}
            for at, size in enumerate(own.sizes)
        ]
        tables[name] = replace(curves[deciding.name], lines=lines).tables(
            f"{name} at each size", len(tried) == 1
        )
        for metric, curve in curves.items():
            to_draw[metric, own.noun].append(curve)
        if lines[deciding.name][place].value != standings.value(name):
            task.notes.append(Note(_PAID_FOR, "reading" if len(tried) == 1 else "method"))
    criterion = "BIC" if deciding.name == "bic" else f"held-out {deciding.name}"
    choices = listed([f"{words[name]} for {name}" for name in standings.order], quote=False)
    several = len({own.noun for own in tried.values()}) > 1
    columns = listed(search.features.names, quote=False)
    return findings_on_splits(
        task,
        heading,
        [f"Choose {choices}, by {criterion}."],
        [replace(table, secondary=table.columns[2:]) for name in standings.order for table in tables[name]],
        design={"Columns": f"{columns}; each scaled to unit variance" if search.scaled else columns},
        standings=standings,
        own_charts=[
            _chart(f"{metric}_by_{noun}" if several else metric, metric, curves)
            for (metric, noun), curves in to_draw.items()
        ],
        fields={"chosen": chosen, "sizes": by_size},
    )


def _chart(name: str, metric: str, curves: Sequence[ScoreCurves]) -> LineChart:
    """Each learner has its own sizes, so each is drawn alone and the drawings are joined."""
    charts = [curve.chart(name, f"{metric} by {curve.x_label}") for curve in curves]
    series = [chart.series[0] for chart in charts]
    markers = [replace(chart.markers[0], model=chart.series[0].label) for chart in charts]
    values = np.concatenate([line.y for line in series])
    return replace(
        charts[0], series=series, markers=markers, log_y=bool(0 < 10 * values.min() < values.max())
    )
