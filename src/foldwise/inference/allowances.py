"""Room in a difference for one unit that the sample may lack. These rules are ours; see docs/methods.md."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.inference.estimates import why_fragile
from foldwise.inference.evidence import Evidence
from foldwise.inference.passes import Chunk, Plan, done, moments_of, together
from foldwise.metrics.tally import Additive
from foldwise.stats.moments import FEW_UNITS, SkewedMoments, Spread
from foldwise.stats.result import TestResult
from foldwise.stats.tails import Question

_FEW_DISAGREEMENTS = 6
# An allowance below this share of the standard error is dropped, so that large samples get the textbook test.
_NEGLIGIBLE = 0.2
# Where only one model's squared errors are wild, the unseen one is twice its worst.
_WILDER = 2


def step_of(evidence: Evidence, a: int, b: int) -> float:
    """How far one unit on which only one model errs would move the difference."""
    both = [a, b]
    if evidence.variation == "proportion" and evidence.whole_units is not None:
        return 2 / float(np.minimum(evidence.whole_units, evidence.wholes)[both].sum())
    if evidence.metric.graded:
        seen = (evidence.drop + evidence.rise)[both].max()
    else:
        seen = np.maximum(evidence.drop, evidence.rise)[both].mean()
    size = max(abs(evidence.values[a]), abs(evidence.values[b]))
    span = evidence.bounds[1] - evidence.bounds[0]
    if seen * evidence.units[a] > 1e-12 * size:
        return float(seen)
    return (span if math.isfinite(span) else size) / float(evidence.units[a])


def step_among_rows(evidence: Evidence, a: int, b: int) -> float:
    """A group counts for only as many rows as its errors are correlated, which the models' own variances show."""
    step = step_of(evidence, a, b)
    if evidence.variation != "proportion" or not evidence.design.groups or evidence.influence is None:
        return step
    binomial = sum(evidence.values[model] * (1 - evidence.values[model]) for model in (a, b))
    own = evidence.influence.squares[[a, b]].sum()
    return min(step, max(own / binomial, 1 / evidence.wholes[a])) if binomial else step


def with_disagreements(evidence: Evidence) -> Plan[Evidence]:
    """Adds what the rows on which models differ say about their tests, where rows take few values."""
    metric, design, tally = evidence.metric, evidence.design, evidence.metric.tally
    if not evidence.is_graded or evidence.totals is None or min(evidence.units) <= 1:
        return evidence
    assert isinstance(tally, Additive)
    sample = design.sample.models
    totals = evidence.totals.mean(0)
    # One slope for all models, so that a row on which two agree shows no difference.
    slope = np.nan_to_num(
        tally.gradient(metric.formula, totals, sample[0], metric.options), posinf=0, neginf=0
    )

    def scores(chunk: Chunk, models: Sequence[int] = range(len(sample))) -> list[Floats]:
        return [tally.per_row(chunk.models[model], slope, metric.options) for model in models]

    def differ(pair: tuple[int, int], chunk: Chunk) -> list[Floats]:
        return [np.not_equal(*scores(chunk, pair))]

    drawn = evidence.replicates is not None and (evidence.influence is None or not evidence.is_paired)
    close = [
        (a, b)
        for a, b in combinations(range(len(sample)), 2)
        if not math.isnan(evidence.values[a] + evidence.values[b])
        and evidence.spread(a, b, drawn).variance < _FEW_DISAGREEMENTS * step_among_rows(evidence, a, b) ** 2
    ]
    swaps, *counts = yield from together(
        [
            moments_of(design, scores, SkewedMoments) if drawn and not design.units.averaged else done(None),
            *(moments_of(design, partial(differ, pair)) for pair in close),
        ]
    )
    most = _FEW_DISAGREEMENTS - 1
    if evidence.variation == "mean":  # A few numbers that all differ, such as seeds' scores, are no grades.
        most = min(most, design.units.count // 2)
    seldom = {pair for pair, count in zip(close, counts, strict=True) if count.nonzero[0] <= most}
    return replace(evidence, seldom_differ=seldom, swaps=swaps)


def allowing(
    plain: TestResult, evidence: Evidence, a: int, b: int, spread: Spread, question: Question
) -> TestResult:
    """The t test `plain`, with each end as if one more unit had pulled its way; p agrees with the ends."""
    if not spread.variance:
        return _without_spread(plain, evidence, a, b, question)
    if (min(a, b), max(a, b)) in evidence.seldom_differ:
        pulls = np.full(2, step_among_rows(evidence, a, b))
    else:
        pulls = _pulls_of_tails(evidence, a, b)
    pulls[~(pulls > _NEGLIGIBLE * math.sqrt(spread.variance))] = 0.0
    drop, rise = pulls.tolist()
    return _with_pulls(plain, spread, drop, rise, question) if drop or rise else plain


def _named(plain: TestResult) -> str:
    return plain.method.removesuffix("_unseen_unit") + "_unseen_unit"


def _without_spread(plain: TestResult, evidence: Evidence, a: int, b: int, question: Question) -> TestResult:
    step = step_of(evidence, a, b)
    if plain.effect == 0:
        # Agreeing on every row so far leaves room for as many disagreements as a Poisson count of 0 does.
        reach = -math.log(question.tail) * step or math.nan
        return replace(plain, method=_named(plain), low=-reach, high=reach)
    if evidence.variation == "proportion":
        return _with_pulls(plain, Spread(0.0, float(evidence.units[a]) - 1), step, step, question)
    return plain


def _pulls_of_tails(evidence: Evidence, a: int, b: int) -> Floats:
    """Down and up. A sample that lacks the long tail of its differences has too small a mean and variance at once."""
    moments, metric = evidence.swaps or evidence.influence, evidence.metric
    if not isinstance(moments, SkewedMoments) or evidence.design.units.count <= FEW_UNITS:
        return np.zeros(2)
    # Were the skewness due to units of one size, this would be two of them.
    pull = 2 * moments.skew_size(a, b, evidence.design.units.count)
    pulls = np.array([-pull, pull])
    if metric.needs == "values" and metric.reads is None and metric.best_constant == "mean":
        # Squared errors may have a tail that leaves no trace in the skewness. It is a row that is missing.
        rows_per_unit = evidence.design.rows / evidence.design.units.count
        extremes = moments.extreme_gaps(a, b) / math.sqrt(rows_per_unit)
        wild = np.array([why_fragile(evidence, model) is not None for model in (a, b)])
        extremes[:, wild & ~wild[::-1]] *= _WILDER
        pulls = np.maximum(pulls, [-extremes.min(), extremes.max()])
    return pulls


def _with_pulls(
    plain: TestResult, spread: Spread, drop: float, rise: float, question: Question
) -> TestResult:
    def pulled(pull: float) -> TestResult:
        error = math.sqrt(spread.variance + pull * pull)
        return question.studentised(_named(plain), plain.effect + pull, error, spread.df)

    lower = pulled(-drop)
    upper = pulled(rise)
    facing_zero = lower if plain.effect > 0 else upper
    if facing_zero.effect * plain.effect <= 0:
        facing_zero = replace(facing_zero, p=1.0, statistic=0.0)
    return replace(facing_zero, effect=plain.effect, low=lower.low, high=upper.high)
