"""Confusion matrices, and macro and micro averages over a list of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Column, Floats, Label
from foldwise.core.errors import InputError, check_choice
from foldwise.core.estimate import Undefined, plain
from foldwise.core.inputs import as_numbers
from foldwise.core.labels import positive_class, which_is_positive
from foldwise.core.outputs import ReadOptions, as_predictions
from foldwise.core.predictions import Predictions
from foldwise.metrics.classification import BETA, f_measure, harmonic_mean
from foldwise.metrics.counts import Counts, matrix_of
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Additive


@dataclass(frozen=True)
class ConfusionMatrix:
    """How often each class was predicted as each other. It prints as a table.

    Attributes:
        counts: `counts[i, j]` is the weight of the rows of `classes[i]` that were predicted as `classes[j]`.
        classes: The labels, in order.
        positive: The place of the positive class, if there is one.
        tp, fn, fp, tn: The counts of the positive class against the rest.

    >>> matrix = fw.metrics.ConfusionMatrix.of_counts(tp=6, fn=2, fp=1, tn=11)
    >>> matrix.score(fw.metrics.recall)
    0.75
    """

    counts: Array
    classes: tuple[Label, ...]
    positive: int | None = None

    @classmethod
    def of(cls, rows: Predictions) -> "ConfusionMatrix":
        """From predictions that are already checked."""
        counts = matrix_of(rows)
        return cls(counts.astype(np.int64) if rows.weights is None else counts, rows.classes, rows.positive)

    @classmethod
    def of_counts(cls, *, tp: float, fn: float, fp: float, tn: float) -> "ConfusionMatrix":
        """From the four counts of two classes."""
        counts = as_numbers([[tn, fp], [fn, tp]], "the counts", dimensions=(2,))
        if counts.min() < 0:
            raise InputError(f"A count cannot be negative; got {counts.min():g}.")
        return cls(counts, (0, 1), 1)

    def _count(self, name: str) -> float:
        if self.positive is None:
            raise which_is_positive(self.classes)
        count = float(getattr(Counts.of_matrix(self.counts, self.positive), name))
        return int(count) if self.counts.dtype.kind == "i" else count

    tp = property(lambda self: self._count("tp"), doc="True positives.")
    fn = property(lambda self: self._count("fn"), doc="False negatives.")
    fp = property(lambda self: self._count("fp"), doc="False positives.")
    tn = property(lambda self: self._count("tn"), doc="True negatives.")

    def score(self, metric: Metric) -> float:
        """Any metric of labels, from the counts alone."""
        if metric.needs != "labels" or not isinstance(metric.tally, Additive):
            raise InputError(f"{metric.name} cannot be computed from a confusion matrix.")
        if metric.needs_positive and self.positive is None:
            raise which_is_positive(self.classes)
        truth, labels = (codes.astype(np.int32) for codes in np.nonzero(self.counts))
        weights = self.counts[truth, labels].astype(np.float64)
        return metric.score(Predictions(truth, self.classes, self.positive, labels, weights=weights))

    def one_vs_rest(self) -> list["ConfusionMatrix"]:
        """A two-class matrix for each class, with that class positive."""
        each = (ConfusionMatrix(self.counts, self.classes, code) for code in range(len(self.classes)))
        return [ConfusionMatrix.of_counts(tp=one.tp, fn=one.fn, fp=one.fp, tn=one.tn) for one in each]

    def one_vs_one(self) -> list["ConfusionMatrix"]:
        """A two-class matrix for each pair of classes, with the later one positive."""
        pairs = combinations(range(len(self.classes)), 2)
        return [
            ConfusionMatrix(self.counts[np.ix_(p, p)], (self.classes[p[0]], self.classes[p[1]]), 1)
            for p in pairs
        ]

    def __str__(self) -> str:
        names = [" ".join(str(label).split()) for label in self.classes]
        style = "," if (self.counts % 1 == 0).all() else ",.4g"
        counts = self.counts.astype(np.int64) if style == "," else self.counts
        table = [["truth \\ predicted", *names]]
        table += [
            [name, *(format(count, style) for count in row)]
            for name, row in zip(names, counts.tolist(), strict=True)
        ]
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in table)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.counts, dtype, copy=copy)

    def to_dict(self) -> dict[str, Any]:
        """The classes and the counts, in JSON's types."""
        return plain({"classes": self.classes, "counts": self.counts})


def confusion_matrix(
    truth: Column,
    prediction: Column,
    *,
    positive: object = None,
    weights: Column | None = None,
    classes: Sequence[Label] | None = None,
    threshold: float | None = None,
) -> ConfusionMatrix:
    """Count how often each class was predicted as each other. The truth is in rows.

    Args:
        truth, prediction: The true and the predicted labels.
        positive: The class whose `tp`, `fn`, `fp` and `tn` are wanted, unless the labels are a pair such as 0/1.
        weights: Sampling weights.
        classes: The order of the rows and columns; sorted by default.
        threshold: For scores: those at or above it are predicted as positive.

    >>> print(fw.metrics.confusion_matrix(["cat", "cat", "dog"], ["cat", "dog", "dog"]))
    truth \\ predicted  cat  dog
    cat                  1    1
    dog                  0    1
    """
    options = ReadOptions(("labels",), positive=positive, classes=classes, threshold=threshold)
    (rows,) = as_predictions(truth, {"the predictions": prediction}, options, weights)
    if rows.positive is None and (label := positive_class(rows.classes)) in rows.classes:
        rows.positive = rows.classes.index(label)
    return ConfusionMatrix.of(rows)


@dataclass(frozen=True)
class Averages:
    """`f` is the F-measure averaged as the others are; `f_of_means` that of this precision and recall."""

    precision: float
    recall: float
    f: float
    f_of_means: float


def _binary_counts(matrices: Sequence[Any]) -> Iterator[tuple[float, float, float]]:
    for matrix in matrices:
        if not isinstance(matrix, ConfusionMatrix):
            cells = as_numbers(matrix, "a confusion matrix", dimensions=(2,))
            if cells.shape != (2, 2):
                raise InputError(f"Expected [[tn, fp], [fn, tp]]; got a matrix of shape {cells.shape}.")
            matrix = ConfusionMatrix.of_counts(tn=cells[0, 0], fp=cells[0, 1], fn=cells[1, 0], tp=cells[1, 1])
        yield matrix.tp, matrix.fn, matrix.fp


def average_matrices(matrices: Sequence[Any], average: str = "macro", *, beta: float = 1.0) -> Averages:
    """Average precision, recall and the F-measure over folds, data sets or pairs of classes.

    Args:
        matrices: Two-class confusion matrices; a plain one is `[[tn, fp], [fn, tp]]`.
        average: "macro" averages the ratios, and "micro" the counts.
        beta: How many times as much recall counts as precision.

    Returns:
        `precision`, `recall`, `f`, and `f_of_means`, the F-measure of that precision and recall.

    >>> fw.metrics.average_matrices([[[5, 1], [1, 3]], [[4, 2], [2, 2]]]).precision
    0.625
    """
    check_choice("average", average, ("macro", "micro"))
    beta = BETA["beta"].check(beta)
    if not len(matrices):
        raise InputError("There are no confusion matrices to average.")
    counts = np.array(list(_binary_counts(matrices)), np.float64)
    tp, fn, fp = (counts if average == "macro" else counts.sum(0, keepdims=True)).T

    def mean(ratios: Floats, lacks: str) -> float:
        if not np.isnan(ratios).any():
            return float(ratios.mean())
        which = f"matrix {np.isnan(ratios).argmax() + 1}" if average == "macro" else "every matrix"
        return Undefined(f"{which} has no {lacks} row")

    with np.errstate(all="ignore"):
        precision = mean(tp / (tp + fp), "flagged")
        recall = mean(tp / (tp + fn), "positive")
        undefined = [part for part in (precision, recall) if isinstance(part, Undefined)]
        combined = (
            undefined[0] if undefined else float(harmonic_mean(np.array(precision), np.array(recall), beta))
        )
        return Averages(precision, recall, mean(f_measure(tp, fn, fp, beta), "positive or flagged"), combined)
