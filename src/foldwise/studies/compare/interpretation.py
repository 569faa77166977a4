"""Which metrics to use and how to read the columns, inferred from them where nothing was asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real

from foldwise.core.direction import check_direction
from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.inputs import as_numbers, as_weights, stacked
from foldwise.core.outputs import ReadOptions, true_labels
from foldwise.core.predictions import Output, Predictions
from foldwise.inference.options import InferenceOptions
from foldwise.metrics import find_metric
from foldwise.metrics.any_rows import ANY_ROWS
from foldwise.metrics.cost import with_costs
from foldwise.metrics.functions import compares_partitions, given, is_function, takes_anything
from foldwise.metrics.inputs import ITEMS, Input
from foldwise.metrics.items import TRIES, for_items
from foldwise.metrics.metric import Metric
from foldwise.metrics.registry import default_metrics, metrics_of_input, special_input
from foldwise.metrics.tagging import TAGS
from foldwise.metrics.thresholds import goal_of
from foldwise.studies.compare.criteria import GateCriteria, metric_among
from foldwise.studies.compare.kinds import are_free_form, are_one_model, kind_of
from foldwise.studies.compare.options import Columns, CompareOptions


@dataclass(frozen=True)
class Interpretation:
    """The metrics, and how to read the columns for them. `uncut` are models that have no threshold.

    Weights that are all equal are no weights, so `weighted` is then false and the exact methods apply.
    """

    names: Sequence[str]
    metrics: Sequence[Metric]
    reading: ReadOptions
    weighted: bool
    uncut: Sequence[str] = ()
    criteria: GateCriteria = field(default_factory=GateCriteria)

    def read(self, columns: Columns) -> list[Predictions]:
        if len(self.names) < len(columns.outputs):
            columns = replace(columns, outputs={self.names[0]: columns.outputs})
        weights = columns.weights if self.weighted else None
        models = self.metrics[0].input.read(columns.truth, columns.by_role, self.reading, weights)
        for name, model in zip(self.names, models, strict=True):
            if name in self.uncut and not model.has("labels"):
                raise InputError(f"Model {quoted(name)} gives scores, so it needs a threshold too.")
        return models

    def inference(self, options: CompareOptions) -> InferenceOptions:
        return replace(options.inference, also_paired=[metric.name for metric in self.criteria.metrics])


def interpret(columns: Columns, options: CompareOptions, hit_rate: float | None = None) -> Interpretation:
    """Where the columns are a sample, `hit_rate` is the best model's share of exact hits in all the rows.

    Metrics that only a margin or a floor names are added. If no metric is named, the first margin's decides.
    """
    meaning = _interpreted(columns, options, hit_rate)
    criteria = options.criteria
    if options.goal not in (None, "cost"):
        criteria = replace(criteria, floor=goal_of(options.goal, (1.0, 1.0)).floor)
    if lacking := criteria.lacking_from(meaning.metrics):
        meaning = _interpreted(columns, replace(options, metrics=[*meaning.metrics, *lacking]), hit_rate)
    metrics = meaning.metrics
    if criteria.margins and not options.metrics:
        deciding = metric_among(min(criteria.margins, key=bool), metrics)
        metrics = sorted(metrics, key=lambda metric: metric is not deciding)
    criteria = criteria.settled(meaning.names, metrics, named=max(len(options.metrics), 1))
    return replace(meaning, metrics=metrics, criteria=criteria)


def _interpreted(columns: Columns, options: CompareOptions, hit_rate: float | None) -> Interpretation:
    asked = [find_metric(metric) for metric in options.metrics]
    weights = as_weights(columns.weights)
    weighted = weights is not None and bool(weights.min() < weights.max())
    special = None if columns.truth is None else _special_input(columns, options, asked)
    if special is None:  # A special input names the place of a mismatch itself.
        columns.check_aligned()
        of_numbers = any(metric.needs == "values" for metric in asked)
        if not of_numbers and are_one_model(columns.truth, columns.outputs):
            columns = replace(columns, outputs={"model": columns.outputs})
    names = list(columns.outputs)
    options.check(names)
    if columns.truth is None:
        return Interpretation(names, _of_items(columns, options, asked), ReadOptions(()), weighted)
    if options.better is not None:
        raise InputError(
            "Each metric has its own direction; 'better' is for scores per item, which have no truth."
        )
    goal = options.goal
    own = options.thresholds_among(names)
    reading = ReadOptions(
        (),
        positive=options.positive,
        classes=options.classes,
        threshold=None if isinstance(options.threshold, str | Mapping) else options.threshold,
        own_thresholds={names.index(name): cut for name, cut in own.items() if not isinstance(cut, str)},
        assumed_threshold=0.5,
        cut_later=goal is not None or bool(own),
        against_the_rest=True,
        score_names=names,
    )
    if special is not None:
        refused = ("positive", "classes", "threshold", "costs", "target_error")
        special.refuse(**{name: getattr(options, name) for name in refused}, **{"threshold goal": goal})
        asked = [
            given(metric, "rows") if special is ANY_ROWS and is_function(metric) else metric
            for metric in asked
        ]
        return Interpretation(
            names, metrics_of_input(special, columns.truth, asked, options.scheme), reading, weighted
        )
    metrics = [metric.form_for(None) or metric for metric in asked]
    if not metrics or any(map(takes_anything, metrics)):
        metrics = _suited_to_outputs(metrics, columns, options, reading, goal, hit_rate)
    metrics = _with_shared_options(metrics, options)
    needs = {metric.needs for metric in metrics}
    if "values" in needs and (len(needs) > 1 or options.threshold is not None):
        mixed = [metric.name for metric in metrics if metric.needs == "values"]
        raise InputError(
            f"Metrics of numbers ({listed(mixed)}) cannot go with metrics of classes or a threshold."
        )
    takes_threshold = "labels" in needs or any("threshold" in metric.parameters for metric in metrics)
    if options.threshold is not None and not takes_threshold:
        reading.notes.append("The threshold has no effect on these metrics; add one of labels, such as f1.")
    if options.target_error is not None and "values" not in needs:
        needs.add("labels")
    reading.needs = tuple(needs)
    reading.needs_positive = any(metric.needs_positive for metric in metrics)
    reading.needs_order = any(metric.needs_order for metric in metrics)
    uncut = [name for name in names if own and name not in own and "labels" in needs]
    return Interpretation(names, metrics, reading, weighted, uncut)


def _special_input(columns: Columns, options: CompareOptions, asked: Sequence[Metric]) -> Input | None:
    """Users' functions take the rows as they came, unless those are plainly classes or numbers."""
    if options.scheme is not None:
        return TAGS
    outputs = list(columns.outputs.values())
    special = special_input(columns.truth, asked, outputs)
    if not asked or not all(map(is_function, asked)):
        return special
    if special or all(map(compares_partitions, asked)):
        return ANY_ROWS
    of_classes = any(each.needs != "values" and not takes_anything(each) for each in asked)
    if of_classes or options.positive is not None or options.classes is not None:
        return None
    return ANY_ROWS if are_free_form(columns.truth, outputs) else None


def _suited_to_outputs(
    asked: Sequence[Metric],
    columns: Columns,
    options: CompareOptions,
    reading: ReadOptions,
    goal: str | None,
    hit_rate: float | None,
) -> list[Metric]:
    """The default metrics; or those asked for, with each function set to take what the models gave."""
    cutting = options.threshold is not None or options.costs is not None
    has_classes = cutting or options.positive is not None or options.classes is not None
    output = kind_of(columns.truth, columns.by_role, reading, has_classes, hit_rate)
    if not asked:
        return [find_metric(name) for name in _default_metrics(columns, options, output, goal)]
    if cutting:
        reading.notes.append(
            "With a threshold or costs, a function is given labels unless custom(needs=) says otherwise."
        )
    return [
        given(metric, "labels" if cutting else output) if takes_anything(metric) else metric
        for metric in asked
    ]


def _default_metrics(
    columns: Columns, options: CompareOptions, output: Output, goal: str | None
) -> Sequence[str]:
    if output == "values":
        return default_metrics(output, two_classes=False)
    two_classes = options.positive is not None or len(true_labels(stacked(columns.truth)).classes) <= 2
    if goal is None and options.costs is None:
        return default_metrics(
            "labels" if two_classes and options.threshold is not None else output, two_classes
        )
    of_goal = ("cost_error",) if goal in (None, "cost") and options.costs else goal_of(str(goal)).metrics
    return [*of_goal, *(("precision", "recall") if two_classes else default_metrics(output, two_classes))]


def _with_shared_options(metrics: list[Metric], options: CompareOptions) -> list[Metric]:
    """Each metric once, with the costs and the threshold if it has such a parameter."""
    if options.costs is not None:
        if not any("cost" in metric.parameters for metric in metrics):
            metrics = [*metrics, options.costs.metric()]
        metrics = [with_costs(metric, options.costs) for metric in metrics]
    distinct: dict[str, Metric] = {}
    for metric in metrics:
        if metric.options.get("threshold", 0) is None and isinstance(options.threshold, Real):
            metric = metric.with_options(threshold=options.threshold)
        if distinct.setdefault(metric.name, metric).formula is not metric.formula:
            raise InputError(
                f"Two metrics are called {quoted(metric.name)}; name one with custom(function, name=)."
            )
    return list(distinct.values())


def _of_items(columns: Columns, options: CompareOptions, asked: Sequence[Metric]) -> list[Metric]:
    if options.better is None:
        raise InputError(
            "Is a higher or a lower score better? Say so with better= (--better on the command line)."
        )
    check_direction(options.better)
    if {metric.reads for metric in asked} == {ITEMS, TRIES}:
        raise InputError(
            "pass@k cannot go with a mean or a quantile. Name it with --metric; pass@1 is the mean."
        )
    if (
        {metric.reads for metric in asked} not in (set(), {ITEMS}, {TRIES})
        or options.threshold is not None
        or options.costs is not None
    ):
        raise InputError(
            "Scores per item have a mean, quantiles or pass@k; other metrics, a threshold or costs need a column of truth."
        )
    scores = [as_numbers(values, role) for role, values in columns.by_role.items()]
    return for_items(asked, options.score_name, options.better, scores)
