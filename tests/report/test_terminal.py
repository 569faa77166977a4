import math

import pytest

from foldwise.core.estimate import Estimate
from foldwise.report.cells import columns_of, width_of
from foldwise.report.terminal import table_lines, text_of
from foldwise.report.views import PValue, TableView


def test_a_small_result(made):
    rows = [["a", Estimate(0.82, 0.74, 0.9), PValue(0.02), 1200], ["long", Estimate(0.5), PValue(1e-9), None]]
    tables = [
        TableView("Scores", ["model", "auc", "p", "n"], rows, "A caption."),
        TableView("Hidden", ["x"], [[1]], brief=False),
    ]
    result = made(tables, words="a wins.")
    assert repr(result).splitlines() == [
        "a wins.",
        "",
        "Scores",
        "model  auc                       p      n",
        "a      0.82 [0.74, 0.90]    0.0200  1,200",
        "long   0.50               < 0.0001",
        "",
        "Note: a wins.",
    ]
    assert "A caption." in result.to_text(details=True) and "Hidden" in result.to_text(details=True)


def test_many_measures_and_long_names_are_never_cut(made):
    names = [f"organisation--model-{number:02}-instruct-v1.5-hf" for number in range(49)]
    rows = [[name, *(Estimate(0.1 * m + n / 1000, 0, 1) for m in range(8))] for n, name in enumerate(names)]
    text = text_of(made([TableView("Scores", ["model", *"abcdefgh"], rows)]), 80)
    assert max(map(len, text.splitlines())) <= 80
    for name, *cells in rows:
        own = " ".join(line for line in text.splitlines() if line.startswith(name))
        assert all(f"{cell.value:.1f} [0.0, 1.0]" in own for cell in cells)


def test_a_name_wider_than_the_window_is_whole(made):
    assert (
        text_of(made([TableView("t", ["m", "v"], [["x" * 150, 1]])], words="x" * 150), 80).count("x" * 150)
        == 3
    )


def test_a_long_list_in_the_last_column_continues_under_itself():
    names = [f"model-{number}" for number in range(40)]
    lines = table_lines(TableView("Groups", ["group", "models"], [[1, ", ".join(names)]]), 80)
    assert max(map(len, lines)) <= 80
    assert " ".join(line[7:] for line in lines[1:]).split(", ") == names


def test_chinese_names_align():
    lines = table_lines(TableView("t", ["模型", "v"], [["随机森林", 1], ["svm", 2]]), 80)
    assert {width_of(line) for line in lines[1:]} == {11}


def test_markup_and_escape_codes_stay_text(made):
    name = "[red]a\x1b[2J\u202e\nb"
    text = text_of(made([TableView(name, [name], [[name]], name)], words=name), details=True)
    assert text.count(r"[red]a\x1b[2J\u202e b") >= 6 and "\x1b" not in text


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        ([9.5, 10.25, math.nan], ["9.500", "10.250", "undefined"]),
        ([1e-7, 2500.0], ["1e-07", "2,500"]),
        ([0.002, 150.0, 160.0], ["0.0020", "150.0000", "160.0000"]),
        ([Estimate(1500, 1200, 1900)], ["1,500 [1,200 to 1,900]"]),
    ],
)
def test_a_column_shares_its_decimals_without_losing_a_small_value(cells, texts):
    assert list(map(str, columns_of(TableView("t", ["v"], [[cell] for cell in cells]))[0].cells)) == texts


@pytest.mark.parametrize(
    ("width", "details", "is_shown"), [(50, False, True), (35, False, False), (35, True, True)]
)
def test_a_spare_column_goes_only_to_keep_a_table_whole(width, details, is_shown):
    table = TableView(
        "t",
        ["model", "auc", "verdict", "f1"],
        [["a", Estimate(0.5, 0.4, 0.6), "close", 0.25]],
        spare=["verdict"],
    )
    assert ("verdict" in "".join(table_lines(table, width, details))) == is_shown
