"""Which row is the header, and which column a typed name means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile, zip_longest
from operator import not_

import polars as pl

from foldwise.core.errors import InputError, listed, quoted, unknown
from foldwise.core.notes import Note
from foldwise.core.number_text import GAPS

Row = Sequence[str]

SAMPLE_ROWS = 200
_NUMBER_LIKE = re.compile(r"[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?%?|NA|NaN|nan|\?")
_WORD_BREAKS = re.compile(r"[\s_]+")


def folded(name: str) -> str:
    """A name without regard to letter case, full-width forms, or spaces for underscores."""
    return _WORD_BREAKS.sub(" ", unicodedata.normalize("NFKC", name).casefold()).strip()


def find_name(name: str, names: Sequence[str]) -> str:
    if name in names:
        return name
    alike = [known for known in names if folded(known) == folded(name)]
    if len(alike) > 1:
        raise InputError(f"The column {quoted(name)} could be {listed(alike)}. Type it exactly.")
    if not alike:
        raise unknown("column", name, names)
    return alike[0]


def find_columns(wanted: Sequence[str], names: Sequence[str], title: str) -> list[str]:
    """The real names of the wanted columns, each once."""
    try:
        return list(dict.fromkeys(find_name(name, names) for name in wanted))
    except InputError as error:
        raise InputError(str(error).removesuffix(".") + f" in {title}.") from None


def count_held(row: Row, wanted: Sequence[str]) -> int:
    """How many of the wanted names are cells of this row."""
    return len({folded(name) for name in wanted} & {folded(cell) for cell in row if len(cell) < 1000})


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def is_number(cell: str) -> bool:
    return _NUMBER_LIKE.fullmatch(cell) is not None


def has_number(row: Row) -> bool:
    return any(map(is_number, row))


def header_index(rows: Sequence[Row], wanted: Sequence[str]) -> int:
    """The first row that holds the wanted names, or else the first that is no title. No row is empty."""
    if len(set(wanted)) > 1 and set(wanted) <= set(rows[0]):
        return 0
    first = _first_below_titles(rows)
    best = first
    most = 0
    for index, row in enumerate(rows if wanted else ()):
        held = count_held(row, wanted)
        # A title may be just the name of a column; a stray match further down is data.
        if held > most or (held == most > 0 and index == first):
            best = index
            most = held
        if index >= first and most == len(set(map(folded, wanted))):
            break
    return best


def _first_below_titles(rows: Sequence[Row]) -> int:
    usual = Counter(map(_filled, rows[len(rows) // 2 :])).most_common(1)[0][0]
    for index, row in enumerate(rows[:-1]):
        filled = _filled(row)
        if filled >= usual:
            return index
        if not row[0] and row[-1] and len(row) == usual and has_number(rows[index + 1]):
            return index  # Nothing stands above the levels of an index.
        lone_cell = filled == 1 and (usual > 2 or bool(row[0]))
        if not (lone_cell or row[0].startswith("#") or _names_follow(rows[index + 1 :], usual)):
            return index
    return 0


def _names_follow(rows: Sequence[Row], usual: int) -> bool:
    """Whether the first full row is words above numbers, and so a better header than the row above."""
    full = next((index for index, row in enumerate(rows) if _filled(row) >= max(usual - 1, 3)), len(rows))
    return full + 1 < len(rows) and not has_number(rows[full]) and has_number(rows[full + 1])


@dataclass(frozen=True)
class Header:
    """`cells` stand above the columns, and the data start after the row `row` of the file's first rows.

    `places` gives each name's position. A column without a name is "column N".
    """

    row: int
    cells: Row
    places: dict[str, int]
    is_written: bool = True

    @property
    def width(self) -> int:
        return len(self.cells)

    def unnamed(self) -> list[str]:
        return [name for name, place in self.places.items() if not self.cells[place]]

    def index(self) -> list[str]:
        """pandas and R leave the name above an index empty."""
        return list(self.places)[: len(list(takewhile(not_, self.cells)))] if any(self.cells) else []

    def notes(self, title: str) -> list[str]:
        text = f"The first row of {title} holds numbers, so it is data; the columns are 'column 1' and so on."
        return [] if self.is_written else [Note(text, "reading")]

    def repeats(self, rows: pl.DataFrame, place: Callable[[int], str]) -> pl.Series:
        """Which of these rows, with all their cells, are the header again, as in files that were joined."""
        cells = rows.select(pl.concat_list(bare(pl.all()))).to_series()
        names = self.bare_cells()
        same = cells.list.join("\0") == "\0".join(names)
        if (reordered := ~same & (cells.list.sort().list.join("\0") == "\0".join(sorted(names)))).any():
            raise InputError(
                f"There is a second header, with the columns in another order, in {place(reordered.arg_true()[0])}. "
                "Put the joined files in a folder instead, where columns go by name."
            )
        return same

    def bare_cells(self) -> list[str]:
        return [cell.removeprefix("# ") for cell in self.cells]


def bare(cells: pl.Expr) -> pl.Expr:
    """Without what a file's start brings along: a byte-order mark, and the "# " of np.savetxt."""
    return cells.fill_null("").str.strip_chars(' \t"\ufeff').str.strip_prefix("# ")


def header_of(rows: Sequence[Row], wanted: Sequence[str], title: str) -> Header:
    """The header among the first rows of a file, none of which is empty."""
    top = header_index(rows, wanted)
    cells = rows[top]
    if not count_held(cells, wanted) and _is_data(cells, rows[top + 1 :], wanted):
        if not wanted and not all(map(is_number, cells)):
            raise InputError(
                f"The first row of {title}, {listed(cells, 4)}, looks like data, not like the columns' names. "
                "Add a row of names above it or, if these are names, start each with a letter."
            )
        return named(top - 1, [""] * len(cells), title, is_written=False)
    return named(top, cells, title)


def _is_data(first: Row, below: Sequence[Row], wanted: Sequence[str]) -> bool:
    """Whether it has numbers wherever the rows below do. Whole numbers above fractions are names."""
    if not first[0] or not has_number(first):
        return False
    if not wanted and list(first) == [str(place) for place in range(len(first))]:  # pandas' default names.
        return False
    columns = zip_longest(*(row for row in below if len(row) == len(first)))
    numeric = [(top, cells) for top, cells in zip(first, columns, strict=False) if _holds_numbers(cells)]
    if not numeric or not _holds_numbers([top for top, _ in numeric]):
        return False
    is_whole = all(top.isdigit() for top, _ in numeric)
    return not (is_whole and all(2 * sum(map(str.isdigit, cells)) < len(cells) for _, cells in numeric))


def _holds_numbers(cells: Row) -> bool:
    return any(map(is_number, cells)) and all(not cell or cell in GAPS or is_number(cell) for cell in cells)


def named(row: int, cells: Row, title: str, *, is_written: bool = True) -> Header:
    places: dict[str, int] = {}
    for place, cell in enumerate(cells):
        name = unicodedata.normalize("NFC", cell) or f"column {place + 1}"
        if name in places:
            raise InputError(
                f"Columns {places[name] + 1} and {place + 1} of {title} are both named {quoted(name)}. "
                "Give each its own name."
            )
        places[name] = place
    return Header(row, cells, places, is_written)
