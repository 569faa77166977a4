"""A comparison for other tools: a comment for a pull request, and flat numbers for a tracker."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike

from foldwise.core.estimate import Estimate
from foldwise.core.notes import kind_of_note
from foldwise.metrics.thresholds import Threshold
from foldwise.report.views import Displayable
from foldwise.studies.compare.changes import Changes
from foldwise.studies.compare.differences import Contrasts
from foldwise.studies.compare.gate import Gate

_MOST_ROWS = 20


def comment_of(result: Displayable, path: str | PathLike[str] | None) -> str:
    from foldwise.report.destination import written
    from foldwise.report.exports import markdown_of, markdown_text

    heading, *sentences = map(markdown_text, result.verdict())
    # A name that starts a line could otherwise open a list inside this one.
    points = "".join("- " + re.sub(r"^(\d*)([-+.)])", r"\1\\\2", sentence) + "\n" for sentence in sentences)
    parts = [f"### {heading}\n", points]
    for place, table in enumerate(table for table in result.tables() if table.brief and table.rows):
        title = table.title if place else result.summary()
        left_out = len(table.rows[_MOST_ROWS:])
        shown = replace(
            table, rows=table.rows[:_MOST_ROWS], caption=f"And {left_out:,} more." if left_out else ""
        )
        parts += [f"**{markdown_text(title)}**\n", markdown_of(shown)]
    notes = [note for note in result.remarks() if kind_of_note(note) not in ("method", "detail")]
    parts += [f"Note: {markdown_text(note)}\n" for note in notes[:_MOST_ROWS]]
    # A zero-width space keeps an @name from notifying anyone.
    return written(re.sub(r"(?<!\w)@", "@&#8203;", "\n".join(filter(None, parts))), path)


def numbers_of(
    differences: Contrasts,
    gate: Gate | None,
    thresholds: Mapping[str, Threshold],
    changes: Sequence[Changes],
) -> dict[str, float]:
    def entries() -> Iterator[tuple[Sequence[str], float | Estimate]]:
        if gate is not None:
            yield ["gate", "passed"], gate.passed
        for name, row in differences.standings.models.items():
            yield from (([name, metric], estimate) for metric, estimate in row.items())
        yield from (([name, "threshold"], chosen.threshold) for name, chosen in thresholds.items())
        for gain in [*differences.overall, *differences.in_subgroups]:
            where = [] if gain.subgroup is None else [gain.subgroup]
            yield [gain.model, gain.metric.name, *where, f"gain{over(gain.reference)}"], gain.estimate
        for each in changes:
            yield [each.model, f"fixed{over(each.reference)}"], len(each.fixed)
            yield [each.model, f"broken{over(each.reference)}"], len(each.broken)

    def over(reference: str) -> str:
        return f"_over_{reference}" if differences.criteria.baseline is None else ""

    numbers: dict[str, float] = {}
    for parts, entry in entries():
        key = ".".join(re.sub(r"(?:[^\w.-]|\.(?=\.))+", "_", part) for part in parts)
        while key in numbers:  # Two names may differ only in signs that a key cannot hold.
            key += "_"
        if isinstance(entry, Estimate):
            numbers |= {key: entry.value, f"{key}.low": entry.low, f"{key}.high": entry.high}
        else:
            numbers[key] = entry
    return {key: float(value) for key, value in numbers.items() if math.isfinite(value)}
