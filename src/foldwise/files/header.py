"""Which row is the header, and which column a typed name means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from foldwise.core.errors import InputError, listed, quoted, unknown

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


def _has_number(row: Row) -> bool:
    return any(map(_NUMBER_LIKE.fullmatch, row))


def header_index(rows: Sequence[Row], wanted: Sequence[str]) -> int:
    """The first row that holds the wanted names, or else the first that is no title. No row is empty."""
    first = _first_below_titles(rows)
    best, most = first, 0
    for index, row in enumerate(rows if wanted else ()):
        held = count_held(row, wanted)
        # A title may be just the name of a column; a stray match further down is data.
        if held > most or (held == most > 0 and index == first):
            best, most = index, held
        if index >= first and most == len(set(map(folded, wanted))):
            break
    return best


def _first_below_titles(rows: Sequence[Row]) -> int:
    usual = Counter(map(_filled, rows[len(rows) // 2 :])).most_common(1)[0][0]
    for index, row in enumerate(rows[:-1]):
        filled, below = _filled(row), rows[index + 1 :]
        if filled >= usual:
            return index
        lone_cell = filled == 1 and (usual > 2 or bool(row[0]))
        if not (lone_cell or row[0].startswith("#") or _names_follow(below, usual)):
            return index
    return 0


def _names_follow(rows: Sequence[Row], usual: int) -> bool:
    """Whether the first full row is words above numbers, and so a better header than the row above."""
    full = next((index for index, row in enumerate(rows) if _filled(row) >= max(usual - 1, 3)), len(rows))
    return full + 1 < len(rows) and not _has_number(rows[full]) and _has_number(rows[full + 1])


def column_places(header: Row, rows: Sequence[Row], title: str) -> dict[str, int]:
    """Each column's name and position. A column without a name is "column N", or left out if it is empty."""
    places: dict[str, int] = {}
    for place, cell in enumerate(header):
        if cell or any(row[place] for row in rows if place < len(row)):
            name = unicodedata.normalize("NFC", cell) or f"column {place + 1}"
            if name in places:
                raise InputError(
                    f"Columns {places[name] + 1} and {place + 1} of {title} are both named {quoted(name)}. "
                    "Give each its own name."
                )
            places[name] = place
    return places
