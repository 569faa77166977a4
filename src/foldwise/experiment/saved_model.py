"""The winner, fitted on all rows: how it takes new rows, and what a run folder records of it."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import sklearn

from foldwise.core.arrays import Floats, Label
from foldwise.core.errors import InputError, listed
from foldwise.core.estimate import plain
from foldwise.core.inputs import library_of
from foldwise.core.predictions import Predictions
from foldwise.core.sentences import sentence_rows
from foldwise.experiment.decisions import CostSensitive
from foldwise.experiment.levels import respelt
from foldwise.experiment.model_file import load_estimator
from foldwise.experiment.scoring import class_probabilities
from foldwise.learners import columns as read
from foldwise.learners.boosters import booster_library
from foldwise.learners.preprocessing import takes_raw_table
from foldwise.learners.schema import FEW_LEVELS, Feature, schema_from_json

_LIKE_MISSING = ("?", "na", "n/a", "nan", "null")
_MOST_LEVELS = 10_000


@dataclass(frozen=True)
class FinalModel:
    """The winner, tuned and fitted on all rows.

    Attributes:
        fitted: The learner as it was fitted. `estimator` adds the threshold or costs to it.
        learner: Its name.
        setting: The hyperparameters that tuning chose.
        classes: In the order of `predict_proba`'s columns; none for regression.
        positive: The index of the positive class.
        threshold: The score from which the positive class is predicted, if it was tuned to costs.
        costs: The matrix cost[true, predicted].
        columns: Each needed column's kind: number, date or text.
        container: What the learner takes: any table, an array, sentences, or one library's frame.
        spellings: From a file's trimmed cell to the level that training saw, where reading the file would
            change it: " Private", or "NA" for Namibia.
        levels: Those of each category.
        categories: Those of each column that had pandas' categorical type.
    """

    fitted: Any
    learner: str
    setting: dict[str, Any]
    classes: tuple[Label, ...]
    positive: int | None
    threshold: float | None
    costs: Floats | None
    columns: dict[str, str]
    container: str
    spellings: dict[str, dict[str, str]]
    levels: dict[str, list[str]]
    categories: dict[str, list[Any]]

    def _respelt(self, X: Any) -> Any:
        if not self.levels or not read.has_names(X):
            return X
        given = read.columns_of(X)
        thinned = {f.name for f in _categories(self.fitted) if f.least > 1 and len(f.levels) <= FEW_LEVELS}
        found = {
            name: respelt(read.as_series(name, given[name]), levels, mostly_rare=name in thinned)
            for name, levels in self.levels.items()
            if name in given
        }
        changed = {name: column for name, column in found.items() if column is not None}
        return given | changed if changed else X

    def _arranged(self, X: Any) -> Any:
        if getattr(X, "shape", ())[:1] == (0,):
            raise InputError("There are no rows to predict.")
        X = self._respelt(X)
        if self.container == "table" or not self.columns or not read.has_names(X):
            return X
        given = read.columns_of(X)
        if absent := [name for name in self.columns if name not in given]:
            raise InputError(f"The model needs {listed(absent)}, but the columns are {listed(given, 20)}.")
        if library_of(X) == self.container == "pandas":
            labels = {str(name): name for name in X.columns}
            return self._categorised(X[[labels[name] for name in self.columns]])
        if library_of(X) == self.container:
            return X.select(list(self.columns))
        frame = pl.DataFrame([read.as_series(name, given[name]) for name in self.columns])
        if self.container != "pandas":
            return frame.to_arrow() if self.container == "pyarrow" else frame
        import pandas

        return self._categorised(pandas.DataFrame({column.name: column.to_numpy() for column in frame}))

    def _categorised(self, frame: Any) -> Any:
        """With the categorical columns of training, by whose types boosters know them."""
        if not self.categories:
            return frame
        import pandas

        last_step = self.fitted.steps[-1][1] if hasattr(self.fitted, "steps") else self.fitted
        refuses_unseen = booster_library(getattr(last_step, "estimator", last_step)) == "xgboost"
        frame = frame.copy()
        for label in frame.columns:
            if known := self.categories.get(str(label)):
                values = frame[label].astype(object)
                unseen = [] if refuses_unseen else values.dropna().unique().tolist()
                if type(known[0]) is int:  # A file's numbers are floats, which CatBoost refuses.
                    unseen = [int(value) for value in unseen]
                levels = pandas.Index(list(dict.fromkeys(known + unseen)))
                frame[label] = pandas.Categorical.from_codes(levels.get_indexer(values), levels)
        return frame

    @property
    def _rule(self) -> CostSensitive:
        return CostSensitive(self.fitted, self.classes, self.positive, self.threshold, self.costs)

    @cached_property
    def estimator(self) -> Any:
        """The scikit-learn object, which predicts as this model does."""
        return self.fitted if self.threshold is None and self.costs is None else self._rule.applied()

    def _predictions(self, X: Any) -> Predictions:
        return self._rule.predictions(self.fitted, self._arranged(X))

    def predict(self, X: Any) -> Any:
        if self.container == "sentences":
            return [list(tags) for tags in self.fitted.predict(sentence_rows(X, "the words")[0])]
        if not self.classes:
            return np.ravel(self.fitted.predict(self._arranged(X)))
        return np.array(self.classes)[self._predictions(X).output("labels")]

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes`."""
        if not self.classes or not hasattr(self.fitted, "predict_proba"):
            raise InputError(f"The learner {self.learner!r} gives no probabilities.")
        return class_probabilities(self._predictions(X))

    def predict_frame(self, X: Any) -> pl.DataFrame:
        """`prediction`, then `p_<class>` for each class if there are probabilities, or else a binary `score`."""
        if self.container == "sentences":
            sentences = pl.DataFrame(
                {"word": sentence_rows(X, "the words")[0], "prediction": self.predict(X)}
            )
            return sentences.with_row_index("sentence", 1).explode("word", "prediction").drop_nulls()
        if not self.classes:
            return pl.DataFrame({"prediction": self.predict(X)})
        rows = self._predictions(X)
        columns = {"prediction": np.array(self.classes)[rows.output("labels")]}
        if rows.probabilities is not None:
            columns |= {f"p_{c}": p for c, p in zip(self.classes, class_probabilities(rows).T, strict=True)}
        elif rows.scores is not None and rows.scores.ndim == 1:
            columns["score"] = rows.scores
        return pl.DataFrame(columns)

    def describe(self) -> dict[str, Any]:
        """The manifest's entry: everything but the estimator."""
        described = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        return plain(described | {"scikit-learn": sklearn.__version__})


def needed_columns(estimator: Any, X: Any) -> tuple[dict[str, str], str, dict[str, Any], dict[str, Any]]:
    """A FinalModel's `columns`, `container`, `spellings` and `levels`."""
    if takes_raw_table(estimator):
        features = schema_from_json(estimator[0].schema).features if read.has_names(X) else []
        kinds: dict[str, str] = {f.name: f.kind if f.kind in ("number", "date") else "text" for f in features}
        levels = _catalogue_levels(estimator) if features else {}
        return kinds, "table", _spellings(levels), levels
    if not read.has_names(X):
        return {}, "array", {}, {}
    kinds = {}
    levels = {}
    for name, column in read.columns_of(X).items():
        series = read.as_series(name, np.asarray(column) if library_of(X) == "pandas" else column)
        is_number = series.dtype.is_numeric() or series.dtype == pl.Boolean
        kinds[name] = "number" if is_number else "date" if series.dtype.is_temporal() else "text"
        if series.dtype in (pl.String, pl.Categorical, pl.Enum) and series.n_unique() <= _MOST_LEVELS:
            levels[name] = series.drop_nulls().unique().cast(pl.String).sort().to_list()
    # Values that hardly repeat are words or ids, and new rows will have others.
    categories = {name: values for name, values in levels.items() if 2 * len(values) <= len(series)}
    return kinds, library_of(X), _spellings(levels), categories


def pandas_categories(X: Any) -> dict[str, list[Any]]:
    """A FinalModel's `categories`. Intervals and dates are left out, as JSON cannot hold them."""
    columns = read.columns_of(X) if library_of(X) == "pandas" and read.has_names(X) else {}
    levels = {name: column.cat.categories for name, column in columns.items() if column.dtype == "category"}
    plain_kinds = ("string", "integer", "floating", "boolean")
    return {name: index.tolist() for name, index in levels.items() if index.inferred_type in plain_kinds}


def _categories(estimator: Any) -> list[Feature]:
    features = schema_from_json(estimator[0].schema).features if takes_raw_table(estimator) else []
    return [feature for feature in features if feature.kind == "category"]


def _catalogue_levels(estimator: Any) -> dict[str, list[str]]:
    return {feature.name: feature.levels for feature in _categories(estimator)}


def _spellings(levels: dict[str, list[str]]) -> dict[str, dict[str, str]]:
    odd = {
        name: {v.strip(): v for v in values if v != v.strip() or v.lower().strip("#<>") in _LIKE_MISSING}
        for name, values in levels.items()
    }
    return {name: spellings for name, spellings in odd.items() if spellings}


def load_model(path: Path, entry: dict[str, Any], trust: Collection[str] = ()) -> FinalModel:
    estimator = load_estimator(path, entry.get("sha256"), entry["scikit-learn"], trust)
    # The first release stored neither.
    entry = {"levels": _catalogue_levels(estimator), "categories": {}} | entry
    stored = {field.name: entry[field.name] for field in fields(FinalModel)[1:]}
    stored["classes"] = tuple(entry["classes"])
    stored["costs"] = None if entry["costs"] is None else np.array(entry["costs"])
    return FinalModel(estimator, **stored)
