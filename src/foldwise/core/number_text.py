"""Numbers as people write them: decimal commas, thousands separators, percentages and typographic signs."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import polars as pl

MISSING = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "?", "null", "NULL"]
# What other tools write for a gap. Among words, these may well be words.
GAPS = frozenset(
    [
        *MISSING,
        *(".", "..", "-", "--", "–", "—", "None", "none", "Null", "na", "n.a.", "N.A.", "-nan", "NaT", "missing"),
        *("\\N", "#NULL!", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?"),
    ]
)  # fmt: skip
# A mean with its spread, as papers print it: 93.3(0.5) or 0.797 ± 0.01.
_SPREAD = (
    r"(.)\s*(?:\(\s*(?:±|\+/?-)?\s*[0-9][0-9.,eE+-]*%?\s*\)|(?:±|\+/?-|\$?\\pm\$?)\s*[0-9.][0-9.,eE+-]*%?)$"
)

_TAIL = r"(?:[eE][-+]?[0-9]+)?%?$"
_WRITTEN_WITH = {
    ".": rf"^[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[, '][0-9]{{3}})+)(?:\.[0-9]*)?|\.[0-9]+){_TAIL}",
    ",": rf"^[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[. '][0-9]{{3}})+)(?:,[0-9]+)?|,[0-9]+){_TAIL}",
}


class BadCell(Exception):
    """A cell that cannot be read. Whoever holds the column adds its name, the value and its place."""

    def __init__(self, where: pl.Series, problem: str, advice: str) -> None:
        self.row = int(where.arg_true()[0])
        self.problem = problem
        self.advice = advice


def decimal_mark_in(rows: Iterable[Sequence[str]]) -> str | None:
    """The decimal mark of these cells, if each column's first cell that can be read only one way agrees."""
    point = re.compile(_WRITTEN_WITH["."]).match
    comma = re.compile(_WRITTEN_WITH[","]).match
    marks = set()
    for column in zip_longest(*rows, fillvalue=""):
        marked = (cell for cell in column if "." in cell or "," in cell)
        if telling := next((cell for cell in marked if bool(point(cell)) != bool(comma(cell))), None):
            marks.add("." if point(telling) else ",")
    return marks.pop() if len(marks) == 1 else None


def without_missing(text: pl.Series, marks: Iterable[str] = MISSING) -> pl.Series:
    """Words, with null for NA and its kin."""
    missing = text.is_in(list(marks))
    return text.set(missing, None) if missing.any() else text


def without_gaps(text: pl.Series) -> pl.Series:
    """Cells that are to be numbers or dates, with null for any mark of a gap."""
    return without_missing(text, GAPS)


def without_spread(text: pl.Series) -> pl.Series:
    return text.str.replace(_SPREAD, "${1}").str.strip_chars()


def plain_numbers(text: pl.Series, file_mark: str | None) -> pl.Series | None:
    """The usual column in one pass, or None if it needs a closer look."""
    if file_mark == ",":
        if text.str.contains(".", literal=True).any():
            return None
        text = text.str.replace(",", ".", literal=True)
    numbers = text.cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == text.null_count() else None


def parse_numbers(text: pl.Series, file_mark: str | None) -> pl.Series:
    """Null where a cell is not a number.

    `file_mark` settles "1,234" where its column does not: it is the decimal mark of the other columns,
    or ";" if all that is known is that semicolons separate the cells.
    """
    if (numbers := plain_numbers(text, file_mark)) is not None:
        return numbers
    if not is_ascii(text):
        text = text.str.normalize("NFKC").str.replace_many(["−", "–", "’"], ["-", "-", "'"])
    text = text.str.replace(r"^([-+]?)[$€£¥] ?| ?[$€£¥]$| (%)$", "${1}${2}")
    fits = {mark: text.str.contains(pattern) for mark, pattern in _WRITTEN_WITH.items()}
    mark = _decimal_mark(text, fits["."], fits[","], file_mark)
    digits = text.str.replace_all("[, ']" if mark == "." else "[. ']", "").str.replace(",", ".", literal=True)
    percent = text.str.ends_with("%")
    # Moving the exponent, unlike dividing, gives exactly the number that "0.935" gives.
    numbers = (
        digits.str.replace("%", "e-2", literal=True).cast(pl.Float64, strict=False).set(~fits[mark], None)
    )
    numbers = numbers.set(text.str.contains("^(?i)[-+]?inf(inity)?$"), float("inf"))
    if (percent & numbers.is_not_null()).any() and (bare := ~percent & (numbers.abs() > 1)).any():
        raise BadCell(
            bare, "which has no % sign, unlike other cells,", "Write all of them with it, or all without."
        )
    return numbers


def _decimal_mark(text: pl.Series, point: pl.Series, comma: pl.Series, file_mark: str | None) -> str:
    only_point = point & ~comma
    only_comma = comma & ~point
    if only_point.any() and only_comma.any():
        odd = min(only_comma, only_point, key=lambda cells: cells.sum())
        raise BadCell(
            odd, "whose decimal mark is not that of the other cells,", "Use one decimal mark throughout."
        )
    if only_point.any() or only_comma.any():
        return "." if only_point.any() else ","
    if file_mark in (".", ","):
        return file_mark
    with_comma = point & text.str.contains(",", literal=True)
    if not with_comma.any():
        return "."
    if file_mark == ";":
        return ","
    raise BadCell(
        with_comma,
        "whose comma may mark thousands or decimals,",
        "Save the numbers with a decimal point and without thousands separators.",
    )


def is_ascii(text: pl.Series) -> bool:
    return text.str.len_bytes().equals(text.str.len_chars())
