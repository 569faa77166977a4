"""Standings as sentences, notes, tables and charts: the part that every comparison shows."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

from foldwise.core.arrays import Floats
from foldwise.core.errors import listed
from foldwise.core.estimate import Estimate
from foldwise.core.notes import subjects_by_remark
from foldwise.inference.standings import Standings
from foldwise.report import wording
from foldwise.report.views import Cell, IntervalChart, IntervalRow, PValue, Table

# With more pairs than this, tables and charts show only the leader's.
_FEW_PAIRS = 10


def notes_on(standings: Standings) -> list[str]:
    """The notes on single estimates, each once, with the models that it is about."""
    about = subjects_by_remark(
        (name, (metric, estimate.note))
        for name, row in standings.models.items()
        for metric, estimate in row.items()
        if estimate.note
    )
    return [
        f"{metric} of {listed(names, 3, quote=False)}: {note}." for (metric, note), names in about.items()
    ]


def phrase(standings: Standings, estimate: Estimate) -> str:
    return wording.with_interval(estimate, standings.confidence)


def sentences(standings: Standings) -> list[str]:
    best = standings.best
    if best is None:
        reasons = [row[standings.metric].note for row in standings.models.values()]
        return [
            f"There is no verdict, because {standings.metric} is {next(iter(reasons), None) or 'undefined'}."
        ]
    score = f"{standings.metric} {phrase(standings, standings.models[best][standings.metric])}"
    rivals = [name for name in standings.order if name != best and not math.isnan(standings.value(name))]
    if not rivals:
        return [f"{best} has {score}.", *_against_baselines(standings, best)]
    gap = standings.pair(best, rivals[0]).seen_from(best if standings.better == "higher" else rivals[0])
    if standings.lead(standings.value(best), standings.value(rivals[0])) == 0:
        lead = f"{best} and {rivals[0]} show no difference, with {score}."
    else:
        lead = f"{best} leads with {score}, ahead of {rivals[0]} by {phrase(standings, gap)}."
    return [lead, _who_differs(standings, best, rivals), *_against_baselines(standings, best)]


def _who_differs(standings: Standings, best: str, rivals: Sequence[str]) -> str:
    untested = [name for name in rivals if math.isnan(standings.pair(best, name).test.p)]
    if len(untested) == len(rivals):
        return f"The lead cannot be tested: {(standings.pair(best, rivals[0]).test.note or 'p is undefined').rstrip('.')}."
    close = [name for name in rivals if name in standings.tied]
    worse = [name for name in rivals if name not in standings.tied]
    parts = [f"is better than {listed(worse, 4, quote=False)}"] if worse else []
    parts += [f"cannot be told apart from {listed(close, 4, quote=False)}"] if close else []
    detail = "Holm-adjusted" if len(standings.pairs) > 1 else wording.p_phrase(standings.pairs[0].p_adjusted)
    if all(pair.p_adjusted == pair.test.p for pair in standings.pairs) and len(standings.pairs) > 1:
        detail = f"{wording.percent(1 - standings.confidence)} level"
    return f"{best} {', but '.join(parts)} ({standings.test_name}, {detail})."


def _against_baselines(standings: Standings, best: str) -> list[str]:
    values = {
        name: row[standings.metric].value
        for name, row in standings.baselines.items()
        if standings.metric in row
    }
    leads = {name: standings.lead(standings.value(best), value) for name, value in values.items()}
    unbeaten = [name for name, lead in leads.items() if lead <= 0]
    if not unbeaten:
        return []
    name = min(unbeaten, key=leads.__getitem__)
    return [
        f'No model beats the trivial rule "{name}", which has {standings.metric} {wording.number(values[name])}.'
    ]


def score_table(standings: Standings) -> Table:
    metrics = list(dict.fromkeys(metric for row in standings.models.values() for metric in row))
    named = [*((name, standings.models[name]) for name in standings.order), *standings.baselines.items()]
    return Table(
        "Scores",
        ["model", *metrics],
        [[name, *(row.get(metric) for metric in metrics)] for name, row in named],
        caption=f"With {wording.percent(standings.confidence)} intervals; {standings.better} {standings.metric} is better.",
        emphasised=[0] if standings.best is not None else [],
        muted=range(len(standings.models), len(named)),
    )


def _shown_pairs(standings: Standings) -> list[tuple[str, str]]:
    if len(standings.pairs) <= _FEW_PAIRS:
        return list(combinations(standings.order, 2))
    return [(standings.order[0], name) for name in standings.order[1:]]


def pair_table(standings: Standings) -> Table:
    rows: list[list[Cell]] = []
    for a, b in _shown_pairs(standings):
        pair = standings.pair(a, b)
        rows.append([a, b, pair.seen_from(a), PValue(pair.test.p), PValue(pair.p_adjusted)])
    scope = (
        ""
        if len(standings.pairs) <= _FEW_PAIRS
        else f" The leader's pairs, of {len(standings.pairs):,} tested."
    )
    return Table(
        f"Differences in {standings.metric}",
        ["a", "b", "a − b", "p", "adjusted p"],
        rows,
        caption=f"By {standings.test_name}; the intervals are not adjusted.{scope}",
        brief=len(rows) <= _FEW_PAIRS,
    )


def tables(standings: Standings) -> list[Table]:
    return [score_table(standings), *([pair_table(standings)] if standings.pairs else [])]


def score_chart(standings: Standings, points: Mapping[str, Floats] | None = None) -> IntervalChart:
    """`points` are each model's values on single folds."""
    faded = set(standings.order) - set(standings.tied) if len(standings.models) > _FEW_PAIRS else set()
    rows = [
        IntervalRow(
            n,
            standings.models[n][standings.metric],
            n,
            points=points[n].tolist() if points and n in points else (),
            muted=n in faded,
        )
        for n in standings.order
    ]
    trivial = {
        name: row[standings.metric] for name, row in standings.baselines.items() if standings.metric in row
    }
    return IntervalChart(
        "scores",
        f"{standings.metric} of each model",
        rows,
        {name: estimate.value for name, estimate in trivial.items() if estimate.defined},
        caption=f"Bars are {wording.percent(standings.confidence)} intervals"
        + (" and small dots are single folds." if points else ".")
        + (" Overlap does not mean a tie: the paired differences decide." if standings.pairs else "")
        + (" Pale models were shown to be worse than the best." if faded else ""),
        x_label=f"{standings.metric} ({standings.better} is better)",
    )


def difference_chart(
    standings: Standings, margin: float | None = None, against: str | None = None
) -> IntervalChart:
    shown = (
        _shown_pairs(standings)
        if against is None
        else [(n, against) for n in standings.order if n != against]
    )
    # In a long list, the leader's name stands once, under the axis.
    leader = standings.order[0] if against is None and len(standings.pairs) > _FEW_PAIRS else None
    return IntervalChart(
        "differences",
        "Paired differences",
        [
            IntervalRow(b if leader else f"{a} − {b}", standings.pair(a, b).seen_from(a), a if against else b)
            for a, b in shown
        ],
        {"no difference": 0.0},
        (-margin, margin) if margin else None,
        caption=f"Bars are {wording.percent(standings.confidence)} intervals, not adjusted for the number of pairs.",
        x_label=f"{standings.metric}: {leader} minus this model"
        if leader
        else f"difference in {standings.metric}",
    )


def charts(standings: Standings) -> list[IntervalChart]:
    return [score_chart(standings), *([difference_chart(standings)] if standings.pairs else [])]
