"""The shapes that results have in Python, scikit-learn's among them, as columns for the one table reader."""

import re
from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from foldwise.core.errors import InputError
from foldwise.core.inputs import library_of, named_columns
from foldwise.stats.midranks import matrix_columns

# A column of `cv_results_`, with its split's number and its metric.
SEARCH_SCORE = re.compile(r"split(\d+)_test_(.+)")


def as_readable(results: Any) -> Any:
    """A path or a dict of columns."""
    if isinstance(results, str | PathLike):
        return results
    if isinstance(results, list | tuple) and results and all(isinstance(row, Mapping) for row in results):
        return _from_records(results)
    if isinstance(results, np.ndarray | list | tuple):
        return matrix_columns(results)
    columns = named_columns(results, "the table")
    indexes = [column.index for column in columns.values() if library_of(column) == "pandas"]
    if indexes and len(indexes) == len(columns) and all(index.equals(indexes[0]) for index in indexes):
        return _index_columns(indexes[0]) | columns
    if columns and all(hasattr(column, "items") for column in columns.values()):
        # Each model maps data sets to scores, so they are paired by name.
        records = [
            {"dataset": str(dataset), "model": model, "score": score}
            for model, column in columns.items()
            for dataset, score in column.items()
        ]
        return _from_records(records)
    return columns


def _from_records(records: Any) -> dict[str, Any]:
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}


def _index_columns(index: Any) -> dict[str, Any]:
    if index.nlevels == 1 and index.name is None and index.dtype.kind in "iu":
        return {}
    return {
        str(name or f"index {level + 1}"): index.get_level_values(level).to_numpy()
        for level, name in enumerate(index.names)
    }


def from_scikit_learn(results: Any) -> dict[str, Any] | None:
    """The columns of a fitted search, of its `cv_results_`, or of `cross_validate` results by model."""
    if hasattr(results, "cv_results_"):
        return _from_search(results)
    if hasattr(results, "fit"):
        raise InputError("This estimator has no cv_results_. Fit the search first.")
    if not hasattr(results, "keys"):
        return None
    if "params" in results and any(SEARCH_SCORE.fullmatch(str(name)) for name in results):
        return {**results, "params": [str(setting) for setting in results["params"]]}
    if len(results) and all(isinstance(run, Mapping) and "fit_time" in run for _, run in results.items()):
        records = [
            {"model": model}
            | {
                f"split{split}_{name}": score
                for name, scores in run.items()
                if name.startswith("test_")
                for split, score in enumerate(scores)
            }
            for model, run in results.items()
        ]
        if len({len(run["fit_time"]) for run in results.values()}) > 1:
            raise InputError("These results have different numbers of splits. Use one cv= for all models.")
        return _from_records(records)
    return None


def _from_search(search: Any) -> dict[str, Any]:
    """A long table. The splitter tells repeats from folds, which `cv_results_` does not."""
    is_k_fold = re.search("NoneType|int|KFold|LeaveOne", type(search.cv).__name__)
    folds = search.n_splits_ // getattr(search.cv, "n_repeats", 1) if is_k_fold else 1
    runs, numbers = np.divmod(np.arange(search.n_splits_), folds)
    models = [str(setting) for setting in search.cv_results_["params"]]
    columns = {
        "run": runs.repeat(len(models)),
        "fold": numbers.repeat(len(models)),
        "model": models * len(runs),
    }
    scores: dict[str, list[float]] = {}
    for name, values in search.cv_results_.items():
        if found := SEARCH_SCORE.fullmatch(name):
            scores.setdefault(found[2], []).extend(values)
    return columns | scores
