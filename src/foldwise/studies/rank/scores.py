"""From a wide or long table to one score for each data set and model, paired by name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.errors import InputError, check_choice, counted, listed, quoted
from foldwise.core.labels import Labels, as_labels
from foldwise.core.limits import check_limit
from foldwise.stats.midranks import check_models
from foldwise.studies.rank.layout import Layout, columns_named_as
from foldwise.studies.rank.sheet import Sheet
from foldwise.studies.rank.summaries import is_margin_name, is_summary_name, summarises

_CELLS = 50_000_000


@dataclass(frozen=True)
class Scores:
    """A row for each data set, run and fold, in that order, and a column for each model. Missing is NaN."""

    models: Sequence[str]
    datasets: Sequence[str]
    values: Floats
    # For each row, its place in `datasets`, and the numbers of its run and its fold.
    keys: Array
    notes: Sequence[str] = ()
    left_out: Sequence[str] = ()

    def rows(self, kept: Any, note: str) -> "Scores":
        if kept.all():
            return self
        present, codes = np.unique(self.keys[kept, 0], return_inverse=True)
        return replace(
            self,
            datasets=[self.datasets[code] for code in present],
            values=self.values[kept],
            keys=np.column_stack([codes, self.keys[kept, 1:]]),
            notes=[*self.notes, note],
        )

    def columns(self, kept: Sequence[bool], reason: str) -> "Scores":
        dropped = [name for name, keep in zip(self.models, kept, strict=True) if not keep]
        notes = [*self.notes, f"Left out, {reason}: {listed(dropped)}."] if dropped else self.notes
        models = [name for name in self.models if name not in dropped]
        return replace(self, models=models, values=self.values[:, kept], notes=notes)


def read_scores(sheet: Sheet, layout: Layout, notes: Sequence[str], models_were_named: bool) -> Scores:
    scores, last, run_and_fold = _tabulated(sheet, layout)
    scores = replace(scores, notes=notes)
    if layout.model_column and layout.models:
        for name in layout.models:
            check_choice("model", name, scores.models)
        places = [scores.models.index(name) for name in layout.models]
        scores = replace(scores, models=layout.models, values=scores.values[:, places])
    if not models_were_named:
        scores = scores.columns(
            [not np.isnan(column).all() for column in scores.values.T], "for want of any score"
        )
        by_model = scores.values.T
        real = [not (is_summary_name(name) or is_margin_name(name)) for name in scores.models]
        kept = [
            is_real or not summarises(column, by_model[real], suspected=True)
            for is_real, column in zip(real, by_model, strict=True)
        ]
        scores = scores.columns(kept, "as a summary of the other models")
    check_models(len(scores.models))
    return _without_summary_rows(scores, [scores.datasets, *run_and_fold], last, layout)


def _labels(sheet: Sheet, name: str | None, rows: int) -> Labels:
    if name is None:
        return Labels(np.zeros(rows, np.int32), ("the data set",))
    return as_labels(sheet.labels(name), f"column {quoted(name)}")


def _tabulated(sheet: Sheet, layout: Layout) -> tuple[Scores, int, list[list[str]]]:
    """Also gives the place of the file's last row, where totals would stand, and the names of runs and folds."""
    if layout.model_column is None:
        check_models(len(layout.models))
    columns = layout.dataset_columns or ([layout.value] if layout.value else layout.models)
    cells = np.column_stack([sheet.scores(name) for name in columns])
    roles = (layout.dataset, layout.run, layout.fold, layout.model_column)
    _, run, fold, model = parts = [_labels(sheet, name, len(cells)) for name in roles]
    if not any(roles):
        parts[0] = Labels(np.arange(len(cells), dtype=np.int32), tuple(map(sheet.place, range(len(cells)))))
    if "" in {*run.classes, *fold.classes, *model.classes}:
        _check_blanks(sheet, layout, parts)
    order = np.lexsort([part.codes for part in parts[::-1]])
    keys = np.column_stack([part.codes[order] for part in parts])
    changes = keys[1:] != keys[:-1]
    if not changes.any(axis=1).all():
        first = int(changes.any(axis=1).argmin())
        raise _duplicate(sheet, layout, parts, order[first : first + 2].tolist())
    datasets, runs, folds, names = ([str(label) for label in part.classes] for part in parts)
    if layout.dataset_columns:
        places = np.outer(range(len(columns)), [1, 0, 0])
        return Scores(names, columns, cells[order].T, places), len(columns) - 1, [runs, folds]
    starts = np.append(True, changes[:, :3].any(axis=1))
    row_of, values = np.cumsum(starts) - 1, cells[order]
    if layout.model_column is not None:
        check_models(len(names))
        check_limit(int(starts.sum()) * len(names), _CELLS, "cells in the table of runs by models")
        values = np.full((starts.sum(), len(names)), np.nan)
        values[row_of, keys[:, 3]] = cells[order, 0]
    scores = Scores(names if layout.value else columns, datasets, values, keys[starts, :3])
    return scores, int(row_of[order.argmax()]), [runs, folds]


def _check_blanks(sheet: Sheet, layout: Layout, parts: Sequence[Labels]) -> None:
    """A summary row has no run or fold; any other row must have all its names."""
    dataset = parts[0]
    in_summary = np.array([name == "" or is_summary_name(name) for name in dataset.classes])[dataset.codes]
    for name, part in zip((layout.run, layout.fold, layout.model_column), parts[1:], strict=True):
        if "" in part.classes:
            blank = (part.codes == part.classes.index("")) & ~(in_summary & (name != layout.model_column))
            if blank.any():
                raise InputError(
                    f"Column {quoted(name)} has a missing value in {sheet.place(int(blank.argmax()))}."
                )


def _duplicate(sheet: Sheet, layout: Layout, parts: Sequence[Labels], rows: Sequence[int]) -> InputError:
    roles = {"data set": layout.dataset, "run": layout.run, "fold": layout.fold, "model": layout.model_column}
    same = [
        f"{role} {quoted(part.classes[part.codes[rows[0]]])}"
        for (role, name), part in zip(roles.items(), parts, strict=True)
        if name
    ]
    others = [name for name in columns_named_as("dataset", sheet) if name != layout.dataset]
    advice = (
        f"If they are different data sets, tell them apart by another column (--dataset {others[0]})."
        if others
        else "If they are repeated runs, number them in a column (--run); if not, rename or remove one."
    )
    return InputError(
        f"Two rows have the same {listed(same, quote=False)}: {sheet.place(rows[0])} and {sheet.place(rows[1])}. {advice}"
    )


def _without_summary_rows(
    scores: Scores, labels: Sequence[Sequence[str]], last: int, layout: Layout
) -> Scores:
    """`labels` are the names of the data sets, the runs and the folds, any of which may say "mean"."""
    found = [[code for code, name in enumerate(names) if is_summary_name(name)] for names in labels]
    names = [each[code] for each, codes in zip(labels, found, strict=True) for code in codes]
    summary = np.any([np.isin(key, codes) for key, codes in zip(scores.keys.T, found, strict=True)], axis=0)
    margins = [code for code, name in enumerate(scores.datasets) if is_margin_name(name)]
    suspects = np.flatnonzero(np.isin(scores.keys[:, 0], margins))[:1].tolist()
    for row in [*suspects, last]:
        rest = ~summary & (np.arange(len(summary)) != row)
        if not summary[row] and summarises(
            scores.values[row], scores.values[rest], suspected=row in suspects
        ):
            summary[row] = True
            names.append((layout.dataset and scores.datasets[scores.keys[row, 0]]) or "the last row")
    scores = scores.rows(~summary, f"Left out, as a summary of the other rows: {listed(names)}.")
    if "" in scores.datasets:
        raise InputError(
            f"Column {quoted(layout.dataset)} has a missing value. Give each row its data set's name."
        )
    if not scores.datasets:
        raise InputError("The table holds only summary rows.")
    return scores


def by_dataset(scores: Scores, has_folds: bool) -> Scores:
    """Runs and folds averaged, and only the data sets on which every model has a score."""
    present = ~np.isnan(scores.values)
    # Folds differ in difficulty, so a mean over other folds than a rival's would not be a fair one.
    used = present & present.all(axis=1, keepdims=True) if has_folds else present
    starts = np.flatnonzero(np.diff(scores.keys[:, 0], prepend=-1))
    counts, rows = np.add.reduceat(used.astype(np.int64), starts), np.diff(starts, append=len(used))
    complete, names = counts.all(axis=1), np.array(scores.datasets, dtype=object)
    notes = list(scores.notes)
    if len(uneven := names[complete & (counts.min(axis=1) < rows)]):
        rule = "the folds that all models have" if has_folds else "the runs that each model has"
        notes.append(f"Some scores are missing on {listed(uneven)}; the means there are over {rule}.")
    if complete.sum() < 2:
        gaps = ~np.logical_or.reduceat(present, starts)
        worst = f" {quoted(scores.models[gaps.sum(axis=0).argmax()])} lacks the most." if gaps.any() else ""
        raise InputError(
            f"Every model has a score on only {complete.sum()} of {counted(len(names), 'data set')}, and "
            f"ranking needs two.{worst} Check the names' spelling, or choose fewer models (--models)."
        )
    means = np.add.reduceat(np.where(used, scores.values, 0), starts) / np.maximum(counts, 1)
    left_out = names[~complete].tolist()
    averaged = Scores(scores.models, scores.datasets, means, scores.keys[starts], notes, left_out)
    return averaged.rows(
        complete,
        f"Left out, for a missing score: {counted(len(left_out), 'data set')}, {listed(left_out, 50)}.",
    )
