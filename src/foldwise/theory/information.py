"""Information criteria from a log-likelihood. Lower is better. `parameters` counts a Gaussian's variance."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, check_choice
from foldwise.core.estimate import Undefined, plain
from foldwise.core.inputs import as_numbers, check_count
from foldwise.theory.checks import check_number

# A model's weight is proportional to exp(slope × its value).
_SLOPES = {"aic": -0.5, "aicc": -0.5, "bic": -0.5, "mdl": -math.log(2), "log_evidence": 1.0}
_NO_EVIDENCE = Undefined("the evidence needs a prior, and a log-likelihood has none")


def _penalised(log_likelihood: float, parameters: float, price: float) -> float:
    fit = check_number(log_likelihood, "The log-likelihood")
    return price * check_number(parameters, "The number of parameters", 0) - 2 * fit


def aic(log_likelihood: float, parameters: float) -> float:
    """2k − 2 ln L."""
    return _penalised(log_likelihood, parameters, 2)


def aicc(log_likelihood: float, parameters: float, rows: int) -> float:
    """AIC + 2k(k + 1) / (n − k − 1), which is undefined unless n > k + 1."""
    value, spare = aic(log_likelihood, parameters), check_count(rows, "rows") - parameters - 1
    if spare <= 0:
        return Undefined(f"AICc with {parameters:g} parameters needs more than {parameters + 1:g} rows")
    return value + 2 * parameters * (parameters + 1) / spare


def bic(log_likelihood: float, parameters: float, rows: int) -> float:
    """k ln n − 2 ln L."""
    return _penalised(log_likelihood, parameters, math.log(check_count(rows, "rows")))


def mdl(log_likelihood: float, parameters: float, rows: int, model_bits: float = 0.0) -> float:
    """The bits of a two-part code: the model, with each parameter to a precision of 1/√n, then the data.

    `model_bits` is the cost of naming the model, such as which features it uses.
    """
    return check_number(model_bits, "model_bits", 0) + bic(log_likelihood, parameters, rows) / (
        2 * math.log(2)
    )


@overload
def weights(values: Mapping[str, float], criterion: str = "aic") -> dict[str, float]: ...
@overload
def weights(values: ArrayLike, criterion: str = "aic") -> Floats: ...
def weights(values: Any, criterion: str = "aic") -> Any:
    """Each candidate's share of the support, from its value of the criterion. An undefined value stays so."""
    check_choice("criterion", criterion, _SLOPES)
    if isinstance(values, Mapping):
        return dict(zip(values, weights(list(values.values()), criterion).tolist(), strict=True))
    logs = _SLOPES[criterion] * as_numbers(values, f"the values of {criterion}", missing_ok=True)
    if np.isnan(logs).all():
        raise InputError(f"No candidate has a value of {criterion}.")
    support = np.exp(logs - np.nanmax(logs))
    return support / np.nansum(support)


@dataclass(frozen=True, slots=True)
class Criteria:
    """Every criterion of one fitted model. For a penalised model, `parameters` is the effective number.

    `of` says what the likelihood is a probability of; only likelihoods of the same thing can be compared.
    """

    log_likelihood: float
    parameters: float
    rows: int
    log_evidence: float = _NO_EVIDENCE
    of: str = "the data"

    @property
    def aic(self) -> float:
        return aic(self.log_likelihood, self.parameters)

    @property
    def aicc(self) -> float:
        return aicc(self.log_likelihood, self.parameters, self.rows)

    @property
    def bic(self) -> float:
        return bic(self.log_likelihood, self.parameters, self.rows)

    @property
    def mdl(self) -> float:
        return mdl(self.log_likelihood, self.parameters, self.rows)

    def to_dict(self) -> dict[str, Any]:
        return plain(
            {name: getattr(self, name) for name in ("log_likelihood", "parameters", "rows", *_SLOPES)}
        )

    def __str__(self) -> str:
        values = {"AIC": self.aic, "AICc": self.aicc, "BIC": self.bic, "MDL (bits)": self.mdl}
        shown = ", ".join(f"{name} {value:,.2f}" for name, value in values.items() if not math.isnan(value))
        return f"{shown}; log-likelihood {self.log_likelihood:,.2f}, {self.parameters:.4g} parameters, {self.rows:,} rows"
