"""From a wide or long table to one score for each data set and model, paired by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from foldwise.core.arrays import Array, Floats
from foldwise.core.direction import Better, sign_of
from foldwise.core.errors import InputError, check_choice, counted, listed, quoted
from foldwise.core.labels import Labels, as_labels
from foldwise.core.limits import check_limit
from foldwise.core.notes import Note
from foldwise.core.ties import TOLERANCE
from foldwise.files.table import Table
from foldwise.stats.midranks import check_models
from foldwise.studies.rank.names import SUMMARY, reads_as
from foldwise.studies.rank.roles import ResultColumns, columns_named_as
from foldwise.studies.roles.tables import read_role

_CELLS = 50_000_000
_KEYS = {"dataset": "data set", "run": "run", "fold": "fold", "model": "model"}


@dataclass(frozen=True, kw_only=True)
class ScoreGrid:
    """`values` has a row for each data set, run and fold, in that order, and a column for each model.

    `keys` gives each row's indices in `datasets`, `runs` and `folds`. A missing score is NaN.
    Where runs were averaged, `deviations` are their standard deviations.
    """

    models: Sequence[str]
    datasets: Sequence[str]
    runs: Sequence[str]
    folds: Sequence[str]
    values: Floats
    keys: Array
    deviations: Floats | None = None
    notes: Sequence[str] = ()
    left_out: Sequence[str] = ()
    failures: int = 0

    def noted(self, note: str) -> "ScoreGrid":
        return replace(self, notes=[*self.notes, note])

    def rows(self, kept: Array, note: str) -> "ScoreGrid":
        if kept.all():
            return self
        present, codes = np.unique(self.keys[kept, 0], return_inverse=True)
        return replace(
            self.noted(note),
            datasets=[self.datasets[code] for code in present],
            values=self.values[kept],
            keys=np.column_stack([codes, self.keys[kept, 1:]]),
            deviations=None if self.deviations is None else self.deviations[kept],
        )

    def columns(self, kept: Sequence[bool], reason: str) -> "ScoreGrid":
        dropped = [name for name, keep in zip(self.models, kept, strict=True) if not keep]
        if not dropped:
            return self
        models = [name for name in self.models if name not in dropped]
        noted = self.noted(f"Left out, {reason}: {listed(dropped)}.")
        return replace(noted, models=models, values=self.values[:, kept])


def pivoted(table: Table, columns: ResultColumns) -> ScoreGrid:
    cells = np.column_stack(list(columns.scores.values()))
    keys = _row_keys(table, columns)
    if columns.across in ("dataset", "fold"):
        rows, width = cells.shape
        keys = {role: Labels(key.codes.repeat(width), key.classes) for role, key in keys.items()}
        keys[columns.across] = Labels(np.tile(np.arange(width, dtype=np.int32), rows), tuple(columns.scores))
        cells = cells.reshape(-1, 1)
    datasets, runs, folds, models = ([str(label) for label in key.classes] for key in keys.values())
    codes = np.column_stack([key.codes for key in keys.values()])
    if len(runs) > 1 and len(folds) > 1 and _has_own_runs(codes):
        numbered = pl.col("run").rank("dense").over("dataset", "fold", "model") - 1
        codes[:, 1] = pl.DataFrame(codes, schema=list(_KEYS), orient="row").select(numbered).to_series()
        runs = [str(run) for run in range(codes[:, 1].max() + 1)]
    order = np.lexsort(codes.T[::-1])
    codes = codes[order]
    values = cells[order]
    starts = _starts(codes[:, :3])
    if columns.across == "model":
        models = list(columns.scores)
    else:
        check_models(len(models))
        check_limit(int(starts.sum()) * len(models), _CELLS, "cells in the table of runs by models")
        values = np.full((starts.sum(), len(models)), np.nan)
        values[np.cumsum(starts) - 1, codes[:, 3]] = cells[order, 0]
    if columns.models:
        for name in columns.models:
            check_choice("model", name, models)
        values = values[:, [models.index(name) for name in columns.models]]
        models = list(columns.models)
    return ScoreGrid(
        models=models, datasets=datasets, runs=runs, folds=folds, values=values, keys=codes[starts, :3]
    )


def _starts(keys: Array) -> Array:
    """Which of these sorted rows differ from the row before."""
    return np.append(True, (keys[1:] != keys[:-1]).any(axis=1))


def _row_keys(table: Table, columns: ResultColumns) -> dict[str, Labels]:
    """Each row's data set, run, fold and model, which together must tell the rows apart."""
    roles = zip(_KEYS, (columns.dataset, columns.run, columns.fold, columns.model_column), strict=True)
    names = {role: name for role, name in roles if name is not None}
    rows = np.arange(len(table), dtype=np.int32)
    keys = dict.fromkeys(_KEYS, Labels(np.zeros_like(rows), ("the data set",)))
    if not names:
        return keys | {"dataset": Labels(rows, tuple(map(table.place, rows.tolist())))}
    keys |= {role: _labels(table, name) for role, name in names.items()}
    for role, name in names.items():
        if role != "dataset" and "" in keys[role].classes:
            blank = keys[role].codes == keys[role].classes.index("")
            if role != "model":
                is_summary = [
                    label == "" or reads_as(SUMMARY, str(label)) for label in keys["dataset"].classes
                ]
                blank &= ~np.array(is_summary)[keys["dataset"].codes]
            if blank.any():
                place = table.place(int(blank.argmax()))
                raise InputError(f"Column {quoted(name)} has a missing value in {place}.")
    if "dataset" in names and (blank := table.text(names["dataset"]).is_null()).sum() > len(table) / 2:
        raise InputError(
            f"Column {quoted(blank.name)} names no data set in {blank.sum():,} of {counted(len(table), 'row')}, "
            f"first in {table.place(blank.arg_true()[0])}. Give each row its data set's name."
        )
    _check_distinct(table, {role: keys[role] for role in names}, columns.dataset)
    return keys


def _labels(table: Table, name: str) -> Labels:
    text = table.text(name)
    # A row of totals may have no name.
    return as_labels(text.fill_null("") if text.has_nulls() else read_role(table, "folds", name), name)


def _check_distinct(table: Table, keys: Mapping[str, Labels], dataset: str | None) -> None:
    codes = np.column_stack([key.codes for key in keys.values()])
    order = np.lexsort(codes.T[::-1])
    starts = _starts(codes[order])
    if starts.all():
        return
    first, second = order[starts.argmin() - 1 :][:2].tolist()
    same = [f"{_KEYS[role]} {quoted(key.classes[key.codes[first]])}" for role, key in keys.items()]
    advice = "If they are repeated runs, number them in a column (--run); if not, keep one (--where)."
    if others := [name for name in columns_named_as("dataset", table) if name != dataset]:
        advice = (
            f"If they are different data sets, tell them apart by another column (--dataset {others[0]})."
        )
    places = f"{table.place(first)} and {table.place(second)}"
    raise InputError(f"Two rows have the same {listed(same, quote=False)}: {places}. {advice}")


def _has_own_runs(codes: Array) -> bool:
    """Whether on some fold no run is common to the models that have it, as when each logs its own seeds."""
    rows = pl.DataFrame(codes, schema=list(_KEYS), orient="row")
    rows = rows.with_columns(sharing=pl.len().over("dataset", "run", "fold"))
    folds = rows.group_by("dataset", "fold").agg(own=pl.col("sharing").max() < pl.col("model").n_unique())
    return bool(folds["own"].any())


def with_failures_last(grid: ScoreGrid, better: Better) -> ScoreGrid:
    """Each missing score becomes just worse than the worst in its row."""
    sign = sign_of(better)
    worst = np.fmin.reduce(sign * grid.values, axis=1, keepdims=True)
    failed = np.isnan(grid.values) & ~np.isnan(worst)
    step = 100 * TOLERANCE * (np.nanmax(np.abs(grid.values)) or 1)
    values = np.where(failed, sign * (worst - step), grid.values)
    return replace(grid, values=values, failures=grid.failures + int(failed.sum()))


def by_dataset(grid: ScoreGrid) -> ScoreGrid:
    """One row for each data set: its runs and folds averaged."""
    if len(grid.values) == len(grid.datasets):
        return grid
    used = ~np.isnan(grid.values)
    has_folds = len(grid.folds) > 1
    starts = np.flatnonzero(_starts(grid.keys[:, :1]))
    if has_folds:
        # Folds differ in difficulty, so a mean over other folds than a rival's would not be a fair one.
        absent = ~np.logical_or.reduceat(used, starts)[grid.keys[:, 0]]
        used &= (used | absent).all(axis=1, keepdims=True)
    counts = np.add.reduceat(used.astype(np.int64), starts)
    with np.errstate(all="ignore"):
        means = np.add.reduceat(np.where(used, grid.values, 0), starts) / counts
        squares = np.add.reduceat(np.where(used, grid.values - means[grid.keys[:, 0]], 0) ** 2, starts)
        deviations = np.sqrt(squares / (counts - 1))
    uneven = counts.all(axis=1) & (counts.min(axis=1) < np.diff(starts, append=len(used)))
    if names := [grid.datasets[code] for code in np.flatnonzero(uneven).tolist()]:
        rule = "the folds that all models have" if has_folds else "the runs that each model has"
        grid = grid.noted(f"Some scores are missing on {listed(names)}; the means there are over {rule}.")
    grid = grid.noted(Note("Runs and folds were averaged, so that each data set counts once.", "reading"))
    return replace(grid, values=means, keys=grid.keys[starts], deviations=deviations)


def complete_datasets(grid: ScoreGrid) -> ScoreGrid:
    gaps = np.isnan(grid.values)
    complete = gaps.sum(axis=1) == 0
    if complete.sum() < 2:
        raise InputError(
            f"Every model has a score on only {complete.sum()} of {counted(len(complete), 'data set')}, and "
            f"ranking needs two. {quoted(grid.models[gaps.sum(axis=0).argmax()])} lacks the most. Check the "
            "names' spelling, choose fewer models (--models), or rank failed runs last (--missing last)."
        )
    left_out = [grid.datasets[row] for row in np.flatnonzero(~complete).tolist()]
    note = (
        f"Left out, for a missing score: {counted(len(left_out), 'data set')}, {listed(left_out, 50)}. "
        "If those runs failed, rank them last (--missing last)."
    )
    return replace(grid, left_out=left_out).rows(complete, note)
