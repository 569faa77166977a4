"""`rank`: which algorithms are better over many data sets, or over the folds of one?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, check_choice
from foldwise.core.estimate import Estimate
from foldwise.inference.standings import Pair
from foldwise.stats.bayesian import Posterior, check_rope
from foldwise.stats.folds import fold_interval
from foldwise.stats.midranks import Better, ranks_of
from foldwise.stats.tails import Question
from foldwise.stats.wilcoxon import SignedRanks
from foldwise.studies.rank.design import Splitting, one_dataset
from foldwise.studies.rank.layout import Layout, resolved
from foldwise.studies.rank.posthoc import ON_RANKS, Posthoc, choose_posthoc, tested_pairs
from foldwise.studies.rank.result import Ranking
from foldwise.studies.rank.scores import Scores, by_dataset, read_scores
from foldwise.studies.rank.sheet import as_sheet
from foldwise.studies.rank.standings import RankStandings, omnibus_tests


def rank(
    table: Any,
    better: Better | None = None,
    *,
    dataset: str | None = None,
    models: Sequence[str] | None = None,
    model_column: str | None = None,
    value: str | None = None,
    run: str | None = None,
    fold: str | None = None,
    posthoc: str | None = None,
    control: str | None = None,
    rope: float = 0.0,
    test_share: float | None = None,
    tie_correction: bool = True,
    confidence: float = 0.95,
    seed: int = 0,
) -> Ranking:
    """Rank models by their scores on many data sets, and test which of them differ.

    table:           wide (a column for each model) or long (`model_column` and `value`)
    better:          "higher" or "lower"; it is never guessed
    dataset, run, fold:  the columns that name them, where their names do not tell
    posthoc:         "wilcoxon" by default, or "fold_t" for the folds of one data set; see docs/rank.md
    control:         compare each model with this one only
    rope:            the largest difference that does not matter, for the Bayesian test
    test_share:      n_test / n_train, for splits of one data set that are not k-fold
    tie_correction:  False lets the textbook form of Friedman's test decide
    """
    if better is None:
        raise InputError('Is a higher or a lower score better? Say better="higher" or "lower" (--better).')
    check_choice("direction", better, ("higher", "lower"))
    question, sheet = Question(confidence=confidence), as_sheet(table)
    named = [models] if isinstance(models, str) else [] if models is None else list(models)
    layout, notes = resolved(Layout(dataset, run, fold, model_column, value, named), sheet)
    scores, splitting = read_scores(sheet, layout, notes, models_were_named=bool(named)), None
    averaged = len(scores.values) > len(scores.datasets) > 1
    if len(scores.datasets) == 1:
        scores, splitting = one_dataset(scores, layout, test_share)
    elif test_share is not None:
        raise InputError("A test share belongs to the splits of one data set; this table has several.")
    else:
        scores = by_dataset(scores, has_folds=layout.fold is not None)
    control, rope = None if control is None else str(control), check_rope(rope)
    test = Posthoc(
        choose_posthoc(posthoc, splitting, control, rope), splitting, control, rope, confidence, seed
    )
    ranks = ranks_of(scores.values, better)
    pairs, counts = tested_pairs(test, scores, ranks)
    every_form, omnibus = ([], None) if splitting else omnibus_tests(ranks, confidence, tie_correction)
    # For two models Friedman's test is only a weaker test of the same pair.
    omnibus = omnibus if len(scores.models) > 2 else None
    metric = layout.value if layout.value and layout.value != "mean_rank" else "score"
    records = {}
    for pair, (above, equal, below) in zip(pairs, counts, strict=True):
        record = (above, equal, below) if better == "higher" else (below, equal, above)
        records[pair.a, pair.b], records[pair.b, pair.a] = record, record[::-1]
    standings = RankStandings(
        metric,
        better,
        confidence,
        _estimates(scores, ranks, metric, splitting, question),
        pairs,
        test.phrase,
        winners=frozenset(
            _winner_first(pair, records[pair.a, pair.b], test.name, better)
            for pair in pairs
            if pair.p_adjusted < question.alpha
        ),
        omnibus_rejects=omnibus is None or omnibus.p < question.alpha,
        control=control,
        ordered_by=metric if splitting else "mean_rank",
    )
    return Ranking(standings, scores, test, records, every_form, omnibus, averaged)


def _winner_first(pair: Pair, record: tuple[int, int, int], posthoc: str, better: Better) -> tuple[str, str]:
    """By what the test itself measured, which need not follow the mean ranks."""
    test, sign = pair.test, 1 if better == "higher" else -1
    if isinstance(test, SignedRanks):
        lead = sign * (test.w_plus - test.w_minus)
    elif isinstance(test, Posterior):
        lead = sign * (test.greater - test.less)
    else:
        lead = (
            record[0] - record[2]
            if posthoc == "sign"
            else (-1 if posthoc in ON_RANKS else sign) * test.effect
        )
    return (pair.a, pair.b) if lead > 0 else (pair.b, pair.a)


def _estimates(
    scores: Scores, ranks: Floats, metric: str, splitting: Splitting | None, question: Question
) -> dict[str, dict[str, Estimate]]:
    if splitting:
        share, folds, confidence = splitting.test_share, splitting.folds, question.confidence
        means = [
            fold_interval(row, test_share=share, folds=folds, confidence=confidence)
            for row in scores.values.T
        ]
        mean_ranks = [Estimate(value) for value in ranks.mean(axis=0).tolist()]
    else:
        means = _t_intervals(scores.values, question, -np.inf, np.inf)
        mean_ranks = _t_intervals(ranks, question, 1, len(scores.models))
    return {
        name: {"mean_rank": r, metric: m} for name, r, m in zip(scores.models, mean_ranks, means, strict=True)
    }


def _t_intervals(table: Floats, question: Question, least: float, most: float) -> list[Estimate]:
    means, scale = table.mean(axis=0), np.abs(table).max() or 1.0
    reach = (
        question.quantile(len(table) - 1) * scale * (table / scale).std(axis=0, ddof=1) / len(table) ** 0.5
    )
    reach[np.ptp(table, axis=0) == 0] = np.nan
    ends = (np.clip(end, least, most).tolist() for end in (means - reach, means + reach))
    return [Estimate(mean, low, high, "t") for mean, low, high in zip(means.tolist(), *ends, strict=True)]
