"""Error against the length of training, and the convergence of several ways to train."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.core.errors import InputError
from foldwise.core.inputs import check_count
from foldwise.core.limits import check_limit
from foldwise.learners.epochs import EpochByEpoch
from foldwise.learners.learner import Learner
from foldwise.report import wording
from foldwise.report.views import LineChart, Series, TableView
from foldwise.studies.diagnose.capacity import length_parameter, runs_in_epochs
from foldwise.studies.diagnose.complexity import ValidationCurve
from foldwise.studies.diagnose.pipelines import inner_model, with_model
from foldwise.studies.diagnose.task import DiagnosisTask
from foldwise.studies.findings import Findings

_MOST_EPOCHS, _EVERY_EPOCH, _REFITS = 100_000, 200, 12
_NEAR = 0.01


def _lengths(last: int, most: int) -> list[int]:
    spaced = np.arange(1, last + 1) if last <= most else np.geomspace(1, last, most).round()
    return sorted(set(spaced.astype(int).tolist()))


def _curve(task: DiagnosisTask, learner: Learner, epochs: int | None) -> tuple[ValidationCurve, str]:
    """The curve, and what its steps are called."""
    prefix, core = inner_model(learner.estimator)
    own, staged = core.get_params(deep=False), length_parameter(core)
    if not staged and "max_iter" not in own:
        raise InputError(
            f"{type(core).__name__} is not trained step by step, so it has no epochs. "
            "Try boosting, neural_net, sgd or descent."
        )
    name = staged or "max_iter"
    usual = own[name] or 100 if staged else min(own[name], 100) if (own[name] or 0) > 0 else 100
    last = check_count(usual if epochs is None else epochs, "epochs")
    check_limit(last, _MOST_EPOCHS, "epochs")
    unit = "epoch" if name == "epochs" else "stage" if staged else "iteration"
    # Behind a wrapper, a model's steps are out of the fit loop's sight, so each length is a fit of its own.
    visible = prefix.count("__") <= hasattr(learner.estimator, "steps")
    if not staged and runs_in_epochs(core):
        if own.get("early_stopping"):
            learner = with_model(learner.estimator, lambda model: model.set_params(early_stopping=False))
        learner, name, unit = with_model(learner.estimator, EpochByEpoch), "epochs", "epoch"
    lengths = _lengths(last, _EVERY_EPOCH if visible and unit != "iteration" else _REFITS)
    return ValidationCurve.of(task, learner, prefix + name, lengths), unit


def epoch_part(task: DiagnosisTask, learner: Learner, epochs: int | None) -> Findings:
    curve, unit = _curve(task, learner, epochs)
    best, last = curve.best, len(curve.values) - 1
    stop, name = curve.values[best], task.metric.name
    score = task.phrase(curve.validation[best])
    if best == last:
        sentence = (
            f"Validation {name} is still improving at {unit} {stop:,}, where it is {score}: train longer."
        )
    else:
        ending = f"{wording.number(curve.validation[last].value)} at {unit} {curve.values[last]:,}"
        sentence = f"Stop at {unit} {stop:,}: validation {name} is {score} there, against {ending}."
    title = f"Error per {unit}"
    chart = replace(curve.score_chart("epochs", title, {"early stopping": best}), x_label=unit, log_x=False)
    return task.findings(title, [sentence], [curve.table(title)], [chart], **curve.fields(), stop=stop)


def convergence_part(task: DiagnosisTask, learners: Mapping[str, Learner], epochs: int) -> Findings:
    curves, failures = {}, {}
    for name, learner in learners.items():
        try:
            curves[name] = _curve(task, learner, epochs)[0]
        except InputError as error:
            failures[name] = str(error)
            task.notes.append(f"{name} is left out. {error}")
    if not curves:
        raise InputError(next(iter(failures.values())))
    runs: dict[str, dict[str, Any]] = {
        name: {
            "epochs": curve.values,
            "training": np.array([estimate.value for estimate in curve.training]),
            "validation": np.array([estimate.value for estimate in curve.validation]),
        }
        for name, curve in curves.items()
    }
    floor = task.sign * min((task.sign * run["training"]).min() for run in runs.values())
    for run in runs.values():
        far = (np.abs(run["training"] - floor) > _NEAR * task.shortfall(floor)).nonzero()[0]
        settled = far[-1] + 1 if len(far) else 0
        run["settled_at"] = run["epochs"][settled] if settled < len(run["epochs"]) else None
    order = sorted(
        runs, key=lambda name: (runs[name]["settled_at"] or np.inf, task.sign * runs[name]["training"][-1])
    )
    goal = f"within {wording.percent(_NEAR)} of the best training {task.metric.name}, {wording.number(floor)}"
    first = runs[order[0]]["settled_at"]
    sentence = (
        f"{order[0]} is the first to settle {goal}: from epoch {first:,}." if first else f"None stays {goal}."
    )
    cells = [[n, runs[n]["settled_at"], runs[n]["training"][-1], runs[n]["validation"][-1]] for n in order]
    columns = ["training by", "settled at epoch", "final training", "final validation"]
    table = TableView(
        f"Convergence: {task.metric.name}", columns, cells, f"Settled means staying {goal}.", emphasised=[0]
    )
    charts = [
        LineChart(
            side,
            f"Convergence on the {side} rows",
            [Series(name, np.array(run["epochs"]), run[side]) for name, run in runs.items()],
            log_y=bool(min(run[side].min() for run in runs.values()) > 0 < task.sign),
            caption="An epoch is one pass over the rows, so small batches take more steps in each.",
            x_label="epoch",
            y_label=task.axis,
        )
        for side in ("training", "validation")
    ]
    return task.findings(
        "Convergence", [sentence], [table], charts, runs=runs, fastest=order[0], failed=failures
    )
