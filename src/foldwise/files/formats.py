"""Opens a file or a folder with the reader that it needs."""

import mmap
import re
from dataclasses import replace
from pathlib import Path

from foldwise.files.byte_scans import is_plain_ascii
from foldwise.files.columnar import Columnar
from foldwise.files.delimited import Delimited
from foldwise.files.dialect import dialect_of
from foldwise.files.folders import Joined, files_in, is_folder, outside
from foldwise.files.json_rows import open_json
from foldwise.files.signatures import COMPRESSED, SIGNATURE_BYTES, format_of, unpacked, unread
from foldwise.files.source import Location, Request, Source, as_utf8, codec_name, opened, read_bytes, title_of

_MAPPED_BYTES = 1 << 20


def uncompressed_name(location: Location) -> str:
    return re.sub(r"(?i)\.(gz|zip|xz|bz2|zst)$", "", str(location))


def stem_of(location: Location) -> str:
    """A file's name without its endings: "a" for a.csv and for a.csv.gz."""
    return Path(uncompressed_name(location)).stem


def format_of_file(path: Location) -> str | None:
    """None for a pipe, which can be read only once."""
    if path == "-" or not Path(path).is_file():
        return None
    with opened(path) as file:
        return format_of(file.read(SIGNATURE_BYTES), title_of(path))


def read_unpacked(location: Location) -> tuple[bytes, str]:
    """A file's contents and their format."""
    title = title_of(location)
    data = read_bytes(location)
    kind = format_of(data, title)
    for _ in range(2):  # A workbook within an archive is a zip archive itself.
        if kind in COMPRESSED:
            data, kind = unpacked(data, kind, title)
    if kind in COMPRESSED:
        raise unread("an archive of archives", title)
    return data, "Parquet" if data[:4] == b"PAR1" == data[-4:] else kind


def open_source(location: Location, request: Request) -> Source:
    title = title_of(location)
    if is_folder(location):
        files, notes = files_in(location)
        parts = [
            (open_source(file, replace(request, columns=outside(partition, request.columns))), partition)
            for file, partition in files.items()
        ]
        return Joined(parts, title, notes)
    kind = format_of_file(location)
    if kind in ("Parquet", "Arrow"):
        return Columnar(Path(location), kind, title)
    if kind == "text" and (source := _open_in_place(Path(location), request, title)):
        return source
    data, kind = read_unpacked(location)
    if kind in ("Parquet", "Arrow", "an Arrow stream"):
        return Columnar(data, kind, title)
    if kind == "a workbook":
        from foldwise.files.workbook import open_workbook

        return open_workbook(data, request, title)
    text = as_utf8(data, request.encoding, title)
    if format_of(text, title) == "JSON":
        return open_json(text, request, title)
    return Delimited(text, dialect_of(text, request.columns, title).with_mark_from(text), request)


def _open_in_place(path: Path, request: Request, title: str) -> Source | None:
    """A large file that needs no decoding is not copied into memory."""
    if path.stat().st_size < _MAPPED_BYTES or codec_name(request.encoding) != "utf-8":
        return None
    with opened(path) as file:
        text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if not is_plain_ascii(text):
        return None
    dialect = dialect_of(text, request.columns, title).with_mark_from(text)
    return Delimited(text, dialect, request, path=path.absolute())
