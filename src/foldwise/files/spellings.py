"""One spelling for each label. One typed in two ways would be two classes without anyone noticing."""

from collections.abc import Collection

import polars as pl

from foldwise.core import limits
from foldwise.core.cells import holds_truth_values, truth_values
from foldwise.core.errors import quoted
from foldwise.core.number_text import GAPS, BadCell, is_ascii, without_gaps, without_missing
from foldwise.files.header import folded

_FEW_LABELS = 200
_WHOLE_NUMBER = r"^[-+]?(?:0|[1-9][0-9]*)(?:[.,]0+)?$"
_RARER_BY = 5
_TRUTH_WORDS = ("true", "false", "yes", "no")


def tidy(text: pl.Series) -> pl.Series:
    """Without the spaces round each cell, and with one spelling of accents. An empty cell is null."""
    text = text.str.strip_chars()
    lengths = text.str.len_bytes()
    if (lengths > limits.CELL_LENGTH).any() and (long := text.str.len_chars() > limits.CELL_LENGTH).any():
        raise BadCell(long, "which is too long,", f"The limit is {limits.CELL_LENGTH:,} characters.")
    if (lengths == 0).any():
        text = text.set(lengths == 0, None)
    return text if is_ascii(text) else text.str.normalize("NFC")


def with_plain_spaces(text: pl.Series) -> pl.Series:
    """A cell that differs from another only by no-break spaces, which nobody sees, becomes that other."""
    if is_ascii(text):
        return text
    plain = text.str.replace_all("[\u00a0\u2007\u202f]", " ")
    return plain.zip_with(plain.is_in(text.implode()), text)


def without_trailing_zeros(text: pl.Series) -> pl.Series:
    return text.str.replace(r"^(-?[0-9]+)\.0*$|^(-?[0-9]+\.[0-9]*[1-9])0+$", "${1}${2}")


def canonical(text: pl.Series) -> pl.Series:
    """One spelling for each number and truth value."""
    return without_trailing_zeros(truth_values(text).cast(pl.String).fill_null(text))


def tidy_labels(labels: pl.Series, gaps: Collection[str] | None = None) -> pl.Series:
    """Tidy text in which `gaps` are null: by default NA and its kin, among whole numbers or truth values."""
    # With few labels, a look at the distinct ones usually shows that there is nothing to tidy.
    found = _few_distinct(labels)
    if found is None or not all(map(_is_tidy, found)):
        labels = tidy(labels)
        found = _few_distinct(labels)
    has_gaps = labels.is_in(list(GAPS)).any() if found is None else not GAPS.isdisjoint(found)
    if gaps is not None:
        labels = without_missing(labels, gaps)
    elif has_gaps and (holds_truth_values(labels) or _holds_whole_numbers(labels)):
        labels = without_gaps(labels)
    kept = [label for label in found or () if label not in GAPS or not labels.has_nulls()]
    for rare, usual in _slips(labels, kept).items():
        advice = "Spell them alike or, if they do differ, rename one."
        raise BadCell(labels == rare, f"which looks like another spelling of {quoted(usual)},", advice)
    return labels


def _holds_whole_numbers(labels: pl.Series) -> bool:
    found = without_gaps(labels.unique())
    return found.count() > 0 and found.str.contains(_WHOLE_NUMBER).all()


def _is_tidy(label: str) -> bool:
    return 0 < len(label) <= limits.CELL_LENGTH and label.isascii() and label == label.strip()


def _few_distinct(labels: pl.Series) -> list[str] | None:
    """None for ids and words, among which two may well differ only in case."""
    found = set(labels.head(2 * _FEW_LABELS).to_list()) - {None}
    # Comparing with each of two or three labels is quicker than hashing every cell.
    if len(found) > 3 or sum((labels == label).sum() for label in found) < labels.count():
        if len(found) > _FEW_LABELS:
            return None
        found = set(labels.unique().drop_nulls().head(_FEW_LABELS + 1))
    return list(found) if len(found) <= _FEW_LABELS else None


def _slips(labels: pl.Series, found: list[str]) -> dict[str, str]:
    """The usual spelling for a rare "FEMALE" or "Female." among many "Female". "AA" and "Aa" are distinct."""
    alike: dict[str, list[str]] = {}
    for label in sorted(found):
        alike.setdefault(folded(label).rstrip("."), []).append(label)
    slips = {}
    for word, spellings in sorted(alike.items()):
        if len(spellings) > 1 and (word in _TRUTH_WORDS or sum(map(str.isalpha, word)) > 2):
            counts = {label: (labels == label).sum() for label in spellings}
            usual = max(spellings, key=counts.__getitem__)
            for label in spellings:
                if label != usual and (word in _TRUTH_WORDS or _RARER_BY * counts[label] <= counts[usual]):
                    slips[label] = usual
    return slips


def slips_among_categories(values: pl.Series) -> dict[str, str]:
    return _slips(values, _few_distinct(values) or []) if values.dtype == pl.String else {}
