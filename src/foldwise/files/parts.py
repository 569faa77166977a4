"""A large file, or a folder of files, as parts that can be read in any order and in any process."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from foldwise.core.errors import InputError
from foldwise.files.byte_scans import count_byte, count_cells
from foldwise.files.columnar import Columnar
from foldwise.files.delimited import Delimited
from foldwise.files.dialect import HEAD_BYTES, Dialect, dialect_of, lines_of_whole_rows
from foldwise.files.folders import Joined, Partition, files_in, is_folder, outside
from foldwise.files.formats import format_of_file, open_source
from foldwise.files.header import find_columns, folded
from foldwise.files.signatures import COMPRESSED
from foldwise.files.source import Location, Request, Source, as_utf8, encoding_of, opened, title_of
from foldwise.files.table import Table

PART_ROWS = 1_500_000
PART_BYTES = 1 << 26
_BLOCK_BYTES = 1 << 20
# In these, a byte that looks like a line end or a quote may be part of another character.
_WIDE_ENCODINGS = ("utf-16", "utf-32", "utf-7", "iso2022", "hz", "cp037", "cp500")


@dataclass(frozen=True)
class Part:
    """Small and picklable. The table of a part may have no rows."""

    open: Callable[[], Source]
    columns: Sequence[str]
    partition: Partition

    def read(self) -> Table:
        source = self.open()
        if self.partition:
            source = Joined([(source, self.partition)], source.title)
        return Table(source, self.columns)


@dataclass(frozen=True)
class _TextRange:
    path: Path
    dialect: Dialect
    request: Request
    start: int
    size: int
    first_line: int

    def decoded(self, block: bytes) -> bytes:
        return as_utf8(block, self.request.encoding, self.dialect.title, self.first_line)

    def open(self) -> Source:
        with opened(self.path) as file:
            file.seek(self.start)
            text = self.decoded(file.read(self.size))
        return Delimited(text, self.dialect, self.request, first_line=self.first_line)


def list_parts(
    source: Location, columns: Iterable[str | None] = (), *, encoding: str = "utf-8", rows: int = PART_ROWS
) -> list[Part]:
    """Cut a file, or a folder of files, into parts that fit in memory.

    Standard input, compressed files, JSON, workbooks and UTF-16 text cannot be cut, so each is one part.

    Args:
        source: A file or a folder.
        columns: The columns that will be used. One that a file lacks is refused.
        encoding: The encoding of text without a byte-order mark.
        rows: About how many rows a part has.

    Returns:
        The parts in the order of the file. `part.read()` gives a part's `Table`.

    >>> from pathlib import Path
    >>> from foldwise.files.parts import list_parts
    >>> _ = Path("scores.csv").write_text("id,score\\n1,0.5\\n2,0.25\\n")
    >>> sum(part.read().numbers("score").sum() for part in list_parts("scores.csv", ["score"]))
    0.75
    """
    request = Request(tuple(name for name in columns if name is not None), encoding)
    files: Mapping[Any, Partition] = files_in(source)[0] if is_folder(source) else {source: {}}
    parts = [
        Part(opener, request.columns, partition)
        for file, partition in _with_absent_keys(files, request, title_of(source)).items()
        for opener in _openers(file, replace(request, columns=outside(partition, request.columns)), rows)
    ]
    if not parts:
        raise InputError(f"There are no rows below the header of {title_of(source)}.")
    return parts


def _with_absent_keys(
    files: Mapping[Any, Partition], request: Request, title: str
) -> Mapping[Any, Partition]:
    """A key that only other JSON files have is a column of missing values, as in a folder that is read whole."""
    keys = {}
    for file, partition in files.items():
        if format_of_file(file) not in ("JSON", *COMPRESSED):
            return files
        source = open_source(file, replace(request, columns=outside(partition, request.columns)))
        if not source.has_optional_keys:
            return files
        keys[file] = [*source.names, *partition]
    names = list({folded(name): name for own in keys.values() for name in own}.values())
    find_columns(request.columns, names, title)
    return {
        file: {**partition, **dict.fromkeys(outside(keys[file], names))} for file, partition in files.items()
    }


def _openers(file: Location, request: Request, rows: int) -> list[Callable[[], Source]]:
    kind = format_of_file(file)
    path = Path(file).absolute()
    title = title_of(file)
    if kind in ("Parquet", "Arrow"):
        whole = Columnar(path, kind, title)
        whole.requested(request.columns)
        return [
            partial(Columnar, path, kind, title, start, rows) for start in range(0, whole.count_rows(), rows)
        ]
    if kind == "text" and (ranges := _text_ranges(path, title, request, rows)) is not None:
        return [text.open for text in ranges]
    return [partial(open_source, path if kind else file, request)]


def _text_ranges(path: Path, title: str, request: Request, rows: int) -> list[_TextRange] | None:
    """None for text that cannot be cut."""
    with opened(path) as file:
        request = replace(request, encoding=encoding_of(file.read(4), request.encoding))
        if request.encoding.startswith(_WIDE_ENCODINGS):
            return None
        head = _whole_lines(file, 0, HEAD_BYTES)
        dialect = dialect_of(as_utf8(head, request.encoding, title), request.columns, title)
        if dialect.header.width == 1:  # A blank line at the end of a part would be lost.
            return None
        find_columns(request.columns, list(dialect.header.places), title)
        usual = min(PART_BYTES, rows * len(head) // max(_count_lines(head), 1))
        start = len(_first_lines(head, dialect.header_lines))
        rest = _TextRange(path, dialect, request, start, 0, dialect.header_lines + 1)
        ranges: list[_TextRange] = []
        # Small blocks are quicker to look through than whole parts.
        while block := _whole_rows(file, rest, min(usual, _BLOCK_BYTES)):
            if dialect.mark_is_open():
                dialect = dialect.with_mark_from(rest.decoded(block))
            if ranges and ranges[-1].size + len(block) // 2 <= usual:
                ranges[-1] = replace(ranges[-1], size=ranges[-1].size + len(block))
            else:
                ranges.append(replace(rest, size=len(block)))
            rest = replace(
                rest, start=rest.start + len(block), first_line=rest.first_line + _count_lines(block)
            )
    return [replace(text, dialect=dialect) for text in ranges]


def _whole_rows(file: BinaryIO, rest: _TextRange, size: int) -> bytes:
    """The next block, cut where no quoted cell is open."""
    while True:
        block = _whole_lines(file, rest.start, size)
        if b'"' not in block or not file.read(1):
            return block
        text = rest.decoded(block)
        if count_cells(text, rest.dialect.separator) is not None:
            return block
        if lines := lines_of_whole_rows(text, rest.dialect.separator):
            return _first_lines(block, lines)
        if size >= PART_BYTES:  # No row is this long, so the first is faulty, and reading it says how.
            replace(rest, size=len(block)).open().load_requested([])
        size *= 2


def _whole_lines(file: BinaryIO, start: int, size: int) -> bytes:
    """About `size` bytes that end with a line or with the file, which is left at their end."""
    while True:
        file.seek(start)
        block = file.read(size)
        if len(block) < size:
            return block
        # A carriage return at the very end may be half of a pair.
        if end := block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1:
            file.seek(start + end)
            return block[:end]
        if size >= PART_BYTES:
            raise InputError(
                f"A line of {title_of(file.name)} is over {PART_BYTES:,} bytes long, which is the limit."
            )
        size *= 2


def _first_lines(block: bytes, lines: int) -> bytes:
    ends = islice(re.finditer(rb"\r\n?|\n|\Z", block), lines)
    return block[: max((end.end() for end in ends), default=0)]


def _count_lines(block: bytes) -> int:
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return count_byte(block, "\n")
