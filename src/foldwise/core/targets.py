"""Classes or a regression target? Every verb that is not told decides it here, from all the rows."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Column
from foldwise.core.inputs import as_array, as_numbers, first_value, title_of
from foldwise.core.labels import as_labels, check_no_ignore_label
from foldwise.core.tables import is_table

_FEW_CLASSES = 20
_ROWS_PER_CLASS = 4
# A model of a quantity seldom hits it exactly.
_EXACT_HITS = 0.3


def holds_classes(
    truth: Column,
    predictions: Sequence[Column] = (),
    *,
    role: str = "the truth",
    hit_rate: float | None = None,
    expected: bool = False,
) -> bool:
    """Text and truth values are classes, as are one or two whole numbers. Fractions are a regression target.

    More whole numbers are classes if no model predicts fractions, and there are at most 20 or some model is
    exactly right in 30% of the rows. Without predictions: if there are at most 20, with four rows each on average.
    Where the columns are only a sample that shows every value, `hit_rate` is that share in all the rows.
    Where classes are `expected`, as by a study that takes nothing else, any numbers that meet either half
    of the last rule are.
    """
    if not holds_numbers(truth):
        return True
    if not expected and not is_whole(as_numbers(truth, role, keep_float32=True)):
        return False
    distinct = as_labels(truth, role).classes
    check_no_ignore_label(distinct, title_of(truth, role))
    if len(distinct) <= 2 or not all(map(holds_numbers, predictions)):
        return True
    if not predictions:
        bounds = _FEW_CLASSES, len(truth) // _ROWS_PER_CLASS
        return len(distinct) <= (max(bounds) if expected else min(bounds))
    if len(distinct) > limits.CLASSES or not all(
        is_whole(as_numbers(each, "the predictions")) for each in predictions
    ):
        return False
    if len(distinct) <= _FEW_CLASSES:
        return True
    if hit_rate is None:
        hit_rate = max(exact_hits(truth, each) for each in predictions) / len(truth)
    return hit_rate >= _EXACT_HITS


def holds_numbers(values: Column) -> bool:
    """Whether each row is one number, and not a truth value. Columns that mix types are refused when read."""
    if is_table(values):
        return False
    first = first_value(values)
    return (isinstance(first, Real) and not isinstance(first, bool)) or type(first).__name__ == "Decimal"


def is_whole(values: Array) -> bool:
    # A fraction mostly shows in the first rows, which spares a pass over all of them.
    return all((some == np.rint(some)).all() for some in (values[:100], values))


def exact_hits(truth: Column, predicted: Column) -> int:
    return int(np.count_nonzero(as_array(truth, "the truth") == as_array(predicted, "the predictions")))
