"""Rows and columns that only summarise the others, such as a mean row."""

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.errors import InputError, listed
from foldwise.core.ties import TOLERANCE
from foldwise.studies.rank.grid import ScoreGrid
from foldwise.studies.rank.names import MARGIN, SUMMARY, reads_as

# A row that is not called a summary is one only if the chance of such a match in the table is below this.
_COINCIDENCE = 1e-4


def without_summary_columns(grid: ScoreGrid) -> ScoreGrid:
    grid = grid.columns([not np.isnan(column).all() for column in grid.values.T], "for want of any score")
    by_model = grid.values.T
    is_model = [not reads_as(f"{SUMMARY}|{MARGIN}", name) for name in grid.models]
    kept = [
        surely or not _summarises(column, by_model[is_model], suspected=True)
        for surely, column in zip(is_model, by_model, strict=True)
    ]
    return grid.columns(kept, "as a summary of the other models")


def without_summary_rows(grid: ScoreGrid) -> ScoreGrid:
    """The name of a data set, of a run or of a fold may say "mean"."""
    is_summary = np.zeros(len(grid.values), np.bool_)
    names = []
    for labels, codes in zip((grid.datasets, grid.runs, grid.folds), grid.keys.T, strict=True):
        found = [code for code, label in enumerate(labels) if reads_as(SUMMARY, label)]
        names += [labels[code] for code in found]
        is_summary |= np.isin(codes, found)
    margins = [code for code, name in enumerate(grid.datasets) if reads_as(MARGIN, name)]
    suspects = np.flatnonzero(np.isin(grid.keys[:, 0], margins))[:1].tolist()
    for row in [*suspects, *_likeliest_summaries(grid.values, ~is_summary)]:
        others = grid.values[~is_summary & (np.arange(len(is_summary)) != row)]
        if not is_summary[row] and _summarises(grid.values[row], others, suspected=row in suspects):
            is_summary[row] = True
            dataset, _, fold = grid.keys[row]
            names.append(grid.datasets[dataset] if len(grid.datasets) > 1 else grid.folds[fold])
    grid = grid.rows(~is_summary, f"Left out, as a summary of the other rows: {listed(names)}.")
    if "" in grid.datasets:
        raise InputError("The column of data sets has a missing value. Give each row its data set's name.")
    if not grid.datasets:
        raise InputError("The table holds only summary rows.")
    return grid


@np.errstate(all="ignore")
def _likeliest_summaries(values: Floats, counted: Array) -> list[int]:
    """A mean of the other rows is the mean of all rows, and their sum is half the sum of all."""
    totals = np.nansum(values[counted], axis=0)
    means = totals / (~np.isnan(values[counted])).sum(axis=0)
    distances = [np.fmax.reduce(np.abs(values - target), axis=1) for target in (means, totals / 2)]
    return [int(np.where(counted & (gaps >= 0), gaps, np.inf).argmin()) for gaps in distances]


@np.errstate(over="ignore", invalid="ignore")
def _summarises(row: Floats, others: Floats, *, suspected: bool) -> bool:
    """Whether `row` is the others' mean or sum, to the decimals that it is written with.

    The match must be far too close for chance, unless the name makes it `suspected`; then other summaries count too.
    """
    others = others[:, ~np.isnan(row)]
    row = row[~np.isnan(row)]
    if len(others) < 2 or not len(row) or np.isnan(others).all(axis=0).any():
        return False
    scaled = row * 10.0 ** np.arange(12)[:, None]
    is_whole = (np.abs(scaled - scaled.round()) <= 1e-13 * np.abs(scaled)).all(axis=1)
    decimals = int(is_whole.argmax()) if is_whole.any() else 12
    slack = 0.5 * 10.0**-decimals + TOLERANCE * np.abs(row)
    # Models' scores go together, so only the first column and the gaps between columns count as evidence.
    spreads = np.nanstd(np.column_stack([others[:, 0], np.nan_to_num(np.diff(others, axis=1))]), axis=0)
    if not suspected and len(others) * np.prod(2 * slack / np.maximum(spreads, 2 * slack)) > _COINCIDENCE:
        return False
    summaries = [np.nanmean(others, axis=0), np.nansum(others, axis=0)]
    if suspected:
        summaries += [summary(others, axis=0) for summary in (np.nanmedian, np.nanmax, np.nanmin)]
        deviation = np.nanstd(others, axis=0)
        count = (~np.isnan(others)).sum(axis=0)
        summaries += [deviation, deviation * np.sqrt(count / np.maximum(count - 1, 1))]
    return any((np.abs(summary - row) <= slack).all() for summary in summaries)
