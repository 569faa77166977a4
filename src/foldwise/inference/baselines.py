"""Rules that ignore the features, and what they score on the same rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.estimate import Estimate
from foldwise.core.inputs import frozen
from foldwise.core.labels import conventional_pair
from foldwise.core.predictions import Predictions
from foldwise.inference.passes import Chunk, Design, Plan, together, whole_of
from foldwise.inference.standings import Scores
from foldwise.inference.units import mean_of_parts
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Additive


@dataclass(frozen=True)
class Baseline:
    """`predict` puts the rule's outputs in place of a model's. It gives what `metrics` need."""

    name: str
    metrics: Sequence[Metric]
    predict: Callable[[Predictions], Predictions]


def class_prior(sample: Predictions, sizes: Floats, rows: int) -> Floats:
    """The classes' shares as the probabilities of this many rows, shaped as the sample's scores."""
    shares = sizes / sizes.sum()
    single = sample.scores is not None and sample.scores.ndim == 1
    return frozen(np.full(rows, shares[sample.positive]) if single else np.tile(shares, (rows, 1)))


def baselines_for(metrics: Sequence[Metric], design: Design, class_weights: Floats) -> Plan[list[Baseline]]:
    """Only classes and numbers have any."""
    sample = design.sample.models[0]
    if metrics[0].reads is not None:
        return []
    if sample.classes:
        return _for_classes(metrics, sample, class_weights)
    weight, total = yield _summed_truth
    constants = {"mean": total / weight}
    for metric in metrics:
        if design.in_memory and metric.best_constant == "quantile":
            q = metric.options.get("q", 0.5)
            name = "median" if q == 0.5 else f"{q:g} quantile"
            constants[name] = np.quantile(sample.truth, q, method="inverted_cdf", weights=sample.weights)

    def always(constant: float) -> Callable[[Predictions], Predictions]:
        return lambda rows: replace(rows, values=np.full(len(rows), constant))

    return [Baseline(f"always the {name}", metrics, always(value)) for name, value in constants.items()]


def _summed_truth(chunk: Chunk) -> Floats:
    rows = chunk.models[0]
    if rows.weights is None:
        return np.array([len(rows), rows.truth.sum()])
    return np.array([rows.weights.sum(), np.einsum("i,i", rows.weights, rows.truth)])


def _for_classes(metrics: Sequence[Metric], sample: Predictions, sizes: Floats) -> list[Baseline]:
    classes, positive = sample.classes, sample.positive
    if positive is None and len(classes) == 2 and (pair := conventional_pair(classes)):
        positive = classes.index(pair[1])
    of_labels = [metric for metric in metrics if metric.needs == "labels"]
    of_scores = [metric for metric in metrics if metric.needs != "labels"]

    def prior(rows: Predictions) -> Predictions:
        shares = class_prior(sample, sizes, len(rows))
        return replace(rows, scores=shares, probabilities=shares)

    def always(code: int) -> Callable[[Predictions], Predictions]:
        return lambda rows: replace(rows, labels=frozen(np.full(len(rows), code, np.int32)))

    if len(classes) == 2 and positive is not None:
        labels = {"positive": positive, "negative": 1 - positive}
    else:
        codes = {int(sizes.argmax())} | ({positive} if positive is not None else set())
        for costs in filter(None, (metric.options.get("cost") for metric in metrics)):
            codes.add(int((sizes @ costs.matrix(classes, positive)).argmin()))
        labels = {str(classes[code]): code for code in sorted(codes)}
    rules = [Baseline("class prior", of_scores, prior)]
    rules += [Baseline(f"always {name}", of_labels, always(code)) for name, code in labels.items()]
    return [rule for rule in rules if rule.metrics]


def baseline_scores(metrics: Sequence[Metric], design: Design, class_weights: Floats) -> Plan[Scores]:
    rules = yield from baselines_for(metrics, design, class_weights)
    plans = [_score(rule, metric, design, class_weights) for rule in rules for metric in rule.metrics]
    values = iter((yield from together(plans)))
    return {rule.name: {metric.name: Estimate(next(values)) for metric in rule.metrics} for rule in rules}


def _score(rule: Baseline, metric: Metric, design: Design, class_weights: Floats) -> Plan[float]:
    tally, sample = metric.tally, design.sample.models[0]
    if design.units.averaged:
        return mean_of_parts(metric, rule.predict(sample), design.units.parts())
    if sample.classes and metric.variation != "unknown":  # A user's function may not take weights.
        # One row per class, weighted by its size, is all that a constant rule needs.
        present = np.flatnonzero(class_weights).astype(np.int32)
        weights = frozen(class_weights[present])
        rows = Predictions(frozen(present), sample.classes, sample.positive, weights=weights)
        return metric.score(rule.predict(rows))
    if not isinstance(tally, Additive):
        return metric.score(rule.predict((yield from whole_of(design)).models[0]))
    totals = yield lambda chunk: tally.totals(rule.predict(chunk.models[0]), metric.options)
    return metric.explained(float(tally.apply(metric.formula, totals, sample, metric.options)), sample)
