"""Every metric, by name: `metrics.roc_auc(y, score)` gives a float, and the same name serves `metric=`."""

import re
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from foldwise.core.errors import InputError, quoted, unknown
from foldwise.metrics import classification, cost, probability, ranking, regression, tagging
from foldwise.metrics.cost import Costs
from foldwise.metrics.custom import custom
from foldwise.metrics.inputs import Input
from foldwise.metrics.metric import Metric

MetricLike = str | Metric | Callable[..., float]

METRICS: dict[str, Metric] = {
    metric.name: metric
    for family in (classification, ranking, probability, cost, regression, tagging)
    for metric in family.METRICS
}

# Other fields' names, for which the nearest spelling would suggest the wrong metric.
_KNOWN_AS = {
    "sensitivity": "recall",
    "tpr": "recall",
    "ppv": "precision",
    "tnr": "specificity",
    "auc": "roc_auc",
}

# Functions that give more than one number, and the modules that are loaded for them.
_HOMES = {
    "best_threshold": "thresholds",
    "confusion_matrix": "matrices",
    "ConfusionMatrix": "matrices",
    "average_matrices": "matrices",
    "row_losses": "losses",
    "operating_points": "curves",
    "roc_curve": "curves",
    "pr_curve": "curves",
    "cost_curve": "curves",
    "decision_curve": "curves",
    "calibration_curve": "calibration",
    "adjusted_rand": "clustering",
    "nmi": "clustering",
    "silhouette": "silhouettes",
}

__all__ = ["METRICS", "Costs", "Metric", "MetricLike", "custom", "find_metric"]


def find_metric(metric: MetricLike) -> Metric:
    """A metric from its name, with options as in "fbeta(beta=2)" or "fbeta:2", or from a user's function."""
    if isinstance(metric, Metric):
        return metric
    if callable(metric):
        return custom(metric)
    name, *settings = re.split(r"[(:,]", str(metric).replace(" ", "").removesuffix(")"))
    found = METRICS.get(name.lower().replace("-", "_"))
    if found is None and name.lower() in _KNOWN_AS:
        raise InputError(f"There is no metric {quoted(name)}. It is called {_KNOWN_AS[name.lower()]} here.")
    if found is None:
        raise unknown("metric", name, METRICS)
    options: dict[str, Any] = {}
    for setting in settings:
        option, _, text = setting.rpartition("=")
        options[option or next(iter(found.parameters), text)] = _number_or_text(text)
    return found.with_options(**options) if options else found


def _number_or_text(text: str) -> float | str:
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        return text


def special_input(truth: Any, metrics: Sequence[Metric]) -> Input | None:
    """The input that a metric declares or that the truth's shape shows, unless it is classes or numbers."""
    declared = [metric.reads for metric in metrics if metric.reads]
    kinds = dict.fromkeys(metric.reads for metric in METRICS.values())
    recognised = (kind for kind in kinds if kind and kind.recognises and kind.recognises(truth))
    return declared[0] if declared else next(recognised, None)


def metrics_of_input(
    kind: Input, truth: Any, asked: Sequence[Metric], scheme: str | None = None
) -> list[Metric]:
    """Those asked for, if they read this special input, or else its defaults. `scheme` is for spans."""
    for metric in asked:
        if metric.reads is not kind:
            fitting = ", ".join(name for name, other in METRICS.items() if other.reads is kind)
            raise InputError(f"{metric.name} does not score {kind.name}. These do: {fitting}.")
    defaults = kind.default_metrics(truth) if kind.default_metrics and not asked else ()
    by_name = {metric.name: metric for metric in (*asked, *map(find_metric, defaults))}
    return [tagging.with_scheme(metric, scheme) for metric in by_name.values()]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *METRICS, *_HOMES])


globals().update(METRICS)
