"""The tables of a ranking."""

from collections.abc import Mapping, Sequence
from itertools import combinations, groupby

from foldwise.report import wording
from foldwise.report.views import Cell, PValue, Table
from foldwise.stats.bayesian import Posterior
from foldwise.stats.result import TestResult
from foldwise.studies.rank.posthoc import ON_RANKS, SELF_ADJUSTING, Posthoc
from foldwise.studies.rank.scores import Scores
from foldwise.studies.rank.standings import OMNIBUS_NAMES, RankStandings

# Wins, ties and losses of the first model against the second.
Records = Mapping[tuple[str, str], tuple[int, int, int]]

# With more models than this, the terminal shows only the leader's pairs, and groups by place.
_FEW_MODELS = 8
_EFFECTS = {
    **dict.fromkeys(ON_RANKS, "difference in mean rank"),
    **dict.fromkeys(("wilcoxon", "bayesian"), "Hodges-Lehmann estimate"),
    **dict.fromkeys(("5x2cv_t", "5x2cv_t_zhou"), "test's numerator, from the first repeat"),
    "sign": "median difference",
}


def rank_table(standings: RankStandings, records: Records, scope: str) -> Table:
    order, metric, reference = standings.order, standings.metric, standings.control or standings.order[0]
    numbered = len(order) > _FEW_MODELS
    rows: list[list[Cell]] = []
    for place, name in enumerate(order, 1):
        against: list[Cell] = [None, None]
        if name != reference:
            against = [
                "/".join(map(str, records[name, reference])),
                PValue(standings.pair(name, reference).p_adjusted),
            ]
        scores = standings.models[name]
        score = scores[metric] if standings.ordered_by == metric else scores[metric].value
        rows.append([name, *[place] * numbered, scores["mean_rank"].value, score, *against])
    return Table(
        "Mean ranks",
        ["model", *["place"] * numbered, "mean rank", f"mean {metric}", "wins/ties/losses", "adjusted p"],
        rows,
        caption=f"Over {scope}; rank 1 is best, and {standings.better} {metric} is better. "
        f"The last two columns compare each model with {reference}, by {standings.test_name}.",
        emphasised=[0],
    )


def omnibus_table(tests: Sequence[TestResult], deciding: TestResult) -> Table:
    ties_matter = tests[0].statistic != tests[-2].statistic
    shown = tests if ties_matter or deciding is tests[-1] else tests[:-2]
    rows: list[list[Cell]] = []
    for test in shown:
        df = ", ".join(map(str, test.df)) if isinstance(test.df, tuple) else str(test.df)
        known = test.method != "friedman_exact"
        rows.append(
            [
                OMNIBUS_NAMES[test.method],
                test.statistic,
                df if known else None,
                test.critical if known else None,
                PValue(test.p),
            ]
        )
    return Table(
        "Do the models differ at all?",
        ["test", "statistic", "df", "critical", "p"],
        rows,
        caption=f"{OMNIBUS_NAMES[deciding.method]} decides."
        + " The textbook form has no correction for ties." * ties_matter,
        emphasised=[shown.index(deciding)],
    )


def pair_table(standings: RankStandings, records: Records, posthoc: Posthoc) -> Table:
    order, control = standings.order, standings.control
    shown = (
        [(name, control) for name in order if name != control] if control else list(combinations(order, 2))
    )
    bayesian, rows = posthoc.name.startswith("bayesian"), []
    for a, b in shown:
        pair = standings.pair(a, b)
        row: list[Cell] = [a, b, "/".join(map(str, records[a, b])), pair.seen_from(a)]
        if isinstance(test := pair.test, Posterior):
            a_is_greater = (a == pair.a) == (standings.better == "higher")
            row += map(PValue, [test.greater, test.equivalent, test.less][:: 1 if a_is_greater else -1])
        rows.append([*row, PValue(pair.test.p), PValue(pair.p_adjusted)])
    effect, level = _EFFECTS.get(posthoc.name, "mean difference"), wording.percent(standings.confidence)
    adjusted = "adjusted for the number of pairs" if posthoc.name in SELF_ADJUSTING else "not adjusted"
    return Table(
        "Pairs",
        [
            "a",
            "b",
            "wins/ties/losses",
            "a − b",
            *["a better", "equivalent", "b better"] * bayesian,
            "p",
            "adjusted p",
        ],
        rows,
        caption=f"By {posthoc.phrase}. a − b is the {effect}; its {level} interval is {adjusted}."
        + f" Equivalent means within ±{posthoc.rope:g}." * bayesian,
        brief=len(order) <= _FEW_MODELS or (bayesian and control is not None),
    )


def group_table(standings: RankStandings, groups: Sequence[Sequence[str]]) -> Table:
    place = {name: number for number, name in enumerate(standings.order, 1)}
    by_place = len(place) > _FEW_MODELS
    members = [_ranges([place[name] for name in group]) if by_place else ", ".join(group) for group in groups]
    return Table(
        "Groups",
        ["group", "places" if by_place else "models"],
        [[number, text] for number, text in enumerate(members, 1)],
        caption="No two models in a group were shown to differ.",
    )


def _ranges(numbers: Sequence[int]) -> str:
    """'1–4, 6'."""
    runs = [
        [number for _, number in run]
        for _, run in groupby(enumerate(numbers), lambda item: item[1] - item[0])
    ]
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def score_table(standings: RankStandings, scores: Scores) -> Table:
    values = scores.values[:, [scores.models.index(name) for name in standings.order]].tolist()
    rows = [[name, *row] for name, row in zip(scores.datasets, values, strict=True)]
    caption = f"The {standings.metric} of each model on each data set; {standings.better} is better."
    return Table("Scores", ["data set", *standings.order], rows, caption=caption, brief=False)
