import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from foldwise import InputError
from foldwise.files.parts import list_parts
from foldwise.files.table import MissingValue, read_table

COLUMNS = {"site": ["NA", "01", "b"], "score": [0.5, None, 2.0], "ok": [True, False, True]}


def as_rows(columns):
    return pl.DataFrame(columns).to_dicts()


@pytest.mark.parametrize("wrap", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, as_rows])
def test_a_frame_is_a_table(wrap):
    table = read_table(wrap(COLUMNS), columns=["SITE"])
    assert table.labels("site").to_list() == COLUMNS["site"]
    assert table.numbers("ok").to_list() == [1, 0, 1]
    with pytest.raises(MissingValue, match="'score' has a missing value in row 2"):
        table.numbers("score")


def test_a_named_index_is_a_column_and_unequal_columns_are_refused():
    assert read_table(pd.DataFrame(COLUMNS).set_index("site")).labels("site").to_list() == COLUMNS["site"]
    with pytest.raises(InputError, match="lengths differ"):
        read_table({"a": [1], "b": [1, 2]})


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.csv").write_text("k,on,x\n1,TRUE,1\n01,true,2\n1.0,False,NA\n2,true,\n1,true,oops\n")
    return tmp_path / "a.csv"


def test_some_rows_keep_their_lines(path):
    table = read_table(path, columns=["k"])
    assert table.where({"k": 1}).text("x").to_list() == ["1", "NA", "oops"]
    assert table.where({"k": ["01", "2"]}).text("x").to_list() == ["2", None]
    with pytest.raises(InputError, match=r"'oops', .* row 5 \(line 6"):
        table.where({"k": "1", "on": True}).numbers("x")
    with pytest.raises(InputError, match=r"No row .* has '3' in column 'k', which holds '1', '01'"):
        table.where({"k": "3"})
    parts = [part.read().where({"k": 2}, empty_ok=True) for part in list_parts(path, rows=2)]
    assert [part.place(0)[:6] for part in parts if len(part)] == ["line 5"]


def test_complete_rows(path):
    table = read_table(path).take([0, 1, 2, 3])
    assert table.complete(["k", "x"]).numbers("x").to_list() == [1, 2]
    with pytest.raises(MissingValue, match=r"line 4 .* \(2 of 4 rows\)"):
        table.numbers("x")
