"""Trying each learner at several sizes, choosing one, and scoring that choice honestly."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.decomposition import KernelPCA, TruncatedSVD
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.core.arrays import Floats
from foldwise.core.direction import sign_of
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
_PAID_FOR = "Each fold is scored at the size that the others chose, so the score is not the chosen size's."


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
        gains = self.scores[metric.name][:, splits] * sign_of(metric.better)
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
        curves = ScoreCurves(label, self.sizes, {name: line}, axis_label(metric), task.confidence)
        return replace(curves, marked={"chosen": chosen})


@dataclass(eq=False)
class SizeTask(Task):
    """A task whose learners are each tried at several sizes. Made by `on`."""

    features: Features = field(init=False)
    scaled: bool = False

    @classmethod
    def on(cls, X: Any, features: Features, scale: bool, options: FoldOptions, splits: Any = None) -> Self:
        """`features` are the usable rows of X, and `splits` is the default scheme. Sparse rows are not scaled."""
        given = {"splits": splits} | given_options(options)
        is_listed = isinstance(given["splits"], Splits | list | tuple)
        if is_listed and len(features.kept) < features.given:
            advice = "Splits that list row numbers need every row; drop or mend those rows first."
            raise InputError(" ".join([*features.notes, advice]))
        if groups := features.labels(options.get("groups"), "the groups", X):
            given["groups"] = groups.codes
        task = cls.of(features.matrix, needs_target=False, **given)
        task.refuse_bootstrap()
        task.notes += features.notes
        task.features = features
        task.scaled = scale and not features.sparse
        return task

    def fit_sizes(
        self, name: str, model: Any, sizes: Sequence[Any], read: Reader, pairs: Any = None
    ) -> list[list[Any]]:
        """`result[size][split]`. Each training set decides its own scaling, and `read` sees scaled rows."""
        # LSA is not centred, and scikit-learn's way back from a kernel's components has no intercept.
        centre = isinstance(model, KernelPCA) or (self.scaled and not isinstance(model, TruncatedSVD))
        scaler = StandardScaler(with_mean=centre, with_std=self.scaled)
        steps = [("scale", scaler if centre or self.scaled else "passthrough"), ("model", model)]
        settings = [{f"model__{size_parameter(name, model)}": size} for size in sizes]
        return self.fit(Learner(Pipeline(steps)), read, settings, pairs, name=quoted(name))

    def log_stretch(self, pairs: Any = None) -> Floats:
        """What scaling adds to a log density on each split, to be taken off again."""
        trains = [train for train, _ in (self.splits if pairs is None else pairs)]
        if not self.scaled:
            return np.zeros(len(trains))
        return np.log([StandardScaler().fit(self.features.matrix[rows]).scale_ for rows in trains]).sum(1)

    def findings(
        self,
        heading: str,
        tried: Mapping[str, ScoresBySize],
        metrics: list[SizeMetric],
        baselines: Any = None,
    ) -> Findings:
        """The first of the `metrics` decides. `baselines` has each trivial rule's score on each split."""
        deciding = metrics[0]
        honest = {name: own.chosen_elsewhere(deciding, self.splits) for name, own in tried.items()}
        standings = SplitScores.from_scores(honest, metrics, self.design, baselines).standings()
        if standings.best is None:
            raise InputError(f"No size has a {deciding.name}: {deciding.lacking}.")
        chosen, by_size, words, tables = {}, {}, {}, {}
        to_draw = defaultdict(list)
        for name, own in tried.items():
            place = own.choice(deciding, self.splits.test_share)
            chosen[name] = own.sizes[place]
            words[name] = f"{own.words(place)} for {name}"
            if 0 < place == len(own.sizes) - 1:
                self.notes.append(f"{words[name]} is the end of the range tried; the best may lie beyond.")
            if place != own.choice(replace(deciding, levels_off=False), 0):
                self.notes.append(f"{words[name]} is the simplest within one standard error of the best.")
            curves = {m.name: own.curves(m, name, self, place) for m in metrics if m.name in own.scores}
            lines = {metric: curve.lines[name] for metric, curve in curves.items()}
            columns = {"size": own.sizes, **lines}
            rows = zip(*columns.values(), strict=True)
            by_size[name] = [dict(zip(columns, row, strict=True)) for row in rows]
            every_metric = replace(curves[deciding.name], lines=lines, secondary=list(lines)[1:])
            tables[name] = every_metric.tables(f"{name} at each size", brief=len(tried) == 1)
            for metric, curve in curves.items():
                to_draw[metric, own.noun].append(curve)
            if lines[deciding.name][place].value != standings.value(name):
                self.notes.append(Note(_PAID_FOR, "reading" if len(tried) == 1 else "method"))
        criterion = "BIC" if deciding.name == "bic" else f"held-out {deciding.name}"
        choices = listed([words[name] for name in standings.order], quote=False)
        several = len({own.noun for own in tried.values()}) > 1
        used = listed(self.features.names, quote=False)
        return findings_on_splits(
            self,
            heading,
            {"Columns": f"{used}; each scaled to unit variance" if self.scaled else used},
            sentences=[f"Choose {choices}, by {criterion}."],
            own_tables=[table for name in standings.order for table in tables[name]],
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
    spans_decades = bool(0 < 10 * values.min() < values.max())
    return replace(charts[0], series=series, markers=markers, log_y=spans_decades)
