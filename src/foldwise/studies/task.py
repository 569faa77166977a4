"""The set-up of every verb that fits: the data, the kind of target, the metrics and the splits, checked once."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Codes, Column, Floats, Indices
from foldwise.core.errors import InputError, counted, listed, quoted
from foldwise.core.inputs import (
    as_weights,
    check_aligned,
    check_count,
    check_fraction,
    library_of,
    names_an_index,
)
from foldwise.core.labels import Labels, as_labels
from foldwise.core.notes import Note, kind_of_note, notes_on_reading
from foldwise.core.out_of_fold import OutOfFold
from foldwise.core.predictions import Predictions
from foldwise.core.sentences import as_sentences, check_same_tokens, sentence_rows
from foldwise.experiment.data import Data, copy_of
from foldwise.experiment.executors import cores_for
from foldwise.experiment.loop import cross_fit
from foldwise.experiment.nested import splits_for
from foldwise.experiment.outputs import OUTPUTS, Reader, ReadPredictions
from foldwise.inference.split_design import SplitDesign
from foldwise.inference.split_scores import SplitScores
from foldwise.learners.catalogue import learner_of, tasks_of
from foldwise.learners.entry import Entry, Problem
from foldwise.learners.learner import Learner, Setting
from foldwise.metrics import Costs, Metric
from foldwise.metrics.registry import metrics_of_input, special_input
from foldwise.metrics.tagging import TAGS
from foldwise.splits import ForwardInTime, KFold, Splits
from foldwise.splits.columns import time_ranks
from foldwise.splits.splits import count_rows
from foldwise.studies.target import Target, as_target, metrics_for, metrics_in

Pairs = Iterable[tuple[Indices, Indices]]
# The test on folds needs three repeats to measure a learner's instability.
_DEFAULT_SCHEME = KFold(5, repeats=3)


@dataclass(eq=False)
class Task:
    """Made by `of`. `scheme` is what the user gave as splits; a verb may change `default_scheme` before they are used."""

    data: Data
    problem: Problem
    target: Target
    metrics: list[Metric]
    costs: Floats | None
    groups: Labels | None
    time: Codes | None
    scheme: Any
    confidence: float
    jobs: int
    seed: int
    notes: list[str]
    default_scheme: Any = _DEFAULT_SCHEME

    @classmethod
    def of(
        cls,
        X: Any,
        y: Column | None = None,
        *,
        learners: Collection[Any] = (),
        metric: Any = None,
        usual_metrics: Mapping[str, str] | None = None,
        task: str | None = None,
        positive: object = None,
        cost: Any = None,
        span_scheme: str | None = None,
        keep: Collection[str] = (),
        groups: Column | None = None,
        time: Column | None = None,
        weights: Column | None = None,
        splits: Any = None,
        fewest_rows: int = 2,
        needs_target: bool = True,
        confidence: float = 0.95,
        jobs: int = -1,
        seed: int = 0,
    ) -> Self:
        """Most arguments are `select`'s. The `learners` may decide between classes and numbers.

        A study that takes only some kinds of target gives its `usual_metrics`, by kind.
        """
        if y is None and needs_target:
            raise InputError("This study needs the target, y.")
        check_count(seed, "The seed", least=0)
        check_fraction(confidence, "confidence")
        cores_for(jobs)
        asked = metrics_in(metric)
        costs = None
        tagged = y is not None and (span_scheme is not None or special_input(y, asked) is TAGS)
        if tagged and usual_metrics:
            raise InputError("This study is for tables. Tagged sentences go to compare and select.")
        X = list(sentence_rows(X, "the words")[0]) if tagged else own_table(X)
        check_aligned(
            {"X": X, "the target": y, "the groups": groups, "the time column": time, "the weights": weights}
        )
        if (rows := count_rows(X)) < fewest_rows:
            raise InputError(f"This study takes at least {fewest_rows} rows; got {rows}.")
        if y is None:
            target = Target(np.zeros(rows), (), None, [])
            metrics = []
        elif tagged:
            TAGS.refuse(positive=positive, cost=cost, task=task)
            metrics = metrics_of_input(TAGS, y, asked, span_scheme)
            target = _tagged_target(X, y, metrics)
        else:
            hints = [tasks_of(spec) for spec in learners] if cost is None else [["classification"]]
            target = as_target(y, task, positive, asked, hints)
        keep = [keep] if isinstance(keep, str) else keep
        X, notes = _without_written_index(X, learners, keep)
        problem = Problem(X, target.y, target.task, keep)
        if y is not None and not tagged:
            if cost is not None and not target.classes:
                raise InputError("Costs are for classes, but this is a regression target.")
            costs = None if cost is None else Costs.of(cost).matrix(target.classes, target.positive)
            asked = asked or metrics_in((usual_metrics or {}).get(target.task))
            ranks = bool(asked) or all(_gives_scores(learner_of(spec, problem)) for spec in learners)
            metrics = metrics_for(asked, target.classes, target.positive, costs, ranks)
        labelled = None if groups is None else as_labels(groups, "the groups")
        data = Data(X, None if y is None else target.y, groups=labelled.codes if labelled else None)
        if (given := as_weights(weights)) is not None:
            data.weights = given / given.mean()  # A penalty then means the same at any scale of the weights.
        return cls(
            data=data,
            problem=problem,
            target=target,
            metrics=metrics,
            costs=costs,
            groups=labelled,
            time=None if time is None else time_ranks(time),
            scheme=splits,
            confidence=float(confidence),
            jobs=jobs,
            seed=int(seed),
            notes=[*notes_on_reading.get(), *notes, *target.notes],
        )

    @property
    def rows(self) -> int:
        return self.problem.rows

    @cached_property
    def labels(self) -> Labels | None:
        """The target, if it holds classes."""
        return as_labels(self.target.y, "the target") if self.target.classes else None

    @cached_property
    def splits(self) -> Splits:
        scheme = self.scheme
        if scheme is None:
            scheme = self.default_scheme if self.time is None else ForwardInTime(5)
        y = None if self.target.tags else self.data.y
        classifies = bool(self.target.classes)
        return splits_for(scheme, self.data.X, y, classifies, self.groups, self.time, self.seed)

    @property
    def training_rows(self) -> int:
        """Of the smallest training set."""
        return int(self.splits.sizes[0].min())

    @property
    def whole(self) -> Pairs:
        """One split that trains and tests on every row."""
        return [(np.arange(self.rows),) * 2]

    @property
    def in_time(self) -> bool:
        """Whether training must come before testing: by a time column, or else by the order of the rows."""
        by_order = (library_of(self.scheme), type(self.scheme).__name__) == ("sklearn", "TimeSeriesSplit")
        return self.time is not None or by_order or self.splits.kind == "time"

    @property
    def design(self) -> SplitDesign:
        return SplitDesign(
            splits=len(self.splits),
            folds=self.splits.folds,
            test_share=self.splits.test_share,
            units=self.rows if self.groups is None else len(self.groups.classes),
            rarest=int(self.labels.counts().min()) if self.labels else None,
            confidence=self.confidence,
            seed=self.seed,
        )

    def rows_in_words(self) -> str:
        groups = f" in {counted(len(self.groups.classes), 'group')}" if self.groups else ""
        return counted(self.rows, "row") + groups

    def refuse_bootstrap(self) -> None:
        if self.splits.kind == "bootstrap":
            raise InputError("This study needs training rows that occur once each. Use folds or a hold-out.")

    def notes_on_metrics(self) -> list[str]:
        """The notes, less the one on the positive class if no metric is about it."""
        matters = any(metric.needs_positive for metric in self.metrics)
        return [note for note in self.notes if matters or kind_of_note(note) != "positive_class"]

    def learner(self, spec: Any) -> Learner:
        """From a `Learner`, an estimator or a name. A named one prepares the raw table, and the notes say how."""
        learner = learner_of(spec, self.problem)
        if isinstance(spec, str | Entry) and not self.target.tags:
            self.notes += [note for note in self.problem.schema.notes() if note not in self.notes]
        return learner

    def reader(self, *wanted: str) -> ReadPredictions:
        return ReadPredictions(self.target.classes, self.target.positive, wanted or OUTPUTS, self.target.tags)

    def fit(
        self,
        learner: Learner,
        read: Reader,
        settings: Sequence[Setting] = ({},),
        pairs: Pairs | None = None,
        **more: Any,
    ) -> list[list[Any]]:
        """What `read` gives for each setting on each of the splits, or of `pairs`. `more` is for `cross_fit`."""
        pairs = self.splits if pairs is None else pairs
        return cross_fit(
            learner, self.data, pairs, read, settings=settings, seed=self.seed, jobs=self.jobs, **more
        )

    def scores(self, learners: Mapping[str, OutOfFold]) -> SplitScores:
        return SplitScores.from_predictions(learners, self.metrics, self.design, self.data.groups)


def check_outputs(name: str, rows: Predictions, metrics: Sequence[Metric]) -> None:
    for metric in metrics:
        if not rows.has(metric.needs):
            raise InputError(f"{name} gives no {metric.needs}, which {metric.name} needs.")


def all_named(learners: Collection[Any]) -> bool:
    return all(isinstance(spec, str | Entry) for spec in learners)


def _without_written_index(X: Any, learners: Collection[Any], keep: Collection[str]) -> tuple[Any, list[str]]:
    """Named learners leave it out themselves, and a ColumnTransformer may count on its name or its place."""
    if all_named(learners) or library_of(X) not in ("pandas", "polars") or not hasattr(X, "columns"):
        return X, []
    index = [name for name in X.columns if names_an_index(str(name)) and name not in keep]
    if not index or any(map(_chooses_columns, learners)):
        return X, []
    others = [name for name in X.columns if name not in index]
    return X[others], [Note(f"Left out as a written index: {listed(index)}.", "reading")]


def _chooses_columns(spec: Any) -> bool:
    estimator = spec.estimator if isinstance(spec, Learner) else spec
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else ()
    return any(name.endswith("transformers") for name in parameters)


def _gives_scores(learner: Learner) -> bool:
    return hasattr(learner.estimator, "predict_proba") or hasattr(learner.estimator, "decision_function")


def _tagged_target(words: Sequence[Any], y: Column, metrics: Sequence[Metric]) -> Target:
    truth = as_sentences(y, "the truth")
    check_same_tokens(truth, sentence_rows(words, "the words")[1], "the words")
    # A faulty tag shows now, with its place in the whole corpus, and not after the fitting.
    for metric in metrics:
        metric.score(Predictions(truth, tags=truth))
    return Target(truth.to_lists(), (), None, [], truth.tags)


def own_table(X: Any) -> Any:
    """A copy, because the winner may be fitted after the caller has changed the original."""
    if isinstance(X, Mapping):
        import polars as pl

        from foldwise.learners.columns import as_series, columns_of

        check_aligned({f"column {name!r}": column for name, column in X.items()})
        return pl.DataFrame([as_series(name, column) for name, column in columns_of(X).items()])
    if isinstance(X, str | bytes) or not (hasattr(X, "shape") or isinstance(X, list | tuple)):
        raise InputError(
            f"Expected an array, a data frame or a sparse matrix for X; got a {type(X).__name__}."
        )
    return copy_of(X)


def by_name(specs: Any, role: str = "learners") -> dict[str, Any]:
    """A dict as it is; names and objects, alone or in a list, under their own names."""
    if isinstance(specs, Mapping):
        pairs = [(str(name), spec) for name, spec in specs.items()]
    else:
        items = specs if isinstance(specs, list | tuple) else [specs]
        pairs = [(s if isinstance(s, str) else getattr(s, "__name__", type(s).__name__), s) for s in items]
    names = [name for name, _ in pairs]
    if not names:
        raise InputError(f"There are no {role} to compare.")
    limits.check_limit(len(names), limits.MODELS, role)
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two {role} are called {quoted(twice[0])}. Pass a dict that names each of them.")
    return dict(pairs)
