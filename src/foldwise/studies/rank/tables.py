"""The tables of a ranking."""

from collections.abc import Sequence
from itertools import combinations, groupby

import numpy as np

from foldwise.report import wording
from foldwise.report.views import Cell, MeanWithSD, PValue, TableView
from foldwise.stats.bayesian import Posterior
from foldwise.stats.result import TestResult
from foldwise.studies.rank.grid import ScoreGrid
from foldwise.studies.rank.posthoc import ON_RANKS, Posthoc, Records
from foldwise.studies.rank.standings import OMNIBUS_NAMES, RankStandings

# With more models than this, the terminal leaves out the pairs, and groups are given by place.
_FEW_MODELS = 8
_EFFECTS = {
    **dict.fromkeys(ON_RANKS, "difference in mean rank"),
    **dict.fromkeys(("wilcoxon", "bayesian"), "Hodges-Lehmann estimate"),
    **dict.fromkeys(("5x2cv_t", "5x2cv_t_zhou"), "test's numerator, from the first repeat"),
    "sign": "median difference",
}


def _means_with_sd(grid: ScoreGrid) -> dict[str, MeanWithSD]:
    with np.errstate(over="ignore"):
        cells = map(MeanWithSD, grid.values.mean(axis=0), grid.values.std(axis=0, ddof=1))
    return dict(zip(grid.models, cells, strict=True))


def rank_table(standings: RankStandings, grid: ScoreGrid, records: Records, scope: str) -> TableView:
    metric = standings.metric
    reference = standings.control or standings.order[0]
    by_score = standings.ordered_by == metric
    means = _means_with_sd(grid)
    rows: list[list[Cell]] = []
    for name in standings.order:
        against: list[Cell] = [None, None]
        if name != reference:
            against = [str(records[name, reference]), PValue(standings.pair(name, reference).p_adjusted)]
        estimates = standings.models[name]
        score = estimates[metric] if by_score else means[name]
        rows.append([name, estimates["mean_rank"].value, score, *against])
    headings = ["model", "mean rank", f"mean {metric}", "wins/ties/losses", "adjusted p"]
    if len(rows) > _FEW_MODELS:
        headings.insert(1, "place")
        for place, row in enumerate(rows, 1):
            row.insert(1, place)
    spread = "" if by_score else " (mean ± SD)"
    return TableView(
        "Mean scores" if by_score else "Mean ranks",
        headings,
        rows,
        caption=f"Over {scope}; rank 1 is best, and {standings.better} {metric}{spread} is better. "
        f"The last two columns compare each model with {reference}, by {standings.test_name}.",
        emphasised=[0],
    )


def omnibus_table(tests: Sequence[TestResult], deciding: TestResult) -> TableView:
    caption = f"{OMNIBUS_NAMES[deciding.method]} decides."
    if tests[0].statistic != tests[-2].statistic:
        caption += " The textbook form has no correction for ties."
    elif deciding is not tests[-1]:
        tests = tests[:-2]
    rows: list[list[Cell]] = []
    for test in tests:
        df = ", ".join(map(str, test.df)) if isinstance(test.df, tuple) else str(test.df)
        reference = [None, None] if test.method == "friedman_exact" else [df, test.critical]
        rows.append([OMNIBUS_NAMES[test.method], test.statistic, *reference, PValue(test.p)])
    return TableView(
        "Do the models differ at all?",
        ["test", "statistic", "df", "critical", "p"],
        rows,
        caption=caption,
        emphasised=[tests.index(deciding)],
        brief=False,
    )


def pair_table(standings: RankStandings, records: Records, posthoc: Posthoc) -> TableView:
    control = standings.control
    shown = list(combinations(standings.order, 2))
    if control:
        shown = [(name, control) for name in standings.order if name != control]
    rows = []
    for a, b in shown:
        pair = standings.pair(a, b)
        row: list[Cell] = [a, b, str(records[a, b]), pair.seen_from(a, adjusted=True)]
        if isinstance(test := pair.test, Posterior):
            chances = [test.greater, test.equivalent, test.less]
            a_is_greater = (a == pair.a) == (standings.better == "higher")
            row += map(PValue, chances if a_is_greater else reversed(chances))
        rows.append([*row, PValue(pair.test.p), PValue(pair.p_adjusted)])
    headings = ["a", "b", "wins/ties/losses", "a − b"]
    caption = (
        f"By {posthoc.phrase}. a − b is the {_EFFECTS.get(posthoc.name, 'mean difference')}; "
        f"its {wording.percent(standings.confidence)} interval is adjusted for the number of pairs."
    )
    if posthoc.is_bayesian:
        headings += ["a better", "equivalent", "b better"]
        caption += f" Equivalent means within ±{posthoc.rope:g}. The three chances are not adjusted."
    brief = posthoc.is_bayesian and (len(standings.order) <= _FEW_MODELS or control is not None)
    p_values = ["p", "adjusted p"]
    return TableView("Pairs", headings + p_values, rows, caption=caption, brief=brief, spare=p_values)


def group_table(standings: RankStandings, groups: Sequence[Sequence[str]]) -> TableView:
    place = {name: number for number, name in enumerate(standings.order, 1)}
    by_place = len(place) > _FEW_MODELS
    members = [_ranges([place[name] for name in group]) if by_place else ", ".join(group) for group in groups]
    return TableView(
        "Groups",
        ["group", "places" if by_place else "models"],
        [[number, text] for number, text in enumerate(members, 1)],
        caption="No two models in a group were shown to differ.",
        brief=False,
    )


def _ranges(numbers: Sequence[int]) -> str:
    """'1–4, 6'."""
    runs = [
        [number for _, number in run]
        for _, run in groupby(enumerate(numbers), lambda item: item[1] - item[0])
    ]
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def score_table(standings: RankStandings, grid: ScoreGrid, over_folds: bool) -> TableView:
    metric = standings.metric
    if over_folds:
        means = _means_with_sd(grid)
        rows: list[list[Cell]] = [[name, means[name]] for name in standings.order]
        caption = f"Mean ± SD over the folds; {standings.better} is better."
        return TableView("Scores", ["model", metric], rows, caption=caption, brief=False, emphasised=[0])
    order = [grid.models.index(name) for name in standings.order]
    values = grid.values[:, order].tolist()
    caption = f"The {metric} of each model on each data set; {standings.better} is better."
    if grid.deviations is not None:
        caption += " Mean ± SD over the runs and folds."
        values = [
            [MeanWithSD(mean, sd) if sd >= 0 else mean for mean, sd in zip(*row, strict=True)]
            for row in zip(values, grid.deviations[:, order].tolist(), strict=True)
        ]
    rows = [[name, *row] for name, row in zip(grid.datasets, values, strict=True)]
    return TableView("Scores", ["data set", *standings.order], rows, caption=caption, brief=False)
