"""Linear and logistic regression by full-batch, mini-batch or one-row gradient descent."""

import math
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.extmath import row_norms
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.core.arrays import Array, Floats
from foldwise.core.errors import InputError, check_choice, quoted
from foldwise.core.inputs import check_count, frozen
from foldwise.core.jit import kernel

# The factor on the learning rate, given the epochs done. None depends on the epochs still to come,
# so a short run is the start of a longer one.
SCHEDULES: dict[str, Callable[[Floats, float], Floats]] = {
    "constant": lambda done, _decay: np.ones_like(done),
    "inverse": lambda done, decay: 1 / (1 + decay * done),
    "inverse_sqrt": lambda done, decay: 1 / np.sqrt(1 + decay * done),
    "exponential": lambda done, decay: np.exp(-decay * done),
    "step": lambda done, decay: 0.5 ** np.floor(decay * done),
}


@kernel
def _epoch(
    values: Floats, columns: Array | None, starts: Array, targets: Floats, order: Array,
    weights: Floats, intercepts: Floats, batch: int, rate: float, l2: float, logistic: bool,
) -> None:  # fmt: skip
    """One pass over the rows of a CSR matrix. `weights` has a row per output."""
    outputs = len(intercepts)
    errors = np.empty((batch, outputs))
    scale = 1.0  # Weight decay changes only this factor, so a step touches only the cells of its rows.
    for first in range(0, len(order), batch):
        size = min(batch, len(order) - first)
        for place in range(size):
            row, top, total = order[first + place], -np.inf, 0.0
            for output in range(outputs):
                dot = 0.0
                for cell in range(starts[row], starts[row + 1]):
                    column = cell - starts[row] if columns is None else columns[np.uint64(cell)]
                    dot += values[np.uint64(cell)] * weights[output, np.uint64(column)]
                errors[place, output] = scale * dot + intercepts[output]
                top = max(top, errors[place, output])
            if logistic and outputs == 1:
                errors[place, 0] = 1 / (1 + math.exp(-top))
            elif logistic:
                for output in range(outputs):
                    errors[place, output] = math.exp(errors[place, output] - top)
                    total += errors[place, output]
                for output in range(outputs):
                    errors[place, output] /= total
        for place in range(size):
            row = order[first + place]
            for output in range(outputs):
                # A short last batch takes a short step, so that every row weighs the same.
                step = rate / batch * (errors[place, output] - targets[row, output])
                intercepts[output] -= step
                step /= scale
                for cell in range(starts[row], starts[row + 1]):
                    column = cell - starts[row] if columns is None else columns[np.uint64(cell)]
                    weights[output, np.uint64(column)] -= step * values[np.uint64(cell)]
        scale /= 1 + rate * l2 * size / batch
        if scale < 1e-9:
            weights *= scale
            scale = 1.0
    weights *= scale


class _Descent(BaseEstimator):
    """Minimises the mean loss + l2/2·|w|² + l1·|w|₁. Scale the features first.

    batch_size:     rows per step; None for all of them
    learning_rate:  the first step's size; "auto" derives a stable one from the features and the batch size
    schedule:       constant, inverse, inverse_sqrt, exponential, or step (halved every 1/decay epochs)
    """

    coef_: Any
    intercept_: Any

    def __init__(
        self,
        *,
        batch_size: int | None = 32,
        epochs: int = 100,
        learning_rate: float | str = "auto",
        schedule: str = "inverse",
        decay: float = 0.1,
        l2: float = 1e-4,
        l1: float = 0.0,
        random_state: Any = None,
    ) -> None:
        self.batch_size = batch_size
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.decay = decay
        self.l2 = l2
        self.l1 = l1
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _rates(self, X: Any, batch: int, curvature: float) -> Floats:
        check_choice("schedule", self.schedule, SCHEDULES)
        first = _stable_rate(X, batch) / curvature if self.learning_rate == "auto" else self.learning_rate
        for name, value in (
            ("learning_rate", first),
            ("decay", self.decay),
            ("l2", self.l2),
            ("l1", self.l1),
        ):
            if isinstance(value, str) or not 0 <= value < math.inf:
                raise InputError(f"{name} must be a number, 0 or more; got {quoted(value)}.")
        done = np.arange(check_count(self.epochs, "epochs"), dtype=np.float64)
        return float(first) * SCHEDULES[self.schedule](done, self.decay)

    def _descend(self, X: Any, targets: Floats, start: Floats, curvature: float) -> Self:
        """`curvature` bounds the loss's second derivative; `start` holds the first intercepts."""
        rows = X.shape[0]
        batch = rows if self.batch_size is None else min(check_count(self.batch_size, "batch_size"), rows)
        self.rates_ = self._rates(X, batch, curvature)
        matrix = _compressed(X)
        targets = frozen(targets)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        weights = np.zeros((len(start), X.shape[1]))
        intercepts = start.copy()
        order = np.arange(rows)
        self.coef_path_ = np.empty((self.epochs, *weights.shape))
        self.intercept_path_ = np.empty((self.epochs, len(start)))
        logistic = isinstance(self, ClassifierMixin)
        for epoch, rate in enumerate(self.rates_.tolist()):
            if batch < rows:
                rng.shuffle(order)
            _epoch(*matrix, targets, order, weights, intercepts, batch, rate, float(self.l2), logistic)
            if self.l1:  # The epoch's L1 steps are taken together, which leaves exact zeros.
                pull = rate * self.l1 * rows / batch / (1 + rate * self.l2)
                weights -= weights.clip(-pull, pull)
            if not np.abs(weights).max() < 1e100:
                raise InputError(
                    f"Gradient descent diverged in epoch {epoch + 1:,}. Lower learning_rate, or scale the features."
                )
            self.coef_path_[epoch], self.intercept_path_[epoch] = weights, intercepts
        self.coef_, self.intercept_ = (weights, intercepts) if logistic else (weights[0], intercepts[0])
        return self

    def _outputs(self, X: Any, last_only: bool = False) -> Iterator[Floats]:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        for epoch in [-1] if last_only else range(len(self.coef_path_)):
            yield X @ self.coef_path_[epoch].T + self.intercept_path_[epoch]


def _compressed(X: Any) -> tuple[Floats, Array | None, Array]:
    """The values, columns and row starts of a CSR matrix. A dense one needs no columns."""
    if sparse.issparse(X):
        return frozen(X.data), frozen(X.indices.astype(np.uint32)), frozen(X.indptr.astype(np.int64))
    return frozen(X.ravel()), None, frozen(X.shape[1] * np.arange(len(X) + 1))


def _stable_rate(X: Any, batch: int) -> float:
    """One over a batch's curvature, which runs from the longest row's (one row) to the whole table's (all)."""
    rows = X.shape[0]
    longest = float(row_norms(X, squared=True).max()) + 1
    vector = np.random.default_rng(0).normal(size=X.shape[1] + 1)
    whole = 1.0
    for _ in range(12):  # Power iteration; the last entry stands for the intercept.
        image = X @ vector[:-1] + vector[-1]
        vector = np.append(image @ X, image.sum()) / rows
        whole = float(np.linalg.norm(vector))
        vector /= whole
    sampled = (rows - batch) / (batch * max(rows - 1, 1))
    # Sampling noise never dies down at the largest stable step, so its share is weighted up.
    return 1 / ((1 - sampled) * whole + 4 * sampled * longest)


class DescentRegressor(RegressorMixin, _Descent):
    """Least squares by gradient descent, which keeps the model of every epoch.

    The loss is half the squared error. The hyperparameters are those of `DescentClassifier`.

    >>> from foldwise.learners.descent import DescentRegressor
    >>> X = np.linspace(-1, 1, 50)[:, None]
    >>> DescentRegressor(random_state=0).fit(X, 2 * X[:, 0]).predict([[0.5]]).round(1)
    array([1.])
    """

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=True)
        targets = y.astype(np.float64)[:, None]
        return self._descend(X, targets, targets.mean(axis=0), curvature=1)

    def predict(self, X: Any) -> Floats:
        return next(self._outputs(X, last_only=True))[:, 0]

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        """The predictions after each epoch."""
        return (outputs[:, 0] for outputs in self._outputs(X))


class DescentClassifier(ClassifierMixin, _Descent):
    """Logistic regression by gradient descent, which keeps the model of every epoch.

    Args:
        batch_size: Rows in each step; None for all.
        epochs: Passes over the rows.
        learning_rate: The first step's size; "auto" finds a stable one.
        schedule: How the rate falls: "constant", "inverse", "inverse_sqrt", "exponential" or "step".
        decay: How fast the rate falls.
        l2, l1: Regularisation: l2/2·‖w‖² + l1·‖w‖₁ is added to the mean loss.
        random_state: Decides the order of the rows.

    >>> from foldwise.learners.descent import DescentClassifier
    >>> X = np.linspace(-1, 1, 50)[:, None]
    >>> DescentClassifier(random_state=0).fit(X, X[:, 0] > 0).predict([[-0.5], [0.5]])
    array([False,  True])
    """

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The target has only one class.")
        binary = len(self.classes_) == 2
        targets = (codes[:, None] == np.arange(binary, len(self.classes_))).astype(np.float64)
        return self._descend(X, targets, np.zeros(targets.shape[1]), curvature=0.25 if binary else 0.5)

    def predict_proba(self, X: Any) -> Floats:
        return _probabilities(next(self._outputs(X, last_only=True)))

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """The probabilities after each epoch."""
        return map(_probabilities, self._outputs(X))

    def staged_predict(self, X: Any) -> Iterator[Array]:
        return (self.classes_[stage.argmax(axis=1)] for stage in self.staged_predict_proba(X))


def _probabilities(outputs: Floats) -> Floats:
    return (
        special.expit(np.hstack([-outputs, outputs]))
        if outputs.shape[1] == 1
        else special.softmax(outputs, axis=1)
    )
