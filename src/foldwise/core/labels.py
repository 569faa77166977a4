"""Columns of labels (classes, groups, ids) as integer codes, and the rule for the positive class."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import count, pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np

from foldwise.core import encoding, limits
from foldwise.core.arrays import Array, Codes, Column, Label
from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.inputs import (
    as_array,
    frozen,
    is_missing,
    is_plain_series,
    library_of,
    packed,
    refuse_row,
    title_of,
)

# (negative, positive), in folded case.
_KNOWN_PAIRS = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"), ("n", "y"), ("否", "是"))
_SAMPLED = 2_000
_FEW_LABELS = 8
_SCORE_PREFIX = re.compile(r"^\.?(p|prob|proba|probability|pred|score)[_.: (]|\)$", re.IGNORECASE)


@dataclass(slots=True)
class Labels:
    """`classes[codes[i]]` is row i's label. The classes are sorted, and each of them occurs."""

    codes: Codes
    classes: tuple[Label, ...]

    def counts(self) -> Array:
        return np.bincount(self.codes, minlength=len(self.classes))

    def take(self, rows: Array) -> "Labels":
        """Those of some rows, without the classes that these lack."""
        present, codes = np.unique(self.codes[rows], return_inverse=True)
        return Labels(codes.astype(np.int32), tuple(self.classes[code] for code in present))


def as_labels(values: Column, role: str) -> Labels:
    """Any number of distinct labels, as for groups and ids. Missing and mixed labels are refused."""
    if isinstance(values, Labels):
        return values
    title = title_of(values, role)
    codes, found, is_sorted = _factorise(values, title)
    if not is_sorted:
        found = _checked(codes, found, title)
        order = sorted(range(len(found)), key=found.__getitem__)
        if order != list(range(len(found))):
            codes = recoded(codes, np.argsort(order))
            found = [found[place] for place in order]
    return Labels(frozen(codes), tuple(found))


def as_classes(values: Column, role: str) -> Labels:
    """Labels that are to be classes, so that a column of ids or measurements is refused."""
    labels = as_labels(values, role)
    if len(labels.classes) > limits.CLASSES:
        advice = "Is it a column of ids, scores or measurements?"
        limits.check_limit(
            len(labels.classes), limits.CLASSES, f"classes in {title_of(values, role)}", advice
        )
    return labels


def answers_as_text(values: Column) -> Column:
    """Predicted numbers with words such as "invalid" among them, as a file would hold them; others as they are."""
    holds_objects = isinstance(values, list | tuple) or str(getattr(values, "dtype", "")) == "object"
    if not holds_objects or getattr(values, "ndim", 1) != 1:
        return values
    kinds = set(map(type, values))
    if str not in kinds or not any(issubclass(kind, Integral) for kind in kinds):
        return values
    if any(isinstance(value, str) and value.isdigit() for value in values):  # Is "1" the class 1?
        return values
    return [str(value) if isinstance(value, Integral) else value for value in values]


def check_no_ignore_label(classes: Sequence[Label], title: str) -> None:
    """PyTorch marks rows that have no label with −100, beside classes that count from 0 or 1."""
    if len(classes) > 1 and classes[0] in (-100, "-100") and spelling(classes[1]) in ("0", "1"):
        raise InputError(
            f"Some rows of {title} are -100, the usual mark for rows to ignore. Leave those rows out first. "
            "If it is a real value, list it in classes= or name a regression metric."
        )


def check_ordered(classes: Sequence[Label]) -> None:
    """The alphabet's order is seldom a scale's."""
    if len(classes) > 2 and any(isinstance(label, str) for label in classes):
        raise InputError(
            f"This metric needs the order of the classes {listed(classes)}. Number them, or list them "
            "from lowest to highest with classes= (compare --classes)."
        )


def rows_by_code(codes: Codes) -> list[Array]:
    """The rows of each code, from 0 to the largest."""
    ends = np.bincount(codes).cumsum().tolist()
    order = codes.astype(np.min_scalar_type(len(ends))).argsort(kind="stable")  # Small types sort by radix.
    return [order[start:stop] for start, stop in pairwise([0, *ends])]


def recoded(codes: Codes, new_code: Sequence[int] | Array) -> Codes:
    return encoding.looked_up(codes, np.asarray(new_code, dtype=np.int32))


def _factorise(values: Column, title: str) -> tuple[Codes, list[Any], bool]:
    """Codes, the distinct values, and whether those are already checked and sorted."""
    if isinstance(values, (list, tuple)) and values and not hasattr(values[0], "__array__"):
        if (numbers := packed(values)) is None:
            return _factorise_objects(values, title)
        values = numbers
    if (
        type(values) is not np.ndarray
        and not _holds_plain_numbers(values)
        and (native := _factorise_natively(values))
    ):
        return *native, False
    array = as_array(np.array(values, dtype=object) if isinstance(values, list) else values, title)
    kind = array.dtype.kind
    if kind == "f" and np.isnan(array.min()):
        raise refuse_row(title, int(np.isnan(array).argmax()), "a missing value")
    if kind in "iubf":
        codes, found = encoding.of_numbers(array)
        return codes, found, True
    if kind == "U":
        return *encoding.of_fixed_text(array), True
    return _factorise_objects(array.tolist(), title)


def _holds_plain_numbers(values: Column) -> bool:
    return is_plain_series(values) and getattr(values.dtype, "kind", "f") in "iubf"


def _factorise_objects(values: Sequence[Any], title: str) -> tuple[Codes, list[Any], bool]:
    code_of: defaultdict[Any, int] = defaultdict(count().__next__)
    try:
        try:
            codes = np.frombuffer(bytearray(map(code_of.__getitem__, values)), np.uint8).astype(np.int32)
        except ValueError:  # Bytes are quicker to fill, but hold only 256 codes.
            codes = np.fromiter(map(code_of.__getitem__, values), np.int32, len(values))
    except TypeError as error:
        advice = "For several labels a row, pass Python sets; sentences of tags must hold the tags as text."
        raise InputError(
            f"Expected one label in each row of {title}; got a list or a table. {advice}"
        ) from error
    return codes, list(code_of), False


def _factorise_natively(values: Any) -> tuple[Codes, list[Any]] | None:
    """Text and categories are encoded by the library that holds them, without a Python object per row."""
    library = library_of(values)
    if hasattr(values, "columns") or library not in ("polars", "pandas", "pyarrow") or not len(values):
        return None
    if library == "pandas":
        codes, distinct = values.factorize(use_na_sentinel=False)
        return codes.astype(np.int32), distinct.tolist()
    import polars as pl

    series = values if library == "polars" else pl.Series(values)
    if series.dtype not in (pl.String, pl.Categorical, pl.Enum) or series.has_nulls():
        return None
    # Comparing a column with each of a few labels is many times quicker than hashing it.
    sampled = series.gather_every(len(series) // _SAMPLED + 1).unique().to_list()
    if len(sampled) <= _FEW_LABELS:
        matches = [series == label for label in sorted(sampled)]
        if sum(match.sum() for match in matches) == len(series):
            codes = np.zeros(len(series), np.uint8)
            for code, match in enumerate(matches[1:], 1):
                codes += match.to_numpy() * np.uint8(code)
            return codes.astype(np.int32), sorted(sampled)
    distinct = series.unique().cast(pl.String).sort()
    return series.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).to_numpy(), distinct.to_list()


def _checked(codes: Codes, found: list[Any], title: str) -> list[Label]:
    if all(type(label) is str for label in found):
        return found
    missing = [code for code, label in enumerate(found) if is_missing(label)]
    if missing:
        raise refuse_row(title, int(np.isin(codes, missing).argmax()), "a missing value")
    found = [_native(label) for label in found]
    kinds = [Real if isinstance(label, Real) else type(label) for label in found]
    odd = [code for code, kind in enumerate(kinds) if kind is not kinds[codes[0]]]
    if odd:
        row = int(np.isin(codes, odd).argmax())
        problem = f"labels of mixed type: {quoted(found[codes[0]])} in row 1 and {quoted(found[codes[row]])}"
        raise refuse_row(title, row, problem)
    return found


def _native(label: Any) -> Any:
    """Python's own type for a label, with a whole number as an exact integer."""
    label = label.item() if isinstance(label, np.generic) else label
    if isinstance(label, float | Decimal):
        return int(label) if math.isfinite(label) and label == int(label) else float(label)
    return label


def spelling(label: object) -> str:
    """A label without regard to case, and with 1, 1.0 and "+1" alike."""
    text = str(label).strip().casefold().replace("−", "-").removeprefix("+")
    whole, point, fraction = text.partition(".")
    return whole if point and whole.lstrip("-").isdigit() and not fraction.strip("0") else text


def find_class(label: object, classes: Sequence[Label]) -> int | None:
    """The place of a label that a user typed: an exact match, or else the only one spelt alike."""
    if label in classes:
        return classes.index(label)
    for spell in (str, spelling):
        alike = [place for place, known in enumerate(classes) if spell(known) == spell(label)]
        if len(alike) == 1:
            return alike[0]
    return None


def conventional_pair(classes: Sequence[Label]) -> tuple[Label, Label] | None:
    """(negative, positive) if the labels are one or both of a pair such as 0/1 or no/yes."""
    return _conventional_pair(*classes) if len(classes) <= 2 else None


@lru_cache(maxsize=64, typed=True)
def _conventional_pair(*classes: Label) -> tuple[Label, Label] | None:
    by_spelling = {spelling(label): label for label in classes}
    for pair in _KNOWN_PAIRS:
        if len(by_spelling) == len(classes) and by_spelling.keys() <= set(pair):
            absent: tuple[Label, Label] = pair
            if not isinstance(classes[0], str):
                absent = (False, True) if isinstance(classes[0], bool) else (int(pair[0]), int(pair[1]))
            return by_spelling.get(pair[0], absent[0]), by_spelling.get(pair[1], absent[1])
    return None


def positive_class(
    classes: Sequence[Label], positive: object = None, score_names: Iterable[object] = ()
) -> Label | None:
    """The positive class: the one asked for, the conventional one, or the one a score column is named after.

    It may be absent from `classes` when only one class occurs. None means that nothing decides it.
    """
    if positive is not None:
        place = find_class(positive, classes)
        if place is not None:
            return classes[place]
        if len(classes) > 1:
            raise InputError(
                f"The positive class {quoted(positive)} is not among the labels {listed(classes)}."
            )
        counterpart = conventional_pair(classes) or ()
        place = find_class(positive, counterpart)
        return positive if place is None else counterpart[place]  # type: ignore[return-value]
    if pair := conventional_pair(classes):
        return pair[1]
    # Beside the classes 1 and 2, score_1 may as well be the first model's score.
    prefixed = all(isinstance(label, str) and not label.isdigit() for label in classes)
    names = [
        _SCORE_PREFIX.sub("", name) if prefixed else name for name in score_names if isinstance(name, str)
    ]
    named = {find_class(name, classes) for name in names} - {None}
    only = named.pop() if len(named) == 1 and len(classes) == 2 else None
    return None if only is None else classes[only]


def which_is_positive(classes: Sequence[Label]) -> InputError:
    return InputError(
        f"Which class is positive? The labels are {listed(classes)}. "
        "Name it with positive= (--positive on the command line)."
    )
