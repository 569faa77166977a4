"""What each row adds to a mean loss."""

from typing import Any

import numpy as np

from foldwise.core.arrays import Column, Floats
from foldwise.core.errors import check_choice
from foldwise.metrics import METRICS
from foldwise.metrics.tally import Additive

_MEASURE_OF_LOSS = {
    "zero_one": "error",
    "squared": "mse",
    "absolute": "mae",
    "log": "log_loss",
    "brier": "brier",
}


def row_losses(truth: Column, prediction: Column, loss: str, **reading: Any) -> Floats:
    """`loss` is "zero_one", "squared", "absolute", "log" or "brier". Keywords: positive, classes, threshold."""
    check_choice("loss", loss, _MEASURE_OF_LOSS)
    metric = METRICS[_MEASURE_OF_LOSS[loss]]
    rows = metric.read(truth, prediction, **reading)
    assert isinstance(metric.tally, Additive)
    # The totals that hold the loss: each class's misses, or the one sum after the weight.
    wanted = np.repeat([0.0, 1.0, 0.0], len(rows.classes)) if loss == "zero_one" else np.array([0.0, 1.0])
    return metric.tally.per_row(rows, wanted, metric.options)
