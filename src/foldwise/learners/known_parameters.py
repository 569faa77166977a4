"""The hyperparameters under which each shortcut is known to give what a plain fit gives.

Any other must be at its default, so that a synonym, or a library's new option, leads to plain fits.
"""

import inspect
from collections.abc import Mapping
from functools import cache
from typing import Any

from foldwise.core.inputs import library_of

_ANY_MODEL = "random_state n_jobs verbose class_weight warm_start"
_TREE = """criterion splitter max_depth max_features max_leaf_nodes min_samples_leaf min_samples_split
    min_weight_fraction_leaf min_impurity_decrease ccp_alpha"""
_BOOSTING = "loss learning_rate n_iter_no_change validation_fraction tol"
_LINEAR = "alpha fit_intercept tol max_iter"
_FOREST = f"{_TREE} n_estimators bootstrap max_samples monotonic_cst"
# By the class's name without "Classifier" or "Regressor".
_KNOWN = {
    "foldwise.Descent": "epochs batch_size learning_rate schedule decay l1 l2",
    "foldwise.EpochByEpoch": "epochs estimator",
    "lightgbm.LGBM": """n_estimators learning_rate objective num_leaves max_depth max_bin min_child_samples
        min_data_in_leaf min_child_weight min_split_gain subsample subsample_freq subsample_for_bin
        bagging_fraction bagging_freq colsample_bytree feature_fraction reg_alpha reg_lambda lambda_l1 lambda_l2
        is_unbalance scale_pos_weight importance_type verbosity seed num_threads deterministic""",
    "sklearn.AdaBoost": "n_estimators estimator learning_rate loss",
    "sklearn.Bagging": "n_estimators estimator max_samples max_features bootstrap bootstrap_features",
    "sklearn.DecisionTree": _TREE,
    "sklearn.ElasticNet": f"{_LINEAR} l1_ratio positive precompute selection",
    "sklearn.ExtraTrees": _FOREST,
    "sklearn.GradientBoosting": f"{_TREE} {_BOOSTING} n_estimators subsample alpha",
    "sklearn.HistGradientBoosting": f"""{_TREE} {_BOOSTING} max_iter early_stopping scoring l2_regularization
        max_bins quantile categorical_features monotonic_cst interaction_cst""",
    "sklearn.KNeighbors": "n_neighbors weights algorithm leaf_size metric metric_params p",
    "sklearn.Lasso": f"{_LINEAR} positive precompute selection",
    "sklearn.LinearRegression": "fit_intercept tol copy_X",
    "sklearn.LogisticRegression": f"{_LINEAR} C l1_ratio penalty solver",
    "sklearn.RandomForest": _FOREST,
    "sklearn.Ridge": f"{_LINEAR} solver copy_X",
}


def class_name(estimator: Any) -> str:
    """'sklearn.Ridge'. A subclass has another name, since it may fit in another way."""
    return f"{library_of(estimator)}.{type(estimator).__name__}"


@cache
def _signature(kind: type) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(kind).parameters


def shortcut_family(estimator: Any) -> str | None:
    """'sklearn.KNeighbors' for either such model, if a shortcut may stand in for it as it is set."""
    family = class_name(estimator).removesuffix("Classifier").removesuffix("Regressor")
    if family not in _KNOWN:
        return None
    known = f"{_ANY_MODEL} {_KNOWN[family]}".split()
    signature = _signature(type(estimator))  # type: ignore[arg-type]
    for name, value in estimator.get_params(deep=False).items():
        if name not in known and (name not in signature or repr(value) != repr(signature[name].default)):
            return None
    return family
