"""What is not data is left out, nothing is lost or merged, and every row has a say."""

import io
import json
import pickle
import sqlite3
import tarfile
import zipfile
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from foldwise import InputError
from foldwise.files import signatures
from foldwise.files.conll import read_conll
from foldwise.files.parts import list_parts
from foldwise.files.table import MissingValue, read_table
from foldwise.learners.schema import infer_schema
from foldwise.splits.columns import time_ranks


def lines(name, cells):
    return f"{name},k\n" + "".join(f'"{cell}",1\n' for cell in cells)


def streamed(path, name, rows=50):
    return pl.concat(part.read().numbers(name) for part in list_parts(path, [name], rows=rows)).to_list()


@pytest.mark.parametrize("gap", [".", "-", "None", "\\N", "#NULL!", "#DIV/0!", "NA"])
def test_a_gap_is_missing_among_numbers_and_a_word_among_words(read, gap):
    cells = ["1.5", gap, "2", gap]
    assert read(lines("x", cells)).feature("x").to_list() == [1.5, None, 2, None]
    assert infer_schema({"x": cells}).features[0].kind == "number"
    assert read(lines("x", ["a", gap])).labels("x").to_list() == ["a", gap]
    for truth in (["0", gap, "1"], ["TRUE", gap, "FALSE"]):
        table = read(lines("x", truth))
        assert table.missing("x").to_list() == [False, True, False]
        with pytest.raises(MissingValue, match="row 2"):
            table.labels("x")


def test_a_mean_with_its_spread(read):
    table = read(lines("x", ["93.3(0.5)", "0.797 ± 0.01", "7 (± 2)", "1+/-2", "4", "-"]))
    assert table.numbers("x", missing_ok=True, spread_ok=True).to_list() == [93.3, 0.797, 7, 1, 4, None]
    with pytest.raises(InputError, match="not a number"):
        table.numbers("x")


@pytest.mark.parametrize(
    "cells",
    [["10/1/23", "12/31/99"], ["1/10/23", "31/12/99"], ["01-Oct-23", "31-Dec-99"], ["01.10.23", "31.12.99"]],
)
def test_short_years(read, cells):
    assert read(lines("x", cells)).feature("x").to_list() == [date(2023, 10, 1), date(1999, 12, 31)]
    assert time_ranks(cells).tolist() == [1, 0]
    assert infer_schema({"x": cells}).features[0].kind == "date"


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["10/1/23", "11/1/23"], "day or the month first"),
        (["23/10/01", "23/10/30"], "day or the year first"),
        (["1/31/45", "1/31/52"], "century"),
    ],
)
def test_short_years_that_the_column_does_not_settle(read, cells, cause):
    with pytest.raises(InputError, match=cause):
        read(lines("x", cells)).feature("x")


def test_the_first_rows_do_not_decide(read, tmp_path):
    words = [f"word {n % 3}" for n in range(3000)]
    assert read(lines("x", [*range(1000), *words])).feature("x").dtype == pl.String
    with pytest.raises(InputError, match="'soon', which is not a date"):
        read(lines("x", ["soon"] * 20 + [f"2024-01-{n % 28 + 1}" for n in range(900)])).feature("x")
    assert read("a,b,\n" + "1,2,\n" * 300 + "1,2,3\n").names == ["a", "b", "column 3"]
    assert read("a,b\n" + "1.5,2\n" * 9 + "01,2\n" * 9, columns=["a"]).typed("a")[-1] == "01"
    late_comma = read("a;b\n" + "1.250;2\n" * 300 + "3;0,5\n", columns=["a"])
    assert late_comma.numbers("a").to_list() == streamed(tmp_path / "table.csv", "a") == [1250] * 300 + [3]


@pytest.mark.parametrize("columns", [(), ["y"], ["p"]])
@pytest.mark.parametrize("again", ["y,p\n", "\ufeffy,p\n", '"y","p"\n'])
def test_a_second_header_is_not_a_row(read, again, columns):
    table = read("y,p\na,0.5\ny,0.25\n" + again + "b,1\n", columns=columns)
    assert table.labels("y").to_list() == ["a", "y", "b"]
    assert table.numbers("p").to_list() == [0.5, 0.25, 1]
    assert "line 5" in table.place(2)
    assert "1 repeat of the header" in table.notes[0]


def test_a_second_header_in_another_order_is_refused(read):
    with pytest.raises(InputError, match=r"another order, in row 2 \(line 3"):
        read("y,old,new\na,a,b\ny,new,old\nb,a,b\n", columns=["old"])
    assert len(read("0,1\n0,1\n1,0\n", columns=["0"])) == 2


def test_a_first_row_of_scores_is_not_names(read):
    table = read("0.9,0.8\n0.7,0.6\n0.5,0.4\n")
    assert table.numbers("column 2").to_list() == [0.8, 0.6, 0.4]
    assert not table.has_header
    with pytest.raises(InputError, match="looks like data"):
        read("iris,0.9,0.8\nwine,0.7,0.6\nglass,0.5,0.4\n")
    assert read("set,1,5\nwine,0.7,0.6\n").names == read("set,1,5\nwine,7,6\n", columns=["5"]).names


def test_rows_of_empty_cells_can_count(read):
    table = read("a,b\n1,2\n,\n\n3,4\n,\n", empty_rows=True)
    assert table.typed("a").to_list() == [1, None, 3]


def test_a_total_below_the_last_part(read, tmp_path):
    read("id,x\n" + "a,1.5\n" * 120 + "Total,180\n")
    assert streamed(tmp_path / "table.csv", "x") == read_table(tmp_path).numbers("x").to_list() == [1.5] * 120


@pytest.mark.parametrize("save", ["to_csv", "to_parquet", "to_feather", "to_json", "twice"])
def test_a_written_index_is_no_feature(tmp_path, save):
    frame = pd.DataFrame({"x": np.arange(99) / 7}).sample(300, replace=True, random_state=0)
    frame = frame[~frame.index.duplicated()] if save == "to_json" else frame
    if save == "twice":
        again = pd.read_csv(io.StringIO(frame.to_csv()))
        assert [feature.name for feature in infer_schema(again).features] == ["x"]
        again.to_csv(tmp_path / "a")
    else:
        getattr(frame, save)(tmp_path / "a")
    table = read_table(tmp_path / "a")
    assert table.features().columns == ["x"]
    assert "a written index" in table.notes[-1]
    assert read_table(tmp_path / "a", columns=["x", *table.index_columns]).features().width > 1


def test_an_index_of_two_levels(read):
    assert read(",,x\na,1,0.5\nb,2,0.25\n").features().to_dict(as_series=False) == {"x": [0.5, 0.25]}


def test_a_hidden_sheet_is_not_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for value in (1, 2):
            sheet = book.add_worksheet(f"version {value}")
            sheet.write_row("A1", ["a", "b"])
            sheet.write_row("A2", [value, value])
        sheet.activate()
        book.worksheets()[0].hide()
    table = read_table(tmp_path / "a.xlsx", columns=["a"])
    assert table.numbers("a").to_list() == [2]
    assert "'version 2' was read" in table.notes[0]


def test_a_delta_folder_is_refused(tmp_path):
    (tmp_path / "_delta_log").mkdir()
    pl.DataFrame({"a": [1]}).write_parquet(tmp_path / "part-0.parquet")
    for reader in (read_table, list_parts):
        with pytest.raises(InputError, match="Delta Lake"):
            reader(tmp_path)


def test_large_whole_numbers_stay_apart(tmp_path):
    ids = [2**60, 2**60 + 1]
    pl.DataFrame({"id": [Decimal(n) * 1000 for n in ids], "n": ids}).write_parquet(tmp_path / "a")
    (tmp_path / "b").write_text("".join(json.dumps({"id": n * 1000, "n": n}) + "\n" for n in ids))
    for source in (tmp_path / "a", tmp_path / "b"):
        assert read_table(source).labels("id").cast(str).to_list() == [str(n * 1000) for n in ids]
        assert read_table(source).typed("n").to_list() == ids
    frame = pd.DataFrame({"n": pd.array([*ids, None], dtype="Int64")})
    assert read_table(frame).typed("n").to_list() == [*ids, None]


def test_what_pandas_stores_in_parquet(tmp_path):
    months = pd.period_range("2024-01", periods=2, freq="M")
    frame = pd.DataFrame({"month": months, "bin": pd.interval_range(0, 2), "tags": [[1], []], "id": [5, 6]})
    frame.set_index("id").to_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path)
    assert table.features().rows() == [("2024-01", "(0, 1]"), ("2024-02", "(1, 2]")]
    assert table.labels("id").to_list() == [5, 6]


def test_a_missing_category_in_feather(tmp_path):
    pd.DataFrame({"c": pd.Categorical(["1", None, "2"])}).to_feather(tmp_path / "a")
    assert read_table(tmp_path / "a").feature("c").to_list() == ["1", None, "2"]


def test_conll_lines_that_are_not_tokens(tmp_path):
    (tmp_path / "a").write_text("a O O\n-X- O O\nb B-X O\nc O O\n")
    assert read_conll(tmp_path / "a").words() == [["a"], ["b", "c"]]
    (tmp_path / "a").write_text("# a note\n1\tIr\tV\n2-3\tal\t_\n2\ta\tP\n3\tel\tD\n3.1\tx\t_\n\n1\tY\tC\n")
    assert read_conll(tmp_path / "a").words(1) == [["Ir", "a", "el"], ["Y"]]


ROWS = [{"id": n, "grade": {"ok": n != 1}} for n in range(3)]
NESTED = {
    "lines": "".join(json.dumps(row) + "\n" for row in ROWS),
    "lines with NaN": "".join(json.dumps(row | {"x": float("nan")}) + "\n" for row in ROWS),
    "events": '{"spec": {}}\n{"grade": "none"}\n' * 60 + "".join(json.dumps(row) + "\n" for row in ROWS),
    "array": json.dumps(ROWS, indent=1),
    "within an object": json.dumps(
        {"v": 3, "results": {"prompts": [{"id": 1}] * 9, "results": ROWS}}, indent=1
    ),
    "by one key": json.dumps({f"item {row['id']}": row for row in ROWS}),
    "by two keys": json.dumps({"model": {f"item {row['id']}": row for row in ROWS}}),
}


@pytest.mark.parametrize("shape", [*NESTED, "parquet", "pandas", "polars"])
def test_a_nested_field_by_its_dotted_path(tmp_path, shape):
    source = {"pandas": pd.DataFrame(ROWS), "polars": pl.DataFrame(ROWS)}.get(shape, tmp_path / "a")
    if shape == "parquet":
        pl.DataFrame(ROWS).write_parquet(source)
    elif shape in NESTED:
        source.write_text(NESTED[shape])
    table = read_table(source, columns=["id", "grade.ok"]).complete(["id"])
    assert table.numbers("grade.ok").to_list() == [1, 0, 1]
    assert "grade.ok" in table.names


def test_two_lists_of_rows_are_not_chosen_between(read):
    text = json.dumps({"old": ROWS, "new": ROWS[:2]})
    with pytest.raises(InputError, match="could be the list 'old' and the list 'new'"):
        read(text, columns=["grade.ok"])
    assert read(text, columns=["key 1", "id"]).labels("key 1").to_list() == ["old"] * 3 + ["new"] * 2


def save_tar(path):
    with tarfile.open(path, "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))


def save_two(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a.csv", "a\n1\n")
        archive.writestr("b.csv", "a\n1\n")


UNREAD = {
    "Stata": pd.DataFrame({"a": [1]}).to_stata,
    "a Stata": lambda path: pd.DataFrame({"a": [1]}).to_stata(path, version=118),
    "NumPy file": lambda path: np.save(path.with_suffix(".npy"), [1]),
    "NumPy archive": lambda path: np.savez(path.with_suffix(".npz"), a=[1]),
    "pickle": lambda path: path.write_bytes(pickle.dumps([1])),
    "ARFF": lambda path: path.write_text("% note\n\n@RELATION toy\n@attribute x real\n@data\n1\n"),
    "SQLite": lambda path: sqlite3.connect(path).execute("create table t(a)").connection.close(),
    "tar archive": save_tar,
    "holds 'a.csv' and 'b.csv'": save_two,
}


@pytest.mark.parametrize("name", UNREAD)
def test_a_format_that_is_not_read_is_named(tmp_path, name):
    UNREAD[name](tmp_path / "a")
    with pytest.raises(InputError, match=name):
        read_table(next(tmp_path.iterdir()))


def test_the_limit_on_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(signatures, "UNPACKED_BYTES", 1000)
    pd.DataFrame({"a": range(1000)}).to_csv(tmp_path / "a.csv.gz")
    with pytest.raises(InputError, match="the limit is 1,000"):
        read_table(tmp_path / "a.csv.gz")


@pytest.mark.parametrize("header", ["", "a b", "Made today\na b"])
@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_savetxt(tmp_path, either_route, header, delimiter):
    values = np.random.default_rng(0).normal(size=(4, 2))
    np.savetxt(tmp_path / "a", values, delimiter=delimiter, header=header.replace("a b", f"a{delimiter}b"))
    features = read_table(tmp_path / "a").features()
    assert features.columns == (["a", "b"] if header else ["column 1", "column 2"])
    assert (features.to_numpy() == values).all()


def test_words_in_one_column_are_not_split_at_spaces(read):
    assert read("home town\nNew York\nLos Angeles\n").names == ["home town"]
    assert read("the day\nMay 1\nMay 2\n", columns=["the day"]).names == ["the day"]
    assert read("truth said\nx y\ny y\n", columns=["truth", "said"]).names == ["truth", "said"]
