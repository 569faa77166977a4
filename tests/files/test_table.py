import polars as pl
import pytest

from foldwise import InputError
from foldwise.core import limits
from foldwise.experiment.levels import respelt
from foldwise.files.table import read_table

CLEAN = "truth,score,site\nyes,0.935,NA\nno,0.125,01\nno,-2.5,1.10\n"
WANTED = {"truth": ["yes", "no", "no"], "score": [0.935, 0.125, -2.5], "site": ["NA", "01", "1.10"]}
SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": "truth;score;site\nyes;0,935;NA\nno;0,125;01\nno;-2,5;1.10\n",
    "spaces round cells": CLEAN.replace(",", " , "),
    "spaces round quotes": 'truth, score, site\n"yes" , 0.935, "NA"\n"no" , "0.125" ,01\nno,-2.5, "1.10" \n',
    "all quoted": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.split()),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "rows of separators": CLEAN + ",,\n,,\n",
    "rows of empty quotes": CLEAN + '"","",""\n',
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "title": "Results of the trial\n\n" + CLEAN,
    "padded title": "Results,,\n,,\n" + CLEAN,
    "title that names a column": "truth\n" + CLEAN,
    "export details": "# Exported: 1 May, 2024\nRows:,3\n" + CLEAN,
    "group names above": "Labels,Values,\n" + CLEAN,
    "excel separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "letter case": CLEAN.replace("truth,score", "TRUTH,Score "),
    "percentages": "truth,score,site\nyes,93.5%,NA\nno,12.5 %,01\nno,−250%,1.10\n",
    "starts like zlib": "x^2 study\n" + CLEAN,
}


@pytest.mark.parametrize("columns", [(), ("truth",), ("truth", "score", "site")])
@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, way, columns):
    table = read(SAVED[way], columns=columns)
    assert len(table) == len(table.names) == 3
    assert table.labels("truth").to_list() == WANTED["truth"]
    assert table.numbers("score").to_list() == WANTED["score"]
    assert table.labels("site").to_list() == table.typed("site").to_list() == WANTED["site"]


@pytest.mark.parametrize("row", ["no,0.5", "no", "no,0.5,a,b", "no,0.5,a,", 'n"o,0.5",a,b', '"no,0.5",a'])
@pytest.mark.parametrize("above", [2, 500])
def test_a_row_of_the_wrong_width_is_refused_with_its_line(read, row, above):
    text = "Title\n\ntruth,score,site\n" + "yes,0.1,a\n" * above + row + "\nyes,0.2,b\n"
    with pytest.raises(InputError, match=rf"Line {above + 4} of .* but the header \(line 3\) has 3"):
        read(text, columns=["truth"])


def test_a_short_and_a_long_row_do_not_cancel(read):
    with pytest.raises(InputError, match=r"Line 3 .* 1 cell,"):
        read("a,b\n1,2\n3\n4,5,6\n7,8\n")


def test_a_header_shorter_than_every_row_is_not_taken_for_a_title(read):
    with pytest.raises(InputError, match=r"Line 2 .* 4 cells"):
        read("a,b,c\n1,2,3,4\n5,6,7,8\n")


@pytest.mark.parametrize("text", ['a,b\n1,"x\n2,y\n3,z\n', 'a,b\n1,"x\n2,"y\n3,z\n'])
def test_an_unclosed_quote_cannot_swallow_rows(read, text):
    with pytest.raises(InputError, match=r"Line 2 .* quote"):
        read(text)


def test_quotes_inside_cells_are_text(read):
    table = read('a,b\n1,5" disk\n2,"say ""hi"" , then\ngo"\n3,6" disk\n')
    assert table.text("b").to_list() == ['5" disk', 'say "hi" , then\ngo', '6" disk']


@pytest.mark.parametrize(
    ("text", "line"),
    [("a,b\nx,1\ny,oops\n", 3), ("T\n\na,b\nx,1\n\n,\ny,oops\n", 7), ('a,b\n"x\n\nx",1\ny,oops\n', 5)],
)
def test_a_bad_cell_is_named_with_its_row_and_line(read, text, line):
    with pytest.raises(InputError, match=rf"Column 'b' has 'oops', .* row 2 \(line {line} of"):
        read(text).numbers("b")


def test_a_row_that_is_empty_only_in_the_wanted_column_is_kept(read):
    table = read("a,b\nx,1\n,2\n,\nz,3\n", columns=["a"])
    assert table.text("a").to_list() == ["x", None, "z"]
    assert table.numbers("b").to_list() == [1, 2, 3]
    with pytest.raises(InputError, match=r"'a' has a missing value in row 2 \(line 3"):
        table.labels("a")


def test_columns_are_found_in_any_case_and_mistakes_get_a_suggestion(read):
    table = read("True Label,Score,score\n1,2,3\n")
    assert [table.find(name) for name in ("true_label", "Score", "score")] == ["True Label", "Score", "score"]
    with pytest.raises(InputError, match="could be 'Score' and 'score'"):
        table.find("SCORE")
    with pytest.raises(InputError, match="Did you mean 'truth'"):
        read("Title\n" + CLEAN, columns=["trth"])


def test_unnamed_and_repeated_columns(read):
    assert read(",a,b\nx,1,2\ny,3,4\n").names == ["column 1", "a", "b"]
    assert read(",a\nx,1\ny,3\n").names == ["column 1", "a"]
    with pytest.raises(InputError, match=r"Columns 1 and 3 .* both named 'a'"):
        read("a,b,a\n1,2,3\n")


def test_a_column_that_starts_late_is_kept_though_it_has_no_name(read):
    assert read("a,b,\n" + "1,2,\n" * 5 + "1,2,3\n").names == ["a", "b", "column 3"]


def test_one_column(read):
    assert read('a\n1\n\n2\n""\n3\n\n').typed("a").to_list() == [1, None, 2, None, 3]


def test_a_name_with_brackets_is_not_a_pattern(read):
    read("a,b\n9,9\n", "run1.csv")
    assert read("a,b\n1,2\n", "run[1].csv").numbers("a").to_list() == [1]


def test_a_column_name_is_not_a_pattern(read):
    table = read("^a.*$,*,ab\n1,2,3\n")
    assert [table.numbers(name).item() for name in table.features().columns] == [1, 2, 3]


@pytest.mark.parametrize(("encoding", "word"), [("gbk", "好瓜"), ("cp1252", "café"), ("utf-16-le", "好瓜")])
def test_an_encoding_is_never_guessed(read, encoding, word):
    data = f"a,b\n{word},1\n".encode(encoding)
    with pytest.raises(InputError, match="--encoding: gbk, cp1252 and utf-16"):
        read(data)
    assert read(data, encoding=encoding).labels("a").to_list() == [word]


@pytest.mark.parametrize("encoding", ["klingon", "hex", "zlib"])
def test_an_unknown_encoding(read, encoding):
    with pytest.raises(InputError, match="no encoding"):
        read(CLEAN, encoding=encoding)


@pytest.mark.parametrize("slip", ["FEMALE", "Female.", "Ｆemale"])
def test_a_label_typed_in_another_way_is_not_a_new_class(read, slip):
    with pytest.raises(
        InputError, match=f"'{slip}', which looks like another spelling of 'Female', in row 11"
    ):
        read("sex,b\n" + "Female,1\n" * 10 + f"{slip},1\n").labels("sex")


def test_labels_that_differ_in_case_on_purpose(read):
    assert read("a,b\n" + "AA,1\n" * 20 + "Aa,1\n" + "AaBb,1\nAABB,1\n" * 3).labels("a").n_unique() == 4
    with pytest.raises(InputError, match="another spelling"):
        read("a,b\nTRUE,1\ntrue,1\n").labels("a")


def test_two_spellings_of_an_accent_are_one_label(read):
    assert read("a,b\ncafe\u0301,1\ncafé,2\n").labels("a").n_unique() == 1


def test_a_rare_spelling_of_a_category_is_the_usual_one(read):
    table = read("colour,gene\n" + "red,AA\n" * 6 + "RED,Aa\nred.,aa\nblue,AA\nBlue,AA\n")
    assert table.features()["colour"].to_list() == ["red"] * 8 + ["blue", "Blue"]
    assert table.features()["gene"].n_unique() == 3
    assert table.notes == ["Read in column 'colour': 'RED' as 'red' and 'red.' as 'red'."]
    new_rows = pl.Series("city", ["NEW\u00a0YORK", "Rome."])
    assert respelt(new_rows, ["New York", "Rome"]).to_list() == ["New York", "Rome"]


def test_a_no_break_space_makes_no_second_category(read):
    table = read("city,b\nNew York,1\nNew\u00a0York,2\n,3\nLe\u00a0Havre,4\n")
    assert table.feature("city").to_list() == ["New York", "New York", None, "Le\u00a0Havre"]


@pytest.mark.parametrize(
    ("text", "message"), [("", "empty"), ("\n \n", "empty"), ("a,b\n", "no rows"), ("a,b", "no rows")]
)
def test_nothing_to_read(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_no_such_file(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "absent.csv")


@pytest.mark.parametrize("above", [1, 300])
def test_the_limit_on_a_cell(read, above):
    start = "a,b\n" + "1,x\n" * above + "2,"
    assert len(read(start + "x" * limits.CELL_LENGTH).text("b")[-1]) == limits.CELL_LENGTH
    with pytest.raises(InputError, match="1,000,000 characters"):
        read(start + "x" * (limits.CELL_LENGTH + 1)).text("b")


def test_a_totals_row_is_left_out_and_announced(read, caplog):
    assert read("id,y,z\na,1.5,k\nb,2,l\nTotal,3.5,\n", columns=["z"]).numbers("y").to_list() == [1.5, 2]
    assert "'Total', sums the others" in caplog.text
    assert len(read("word,y\na,1.5\nb,2\ntotal,7\n")) == 3


def test_real_files_agree_with_pandas(data):
    import pandas as pd

    for name in ("titanic.csv", "penguins.csv", "watermelon_3_0.csv", "aeon_ucr_accuracy.csv", "hpc_cv.csv"):
        theirs = pd.read_csv(data / name)
        theirs = theirs.map(lambda cell: cell.strip() if isinstance(cell, str) else cell)
        pd.testing.assert_frame_equal(
            read_table(data / name).features().to_pandas(), theirs, check_dtype=False
        )


@pytest.mark.parametrize("end", ['"0.5","', '"'])
def test_a_file_that_is_cut_off_after_an_opening_quote(read, end):
    with pytest.raises(InputError, match=r"Line 11 of .* has a quote that does not close"):
        read('"a","b"\n' + '"0.5","1.5"\n' * 9 + end, columns=["a", "b"])
