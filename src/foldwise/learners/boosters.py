"""Where XGBoost, LightGBM and CatBoost depart from scikit-learn's conventions. None of them is imported."""

import inspect
from collections.abc import Collection
from copy import copy
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from foldwise.core.errors import InputError
from foldwise.core.inputs import library_of

# Each library's parameter for the number of trees.
_LENGTH = {"xgboost": "n_estimators", "lightgbm": "n_estimators", "catboost": "iterations"}
# Synonyms, of which each library knows some.
_SEEDS = ("random_state", "random_seed", "seed")
_THREADS = ("n_jobs", "nthread", "nthreads", "num_thread", "num_threads", "thread_count")
_VERBOSITY = ("verbose", "verbosity", "silent", "logging_level")
_COLUMN_ROLES = ("cat_features", "text_features", "embedding_features")
_PATIENCE = ("early_stopping_rounds", "early_stopping_round", "early_stopping", "n_iter_no_change", "od_wait")


def booster_library(estimator: Any) -> str | None:
    """The library of a booster, or of a subclass of one."""
    packages = (kind.__module__.partition(".")[0] for kind in type(estimator).__mro__)
    return next((package for package in packages if package in _LENGTH), None)


def unfitted(value: Any) -> Any:
    """scikit-learn's `clone`, which refuses a CatBoost model that holds a list, such as `cat_features`."""
    if booster_library(value) == "catboost":
        return type(value)(**value.get_params())
    if isinstance(value, Pipeline) and booster_library(value.steps[-1][1]) == "catboost":
        steps = [(name, unfitted(step)) for name, step in value.steps]
        return copy(value).set_params(steps=steps)
    if type(value) is dict:
        return {name: unfitted(item) for name, item in value.items()}
    return clone(value, safe=False)


def unlisted_parameters(estimator: Any) -> Collection[str]:
    """CatBoost's `get_params` lists only those that were set."""
    return inspect.signature(type(estimator)).parameters if booster_library(estimator) == "catboost" else ()


def booster_settings(booster: Any, seed: int) -> dict[str, Any]:
    """One thread; and, unless the user has chosen otherwise, a seed, no log and no files."""
    library = booster_library(booster)
    given = {name for name, value in booster.get_params().items() if value is not None}
    settings: dict[str, Any] = dict.fromkeys(given.intersection(_THREADS), 1)
    settings["thread_count" if library == "catboost" else "n_jobs"] = 1
    if given.isdisjoint(_SEEDS):
        settings["random_state"] = seed
    if given.isdisjoint(_VERBOSITY) and library != "xgboost":
        settings["verbose"] = -1 if library == "lightgbm" else False
    if library == "catboost" and given.isdisjoint(("allow_writing_files", "train_dir")):
        settings["allow_writing_files"] = False
    return settings


def ready_booster(model: Any, X: Any) -> None:
    """Refuse early stopping, and declare a frame's categorical columns. A subclass may see to both itself."""
    library = library_of(model)
    if library not in _LENGTH:
        return
    given = model.get_params()
    stops = [name for name in _PATIENCE if (given.get(name) or 0) > 0]
    if stops and not given.get("eval_fraction"):
        raise InputError(
            f"{stops[0]} needs a validation set, and the test rows may not serve as one. Remove it, and tune "
            f"the length instead: fw.Learner(model, {{{_LENGTH[library]!r}: [100, 300, 1000]}})."
        )
    kinds = X.dtypes.items() if hasattr(X, "iloc") else ()
    categorical = [name for name, kind in kinds if kind.kind == "O"]
    if categorical and library == "xgboost":
        model.set_params(enable_categorical=True)
    if categorical and library == "catboost" and given.keys().isdisjoint(_COLUMN_ROLES):
        model.set_params(cat_features=tuple(categorical))
