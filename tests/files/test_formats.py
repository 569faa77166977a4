import io
import sys
from datetime import date
from decimal import Decimal

import polars as pl
import pytest
import xlsxwriter

from foldwise import InputError
from foldwise.files.table import read_table

FRAME = pl.DataFrame({"site": ["NA", "01", "1.10"], "score": [0.1 + 0.2, None, 1e-7], "count": [1, 2, 3]})
WRITERS = {
    "csv": FRAME.write_csv,
    "parquet": FRAME.write_parquet,
    "jsonl": FRAME.write_ndjson,
    "json": FRAME.write_json,
}


def workbook(path, sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for corner, row in cells.items():
                sheet.write_row(corner, row)
    return path


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_same_table(tmp_path, monkeypatch, kind, piped):
    path = tmp_path / "run [1].data"
    WRITERS[kind](path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    table = read_table("-" if piped else path, columns=["SITE"])
    assert pl.DataFrame([table.typed(name) for name in table.names]).equals(FRAME)
    with pytest.raises(InputError, match="'score' has a missing value in row 2"):
        table.numbers("score")


def test_a_workbook_with_notes_first_and_the_table_off_the_corner(tmp_path):
    rows = {
        "B2": ["Trial"],
        "B4": ["site", "n", "day"],
        "B5": ["01", 1, date(2024, 2, 1)],
        "B7": [2, "x", None],
    }
    path = workbook(tmp_path / "a.xlsx", {"notes": {"A1": ["Read me"], "A2": ["first"]}, "data": rows})
    for columns in ([], ["site"]):
        table = read_table(path, columns=columns)
        assert table.labels("site").to_list() == ["01", "2"]
        assert table.feature("day").to_list() == [date(2024, 2, 1), None]
        with pytest.raises(InputError, match=r"row 2 \(line 7 of sheet 'data'"):
            table.numbers("n")


def test_a_number_in_a_workbook_is_not_read_by_the_habits_of_its_text_cells(tmp_path):
    path = workbook(tmp_path / "a.xlsx", {"s": {"A1": ["a", "b"], "A2": [1.234, "0,5"]}})
    assert read_table(path).features().row(0) == (1.234, 0.5)


def test_an_error_in_a_formula_is_a_missing_number(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["a", "x"])
        sheet.write("B1", "b")
        sheet.write_formula("B2", "=1/0", None, "#DIV/0!")
    with pytest.raises(InputError, match="missing value, '#DIV/0!', in row 1"):
        read_table(tmp_path / "a.xlsx").numbers("b")


def test_a_stray_cell_far_from_the_table_is_refused_before_memory_is_taken(tmp_path):
    path = workbook(tmp_path / "a.xlsx", {"s": {"A1": ["a", "b"], "A2": [1, 2], "XFD1048576": ["x"]}})
    with pytest.raises(InputError, match="the limit is"):
        read_table(path)


def test_parquet_types(tmp_path):
    columns = {
        "d": [Decimal("1.5")],
        "c": pl.Series([" a "], dtype=pl.Categorical),
        "l": [[1]],
        "f": [float("nan")],
    }
    pl.DataFrame(columns).write_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    assert table.features(drop=["l"]).row(0) == (1.5, "a", None)
    with pytest.raises(InputError, match=r"'l' .* lists"):
        table.labels("l")


def test_json_lines_with_late_keys_and_mixed_types(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"a": 1}\n' * 200 + '\n{"a": "2.5", "b": true}\n{"a": "x"}\n')
    table = read_table(tmp_path / "a.jsonl")
    assert table.names == ["a", "b"]
    with pytest.raises(InputError, match=r"'x', .* row 202 \(line 203"):
        table.numbers("a")


def test_json_lines_as_python_writes_them(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"a": 1.5, "b": "NaN, really"}\n{"a": NaN, "b": "x"}\n')
    assert read_table(tmp_path / "a.jsonl").features().rows() == [(1.5, "NaN, really"), (None, "x")]


@pytest.mark.parametrize(
    "line",
    ['{"a": 2', '{"a": 2,}', "[1]", "7", "# note", '{"a": 1} {"a": 2}', '{"a":' + "[" * 99_999],
    ids=range(7),
)
def test_a_bad_json_line_is_named(tmp_path, line):
    (tmp_path / "a.jsonl").write_text(f'{{"a": 1}}\n{line}\n{{"a": 3}}\n')
    with pytest.raises(InputError, match="Line 2 "):
        read_table(tmp_path / "a.jsonl")


def test_a_folder_is_one_table_in_the_order_of_its_parts(tmp_path):
    (tmp_path / "part-10.csv").write_text("B,a\nx,3\n")
    (tmp_path / "part-2.csv").write_text("a,b\n1,5\n2,6\n")
    (tmp_path / "_SUCCESS").touch()
    table = read_table(tmp_path)
    assert table.numbers("a").to_list() == [1, 2, 3]
    with pytest.raises(InputError, match=r"line 2 of .*part-10"):
        table.numbers("b")
