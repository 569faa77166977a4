"""Error against the length of training, and the convergence of several ways to train."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError
from foldwise.core.inputs import check_count
from foldwise.core.limits import check_limit
from foldwise.learners.epochs import EpochByEpoch
from foldwise.learners.learner import Learner
from foldwise.report import wording
from foldwise.report.views import LineChart, Series, TableView
from foldwise.studies.curves import axis_label
from foldwise.studies.diagnose.capacity import length_parameter, runs_in_epochs
from foldwise.studies.diagnose.complexity import ValidationCurve
from foldwise.studies.diagnose.pipelines import inner_model, with_model
from foldwise.studies.diagnose.task import DiagnoseOptions, DiagnosisTask, diagnosis_task
from foldwise.studies.findings import Findings
from foldwise.studies.roles.training import takes_table
from foldwise.studies.task import by_name

_MOST_EPOCHS, _EVERY_EPOCH, _REFITS = 100_000, 200, 12
_NEAR = 0.01
_BATCHES = {
    "full batch": {"batch_size": None, "schedule": "constant"},
    "mini-batch of 32": {"batch_size": 32},
    "one row": {"batch_size": 1},
}


def _lengths(last: int, most: int) -> list[int]:
    spaced = np.arange(1, last + 1) if last <= most else np.geomspace(1, last, most).round()
    return sorted(set(spaced.astype(int).tolist()))


def _curve(task: DiagnosisTask, learner: Learner, epochs: int | None) -> tuple[ValidationCurve, str]:
    """The curve, and what its steps are called."""
    prefix, core = inner_model(learner.estimator)
    own = core.get_params(deep=False)
    staged = length_parameter(core)
    if not staged and "max_iter" not in own:
        raise InputError(
            f"{type(core).__name__} is not trained step by step, so it has no epochs. "
            "Try boosting, neural_net, sgd or descent."
        )
    name = staged or "max_iter"
    length = own[name] if (own[name] or 0) > 0 else 100
    usual = length if staged else min(length, 100)
    last = check_count(usual if epochs is None else epochs, "epochs")
    check_limit(last, _MOST_EPOCHS, "epochs")
    unit = "epoch" if name == "epochs" else "stage" if staged else "iteration"
    # Behind a wrapper, a model's steps are out of the fit loop's sight, so each length is a fit of its own.
    visible = prefix.count("__") <= hasattr(learner.estimator, "steps")
    if not staged and runs_in_epochs(core):
        if own.get("early_stopping"):
            learner = with_model(learner.estimator, lambda model: model.set_params(early_stopping=False))
        learner = with_model(learner.estimator, EpochByEpoch)
        name, unit = "epochs", "epoch"
    lengths = _lengths(last, _EVERY_EPOCH if visible and unit != "iteration" else _REFITS)
    return ValidationCurve.of(task, learner, prefix + name, lengths), unit


@takes_table()
def epoch_curve(
    X: Any = None,
    y: Column = None,
    learner: Any = None,
    *,
    epochs: int | None = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[DiagnoseOptions],
) -> Findings:
    """Score a learner after each epoch or boosting stage, to find where to stop early.

    Args:
        X, y: The features and the target.
        learner: An estimator, a pipeline, a `Learner` or a name from `foldwise learners`.
        epochs: How long to train; by default the learner's own length, or up to 100 iterations.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: The metric, splits and other options of `diagnose`.

    Returns:
        What `complexity_curve` does, and `stop`: the epoch with the best validation score.

    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> y = 2 * X[:, 0] + np.random.default_rng(1).normal(size=100)
    >>> fw.epoch_curve(X, y, "descent", epochs=3, jobs=1).values
    [1, 2, 3]
    """
    if options.get("splits") is None and options.get("time") is None:
        options["splits"] = "kfold:5"
    task = diagnosis_task(X, y, [learner], options)
    curve, unit = _curve(task, task.learner(learner), epochs)
    lengths, validation = curve.scores.values, curve.scores.lines["validation"]
    stop = lengths[curve.best]
    score = f"validation {task.metric.name} is {task.phrase(validation[curve.best])}"
    last = wording.number(validation[-1].value, wording.decimals_for(validation[curve.best]))
    sentence = f"Stop at {unit} {stop:,}: {score} there, against {last} at {unit} {lengths[-1]:,}."
    if stop == lengths[-1]:
        sentence = f"Train longer: {score} at {unit} {stop:,}, and still improving."
    title = f"Error per {unit}"
    chart = curve.chart("epochs", title, marked={"early stopping": curve.best}, x_label=unit)
    tables = replace(curve.scores, x_label=unit).tables(f"{title}: {task.metric.name}")
    return task.findings(title, [sentence], tables, [chart], **curve.fields(), stop=stop)


@takes_table()
def convergence(
    X: Any = None,
    y: Column = None,
    learners: Any = None,
    *,
    epochs: int = 50,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[DiagnoseOptions],
) -> Findings:
    """Compare how quickly several ways to train reach their lowest loss.

    Args:
        X, y: The features and the target.
        learners: By name, a learner or settings of gradient descent, such as {"schedule": "step"}. By default
            full-batch, mini-batch and one-row descent.
        epochs: How long to train.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: The metric, splits and other options of `diagnose`.

    Returns:
        `runs`, with each one's `epochs`, `training`, `validation` and `settled_at`; the `fastest`; and why any `failed`.

    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> y = 2 * X[:, 0] + np.random.default_rng(1).normal(size=100)
    >>> steps = {"small": {"learning_rate": 0.001}, "large": {"learning_rate": 0.3}}
    >>> fw.convergence(X, y, steps, epochs=10, jobs=1).fastest
    'large'
    """
    specs = by_name(_BATCHES if learners is None else learners)
    if options.get("splits") is None:
        options["splits"] = "holdout:0.2"
    named = {name: "descent" if isinstance(spec, Mapping) else spec for name, spec in specs.items()}
    task = diagnosis_task(X, y, named.values(), options, for_classes="log_loss")
    runs: dict[str, dict[str, Any]] = {}
    failures = {}
    for name, spec in specs.items():
        learner = task.learner(named[name], spec if isinstance(spec, Mapping) else {})
        try:
            scores = _curve(task, learner, epochs)[0].scores
        except InputError as error:
            failures[name] = str(error)
            task.notes.append(f"{name} is left out. {error}")
        else:
            values = {side: np.array([each.value for each in line]) for side, line in scores.lines.items()}
            runs[name] = {"epochs": scores.values, **values}
    if not runs:
        raise InputError(next(iter(failures.values())))
    return _convergence_findings(task, runs, failures)


def _convergence_findings(task: DiagnosisTask, runs: dict[str, Any], failures: dict[str, str]) -> Findings:
    floor = task.sign * min((task.sign * run["training"]).min() for run in runs.values())
    for run in runs.values():
        far = (np.abs(run["training"] - floor) > _NEAR * task.shortfall(floor)).nonzero()[0]
        settled = far[-1] + 1 if len(far) else 0
        run["settled_at"] = run["epochs"][settled] if settled < len(run["epochs"]) else None
    rows = [
        [name, run["settled_at"], run["training"][-1], run["validation"][-1]] for name, run in runs.items()
    ]
    rows.sort(key=lambda row: (row[1] or np.inf, task.sign * row[2]))
    fastest, epoch = rows[0][:2]
    goal = f"within {wording.percent(_NEAR)} of the best training {task.metric.name}, {wording.number(floor)}"
    sentence = f"{fastest} is first to stay {goal}: from epoch {epoch}." if epoch else f"None stays {goal}."
    columns = ["training by", "settled at epoch", "final training", "final validation"]
    table = TableView("Convergence", columns, rows, f"Settled is {goal}.", emphasised=[0])
    charts = [
        LineChart(
            side,
            f"Convergence on the {side} rows",
            [Series(name, np.array(run["epochs"]), run[side]) for name, run in runs.items()],
            log_y=task.metric.better == "lower" and all(run[side].min() > 0 for run in runs.values()),
            caption="An epoch is one pass over the rows, so small batches take more steps in each.",
            x_label="epoch",
            y_label=axis_label(task.metric),
        )
        for side in ("training", "validation")
    ]
    return task.findings(
        "Convergence", [sentence], [table], charts, runs=runs, fastest=fastest, failed=failures
    )
