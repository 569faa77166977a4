"""`rank`: which algorithms are better over many data sets, or over the folds of one?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from foldwise.core.arrays import Floats
from foldwise.core.direction import Better, check_direction, sign_of
from foldwise.core.errors import InputError, check_choice
from foldwise.core.estimate import Estimate
from foldwise.core.inputs import check_fraction
from foldwise.inference.standings import Pair
from foldwise.stats.bayesian import Posterior, check_rope
from foldwise.stats.midranks import check_models, ranks_of
from foldwise.stats.tails import Question
from foldwise.stats.wilcoxon import SignedRanks
from foldwise.studies.rank.design import one_dataset
from foldwise.studies.rank.grid import ScoreGrid, by_dataset, complete_datasets, pivoted, with_failures_last
from foldwise.studies.rank.posthoc import (
    ON_RANKS,
    Posthoc,
    Record,
    choose_posthoc,
    split_scores,
    suited_to,
    tested_pairs,
)
from foldwise.studies.rank.result import Ranking
from foldwise.studies.rank.roles import ResultColumns, resolved
from foldwise.studies.rank.sources import as_readable, from_scikit_learn
from foldwise.studies.rank.standings import RankStandings, omnibus_tests
from foldwise.studies.rank.summaries import without_summary_columns, without_summary_rows
from foldwise.studies.roles.tables import TableOptions, Where


def rank(
    table: Any = None,
    better: Better | None = None,
    *,
    data: Any = None,
    dataset: str | None = None,
    models: Sequence[str] | None = None,
    model_column: str | None = None,
    value: str | None = None,
    run: str | None = None,
    fold: str | None = None,
    where: Where | None = None,
    missing: Literal["drop", "last"] = "drop",
    posthoc: str | None = None,
    control: str | None = None,
    rope: float = 0.0,
    test_share: float | None = None,
    textbook: bool = False,
    tie_correction: bool = True,
    confidence: float = 0.95,
    seed: int = 0,
    encoding: str = "utf-8",
) -> Ranking:
    """Rank models by their scores on many data sets, or on the folds of one, and test which of them differ.

    Args:
        table: A path, a data frame, a dict, records or a matrix, either wide (a column for each model) or long.
            Or a fitted scikit-learn search, its `cv_results_`, or a dict of `cross_validate` results by model.
        better: "higher" or "lower". Only scikit-learn's results need none, as its scores are always higher-is-better.
        data: The same as `table`, under the name that the other verbs use.
        dataset: The column that names the data sets, if its own name does not tell.
        models: The models to rank; by default all.
        model_column: The column that names the models, in a long table.
        value: The column that holds the scores in a long table, or one of a search's metrics.
        run: The column that names repeated runs.
        fold: The column that names the folds.
        where: Keeps the rows in which each of these columns has the given value.
        missing: "drop" leaves out a data set on which some model has no score; "last" ranks that model last.
        posthoc: The test of each pair. By default "wilcoxon", or "fold_t" for the folds of one data set.
        control: Compares each model with this one only.
        rope: The largest difference that does not matter. It selects the Bayesian test.
        test_share: Test rows over training rows, for splits of one data set that are not k-fold.
        textbook: Lets Friedman's test decide without the correction for ties.
        tie_correction: False means `textbook=True`.
        confidence: The level of the intervals, and one minus that of the tests.
        seed: For the tests that draw at random.
        encoding: Of a text file.

    Table 2.5 of Zhou's Machine Learning:

    >>> ranks = {"A": [1, 1, 1, 1], "B": [2, 2.5, 2, 2], "C": [3, 2.5, 3, 3]}
    >>> result = fw.rank(ranks, better="lower", textbook=True)
    >>> round(result.omnibus.statistic, 3), round(result.critical_difference, 3), result.tied
    (24.429, 1.657, ['A', 'B'])
    """
    if (table is None) == (data is None):
        raise InputError("Give one table of scores, as the first argument or as data=.")
    results = data if table is None else table
    if (searched := from_scikit_learn(results)) is not None:
        results = searched
        better = better or "higher"
    if better is None:
        raise InputError('Is a higher or a lower score better? Say better="higher" or "lower" (--better).')
    check_direction(better)
    check_choice("rule for missing scores", missing, ("drop", "last"))
    confidence = check_fraction(confidence, "confidence")
    rope = check_rope(rope)
    control = None if control is None else str(control)
    named = [] if models is None else [str(name) for name in np.atleast_1d(models)]

    asked = ResultColumns(
        dataset=dataset, run=run, fold=fold, model_column=model_column, value=value, models=named
    )
    grid, columns = _read_grid(results, TableOptions.of(where, encoding=encoding), asked)
    splitting = None
    if missing == "last" and (len(grid.folds) > 1 or len(grid.datasets) == 1):
        grid = with_failures_last(grid, better)
    if len(grid.datasets) == 1:
        # Columns of folds have no place for the number of a repeat.
        grid, splitting = one_dataset(grid, test_share, most_folds=10 if columns.across == "fold" else 20)
    elif test_share is not None:
        raise InputError("A test share belongs to the splits of one data set; this table has several.")
    else:
        grid = by_dataset(grid)
        grid = complete_datasets(with_failures_last(grid, better) if missing == "last" else grid)

    name = choose_posthoc(posthoc, splitting, control, rope)
    test = Posthoc(
        name=name, splitting=splitting, control=control, rope=rope, confidence=confidence, seed=seed
    )
    if not posthoc:
        test = suited_to(test, grid, better)
    metric = "score" if columns.value in (None, "mean_rank") else str(columns.value)
    return _ranking(grid, test, metric, better, tie_correction=tie_correction and not textbook)


def _read_grid(results: Any, options: TableOptions, asked: ResultColumns) -> tuple[ScoreGrid, ResultColumns]:
    named = [asked.dataset, asked.run, asked.fold, asked.model_column]
    table = options.open(as_readable(results), [str(name) for name in named if name is not None])
    columns, notes = resolved(asked, table)
    notes = [*table.notes, *options.notes(len(table), len(table)), *notes]
    grid = replace(pivoted(table, columns), notes=notes)
    if not asked.models:
        grid = without_summary_columns(grid)
    check_models(len(grid.models))
    return without_summary_rows(grid), columns


def _ranking(grid: ScoreGrid, posthoc: Posthoc, metric: str, better: Better, tie_correction: bool) -> Ranking:
    question = Question(confidence=posthoc.confidence)
    ranks = ranks_of(grid.values, better)
    pairs, records = tested_pairs(posthoc, grid, ranks)
    every_form, omnibus = ([], None) if posthoc.splitting else omnibus_tests(ranks, question, tie_correction)
    if len(grid.models) == 2:
        omnibus = None  # It would only be a weaker test of the same pair.
    standings = RankStandings(
        metric=metric,
        better=better,
        confidence=posthoc.confidence,
        models=_estimates(grid, ranks, metric, posthoc, better),
        pairs=pairs,
        test_name=posthoc.phrase,
        winners=frozenset(
            _winner_first(pair, records[pair.a, pair.b], posthoc.name, better)
            for pair in pairs
            if pair.p_adjusted < question.alpha
        ),
        omnibus_rejects=omnibus is None or omnibus.p < question.alpha,
        control=posthoc.control,
        difference_in="mean_rank" if posthoc.name in ON_RANKS else metric,
        ordered_by=metric if posthoc.splitting else "mean_rank",
    )
    return Ranking(
        standings=standings,
        scores=grid,
        posthoc=posthoc,
        records=records,
        omnibus_tests=every_form,
        omnibus=omnibus,
    )


def _winner_first(pair: Pair, record: Record, posthoc: str, better: Better) -> tuple[str, str]:
    """By what the test itself measured, which need not follow the mean ranks."""
    test = pair.test
    sign = sign_of(better)
    if isinstance(test, SignedRanks):
        lead = sign * (test.w_plus - test.w_minus)
    elif isinstance(test, Posterior):
        lead = sign * (test.greater - test.less)
    elif posthoc == "sign":
        lead = record.wins - record.losses
    elif posthoc in ON_RANKS:
        lead = -test.effect
    else:
        lead = sign * test.effect
    return (pair.a, pair.b) if lead > 0 else (pair.b, pair.a)


def _estimates(
    grid: ScoreGrid, ranks: Floats, metric: str, posthoc: Posthoc, better: Better
) -> dict[str, dict[str, Estimate]]:
    question = Question(confidence=posthoc.confidence)
    bounds = (-np.inf, np.inf)
    if grid.values.min() >= 0 and grid.values.max() <= 1:  # No interval passes the perfect score.
        bounds = (-np.inf, 1.0) if better == "higher" else (0.0, np.inf)
    if posthoc.splitting:
        means = list(map(split_scores(posthoc, grid, bounds).estimate, grid.models))
        mean_ranks = [Estimate(value) for value in ranks.mean(axis=0).tolist()]
    else:
        means = _t_intervals(grid.values, question, *bounds)
        mean_ranks = _t_intervals(ranks, question, 1, len(grid.models))
    return {
        name: {"mean_rank": r, metric: m} for name, r, m in zip(grid.models, mean_ranks, means, strict=True)
    }


def _t_intervals(table: Floats, question: Question, least: float, most: float) -> list[Estimate]:
    means = table.mean(axis=0)
    scale = np.abs(table).max() or 1.0  # So that no square overflows.
    errors = scale * (table / scale).std(axis=0, ddof=1) / len(table) ** 0.5
    reach = question.quantile(len(table) - 1) * errors
    reach[np.ptp(table, axis=0) == 0] = np.nan
    ends = (np.clip(end, least, most).tolist() for end in (means - reach, means + reach))
    return [Estimate(mean, low, high, "t") for mean, low, high in zip(means.tolist(), *ends, strict=True)]
