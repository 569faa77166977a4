"""CoNLL column files: one token a line, and a blank line between sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from foldwise.core import limits
from foldwise.core.arrays import Array, Indices
from foldwise.core.errors import InputError, counted, listed, quoted
from foldwise.core.labels import as_labels
from foldwise.core.sentences import Sentences, checked_tags, in_sentences
from foldwise.files.formats import read_unpacked, uncompressed_name
from foldwise.files.header import find_name
from foldwise.files.source import Location, as_utf8, title_of
from foldwise.metrics.spans import marks_spans

SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".conllu")
# Blank lines, marks of documents and sentences, and comments such as "# id = 7". "#" and "#hashtag" are words.
_NO_TOKEN = r"^\s*$|^[ \t]*-(?:DOCSTART|X)-(?:[ \t]|$)|^# *[\w.]+(?: id)? = |^# new(?:doc|par)$"
# CoNLL-U numbers its words. A range such as 1-2 repeats those below it, and 8.1 is a word that was not said.
_NUMBERED = r"^[0-9]+(?:[-.][0-9]+)?[ \t]"
_NOT_A_WORD = r"^[0-9]+[-.][0-9]+[ \t]"


def is_conll(location: Location) -> bool:
    return Path(uncompressed_name(location)).suffix.lower() in SUFFIXES


@dataclass(frozen=True)
class Conll:
    """`lines` has each token's line number. Columns are found by name, or by number from 1."""

    title: str
    names: Sequence[str]
    cells: Sequence[pl.Series]
    bounds: Indices
    lines: Array

    def find(self, column: str) -> int:
        if column in self.names or not (column.isascii() and column.isdigit()):
            return list(self.names).index(find_name(column, self.names))
        if len(column) > 9 or not 1 <= int(column) <= len(self.names):
            raise InputError(
                f"There is no column {column[:20]} in {self.title}: they run from 1 to {len(self.names)}."
            )
        return int(column) - 1

    def words(self, column: int = 0) -> list[list[str]]:
        return in_sentences(self.cells[column].str.normalize("NFC").to_list(), self.bounds)

    def tags(self, column: int) -> Sentences:
        name = self.names[column]
        title = f"{name if name == f'column {column + 1}' else f'column {quoted(name)}'} of {self.title}"
        labels = as_labels(self.cells[column].str.normalize("NFC"), title)
        return checked_tags(
            Sentences(labels.codes, tuple(map(str, labels.classes)), self.bounds, title, self.lines)
        )

    def of_sentences(self, column: str) -> pl.Series:
        """A column that is constant within each sentence, such as a document's id, with one entry for each."""
        cells = self.cells[self.find(column)]
        values = cells.gather(self.bounds[:-1])
        if (differs := cells != values.gather(np.repeat(np.arange(len(values)), np.diff(self.bounds)))).any():
            line = self.lines[differs.arg_true()[0]]
            raise InputError(
                f"Column {quoted(column)} changes within a sentence, on line {line:,} of {self.title}."
            )
        return values

    def tag_columns(self) -> list[int]:
        """The last column, and those just before it that hold the same kind of tag.

        So of "word, part of speech, chunk, entity, predicted entity", it is the last two.
        """
        columns = [len(self.cells) - 1]
        later = _kinds(self.cells[-1])
        for column in reversed(range(len(self.cells) - 1)):
            kinds = _kinds(self.cells[column])
            fewer = min(len(kinds), len(later))
            # A model may have predicted no span at all, and then it goes with any column of span tags.
            alike = (
                2 * len(kinds & later) >= fewer if fewer else all(k.startswith(" ") for k in kinds | later)
            )
            if not alike or (column == 0 and len(kinds) > 2 * len(later) + 2):
                break
            columns.insert(0, column)
            later |= kinds
        return columns


def _kinds(column: pl.Series) -> set[str]:
    """The types of a column's spans, each after a space; and its other values as they are."""
    return {f" {tag[2:]}" if marks_spans(tag) else tag for tag in column.unique() if tag != "O"}


def _fields(lines: pl.Series, numbers: Array, title: str) -> pl.Series:
    """Split at spaces and tabs; or at tabs alone where only that lines up, as it does when words hold spaces."""
    at_blanks = lines.str.extract_all(r"[^ \t]+")
    if at_blanks.list.len().n_unique() == 1:
        return at_blanks
    fields = at_blanks
    if lines.str.contains("\t", literal=True).arg_true().len() * 2 > len(lines):
        fields = lines.str.strip_chars_end(" \t").str.split("\t")
    widths = fields.list.len().to_numpy()
    usual = int(np.bincount(widths).argmax())
    if (odd := widths != usual).any():
        row = int(odd.argmax())
        raise InputError(
            f"Line {numbers[row]:,} of {title} has {counted(int(widths[row]), 'column')} where most have {usual:,}: "
            f"{quoted(lines[row])}. Each token needs a value in every column."
        )
    return fields


def _has_header(cells: Sequence[pl.Series]) -> bool:
    """Whether the first line names the columns: the last of them holds span tags, but on that line none does."""
    first = [column[0] for column in cells]
    below = cells[-1][1:].unique()
    return len(below) > 0 and all(map(marks_spans, below)) and not any(map(marks_spans, first[1:]))


def read_conll(
    source: Location, *, names: Sequence[str] = (), encoding: str = "utf-8", tagged: bool = True
) -> Conll:
    """Read a file, or standard input for "-". `names` are given to the last columns.

    A file that is not `tagged` may hold words alone.
    """
    title = title_of(source)
    lines = pl.Series(as_utf8(read_unpacked(source)[0], encoding, title).decode().split("\n"))
    holds_token = ~lines.str.contains(_NO_TOKEN)
    sentence_of_line = (~holds_token).cum_sum().to_numpy()
    commented = lines.str.starts_with("#")
    tokens = lines.filter(holds_token & ~commented)
    if tokens.head(1).str.contains(r"^1(?:-[0-9]+)?[ \t]").any() and tokens.str.contains(_NUMBERED).all():
        holds_token &= ~(commented | lines.str.contains(_NOT_A_WORD))
    numbers = np.flatnonzero(holds_token.to_numpy()) + 1
    if not len(numbers):
        raise InputError(f"There are no tokens in {title}.")
    fields = _fields(lines.filter(holds_token), numbers, title)
    limits.check_limit(
        len(fields[0]), limits.MODELS + 10, f"columns in {title}", "Put one token on each line."
    )
    if tagged and len(fields[0]) < 2:
        raise InputError(
            f"There is only one column in {title}. Separate a token's columns with spaces or tabs."
        )
    cells = [fields.list.get(column).str.strip_chars(" ") for column in range(len(fields[0]))]
    known = [f"column {column + 1}" for column in range(len(cells))]
    if len(cells) > 1 and _has_header(cells):
        known = [column[0] for column in cells]
        cells = [column[1:] for column in cells]
        numbers = numbers[1:]
    if len(names) > len(cells):
        raise InputError(
            f"There are {len(names):,} names for the {counted(len(cells), 'column')} of {title}."
        )
    known[len(known) - len(names) :] = names
    if len(set(known)) < len(known):
        raise InputError(f"The columns of {title} need different names; they are {listed(known, 12)}.")
    starts = np.flatnonzero(np.diff(sentence_of_line[numbers - 1].astype(np.int64), prepend=-1))
    if len(starts) == len(numbers) > 20:
        raise InputError(
            f"A blank line follows every token of {title}. Keep blank lines only between sentences."
        )
    return Conll(title, known, cells, np.append(starts, len(numbers)), numbers)
