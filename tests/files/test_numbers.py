from datetime import date, datetime

import pytest

from foldwise import InputError
from foldwise.files.table import read_table


@pytest.fixture
def column(tmp_path):
    def column(cells, separator=",", beside="k"):
        lines = [f"x{separator}other", *(f'"{cell}"{separator}"{beside}"' for cell in cells)]
        (tmp_path / "a.csv").write_text("\n".join(lines), encoding="utf-8")
        return read_table(tmp_path / "a.csv")

    return column


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1e-3", "+2", ".5", "3."], [0.001, 2, 0.5, 3]),
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["0,763", "1,000"], [0.763, 1]),
        (["1,234,567", "1,000"], [1234567, 1000]),
        (["1\u00a0234,5", "12 000"], [1234.5, 12000]),
        (["1’234.5"], [1234.5]),
        (["−0.5", "１２"], [-0.5, 12]),
        (["93.5%", "0.2", "7%"], [0.935, 0.2, 0.07]),
        (["$1,200.50", "-$3", "4 €"], [1200.5, -3, 4]),
        (["1", "NA", "NaN", "?", "", " ", "n/a"], [1, *[None] * 6]),
    ],
)
def test_numbers_as_people_write_them(column, cells, numbers):
    table = column(cells)
    assert table.numbers("x", missing_ok=True).to_list() == numbers
    assert table.features()["x"].to_list() == table.typed("x").to_list() == numbers


def test_the_rest_of_the_file_settles_an_ambiguous_number(column):
    assert column(["1,234"], beside="0.5").numbers("x")[0] == 1234
    assert column(["1,234"], beside="0,5").numbers("x")[0] == 1.234
    assert column(["1.234"], ";", beside="0,5").numbers("x")[0] == 1234
    assert column(["1,234"], ";").numbers("x")[0] == 1.234


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["7", "1,234"], "'1,234', whose comma may mark thousands or decimals"),
        (["0.5", "0,5", "0.7"], "'0,5', whose decimal mark is not"),
        (["93.5%", "91.2"], "'91.2', which has no % sign"),
        (["1", "#DIV/0!"], "missing value"),
        (["1", "1,2,3"], "not a number"),
        (["1", "-inf"], "infinite"),
        (["1", "1e999"], "infinite"),
        (["1", "NaN"], "missing value"),
    ],
)
def test_what_is_ambiguous_or_no_number_is_refused(column, cells, message):
    with pytest.raises(InputError, match=message + r".* row 2 \(line 3 of"):
        column(cells).numbers("x")


def test_truth_values_are_numbers_when_numbers_are_asked_for(column):
    assert column(["TRUE", "false"]).numbers("x").to_list() == [1, 0]


def test_typing_keeps_codes_words_and_long_ids(column):
    assert column(["01", "1"]).typed("x").to_list() == ["01", "1"]
    assert column(["1", "one"]).typed("x").to_list() == ["1", "one"]
    assert column(["NA", "EU"]).typed("x").to_list() == ["NA", "EU"]
    assert column(["None", "?"]).feature("x").to_list() == ["None", None]
    assert column([2**60, 2**60 + 1]).typed("x").to_list() == [2**60, 2**60 + 1]
    assert column([10**20, 10**20 + 1]).typed("x").n_unique() == 2
    assert column(["3,4", "1.2", "a", "b", "7"]).feature("x").to_list() == ["3,4", "1.2", "a", "b", "7"]


@pytest.mark.parametrize("slip", ["about 7", "(7)", "7-"])
def test_one_slip_does_not_turn_a_measurement_into_categories(column, slip):
    with pytest.raises(InputError, match="not a number like the other cells, in row 31"):
        column([*range(30), slip]).features()


def test_a_unit_in_every_cell_does_not_turn_a_measurement_into_categories(column):
    with pytest.raises(InputError, match=r"'0.5 kg', which has a unit"):
        column([f"{n}.5 kg" for n in range(30)]).features()
    assert column(["36 months", "60 months"] * 15).feature("x").n_unique() == 2


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-12-31"],
        ["2024/2/1", "2024/12/31"],
        ["01/02/2024", "31/12/2024"],
        ["2/1/2024", "12/31/2024"],
        ["01.02.2024", "31.12.2024"],
        ["1 Feb 2024", "31-dec-2024"],
        ["February 1, 2024", "Dec. 31, 2024"],
        ["2024年2月1日", "2024年12月31日"],
    ],
)
def test_dates(column, cells):
    assert column([*cells, "NA"]).feature("x").to_list() == [date(2024, 2, 1), date(2024, 12, 31), None]


def test_times_are_brought_to_one_zone(column):
    cells = [
        "2024-02-01T17:30:00Z",
        "2024-02-01 23:00+05:30",
        "2024-02-01 12:30:00.0-0500",
        "2024-02-01 5:30 pm",
    ]
    assert set(column(cells).feature("x")) == {datetime(2024, 2, 1, 17, 30)}


def test_day_or_month_first_is_not_guessed(column):
    with pytest.raises(
        InputError, match=r"'01/02/2024', which may have the day or the month first, in row 2"
    ):
        column(["01/01/2024", "01/02/2024"]).features()
