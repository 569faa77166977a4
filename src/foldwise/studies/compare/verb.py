"""The public function."""

from collections.abc import Sequence
from typing import Any

from foldwise.core.arrays import Column, Label
from foldwise.core.errors import InputError
from foldwise.core.inputs import library_of, named_columns
from foldwise.inference.options import InferenceOptions
from foldwise.metrics import Costs, MetricLike
from foldwise.studies.compare.in_memory import compare_columns
from foldwise.studies.compare.options import Columns, CompareOptions
from foldwise.studies.compare.result import Comparison
from foldwise.studies.tagging.compare import compare_taggers
from foldwise.studies.tagging.scoring import is_tagging


def compare(
    y: Column | None,
    models: Any,
    *,
    metric: MetricLike | Sequence[MetricLike] | None = None,
    positive: object = None,
    classes: Sequence[Label] | None = None,
    weights: Column | None = None,
    groups: Column | None = None,
    by: Column | None = None,
    folds: Column | None = None,
    threshold: float | str | None = None,
    cost: Any = None,
    baseline: str | None = None,
    margin: float | None = None,
    target_error: float | None = None,
    better: str | None = None,
    scheme: str | None = None,
    method: str = "auto",
    test: str = "auto",
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
    scheduler: str | None = None,
) -> Comparison:
    """Score fixed models on the same rows, with intervals and paired tests.

    y:            the truth; or None, with `better`, if the models' columns are already scores per item
    models:       a dict or data frame of predictions by name: labels, scores, a table of scores per class, or numbers
    metric:       one metric or several, of which the first decides; by default, those that suit the predictions
    positive:     the positive class, unless the labels are a pair such as 0/1 or no/yes
    classes:      the class of each column of a probability matrix, if not in sorted order
    weights:      sampling weights
    groups:       rows that share a group are not independent
    by:           also give every figure for each of these subgroups
    folds:        the fold of each out-of-fold prediction; scores and tests are then over folds
    threshold:    flag scores at or above it; or a goal: "cost", "youden", "f1", "precision>=0.9", "recall>=0.9"
    cost:         such as "fn=5,fp=1", {(true, predicted): cost}, or a matrix
    baseline:     judge the other models against this one; differences within `margin` do not matter
    target_error: test each model's error rate against this
    scheme:       for tagged sentences: "conlleval" (the default), or strict "IOB2", "IOBES" or "BILOU"
    method:       of the intervals: "auto", "bootstrap", "bca", "wilson", "clopper_pearson", "delong" or "t"
    test:         of the pairs, if not the one that suits the metric and the design
    scheduler:    the address of a Dask scheduler, for the columns of a Dask data frame
    """
    settings = InferenceOptions(method, test, resamples, seed, confidence)
    metrics: list[Any] = (
        [] if metric is None else list(metric) if isinstance(metric, list | tuple) else [metric]
    )
    priced = None if cost is None else Costs.of(cost)
    brief = CompareOptions(
        settings, metrics, positive, classes, threshold, priced, baseline, margin, target_error, better
    )
    if library_of(y) != "dask" and (scheme is not None or is_tagging(y, metrics)):
        columns = Columns(y, named_columns(models, "the models"), weights, groups)
        return compare_taggers(columns, brief, by, folds, scheme)
    if library_of(y) != "dask":
        if scheduler is not None:
            raise InputError(
                "A scheduler is for the columns of a Dask data frame; these are already in memory."
            )
        return compare_columns(
            Columns(y, named_columns(models, "the models"), weights, groups), brief, by, folds
        )
    if by is not None or folds is not None:
        raise InputError(
            "Subgroups and folds need all the rows in memory: call .compute() on the data frame first."
        )
    from foldwise.studies.compare.streamed import compare_parts, parts_of_dask

    outputs = {name: models[name] for name in models.columns} if library_of(models) == "dask" else models
    columns = Columns(y, named_columns(outputs, "the models"), weights, groups)
    return compare_parts(parts_of_dask(columns), brief, scheduler)
