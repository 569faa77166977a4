"""Tests and intervals on plain numbers. Nothing here fits a model."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foldwise.stats.adjust import holm as holm
    from foldwise.stats.bayesian import Posterior as Posterior
    from foldwise.stats.bayesian import bayesian_signed_rank as bayesian_signed_rank
    from foldwise.stats.bayesian import bayesian_t as bayesian_t
    from foldwise.stats.binomial import binomial_test as binomial_test
    from foldwise.stats.conservative_z import conservative_z as conservative_z
    from foldwise.stats.delong import delong as delong
    from foldwise.stats.five_by_two import five_by_two_f as five_by_two_f
    from foldwise.stats.five_by_two import five_by_two_t as five_by_two_t
    from foldwise.stats.folds import default_design as default_design
    from foldwise.stats.folds import fold_interval as fold_interval
    from foldwise.stats.folds import fold_test as fold_test
    from foldwise.stats.friedman import cochran_q as cochran_q
    from foldwise.stats.friedman import friedman as friedman
    from foldwise.stats.friedman import iman_davenport as iman_davenport
    from foldwise.stats.intervals import clopper_pearson as clopper_pearson
    from foldwise.stats.intervals import wilson as wilson
    from foldwise.stats.mcnemar import Agreement as Agreement
    from foldwise.stats.mcnemar import agreement as agreement
    from foldwise.stats.mcnemar import mcnemar as mcnemar
    from foldwise.stats.midranks import mean_ranks as mean_ranks
    from foldwise.stats.nemenyi import bonferroni_dunn as bonferroni_dunn
    from foldwise.stats.nemenyi import critical_difference as critical_difference
    from foldwise.stats.nemenyi import critical_q as critical_q
    from foldwise.stats.nemenyi import nemenyi as nemenyi
    from foldwise.stats.nemenyi import rank_z as rank_z
    from foldwise.stats.optimism import bootstrap_error as bootstrap_error
    from foldwise.stats.optimism import no_information_rate as no_information_rate
    from foldwise.stats.optimism import point632 as point632
    from foldwise.stats.permutation import permutation_test as permutation_test
    from foldwise.stats.result import TestResult as TestResult
    from foldwise.stats.sign import sign_test as sign_test
    from foldwise.stats.ttests import corrected_t as corrected_t
    from foldwise.stats.ttests import one_sample_t as one_sample_t
    from foldwise.stats.ttests import paired_t as paired_t
    from foldwise.stats.wilcoxon import wilcoxon as wilcoxon

# Names load on first use, so that importing one test does not load them all.
_EXPORTS = {
    "adjust": ["holm"],
    "bayesian": ["Posterior", "bayesian_signed_rank", "bayesian_t"],
    "binomial": ["binomial_test"],
    "conservative_z": ["conservative_z"],
    "delong": ["delong"],
    "five_by_two": ["five_by_two_f", "five_by_two_t"],
    "folds": ["default_design", "fold_interval", "fold_test"],
    "friedman": ["cochran_q", "friedman", "iman_davenport"],
    "intervals": ["clopper_pearson", "wilson"],
    "mcnemar": ["Agreement", "agreement", "mcnemar"],
    "midranks": ["mean_ranks"],
    "nemenyi": ["bonferroni_dunn", "critical_difference", "critical_q", "nemenyi", "rank_z"],
    "optimism": ["bootstrap_error", "no_information_rate", "point632"],
    "permutation": ["permutation_test"],
    "result": ["TestResult"],
    "sign": ["sign_test"],
    "ttests": ["corrected_t", "one_sample_t", "paired_t"],
    "wilcoxon": ["wilcoxon"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        setattr(self, name, getattr(import_module(f"{__name__}.{_HOMES[name]}"), name))
        return getattr(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the module `wilcoxon` binds that name here, which would hide the function.
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted(_HOMES)


sys.modules[__name__].__class__ = _Package
