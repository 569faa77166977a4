"""Which reader a file needs. Its first bytes decide, so that standard input is treated like any file."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import polars as pl

from foldwise.core.errors import InputError
from foldwise.files.columnar import open_json, open_parquet
from foldwise.files.delimited import open_delimited
from foldwise.files.header import find_columns
from foldwise.files.source import Cells, Location, Source, as_utf8, opened, read_as, read_bytes, title_of

_JSON = re.compile(rb'\s*(?:\[\s*)?\{\s*"')


def format_of(start: bytes) -> str:
    if start.startswith(b"PAR1\x15"):
        return "parquet"
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if start.startswith(b"\x1f\x8b"):
        return "gzip"
    return "json" if _JSON.match(start.removeprefix(b"\xef\xbb\xbf")) else "text"


def format_of_file(path: Location) -> str | None:
    """None for a pipe, which can be read only once."""
    if path == "-" or not Path(path).is_file():
        return None
    with opened(path) as file:
        return format_of(file.read(1024))


def files_in(location: Location) -> list[Location]:
    """The file itself, or a folder's files with part 2 before part 10. Names such as _SUCCESS are not data."""
    folder = Path(location)
    if location in ("-", "") or not folder.is_dir():
        return [location]
    files = [
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"There are no files in the folder {title_of(location)}.")
    return [*sorted(files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))]


def _joined(sources: Sequence[Source], title: str) -> Source:
    def load(names: Sequence[str]) -> Cells:
        parts = [source.load(find_columns(names, source.names, source.title)) for source in sources]
        frames = [pl.DataFrame(dict(zip(names, part.columns.values(), strict=True))) for part in parts]
        starts = [0, *accumulate(map(len, frames))]

        def place(row: int) -> str:
            part = bisect_right(starts, row) - 1
            return parts[part].place(row - starts[part])

        with read_as("parts of one table", title):
            return Cells(pl.concat(frames, how="vertical_relaxed").to_dict(), place)

    marks = {source.decimal_mark for source in sources} - {None}
    return Source(title, sources[0].names, load, marks.pop() if len(marks) == 1 else None)


def open_source(location: Location, wanted: Sequence[str], encoding: str) -> Source:
    title = title_of(location)
    if (files := files_in(location)) != [location]:
        return _joined([open_source(file, wanted, encoding) for file in files], title)
    if format_of_file(location) == "parquet":
        return open_parquet(Path(location), title)
    data = read_bytes(location)
    kind = format_of(data[:1024])
    if kind == "parquet" or data[:4] == b"PAR1" == data[-4:]:
        return open_parquet(data, title)
    if kind == "workbook":
        from foldwise.files.workbook import open_workbook

        return open_workbook(data, wanted, title)
    if kind == "gzip":
        raise InputError(
            f"Cannot read {title}: it is compressed. Unpack it, or pipe it in: gunzip -c FILE | foldwise ... -"
        )
    data = as_utf8(data, encoding, title)
    return open_json(data, title) if _JSON.match(data) else open_delimited(data, wanted, title)
