"""Which metrics tagged sentences get, and what is reported beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.core.errors import InputError, counted, listed
from foldwise.core.estimate import Undefined
from foldwise.core.sentences import Sentences, holds_sentences
from foldwise.metrics import MetricLike, find_metric, tagging
from foldwise.metrics.spans import LENIENT, marks_spans, scheme_named
from foldwise.metrics.tagging import SpanCounts, Tagging, TaggingMetric
from foldwise.report.views import Cell, Table

_NAMES = [metric.name for metric in tagging.METRICS]
_RATIOS = {"precision": tagging.span_precision, "recall": tagging.span_recall, "f1": tagging.span_f1}


def is_tagging(y: Any, metrics: Any) -> bool:
    """Whether the truth is tagged sentences, or a metric asks for them."""
    asked = metrics if isinstance(metrics, list | tuple) else [metrics]
    return holds_sentences(y) or any(m is not None and _is_of_tags(m) for m in asked)


def _is_of_tags(metric: MetricLike) -> bool:
    return isinstance(metric, TaggingMetric) or (
        isinstance(metric, str) and metric.lower().startswith(tuple(_NAMES))
    )


def refuse_options(**options: Any) -> None:
    if given := [name for name, value in options.items() if value is not None and value is not False]:
        raise InputError(f"Tagged sentences take no {listed(given)}.")


def metrics_for(truth: Sentences, asked: Sequence[MetricLike], scheme: str | None) -> list[TaggingMetric]:
    """Each is bound to its columns of `sentence_sums`. `scheme` is for those that name none of their own."""
    has_spans = scheme is not None or any(marks_spans(tag) and "-" in tag for tag in truth.tags)
    has_spans = has_spans or all(map(marks_spans, truth.tags))
    found = {}
    for metric in map(find_metric, asked or (_NAMES if has_spans else ["token_accuracy"])):
        if not isinstance(metric, TaggingMetric):
            raise InputError(f"{metric.name} does not score tagged sentences. These do: {', '.join(_NAMES)}.")
        takes_scheme = metric.ratio is not None and metric.options["scheme"] is None
        found[metric.name] = metric.under(scheme_named(scheme)) if takes_scheme else metric
    return tagging.side_by_side(list(found.values()))


def _scored(counts: SpanCounts) -> dict[str, Any]:
    ratios = {name: metric.ratio(counts) for name, metric in _RATIOS.items() if metric.ratio}
    return counts._asdict() | {
        name: part / whole if whole else Undefined("no span") for name, (part, whole) in ratios.items()
    }


@dataclass(frozen=True)
class SpanReport:
    """Each model's counts, overall and by type, under the scheme of the first metric of spans."""

    scheme: str
    by_type: Mapping[str, Mapping[str, SpanCounts]]
    malformed: Mapping[str, int]
    malformed_truth: int

    @classmethod
    def of(cls, models: Mapping[str, Tagging], metrics: Sequence[TaggingMetric]) -> "SpanReport | None":
        scheme = next((metric.scheme for metric in metrics if metric.scheme), None)
        if scheme is None:
            return None
        return cls(
            scheme,
            {name: model.by_type(scheme) for name, model in models.items()},
            {name: len(model.spans(scheme)[1].malformed) for name, model in models.items()},
            len(next(iter(models.values())).truth.spans(scheme).malformed),
        )

    @property
    def rule(self) -> str:
        return "conlleval's lenient rule" if self.scheme == LENIENT else f"strict {self.scheme}"

    def notes(self) -> list[str]:
        fate = "counts like any other" if self.scheme == LENIENT else "is left out"
        counts = {"the truth": self.malformed_truth, **self.malformed}
        found = [f"{counted(count, 'malformed span')} in {name}" for name, count in counts.items() if count]
        note = f"Spans follow {self.rule}"
        if not found:
            return [f"{note}; none is malformed."]
        return [f"{note}, so a span that opens or closes wrongly {fate}: {listed(found, quote=False)}."]

    def contents(self) -> dict[str, Any]:
        spans = {
            name: _scored(SpanCounts(*np.reshape(list(types.values()), (-1, 3)).sum(0, dtype=int).tolist()))
            | {"malformed": self.malformed[name], "by_type": {kind: _scored(c) for kind, c in types.items()}}
            for name, types in self.by_type.items()
        }
        return {"scheme": self.scheme, "strict": self.scheme != LENIENT, "spans": spans}

    def tables(self, order: Sequence[str]) -> list[Table]:
        """One model's whole table is short enough for the terminal; of several, only F1 is."""
        true = {kind: counts.true for types in self.by_type.values() for kind, counts in types.items()}
        scored = {
            (name, kind): _scored(self.by_type[name].get(kind, SpanCounts(0, 0, 0)))
            for name in order
            for kind in sorted(true)
        }
        columns = ["model", "type", *SpanCounts._fields, *_RATIOS]
        rows: list[list[Cell]] = [
            [name, kind or "(none)", *row.values()] for (name, kind), row in scored.items()
        ]
        whole = Table("Spans by type", columns, rows, brief=len(order) == 1)
        rows = [
            [kind or "(none)", true[kind], *(scored[name, kind]["f1"] for name in order)]
            for kind in sorted(true)
        ]
        return [Table("F1 by type", ["type", "true spans", *order], rows), whole][len(order) == 1 :]
