"""Information criteria, generalisation bounds and the bias-variance decomposition, on plain numbers."""

from foldwise.theory.bounds import (
    Guarantee,
    best_of,
    generalisation_bound,
    generalisation_gap,
    pac_sample_size,
)
from foldwise.theory.decomposition import Decomposition, decompose
from foldwise.theory.information import Criteria, aic, aicc, bic, mdl, weights
from foldwise.theory.models import criteria
from foldwise.theory.structural import structural_risk, vc_bound, vc_regression_risk

__all__ = [
    "Criteria",
    "Decomposition",
    "Guarantee",
    "aic",
    "aicc",
    "best_of",
    "bic",
    "criteria",
    "decompose",
    "generalisation_bound",
    "generalisation_gap",
    "mdl",
    "pac_sample_size",
    "structural_risk",
    "vc_bound",
    "vc_regression_risk",
    "weights",
]
