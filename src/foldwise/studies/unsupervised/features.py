"""The numeric columns of a raw table, or the word counts of documents, as a matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.core.arrays import Column, Indices
from foldwise.core.errors import InputError, counted, listed, quoted
from foldwise.core.inputs import as_array, as_numbers, check_aligned, is_missing, refuse_row, title_of
from foldwise.core.labels import Labels, as_labels
from foldwise.core.notes import Note
from foldwise.learners import columns as read
from foldwise.learners.schema import infer_schema
from foldwise.metrics.silhouettes import as_points

FEWEST_ROWS = 10
_MOST_WORDS = 20_000
# Chinese and Japanese, written without spaces, go by character.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}"


@dataclass(frozen=True)
class Features:
    """`matrix` has the rows `kept`, of the `given` ones. `names` are its columns or words."""

    matrix: Any
    names: list[str]
    kept: Indices
    given: int
    notes: list[str]

    @property
    def sparse(self) -> bool:
        return hasattr(self.matrix, "toarray")

    def labels(self, column: Column | None, role: str, X: Any) -> Labels | None:
        """A column that goes with the table X, for the kept rows."""
        if column is None:
            return None
        check_aligned({"X": X if hasattr(X, "iloc") else range(self.given), role: column})
        return as_labels(as_labels(column, role).codes[self.kept], role)


def _features(matrix: Any, names: list[str], usable: Any, notes: list[str], noun: str = "row") -> Features:
    """Of the rows that the mask calls `usable`."""
    kept = np.flatnonzero(usable)
    if len(kept) < FEWEST_ROWS:
        problem = f"Holding rows out takes at least {FEWEST_ROWS} {noun}s; got {len(kept)}."
        raise InputError(" ".join([problem, *notes]))
    return Features(matrix[kept], names, kept, len(usable), notes)


def _numbered(matrix: Any) -> list[str]:
    return [f"x{place + 1}" for place in range(matrix.shape[1])]


def numeric_features(X: Any) -> Features:
    """Columns that are not numbers, and rows with a gap, are left out; filling gaps in would invent structure."""
    if hasattr(type(X), "tocsr"):
        return _features(as_points(X), _numbered(X), np.ones(X.shape[0], bool), [])
    if read.has_names(X):
        schema = infer_schema(X)
        columns = read.columns_of(X)
        names = [feature.name for feature in schema.features if feature.kind == "number"]
        others = [feature.name for feature in schema.features if feature.kind != "number"]
        notes = schema.notes()
        if others:
            notes.append(f"Left out as not numbers: {listed(others)}.")
        if not names:
            raise InputError(" ".join(["There is no column of numbers.", *notes]))
        matrix = np.column_stack([read.as_floats(read.as_series(name, columns[name])) for name in names])
    else:
        matrix = as_numbers(X, "X", dimensions=(1, 2), missing_ok=True)
        matrix = matrix.reshape(len(matrix), -1)
        names, notes = _numbered(matrix), []
    gaps = np.isnan(matrix)
    complete = ~gaps.any(1)
    if not complete.all():
        worst = quoted(names[gaps.sum(0).argmax()])
        lost = f"{counted(int(np.sum(~complete)), 'row')} of {len(matrix):,} with a missing value, most often in {worst}"
        if complete.mean() < 0.5:
            raise InputError(f"There are {lost}. Drop that column, or fill it in.")
        notes.append(f"Left out {lost}.")
    varies = np.ptp(matrix[complete], axis=0) > 0
    if not varies.any():
        raise InputError("All rows are the same, so they form one cluster and have no structure to find.")
    if not varies.all():
        notes.append(f"Left out as constant: {listed(np.array(names)[~varies].tolist())}.")
    names = np.array(names, dtype=object)[varies].tolist()
    return _features(matrix[:, varies], names, complete, notes)


def holds_text(X: Any) -> bool:
    """Whether X is one column, of text."""
    if isinstance(X, str):
        raise InputError("Expected a table, or a list of texts; got a single string.")
    if read.has_names(X) or len(getattr(X, "shape", (0,))) != 1 or not hasattr(X, "__len__"):
        return False
    cells = X.to_pylist() if hasattr(X, "to_pylist") else X
    return isinstance(next((cell for cell in cells if not is_missing(cell)), None), str)


def _word_counts(documents: Column) -> tuple[Any, list[str]]:
    from sklearn.feature_extraction.text import CountVectorizer

    title = title_of(documents, "the documents")
    cells = as_array(np.array(documents, dtype=object), title).tolist()
    for row, cell in enumerate(cells):
        if not (isinstance(cell, str) or is_missing(cell)):
            raise refuse_row(title, row, f"{quoted(cell)}, which is not text,")
    counter = CountVectorizer(token_pattern=_WORD, stop_words="english", min_df=2, max_features=_MOST_WORDS)
    try:
        counts = counter.fit_transform([cell if isinstance(cell, str) else "" for cell in cells])
    except ValueError as error:
        raise InputError(f"No word, apart from English stop words, occurs in two rows of {title}.") from error
    return counts, counter.get_feature_names_out().tolist()


def word_features(X: Any) -> Features:
    """Sparse counts, documents by words, from texts or from a table of counts."""
    from scipy.sparse import csr_array

    notes: list[str] = []
    if holds_text(X):
        counts, words = _word_counts(X)
        note = f"The vocabulary is {counted(len(words), 'word')} found in two documents or more, less English stop words."
        notes.append(Note(note, "reading"))
    else:
        counts = as_points(X)
        words = list(read.columns_of(X)) if read.has_names(X) else _numbered(counts)
    counts = csr_array(counts, dtype=np.float64)
    counts.sum_duplicates()
    if (odd := (counts.data < 0) | (counts.data % 1 != 0)).any():
        row = int(counts.indptr.searchsorted(odd.argmax(), "right")) - 1
        problem = f"{counts.data[odd.argmax()]:g}, which is not a count,"
        raise refuse_row("X", row, problem, "Pass texts or word counts, not tf-idf.")
    has_words = counts.sum(1) > 0
    if empty := int(np.sum(~has_words)):
        notes.append(f"Left out {counted(empty, 'document')} with no word of the vocabulary.")
    return _features(counts, words, has_words, notes, "document")
