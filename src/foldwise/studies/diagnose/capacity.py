"""The parameters that govern a model's capacity, and the values of each that are worth a look."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sklearn.preprocessing import PolynomialFeatures

from foldwise.learners.learner import Learner
from foldwise.studies.diagnose.pipelines import ModelInput, inner_model
from foldwise.studies.diagnose.task import DiagnosisTask

_MOST_TERMS = 3_000
# Penalties whose values, from strong to weak, suit any data; and what a stronger one is called.
_PENALTIES = {
    "var_smoothing": ([1.0, 0.1, 1e-3, 1e-9], "smoothing"),
    "l2_regularization": ([100.0, 10.0, 0.0], "L2 penalty"),
    "reg_lambda": ([100.0, 10.0, 0.0], "L2 penalty"),
    "reg_alpha": ([10.0, 1.0, 0.0], "L1 penalty"),
    "l2": ([1.0, 0.1, 0.01, 1e-4], "weight decay"),
    "l1": ([0.1, 0.01, 0.001, 0.0], "L1 penalty"),
}


@dataclass(frozen=True)
class Hyperparameter:
    """`simpler` and `richer` run away from `own`, the learner's value. `remedy` names a move to `simpler`."""

    parameter: str
    own: Any
    simpler: Sequence[Any]
    richer: Sequence[Any]
    remedy: str = "less capacity"

    @property
    def values(self) -> list[Any]:
        """From the simplest to the richest."""
        return [*reversed(self.simpler), self.own, *self.richer]


def length_parameter(core: Any) -> str | None:
    """The parameter that counts a model's boosting stages or its epochs, if shorter runs come for free."""
    name = type(core).__name__
    if "Boost" in name or name.startswith(("LGBM", "XGB", "Descent")):
        return next((p for p in ("epochs", "n_estimators", "max_iter") if p in core.get_params()), None)
    return None


def runs_in_epochs(core: Any) -> bool:
    return hasattr(core, "partial_fit") and "max_iter" in core.get_params()


def _times(value: float, factors: Sequence[float]) -> list[float]:
    return [float(f"{value * factor:.3g}") for factor in factors]


def _among(name: str, own: Any, grid: Sequence[Any], remedy: str = "less capacity") -> Hyperparameter:
    """`grid` runs from simple to rich. None, like LightGBM's −1, is without limit."""

    def size(value: Any) -> float:
        return math.inf if value is None or value < 0 else value

    direction = 1 if size(grid[0]) <= size(grid[-1]) else -1
    simpler = [value for value in grid if direction * size(value) < direction * size(own)]
    richer = [value for value in grid if direction * size(value) > direction * size(own)]
    return Hyperparameter(name, own, simpler[::-1], richer, remedy)


def _structure(core: Any, own: dict[str, Any], rows: int, inputs: ModelInput) -> Iterator[Hyperparameter]:
    boosted = length_parameter(core) is not None
    forest = "n_estimators" in own
    if own.get("n_neighbors") is not None:
        grid = [k for k in (129, 65, 33, 17, 9, 5, 3, 1) if k <= max(rows // 2, 1)]
        yield _among("n_neighbors", own["n_neighbors"], grid)
    for name in ("num_leaves", "max_leaf_nodes"):
        if own.get(name):
            yield _among(name, own[name], [2, 4, 8, 16, 31, 63] if boosted else [2, 4, 8, 16, 64, 256])
    if "max_depth" in own and (own["max_depth"] not in (None, -1) or not (boosted or forest)):
        depths = [1, 2, 3, 5, 8] if boosted else [2, 5, 10, None] if forest else [1, 2, 3, 4, 6, 8, 12, None]
        yield _among("max_depth", own["max_depth"], depths)
    if isinstance(own.get("min_samples_leaf"), int) and not boosted:
        grid = [30, 10, 3, 1] if forest else [100, 30, 10, 3, 1]
        leaves = [leaf for leaf in grid if leaf <= max(rows // 4, 1)]
        yield _among("min_samples_leaf", own["min_samples_leaf"], leaves)
    if "hidden_layer_sizes" in own:
        sizes = own["hidden_layer_sizes"]
        layers = [sizes] if isinstance(sizes, int) else list(sizes)
        divisors = [divisor for divisor in (4, 16) if max(layers, default=0) >= divisor]
        narrower = [tuple(max(width // divisor, 1) for width in layers) for divisor in divisors]
        wider = tuple(3 * width for width in layers) or (32,)
        yield Hyperparameter("hidden_layer_sizes", sizes, narrower, [wider])
    if own.get("kernel") == "poly" and "degree" in own:
        yield _among("degree", own["degree"], [1, 2, 3, 4, 5])
    elif own.get("kernel") in ("rbf", "laplacian") and "gamma" in own:
        unit = 1 / max(inputs.width, 1) / ((inputs.variance or 1) if own["gamma"] == "scale" else 1)
        width = own["gamma"] if isinstance(own["gamma"], int | float) else unit
        yield Hyperparameter("gamma", own["gamma"], _times(width, [0.2, 0.03, 0.003]), _times(width, [5, 30]))


def _penalties(core: Any, own: dict[str, Any], rows: int) -> Iterator[Hyperparameter]:
    name = type(core).__name__
    lasso = name.startswith("Lasso") or own.get("penalty") == "l1" or own.get("l1_ratio") == 1
    penalty = "L1 penalty" if lasso else "L2 penalty"
    has_c = bool(own.get("C")) and not isinstance(own["C"], str)
    penalised = own.get("penalty", "l2") is not None
    if penalised and has_c:
        unpenalised = math.isinf(own["C"])
        smaller = _times(100 if unpenalised else min(own["C"], 1_000), [0.1, 0.01, 0.001])
        larger = [] if unpenalised else _times(own["C"], [10, 100])
        yield Hyperparameter("C", own["C"], smaller, larger, penalty)
    elif penalised and isinstance(alpha := own.get("alpha"), int | float) and "Boost" not in name:
        if name.startswith("MLP"):
            yield _among("alpha", alpha, [10.0, 1.0, 0.1, 1e-4], "weight decay")
        elif "Ridge" in name:
            grid = [10.0**power for power in range(math.ceil(math.log10(rows)) + 1, -4, -1)]
            yield _among("alpha", alpha, grid, penalty)
        elif alpha:
            remedy = "smoothing" if name.endswith("NB") else penalty
            larger = _times(alpha, [3, 10, 100, 1000])
            yield Hyperparameter("alpha", alpha, larger, _times(alpha, [0.1, 0.01, 0.001]), remedy)
    for parameter, (grid, remedy) in _PENALTIES.items():
        if isinstance(own.get(parameter), int | float):
            yield _among(parameter, own[parameter], grid, remedy)


def _length(core: Any, own: dict[str, Any]) -> Iterator[Hyperparameter]:
    staged = length_parameter(core)
    name = staged or ("max_iter" if runs_in_epochs(core) or "hidden_layer_sizes" in own else None)
    if name and own[name]:
        length = own[name] if staged else min(own[name], 200)
        shorter = {max(length // divisor, 1) for divisor in ((2, 4, 8, 16) if staged else (3, 10, 30))}
        longer = [2 * length, 4 * length] if staged else []
        yield Hyperparameter(name, own[name], sorted(shorter - {length})[::-1], longer, "early stopping")


def _degrees(estimator: Any, inputs: ModelInput) -> Iterator[Hyperparameter]:
    for name, step in estimator.get_params().items():
        if isinstance(step, PolynomialFeatures) and isinstance(step.degree, int):
            # The terms that reach the model tell how many columns the expansion was given.
            terms, degree = inputs.width, max(step.degree, 1)
            columns = next(c for c in range(1, terms + 2) if math.comb(c + degree, degree) >= terms)
            higher = [d for d in (2, 3, 4, 5, 7, 9, 12) if math.comb(columns + d, d) <= _MOST_TERMS]
            yield _among(f"{name}__degree", step.degree, [1, *higher])


def capacity_hyperparameters(
    task: DiagnosisTask, learner: Learner, inputs: ModelInput
) -> list[Hyperparameter]:
    """The main one first."""
    prefix, core = inner_model(learner.estimator)
    own = core.get_params(deep=False)
    rows = task.training_rows
    found = [*_structure(core, own, rows, inputs), *_length(core, own), *_penalties(core, own, rows)]
    if length_parameter(core):
        found.sort(key=lambda each: each.remedy != "early stopping")
    found = [replace(each, parameter=prefix + each.parameter) for each in found]
    return [each for each in (*_degrees(learner.estimator, inputs), *found) if each.simpler or each.richer]
