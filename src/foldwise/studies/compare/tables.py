"""The tables and notes that `compare` adds to the standings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from foldwise.core.arrays import Floats
from foldwise.core.errors import listed
from foldwise.core.estimate import Estimate
from foldwise.inference.standings import Standings
from foldwise.metrics.thresholds import Threshold
from foldwise.report.views import Cell, IntervalChart, IntervalRow, PValue, TableView
from foldwise.stats.result import TestResult
from foldwise.studies import standings_views
from foldwise.studies.compare.dominance import CostRange
from foldwise.studies.compare.gate import Gate

Subgroups = Mapping[str, tuple[int, Standings]]
_MOST_CHART_ROWS = 60


def of_gate(gate: Gate) -> TableView:
    return TableView(
        f"Against {gate.baseline}",
        ["model", "gain", "outcome", "no worse"],
        [
            [each.name, each.gain, each.outcome, "shown" if each.no_worse else "not shown"]
            for each in gate.challenges
        ],
        caption=f"A model is shown to be no worse when its gain's whole interval is at or above {-gate.margin + 0.0:g}.",
    )


def of_thresholds(thresholds: Mapping[str, Threshold]) -> TableView:
    rows: list[list[Cell]] = [[name, f"{chosen.threshold:.6g}"] for name, chosen in thresholds.items()]
    caption = "Chosen on all rows, for use from now on: flag the scores at or above it."
    return TableView("Thresholds", ["model", "threshold"], rows, caption=caption)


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


def of_subgroups(subgroups: Subgroups) -> list[TableView]:
    scores: list[list[Cell]] = []
    pairs: list[list[Cell]] = []
    for name, (rows, standings) in subgroups.items():
        score_table, pair_table = (
            standings_views.score_table(standings, against_leader=False),
            standings_views.pair_table(standings),
        )
        scores += [[name, rows, *row] for row in score_table.rows[: len(standings.models)]]
        pairs += [[name, *row] for row in pair_table.rows]
    tables = [TableView("Scores by subgroup", ["subgroup", "rows", *score_table.columns], scores)]
    caption = (
        "Adjusted within each subgroup, not across them: among many subgroups, one may differ by chance."
    )
    by_pair = replace(
        pair_table, title=f"{pair_table.title} by subgroup", columns=["subgroup", *pair_table.columns]
    )
    return tables + ([replace(by_pair, rows=pairs, caption=caption, brief=len(pairs) <= 20)] if pairs else [])


def subgroup_chart(subgroups: Subgroups, overall: Standings) -> IntervalChart:
    models = overall.order[: max(_MOST_CHART_ROWS // len(subgroups), 1)]
    largest = set(sorted(subgroups, key=lambda name: -subgroups[name][0])[:_MOST_CHART_ROWS])
    rows = [
        IntervalRow(model, standings.models[model][overall.metric], model, f"{name} ({size:,} rows)")
        for name, (size, standings) in subgroups.items()
        if name in largest
        for model in models
    ]
    cut = len(rows) < len(subgroups) * len(overall.models)
    caption = "The best models and the largest subgroups are drawn; the table has all." if cut else ""
    return IntervalChart(
        "subgroups", f"{overall.metric} by subgroup", rows, caption=caption, x_label=overall.metric
    )


def of_folds(folds: Sequence[str], scores: Mapping[str, Floats], metric: str) -> TableView:
    rows = [list(row) for row in zip(folds, *(own.tolist() for own in scores.values()), strict=True)]
    return TableView(f"{metric} by fold", ["fold", *scores], rows, brief=False)


def of_calibration(calibration: Mapping[str, Mapping[str, Estimate]]) -> TableView:
    return TableView(
        "Calibration",
        ["model", "slope", "intercept"],
        [[name, row["slope"], row["intercept"]] for name, row in calibration.items()],
        caption="Ideally 1 and 0. A lower slope means over-confidence; a lower intercept, probabilities that are too high.",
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
