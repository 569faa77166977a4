"""How a file of delimited text is written: its separator, its header and its decimal mark."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from foldwise.core import limits
from foldwise.core.errors import InputError
from foldwise.core.number_text import decimal_mark_in
from foldwise.files.header import (
    SAMPLE_ROWS,
    Header,
    Row,
    count_held,
    header_index,
    header_of,
    is_number,
    named,
)
from foldwise.files.source import Text

if TYPE_CHECKING:
    from _csv import Reader

HEAD_BYTES = 1 << 22
_HEAD_SIZES = (1 << 9, 1 << 15, HEAD_BYTES)
# In order of preference: decimal commas can make a file look comma-separated too.
_SEPARATORS = "\t;,|"
_FRACTION = re.compile(r"-?[0-9]*[.,][0-9]+(?:[eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class Dialect:
    """The rows start after `header_lines` lines. `fractions` are the places of columns that start with some.

    `decimal_mark` is ";" if all that is known is that semicolons separate the cells.
    """

    title: str
    separator: str
    header: Header
    header_lines: int
    decimal_mark: str | None
    fractions: frozenset[int]

    def mark_is_open(self) -> bool:
        return self.decimal_mark not in (".", ",") and self.separator != ","

    def with_mark_from(self, text: Text) -> "Dialect":
        """Where the first rows do not show the decimal mark, these rows may."""
        if not self.mark_is_open():
            return self
        if text.find(b",") < 0 or not re.search(rf',[0-9.]+%?"?(?:[{self.separator}\r\n]|\Z)'.encode(), text):
            return self
        rows = (cells for _, _, cells in _until_fault(text[:], self.separator) if "," in "".join(cells))
        return replace(self, decimal_mark=decimal_mark_in(rows) or self.decimal_mark)


def _reader_of(text: bytes, separator: str) -> "Reader":
    """A strict reader, so that a stray quote cannot swallow rows, which allows spaces round quoted cells."""
    text = text.replace(b"\r\n", b"\n")
    if separator == " ":
        text = re.sub(rb"(?<! ) ++(?=\n|\Z)", b"", text)
    elif b'" ' in text:
        closing = rf'((?<!")"(?:"")*+|(?<![^{separator}\n])"") ++(?=[{separator}\n]|\Z)'
        text = re.sub(closing.encode(), rb"\1", text)
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_LENGTH))
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="\n")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def records(text: bytes, separator: str, title: str, first_line: int) -> Iterator[tuple[int, int, list[str]]]:
    """The first line, last line and cells of each row."""
    reader = _reader_of(text, separator)
    line = first_line
    try:
        for cells in reader:
            after = first_line + reader.line_num
            yield line, after - 1, cells
            line = after
    except csv.Error as error:
        problem = "a quote that does not close at the end of its cell"
        if "limit" in str(error):
            problem = (
                f"a cell of over {limits.CELL_LENGTH:,} characters, which is the limit, or an unclosed quote"
            )
        raise InputError(
            f'Line {line:,} of {title} has {problem}. A quote inside a quoted cell is written twice: "".'
        ) from None


def _until_fault(text: bytes, separator: str) -> Iterator[tuple[int, int, list[str]]]:
    with suppress(InputError):  # Under the wrong separator, quotes look misplaced.
        yield from records(text, separator, "", 1)


def lines_of_whole_rows(text: bytes, separator: str) -> int:
    """How many lines come before the first row that is cut off or faulty."""
    return max((last for _, last, _ in _until_fault(text, separator)), default=0)


@dataclass(frozen=True)
class _Sample:
    """The first rows that are not empty, as one separator splits them."""

    separator: str
    first_lines: Sequence[int]
    last_lines: Sequence[int]
    rows: Sequence[Row]

    @classmethod
    def of(cls, head: bytes, separator: str) -> "_Sample":
        filled = (record for record in _until_fault(head, separator) if "".join(record[2]).strip())
        firsts, lasts, rows = list(zip(*islice(filled, SAMPLE_ROWS), strict=True)) or ((), (), ())
        return cls(separator, firsts, lasts, [list(map(str.strip, row)) for row in rows])

    def regularity(self) -> int:
        """How many rows share the commonest width above one."""
        return max(Counter(len(row) for row in self.rows if len(row) > 1).values(), default=0)

    def is_telling(self, wanted: Sequence[str]) -> bool:
        """Whether these few rows already show a header at the top, the separator and the decimal mark."""
        is_regular = self.regularity() == len(self.rows) > 5 and decimal_mark_in(self.rows[1:]) is not None
        return is_regular and len(wanted) > 0 and set(wanted) <= set(self.rows[0])

    def fitness(self, wanted: Sequence[str]) -> tuple[int, int]:
        held = count_held(self.rows[header_index(self.rows, wanted)], wanted) if self.rows else -1
        return held, self.regularity()


def _best_sample(head: bytes, wanted: Sequence[str]) -> _Sample:
    present = [separator for separator in _SEPARATORS if separator.encode() in head] or [","]
    samples = [_Sample.of(head, separator) for separator in present]
    best = samples[0] if len(samples) == 1 else max(samples, key=lambda sample: sample.fitness(wanted))
    if b" " not in head or (2 * best.regularity() > len(best.rows) > 1):
        return best
    # Spaces also stand between words, so they count only where nothing else splits the rows.
    spaced = _Sample.of(head, " ")
    is_table = spaced.rows and len(set(map(len, spaced.rows[len(spaced.rows) // 2 :]))) == 1
    if not is_table or spaced.fitness(wanted) <= best.fitness(wanted):
        return best
    holds_wanted, _ = spaced.fitness(wanted)
    return (
        spaced if holds_wanted > 1 or head.startswith(b'"') or any(map(is_number, spaced.rows[-1])) else best
    )


def _commented_header(sample: _Sample, wanted: Sequence[str], title: str) -> Header | None:
    """np.savetxt writes "# " before its header, and only numbers below."""
    top = next((index for index, row in enumerate(sample.rows) if not row[0].startswith("#")), 0) - 1
    if top < 0 or not all(is_number(cell) for row in sample.rows[top + 1 :] for cell in row):
        return None
    first, *others = sample.rows[top]
    if (first != "#" or sample.separator != " ") and (
        not first.startswith("# ") or count_held([first], wanted)
    ):
        return None
    cells = others if first == "#" else [first.removeprefix("# "), *others]
    if len(cells) == len(sample.rows[-1]):
        return named(top, cells, title)
    return named(top, [""] * len(sample.rows[-1]), title, is_written=False)


def _header_after_row_names(sample: _Sample, head: bytes, title: str) -> Header | None:
    """R's write.table puts nothing above its row names, so the header is one cell short."""
    names, *rows = sample.rows
    if not rows or any(len(row) != len(names) + 1 for row in rows) or any(map(is_number, names[:1])):
        return None
    row_names = {row[0] for row in rows if not _FRACTION.fullmatch(row[0])}
    is_quoted = head.startswith(b'"') and b'\n"' in head
    is_plain = sample.separator in " \t" and len(names) > 1 and any(map(is_number, rows[0]))
    if (is_quoted or is_plain) and len(row_names) == len(rows) and any(row[-1] for row in rows):
        return named(0, ["", *names], title)
    return None


def _as_wide_as(body: Sequence[Row], header: Header, title: str) -> Header:
    """A separator may end the header alone, or every line but the header."""
    widths = set(map(len, body))
    if widths == {header.width - 1} and not header.cells[-1]:
        return named(header.row, header.cells[:-1], title, is_written=header.is_written)
    if widths == {header.width + 1} and not any(row[-1] for row in body):
        return named(header.row, [*header.cells, ""], title, is_written=header.is_written)
    return header


def dialect_of(text: Text, wanted: Sequence[str], title: str) -> Dialect:
    """`text` is a whole file, or its first lines up to at least HEAD_BYTES."""
    for size in _HEAD_SIZES:
        head = text[:] if len(text) <= size else text[: text.rfind(b"\n", 0, size) + 1]
        sample = _best_sample(head, wanted)
        if len(sample.rows) == SAMPLE_ROWS or len(text) <= size or sample.is_telling(wanted):
            break
    if not sample.rows:
        for _, _, cells in records(text[:], sample.separator, title, 1):
            if "".join(cells).strip():
                raise InputError(
                    f"There is no table in {title}: its first line is over {HEAD_BYTES:,} bytes long."
                )
        raise InputError(f"There is no table in {title}: it is empty.")
    header = (
        _commented_header(sample, wanted, title)
        or _header_after_row_names(sample, head, title)
        or header_of(sample.rows, wanted, title)
    )
    body = sample.rows[header.row + 1 :]
    header = _as_wide_as(body, header, title)
    lines = sample.last_lines[header.row] if header.is_written else sample.first_lines[header.row + 1] - 1
    mark = decimal_mark_in(body) or (";" if sample.separator == ";" else None)
    fractions = {place for row in body[:5] for place, cell in enumerate(row) if _FRACTION.fullmatch(cell)}
    return Dialect(title, sample.separator, header, lines, mark, frozenset(fractions))
