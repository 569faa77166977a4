"""Counts and scores of spans, overall and by type, which stand beside the standings of taggers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.core.errors import counted, listed
from foldwise.core.estimate import Undefined
from foldwise.core.predictions import Predictions
from foldwise.metrics import Metric
from foldwise.metrics.spans import LENIENT, scheme_named
from foldwise.metrics.tagging import RATIOS, SpanCounts, counts_by_type, matched_spans
from foldwise.report.views import Cell, TableView


def _scored(counts: SpanCounts) -> dict[str, Any]:
    scores = counts._asdict()
    for name, ratio in RATIOS.items():
        part, whole = ratio(counts)
        scores[name] = part / whole if whole else Undefined("no span")
    return scores


@dataclass(frozen=True)
class SpanReport:
    """Each model's counts, overall and by type, under the scheme of the first metric of spans."""

    scheme: str
    by_type: Mapping[str, Mapping[str, SpanCounts]]
    malformed: Mapping[str, int]
    malformed_truth: int

    weighted: bool

    @classmethod
    def of(cls, models: Mapping[str, Predictions], metrics: Sequence[Metric]) -> "SpanReport | None":
        """None unless a metric is of spans."""
        schemes = [scheme_named(metric.options["scheme"]) for metric in metrics if "scheme" in metric.options]
        if not schemes:
            return None
        spans = {name: matched_spans(rows, schemes[0]) for name, rows in models.items()}
        first = next(iter(models))
        return cls(
            scheme=schemes[0],
            by_type={name: counts_by_type(rows, schemes[0]) for name, rows in models.items()},
            malformed={name: len(found.malformed) for name, (_, found, _) in spans.items()},
            malformed_truth=len(spans[first][0].malformed),
            weighted=models[first].weights is not None,
        )

    @property
    def rule(self) -> str:
        return "conlleval's lenient rule" if self.scheme == LENIENT else f"strict {self.scheme}"

    def notes(self) -> list[str]:
        fate = "counts like any other" if self.scheme == LENIENT else "is left out"
        counts = {"the truth": self.malformed_truth, **self.malformed}
        found = [f"{counted(count, 'malformed span')} in {name}" for name, count in counts.items() if count]
        ending = f", so a span that opens or closes wrongly {fate}: {listed(found, quote=False)}."
        notes = [f"Spans follow {self.rule}{ending if found else '; none is malformed.'}"]
        if self.weighted:
            notes.append("The counts of spans, and the scores by type, are not weighted.")
        return notes

    def contents(self) -> dict[str, Any]:
        spans = {
            name: _scored(SpanCounts(*np.reshape(list(types.values()), (-1, 3)).sum(0, dtype=int).tolist()))
            | {"malformed": self.malformed[name], "by_type": {kind: _scored(c) for kind, c in types.items()}}
            for name, types in self.by_type.items()
        }
        return {"scheme": self.scheme, "strict": self.scheme != LENIENT, "spans": spans}

    def tables(self, order: Sequence[str]) -> list[TableView]:
        """One model's whole table is short enough for the terminal; of several, only F1 is."""
        true = {kind: counts.true for types in self.by_type.values() for kind, counts in types.items()}
        scored = {
            (name, kind): _scored(self.by_type[name].get(kind, SpanCounts(0, 0, 0)))
            for name in order
            for kind in sorted(true)
        }
        columns = ["model", "type", *SpanCounts._fields, *RATIOS]
        rows: list[list[Cell]] = [
            [name, kind or "(none)", *row.values()] for (name, kind), row in scored.items()
        ]
        whole = TableView("Spans by type", columns, rows, brief=len(order) == 1)
        rows = [
            [kind or "(none)", true[kind], *(scored[name, kind]["f1"] for name in order)]
            for kind in sorted(true)
        ]
        return (
            [whole]
            if len(order) == 1
            else [TableView("F1 by type", ["type", "true spans", *order], rows), whole]
        )
