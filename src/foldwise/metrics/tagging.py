"""Metrics of tagged sentences. Each is a ratio of two sums, to which every sentence adds its counts."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from foldwise.core.arrays import Array, Column, Mask
from foldwise.core.errors import InputError, unknown
from foldwise.core.inputs import as_weights, check_aligned
from foldwise.core.outputs import ReadOptions
from foldwise.core.predictions import Predictions
from foldwise.core.sentences import Sentences, as_sentences, check_same_tokens, holds_sentences
from foldwise.metrics.inputs import Input
from foldwise.metrics.metric import Metric, Option
from foldwise.metrics.multilabel import AS_SETS
from foldwise.metrics.spans import Spans, marks_spans, scheme_named, spans_of, true_spans_of
from foldwise.metrics.sums import Sums


class SpanCounts(NamedTuple):
    """Spans in the truth, in the predictions, and in both."""

    true: Any
    found: Any
    correct: Any


# Each metric of spans as its numerator and its denominator.
RATIOS: dict[str, Callable[[SpanCounts], tuple[Any, Any]]] = {
    "precision": lambda spans: (spans.correct, spans.found),
    "recall": lambda spans: (spans.correct, spans.true),
    "f1": lambda spans: (2 * spans.correct, spans.true + spans.found),
}


def matched_spans(rows: Predictions, scheme: str) -> tuple[Spans, Spans, Mask]:
    """The true spans, the predicted ones, and which of those are right."""
    assert rows.tags is not None
    true = true_spans_of(rows.truth, scheme)
    found = spans_of(rows.tags, scheme)
    return true, found, found.found_in(true)


def counts_by_type(rows: Predictions, scheme: str) -> dict[str, SpanCounts]:
    true, found, right = matched_spans(rows, scheme)
    counts = [
        dict(zip(spans.types, np.bincount(kinds, minlength=len(spans.types)).tolist(), strict=True))
        for spans, kinds in ((true, true.kind), (found, found.kind), (found, found.kind[right]))
    ]
    types = sorted({*true.types, *found.types})
    return {name: SpanCounts(*(count.get(name, 0) for count in counts)) for name in types}


def _counts_by_sentence(rows: Predictions, scheme: str | None, type: str | None) -> SpanCounts:
    true, found, right = matched_spans(rows, scheme_named(scheme))
    if type is not None and type not in true.types + found.types:
        raise unknown("type of span", type, true.types + found.types)
    wanted = [np.array([type in (None, name) for name in s.types], bool)[s.kind] for s in (true, found)]
    starts = true.first[wanted[0]], found.first[wanted[1]], found.first[wanted[1] & right]
    return SpanCounts(*(np.diff(np.searchsorted(first, rows.truth.bounds)) for first in starts))


def _right_tokens(rows: Predictions) -> tuple[Array, Array]:
    """Each sentence's right tags, and its tokens."""
    assert rows.tags is not None
    code_of = {tag: code for code, tag in enumerate(rows.truth.tags)}
    translated = np.array([code_of.get(tag, -1) for tag in rows.tags.tags], np.int16)
    wrong = np.flatnonzero(translated[rows.tags.codes] != rows.truth.codes)
    tokens = rows.truth.lengths
    return tokens - np.diff(np.searchsorted(wrong, rows.truth.bounds)), tokens


def _could_be_sets(truth: Sentences) -> bool:
    """Whether no tag marks a span, and none occurs twice in a row's list."""
    if any(map(marks_spans, truth.tags)) or truth.lengths.max() > len(truth.tags):
        return False
    pairs = np.repeat(np.arange(len(truth)), truth.lengths) * len(truth.tags) + truth.codes
    return len(np.unique(pairs)) == len(pairs)


def _read(
    truth: Column, outputs: Mapping[str, Column], options: ReadOptions, weights: Column | None
) -> list[Predictions]:
    true = as_sentences(truth, "the truth")
    predicted = [as_sentences(tags, role) for role, tags in outputs.items()]
    hint = AS_SETS if _could_be_sets(true) else ""
    for tags in predicted:
        try:
            check_same_tokens(true, tags.bounds, tags.title)
        except InputError as error:
            raise InputError(f"{error} {hint}".rstrip()) from None
    if hint:
        options.notes.append(f"The lists were read as tagged sentences, so their order counts. {hint}")
    check_aligned({"the truth": truth, **outputs, "the weights": weights})
    checked = as_weights(weights)
    return [Predictions(true, tags=tags, weights=checked) for tags in predicted]


def _default_metrics(truth: Column) -> Sequence[str]:
    tags = as_sentences(truth, "the truth").tags
    has_spans = any(marks_spans(tag) and "-" in tag for tag in tags) or all(map(marks_spans, tags))
    return [metric.name for metric in METRICS] if has_spans else ["token_accuracy"]


TAGS = Input(
    "tagged sentences",
    _read,
    "sentence",
    lambda truth, _outputs: holds_sentences(truth),
    _default_metrics,
    truth="A list of tags for each sentence.",
    example=("[['B-PER', 'O', 'B-LOC']]", "[['B-PER', 'O', 'B-ORG']]"),
)


class _SentenceSums(Sums):
    # In one block, since the spans are found once for all the sentences.
    block_rows = sys.maxsize


def _metric(name: str, summary: str, empty: str, terms: Any, **more: Any) -> Metric:
    return Metric(
        name,
        summary,
        _SentenceSums(terms),
        lambda _sentences, part, whole: part / whole,
        needs="tags",
        reads=TAGS,
        graded=True,
        why_undefined=lambda _rows: empty,
        **more,
    )


def _of_spans(ratio: str, summary: str, empty: str) -> Metric:
    def terms(rows: Predictions, **options: Any) -> tuple[Array, Array]:
        return RATIOS[ratio](_counts_by_sentence(rows, **options))

    options = {
        "scheme": Option(
            None,
            lambda scheme: None if scheme is None else scheme_named(scheme),
            'How tags mark spans: "conlleval" (the default), or strict "IOB2", "IOBES" or "BILOU".',
        ),
        "type": Option(
            None,
            lambda kind: None if kind is None else str(kind),
            'Score only the spans of this type, such as "PER".',
        ),
    }
    return _metric(f"span_{ratio}", summary, empty, terms, parameters=options)


def with_scheme(metric: Metric, scheme: str | None) -> Metric:
    """A metric of spans that names no scheme of its own, under this one and with the same name."""
    if scheme is None or "scheme" not in metric.parameters or metric.options["scheme"] is not None:
        return metric
    return replace(metric, options={**metric.options, "scheme": scheme_named(scheme)})


METRICS = (
    _of_spans(
        "f1",
        "F1 of whole spans, whose ends and type must be right",
        "there is no span in the truth or in the predictions",
    ),
    _of_spans("precision", "share of the predicted spans that are right", "no span is predicted"),
    _of_spans("recall", "share of the true spans that are found", "there is no span in the truth"),
    _metric("token_accuracy", "share of the tokens whose tag is right", "there are no tokens", _right_tokens),
)
