"""Semi-supervised and active learning: scores against the number of labels, beside a plain learner's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
from sklearn.semi_supervised import SelfTrainingClassifier

from foldwise.core.arrays import Array, Column, Floats, Indices
from foldwise.core.errors import InputError, check_choice, counted, quoted
from foldwise.core.inputs import as_numbers, check_count, title_of
from foldwise.core.notes import Note
from foldwise.core.seeds import generator
from foldwise.core.targets import holds_classes
from foldwise.experiment.data import Data
from foldwise.experiment.outputs import ReadPredictions
from foldwise.inference.split_design import FoldMetric
from foldwise.inference.split_scores import SplitScores
from foldwise.learners.few_labels import STRATEGIES, BuysLabels, HidesLabels, Spreading
from foldwise.learners.learner import Learner
from foldwise.metrics import Metric
from foldwise.studies.curves import ScoreCurves, axis_label
from foldwise.studies.findings import Findings, findings_on_splits
from foldwise.studies.fold_options import FoldOptions, given_options
from foldwise.studies.roles.training import takes_table
from foldwise.studies.task import Task, by_name, check_outputs
from foldwise.studies.untuned import USUAL_METRICS, pipeline_learner, steps_and_model

SEMI_SUPERVISED = ("self_training", "label_spreading")
_SHARES = (0.02, 0.05, 0.1, 0.2, 0.5)


def _at_each_budget(read: ReadPredictions, metrics: Sequence[Metric], model: Any, X: Any, y: Array) -> Any:
    """Scores every model of a `BuysLabels` or `HidesLabels`, which were fitted to class codes."""
    read_codes = replace(read, classes=tuple(range(len(read.classes))))
    found = [replace(read_codes(each, X, y), classes=read.classes) for each in model.models_]
    check_outputs(type(model.estimator).__name__, found[0], metrics)
    return [[metric.score(rows) for rows in found] for metric in metrics]


def _labelling_order(train: Indices, codes: Array, rng: np.random.Generator) -> Indices:
    """At random, but with one row of each class first, so that the smallest budget can be fitted."""
    rows = rng.permutation(train)
    firsts = np.unique(codes[rows], return_index=True)[1]
    return np.concatenate([rows[firsts], np.delete(rows, firsts)])


def _task_of(X: Any, y: Column, metric: Any, positive: object, options: FoldOptions) -> Task:
    """Nobody has said that numbers in y are classes."""
    given = given_options(options) | {"metric": metric}
    task = Task.of(X, y, positive=positive, task="classification", usual_metrics=USUAL_METRICS, **given)
    try:
        values = task.target.y.astype(float)  # From a file, numbers come as labels, in text.
    except ValueError:
        values = task.target.y
    if not holds_classes(values, role="the target", expected=True):
        raise InputError(
            f"This study needs classes, but {title_of(y, 'the target')} looks like a regression target: it has "
            f"{len(task.target.classes):,} distinct numbers in {task.rows:,} rows."
        )
    task.refuse_bootstrap()
    return task


def _scores(task: Task, learners: Mapping[str, Learner], draws: int) -> dict[str, Floats]:
    """Metrics by budgets by splits. Which rows get a label matters much, so each split averages over `draws` orders.

    Every learner is offered the same labels in the same order.
    """
    assert task.labels is not None
    codes = task.labels.codes.astype(np.intp)
    pairs = [
        (_labelling_order(train, codes, generator(task.seed, "labels", split, draw)), test)
        for split, (train, test) in enumerate(task.splits)
        for draw in range(check_count(draws, "draws"))
    ]
    reader = task.reader("labels", *(metric.needs for metric in task.metrics))
    read = partial(_at_each_budget, reader, task.metrics)
    coded = replace(task, data=Data(task.data.X, codes))
    found = {}
    for name, learner in learners.items():
        (readings,) = coded.fit(learner, read, pairs=pairs, name=quoted(name))
        scores = np.array(readings).transpose(1, 2, 0)
        found[name] = scores.reshape(*scores.shape[:2], -1, draws).mean(3)
    return found


def _findings(
    task: Task, heading: str, scores: dict[str, Floats], budgets: list[int], draws: int
) -> Findings:
    """The last learner is the reference. A learner's standing is its mean over the budgets."""
    *others, reference = scores
    design, pool = task.design, task.training_rows
    metrics = [FoldMetric(metric.name, metric.better, metric.bounds) for metric in task.metrics]
    deciding = metrics[0]
    names = [metric.name for metric in metrics]
    means = {name: dict(zip(names, own.mean(1), strict=True)) for name, own in scores.items()}
    curves = {name: [design.estimate(row, deciding) for row in own[0]] for name, own in scores.items()}
    gains = {
        name: [test.as_estimate() for test in map(design.difference, scores[name][0], scores[reference][0])]
        for name in others
    }
    own = ScoreCurves("labels", budgets, curves, axis_label(deciding), task.confidence)
    paired = replace(own, lines=gains, y_label=f"difference in {deciding.name}")
    title, minus = f"{deciding.name} by number of labels", f"Minus {reference}"
    span = f"{budgets[0]:,} to {budgets[-1]:,} labels" if len(budgets) > 1 else counted(budgets[0], "label")
    note = f"Scores are means over {counted(len(budgets), 'budget')} of {span}, among {pool:,} training rows."
    task.notes.insert(0, Note(note, "reading"))
    shares = [budget / pool for budget in budgets]
    charts = [own.chart("curves", title), paired.chart("gains", minus, "They are paired, and not adjusted.")]
    fields = {"labels": budgets, "shares": shares, "curves": curves, "gains": gains, "reference": reference}
    return findings_on_splits(
        task,
        heading,
        {"Labels": f"{counted(draws, 'random order')} per split, with one of each class first"},
        standings=SplitScores.from_scores(means, metrics, design).standings(),
        own_tables=[*own.tables(title, brief=False), *paired.tables(minus, brief=False)],
        own_charts=charts,
        fields=fields,
    )


def _with_reference(named: dict[str, Any], reference: str) -> dict[str, Any]:
    named = {name: spec for name, spec in named.items() if not (name == reference and spec == reference)}
    if reference in named or not named:
        raise InputError(f"{quoted(reference)} is the reference, which is always added. Name a rival to it.")
    return named


@takes_table(task="classification")
def semisupervised(
    X: Any = None,
    y: Column = None,
    learners: Any = SEMI_SUPERVISED,
    *,
    base: Any = "logistic",
    shares: Sequence[float] | None = None,
    metric: Any = None,
    positive: object = None,
    draws: int | None = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[FoldOptions],
) -> Findings:
    """Find out whether unlabelled rows help, by hiding all but a share of the labels in each training fold.

    Args:
        X, y: The features, and classes that are all known.
        learners: self_training, label_spreading, or estimators that take class codes, with −1 for a hidden label.
        base: The classifier that learns from the labelled rows alone, and that self-training wraps.
        shares: The shares of labels to keep; from 0.02 to 0.5 by default.
        draws: The random orders of labelling that each split averages over.
        metric, positive: The metrics (accuracy by default) and the positive class, as for `select`.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: `splits`, `groups`, `confidence`, `jobs` and `seed`, as for `select`.

    Returns:
        `best`, `models` and `pairs` for the mean score over the budgets; `labels` and `shares`, which are the budgets;
        and at each budget the `curves` of scores and the `gains` over the `reference`.

    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(200, noise=0.06, random_state=0)
    >>> fw.semisupervised(X, y, "label_spreading", shares=[0.1], splits=3, draws=1, jobs=1).best
    'label_spreading'
    """
    task = _task_of(X, y, metric, positive, options)
    pool = task.training_rows
    spelt = set(map(str, task.target.classes))
    if "-1" in spelt and spelt != {"-1", "1"}:
        raise InputError(
            "The target has the label -1. Pass only rows whose class is known: this study hides labels itself."
        )
    draws = (3 if task.rows <= 2_000 else 1) if draws is None else draws
    asked = as_numbers(np.ravel(_SHARES if shares is None else shares), "the shares")
    if len(outside := asked[(asked <= 0) | (asked > 1)]):
        raise InputError(f"A share of labels is above 0 and at most 1; got {outside[0]:g}.")
    fewest = min(len(task.target.classes), pool)
    budgets = sorted({max(round(share * pool), fewest) for share in asked.tolist()})
    steps, model = steps_and_model(task, base)
    built = {}
    for name, spec in _with_reference(by_name(learners), "supervised_only").items():
        if isinstance(spec, str):
            check_choice("semi-supervised learner", spec, SEMI_SUPERVISED)
        if spec == "self_training":
            if not hasattr(model, "predict_proba"):
                raise InputError("self_training needs a base that gives probabilities, such as logistic.")
            own_steps = steps
            own = SelfTrainingClassifier(model, threshold=0.9)
        elif spec == "label_spreading":
            neighbours = min(10, max(pool // 4, 1))
            own_steps = steps_and_model(task, "knn")[0]
            own = Spreading("knn", n_neighbors=neighbours, alpha=0.8, max_iter=50)
        else:
            own_steps, own = steps_and_model(task, spec)
        built[name] = pipeline_learner(own_steps, HidesLabels(own, budgets))
    built["supervised_only"] = pipeline_learner(steps, BuysLabels(model, budgets))
    return _findings(task, "Semi-supervised learning", _scores(task, built, draws), budgets, draws)


@takes_table(task="classification")
def active(
    X: Any = None,
    y: Column = None,
    strategies: Any = "margin",
    *,
    learner: Any = "logistic",
    budget: int | None = None,
    batch: int | None = None,
    start: int | None = None,
    metric: Any = None,
    positive: object = None,
    draws: int | None = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[FoldOptions],
) -> Findings:
    """Find out whether choosing the rows to label beats picking them at random. Each training fold is the pool.

    Args:
        X, y: The features, and classes that are all known.
        strategies: margin, least_confident, entropy, or a function of (fitted model, pool) that gives each row's priority.
        learner: A classifier that gives probabilities or margins.
        budget, batch, start: The labels in all, the labels bought at a time, and the labels to begin with.
        draws: The random orders of labelling that each split averages over.
        metric, positive: The metrics (accuracy by default) and the positive class, as for `select`.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: `splits`, `groups`, `confidence`, `jobs` and `seed`, as for `select`.

    Returns:
        `best`, `models` and `pairs` for the mean score over the budgets; `labels` and `shares`, which are the budgets;
        and at each budget the `curves` of scores and the `gains` over the `reference`.

    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> result = fw.active(X, X.sum(axis=1) > 0, budget=30, batch=10, splits=3, draws=1, jobs=1)
    >>> result.best, result.labels
    ('margin', [10, 20, 30])
    """
    task = _task_of(X, y, metric, positive, options)
    pool = task.training_rows
    draws = (5 if task.rows <= 20_000 else 2) if draws is None else draws
    classes = len(task.target.classes)
    start = check_count(max(classes, min(10, pool // 4)) if start is None else start, "start", classes)
    budget = max(min(pool // 2, 20 * start), start + 1) if budget is None else budget
    if check_count(budget, "budget", start + 1) > pool:
        raise InputError(f"The budget of {budget:,} labels exceeds the {pool:,} rows of a training fold.")
    batch = check_count(math.ceil((budget - start) / 20) if batch is None else batch, "batch")
    budgets = [*range(start, budget, batch), int(budget)]
    steps, model = steps_and_model(task, learner)
    built = {}
    for name, spec in _with_reference(by_name(strategies, "strategies"), "random").items():
        if not callable(spec):
            check_choice("strategy", spec, STRATEGIES)
            if not (hasattr(model, "predict_proba") or hasattr(model, "decision_function")):
                raise InputError(f"{spec} needs a classifier that gives probabilities or margins.")
        strategy = spec if callable(spec) else STRATEGIES[spec]
        built[name] = pipeline_learner(steps, BuysLabels(model, budgets, strategy))
    built["random"] = pipeline_learner(steps, BuysLabels(model, budgets))
    return _findings(task, "Active learning", _scores(task, built, draws), budgets, draws)
