"""The tests between pairs of models, over many data sets or over the splits of one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from foldwise import stats
from foldwise.core import limits
from foldwise.core.arrays import Floats
from foldwise.core.direction import Better
from foldwise.core.errors import InputError, check_choice, counted
from foldwise.core.progress import progress
from foldwise.core.threads import blocks, thread_map
from foldwise.inference.split_design import FoldMetric, SplitDesign
from foldwise.inference.split_scores import SplitScores
from foldwise.inference.standings import Pair
from foldwise.stats.adjust import holm
from foldwise.stats.differences import Differences
from foldwise.stats.fold_tests import FOLD_TESTS
from foldwise.stats.intervals import Bounds
from foldwise.stats.midranks import ranks_of
from foldwise.stats.nemenyi import critical_q, mean_rank_error, mean_rank_tests, pairs_among, unsteadiness
from foldwise.stats.result import TestResult
from foldwise.stats.tails import Question
from foldwise.stats.wilcoxon import signed_rank_tests
from foldwise.studies.rank.design import Splitting
from foldwise.studies.rank.grid import ScoreGrid
from foldwise.studies.rank.standings import RankStandings

# Each name's phrase ends a sentence.
POSTHOC = {
    "wilcoxon": "Wilcoxon's signed-rank test",
    "nemenyi": "Nemenyi's test",
    "bonferroni_dunn": "the Bonferroni-Dunn test",
    "rank_z": "the z test of mean ranks",
    "sign": "the sign test",
    "permutation": "a paired permutation test",
    "paired_t": "a paired t test",
    "bayesian": "the Bayesian signed-rank test",
}
ON_RANKS = ("nemenyi", "bonferroni_dunn", "rank_z")
SELF_ADJUSTING = ("nemenyi", "bonferroni_dunn")
_OF_SIGNS = ("wilcoxon", "sign", "permutation")
_DIFFERENCES_AT_ONCE = 1 << 15
_BLOCKS_AT_ONCE = 16


class Record(NamedTuple):
    """How one model did against another, over the data sets or folds."""

    wins: int
    ties: int
    losses: int

    def __str__(self) -> str:
        return f"{self.wins}/{self.ties}/{self.losses}"


Records = Mapping[tuple[str, str], Record]


@dataclass(frozen=True, kw_only=True)
class Posthoc:
    """A test that fits the design, with its options.

    Where a test of mean ranks stands in for Wilcoxon's, its standard error is multiplied by `widening`.
    Without that, it too often tells apart equal models whose ranks swing past those of steady ones.
    """

    name: str
    splitting: Splitting | None
    control: str | None
    rope: float
    confidence: float
    seed: int
    widening: float | None = None

    @property
    def phrase(self) -> str:
        return (POSTHOC | FOLD_TESTS)[self.name]

    @property
    def is_bayesian(self) -> bool:
        return self.name.startswith("bayesian")


def choose_posthoc(name: str | None, splitting: Splitting | None, control: str | None, rope: float) -> str:
    if name:
        name = {"holm": "rank_z", "dunn": "bonferroni_dunn"}.get(name, name.replace("-", "_"))
    elif rope:
        name = "bayesian"
    else:
        name = "fold_t" if splitting else "wilcoxon"
    if splitting and name == "bayesian":
        name = "bayesian_t"
    check_choice("test", name, POSTHOC | FOLD_TESTS)
    if splitting and name in POSTHOC:
        raise InputError(
            f"Folds of one data set are not independent, as {POSTHOC[name]} needs. These tests fit: "
            f"{', '.join(test for test in FOLD_TESTS if test != 'conservative_z')}."
        )
    if not splitting and name in FOLD_TESTS:
        raise InputError(
            f"The test {name} is for the folds of one data set. These fit: {', '.join(POSTHOC)}."
        )
    if name == "nemenyi" and control is not None:
        raise InputError("Nemenyi's test compares all pairs. Against a control, use bonferroni_dunn.")
    if name == "bonferroni_dunn" and control is None:
        raise InputError("The Bonferroni-Dunn test compares each model with a control; name it (--control).")
    if rope and not name.startswith("bayesian"):
        raise InputError(f"A rope belongs to the Bayesian test, not to {name}.")
    return name


def suited_to(posthoc: Posthoc, grid: ScoreGrid, better: Better) -> Posthoc:
    """What takes the place of Wilcoxon's test as the default, where that does not serve."""
    if posthoc.name != "wilcoxon":
        return posthoc
    if grid.failures:  # A failure has no size to weigh.
        posthoc = replace(posthoc, name="sign")
    # For two models, mean ranks would only be the sign test with a wrong p.
    if len(grid.models) == 2 or _can_reject(posthoc, *grid.values.shape):
        return posthoc
    name = "nemenyi" if posthoc.control is None else "bonferroni_dunn"
    return replace(posthoc, name=name, widening=unsteadiness(ranks_of(grid.values, better)))


def tested_pairs(posthoc: Posthoc, grid: ScoreGrid, ranks: Floats) -> tuple[list[Pair], Records]:
    places = pairs_among(grid.models, posthoc.control)
    records = _records(ranks, places)
    tests = _tests_of(posthoc, grid, ranks, places)
    adjusted = np.array([test.p for test in tests])
    if posthoc.name not in SELF_ADJUSTING:
        adjusted = holm(adjusted)
    if posthoc.widening:  # The pairs keep a raw p and an unadjusted interval.
        tests = mean_rank_tests("rank_z", ranks, places, posthoc.confidence)
    pairs = []
    by_names = {}
    for (first, second), test, p, record in zip(places, tests, adjusted.tolist(), records, strict=True):
        a, b = grid.models[first], grid.models[second]
        pairs.append(Pair(a, b, test, p))
        by_names[a, b] = record
        by_names[b, a] = Record(*reversed(record))
    return pairs, by_names


def simultaneous_pairs(
    posthoc: Posthoc, grid: ScoreGrid, ranks: Floats, standings: RankStandings
) -> list[Pair]:
    """The pairs with intervals that allow for their number, and that leave zero out only where a pair differs."""
    alpha = 1 - posthoc.confidence
    if posthoc.name not in SELF_ADJUSTING:
        # Holm's method stops at this level: each pair that it rejects has a smaller p, and no other pair has.
        alpha /= max(sum(not pair.p_adjusted < alpha for pair in standings.pairs), 1)
    # The Bayesian signed-rank test has no interval of its own.
    stricter = replace(
        posthoc, name="wilcoxon" if posthoc.name == "bayesian" else posthoc.name, confidence=1 - alpha
    )
    tests = _tests_of(stricter, grid, ranks, pairs_among(grid.models, posthoc.control))
    pairs = []
    for pair, test in zip(standings.pairs, tests, strict=True):
        low, high = test.low, test.high
        # Ties, and rules beside the pair's own test, can still set the interval against the verdict.
        if not standings.differ(pair.a, pair.b):
            low = min(low, posthoc.rope)
            high = max(high, -posthoc.rope)
        elif test.effect > posthoc.rope:
            low = max(low, posthoc.rope)
        elif test.effect < -posthoc.rope:
            high = min(high, -posthoc.rope)
        pairs.append(replace(pair, bounds=(low, high)))
    return pairs


def _paired_columns(table: Floats, places: list[tuple[int, int]]) -> Iterator[Floats]:
    """For some pairs at a time, their first and their second columns."""
    by_model = np.ascontiguousarray(table.T)
    for part in blocks(len(places), max(_DIFFERENCES_AT_ONCE // len(table), 1)):
        yield by_model[np.transpose(places[part])]


def _records(ranks: Floats, places: list[tuple[int, int]]) -> list[Record]:
    records: list[Record] = []
    for a, b in _paired_columns(ranks, places):
        records += map(Record, *(outcome.sum(axis=1).tolist() for outcome in (a < b, a == b, a > b)))
    return records


def _tests_of(
    posthoc: Posthoc, grid: ScoreGrid, ranks: Floats, places: list[tuple[int, int]]
) -> list[TestResult]:
    if posthoc.name in ON_RANKS:
        return mean_rank_tests(posthoc.name, ranks, places, posthoc.confidence, posthoc.widening or 1)
    if posthoc.splitting:
        scores = split_scores(posthoc, grid)
        return [scores.difference(grid.models[a], grid.models[b]) for a, b in places]

    def of_block(columns: Floats) -> Sequence[TestResult]:
        if posthoc.name == "wilcoxon":
            return signed_rank_tests(Differences(*columns), Question(confidence=posthoc.confidence))
        return [_single_test(posthoc, a, b, len(places)) for a, b in zip(*columns, strict=True)]

    tests: list[TestResult] = []
    remaining = _paired_columns(grid.values, places)
    with progress("Testing pairs", len(places)) as advance:
        while some := list(islice(remaining, _BLOCKS_AT_ONCE)):
            for found in thread_map(of_block, some, 20 * sum(block.size for block in some)):
                tests += found
                advance(len(found))
    return tests


def split_scores(posthoc: Posthoc, grid: ScoreGrid, bounds: Bounds = (-math.inf, math.inf)) -> SplitScores:
    assert posthoc.splitting is not None
    design = SplitDesign(
        splits=len(grid.values),
        folds=posthoc.splitting.folds,
        test_share=posthoc.splitting.test_share,
        confidence=posthoc.confidence,
        test=posthoc.name,
        rope=posthoc.rope,
    )
    scores = {name: {"score": column} for name, column in zip(grid.models, grid.values.T, strict=True)}
    return SplitScores.from_scores(scores, [FoldMetric("score", bounds=bounds)], design)


def _single_test(posthoc: Posthoc, a: Floats, b: Floats, pairs: int) -> TestResult:
    confidence = posthoc.confidence
    # Enough draws that the smallest p they can give is well below the level that Holm's method asks for.
    draws = min(math.ceil(8 * pairs / (1 - confidence)), limits.RESAMPLES)
    match posthoc.name:
        case "bayesian":
            return stats.bayesian_signed_rank(
                a,
                b,
                rope=posthoc.rope,
                resamples=max(draws, 50_000),
                seed=posthoc.seed,
                confidence=confidence,
            )
        case "permutation":
            return stats.permutation_test(
                a, b, resamples=max(draws, 9_999), seed=posthoc.seed, confidence=confidence
            )
        case "sign":
            return stats.sign_test(a, b, confidence=confidence)
    return stats.paired_t(a, b, confidence=confidence)


def _pair_count(posthoc: Posthoc, models: int) -> int:
    return math.comb(models, 2) if posthoc.control is None else models - 1


def _can_reject(posthoc: Posthoc, datasets: int, models: int) -> bool:
    """Whether the most one-sided table of this size would give a rejection."""
    pairs = _pair_count(posthoc, models)
    if posthoc.name in _OF_SIGNS:
        return 0.5 ** (datasets - 1) < (1 - posthoc.confidence) / pairs
    if posthoc.name not in ON_RANKS:
        return True
    bonferroni = posthoc.name != "nemenyi"
    critical = critical_q(
        pairs + 1 if bonferroni else models, confidence=posthoc.confidence, control=bonferroni
    )
    return critical * mean_rank_error(models, datasets) < models - 1


def why_powerless(posthoc: Posthoc, datasets: int, models: int) -> str | None:
    needed = next(rows for rows in count(datasets) if _can_reject(posthoc, rows, models))
    if needed == datasets:
        return None
    return (
        f"The table is too small: with {counted(datasets, 'data set')}, {posthoc.phrase} can never reject, "
        f"whatever the scores. For {counted(_pair_count(posthoc, models), 'pair')} it needs at least {needed} data sets."
    )
