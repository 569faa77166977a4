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
from foldwise.core.inputs import as_numbers, check_count, check_number

# A model's weight is proportional to exp(slope × its value).
_SLOPES = {"aic": -0.5, "aicc": -0.5, "bic": -0.5, "mdl": -math.log(2), "log_evidence": 1.0}
_NO_EVIDENCE = Undefined("the evidence needs a prior, and a log-likelihood has none")


def _penalised(log_likelihood: float, parameters: float, price: float) -> float:
    fit = check_number(log_likelihood, "The log-likelihood")
    return price * check_number(parameters, "The number of parameters", 0) - 2 * fit


def aic(log_likelihood: float, parameters: float) -> float:
    """Akaike's information criterion: 2k − 2 ln L. Lower is better.

    Args:
        log_likelihood: ln L of the fitted model.
        parameters: k, the number of fitted parameters. A Gaussian's variance counts as one.

    >>> fw.theory.aic(-120.0, parameters=4)
    248.0
    """
    return _penalised(log_likelihood, parameters, 2)


def aicc(log_likelihood: float, parameters: float, rows: int) -> float:
    """AIC corrected for few rows: AIC + 2k(k + 1) / (n − k − 1). It is undefined unless n > k + 1.

    Args:
        log_likelihood, parameters: As for `aic`.
        rows: n, the number of rows.

    >>> fw.theory.aicc(-120.0, parameters=4, rows=25)
    250.0
    """
    value = aic(log_likelihood, parameters)
    spare = check_count(rows, "rows") - parameters - 1
    if spare <= 0:
        return Undefined(f"AICc with {parameters:g} parameters needs more than {parameters + 1:g} rows")
    return value + 2 * parameters * (parameters + 1) / spare


def bic(log_likelihood: float, parameters: float, rows: int) -> float:
    """The Bayesian information criterion: k ln n − 2 ln L. Lower is better.

    Args:
        log_likelihood, parameters: As for `aic`.
        rows: n, the number of rows.

    >>> round(fw.theory.bic(-120.0, parameters=4, rows=100), 2)
    258.42
    """
    return _penalised(log_likelihood, parameters, math.log(check_count(rows, "rows")))


def mdl(log_likelihood: float, parameters: float, rows: int, model_bits: float = 0.0) -> float:
    """The description length in bits: the model, with each parameter to a precision of 1/√n, then the data.

    Args:
        log_likelihood, parameters, rows: As for `bic`.
        model_bits: The cost of naming the model, such as which features it uses.

    >>> round(fw.theory.mdl(-120.0, parameters=4, rows=100), 2)
    186.41
    """
    bits = bic(log_likelihood, parameters, rows) / (2 * math.log(2))
    return bits + check_number(model_bits, "model_bits", 0)


@overload
def weights(values: Mapping[str, float], criterion: str = "aic") -> dict[str, float]: ...
@overload
def weights(values: ArrayLike, criterion: str = "aic") -> Floats: ...
def weights(values: Any, criterion: str = "aic") -> Any:
    """Each candidate's share of the support, such as Akaike's weights. An undefined value stays NaN.

    Args:
        values: Each candidate's value of the criterion, as a dict or a list.
        criterion: "aic", "aicc", "bic", "mdl" or "log_evidence".

    >>> fw.theory.weights([100.0, 102.0]).round(3)
    array([0.731, 0.269])
    """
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
    """Every information criterion of one fitted model, as `criteria` returns them.

    Attributes:
        log_likelihood: ln L.
        parameters: The number of parameters; for a regularised model, the effective number.
        rows: The number of rows.
        log_evidence: The log of the marginal likelihood, or `Undefined`.
        of: What the likelihood is a probability of. Only likelihoods of the same thing can be compared.

    >>> fw.theory.Criteria(log_likelihood=-120.0, parameters=4, rows=25).aicc
    250.0
    """

    log_likelihood: float
    parameters: float
    rows: int
    log_evidence: float = _NO_EVIDENCE
    of: str = "the data"

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return aic(self.log_likelihood, self.parameters)

    @property
    def aicc(self) -> float:
        """AIC corrected for few rows."""
        return aicc(self.log_likelihood, self.parameters, self.rows)

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return bic(self.log_likelihood, self.parameters, self.rows)

    @property
    def mdl(self) -> float:
        """The description length in bits."""
        return mdl(self.log_likelihood, self.parameters, self.rows)

    def to_dict(self) -> dict[str, Any]:
        """The inputs and every criterion in JSON's types."""
        return plain(
            {name: getattr(self, name) for name in ("log_likelihood", "parameters", "rows", *_SLOPES)}
        )

    def __str__(self) -> str:
        values = {"AIC": self.aic, "AICc": self.aicc, "BIC": self.bic, "MDL (bits)": self.mdl}
        shown = ", ".join(f"{name} {value:,.2f}" for name, value in values.items() if not math.isnan(value))
        return f"{shown}; log-likelihood {self.log_likelihood:,.2f}, {self.parameters:.4g} parameters, {self.rows:,} rows"
