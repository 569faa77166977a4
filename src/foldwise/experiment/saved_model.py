"""The winner, fitted on all rows: how it predicts, and how it is stored without pickle."""

import warnings
import zipfile
from collections.abc import Collection
from dataclasses import dataclass, fields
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
from foldwise.experiment.failure import Failure
from foldwise.experiment.levels import respelt
from foldwise.experiment.outputs import ReadPredictions
from foldwise.experiment.scoring import class_probabilities, with_decisions
from foldwise.learners import columns as read
from foldwise.learners.preprocessing import takes_raw_table
from foldwise.learners.schema import schema_from_json
from foldwise.splits.splits import count_rows

# What the catalogue's models hold beyond the types that skops trusts. Each is data, and names no code to run.
TRUSTED = frozenset(
    {
        "foldwise.learners.descent.DescentClassifier",
        "foldwise.learners.descent.DescentRegressor",
        "foldwise.learners.fitting.WithClassCodes",
        "foldwise.learners.preprocessing.Encode",
        "foldwise.learners.preprocessing.Prepare",
        "foldwise.learners.seeding.ShuffledFolds",
        "foldwise.learners.taggers.HiddenMarkovTagger",
        "foldwise.learners.taggers.RandomFieldTagger",
        "numpy.dtype",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.metrics._dist_metrics.EuclideanDistance64",
        "sklearn.metrics._dist_metrics.ManhattanDistance64",
        "sklearn.neighbors._ball_tree.BallTree",
        "sklearn.neighbors._kd_tree.KDTree",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
        "sklearn.tree._tree.Tree",
    }
)
_LIKE_MISSING = ("?", "na", "n/a", "nan", "null")
_MOST_LEVELS = 10_000


@dataclass(frozen=True)
class Model:
    """`estimator` is the fitted scikit-learn object; `predict` adds the tuned threshold or costs to it.

    `columns` gives each needed column's kind (number, date or text), and `container` what the estimator takes:
    any table, or a pandas frame, a Polars frame, an array or sentences. `spellings` maps a file's trimmed cell to the level
    that training saw, where reading the file would change it: " Private", or "NA" for Namibia. `levels` are
    those of each category.
    """

    estimator: Any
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

    def _respelt(self, X: Any) -> Any:
        if not self.levels or not read.has_names(X):
            return X
        given = read.columns_of(X)
        found = {n: respelt(read.as_series(n, given[n]), self.levels[n]) for n in self.levels if n in given}
        changed = {name: column for name, column in found.items() if column is not None}
        return given | changed if changed else X

    def _arranged(self, X: Any) -> Any:
        X = self._respelt(X)
        if self.container == "table" or not self.columns or not read.has_names(X):
            return X
        given = read.columns_of(X)
        if absent := [name for name in self.columns if name not in given]:
            raise InputError(f"The model needs {listed(absent)}, but the columns are {listed(given, 20)}.")
        if library_of(X) == self.container == "pandas":
            return X[[{str(name): name for name in X.columns}[name] for name in self.columns]]
        if library_of(X) == self.container:
            return X.select(list(self.columns))
        frame = pl.DataFrame([read.as_series(name, given[name]) for name in self.columns])
        if self.container != "pandas":
            return frame.to_arrow() if self.container == "pyarrow" else frame
        import pandas

        return pandas.DataFrame({column.name: column.to_numpy() for column in frame})

    def _predictions(self, X: Any) -> Predictions:
        X = self._arranged(X)
        rows = len(next(iter(X.values()))) if isinstance(X, dict) else count_rows(X)
        blank = Predictions(np.zeros(rows, np.int32), self.classes, self.positive)
        found = ReadPredictions(self.classes, self.positive).outputs(self.estimator, X, blank)
        return with_decisions(found, self.threshold, self.costs)

    def predict(self, X: Any) -> Any:
        if self.container == "sentences":
            return [list(tags) for tags in self.estimator.predict(sentence_rows(X, "the words")[0])]
        if not self.classes:
            return np.ravel(self.estimator.predict(self._arranged(X)))
        return np.array(self.classes)[self._predictions(X).output("labels")]

    def predict_proba(self, X: Any) -> Floats:
        """A column for each of `classes`."""
        if not self.classes or not hasattr(self.estimator, "predict_proba"):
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

    def dumps(self) -> bytes:
        import skops.io

        return skops.io.dumps(self.estimator, compression=zipfile.ZIP_DEFLATED, compresslevel=1)


def needed_columns(estimator: Any, X: Any) -> tuple[dict[str, str], str, dict[str, Any], dict[str, Any]]:
    """A Model's `columns`, `container`, `spellings` and `levels`."""
    if takes_raw_table(estimator):
        features = schema_from_json(estimator[0].schema).features if read.has_names(X) else []
        kinds: dict[str, str] = {f.name: f.kind if f.kind in ("number", "date") else "text" for f in features}
        levels = _catalogue_levels(estimator) if features else {}
        return kinds, "table", _spellings(levels), levels
    if not read.has_names(X):
        return {}, "array", {}, {}
    kinds, levels = {}, {}
    for name, column in read.columns_of(X).items():
        series = read.as_series(name, np.asarray(column) if library_of(X) == "pandas" else column)
        is_number = series.dtype.is_numeric() or series.dtype == pl.Boolean
        kinds[name] = "number" if is_number else "date" if series.dtype.is_temporal() else "text"
        if series.dtype in (pl.String, pl.Categorical, pl.Enum) and series.n_unique() <= _MOST_LEVELS:
            levels[name] = series.drop_nulls().unique().cast(pl.String).sort().to_list()
    # Values that hardly repeat are words or ids, and new rows will have others.
    categories = {name: values for name, values in levels.items() if 2 * len(values) <= len(series)}
    return kinds, library_of(X), _spellings(levels), categories


def _catalogue_levels(estimator: Any) -> dict[str, list[str]]:
    features = schema_from_json(estimator[0].schema).features if takes_raw_table(estimator) else []
    return {feature.name: feature.levels for feature in features if feature.kind == "category"}


def _spellings(levels: dict[str, list[str]]) -> dict[str, dict[str, str]]:
    odd = {
        name: {v.strip(): v for v in values if v != v.strip() or v.lower().strip("#<>") in _LIKE_MISSING}
        for name, values in levels.items()
    }
    return {name: spellings for name, spellings in odd.items() if spellings}


def load_model(path: Path, entry: dict[str, Any], trust: Collection[str] = ()) -> Model:
    import skops.io

    try:
        with warnings.catch_warnings(action="ignore"):
            inside = skops.io.get_untrusted_types(file=path)
            strangers = sorted(set(inside) - TRUSTED - set(trust))
            estimator = None if strangers else skops.io.load(path, trusted=inside)
    except Exception as error:
        raise InputError(
            f"Cannot load the model, which was saved with scikit-learn {entry['scikit-learn']} (this is "
            f"{sklearn.__version__}). {Failure.of(error).error.rstrip('.')}. Run the same select again to refit it."
        ) from error
    if strangers:
        raise InputError(
            f"The model holds types that foldwise does not know: {listed(strangers, 20)}. Loading them can run their "
            "code. If you made this run or trust its source, name each with trust= (--trust on the command line)."
        )
    entry = {"levels": _catalogue_levels(estimator)} | entry  # The first release stored none.
    stored = {field.name: entry[field.name] for field in fields(Model)[1:]}
    stored["classes"] = tuple(entry["classes"])
    stored["costs"] = None if entry["costs"] is None else np.array(entry["costs"])
    return Model(estimator, **stored)
