"""Metrics of tagged sentences. Each is a ratio of two sums, to which every sentence adds its counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from foldwise.core.arrays import Array, Column
from foldwise.core.errors import InputError, quoted, unknown
from foldwise.core.inputs import as_weights, check_aligned
from foldwise.core.predictions import Predictions
from foldwise.core.sentences import Sentences, as_sentences, check_same_tokens
from foldwise.metrics.metric import Metric, Option
from foldwise.metrics.spans import Spans, scheme_named, spans_of, true_spans_of
from foldwise.metrics.sums import Sums


class SpanCounts(NamedTuple):
    """Spans in the truth, in the predictions, and in both."""

    true: Any
    found: Any
    correct: Any


@dataclass
class Truth:
    """True tags, whose spans are found once for all models."""

    sentences: Sentences
    _spans: dict[str, Spans] = field(default_factory=dict)

    def spans(self, scheme: str) -> Spans:
        if scheme not in self._spans:
            self._spans[scheme] = true_spans_of(self.sentences, scheme)
        return self._spans[scheme]


class Tagging:
    """One model's tags beside the truth."""

    def __init__(self, truth: Truth, predicted: Column, title: str = "the predictions") -> None:
        self.truth, self.predicted = truth, as_sentences(predicted, title)
        check_same_tokens(truth.sentences, self.predicted.bounds, self.predicted.title)
        self._found: dict[str, tuple[Spans, Array]] = {}

    def spans(self, scheme: str) -> tuple[Spans, Spans, Array]:
        """The true spans, the predicted ones, and which of those are right."""
        true = self.truth.spans(scheme)
        if scheme not in self._found:
            found = spans_of(self.predicted, scheme)
            self._found[scheme] = found, found.found_in(true)
        return true, *self._found[scheme]

    def by_sentence(self, scheme: str, kind: str | None) -> SpanCounts:
        true, found, right = self.spans(scheme)
        if kind is not None and kind not in true.types + found.types:
            raise unknown("type of span", kind, true.types + found.types)
        wanted = [np.array([kind in (None, name) for name in s.types], bool)[s.kind] for s in (true, found)]
        starts = true.first[wanted[0]], found.first[wanted[1]], found.first[wanted[1] & right]
        return SpanCounts(*(np.diff(np.searchsorted(first, self.predicted.bounds)) for first in starts))

    def by_type(self, scheme: str) -> dict[str, SpanCounts]:
        true, found, right = self.spans(scheme)
        counts = [
            dict(zip(spans.types, np.bincount(kinds, minlength=len(spans.types)).tolist(), strict=True))
            for spans, kinds in ((true, true.kind), (found, found.kind), (found, found.kind[right]))
        ]
        return {
            name: SpanCounts(*(c.get(name, 0) for c in counts))
            for name in sorted({*true.types, *found.types})
        }

    def right_tokens(self) -> tuple[Array, Array]:
        """Each sentence's right tags, and its tokens."""
        truth, predicted = self.truth.sentences, self.predicted
        code_of = {tag: code for code, tag in enumerate(truth.tags)}
        translated = np.array([code_of.get(tag, -1) for tag in predicted.tags], np.int16)
        wrong = np.flatnonzero(translated[predicted.codes] != truth.codes)
        tokens = np.diff(truth.bounds)
        return tokens - np.diff(np.searchsorted(wrong, truth.bounds)), tokens


def _ratio_at(column: int) -> Sums:
    return Sums(lambda rows, **_options: tuple(rows.output("values").T[column : column + 2]))


@dataclass(frozen=True, eq=False, repr=False)
class TaggingMetric(Metric):
    """`ratio` gives a span metric's numerator and denominator; without one, it is the tokens that count."""

    ratio: Callable[[SpanCounts], tuple[Any, Any]] | None = None

    @property
    def scheme(self) -> str | None:
        return scheme_named(self.options["scheme"]) if self.ratio else None

    def with_options(self, **options: Any) -> "TaggingMetric":
        chosen = super().with_options(**options).options
        shown = ", ".join(f"{name}={value}" for name, value in chosen.items() if value is not None)
        return replace(
            self, name=self.name.partition("(")[0] + (f"({shown})" if shown else ""), options=chosen
        )

    def under(self, scheme: str) -> "TaggingMetric":
        """The same metric by another scheme, under the same name."""
        return replace(self, options={**self.options, "scheme": scheme})

    def terms(self, tagging: Tagging) -> tuple[Array, Array]:
        if self.ratio is None:
            return tagging.right_tokens()
        return self.ratio(tagging.by_sentence(scheme_named(self.scheme), self.options["type"]))

    def read(
        self, truth: Column, prediction: Column, *, weights: Column | None = None, **others: Any
    ) -> Predictions:
        if stray := [name for name, value in others.items() if value is not None]:
            raise InputError(f"{self.name} scores tagged sentences and takes no {quoted(stray[0])}.")
        tagging = Tagging(Truth(as_sentences(truth, "the truth")), prediction)
        check_aligned({"the truth": truth, "the predictions": prediction, "the weights": weights})
        return sentence_sums(tagging, [self], as_weights(weights))


def sentence_sums(
    tagging: Tagging, metrics: Sequence[TaggingMetric], weights: Array | None = None
) -> Predictions:
    """One row per sentence, with two columns per metric. `side_by_side` tells each metric its columns."""
    values = np.array([term for metric in metrics for term in metric.terms(tagging)], np.float64).T
    return Predictions(np.diff(tagging.predicted.bounds).astype(np.float64), values=values, weights=weights)


def side_by_side(metrics: Sequence[TaggingMetric]) -> list[TaggingMetric]:
    return [replace(metric, tally=_ratio_at(2 * place)) for place, metric in enumerate(metrics)]


def _measure(name: str, summary: str, empty: str, ratio: Any = None) -> TaggingMetric:
    options = {
        "scheme": Option(None, lambda scheme: None if scheme is None else scheme_named(scheme)),
        "type": Option(None, lambda kind: None if kind is None else str(kind)),
    }
    return TaggingMetric(
        name,
        summary,
        _ratio_at(0),
        lambda _sentences, part, whole: part / whole,
        needs="values",
        why_undefined=lambda _rows: empty,
        parameters=options if ratio else {},
        ratio=ratio,
    )


span_f1 = _measure(
    "span_f1",
    "F1 of whole spans, whose ends and type must be right",
    "there is no span in the truth or in the predictions",
    lambda spans: (2 * spans.correct, spans.true + spans.found),
)
span_precision = _measure(
    "span_precision",
    "share of the predicted spans that are right",
    "no span is predicted",
    lambda spans: (spans.correct, spans.found),
)
span_recall = _measure(
    "span_recall",
    "share of the true spans that are found",
    "there is no span in the truth",
    lambda spans: (spans.correct, spans.true),
)
token_accuracy = _measure("token_accuracy", "share of the tokens whose tag is right", "there are no tokens")

METRICS = (span_f1, span_precision, span_recall, token_accuracy)
