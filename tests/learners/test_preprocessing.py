from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.pipeline import make_pipeline

import foldwise as fw
from foldwise.learners.preprocessing import Encode, Prepare
from foldwise.learners.schema import infer_schema

ROWS = range(60)
TABLE = {
    "row": [row + 1 for row in ROWS],
    "customer_id": [(row * 7919) % 100_003 for row in ROWS],
    "token": [f"k{row}" for row in ROWS],
    "same": ["a"] * 60,
    "price": [(row * 7919) % 100_003 for row in ROWS],
    "age": [None if row % 10 == 0 else row / 2 for row in ROWS],
    "typed": ["?" if row % 7 == 0 else str(row % 9) for row in ROWS],
    "code": [("01", "02", " 01 ", "")[row % 4] for row in ROWS],
    "flag": [row % 3 == 0 for row in ROWS],
    "day": [date(2024, 1, 1) + timedelta(row * 3) for row in ROWS],
    "stamp": [f"2024-02-{1 + row % 28:02}T{row % 24:02}:30:00" for row in ROWS],
    "review": [f"Really {('good', 'bad')[row % 2]} item w{row}" for row in ROWS],
}


def prepared(table, **options):
    return make_pipeline(Encode(infer_schema(table).to_json()), Prepare(**options))


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_columns_are_typed_and_prepared_alike_in_every_container(frame):
    schema = infer_schema(frame(TABLE))
    assert schema.left_out == {
        "row": "id-like",
        "customer_id": "id-like",
        "token": "id-like",
        "same": "constant",
    }
    assert {f.name: (f.kind, *f.levels) for f in schema.features} == {
        **dict.fromkeys(("price", "age", "typed", "flag"), ("number",)),
        **dict.fromkeys(("day", "stamp"), ("date",)),
        "code": ("category", "", "01", "02"),
        "review": ("text", "bad", "good", "item", "really"),
    }
    np.testing.assert_allclose(
        prepared(frame(TABLE)).fit_transform(frame(TABLE)), prepared(TABLE).fit_transform(TABLE)
    )


def test_only_training_rows_set_medians_scales_and_levels():
    table = pl.DataFrame({"x": [1.0, None, 3.0, 8.0, 1000.0, None], "c": list("ababzz")})
    steps = prepared(table).fit(table[:4])
    assert steps.get_feature_names_out().tolist() == ["x", "x=missing", "c=a", "c=b"]
    mean, spread = np.mean([1, 3, 3, 8]), np.std([1, 3, 3, 8])
    np.testing.assert_allclose(
        steps.transform(table[4:]), [[(1000 - mean) / spread, 0, 0, 0], [(3 - mean) / spread, 1, 0, 0]]
    )


def test_new_rows_may_reorder_columns_and_bring_new_levels():
    table = pl.DataFrame({"x": [1.5, 2.5, 1.5], "c": ["1", "b", "1"]})
    steps = prepared(table).fit(table)
    np.testing.assert_array_equal(
        steps.transform({"c": [1.0, 7.0], "x": [1.5, 1.5], "more": [0, 0]})[:, 1:], [[1, 0], [0, 0]]
    )
    with pytest.raises(fw.InputError, match="needs 'x', but the columns are 'c'"):
        steps.transform({"c": ["b"]})
    with pytest.raises(fw.InputError, match="Column 'x' has 'tall', which is not a number, in row 2"):
        steps.transform({"c": ["b", "b"], "x": ["1", "tall"]})


def test_pandas_own_types():
    odd = {
        "zoned": pd.date_range("2020", periods=12, tz="CET"),
        "whole": pd.array([1, None, 3] * 4, "Int64"),
        "quarter": pd.PeriodIndex(["2020Q1", "2020Q2"] * 6, freq="Q"),
        "band": pd.cut(np.arange(12), 3),
        "empty": [None] * 12,
    }
    schema = infer_schema(pd.DataFrame(odd))
    assert [feature.kind for feature in schema.features] == ["date", "number", "category", "category"]
    assert schema.left_out == {"empty": "constant"}


def test_sparse_and_binned_forms():
    dense = prepared(TABLE).fit_transform(TABLE)
    np.testing.assert_array_equal(prepared(TABLE, dense=False).fit_transform(TABLE).toarray(), dense)
    binned = prepared(np.arange(8.0), bins=4).fit_transform(np.arange(8.0))
    np.testing.assert_array_equal(binned, np.repeat(np.eye(4), 2, axis=0))


def test_an_id_can_be_kept_and_an_arrays_columns_always_are():
    with pytest.raises(fw.InputError, match=r"no column to learn from.*'case'.*--keep"):
        infer_schema({"case": list(range(2000, 2020))})
    assert not infer_schema({"case": list(range(2000, 2020))}, ["case"]).left_out
    assert not infer_schema(np.arange(20)[:, None]).left_out


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": [1.0, np.inf]}, "Column 'x' has an infinite value in row 2"),
        (
            {"x": [f"({n}.5)" if n % 2 else f"{n}.5" for n in range(20)]},
            r"'\(1.5\)', which stands among numbers, in row 2",
        ),
        (pl.DataFrame({"x": [[1], [2]]}), "holds lists"),
    ],
)
def test_unusable_columns_are_refused(table, message):
    with pytest.raises(fw.InputError, match=message):
        infer_schema(table)
