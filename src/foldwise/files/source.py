"""What each format's reader hands to `Table`, and the one place where bytes become text."""

import codecs
import mmap
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import polars as pl

from foldwise.core.errors import InputError, quoted
from foldwise.files.header import find_columns

Location = str | PathLike[str]
Text = bytes | mmap.mmap

# UTF-32's marks come first, as one of them starts with UTF-16's.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


@dataclass(frozen=True)
class Request:
    """What the caller asks of a file. With `empty_rows`, a row of empty cells among the others is a row."""

    columns: Sequence[str] = ()
    encoding: str = "utf-8"
    empty_rows: bool = False


@dataclass(frozen=True)
class Cells:
    """Some columns of a file, and a function that says where a row (counted from 0) stands in it.

    `numbers` are columns of text that were parsed straight to numbers; their text can still be loaded.
    """

    columns: dict[str, pl.Series]
    place: Callable[[int], str]
    numbers: dict[str, pl.Series] = field(default_factory=dict)
    notes: Sequence[str] = ()


class Source(ABC):
    """An opened table whose columns are parsed on demand."""

    title: str
    names: Sequence[str]
    notes: Sequence[str] = ()
    index: Sequence[str] = ()
    """The columns that hold the index of a saved data frame."""
    has_header = True
    decimal_mark: str | None = None
    """None if the file does not show it."""
    reads_whole_rows = False
    """Whether loading one column takes about as long as loading all."""
    has_optional_keys = False
    """Whether a column that is absent is merely empty."""

    @abstractmethod
    def load(self, names: Sequence[str]) -> Cells: ...

    def load_requested(self, wanted: Sequence[str]) -> Cells:
        """The columns that these typed names mean, or all."""
        return self.load(self.requested(wanted))

    def requested(self, wanted: Sequence[str]) -> Sequence[str]:
        if not self.names:
            raise InputError(f"There are no columns in {self.title}.")
        return find_columns(wanted, self.names, self.title) or self.names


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


def encoding_of(start: bytes, named: str) -> str:
    """A byte-order mark states the encoding; without one, it is the one that the user named."""
    codec = codec_name(named)
    return next((name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), codec)


def as_utf8(data: bytes, encoding: str, title: str, first_line: int = 1) -> bytes:
    """Strictly decoded text as UTF-8, without a byte-order mark and with every line ending in a line feed."""
    advice = "Name its encoding with --encoding: gbk, cp1252 and utf-16 are common."
    encoding = encoding_of(data, encoding)
    is_utf8 = encoding == "utf-8"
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
