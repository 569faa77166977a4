"""What each column of a raw table is, and which columns are no features. The target plays no part."""

import json
import re
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import polars as pl
from scipy import sparse

from foldwise.core import limits
from foldwise.core.cells import explained, feature_values, holds_truth_values
from foldwise.core.errors import InputError, check_choice, listed, quoted
from foldwise.core.inputs import names_an_index
from foldwise.core.notes import subjects_by_remark
from foldwise.learners import columns as read

Kind = Literal["number", "date", "category", "text", "sparse"]

# A column with more levels than FEW_LEVELS keeps only the levels or words that occur COMMON times.
FEW_LEVELS = 30
COMMON = 5
# An id stays one when a few rows were entered twice.
_NEARLY_ALL = 0.9
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|key|index|no|row|row_?names?|nr|number)$|^unnamed)|[a-z](Id|ID)$|[编序]号"
)
_TIME_WORDS = "year yr date time timestamp month week day hour minute period quarter season wave round"
_INDEX_NAMES = ("index", "rownames", "row_nr")


@dataclass(frozen=True)
class Feature:
    """`levels` are a category's values ("" for missing) or a text's words; a training set needs a level
    `least` times to use it. A sparse matrix is one feature, with `width` columns. Times with a zone
    are read `in_utc`; models of the first release keep the local clock."""

    name: str
    kind: Kind
    levels: list[str] = field(default_factory=list)
    least: int = 1
    width: int = 0
    in_utc: bool = False


@dataclass(frozen=True)
class Schema:
    """`names` are all the table's columns, in order; `left_out` gives the reason for each that is unused."""

    features: list[Feature]
    names: list[str]
    left_out: dict[str, str]

    def to_json(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False)

    def notes(self) -> list[str]:
        by_reason = subjects_by_remark(self.left_out.items())
        return [f"Left out as {reason}: {listed(names)}." for reason, names in by_reason.items()]


@lru_cache(maxsize=8)
def schema_from_json(text: str) -> Schema:
    stored = json.loads(text)
    return Schema([Feature(**feature) for feature in stored["features"]], stored["names"], stored["left_out"])


def infer_schema(table: Any, keep: Collection[str] = (), group_columns: Collection[str] = ()) -> Schema:
    """Type the columns of a frame or array. Those in `keep` are used even if they look like ids."""
    if sparse.issparse(table):
        return Schema([Feature("X", "sparse", width=table.shape[1])], ["X"], {})
    columns = read.columns_of(table)
    for name in keep:
        check_choice("column", name, columns)
    features, left_out = [], {}
    for name, column in columns.items():
        series = read.as_series(name, column)
        may_be_id = read.has_names(table) and name not in keep
        found = (
            "a written index"
            if may_be_id and _is_index_of_r(series, columns)
            else _feature(series, may_be_id)
        )
        if name in group_columns:
            left_out[name] = "the group"
        elif isinstance(found, Feature):
            features.append(found)
        else:
            left_out[name] = found
    schema = Schema(features, list(columns), left_out)
    if not features:
        advice = " Use an id-like column with keep= (--keep)." if "id-like" in left_out.values() else ""
        raise InputError(" ".join(["There is no column to learn from.", *schema.notes()]) + advice)
    width = sum(min(len(feature.levels), FEW_LEVELS) for feature in features)
    limits.check_limit(width, limits.ONE_HOT_WIDTH, "one-hot columns", "Drop some categorical columns.")
    return schema


def _feature(series: pl.Series, may_be_id: bool) -> Feature | str:
    """The column as a feature, or the reason why it is none."""
    name, dtype = series.name, series.dtype
    if may_be_id and names_an_index(name):
        return "a written index"
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        raise InputError(f"Column {quoted(name)} holds lists or objects; expected numbers, dates or text.")
    if series.n_unique() < 2:
        return "constant"
    if dtype in (pl.Date, pl.Datetime):
        return Feature(name, "date", in_utc=True)
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        text = read.as_text(series)
        if text.n_unique() < 2:
            return "constant"
        with explained(text):
            values = feature_values(text) if dtype == pl.String else text
        if values.dtype.is_temporal():
            return Feature(name, "date", in_utc=True)
        if values.dtype == pl.String and not holds_truth_values(text):
            return _category_or_text(text, may_be_id)
    numbers = read.as_floats(series)
    return "id-like" if may_be_id and _is_row_number(name, numbers) else Feature(name, "number")


def _is_index_of_r(series: pl.Series, names: Collection[str]) -> bool:
    """R's read.csv calls a written index X. Beside a Y, or alone, X is a variable."""
    if not re.fullmatch(r"X(\.\d+)?", series.name) or "Y" in names or len(names) == 1:
        return False
    if not series.dtype.is_numeric():
        return False
    numbers = read.as_floats(series)
    is_distinct = series.n_unique() >= max(_NEARLY_ALL * len(series), FEW_LEVELS)
    return is_distinct and bool(((numbers >= 0) & (numbers % 1 == 0)).all())


def names_a_time(name: str) -> bool:
    """Such a column may count up, or repeat evenly, and still be no id."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return any(word.lower() in _TIME_WORDS.split() for word in words) or "年" in name


def _is_row_number(name: str, numbers: Any) -> bool:
    """Whole numbers, nearly all distinct, that run without a gap, or rise with few gaps, or are named as an id."""
    if len(numbers) < 5 or (numbers % 1 > 0).any() or names_a_time(name):
        return False
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if len(distinct) < _NEARLY_ALL * len(numbers):
        # The index of frames that were stacked or resampled repeats.
        return name in _INDEX_NAMES and len(distinct) > FEW_LEVELS
    span = np.ptp(distinct) + 1
    counts_up = span <= 1.5 * len(numbers) and (np.diff(numbers) > 0).all()
    return bool(span == len(distinct) or counts_up or _ID_NAME.search(name))


def _category_or_text(text: pl.Series, may_be_id: bool) -> Feature | str:
    name, cells = text.name, text.drop_nulls()
    distinct = cells.n_unique()
    if distinct > FEW_LEVELS and distinct > 0.2 * len(cells):
        spaced = cells.str.contains(r"\s\S+\s|\p{Han}{6}").sum() > 0.5 * len(cells)
        if spaced or cells.str.contains(r"\pL\s+\pL").sum() > 0.8 * len(cells):
            words = _common(read.words_in(text).explode().drop_nulls(), COMMON)
            return Feature(name, "text", words, COMMON) if words else "id-like"
    if may_be_id and len(cells) >= 5 and distinct >= _NEARLY_ALL * len(cells):
        return "id-like"
    least = COMMON if distinct > FEW_LEVELS and may_be_id else 1
    levels = _common(text.fill_null(""), least)
    return Feature(name, "category", levels, least) if levels else "id-like"


def _common(values: pl.Series, least: int) -> list[str]:
    counts = values.alias("level").value_counts()
    return counts.filter(pl.col("count") >= least)["level"].sort().to_list()
