"""Using a finished run folder. Nothing here fits a model."""

from collections.abc import Collection
from dataclasses import replace
from os import PathLike
from typing import Any

from foldwise.core.errors import InputError
from foldwise.core.inputs import check_fraction
from foldwise.experiment.saved_model import FinalModel
from foldwise.experiment.store import RunFolder
from foldwise.metrics import METRICS
from foldwise.studies.select.final import saved_model
from foldwise.studies.select.result import Selection
from foldwise.studies.select.run import restore


def load(
    run: str | PathLike[str],
    metric: Any = None,
    *,
    confidence: float | None = None,
    trust: Collection[str] = (),
) -> Selection:
    """The result that a run folder holds, scored again from its predictions. Nothing is fitted.

    Args:
        run: A folder that `select` made with `out=`.
        metric: One metric or a list, in place of the run's own. A function of yours must be given again.
        confidence: A level other than the run's.
        trust: The names of further types that the saved model may hold.

    >>> from sklearn.datasets import load_iris
    >>> _ = fw.select(*load_iris(return_X_y=True), ["naive_bayes"], splits=3, jobs=1, out="run")
    >>> fw.load("run", "accuracy").models["naive_bayes"]["accuracy"].value > 0.9
    True
    """
    record = restore(RunFolder(run))
    if confidence not in (None, record.confidence):
        # The stored importance has intervals at the run's level, for the learner that won at that level.
        record = replace(record, confidence=check_fraction(confidence, "confidence"), importance={})
    # A user's function is not stored, so it has to be passed again.
    built_in = [name for name in record.metrics if name.partition("(")[0] in METRICS]
    if not metric and record.metrics[0] not in built_in:
        raise InputError(
            f"The run was scored by the function {record.metrics[0]}. Pass it, or another metric, as the metric."
        )
    metrics = record.metrics_named(metric or built_in)

    def final(best: str) -> FinalModel:
        model = saved_model(run, trust)
        if model.learner != best:
            raise InputError(
                f"The saved model is {model.learner}, the winner by {record.metrics[0]}. "
                f"To fit {best}, run select again with the metric {metrics[0].name}."
            )
        return model

    return Selection(record, metrics, final)
