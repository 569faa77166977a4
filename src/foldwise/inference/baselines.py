"""What rules that ignore the features score on the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.estimate import Estimate
from foldwise.core.inputs import frozen
from foldwise.core.predictions import Predictions
from foldwise.core.ties import difference
from foldwise.inference.passes import Design, Plan, together, whole_of
from foldwise.inference.standings import Scores
from foldwise.inference.unit_counts import UnitCounts
from foldwise.metrics.custom import Rows
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Additive


def baselines_of(metrics: Sequence[Metric], design: Design, unit_counts: UnitCounts) -> Plan[Scores]:
    sample = design.sample.models[0]
    if sample.classes:
        return _of_classes(metrics, sample, unit_counts)
    return (yield from scores_of_constants(metrics, design, constants_of(metrics, design, unit_counts)))


def constants_of(metrics: Sequence[Metric], design: Design, unit_counts: UnitCounts) -> dict[str, float]:
    sample = design.sample.models[0]
    constants = {"always the mean": unit_counts.mean_truth}
    if design.in_memory and any(metric.name in ("mae", "median_absolute_error") for metric in metrics):
        median = np.quantile(sample.truth, 0.5, method="inverted_cdf", weights=sample.weights)
        constants["always the median"] = float(median)
    return constants


def scores_of_constants(
    metrics: Sequence[Metric], design: Design, constants: Mapping[str, float]
) -> Plan[Scores]:
    values = iter(
        (yield from together([_of_constant(m, design, c) for c in constants.values() for m in metrics]))
    )
    return {name: {metric.name: Estimate(next(values)) for metric in metrics} for name in constants}


def _of_constant(metric: Metric, design: Design, constant: float) -> Plan[float]:
    def always(rows: Predictions) -> Predictions:
        return replace(rows, values=np.full(len(rows), constant))

    tally, sample = metric.tally, design.sample.models[0]
    if not isinstance(tally, Additive):
        return metric.score(always((yield from whole_of(design)).models[0]))
    totals = yield lambda chunk: tally.totals(always(chunk.models[0]), metric.options)
    value = float(tally.apply(metric.formula, totals, sample, metric.options))
    # R² is 1 less a ratio that is 1 for the mean, so rounding would show as a tiny number.
    return metric.explained(float(difference(1, 1 - value)) if metric.name == "r2" else value, sample)


def class_prior(sample: Predictions, sizes: Floats, rows: int) -> Floats:
    """The classes' shares as the probabilities of this many rows, shaped as the sample's scores."""
    shares = sizes / sizes.sum()
    single = sample.scores is not None and sample.scores.ndim == 1
    return frozen(np.full(rows, shares[sample.positive]) if single else np.tile(shares, (rows, 1)))


def _of_classes(metrics: Sequence[Metric], sample: Predictions, unit_counts: UnitCounts) -> Scores:
    """One row per class, weighted by its size, is all that a constant rule needs."""
    classes, positive, sizes = sample.classes, sample.positive, unit_counts.class_weights
    present = np.flatnonzero(sizes).astype(np.int32)
    rows = Predictions(frozen(present), classes, positive, weights=frozen(sizes[present]))
    if any(
        isinstance(metric.tally, Rows) for metric in metrics
    ):  # A function of a user may not take weights.
        rows = Predictions(sample.truth, classes, positive, weights=sample.weights)

    def scored(rows: Predictions, labels: bool) -> dict[str, Estimate]:
        return {m.name: Estimate(m.score(rows)) for m in metrics if (m.needs == "labels") == labels}

    def always(code: int) -> dict[str, Estimate]:
        return scored(replace(rows, labels=frozen(np.full(len(rows), code, np.int32))), labels=True)

    baselines = {}
    if any(metric.needs != "labels" for metric in metrics):
        constant = class_prior(sample, sizes, len(rows))
        baselines["class prior"] = scored(
            replace(rows, scores=constant, probabilities=constant), labels=False
        )
    if any(metric.needs == "labels" for metric in metrics):
        if len(classes) == 2 and positive is not None:
            return baselines | {"always positive": always(positive), "always negative": always(1 - positive)}
        codes = {int(sizes.argmax())} | ({positive} if positive is not None else set())
        for costs in filter(None, (metric.options.get("cost") for metric in metrics)):
            codes.add(int((sizes @ costs.matrix(classes, positive)).argmin()))
        baselines |= {f"always {classes[code]}": always(code) for code in sorted(codes)}
    return baselines
