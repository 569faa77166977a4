"""The tables and notes that `compare` adds to the standings."""

import math
from collections.abc import Mapping, Sequence

from foldwise.core.arrays import Floats
from foldwise.core.errors import listed
from foldwise.core.estimate import Estimate
from foldwise.inference.standings import Standings
from foldwise.metrics.thresholds import Threshold
from foldwise.report import wording
from foldwise.report.views import Cell, IntervalChart, IntervalRow, PValue, TableView
from foldwise.stats.result import TestResult
from foldwise.studies.compare.differences import Contrasts
from foldwise.studies.compare.dominance import CostRange
from foldwise.studies.compare.gains import Gain
from foldwise.studies.compare.gate import Gate
from foldwise.studies.compare.slices import Subgroup

Subgroups = Mapping[str, Subgroup]
_MOST_CHART_ROWS = 60
_BRIEF_ROWS = 6


def of_gate(gate: Gate) -> TableView:
    rows: list[list[Cell]] = [
        [check.kind, "pass" if check.passed else "FAIL", check.reason] for check in gate.checks
    ]
    return TableView("Checks of the gate", ["check", "outcome", "reason"], rows, brief=False)


def _outcome(gain: Gain, margins: Mapping[str, float]) -> str:
    margin = margins.get(gain.metric.name, 0.0)
    outcome = gain.outcome(margin)
    if outcome == "worse" and not gain.is_worse(margin):
        return "worse, perhaps within the margin"
    return "no worse" if outcome == "too few rows to tell" and gain.is_no_worse(margin) else outcome


def of_gains(differences: Contrasts, brief: bool) -> TableView:
    baseline, margins = differences.criteria.baseline, differences.criteria.margins
    # Without a baseline, the table of scores has the deciding metric's.
    gains = [
        gain for gain in differences.overall if baseline or gain.metric.name != differences.standings.metric
    ]
    rows: list[list[Cell]] = [
        [
            gain.model,
            gain.reference,
            gain.metric.name,
            gain.estimate,
            PValue(gain.pair.test.p),
            _outcome(gain, margins),
        ]
        for gain in gains
    ]
    return TableView(
        "Gains in the other metrics" if baseline is None else f"Against {baseline}",
        ["model", "over", "metric", "gain", "p", "outcome"],
        rows,
        caption="A gain is positive where the model is better, whichever way the metric points. "
        "The intervals do not allow for the number of metrics or models.",
        brief=brief and (baseline is not None or len(rows) <= _BRIEF_ROWS),
    )


def of_thresholds(thresholds: Mapping[str, Threshold]) -> TableView:
    rows: list[list[Cell]] = [
        [name, own.rule if math.isinf(own.threshold) else str(own)] for name, own in thresholds.items()
    ]
    caption = "Chosen on all rows, for use from now on: flag the scores at or above it."
    return TableView("Thresholds", ["model", "threshold"], rows, caption=caption, brief=len(rows) > 1)


def of_targets(tests: Mapping[str, TestResult], target: float | None) -> TableView:
    return TableView(
        f"Is the error above {target:g}?",
        ["model", "statistic", "critical value", "p"],
        [
            [name, _count(test.statistic), _count(test.critical), PValue(test.p)]
            for name, test in tests.items()
        ],
        caption="One-sided. On one test set the statistic is the count of errors, or z with Wilson's method; "
        "on folds it is a corrected t.",
    )


def _count(value: float) -> Cell:
    return int(value) if float(value).is_integer() else value


def of_subgroups(subgroups: Subgroups, overall: Standings, brief: bool) -> TableView:
    metrics = list(overall.models[overall.order[0]])
    rows: list[list[Cell]] = [
        [name, each.rows, model, *(each.standings.models[model][metric] for metric in metrics)]
        for name, each in subgroups.items()
        for model in overall.order
    ]
    columns = [_heading(subgroups), "rows", "model", *metrics]
    return TableView("Scores by subgroup", columns, rows, brief=brief, secondary=metrics[1:])


def _heading(subgroups: Subgroups) -> str:
    columns = {each.column for each in subgroups.values()}
    return (len(columns) == 1 and columns.pop()) or "subgroup"


def of_subgroup_gains(differences: Contrasts) -> list[TableView]:
    """Most harm first. The terminal gets a short list of them, and the details have all."""
    gains, margins = differences.in_subgroups, differences.criteria.margins
    key_of = {each.title: key for key, each in differences.subgroups.items()}
    rows: list[dict[str, Cell]] = []
    for gain in gains:
        key = key_of[str(gain.subgroup)]
        subgroup = differences.subgroups[key]
        before, after = (
            subgroup.standings.models[name][gain.metric.name].value for name in (gain.reference, gain.model)
        )
        row: dict[str, Cell] = {
            "subgroup": key,
            "model": gain.model,
            "over": gain.reference,
            "metric": gain.metric.name,
        }
        row |= {"rows": subgroup.rows, "from": before, "to": after, "gain": gain.estimate}
        rows.append(row | {"outcome": _outcome(gain, margins)})
    # What all the rows share stands once, in the title.
    shared = [name for name in ("model", "over", "metric") if len({row[name] for row in rows}) == 1]
    words = {"model": "of", "over": "over", "metric": "in"}
    subject = " ".join(["Gain", *(f"{words[name]} {rows[0][name]}" for name in shared)])
    columns = [name for name in rows[0] if name not in shared]
    cells = [[row[name] for name in columns] for row in rows]
    columns[0] = _heading(differences.subgroups)
    title = f"{subject} by subgroup, worst first"
    caption = f"The {wording.percent(gains[0].confidence)} intervals allow for all {len(rows):,} comparisons."
    whole = TableView(title, columns, cells, caption=caption, brief=len(rows) <= _BRIEF_ROWS)
    if whole.brief:
        return [whole]
    worst = f"{subject}: the {_BRIEF_ROWS - 1} worst of {len(rows):,}"
    return [TableView(worst, columns, cells[: _BRIEF_ROWS - 1], caption=caption), whole]


def subgroup_chart(subgroups: Subgroups, overall: Standings) -> IntervalChart:
    models = overall.order[: max(_MOST_CHART_ROWS // len(subgroups), 1)]
    largest = set(sorted(subgroups, key=lambda name: -subgroups[name].rows)[:_MOST_CHART_ROWS])
    rows = [
        IntervalRow(
            model, each.standings.models[model][overall.metric], model, f"{name} ({each.rows:,} rows)"
        )
        for name, each in subgroups.items()
        if name in largest
        for model in models
    ]
    cut = len(rows) < len(subgroups) * len(overall.models)
    caption = "The best models and the largest subgroups are drawn; the table has all." if cut else ""
    return IntervalChart(
        "subgroups", f"{overall.metric} by subgroup", rows, caption=caption, x_label=overall.metric
    )


def subgroup_gain_chart(differences: Contrasts) -> IntervalChart:
    """In the deciding metric, since one axis cannot serve several."""
    metric = differences.standings.metric
    gains = [
        gain for gain in differences.in_subgroups if gain.metric.name == metric and gain.estimate.defined
    ]
    several = len(differences.contrasts) > 1
    rows = [
        IntervalRow(
            f"{gain.subgroup}: {gain.model} over {gain.reference}" if several else str(gain.subgroup),
            gain.estimate,
            gain.model,
        )
        for gain in gains[:_MOST_CHART_ROWS]
    ]
    margin = differences.criteria.margins.get(metric)
    subject = "" if several else " of {} over {}".format(*differences.contrasts[0])
    return IntervalChart(
        "subgroup_gains",
        "Gain by subgroup",
        rows,
        {"no difference": 0.0},
        (-margin, margin) if margin else None,
        caption=f"The worst {len(rows):,} of {len(gains):,}. The intervals allow for their number.",
        x_label=f"gain{subject} in {metric}",
    )


def of_folds(folds: Sequence[str], scores: Mapping[str, Floats], metric: str) -> TableView:
    rows = [list(row) for row in zip(folds, *(own.tolist() for own in scores.values()), strict=True)]
    return TableView(f"{metric} by fold", ["fold", *scores], rows, brief=False)


def of_calibration(calibration: Mapping[str, Mapping[str, Estimate]]) -> TableView:
    return TableView(
        "Calibration",
        ["model", "slope", "intercept"],
        [[name, row["slope"], row["intercept"]] for name, row in calibration.items()],
        caption="Ideally 1 and 0. A lower slope means over-confidence; a lower intercept, probabilities that are too high. "
        "Probabilities of exactly 0 or 1 are left out.",
        brief=False,
    )


def of_cost_ranges(ranges: Sequence[CostRange]) -> TableView:
    return TableView(
        "Who costs least",
        ["cost of a miss / cost of a false alarm", "model"],
        [
            [span.phrase(), listed(span.models, quote=False) or "always positive or negative"]
            for span in ranges
        ],
        caption="Each model at its best threshold on these rows. This describes the sample, and is not a test.",
        brief=False,
    )
