"""From a raw table to a numeric matrix, in two pipeline steps.

Saved models name `Encode` and `Prepare`, so their place, parameters and fitted attributes are a stored format.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from foldwise.core.arrays import Array, Floats
from foldwise.core.errors import InputError, listed
from foldwise.learners import columns as read
from foldwise.learners.schema import Feature, Schema, schema_from_json

_DATE_PARTS = ("day", "month", "weekday", "hour")


@dataclass(frozen=True)
class Encoded:
    """`numbers` may hold NaN. `marks` has a column for each level or word; `blocks` gives each feature's
    first column, its end, and how often a training set needs a level."""

    numbers: Floats
    marks: Any
    blocks: tuple[tuple[int, int, int], ...]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.numbers), self.numbers.shape[1] + self.marks.shape[1]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: Array) -> "Encoded":
        return Encoded(self.numbers[rows], self.marks[rows], self.blocks)


class Encode(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Reads the columns that a schema (as JSON) names, in any order. It learns nothing from the rows."""

    row_by_row = True  # Lets the fit loop run this step once, on the whole table.

    def __init__(self, schema: str) -> None:
        self.schema = schema

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: ARG002
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    @property
    def feature_names_in_(self) -> Array:
        return np.array(schema_from_json(self.schema).names, dtype=object)

    def __repr__(self, N_CHAR_MAX: int = 0) -> str:
        return f"Encode({listed([feature.name for feature in schema_from_json(self.schema).features])})"

    def transform(self, X: Any) -> Encoded:
        schema = schema_from_json(self.schema)
        if width := schema.features[0].width:
            matrix = sparse.csr_array(X, dtype=np.float64)
            if matrix.shape[1] != width:
                raise InputError(f"The model needs {width:,} columns; got {matrix.shape[1]:,}.")
            return Encoded(np.empty((matrix.shape[0], 0)), matrix, ((0, width, 1),))
        columns = _columns_by_name(X, schema)
        numbers, marks, blocks, start = [], [], [], 0
        for feature in schema.features:
            series = read.as_series(feature.name, columns[feature.name])
            if feature.kind == "number":
                numbers.append(read.as_floats(series))
            elif feature.kind == "date":
                numbers += read.date_parts(series, feature.in_utc)
            else:
                marks.append(_marks(read.as_text(series), feature))
                blocks.append((start, start + len(feature.levels), feature.least))
                start += len(feature.levels)
        return Encoded(
            np.column_stack(numbers) if numbers else np.empty((len(series), 0)),
            sparse.hstack(marks, format="csr") if marks else np.empty((len(series), 0)),
            tuple(blocks),
        )

    def get_feature_names_out(self, input_features: Any = None) -> Array:  # noqa: ARG002
        numbers, marks = [], []
        for feature in schema_from_json(self.schema).features:
            if feature.kind == "number":
                numbers.append(feature.name)
            elif feature.kind == "date":
                numbers += [f"{feature.name} ({part})" for part in _DATE_PARTS]
            marks += [f"{feature.name}={level or 'missing'}" for level in feature.levels]
            marks += [f"x{place + 1}" for place in range(feature.width)]
        return np.array(numbers + marks, dtype=object)


def takes_raw_table(estimator: Any) -> bool:
    """Whether it is a pipeline that the catalogue made."""
    return isinstance(getattr(estimator, "steps", [(None, None)])[0][1], Encode)


def _columns_by_name(table: Any, schema: Schema) -> dict[str, Any]:
    columns = read.columns_of(table)
    if not read.has_names(table):
        if len(columns) != len(schema.names):
            raise InputError(f"The model needs {len(schema.names):,} columns; got {len(columns):,}.")
        return dict(zip(schema.names, columns.values(), strict=True))
    if absent := [feature.name for feature in schema.features if feature.name not in columns]:
        raise InputError(f"The model needs {listed(absent)}, but the columns are {listed(columns, 20)}.")
    return columns


def _marks(text: pl.Series, feature: Feature) -> Any:
    """One column a level; a level that training never saw marks none."""
    rows = np.arange(len(text), dtype=np.int32)
    cells = text.fill_null("")
    if feature.kind == "text":
        words = read.words_in(text)
        rows = np.repeat(rows, words.list.len().to_numpy().astype(np.intp))
        cells = words.explode().drop_nulls()
    codes = cells.cast(pl.Enum(feature.levels), strict=False).to_physical().to_numpy()
    known = ~np.isnan(codes)
    rows = rows[known]
    codes = codes[known].astype(np.int32)
    return sparse.csr_array((np.ones(len(rows)), (rows, codes)), shape=(len(text), len(feature.levels)))


class Prepare(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """What is learnt from training rows: medians for gaps, scales, and the levels worth a column.

    Each feature keeps its `most` commonest levels. With `bins`, numbers become quantile bins: one-hot,
    or if `ordinal` numbered, and then with equally many distinct values in each. With `flags`, a column
    that has gaps gets a second one that marks them.
    """

    # Saved models may lack these.
    ordinal = False
    flags = True

    def __init__(
        self, most: int = 200, dense: bool = True, bins: int = 0, ordinal: bool = False, flags: bool = True
    ) -> None:
        self.most = most
        self.dense = dense
        self.bins = bins
        self.ordinal = ordinal
        self.flags = flags

    def fit(self, X: Encoded, y: Any = None) -> Self:  # noqa: ARG002
        gaps = np.isnan(X.numbers)
        gappy = np.flatnonzero(gaps.any(axis=0))
        self.gappy_ = gappy if self.flags else gappy[:0]
        self.fill_ = np.median(X.numbers, axis=0)
        for place in gappy:
            present = X.numbers[~gaps[:, place], place]
            self.fill_[place] = np.median(present) if len(present) else 0.0
        filled = np.where(gaps, self.fill_, X.numbers)
        self.centre_ = filled.mean(axis=0)
        self.scale_ = np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0), 1.0)
        self.edges_ = self._edges(filled) if self.bins else None
        counts = np.bincount(X.marks.indices, minlength=X.marks.shape[1]) if X.blocks else np.empty(0)
        kept: list[Array] = [np.empty(0, np.intp)]
        for start, end, least in X.blocks:
            commonest = start + np.argsort(-counts[start:end], kind="stable")[: self.most]
            kept.append(np.sort(commonest[counts[commonest] >= least]))
        self.kept_ = np.concatenate(kept)
        return self

    def _edges(self, numbers: Floats) -> Floats:
        shares = np.arange(1, self.bins) / self.bins
        if not self.ordinal:
            return np.quantile(numbers, shares, axis=0)
        edges = np.empty((len(shares), numbers.shape[1]))
        for place, distinct in enumerate(map(np.unique, numbers.T)):
            edges[:, place] = np.interp(shares * (len(distinct) - 1), np.arange(len(distinct)), distinct)
        return edges

    def transform(self, X: Encoded) -> Any:
        gaps = np.isnan(X.numbers)
        numbers = np.where(gaps, self.fill_, X.numbers)
        marks = X.marks[:, self.kept_]
        if self.edges_ is None:
            numbers = (numbers - self.centre_) / self.scale_
        elif self.ordinal:
            for column, edges in zip(numbers.T, self.edges_.T, strict=True):
                column[:] = edges.searchsorted(column)
        else:
            places = (numbers[:, None, :] > self.edges_).sum(axis=1)
            numbers = ((places[:, :, None] == np.arange(self.bins)) & ~gaps[:, :, None]).reshape(len(X), -1)
            marks = marks != 0
        parts = [numbers, gaps[:, self.gappy_]]
        if self.dense or not X.blocks:
            return np.hstack([*parts, marks.toarray() if X.blocks else marks], dtype=np.float64)
        return sparse.hstack([sparse.csr_array(np.hstack(parts)), marks], format="csr", dtype=np.float64)

    def get_feature_names_out(self, input_features: Array) -> Array:
        numbers, marks = np.split(np.asarray(input_features, dtype=object), [len(self.fill_)])
        binned = [f"{name} (bin {place + 1})" for name in numbers for place in range(self.bins)]
        flags = [f"{name}=missing" for name in numbers[self.gappy_]]
        return np.array(
            [*(binned if binned and not self.ordinal else numbers), *flags, *marks[self.kept_]], dtype=object
        )
