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
from foldwise.studies.diagnose.capacity import capacity_hyperparameters
from foldwise.studies.diagnose.complexity import ValidationCurve, complexity_part
from foldwise.studies.diagnose.criteria import TITLES, criteria_part
from foldwise.studies.diagnose.learning import learning_part
from foldwise.studies.diagnose.penalties import penalty_part
from foldwise.studies.diagnose.pipelines import inner_model, model_input, with_last_steps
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
    """Split a learner's loss into bias and variance, from bootstrap samples scored out of bag.

    Args:
        X, y: The features and the target.
        learner: An estimator, a pipeline, a `Learner` or a name from `foldwise learners`.
        loss: "squared" or "zero_one"; by default the one that suits the target.
        rounds: The number of bootstrap samples.
        test: Positions, or a mask, of rows to hold out and score in every round.
        truth: The noise-free target, which separates noise from bias.
        measurements: Repeated measurements of the target, a column each, which separate it too.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: Those of `diagnose`. Given `splits` are the rounds, such as a simulation's independent training sets.

    Returns:
        `loss`, `bias`, `variance` and `noise`, and their `intervals` by name.

    >>> X = np.linspace(0, 6, 120)[:, None]
    >>> y = np.sin(X[:, 0]) + np.random.default_rng(0).normal(0, 0.3, 120)
    >>> result = fw.bias_variance(X, y, "linear", rounds=10, jobs=1)
    >>> result.bias > 10 * result.variance
    True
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
    return as_splits([(train, test)], task.rows, None, task.groups, task.time_order).test(0)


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
    """Score a learner on ever more training rows, and forecast what twice the rows would bring.

    Args:
        X, y: The features and the target.
        learner: An estimator, a pipeline, a `Learner` or a name from `foldwise learners`.
        sizes: Shares of a training set, or numbers of rows. Half and all are always added.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: The metric, splits and other options of `diagnose`.

    Returns:
        `sizes` in rows, the `training` and `validation` scores at each, and the `gain_from_doubling`.

    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> y = 2 * X[:, 0] + np.random.default_rng(1).normal(size=100)
    >>> fw.learning_curve(X, y, "linear", sizes=[0.25], splits=5, jobs=1).sizes
    [20, 40, 80]
    """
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
    """Score a learner on its training rows and on new rows, at each value of one hyperparameter.

    Args:
        X, y: The features and the target.
        learner: An estimator, a pipeline, a `Learner` or a name from `foldwise learners`.
        parameter: The hyperparameter; by default the one that governs capacity.
        values: Its values; by default a range from simple to flexible.
        decompose: Also give bias and variance at each value.
        rounds: The bootstrap samples for that.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: The metric, splits and other options of `diagnose`.

    Returns:
        `parameter`, `values`, the `training` and `validation` scores at each, the `best` value and, on request,
        `bias_variance`.

    >>> X = np.linspace(0, 6, 120)[:, None]
    >>> y = np.sin(X[:, 0]) + np.random.default_rng(0).normal(0, 0.3, 120)
    >>> fw.complexity_curve(X, y, "knn", "n_neighbors", [1, 9, 81], splits=5, jobs=1).best
    9
    """
    task = diagnosis_task(X, y, [learner], options)
    subject = task.learner(learner)
    name = None if parameter is None else subject.parameter(parameter)
    if name is None and values is not None:
        raise InputError("Which parameter are these values of? Name it with parameter= (--parameter).")
    if name is None or values is None:
        grids = (
            dict(subject.grid) if isinstance(subject.grid, Mapping) and isinstance(learner, Learner) else {}
        )
        grids = {key: grid for key, grid in grids.items() if not hasattr(grid, "rvs")}
        for each in capacity_hyperparameters(
            subject, int(task.splits.sizes[0].min()), model_input(task, subject)
        ):
            grids.setdefault(each.parameter, each.values)
        name = name or next(iter(grids), None)
        if name is None:
            model = type(inner_model(subject.estimator)[1]).__name__
            raise InputError(f"{model} has no known parameter of capacity. Give a parameter and its values.")
        values = grids.get(name)
    if values is None or isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
        raise InputError(f"Give a list of the values of {quoted(parameter)} to try (values=, --values).")
    samples = resampled(task, rounds) if decompose else None
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    return complexity_part(ValidationCurve.of(task, subject, name, plain), subject, samples)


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
    """Follow a linear or logistic model's scores, coefficients and sparsity as its penalty changes.

    Args:
        X, y: The features and the target.
        learner: A learner whose preprocessing is used; its model is replaced.
        penalty: "l1" or "l2".
        values: scikit-learn's alpha, or its C for classes; by default 16 values from strong to weak.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: The metric, splits and other options of `diagnose`.

    Returns:
        What `complexity_curve` does, with each feature's `coefficients` and the number that are `nonzero`.

    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> y = 2 * X[:, 0] + np.random.default_rng(1).normal(size=100)
    >>> fw.regularisation_path(X, y, values=[0.001, 0.5, 5], splits=5, jobs=1).nonzero
    [3, 1, 0]
    """
    check_choice("penalty", penalty, ("l1", "l2"))
    task = diagnosis_task(X, y, [] if learner is None else [learner], options, for_classes="log_loss")
    base = task.learner(("logistic" if task.labels else "ridge") if learner is None else learner)
    inputs = model_input(
        task, with_last_steps(base.estimator, [], DummyClassifier() if task.labels else DummyRegressor())
    )
    if not hasattr(inner_model(base.estimator)[1], "fit_intercept"):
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
    """Choose among linear, logistic or Gaussian mixture models by information criteria, beside cross-validation.

    Args:
        X, y: The features and the target. Mixtures take y=None.
        candidates: A dict or list of learners. Each setting in a learner's grid is a candidate.
        by: The criterion that decides: aic, aicc, bic, mdl, evidence, structural_risk or cv.
        strength: Makes the structural risk the training loss + strength × parameters, in place of Vapnik's bound.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: The metric, splits and other options of `diagnose`.

    Returns:
        The `best` candidate, each criterion's `choices` and `weights`, and in `models` every candidate's values.

    >>> from sklearn.linear_model import Ridge
    >>> X = np.random.default_rng(0).normal(size=(100, 3))
    >>> y = 2 * X[:, 0] + np.random.default_rng(1).normal(size=100)
    >>> candidates = {"weak penalty": Ridge(1), "strong penalty": Ridge(1000)}
    >>> fw.select_by_criteria(X, y, candidates, splits=5, jobs=1).best
    'weak penalty'
    """
    by = "log_evidence" if by == "evidence" else str(by).lower()
    check_choice("criterion", by, TITLES)
    specs = by_name(candidates, "candidates")
    task = diagnosis_task(X, y, specs.values(), options, for_classes="log_loss", needs_target=False)
    return criteria_part(task, {name: task.learner(spec) for name, spec in specs.items()}, by, strength)
