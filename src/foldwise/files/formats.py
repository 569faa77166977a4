"""Which reader a file needs. Its first bytes decide, so that standard input is treated like any file."""

import re
from collections.abc import Sequence
from pathlib import Path

from foldwise.core.errors import InputError
from foldwise.files.columnar import open_json, open_parquet
from foldwise.files.delimited import open_delimited
from foldwise.files.source import Location, Source, as_utf8, opened, read_bytes, title_of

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


def open_source(location: Location, wanted: Sequence[str], encoding: str) -> Source:
    title = title_of(location)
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
