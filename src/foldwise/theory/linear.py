"""The likelihood, effective parameters and evidence of linear and logistic models.

A penalty is read as a prior: L2 of strength λ is a Gaussian of precision λ. Without one, the evidence uses
Zellner's unit-information prior (g = n). Intercepts and the log of the noise have flat priors, which
shift every candidate's evidence alike.
"""

import math
from dataclasses import dataclass

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.errors import InputError
from foldwise.core.estimate import Undefined
from foldwise.core.limits import check_limit
from foldwise.theory.information import Criteria

_MOST_COEFFICIENTS = 5_000
_EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, slots=True)
class LinearFit:
    """`coefficients` has a row per output. `l2` is λ in: −log-likelihood (or RSS/2) + λ/2·|w|².

    With `sparse` (an L1 penalty, or a sign constraint) only the coefficients that are not zero are free.
    """

    design: Floats
    coefficients: Floats
    intercept: bool
    l2: float = 0.0
    sparse: bool = False

    def free(self) -> Array:
        free = self.coefficients != 0 if self.sparse else np.ones(self.coefficients.shape, np.bool_)
        check_limit(
            int(free.sum()), _MOST_COEFFICIENTS, "coefficients", "Use cross-validation for this model."
        )
        return free

    def centred(self, columns: Array) -> Floats:
        design = self.design[:, columns]
        if not self.intercept:
            return design
        design = design - design[0]  # A constant column becomes exactly zero.
        return design - design.mean(axis=0)

    def without_evidence(self) -> Undefined | None:
        if self.sparse:
            return Undefined("the evidence under an L1 penalty or a sign constraint has no closed form")
        return None if self.intercept else Undefined("the evidence is computed for models with an intercept")


def _rank(design: Floats) -> int:
    """The rank, whatever the units of the columns."""
    lengths = np.linalg.norm(design, axis=0)
    return int(np.linalg.matrix_rank(design[:, lengths > 0] / lengths[lengths > 0])) if lengths.any() else 0


def _shrunk(curvatures: Floats, l2: float) -> float:
    """The trace of the hat matrix: a direction counts as far as the data, not the penalty, fixes it."""
    return float(np.sum(curvatures / (curvatures + l2)))


def gaussian(fit: LinearFit, y: Floats, predicted: Floats, rank: int | None = None) -> Criteria:
    """`rank` is the rank at which the solver cut the design, if it says."""
    rows = len(y)
    rss = float(np.sum((y - predicted) ** 2))
    if rss <= rows * (100 * _EPSILON * np.abs(y).max()) ** 2:
        raise InputError("The model fits every row exactly, so its Gaussian likelihood is unbounded.")
    if rank is None:
        rank = _rank(fit.centred(fit.free()[0]))
    if fit.l2:
        curvatures = np.linalg.svd(fit.centred(fit.free()[0]), compute_uv=False)[:rank] ** 2
        slopes = _shrunk(curvatures, fit.l2)
        volume = np.log1p(curvatures / fit.l2).sum()
        misfit = rss + fit.l2 * np.sum(fit.coefficients**2)
    else:
        slopes, volume = rank, rank * math.log1p(rows)
        misfit = (rows * rss + np.sum((y - y.mean()) ** 2)) / (1 + rows)
    half = (rows - 1) / 2
    evidence = math.lgamma(half) - half * math.log(math.pi * misfit) - (math.log(rows) + float(volume)) / 2
    log_likelihood = -rows / 2 * (math.log(2 * math.pi * rss / rows) + 1)
    parameters = slopes + fit.intercept + 1
    return Criteria(log_likelihood, parameters, rows, fit.without_evidence() or evidence, "a numeric target")


def logistic(fit: LinearFit, codes: Array, probabilities: Floats) -> Criteria:
    """The evidence is Laplace's approximation."""
    rows, classes = probabilities.shape
    with np.errstate(divide="ignore"):
        log_likelihood = float(np.log(probabilities[np.arange(rows), codes]).sum())
    if math.isinf(log_likelihood):
        raise InputError("The model gives a row's true class probability 0. Was it fitted to these rows?")
    free = fit.free()
    used = np.asarray(free.any(axis=0))
    design = fit.centred(used)
    slopes, intercepts = _curvature(design, probabilities[:, -len(free) :], fit.intercept)
    kept = free[:, used].ravel()
    slopes = slopes[np.ix_(kept, kept)]
    if fit.sparse:
        rank = int(np.linalg.matrix_rank(slopes, hermitian=True)) if kept.any() else 0
    else:
        rank = _rank(design) * (classes - 1)
    w = fit.coefficients[free]
    if fit.l2:
        curvatures = np.linalg.eigvalsh(slopes)[::-1][:rank].clip(0)
        count = _shrunk(curvatures, fit.l2)
        cost = np.log1p(curvatures / fit.l2).sum() + fit.l2 * w @ w
    else:
        count = rank
        cost = rank * math.log1p(rows) + w @ slopes @ w / (1 + rows)
    evidence = (
        fit.without_evidence() or log_likelihood - float(cost + np.log(intercepts / (2 * math.pi)).sum()) / 2
    )
    return Criteria(log_likelihood, count + fit.intercept * (classes - 1), rows, evidence, "a class")


def _curvature(design: Floats, probabilities: Floats, intercept: bool) -> tuple[Floats, Floats]:
    """Fisher's information on the slopes once the intercepts are integrated out, and its eigenvalues on those."""
    outputs = probabilities.shape[1]
    design = np.column_stack([np.ones(len(design)), design])
    width = design.shape[1]
    information = np.empty((outputs, width, outputs, width))
    for a, b in zip(*np.triu_indices(outputs), strict=True):
        spread = probabilities[:, a] * ((a == b) - probabilities[:, b])
        information[a, :, b] = information[b, :, a] = design.T @ (design * spread[:, None])
    size = outputs * (width - 1)
    slopes = information[:, 1:, :, 1:].reshape(size, size)
    # Adding a constant to every class's intercept changes nothing, so one direction is dropped.
    values, vectors = (part[..., outputs > 1 :] for part in np.linalg.eigh(information[:, 0, :, 0]))
    values = values.clip(np.finfo(np.float64).tiny)
    if intercept:
        mixed = information[:, 1:, :, 0].reshape(size, outputs) @ vectors
        slopes = slopes - (mixed / values) @ mixed.T
    return slopes, values
