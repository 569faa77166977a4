"""Every built-in metric by name, the other names that people use, and which metrics are scored by default."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from foldwise.core.arrays import Column
from foldwise.core.errors import InputError, quoted, unknown
from foldwise.core.predictions import Output
from foldwise.metrics import (
    classification,
    cost,
    items,
    multilabel,
    ordinal,
    probability,
    ranking,
    regression,
    tagging,
)
from foldwise.metrics.functions import custom, of_scorer
from foldwise.metrics.inputs import Input
from foldwise.metrics.metric import Metric, input_among

MetricLike = str | Metric | Callable[..., float]


def _by_name(*families: Any) -> dict[str, Metric]:
    """A later metric with the name of an earlier one is its form for another input."""
    metrics: dict[str, Metric] = {}
    for family in families:
        for metric in family.METRICS:
            first = metrics.get(metric.name)
            metrics[metric.name] = replace(first, variants=(*first.variants, metric)) if first else metric
    return metrics


METRICS = _by_name(
    classification, ordinal, ranking, probability, cost, regression, multilabel, items, tagging
)
_SPECIAL_INPUTS = list(dict.fromkeys(metric.reads for metric in METRICS.values() if metric.reads))

_ALSO_CALLED = {
    "accuracy": "acc",
    "error": "error_rate zero_one_loss",
    "precision": "ppv",
    "recall": "sensitivity tpr",
    "specificity": "tnr",
    "fpr": "false_positive_rate",
    "fnr": "false_negative_rate",
    "f1": "dice",
    "jaccard": "iou",
    "macro_jaccard": "miou",
    "mcc": "matthews_corrcoef",
    "kappa": "cohen_kappa",
    "quadratic_kappa": "qwk",
    "roc_auc": "auc auroc",
    "average_precision": "ap auprc",
    "log_loss": "cross_entropy logloss",
    "brier": "brier_score_loss",
    "mse": "mean_squared_error",
    "rmse": "root_mean_squared_error",
    "mae": "mean_absolute_error",
    "mape": "mean_absolute_percentage_error",
    "msle": "mean_squared_log_error",
    "rmsle": "root_mean_squared_log_error",
    "pinball": "mean_pinball_loss quantile_loss",
    "poisson_deviance": "mean_poisson_deviance",
    "subset_accuracy": "exact_match_ratio",
}
SYNONYMS = {other: name for name, others in _ALSO_CALLED.items() for other in others.split()}

# By what the models give, and whether there are two classes.
_DEFAULTS: dict[tuple[Output, bool], tuple[str, ...]] = {
    ("values", False): ("rmse", "mae", "r2"),
    ("labels", True): ("accuracy", "precision", "recall", "f1"),
    ("scores", True): ("roc_auc",),
    ("probabilities", True): ("roc_auc", "log_loss", "brier"),
    ("labels", False): ("accuracy", "macro_f1"),
    ("scores", False): ("accuracy", "macro_f1", "roc_auc"),
    ("probabilities", False): ("accuracy", "macro_f1", "roc_auc", "log_loss"),
}


def default_metrics(given: Output, two_classes: bool, *, of_learners: bool = False) -> tuple[str, ...]:
    """Their names; the first decides. Learners, which are scored on every split, get a shorter list."""
    if not of_learners or given == "values":
        return _DEFAULTS[given, two_classes]
    return ("roc_auc", "accuracy") if two_classes and given != "labels" else _DEFAULTS["labels", False]


def find_metric(metric: MetricLike) -> Metric:
    """The metric that a name, a function or a scikit-learn scorer stands for.

    Args:
        metric: A name, with any options as in "fbeta:2" or "fbeta(beta=2)". Synonyms and scikit-learn's scorer
            names serve too; a name such as "neg_log_loss" gives the loss itself, of which lower is better.

    >>> fw.metrics.find_metric("fbeta:2").name, fw.metrics.find_metric("f1_macro").name
    ('fbeta(beta=2)', 'macro_f1')
    """
    if isinstance(metric, Metric):
        return metric
    if callable(metric):
        return of_scorer(metric) if hasattr(metric, "_score_func") else custom(metric)
    name, *settings = re.split(r"[(:,]", str(metric).replace(" ", "").removesuffix(")"))
    found = _named(name)
    options: dict[str, Any] = {}
    for setting in settings:
        option, _, text = setting.rpartition("=")
        options[option or next(iter(found.parameters), text)] = _number_or_text(text)
    return found.with_options(**options) if options else found


def _named(written: str) -> Metric:
    folded = written.lower().replace("-", "_")
    name = re.sub(r"^neg_|_score$", "", folded)
    name = re.sub(r"^(.+)_(macro|micro|weighted|samples)$", r"\2_\1", name)
    if found := METRICS.get(folded) or METRICS.get(SYNONYMS.get(name, name)):
        return found
    if folded.startswith("pass@"):
        tries = folded.removeprefix("pass@")
        if not tries.isdecimal():
            raise InputError(f"Give the number of tries, as in pass@3; got {quoted(written)}.")
        return items.pass_at(int(tries))
    from sklearn.metrics import get_scorer, get_scorer_names

    if folded in get_scorer_names():
        return of_scorer(get_scorer(folded), folded.removeprefix("neg_"))
    raise unknown("metric", written, METRICS)


def _number_or_text(text: str) -> float | str:
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        return text


def special_input(truth: Column, metrics: Sequence[Metric], outputs: Sequence[Column] = ()) -> Input | None:
    """The input that a metric declares or that the columns' shape shows, unless it is classes or numbers."""
    return input_among(_SPECIAL_INPUTS, metrics, truth, outputs)


def metrics_of_input(
    kind: Input, truth: Column, asked: Sequence[Metric], scheme: str | None = None
) -> list[Metric]:
    """Those asked for, in their form for this special input, or else its defaults. `scheme` is for spans."""
    if not asked and kind.default_metrics:
        asked = [find_metric(name) for name in kind.default_metrics(truth)]
    by_name = {}
    for metric in asked:
        if (form := metric.form_for(kind)) is None:
            fitting = ", ".join(name for name, other in METRICS.items() if other.form_for(kind))
            advice = (
                multilabel.AS_SETS if metric.form_for(multilabel.LABEL_SETS) and kind is tagging.TAGS else ""
            )
            others = f"These do: {fitting}." if fitting else "Compare by it in a call of its own."
            raise InputError(f"{metric.name} does not score {kind.name}. {others} {advice}".rstrip())
        by_name[form.name] = tagging.with_scheme(form, scheme)
    return list(by_name.values())
