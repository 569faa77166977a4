"""The tests between pairs of models, over many data sets or over the splits of one."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from foldwise import stats
from foldwise.core import limits
from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, check_choice, counted
from foldwise.core.progress import progress
from foldwise.core.threads import blocks
from foldwise.inference.standings import Pair
from foldwise.stats.adjust import holm
from foldwise.stats.differences import Differences
from foldwise.stats.fold_tests import FOLD_TESTS, named_fold_test
from foldwise.stats.nemenyi import critical_difference, mean_rank_tests, pairs_among
from foldwise.stats.result import TestResult
from foldwise.stats.tails import Question
from foldwise.stats.wilcoxon import signed_rank_tests
from foldwise.studies.rank.design import Splitting
from foldwise.studies.rank.scores import Scores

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
_DIFFERENCES_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class Posthoc:
    """A test that fits the design, with its options."""

    name: str
    splitting: Splitting | None
    control: str | None
    rope: float
    confidence: float
    seed: int

    @property
    def phrase(self) -> str:
        return (POSTHOC | FOLD_TESTS)[self.name]


def choose_posthoc(name: str | None, splitting: Splitting | None, control: str | None, rope: float) -> str:
    name = {"holm": "rank_z", "dunn": "bonferroni_dunn"}.get(name or "", name and name.replace("-", "_"))
    name = name or ("bayesian" if rope else "fold_t" if splitting else "wilcoxon")
    name = "bayesian_t" if splitting and name == "bayesian" else name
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


def tested_pairs(
    posthoc: Posthoc, scores: Scores, ranks: Floats
) -> tuple[list[Pair], list[tuple[int, int, int]]]:
    """The pairs, and for each how often its first model's score is above, equal to and below the second's."""
    places = pairs_among(scores.models, posthoc.control)
    by_model, test = np.ascontiguousarray(scores.values.T), _single_test(posthoc, len(places))
    tests = (
        mean_rank_tests(posthoc.name, ranks, places, posthoc.confidence) if posthoc.name in ON_RANKS else []
    )
    records: list[tuple[int, int, int]] = []
    with progress("Testing pairs", len(places)) as advance:
        for part in blocks(len(places), max(_DIFFERENCES_AT_ONCE // len(ranks), 1)):
            a, b = by_model[np.array(places[part]).T]
            gaps = Differences(a, b)
            records += zip(
                *((np.sign(gaps.values) == sign).sum(axis=1).tolist() for sign in (1, 0, -1)), strict=True
            )
            if posthoc.name == "wilcoxon":
                tests += signed_rank_tests(gaps, Question(confidence=posthoc.confidence))
            elif posthoc.name not in ON_RANKS:
                tests += map(test, a, b)
            advance(len(a))
    p = [test.p for test in tests]
    adjusted = p if posthoc.name in SELF_ADJUSTING else holm(p).tolist()
    names, outcomes = scores.models, zip(places, tests, adjusted, strict=True)
    return [Pair(names[a], names[b], test, p) for (a, b), test, p in outcomes], records


def _single_test(posthoc: Posthoc, pairs: int) -> Callable[[Floats, Floats], TestResult]:
    name, splitting, rope, confidence = posthoc.name, posthoc.splitting, posthoc.rope, posthoc.confidence
    # Enough draws that the smallest p they can give is well below the level that Holm's method asks for.
    needed = min(math.ceil(8 * pairs / (1 - confidence)), limits.RESAMPLES)

    def test(a: Floats, b: Floats) -> TestResult:
        if splitting:
            share, folds = splitting.test_share, splitting.folds
            return named_fold_test(
                name, a, b, test_share=share, folds=folds, confidence=confidence, rope=rope
            )
        if name == "bayesian":
            draws = max(needed, 50_000)
            return stats.bayesian_signed_rank(
                a, b, rope=rope, resamples=draws, seed=posthoc.seed, confidence=confidence
            )
        if name == "permutation":
            return stats.permutation_test(
                a, b, resamples=max(needed, 9_999), seed=posthoc.seed, confidence=confidence
            )
        return (stats.sign_test if name == "sign" else stats.paired_t)(a, b, confidence=confidence)

    return test


def why_powerless(posthoc: Posthoc, models: Sequence[str], datasets: int) -> str | None:
    """Says so if even the most one-sided table of this size could not give a rejection."""
    pairs, confidence = len(pairs_among(models, posthoc.control)), posthoc.confidence

    def could_reject(rows: int) -> bool:
        if posthoc.name in _OF_SIGNS:
            return pairs * 0.5 ** (rows - 1) < 1 - confidence
        if posthoc.name == "rank_z":
            reach = critical_difference(2, 1, confidence=1 - (1 - confidence) / pairs, control=True)
            return reach * math.sqrt(len(models) * (len(models) + 1) / (6 * rows)) < len(models) - 1
        control = posthoc.name == "bonferroni_dunn"
        return (
            critical_difference(len(models), rows, confidence=confidence, control=control) < len(models) - 1
        )

    if posthoc.name not in (*_OF_SIGNS, *ON_RANKS) or could_reject(datasets):
        return None
    needed = next(rows for rows in count(datasets) if could_reject(rows))
    return (
        f"The table is too small: with {counted(datasets, 'data set')}, {posthoc.phrase} can never reject, "
        f"whatever the scores. For {counted(pairs, 'pair')} it needs at least {needed} data sets."
    )
