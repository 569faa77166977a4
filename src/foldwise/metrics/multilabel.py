"""Several labels for each row, given as Python sets or as a matrix of 0 and 1 with a column for each label."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Array, Column, Floats, Label, Mask
from foldwise.core.coding import check_same_coding, respellings
from foldwise.core.errors import InputError, counted, listed, quoted
from foldwise.core.inputs import as_array, as_weights, check_aligned, first_value, frozen, refuse_row, stacked
from foldwise.core.jit import kernel
from foldwise.core.labels import Labels, as_classes
from foldwise.core.notes import Note
from foldwise.core.outputs import ReadOptions, columns_of
from foldwise.core.predictions import Predictions
from foldwise.core.scores import why_not_probabilities
from foldwise.core.tables import is_table, names_and_matrix, rows_not_one_hot
from foldwise.core.threads import blocks
from foldwise.metrics import classification
from foldwise.metrics.counts import Counts
from foldwise.metrics.inputs import Input
from foldwise.metrics.metric import Metric, no_remarks
from foldwise.metrics.sums import Sums, mean, share
from foldwise.metrics.tally import TILE_ROWS, Additive, Batch, Formula, Options

_MOST_CELLS = 1_000_000_000
AS_SETS = "If each row is a set of labels, pass Python sets: [set(row) for row in rows]."


def _matrix(table: Column, role: str) -> tuple[list[str] | None, Array]:
    if type(table) is np.ndarray and table.dtype.kind in "iub":
        return None, as_array(table, role, (2,))
    return names_and_matrix(table, role)


def _indicators(matrix: Array) -> Mask | None:
    """None unless every cell is 0 or 1."""
    ones = matrix.astype(np.bool_, copy=False)
    return frozen(ones) if ones is matrix or np.array_equal(ones, matrix) else None


def _recognises(truth: Column, outputs: Sequence[Column]) -> bool:
    """Sets; or a table of 0 and 1, unless every row of it, and of any predicted 0 and 1, has exactly one 1."""
    if not is_table(truth):
        return hasattr(truth, "__getitem__") and isinstance(first_value(truth), Set)
    for table in filter(is_table, chain([truth], map(stacked, outputs))):
        matrix = _matrix(table, "the truth" if table is truth else "the predictions")[1]
        if _indicators(matrix[:100]) is None and table is truth:
            return False
        # Most multi-label data shows it in the first rows, which spares a pass over all of them.
        for rows in (matrix[:100], matrix):
            if _indicators(rows) is not None and rows_not_one_hot(rows).any():
                return True
    return False


def _members(column: Column, role: str) -> tuple[Array, Labels | None]:
    """The row of each label that any set holds, and the labels."""
    rows = column.to_pylist() if hasattr(column, "to_pylist") else list(column)
    if not set(map(type, rows)) <= {set, frozenset}:
        for place, row in enumerate(rows):
            if not isinstance(row, Set):
                raise refuse_row(role, place, f"{quoted(row)}, which is not a set of labels,", AS_SETS)
    labels = list(chain.from_iterable(rows))
    sizes = np.fromiter(map(len, rows), np.intp, len(rows))
    return np.repeat(np.arange(len(rows)), sizes), as_classes(labels, role) if labels else None


def _of_sets(columns: Mapping[str, Column], length: int) -> tuple[tuple[Label, ...], list[Mask]]:
    """The first column is the truth, in whose spelling the others are read."""
    place_of: defaultdict[Label, int] = defaultdict(count().__next__)
    cells = []
    true: Labels | None = None
    for role, column in columns.items():
        rows, labels = _members(column, role)
        if labels is None:
            cells.append((rows, rows))
            continue
        respelt = respellings(labels, true.classes, role) if true else {}
        if true:
            check_same_coding(true, labels, respelt, role)
        true = true or labels
        places = np.array([place_of[respelt.get(label, label)] for label in labels.classes])
        cells.append((rows, places[labels.codes]))
    limits.check_limit(length * len(place_of), _MOST_CELLS, "pairs of a row and a label")
    if not place_of:
        raise InputError("Every set of labels is empty.")
    matrices = [np.zeros((length, len(place_of)), np.bool_) for _ in cells]
    for matrix, marked in zip(matrices, cells, strict=True):
        matrix[marked] = True
    return tuple(place_of), [frozen(matrix) for matrix in matrices]


def _of_tables(columns: Mapping[str, Column], options: ReadOptions) -> tuple[tuple[Label, ...], list[Mask]]:
    """The first table is the truth. Columns are matched by name where both tables have names."""
    (_, truth), *outputs = columns.items()
    true_names, true = _matrix(truth, "the truth")
    if (true := _indicators(true)) is None:  # type: ignore[assignment]
        raise InputError(f"A table of true labels must hold only 0 and 1. {AS_SETS}")
    matrices = [true]
    for role, table in outputs:
        if not is_table(table):
            raise InputError(f"The truth has a column for each label, so {role} needs those too.")
        names, matrix = _matrix(table, role)
        if matrix.shape[1] != true.shape[1]:
            raise InputError(
                f"There are {counted(matrix.shape[1], 'column')} in {role}, but {true.shape[1]:,} labels."
            )
        if names and true_names:
            if set(names) != set(true_names):
                raise InputError(
                    f"The columns of {role} must be named as the truth's are: {listed(true_names)}."
                )
            matrix = matrix[:, [names.index(name) for name in true_names]]
        matrices.append(_predicted(matrix, role, options))
    return tuple(true_names or range(true.shape[1])), matrices


def _predicted(matrix: Array, role: str, options: ReadOptions) -> Mask:
    threshold = options.threshold
    if threshold is None:
        if (ones := _indicators(matrix)) is not None:
            return ones
        threshold = options.assumed_threshold
        if threshold is None or why_not_probabilities(matrix.ravel()):
            raise InputError(f"The table of {role} holds scores. Say where to cut them with threshold=.")
        options.notes.append(
            Note(f"Labels with a probability of at least {threshold:g} are predicted.", "reading")
        )
    return frozen(matrix >= threshold)


def _read(
    truth: Column, outputs: Mapping[str, Column], options: ReadOptions, weights: Column | None
) -> list[Predictions]:
    check_aligned({"the truth": truth, **columns_of(outputs), "the weights": weights})
    columns = {role: stacked(column) for role, column in {"the truth": truth, **outputs}.items()}
    if is_table(columns["the truth"]):
        labels, (true, *predicted) = _of_tables(columns, options)
    else:
        labels, (true, *predicted) = _of_sets(columns, len(truth))
    options.notes.append(Note(f"Each row holds any number of {counted(len(labels), 'label')}.", "reading"))
    checked = as_weights(weights)
    return [Predictions(true, values=said, weights=checked, label_names=labels) for said in predicted]


LABEL_SETS = Input(
    "sets of labels",
    _read,
    recognises=_recognises,
    default_metrics=lambda _truth: ("micro_f1", "macro_f1", "samples_f1", "hamming_loss", "subset_accuracy"),
    takes=("threshold",),
    truth="A set of labels for each row, or a table of 0 and 1 with a column for each label.",
    example=("[{'a', 'b'}, {'b'}, {'c'}]", "[{'a'}, {'b'}, {'a', 'c'}]"),
)


@kernel(interpretable=True, reorder=True)
def _count_by_label(truth: Mask, said: Mask, weights: Floats | None) -> Floats:
    totals = np.zeros((3, truth.shape[1]))
    for row in range(len(truth)):
        weight = 1.0 if weights is None else weights[row]
        for label in range(truth.shape[1]):
            true, predicted = truth[row, label], said[row, label]
            totals[0, label] += weight * (true & predicted)
            totals[1, label] += weight * (true > predicted)
            totals[2, label] += weight * (true < predicted)
    return totals


@kernel
def _add_drawn(truth: Mask, said: Mask, weights: Floats | None, counts: Array, totals: Floats) -> None:
    for row in range(len(counts)):
        weight = 1.0 if weights is None else weights[row]
        for label in range(truth.shape[1]):
            if truth[row, label] or said[row, label]:
                outcome = int(not said[row, label]) + 2 * int(not truth[row, label])
                for lane in range(counts.shape[1]):
                    totals[outcome, label, lane] += weight * counts[row, lane]


@kernel(interpretable=True)
def _count_by_row(truth: Mask, said: Mask) -> tuple[Floats, Floats]:
    hits, errors = np.empty(len(truth)), np.empty(len(truth))
    for row in range(len(truth)):
        both = either = 0
        for label in range(truth.shape[1]):
            both += int(truth[row, label] & said[row, label])
            either += int(truth[row, label] | said[row, label])
        hits[row], errors[row] = both, either - both
    return hits, errors


class _ByLabel(Additive):
    """Each label's hits, misses and false alarms, so that the formulas of classes serve."""

    def _block_totals(self, rows: Predictions, _options: Options) -> Floats:
        return _count_by_label(rows.truth, rows.output("values"), rows.weights).ravel()

    def drawn_totals(self, rows: Predictions, units: Array, _options: Options) -> Callable[[Batch], Floats]:
        def totals_of(batch: Batch) -> Floats:
            totals = np.zeros((3, rows.truth.shape[1], batch.width))
            for part in blocks(len(rows), TILE_ROWS):
                weights = None if rows.weights is None else rows.weights[part]
                _add_drawn(
                    rows.truth[part], rows.output("values")[part], weights, batch.counts(units[part]), totals
                )
            return totals.reshape(-1, batch.width).T

        return totals_of

    def per_row(self, rows: Predictions, coefficients: Floats, _options: Options) -> Floats:
        truth, said = rows.truth, rows.output("values")
        hit, miss, alarm = coefficients.reshape(3, -1)
        return (truth & said) @ hit + (truth > said) @ miss + (truth < said) @ alarm

    def _arguments(self, totals: Array, _rows: Predictions) -> tuple[Any, ...]:
        hits, misses, alarms = np.split(totals, 3, axis=-1)
        return (Counts(hits, misses, alarms),)


def _labels_where(rows: Predictions, mask: Mask) -> str:
    return listed([rows.label_names[place] for place in np.flatnonzero(mask)])


def _why_undefined(rows: Predictions) -> str:
    if not rows.truth.any():
        return "no row has a true label"
    return f"no row is predicted as {_labels_where(rows, rows.truth.any(0) & ~rows.output('values').any(0))}"


def _left_out(rows: Predictions) -> list[str]:
    if rows.truth[:1000].any(0).all() or (present := rows.truth.any(0)).all():
        return []
    return [f"The average is over the labels in the truth, which leaves out {_labels_where(rows, ~present)}."]


_OF_CLASSES = {metric.name: metric for metric in classification.METRICS}


def _by_label(name: str, formula: Formula | None = None) -> Metric:
    """The metric of classes with this name, for sets."""
    metric = _OF_CLASSES[name]
    return replace(
        metric,
        tally=_ByLabel(),
        formula=formula or metric.formula,
        needs="values",
        reads=LABEL_SETS,
        within_classes=False,
        graded=True,
        why_undefined=_why_undefined,
        remarks=_left_out if "macro" in name else no_remarks,
    )


def _by_row(name: str, summary: str, term: Callable[[Array, Array, int], Array], **more: Any) -> Metric:
    """The mean over rows of `term(hits, errors, labels)`."""

    def terms(rows: Predictions) -> tuple[Array]:
        return (term(*_count_by_row(rows.truth, rows.output("values")), rows.truth.shape[1]),)

    formula = more.pop("formula", mean)
    return Metric(name, summary, Sums(terms), formula, needs="values", reads=LABEL_SETS, graded=True, **more)


def _overlap(hits: Array, errors: Array) -> Array:
    return np.where(errors == 0, 1.0, hits / (hits + errors))


_SUBSET_ACCURACY = _by_row(
    "subset_accuracy",
    "share of rows whose set of labels is exactly right",
    lambda _hits, errors, _labels: errors == 0,
    formula=share,
)

METRICS = (
    _SUBSET_ACCURACY,
    _by_row(
        "hamming_loss",
        "share of the pairs of a row and a label that are wrong",
        lambda _hits, errors, labels: errors / labels,
        better="lower",
    ),
    _by_row(
        "samples_f1",
        "mean of the rows' F1s; two empty sets score 1",
        lambda hits, errors, _labels: _overlap(2 * hits, errors),
    ),
    _by_row(
        "samples_jaccard",
        "mean of the rows' intersection over union; two empty sets score 1",
        lambda hits, errors, _labels: _overlap(hits, errors),
    ),
    # Other forms of metrics that have these names already.
    replace(_OF_CLASSES["error"], name="hamming_loss"),
    replace(_SUBSET_ACCURACY, name="accuracy"),
    *map(
        _by_label,
        ("macro_precision", "macro_recall", "macro_f1", "macro_fbeta", "macro_jaccard", "f1_of_macro"),
    ),
    *map(_by_label, ("weighted_precision", "weighted_f1")),
    _by_label("weighted_recall", lambda c: c.hits.sum(-1) / c.total),
    _by_label("micro_recall", lambda c: c.hits.sum(-1) / c.total),
    _by_label("micro_precision", lambda c: c.hits.sum(-1) / c.predicted.sum(-1)),
    _by_label("micro_f1", lambda c: 2 * c.hits.sum(-1) / (c.actual + c.predicted).sum(-1)),
)
