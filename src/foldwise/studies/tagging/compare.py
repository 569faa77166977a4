"""Fixed taggers on the same sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.core import limits
from foldwise.core.arrays import Column
from foldwise.core.errors import counted, quoted
from foldwise.core.inputs import as_weights, check_aligned
from foldwise.core.labels import as_labels, rows_by_code
from foldwise.core.sentences import as_sentences
from foldwise.inference.fixed_models import evaluate
from foldwise.inference.passes import Chunk, Design
from foldwise.inference.standings import Standings
from foldwise.metrics.tagging import Tagging, Truth, sentence_sums
from foldwise.report.views import Table
from foldwise.studies.compare.options import Columns, CompareOptions
from foldwise.studies.compare.result import Comparison
from foldwise.studies.tagging.scoring import SpanReport, metrics_for, refuse_options

_NOT_FOR_TAGS = ("positive", "classes", "threshold", "costs", "target_error", "better")


@dataclass(repr=False)
class TaggerComparison(Comparison):
    """A comparison whose rows are sentences."""

    tokens: int = 0
    spans: SpanReport | None = None

    def title(self) -> str:
        return f"{counted(len(self.standings.models), 'tagger')} on {counted(self.design.rows, 'sentence')}"

    def tables(self) -> Sequence[Table]:
        return [*super().tables(), *(self.spans.tables(self.standings.order) if self.spans else [])]

    def facts(self) -> Mapping[str, str]:
        facts = dict(super().facts())
        facts["Design"] = f"{facts['Design'].replace(' row', ' sentence')}; {counted(self.tokens, 'token')}"
        return facts | ({"Spans": self.spans.rule} if self.spans else {})

    def contents(self) -> dict[str, Any]:
        sizes = {"unit": "sentence", "sentences": self.design.rows, "tokens": self.tokens}
        return super().contents() | sizes | (self.spans.contents() if self.spans else {})


def compare_taggers(
    columns: Columns,
    brief: CompareOptions,
    by: Column | None = None,
    folds: Column | None = None,
    scheme: str | None = None,
) -> TaggerComparison:
    """Weights, groups and subgroups have one entry per sentence."""
    names = list(columns.outputs)
    brief.check(names)
    refuse_options(folds=folds, **{name: getattr(brief, name) for name in _NOT_FOR_TAGS})
    truth = Truth(as_sentences(columns.truth, "the truth"))
    metrics = metrics_for(truth.sentences, brief.metrics, scheme)
    models = {name: Tagging(truth, tags, f"model {quoted(name)}") for name, tags in columns.outputs.items()}
    check_aligned(
        {
            "the truth": columns.truth,
            **{f"model {quoted(name)}": tags for name, tags in columns.outputs.items()},
        }
        | {"the weights": columns.weights, "the groups": columns.groups, "the subgroups": by}
    )
    weights, groups = as_weights(columns.weights), columns.groups
    everything = Chunk(
        [sentence_sums(model, metrics, weights) for model in models.values()],
        None if groups is None else as_labels(groups, "the groups").codes,
    )
    # A sentence without tokens or without weight is no evidence, and must not count as a unit.
    counts = (np.diff(truth.sentences.bounds) > 0) & (True if weights is None else weights > 0)
    whole = everything if counts.all() else everything.subset(counts)

    def standings_of(chunk: Chunk) -> Standings:
        standings = evaluate(
            dict(zip(names, chunk.models, strict=True)), metrics, brief.settings, groups=chunk.groups
        )
        return (
            standings
            if chunk.groups is not None
            else replace(standings, test_name=f"{standings.test_name} of sentences")
        )

    spans = SpanReport.of(models, metrics)
    result = TaggerComparison(
        standings_of(whole), brief, Design.of(whole), None, spans.notes() if spans else []
    )
    result.tokens, result.spans = len(truth.sentences.codes), spans
    if spans and weights is not None:
        result.notes.append("The counts of spans, and the scores by type, are not weighted.")
    if by is not None:
        subgroups = as_labels(by, "the subgroups")
        limits.check_limit(len(subgroups.classes), limits.SUBGROUPS, "subgroups", "Is it a column of ids?")
        parts = zip(
            subgroups.classes, (rows[counts[rows]] for rows in rows_by_code(subgroups.codes)), strict=True
        )
        result.subgroups = {
            str(n): (len(rows), standings_of(everything.subset(rows))) for n, rows in parts if len(rows)
        }
    return result
