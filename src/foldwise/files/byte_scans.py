"""Quick passes over delimited text, which show whether Polars would read it as the csv module does."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from foldwise.core.arrays import Array
from foldwise.files.source import Text

_CACHED_BYTES = 1 << 20
_WORD_BITS = 64


class CellCounts(NamedTuple):
    """The separators outside quotes, and whether some quoted cell holds a line end."""

    separators: int
    spans_lines: bool


def _blocks(text: Text, start: int = 0) -> Iterator[Array]:
    """Whole lines, in pieces that fit the processor's cache."""
    data = np.frombuffer(text, np.uint8)
    while start < len(data):
        end = text.find(b"\n", start + _CACHED_BYTES) + 1 or len(data)
        yield data[start:end]
        start = end


def count_byte(text: Text, character: str, start: int = 0) -> int:
    return sum(int(np.count_nonzero(block == ord(character))) for block in _blocks(text, start))


def is_plain_ascii(text: Text) -> bool:
    """Whether it can be read without `as_utf8`: it has no zero byte, and each line ends in a line feed."""
    has_returns = text.find(b"\r") >= 0
    for block in _blocks(text):
        if block.view(np.int8).min() <= 0:
            return False
        if has_returns and ((block[:-1] == ord("\r")) & (block[1:] != ord("\n"))).any():
            return False
    return text[-1:] != b"\r"


def _bits(mask: Array) -> Array:
    """A bit for each byte, in words of 64, so that one operation looks at 64 bytes. Zeros fill the last word."""
    packed = np.packbits(mask, bitorder="little")
    return np.append(packed, np.zeros(-len(packed) % 8, np.uint8)).view("<u8")


def _after_odd_counts(marks: Array, starts_odd: bool) -> Array:
    """The bits up to which an odd number of marks have been set."""
    odd = marks.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << shift
    odd_words = np.bitwise_xor.accumulate(odd >> (_WORD_BITS - 1))
    odd[1:] ^= -odd_words[:-1]  # The negative of 1 has every bit set.
    return ~odd if starts_odd else odd


def _neighbours(marks: Array) -> Array:
    beside = (marks << 1) | (marks >> 1)
    beside[1:] |= marks[:-1] >> (_WORD_BITS - 1)
    beside[:-1] |= marks[1:] << (_WORD_BITS - 1)
    return beside


def count_cells(text: Text, separator: str, start: int = 0) -> CellCounts | None:
    """None unless the quotes pair up, each opening at the start of a cell and closing at its end."""
    if text.find(b'"', start) < 0:
        return CellCounts(count_byte(text, separator, start), spans_lines=False)
    has_returns = text.find(b"\r", start) >= 0
    count = 0
    spans_lines = False
    is_open = False
    for block in _blocks(text, start):
        quotes = _bits(block == ord('"'))
        separators = _bits(block == ord(separator))
        within_line = _bits(block != ord("\n"))
        if has_returns:
            within_line &= _bits(block != ord("\r"))
        quoted = _after_odd_counts(quotes, is_open)
        # A doubled quote looks like a cell that closes and at once opens again.
        if (_neighbours(quotes) & within_line & ~(quoted | quotes | separators)).any():
            return None
        count += int(np.bitwise_count(separators & ~quoted).sum())
        spans_lines |= bool((quoted & ~within_line).any())
        is_open = bool(quoted[-1] >> (_WORD_BITS - 1))
    return None if is_open else CellCounts(count, spans_lines)
