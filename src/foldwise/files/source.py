"""What each format's reader hands to `Table`, and the one place where bytes become text."""

import codecs
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import polars as pl

from foldwise.core.errors import InputError, quoted

Location = str | PathLike[str]


@dataclass(frozen=True)
class Cells:
    """Some columns of a file, and a function that says where a row (counted from 0) stands in it."""

    columns: dict[str, pl.Series]
    place: Callable[[int], str]


@dataclass(frozen=True)
class Source:
    """An opened table whose columns are parsed on demand.

    `decimal_mark` is None if the file does not show it. `last_label` is the first cell of the last row.
    """

    title: str
    names: Sequence[str]
    load: Callable[[Sequence[str]], Cells]
    decimal_mark: str | None = None
    last_label: str = ""


def title_of(location: Location) -> str:
    return "standard input" if location == "-" else repr(str(location))


def opened(path: Location) -> BinaryIO:
    try:
        return Path(path).open("rb")
    except FileNotFoundError:
        raise InputError(f"There is no file {title_of(path)}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {title_of(path)}: {error.strerror}.") from None


def read_bytes(location: Location) -> bytes:
    if location == "-":
        return sys.stdin.buffer.read()
    with opened(location) as file:
        return file.read()


def codec_name(encoding: str) -> str:
    try:
        "a".encode(encoding)  # Also refuses the codecs that are not for text.
    except (LookupError, ValueError):
        raise InputError(
            f"There is no encoding {quoted(encoding)}. Try utf-8, gbk, cp1252 or utf-16."
        ) from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def as_utf8(data: bytes, encoding: str, title: str, first_line: int = 1) -> bytes:
    """Strictly decoded text as UTF-8, without a byte-order mark and with every line ending in a line feed."""
    advice = "Name its encoding with --encoding: gbk, cp1252 and utf-16 are common."
    is_utf8 = codec_name(encoding) == "utf-8"
    if not (is_utf8 and data.isascii()):
        try:
            text = data.decode(encoding)
            data = data if is_utf8 else text.encode()
        except UnicodeError as error:
            line = first_line + len((data[: getattr(error, "start", 0)] + b".").splitlines()) - 1
            raise InputError(f"Line {line:,} of {title} is not {encoding} text. {advice}") from None
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in data:
        line = first_line + data.count(b"\n", 0, data.index(b"\0"))
        raise InputError(f"Line {line:,} of {title} has a zero byte, so it is not {encoding} text. {advice}")
    return data.removeprefix(codecs.BOM_UTF8)


@contextmanager
def read_as(kind: str, title: str) -> Iterator[None]:
    """Turns whatever a library raises on a damaged file into one message."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        cause = quoted(str(error).partition("\n")[0])
        raise InputError(f"Cannot read {title} as {kind}; it may be damaged: {cause}.") from None
