"""The .632 and .632+ bootstrap estimates, which blend the training error with the out-of-bag error.

Efron and Tibshirani (1997), "Improvements on cross-validation: the .632+ bootstrap method".
"""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from foldwise.core.arrays import Column
from foldwise.core.direction import check_direction, sign_of
from foldwise.core.errors import InputError, check_choice
from foldwise.core.estimate import plain
from foldwise.core.inputs import as_numbers, check_aligned
from foldwise.core.labels import as_labels

_IN_BAG = 0.632


@dataclass(frozen=True, slots=True)
class BootstrapError:
    """`relative_overfitting` runs from 0 (out of bag is as good as training) to 1 (no better than chance)."""

    apparent: float
    out_of_bag: float
    no_information: float
    relative_overfitting: float
    point632: float
    point632_plus: float

    def to_dict(self) -> dict[str, Any]:
        return plain(asdict(self))


def point632(apparent: float, out_of_bag: float) -> float:
    """Efron's .632 estimate: 0.368 of the training error plus 0.632 of the out-of-bag error.

    Args:
        apparent: The error, on all rows, of the model fitted to all rows.
        out_of_bag: The mean error on the rows that each bootstrap sample left out.

    >>> round(fw.stats.point632(0.1, 0.2), 4)
    0.1632
    """
    return (1 - _IN_BAG) * apparent + _IN_BAG * out_of_bag


def bootstrap_error(
    apparent: float, out_of_bag: float, no_information: float, *, better: str = "lower"
) -> BootstrapError:
    """The .632 and .632+ estimates of a learner's error.

    As published, the out-of-bag error is capped at the no-information rate in the .632+ correction only,
    not in the .632 term to which that is added.

    Args:
        apparent, out_of_bag: As for `point632`.
        no_information: The error if predictions were unrelated to the truth; see `no_information_rate`.
        better: "lower" for an error, or "higher" for a score.

    Returns:
        The three inputs, with `relative_overfitting`, `point632` and `point632_plus`.

    >>> round(fw.stats.bootstrap_error(0.0, 0.5, 0.5).point632_plus, 4)
    0.5
    """
    check_direction(better)
    if not all(math.isfinite(value) for value in (apparent, out_of_bag, no_information)):
        raise InputError(
            f"The three errors must be finite; got {apparent}, {out_of_bag} and {no_information}."
        )
    sign = -sign_of(better)
    room = sign * (no_information - apparent)
    excess = min(sign * (out_of_bag - apparent), room)
    rate = excess / room if excess > 0 else 0.0
    blend = point632(apparent, out_of_bag)
    correction = sign * excess * (1 - _IN_BAG) * _IN_BAG * rate / (1 - (1 - _IN_BAG) * rate)
    return BootstrapError(apparent, out_of_bag, no_information, rate, blend, blend + correction)


def no_information_rate(y: Column, predicted: Column, loss: str = "zero_one") -> float:
    """The mean loss over all pairings of a truth with a prediction: the error of unrelated predictions.

    Args:
        y: The true labels or values.
        predicted: The predictions of the model fitted to all rows.
        loss: "zero_one" for classes, or "squared" for numbers.

    >>> fw.stats.no_information_rate([0, 0, 0, 1], [0, 0, 0, 1])
    0.375
    """
    check_choice("loss", loss, ("zero_one", "squared"))
    check_aligned({"the truth": y, "the predictions": predicted})
    if loss == "squared":
        truth = as_numbers(y, "the truth")
        values = as_numbers(predicted, "the predictions")
        return float(truth.var() + values.var() + (truth.mean() - values.mean()) ** 2)
    true = as_labels(y, "the truth")
    said = as_labels(predicted, "the predictions")
    if isinstance(true.classes[0], str) != isinstance(said.classes[0], str):
        raise InputError("The truth and the predictions have labels of different types: text and numbers.")
    times_said = dict(zip(said.classes, said.counts().tolist(), strict=True))
    agreements = np.dot(true.counts(), [float(times_said.get(label, 0)) for label in true.classes])
    return float(1 - agreements / len(true.codes) ** 2)
