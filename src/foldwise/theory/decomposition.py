"""The bias-variance decomposition of a matrix of predictions, with intervals."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Column, Floats, Mask
from foldwise.core.errors import InputError, quoted
from foldwise.core.estimate import Estimate, plain
from foldwise.core.inputs import as_array, as_numbers, check_aligned, check_fraction, is_missing, refuse_row
from foldwise.core.labels import Labels, as_classes, as_labels
from foldwise.core.threads import blocks, thread_map
from foldwise.theory import parts

_LOSSES = {
    **dict.fromkeys(("squared", "mse"), "squared"),
    **dict.fromkeys(("zero_one", "0-1", "0-1_loss", "error", "error_rate"), "zero_one"),
}
_JACKKNIFE_BLOCKS = 10
_CELLS_AT_ONCE = 1 << 17


def loss_named(name: object) -> str:
    if not isinstance(name, str) or name.lower() not in _LOSSES:
        raise InputError(
            f"The loss {quoted(getattr(name, 'name', name))} has no bias-variance decomposition here. "
            "Use 'squared' for numbers or 'zero_one' for classes."
        )
    return _LOSSES[name.lower()]


@dataclass(frozen=True)
class Decomposition:
    """The parts of a loss, as `decompose` returns them.

    For squared loss, loss = bias + variance (+ noise), where `bias` is the squared bias.
    For 0-1 loss, loss = bias + unbiased_variance − biased_variance (+ noise).

    Attributes:
        kind: "squared" or "zero_one".
        estimates: Each part with its interval.
        rows, rounds: The test rows, and the rounds of training.
        confidence: The level of the intervals.

    >>> fw.theory.decompose([0, 0], [[1, 1], [3, 3]]).identity
    'loss = bias + variance'
    """

    kind: str
    estimates: Mapping[str, Estimate]
    rows: int
    rounds: int
    confidence: float

    def _value(self, part: str) -> float | None:
        return self.estimates[part].value if part in self.estimates else None

    @property
    def loss(self) -> float:
        """The mean loss over rounds and rows."""
        return self.estimates["loss"].value

    @property
    def bias(self) -> float:
        """The loss of the mean prediction, or of the commonest class."""
        return self.estimates["bias"].value

    @property
    def variance(self) -> float:
        """The spread of the predictions around their mean, or the share that are not the commonest class."""
        return self.estimates["variance"].value

    @property
    def noise(self) -> float | None:
        """The loss that no model avoids; None where it cannot be told from bias, which then includes it."""
        return self._value("noise")

    @property
    def unbiased_variance(self) -> float | None:
        """For 0-1 loss, the variance that adds errors."""
        return self._value("unbiased_variance")

    @property
    def biased_variance(self) -> float | None:
        """For 0-1 loss, the variance that removes errors."""
        return self._value("biased_variance")

    @property
    def identity(self) -> str:
        """How the parts sum to the loss, as a formula."""
        variance = "variance" if self.kind == "squared" else "unbiased_variance - biased_variance"
        noise = "" if self.noise is None else " + noise"
        return f"loss = bias + {variance}{noise}"

    @property
    def note(self) -> str | None:
        """A reminder that bias includes the noise, or None if noise was separated."""
        if self.noise is not None:
            return None
        return "Bias includes the noise: only the true function or repeated measurements can separate them."

    def to_dict(self) -> dict[str, Any]:
        """The parts and their intervals in JSON's types."""
        values = {part: estimate.value for part, estimate in self.estimates.items()}
        fields = {"kind": self.kind, **values, "noise": self.noise, "identity": self.identity}
        return plain(fields | {"intervals": self.estimates, "rows": self.rows, "rounds": self.rounds})

    def __str__(self) -> str:
        lines = [f"{part} {e.value:.4g} ({e.low:.4g} to {e.high:.4g})" for part, e in self.estimates.items()]
        return "\n".join([self.identity, *lines, *filter(None, [self.note])])


def decompose(
    y: Column,
    predictions: Any,
    loss: str = "squared",
    *,
    truth: Column | None = None,
    tested: Any = None,
    groups: Column | None = None,
    unbiased: bool = False,
    confidence: float = 0.95,
) -> Decomposition:
    """Split the loss of repeated predictions into bias, variance and, where possible, noise.

    Args:
        y: The observed values. With a column for each repeated measurement, noise is separated.
        predictions: A matrix with a row for each round of training and a column for each test row.
        loss: "squared" for numbers, or "zero_one" for classes.
        truth: The noise-free values, or the best possible classes. With them, noise is separated.
        tested: A mask of the predictions that count, such as those made out of bag.
        groups: Each test row's group, for the intervals.
        unbiased: For squared loss, correct the variance and the bias for the finite number of rounds.
        confidence: The level of the intervals.

    >>> parts = fw.theory.decompose([0, 0], [[1, 1], [3, 3]])
    >>> parts.loss, parts.bias, parts.variance
    (5.0, 4.0, 1.0)
    """
    kind = loss_named(loss)
    confidence = check_fraction(confidence, "confidence")
    check_aligned({"y": y, "the truth": truth, "the groups": groups})
    observed = _matrix(y, "y", (1, 2))
    matrix = _matrix(predictions, "the predictions", (2,))
    observed = observed.reshape(len(observed), -1)
    rounds, rows = matrix.shape
    if rows != len(observed) or rounds < 2:
        raise InputError(
            f"The predictions must have 2 or more rounds by {len(observed):,} rows; got shape {matrix.shape}."
        )
    mask = np.broadcast_to(True, matrix.shape) if tested is None else np.asarray(tested, dtype=np.bool_)
    if mask.shape != matrix.shape:
        raise InputError(f"`tested` has shape {mask.shape}, but the predictions have {matrix.shape}.")
    starts = np.unique(np.arange(_JACKKNIFE_BLOCKS) * rounds // _JACKKNIFE_BLOCKS).tolist()
    if kind == "squared":
        parts_of = _squared(observed, matrix, mask, truth, starts, unbiased)
        depth = rounds
    else:
        parts_of, classes = _zero_one(observed, matrix, mask, truth, starts)
        depth = max(rounds, classes * len(starts), observed.shape[1] ** 2)
    chunks = blocks(rows, max(_CELLS_AT_ONCE // depth, 16))
    summaries = thread_map(lambda chunk: _summary(parts_of(chunk)), chunks, rows * depth)
    units = None if groups is None else as_labels(groups, "the groups")
    estimates = {}
    for part in summaries[0]:
        values, shifts = zip(*(summary[part] for summary in summaries), strict=True)
        per_row = np.concatenate(values)
        estimate = _estimate(per_row, np.sum(shifts, axis=0), units, confidence)
        most = 1.0 if kind == "zero_one" else math.inf
        low = max(estimate.low, min(estimate.value, 0.0))
        high = min(estimate.high, most)
        estimates[part] = Estimate(estimate.value, low, high, estimate.method)
    return Decomposition(kind, estimates, int(np.count_nonzero(~np.isnan(per_row))), rounds, confidence)


def _matrix(values: Any, title: str, dimensions: tuple[int, ...]) -> Array:
    array = as_array(values, title, dimensions)
    # NumPy would turn a list's numbers, and its NaN, into text beside any text.
    return np.array(values, dtype=object) if array.dtype.kind == "U" and isinstance(values, list) else array


def _refuse_missing(missing: Mask) -> None:
    if missing.any():
        round_, row = np.argwhere(missing)[0].tolist()
        advice = "Mark the predictions that exist with tested=."
        raise refuse_row(f"round {round_ + 1:,} of the predictions", row, "a missing value", advice)


def _squared(
    y: Array, matrix: Array, tested: Mask, truth: Column | None, starts: list[int], unbiased: bool
) -> Callable[[slice], parts.Parts]:
    observed = as_numbers(y, "y", dimensions=(1, 2)).reshape(y.shape)
    values = as_numbers(matrix, "the predictions", dimensions=(2,), missing_ok=True)
    _refuse_missing(np.isnan(values) & tested)
    true = None if truth is None else as_numbers(truth, "the truth")
    return lambda at: parts.squared(
        values[:, at], tested[:, at], starts, observed[at], None if true is None else true[at], unbiased
    )


def _zero_one(
    y: Array, matrix: Array, tested: Mask, truth: Column | None, starts: list[int]
) -> tuple[Callable[[slice], parts.Parts], int]:
    if matrix.dtype.kind in "fO":
        missing = np.isnan(matrix) if matrix.dtype.kind == "f" else np.vectorize(is_missing)(matrix)
        _refuse_missing(missing & tested)
    everywhere = bool(tested.all())
    given = [
        as_classes(y.ravel(), "y"),
        as_classes(matrix.ravel() if everywhere else matrix[tested], "the predictions"),
    ]
    if truth is not None:
        given.append(as_classes(truth, "the truth"))
    if any(isinstance(label, float) for label in given[1].classes if label not in given[0].classes):
        raise InputError("The 0-1 loss needs predicted classes, but the predictions hold fractions.")
    if len({isinstance(labels.classes[0], str) for labels in given}) > 1:
        raise InputError("The labels are of mixed type: text in one input and numbers in another.")
    code_of = {
        label: code for code, label in enumerate(sorted({c for labels in given for c in labels.classes}))
    }
    observed, said, *true = (
        np.array([code_of[label] for label in labels.classes], np.int16).take(labels.codes)
        for labels in given
    )
    observed = observed.reshape(y.shape)
    codes = np.zeros(matrix.shape, np.int16)
    codes[tested] = said

    def parts_of(at: slice) -> parts.Parts:
        best = true[0][at] if true else None
        return parts.zero_one(codes[:, at], tested[:, at], starts, observed[at], best, len(code_of))

    return parts_of, len(code_of)


def _summary(by_part: parts.Parts) -> dict[str, tuple[Floats, Floats]]:
    """Each row's value, and how much the total moves when each block of rounds is left out."""
    return {
        part: (values[0].copy(), np.nansum(values[1:] - values[0], axis=1))
        for part, values in by_part.items()
    }


def _estimate(per_row: Floats, shifts: Floats, groups: Labels | None, confidence: float) -> Estimate:
    """The mean, with a t interval on the variance between rows (or groups) plus that between rounds."""
    from scipy.special import stdtrit

    scored = ~np.isnan(per_row)
    values = per_row[scored]
    if not len(values):
        raise InputError("No row was predicted in enough rounds. Use more rounds.")
    mean = float(values.mean())
    deviations: Array = values - mean
    if groups is not None:
        codes = groups.codes[scored]
        deviations = np.bincount(codes, deviations)[np.bincount(codes) > 0]
    units, steps = len(deviations), len(shifts)
    if units < 2:
        return Estimate(mean)
    by_rows = np.sum(deviations**2) * units / (units - 1)
    by_rounds = (steps - 1) * shifts.var()
    total = by_rows + by_rounds
    if total == 0:
        return Estimate(mean, mean, mean, "jackknife")
    df = 1 / ((by_rows / total) ** 2 / (units - 1) + (by_rounds / total) ** 2 / (steps - 1))  # Satterthwaite
    margin = float(stdtrit(df, (1 + confidence) / 2)) * math.sqrt(total) / len(values)
    return Estimate(mean, mean - margin, mean + margin, "jackknife")
