"""Semi-supervised and active learning: scores against the number of labels, beside a plain learner's."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.semi_supervised import SelfTrainingClassifier

from foldwise.core.arrays import Array, Column, Floats, Indices
from foldwise.core.errors import InputError, check_choice, counted, quoted
from foldwise.core.inputs import as_numbers, check_aligned, check_count
from foldwise.core.labels import as_labels
from foldwise.core.seeds import generator
from foldwise.experiment.loop import cross_fit
from foldwise.learners.few_labels import STRATEGIES, BuysLabels, HidesLabels, Spreading
from foldwise.learners.learner import Learner
from foldwise.report import wording
from foldwise.report.views import Cell, LineChart, Table
from foldwise.studies.findings import Findings, by_name, series_of
from foldwise.studies.labelled import Labelled, behind
from foldwise.studies.on_folds import Measure, OnFolds
from foldwise.studies.roles.training import takes_table

SEMI_SUPERVISED = ("self_training", "label_spreading")
_SHARES = (0.02, 0.05, 0.1, 0.2, 0.5)
_BUDGETS_IN_A_TABLE = 8


@dataclass(frozen=True)
class _AtEachBudget:
    """Reads every model of a `BuysLabels` or `HidesLabels`, which were fitted to class codes."""

    table: Labelled

    def __call__(self, model: Any, X: Any, y: Array) -> list[list[float]]:
        classes = self.table.read.classes
        read = replace(self.table.read, classes=tuple(range(len(classes))))
        found = [replace(read(each, X, y), classes=classes) for each in model.models_]
        self.table.check_outputs(type(model.estimator).__name__, found[0])
        return [[metric.score(rows) for rows in found] for metric in self.table.metrics]


def _labelling_order(train: Indices, codes: Array, rng: np.random.Generator) -> Indices:
    """At random, but with one row of each class first, so that the smallest budget can be fitted."""
    rows = rng.permutation(train)
    firsts = np.unique(codes[rows], return_index=True)[1]
    return np.concatenate([rows[firsts], np.delete(rows, firsts)])


@dataclass(frozen=True)
class _Simulation:
    """Which rows get a label matters much, so each split averages over `draws` random orders."""

    table: Labelled
    folds: OnFolds
    draws: int
    jobs: int
    seed: int

    @classmethod
    def of(
        cls, table: Labelled, splits: Any, groups: Any, draws: int, confidence: float, jobs: int, seed: int
    ) -> "_Simulation":
        check_aligned({"X": table.problem.X, "the groups": groups})
        y, groups = table.problem.y, None if groups is None else as_labels(groups, "the groups")
        folds = OnFolds.of(splits, len(y), as_labels(y, "the target"), groups, confidence, seed)
        return cls(table, folds, check_count(draws, "draws"), jobs, seed)

    @property
    def pool(self) -> int:
        return int(self.folds.splits.sizes[0].min())

    def scores(self, learners: Mapping[str, Learner]) -> dict[str, Floats]:
        """Metrics by budgets by splits. Every learner is offered the same labels in the same order."""
        codes = self.table.read.codes(self.table.problem.y).astype(np.intp)
        pairs = [
            (_labelling_order(train, codes, generator(self.seed, "labels", split, draw)), test)
            for split, (train, test) in enumerate(self.folds.splits)
            for draw in range(self.draws)
        ]
        # The reader travels to the workers, which have the table already.
        read = _AtEachBudget(replace(self.table, problem=replace(self.table.problem, X=None, y=None)))
        data, found = self.table.data(codes), {}
        for name, learner in learners.items():
            with warnings.catch_warnings():
                # Both are what a handful of labels is bound to bring.
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "y contains no unlabeled|The number of unique classes")
                (row,) = cross_fit(
                    learner, data, pairs, read, seed=self.seed, jobs=self.jobs, name=quoted(name)
                )
            scores = np.array([reading.test for reading in row]).transpose(1, 2, 0)
            found[name] = scores.reshape(*scores.shape[:2], -1, self.draws).mean(3)
        return found

    def findings(
        self, heading: str, learners: Mapping[str, Learner], budgets: Sequence[int], as_shares: bool
    ) -> Findings:
        """The last learner is the reference. A learner's standing is its mean over the budgets."""
        folds, scores, (*others, reference) = self.folds, self.scores(learners), learners
        measures = [Measure(metric.name, metric.better, metric.bounds) for metric in self.table.metrics]
        means = {
            name: dict(zip((m.name for m in measures), own.mean(1), strict=True))
            for name, own in scores.items()
        }
        standings, deciding = folds.standings(means, measures), measures[0]
        curves = {name: [folds.estimate(row, deciding) for row in own[0]] for name, own in scores.items()}
        gains = {name: list(map(folds.gap, scores[name][0], scores[reference][0])) for name in others}
        shares = [budget / self.pool for budget in budgets]
        shown = np.unique(np.linspace(0, len(budgets) - 1, _BUDGETS_IN_A_TABLE).round().astype(int))
        x, x_label = (
            (shares, "share of the training rows with a label") if as_shares else (budgets, "labels bought")
        )
        intervals = f"{wording.percent(folds.confidence)} intervals"

        def table(title: str, lines: Mapping[str, Sequence[Cell]], caption: str) -> Table:
            rows = [
                [f"{budgets[at]:,} ({shares[at]:.0%})", *(line[at] for line in lines.values())]
                for at in shown
            ]
            return Table(title, ["labels", *lines], rows, caption)

        def chart(name: str, title: str, lines: Mapping[str, Any], caption: str, y_label: str) -> LineChart:
            series = [series_of(label, x, line) for label, line in lines.items()]
            return LineChart(
                name, title, series, log_x=as_shares, caption=caption, x_label=x_label, y_label=y_label
            )

        by_labels, paired = (
            f"{deciding.name} by number of labels",
            f"Paired differences, with {intervals} that are not adjusted.",
        )
        span = (
            f"{budgets[0]:,} to {budgets[-1]:,} labels" if len(budgets) > 1 else counted(budgets[0], "label")
        )
        return Findings(
            heading,
            standings,
            folds.facts(self.seed)
            | {
                "Labels": f"{counted(self.draws, 'random order')} per split, shared by all, with one of each class first"
            },
            folds.fields(self.seed)
            | {"labels": budgets, "shares": shares, "curves": curves, "gains": gains, "reference": reference},
            [
                f"Scores are means over {counted(len(budgets), 'budget')} of {span}, among {self.pool:,} training rows.",
                *self.table.notes,
                *folds.splits.notes,
            ],
            (),
            [table(by_labels, curves, f"With {intervals}."), table(f"Minus {reference}", gains, paired)],
            [
                chart(
                    "curves",
                    by_labels,
                    curves,
                    f"Bands are {intervals}.",
                    f"{deciding.name} ({deciding.better} is better)",
                ),
                chart("gains", f"Minus {reference}", gains, paired, f"difference in {deciding.name}"),
            ],
        )


def _with_reference(named: dict[str, Any], reference: str) -> dict[str, Any]:
    named = {name: spec for name, spec in named.items() if not (name == reference and spec == reference)}
    if reference in named or not named:
        raise InputError(
            f"{quoted(reference)} is the reference, which is always added. Name something to set beside it."
        )
    return named


@takes_table(task="classification")
def semisupervised(
    X: Any,
    y: Column,
    learners: Any = SEMI_SUPERVISED,
    *,
    base: Any = "logistic",
    shares: Sequence[float] | None = None,
    metric: Any = None,
    positive: object = None,
    splits: Any = None,
    groups: Column | None = None,
    draws: int | None = None,
    confidence: float = 0.95,
    jobs: int = -1,
    seed: int = 0,
) -> Findings:
    """Do unlabelled rows help? All labels are known, and all but a share are hidden inside each training fold.

    `base` is the supervised-only reference, and the classifier that self-training wraps. A learner of your own
    takes class codes, with −1 for a row without a label.
    """
    table = Labelled.of_classes(X, y, metric, positive)
    if any(label in (-1, "-1") for label in table.read.classes) and set(map(str, table.read.classes)) != {
        "-1",
        "1",
    }:
        raise InputError(
            "The target has the label -1. Pass only rows whose class is known: this study hides labels itself."
        )
    draws = (3 if table.problem.rows <= 2_000 else 1) if draws is None else draws
    simulation = _Simulation.of(table, splits, groups, draws, confidence, jobs, seed)
    asked = as_numbers(np.ravel(_SHARES if shares is None else shares), "the shares")
    if asked.min() <= 0 or asked.max() > 1:
        raise InputError(
            f"A share of labels is above 0 and at most 1; got {asked.min() if asked.min() <= 0 else asked.max():g}."
        )
    fewest = min(len(table.read.classes), simulation.pool)
    budgets = sorted({max(round(share * simulation.pool), fewest) for share in asked.tolist()})
    steps, model = table.parts_of(base)
    built = {}
    for name, spec in _with_reference(by_name(learners), "supervised_only").items():
        if isinstance(spec, str):
            check_choice("semi-supervised learner", spec, SEMI_SUPERVISED)
        if spec == "self_training":
            if not hasattr(model, "predict_proba"):
                raise InputError(
                    "self_training needs a base learner that gives probabilities, such as logistic."
                )
            own_steps, own = steps, SelfTrainingClassifier(model, threshold=0.9)
        elif spec == "label_spreading":
            neighbours = min(10, max(simulation.pool // 4, 1))
            own_steps, own = (
                table.parts_of("knn")[0],
                Spreading("knn", n_neighbors=neighbours, alpha=0.8, max_iter=50),
            )
        else:
            own_steps, own = table.parts_of(spec)
        built[name] = behind(own_steps, HidesLabels(own, budgets))
    built["supervised_only"] = behind(steps, BuysLabels(model, budgets))
    return simulation.findings("Semi-supervised learning", built, budgets, as_shares=True)


@takes_table(task="classification")
def active(
    X: Any,
    y: Column,
    strategies: Any = "margin",
    *,
    learner: Any = "logistic",
    budget: int | None = None,
    batch: int | None = None,
    start: int | None = None,
    metric: Any = None,
    positive: object = None,
    splits: Any = None,
    groups: Column | None = None,
    draws: int | None = None,
    confidence: float = 0.95,
    jobs: int = -1,
    seed: int = 0,
) -> Findings:
    """Does choosing which rows to label beat picking them at random? Each training fold serves as the pool.

    From `start` labels, `batch` more are bought at a time, up to `budget`. A strategy is "margin",
    "least_confident", "entropy", or a function of (fitted model, pool) that gives each row's priority.
    """
    table = Labelled.of_classes(X, y, metric, positive)
    draws = (5 if table.problem.rows <= 20_000 else 2) if draws is None else draws
    simulation = _Simulation.of(table, splits, groups, draws, confidence, jobs, seed)
    classes = len(table.read.classes)
    start = check_count(
        max(classes, min(10, simulation.pool // 4)) if start is None else start, "start", classes
    )
    budget = max(min(simulation.pool // 2, 20 * start), start + 1) if budget is None else budget
    if check_count(budget, "budget", start + 1) > simulation.pool:
        raise InputError(
            f"The budget of {budget:,} labels exceeds the {simulation.pool:,} rows of a training fold."
        )
    batch = check_count(-((start - budget) // 20) if batch is None else batch, "batch")
    budgets, (steps, model) = [*range(start, budget, batch), int(budget)], table.parts_of(learner)
    chosen: dict[str, Callable[..., Any] | None] = {}
    for name, spec in _with_reference(by_name(strategies, "strategies"), "random").items():
        if not callable(spec):
            check_choice("strategy", spec, STRATEGIES)
            if not (hasattr(model, "predict_proba") or hasattr(model, "decision_function")):
                raise InputError(f"{spec} needs a classifier that gives probabilities or margins.")
        chosen[name] = spec if callable(spec) else STRATEGIES[spec]
    built = {
        name: behind(steps, BuysLabels(model, budgets, spec))
        for name, spec in (chosen | {"random": None}).items()
    }
    return simulation.findings("Active learning", built, budgets, as_shares=False)
