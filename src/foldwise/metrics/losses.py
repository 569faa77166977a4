"""What each row adds to a mean loss."""

from typing import Any

import numpy as np

from foldwise.core.arrays import Column, Floats
from foldwise.core.errors import check_choice
from foldwise.metrics.registry import METRICS
from foldwise.metrics.tally import Additive

_METRIC_OF_LOSS = {
    "zero_one": "error",
    "squared": "mse",
    "absolute": "mae",
    "log": "log_loss",
    "brier": "brier",
}


def row_losses(truth: Column, prediction: Column, loss: str, **options: Any) -> Floats:
    """The loss of each row.

    Args:
        truth, prediction: As for the metric that is the mean of this loss.
        loss: "zero_one", "squared", "absolute", "log" or "brier".
        options: `positive`, `classes` or `threshold`, as for that metric.

    >>> fw.metrics.row_losses([1.0, 2.0], [3.0, 1.0], "squared").tolist()
    [4.0, 1.0]
    """
    check_choice("loss", loss, _METRIC_OF_LOSS)
    metric = METRICS[_METRIC_OF_LOSS[loss]]
    rows = metric.read(truth, prediction, **options)
    assert isinstance(metric.tally, Additive)
    # The totals that hold the loss: each class's misses, or the one sum after the weight.
    wanted = np.repeat([0.0, 1.0, 0.0], len(rows.classes)) if loss == "zero_one" else np.array([0.0, 1.0])
    return metric.tally.per_row(rows, wanted, metric.options)
