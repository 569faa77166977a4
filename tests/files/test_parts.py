import csv
import pickle
import random

import polars as pl
import pytest

from foldwise import InputError
from foldwise.files.parts import list_parts
from foldwise.files.table import read_table

pytestmark = pytest.mark.usefixtures("either_route")

AWKWARD = ["plain", "a,b", 'say "hi"', "two\nlines", '"\n1,x\n"', "好瓜", "x^2"]


def joined(parts, name):
    """Read backwards, and after a trip through pickle, as workers would."""
    columns = [pickle.loads(pickle.dumps(part)).read().text(name) for part in reversed(parts)]
    return pl.concat(columns[::-1]).to_list()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_is_cut_only_between_rows(tmp_path, line_end, encoding):
    notes = random.Random(0).choices(AWKWARD, k=120)
    with (tmp_path / "a.csv").open("w", encoding=encoding, newline="") as file:
        file.write("Title" + line_end)
        writer = csv.writer(file, lineterminator="\r\n")
        writer.writerows([["note", "n"], *zip(notes, range(120), strict=True)])
    path = tmp_path / "a.csv"
    path.write_bytes(path.read_bytes().replace(b"\r\n", line_end.encode()))
    for rows in (3, 25):
        parts = list_parts(path, ["note"], encoding=encoding, rows=rows)
        assert len(parts) > 4
        assert joined(parts, "note") == notes


def test_a_stray_quote_does_not_move_a_cut_into_a_cell(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n" + '1,5" disk\n2,"x\n3,y\n4,z"\n' * 30)
    for rows in range(2, 9):
        assert joined(list_parts(tmp_path / "a.csv", rows=rows), "a") == ["1", "2"] * 30


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("bad", [b"1", b"1,oops", b"\xff,1", b'1,"2'])
def test_an_error_names_the_file_and_its_line(tmp_path, bad, line_end):
    (tmp_path / "a.csv").write_bytes(line_end.join([b"a,b", *[b"1,2"] * 700, b"", bad, *[b"1,2"] * 300]))
    with pytest.raises(InputError, match=r"[Ll]ine 703 of .*a\.csv"):
        for part in list_parts(tmp_path / "a.csv", rows=100):
            part.read().numbers("b")


def test_every_part_keeps_the_files_decimal_mark(tmp_path):
    (tmp_path / "a.csv").write_text("a\tb\n" + "x\t0,5\n" * 9 + "x\t1,250\n" * 50)
    parts = list_parts(tmp_path / "a.csv", ["b"], rows=10)
    assert sum(part.read().numbers("b").sum() for part in parts) == 4.5 + 62.5


def test_parquet_row_ranges(tmp_path):
    pl.DataFrame({"a": [*range(95), None]}).write_parquet(tmp_path / "a.parquet", row_group_size=7)
    parts = list_parts(tmp_path / "a.parquet", ["A"], rows=20)
    assert [len(part.read()) for part in parts] == [20, 20, 20, 20, 16]
    assert joined(parts, "a") == read_table(tmp_path / "a.parquet").text("a").to_list()
    with pytest.raises(InputError, match="row 96 of"):
        parts[-1].read().numbers("a")


def test_a_folder_of_mixed_parts_read_from_another_directory(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"a": [1, 2]}).write_parquet("out/1.parquet")
    (tmp_path / "out/2.csv").write_text("b,a\nx,3\n")
    (tmp_path / "out/3.csv").write_text("b,a\n")
    (tmp_path / "out/10.jsonl").write_text('{"a": 4}\n')
    parts = list_parts("out", ["a"])
    with pytest.raises(InputError, match=r"no column 'b'.*1\.parquet"):
        list_parts("out", ["b"])
    monkeypatch.chdir("/")
    assert joined(parts, "a") == ["1", "2", "3", "4"]


def test_utf16_is_one_part(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n" + "上,2\n" * 50, encoding="utf-16")
    assert joined(list_parts(tmp_path / "a.csv", encoding="utf-16", rows=5), "a") == ["上"] * 50
