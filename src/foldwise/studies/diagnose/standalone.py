"""The parts of a diagnosis, each callable alone. All take the options of `diagnose`."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from foldwise.core.arrays import Column, Indices
from foldwise.core.errors import InputError, check_choice, quoted
from foldwise.core.inputs import check_aligned
from foldwise.learners.learner import Learner
from foldwise.splits import as_splits
from foldwise.studies.diagnose.anatomy import core_of, inputs_of, with_ending
from foldwise.studies.diagnose.complexity import Curve, complexity_part
from foldwise.studies.diagnose.criteria import TITLES, criteria_part
from foldwise.studies.diagnose.knobs import knobs_of
from foldwise.studies.diagnose.learning import learning_part
from foldwise.studies.diagnose.penalties import penalty_part
from foldwise.studies.diagnose.task import DiagnoseOptions, DiagnosisTask, diagnosis_task
from foldwise.studies.diagnose.training import convergence_part, epoch_part
from foldwise.studies.diagnose.variance import decompositions, resampled, variance_part
from foldwise.studies.findings import Findings
from foldwise.studies.roles.training import takes_table
from foldwise.studies.task import by_name
from foldwise.theory.decomposition import loss_named

_BATCHES = {
    "full batch": {"batch_size": None, "schedule": "constant"},
    "mini-batch of 32": {"batch_size": 32},
    "one row": {"batch_size": 1},
}


@takes_table()
def bias_variance(
    X: Any = None,
    y: Column = None,
    learner: Any = None,
    *,
    loss: str | None = None,
    rounds: int | None = None,
    test: Column | None = None,
    truth: Column | None = None,
    measurements: Any = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[DiagnoseOptions],
) -> Findings:
    """Trains on bootstrap samples, scores the rows out of bag, and decomposes the loss.

    loss:          "squared" or "zero_one"; by default, that of the task
    test:          positions, or a mask, of rows to hold out and score in every round
    truth:         the noise-free target, which separates noise from bias
    measurements:  repeated measurements of the target, a column each, which do so too

    With `splits=`, those are the rounds: independent training sets from a simulation, say.
    """
    check_aligned({"the target": y, "the truth": truth, "the measurements": measurements})
    if (loss := loss or options.get("metric")) is not None:
        options["metric"] = "mse" if loss_named(getattr(loss, "name", loss)) == "squared" else "error"
    given = options.get("splits") is not None
    if given and (rounds is not None or test is not None):
        raise InputError("The splits are the rounds, so give splits= without rounds= and test=.")
    if not given and options.get("time") is None:
        options["splits"] = "holdout"  # Only checks the rows; the bootstrap replaces it.
    task = diagnosis_task(X, y, [learner], options)
    subject = task.learner(learner)
    if not given:
        task.splits = resampled(task, rounds, None if test is None else _held_out(test, task))
    elif task.splits.repeats < 2:
        raise InputError("These splits predict each row once, so they show no variance. Use 'bootstrap:50'.")
    elif task.splits.folds > 1 or task.splits.kind == "holdout":
        task.notes.append("Training sets that overlap, as folds do, understate the variance.")
    (found,) = decompositions(task, subject, [{}], task.splits, truth, measurements)
    return variance_part(task, found, task.splits.description)


def _held_out(test: Column, task: DiagnosisTask) -> Indices:
    try:
        train = np.delete(np.arange(task.rows), np.asarray(test))
    except (IndexError, ValueError):
        raise InputError(f"test= takes row positions, or a mask of all {task.rows:,} rows.") from None
    return as_splits([(train, test)], task.rows, None, task.groups, task.stamps).test(0)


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
    """Training and validation scores against the training rows; `sizes` are shares, or numbers of rows."""
    task = diagnosis_task(X, y, [learner], options)
    return learning_part(task, task.learner(learner), sizes)


@takes_table()
def complexity_curve(
    X: Any = None,
    y: Column = None,
    learner: Any = None,
    parameter: str | None = None,
    values: Sequence[Any] | None = None,
    *,
    decompose: bool = False,
    rounds: int | None = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[DiagnoseOptions],
) -> Findings:
    """Training and validation scores against a parameter; by default the one that governs capacity.

    `decompose` adds bias and variance along the curve, from `rounds` bootstrap samples.
    """
    task = diagnosis_task(X, y, [learner], options)
    subject = task.learner(learner)
    name = None if parameter is None else subject.parameter(parameter)
    if name is None and values is not None:
        raise InputError("Which parameter are these values of? Name it with parameter= (--parameter).")
    if name is None or values is None:
        ladders = (
            dict(subject.grid) if isinstance(subject.grid, Mapping) and isinstance(learner, Learner) else {}
        )
        ladders = {key: ladder for key, ladder in ladders.items() if not hasattr(ladder, "rvs")}
        for knob in knobs_of(subject, int(task.splits.sizes[0].min()), inputs_of(task, subject)):
            ladders.setdefault(knob.parameter, knob.values)
        name = name or next(iter(ladders), None)
        if name is None:
            model = type(core_of(subject.estimator)[1]).__name__
            raise InputError(f"{model} has no known parameter of capacity. Give a parameter and its values.")
        values = ladders.get(name)
    if values is None or isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
        raise InputError(f"Give a list of the values of {quoted(parameter)} to try (values=, --values).")
    samples = resampled(task, rounds) if decompose else None
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    return complexity_part(Curve.of(task, subject, name, plain), subject, samples)


@takes_table()
def regularisation_path(
    X: Any = None,
    y: Column = None,
    learner: Any = None,
    *,
    penalty: str = "l1",
    values: Sequence[float] | None = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[DiagnoseOptions],
) -> Findings:
    """The lasso, ridge or logistic path: scores, coefficients and sparsity against the penalty.

    `values` are scikit-learn's alpha, or its C for classes. Of a `learner`, only the preprocessing is used.
    """
    check_choice("penalty", penalty, ("l1", "l2"))
    task = diagnosis_task(X, y, [] if learner is None else [learner], options, for_classes="log_loss")
    base = task.learner(("logistic" if task.labels else "ridge") if learner is None else learner)
    inputs = inputs_of(
        task, with_ending(base.estimator, [], DummyClassifier() if task.labels else DummyRegressor())
    )
    if not hasattr(core_of(base.estimator)[1], "fit_intercept"):
        task.notes.append("The path is a linear model's; of the learner, only the preprocessing is used.")
    return penalty_part(task, base, penalty, inputs, values)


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
    """Training and validation scores after each epoch or boosting stage; `stop` is where to stop early."""
    if options.get("splits") is None and options.get("time") is None:
        options["splits"] = "kfold:5"
    task = diagnosis_task(X, y, [learner], options)
    return epoch_part(task, task.learner(learner), epochs)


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
    """The loss per epoch of several ways to train; by default full-batch, mini-batch and one-row descent.

    `learners` maps a name to a learner, or to settings of gradient descent such as {"schedule": "step"}.
    """
    specs = by_name(_BATCHES if learners is None else learners)
    if options.get("splits") is None:
        options["splits"] = "holdout:0.2"
    named = {name: "descent" if isinstance(spec, Mapping) else spec for name, spec in specs.items()}
    task = diagnosis_task(X, y, named.values(), options, for_classes="log_loss")
    built = {}
    for name, spec in specs.items():
        own = spec if isinstance(spec, Mapping) else {}
        built[name] = task.learner(named[name], own)
    return convergence_part(task, built, epochs)


@takes_table()
def select_by_criteria(
    X: Any = None,
    y: Column | None = None,
    candidates: Any = None,
    *,
    by: str = "bic",
    strength: float | None = None,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[DiagnoseOptions],
) -> Findings:
    """Chooses among linear, logistic or (with y=None) Gaussian mixture models, by every criterion at once.

    candidates:  a dict or list of learners; each setting in a learner's grid is a candidate
    by:          aic, aicc, bic, mdl, evidence, structural_risk or cv, which decides `best`
    strength:    makes the structural risk the training loss + strength × parameters, in place of Vapnik's
    """
    by = "log_evidence" if by == "evidence" else str(by).lower()
    check_choice("criterion", by, TITLES)
    specs = by_name(candidates, "candidates")
    task = diagnosis_task(X, y, specs.values(), options, for_classes="log_loss", needs_target=False)
    return criteria_part(task, {name: task.learner(spec) for name, spec in specs.items()}, by, strength)
