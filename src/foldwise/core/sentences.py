"""Tagged sentences as one flat column of codes, with the places where sentences begin."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, count, pairwise
from typing import Any

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Indices
from foldwise.core.errors import InputError, counted, quoted
from foldwise.core.inputs import is_missing


@dataclass(frozen=True, slots=True)
class Sentences:
    """Sentence i has the tags `tags[code]` for code in `codes[bounds[i]:bounds[i + 1]]`.

    `title` names them in messages, and `lines` gives each token's line in the file it came from.
    `derived` keeps what was worked out from the tags, such as their spans.
    """

    codes: Array
    tags: tuple[str, ...]
    bounds: Indices
    title: str
    lines: Array | None = None
    derived: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def lengths(self) -> Indices:
        return np.diff(self.bounds)

    def take(self, rows: Array | slice) -> "Sentences":
        lengths = self.lengths[rows]
        bounds = np.append(0, np.cumsum(lengths))
        tokens = np.arange(bounds[-1]) + np.repeat(self.bounds[:-1][rows] - bounds[:-1], lengths)
        lines = None if self.lines is None else self.lines[tokens]
        return Sentences(self.codes[tokens], self.tags, bounds, self.title, lines)

    def sentence_of(self, tokens: Array) -> Indices:
        return np.searchsorted(self.bounds, tokens, side="right") - 1

    def refuse(self, token: int, problem: str) -> InputError:
        """The error for a token, given its index in the flat column."""
        sentence = int(self.sentence_of(np.array(token)))
        line = "" if self.lines is None else f" (line {self.lines[token]:,})"
        place = f"sentence {sentence + 1:,}, token {token - self.bounds[sentence] + 1:,}{line}"
        return InputError(f"In {self.title}, {place}: {problem}")

    def refuse_tag(self, code: int, problem: str) -> InputError:
        return self.refuse(int(np.argmax(self.codes == code)), f"the tag {quoted(self.tags[code])} {problem}")

    def to_lists(self) -> list[list[str]]:
        return in_sentences(np.array(self.tags, dtype=object)[self.codes].tolist(), self.bounds)


def joined_sentences(parts: Sequence[Sentences]) -> Sentences:
    tags = sorted({tag for part in parts for tag in part.tags})
    codes = np.concatenate([np.searchsorted(tags, part.tags)[part.codes] for part in parts])
    bounds = np.append(0, np.cumsum(np.concatenate([part.lengths for part in parts])))
    return Sentences(codes.astype(np.int32), tuple(tags), bounds, parts[0].title)


def in_sentences(tokens: list[Any], bounds: Indices) -> list[list[Any]]:
    return [tokens[start:stop] for start, stop in pairwise(bounds.tolist())]


def _is_sentence(row: object) -> bool:
    return hasattr(row, "__len__") and not isinstance(row, str | bytes | dict | set)


def _rows(values: Any) -> Any:
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return getattr(values, method)()
    return values


def holds_sentences(values: Any) -> bool:
    """Whether a column's rows are lists of text, judged by its first rows.

    A table with one column has that shape too, but it is a column of classes.
    """
    if isinstance(values, Sentences):
        return True
    shape = getattr(values, "shape", (0,))
    if hasattr(values, "columns") or len(shape) > 2 or shape[1:] in ((1,), (0,)) or not shape:
        return False
    try:
        head = _rows(getattr(values, "iloc", values)[:20])
    except (TypeError, KeyError, IndexError):
        return False
    if not _is_sentence(head) or not len(head) or not _is_sentence(head[0]):
        return False
    return isinstance(next((row[0] for row in head if _is_sentence(row) and len(row)), None), str)


def sentence_rows(values: Any, title: str) -> tuple[Sequence[Any], Indices]:
    """The sentences as Python sequences, and their bounds."""
    rows = _rows(values)
    if not isinstance(rows, list | tuple):
        raise InputError(f"Expected a list of sentences for {title}; got a {type(values).__name__}.")
    if not set(map(type, rows)) <= {list, tuple}:
        for place, row in enumerate(rows):
            if not _is_sentence(row):
                raise InputError(
                    f"Expected a list of sentences for {title}, each a list with one item per token; "
                    f"sentence {place + 1:,} is {quoted(row)}. Wrap a single sentence in a list."
                )
    bounds = np.zeros(len(rows) + 1, np.intp)
    np.cumsum(np.fromiter(map(len, rows), np.intp, len(rows)), out=bounds[1:])
    if not bounds[-1]:
        raise InputError(f"There are no tokens in {title}.")
    return rows, bounds


def as_sentences(values: Any, title: str, known: Sequence[str] = ()) -> Sentences:
    """Checked tags, from a list or a column of lists of text. The `known` tags count even if they do not occur."""
    if isinstance(values, Sentences):
        return values
    rows, bounds = sentence_rows(values, title)
    code_of: defaultdict[Any, int] = defaultdict(count(len(known)).__next__, zip(known, count()))
    try:
        try:  # Filling bytes is much the quickest, and few tag sets outgrow one.
            codes: Array = np.frombuffer(
                bytearray(map(code_of.__getitem__, chain.from_iterable(rows))), np.uint8
            )
        except ValueError:
            codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(rows)), np.int32, bounds[-1])
    except TypeError as error:
        raise InputError(f"Expected one tag for each token of {title}; got a list or a table.") from error
    return checked_tags(Sentences(codes, tuple(code_of), bounds, title))


def checked_tags(sentences: Sentences) -> Sentences:
    advice = "Are these the words, and not their tags?"
    limits.check_limit(len(sentences.tags), limits.CLASSES, f"distinct tags in {sentences.title}", advice)
    for code, tag in enumerate(sentences.tags):
        if is_missing(tag) or (isinstance(tag, str) and not tag):
            raise sentences.refuse(int(np.argmax(sentences.codes == code)), "the tag is missing.")
        if not isinstance(tag, str):
            raise sentences.refuse_tag(code, "is not text. Pass the tags' names, not their numbers.")
    return sentences


def check_same_tokens(truth: Sentences, bounds: Indices, title: str) -> None:
    """Refuse sentences, given by their bounds, that do not pair off token for token with the truth."""
    if len(bounds) != len(truth.bounds):
        raise InputError(
            f"The lengths differ: {counted(len(truth), 'sentence')} in {truth.title} and {len(bounds) - 1:,} in {title}."
        )
    if not np.array_equal(bounds, truth.bounds):
        sentence = int(np.argmax(bounds != truth.bounds)) - 1
        ours, theirs = (int(ends[sentence + 1] - ends[sentence]) for ends in (truth.bounds, bounds))
        raise InputError(
            f"The lengths differ in sentence {sentence + 1:,}: {counted(ours, 'token')} in {truth.title} and "
            f"{theirs:,} in {title}, so token {min(ours, theirs) + 1:,} has no partner."
        )
