"""Standings as sentences, notes, tables and charts: the part that every comparison shows."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

from foldwise.core.arrays import Floats
from foldwise.core.errors import counted, listed
from foldwise.core.estimate import Estimate
from foldwise.core.notes import subjects_by_remark
from foldwise.inference.standings import MOST_GROWTH, Standings
from foldwise.report import wording
from foldwise.report.views import Cell, IntervalChart, IntervalRow, PValue, TableView

# With more pairs than this, tables and charts show only the leader's.
_FEW_PAIRS = 10
_MOST_NAMED = 5
_LONGEST_IN_HEADING = 20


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
    """The decision."""
    best, expected = standings.best, standings.expected
    if best is None or expected is None:
        reason = next(iter(standings.models.values()))[standings.metric].note
        return [f"There is no verdict, because {standings.metric} is {reason or 'undefined'}."]
    score = f"{standings.metric} {phrase(standings, expected)}"
    rivals = [name for name in standings.order[1:] if not math.isnan(standings.value(name))]
    decision = (
        [f"Use {best}: expect {score}.", _against_rivals(standings, rivals)]
        if rivals
        else [f"{best} has {score}."]
    )
    shown = [expected, *(standings.behind(name) for name in rivals)]
    if reason := next((estimate.fragile for estimate in shown if estimate.fragile), None):
        decision.append(f"The intervals may be too short, because {reason}.")
    return [*decision, *against_chance(standings, best)]


def _names(names: Sequence[str], singular: str = "", plural: str = "") -> str:
    return f"{listed(names, _MOST_NAMED, quote=False)} {plural if names[1:] else singular}".rstrip()


def are_equivalent(standings: Standings, a: str, b: str) -> bool:
    """Whether a Bayesian test puts their difference within its rope."""
    return getattr(standings.pair(a, b).test, "equivalent", 0) >= standings.confidence


def _against_rivals(standings: Standings, rivals: Sequence[str]) -> str:
    best, advice = standings.order[0], standings.recommendation
    assert advice is not None
    tests = {name: standings.pair(best, name).test for name in rivals}
    untested = [name for name in rivals if math.isnan(tests[name].p)]
    equivalent = [name for name in rivals if are_equivalent(standings, best, name)]
    close = [name for name in rivals if name in standings.tied and name not in untested + equivalent]
    parts = []
    if len(rivals) == 1 and advice.ruled_out:
        parts.append(f"It beats {rivals[0]} by {phrase(standings, standings.behind(rivals[0]))}.")
    elif advice.ruled_out:
        parts.append(f"It beats {_names(advice.ruled_out)}.")
    if equivalent:
        parts.append(f"{_names(equivalent, 'is', 'are')} practically equivalent.")
    if close:
        gaps = [standings.behind(name) for name in close]
        widest = min(gaps, key=lambda gap: gap.low)
        risk = wording.number(max(-widest.low, 0.0), max(map(wording.decimals_for, gaps)))
        bound = {1: "it is at most", 2: "neither is more than"}.get(len(close), "none is more than")
        ending = "" if math.isnan(widest.low) else f"; {bound} {risk} better"
        parts.append(f"{_names(close, 'is', 'are')} too close to call{ending}.")
    if close and standings.units and advice.risk > 0:
        _, noun = standings.units.collected()
        also = standings.units.also_collected
        along = f", with more {also} in proportion," if also else ""
        if advice.units_to_settle:
            parts.append(f"About {counted(advice.units_to_settle, noun)}{along} would settle it.")
        else:
            parts.append(f"Even {MOST_GROWTH} times as many {noun}s{along} might not settle it.")
    if untested:
        reason = (tests[untested[0]].note or "p is undefined").rstrip(".")
        parts.append(f"Its lead over {_names(untested)} cannot be tested: {reason}.")
    return " ".join(parts)


def against_chance(standings: Standings, best: str) -> list[str]:
    if not standings.unbeaten:
        return []
    rule = standings.unbeaten[0]
    value = standings.baselines[rule][standings.metric].value
    claim = (
        "No model beats" if standings.lead(standings.value(best), value) <= 0 else "No model is shown to beat"
    )
    score = wording.number(value, wording.decimals_for(standings.models[best][standings.metric]))
    return [f'{claim} the trivial rule "{rule}", which has {standings.metric} {score}.']


def _allowance(standings: Standings) -> str:
    return ", allowing for the number of models" if len(standings.pairs) > 1 else ""


def _call(standings: Standings, name: str) -> str:
    if name not in standings.tied:
        return "worse"
    if are_equivalent(standings, standings.order[0], name):
        return "equivalent"
    return (
        "not tested" if math.isnan(standings.pair(standings.order[0], name).test.p) else "too close to call"
    )


def score_table(standings: Standings, against_leader: bool = True) -> TableView:
    deciding, *others = dict.fromkeys(metric for row in standings.models.values() for metric in row)
    leader, named = standings.order[0], {name: standings.models[name] for name in standings.order}
    gap = f"behind {leader if len(leader) <= _LONGEST_IN_HEADING else 'the best'}"
    added = [gap, "verdict"] if against_leader and standings.pairs and standings.best else []
    rows: list[list[Cell]] = []
    for place, (name, scores) in enumerate([*named.items(), *standings.baselines.items()]):
        against: list[Cell] = [None for _ in added]
        if added and 0 < place < len(named):
            against = [standings.behind(name), _call(standings, name)]
        rows.append([name, scores.get(deciding), *against, *map(scores.get, others)])
    caption = (
        f"With {wording.percent(standings.confidence)} intervals; {standings.better} {deciding} is better."
    )
    if added:
        caption += f" Gaps are by {standings.test_name}{_allowance(standings)}."
    return TableView(
        "Scores",
        ["model", deciding, *added, *others],
        rows,
        caption=caption,
        emphasised=[0] if standings.best is not None else [],
        muted=range(len(named), len(rows)),
        secondary=others,
        spare=added[1:],
    )


def _shown_pairs(standings: Standings) -> list[tuple[str, str]]:
    if len(standings.pairs) <= _FEW_PAIRS:
        return list(combinations(standings.order, 2))
    return [(standings.order[0], name) for name in standings.order[1:]]


def pair_table(standings: Standings) -> TableView:
    rows: list[list[Cell]] = []
    for a, b in _shown_pairs(standings):
        pair = standings.pair(a, b)
        rows.append([a, b, pair.seen_from(a, adjusted=True), PValue(pair.test.p), PValue(pair.p_adjusted)])
    scope = (
        ""
        if len(standings.pairs) <= _FEW_PAIRS
        else f" The leader's pairs, of {len(standings.pairs):,} tested."
    )
    return TableView(
        f"Differences in {standings.metric}",
        ["a", "b", "a − b", "p", "adjusted p"],
        rows,
        caption=f"By {standings.test_name}{_allowance(standings)}.{scope}",
        brief=False,
    )


def tables(standings: Standings, against_leader: bool = True) -> list[TableView]:
    return [score_table(standings, against_leader), *([pair_table(standings)] if standings.pairs else [])]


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
            IntervalRow(
                b if leader else f"{a} − {b}",
                standings.pair(a, b).seen_from(a, adjusted=True),
                a if against else b,
            )
            for a, b in shown
        ],
        {"no difference": 0.0},
        (-margin, margin) if margin else None,
        caption=f"Bars are {wording.percent(standings.confidence)} intervals{_allowance(standings)}.",
        x_label=f"{standings.metric}: {leader} minus this model"
        if leader
        else f"difference in {standings.metric}",
    )


def charts(standings: Standings) -> list[IntervalChart]:
    return [score_chart(standings), *([difference_chart(standings)] if standings.pairs else [])]
