"""The one procedure for many models: it gives who is ruled out, the adjusted p, and intervals that agree with both.

It is Hansen, Lunde and Nason's (2011) model confidence set, with the leader as the only judge. While the rival
that trails most clearly is behind by more than the largest gap among that many equal models would be, it is dropped.
"""

import math
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from foldwise.core.direction import Better
from foldwise.inference.standings import Pair, PairedTest, Scores, Standings
from foldwise.stats.multiplicity import EqualModels
from foldwise.stats.result import TestResult
from foldwise.stats.tails import Question


def standings_of(
    metric: str,
    better: Better,
    confidence: float,
    models: Scores,
    test: PairedTest,
    test_name: str,
    **more: Any,
) -> Standings:
    """`test(a, b)` is of a minus b. `more` are further fields of `Standings`."""
    pairs = [Pair(a, b, test(a, b)) for a, b in combinations(models, 2)]
    return _adjusted(Standings(metric, better, confidence, models, pairs, test_name, **more))


def preferring(standings: Standings, name: str) -> Standings:
    """The same standings, led by a model that is tied with the one whose value is best."""
    return _adjusted(replace(standings, preferred=name))


def retested(standings: Standings, test: PairedTest) -> Standings:
    return _adjusted(
        replace(standings, pairs=[Pair(pair.a, pair.b, test(pair.a, pair.b)) for pair in standings.pairs])
    )


def among_subgroups(standings: Standings, subgroups: int) -> Standings:
    """The same standings, with Bonferroni's allowance for their being those of one of many subgroups."""
    return _adjusted(standings, subgroups)


def among_many(pair: Pair, confidence: float, tests: int) -> Pair:
    """The pair, with Bonferroni's allowance for its being one of many tests."""
    p = float(np.minimum(pair.test.p * tests, 1))
    alpha = 1 - confidence
    return replace(
        pair, p_adjusted=p, bounds=simultaneous_interval(pair.test, alpha, tests, differs=p < alpha)
    )


def _adjusted(standings: Standings, families: int = 1) -> Standings:
    if not standings.pairs:
        return standings
    leader, *rivals = standings.order
    p_of = {name: standings.pair(leader, name).test.p for name in rivals}
    closest_first = sorted(
        (name for name in rivals if not math.isnan(p_of[name])), key=p_of.__getitem__, reverse=True
    )
    alpha = 1 - standings.confidence
    factors = _effective_pairs(standings, [leader, *closest_first], alpha, families)
    adjusted = {}
    running = 0.0
    standing = len(closest_first)
    for name in reversed(closest_first):
        factor = factors[standing - 1]
        running = max(running, min(p_of[name] * factor, 1.0))
        standing -= running < alpha
        adjusted[frozenset((leader, name))] = running, factor
    # Pairs without the leader rule nothing out, so each gets the strictest step's factor.
    strictest = factors[-1] if len(closest_first) == len(rivals) else len(standings.pairs) * families
    pairs = []
    for pair in standings.pairs:
        p, factor = adjusted.get(
            frozenset((pair.a, pair.b)), (float(np.minimum(pair.test.p * strictest, 1)), strictest)
        )
        pairs.append(
            replace(
                pair, p_adjusted=p, bounds=simultaneous_interval(pair.test, alpha, factor, differs=p < alpha)
            )
        )
    return replace(standings, pairs=pairs)


def _effective_pairs(standings: Standings, names: list[str], alpha: float, families: int) -> list[float]:
    # At the small level of one family among many, correlated pairs count nearly as separate ones.
    if families == 1 and len(names) > 2 and (errors := standings.errors_among(names)) is not None:
        df = float(np.median([_df_of(standings.pair(names[0], name).test) for name in names[1:]]))
        return EqualModels(errors).effective_pairs(alpha, df if df == math.inf else max(round(df), 1))
    return [families * math.comb(count, 2) for count in range(2, max(len(names), 2) + 1)]


def _df_of(test: TestResult) -> float:
    """Of its t distribution. A χ² statistic on one degree of freedom is a normal one, squared."""
    if isinstance(test.df, int | float) and test.df > 0 and "chi2" not in test.method:
        return test.df
    return math.inf


def simultaneous_interval(
    test: TestResult, alpha: float, factor: float, differs: bool
) -> tuple[float, float]:
    """The test's interval, widened to the level at which its pair was judged."""

    def critical(level: float) -> float:
        return Question(confidence=1 - max(level, 1e-15)).quantile(_df_of(test))

    widening = critical(alpha / factor) / critical(alpha) if factor > 1 else 1.0
    low, high = (test.effect + widening * (end - test.effect) for end in (test.low, test.high))
    if math.isnan(low) or differs == (low > 0 or high < 0):
        return low, high
    if not differs:
        return min(low, 0.0), max(high, 0.0)
    # An exact test's interval is only close to its inverse, so Miettinen's test-based end stands in.
    near = test.effect * max(1 - critical(alpha / factor) / critical(test.p), 1e-6)
    return (near, high) if test.effect > 0 else (low, near)
