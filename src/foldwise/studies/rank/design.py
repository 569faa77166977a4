"""The splits of one data set, read from a table of per-fold scores."""

import re
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, counted, listed
from foldwise.stats.ttests import check_test_share
from foldwise.studies.rank.grid import ScoreGrid

_GIVE_SHARE = "give the test rows over the training rows of a split (--test-share 0.25 for 80/20)."
_FOLD_NUMBER = re.compile(r"(?<![a-z])(?:fold|split|f)[\W_]*\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Splitting:
    """`folds` is the number of splits in each repeat, as `fold_test` takes it."""

    folds: int
    test_share: float
    description: str


def one_dataset(grid: ScoreGrid, test_share: float | None, most_folds: int) -> tuple[ScoreGrid, Splitting]:
    """More folds in one run than `most_folds` may be repeats that were numbered straight through."""
    grid = _with_repeats_from_labels(grid)
    per_run = np.unique_counts(grid.keys[:, 1]).counts
    runs = len(per_run)
    folds = int(per_run.max())
    if test_share is None:
        _check_k_fold(grid, folds, most_folds)
        test_share = 1 / (folds - 1)
    test_share = check_test_share(test_share)
    complete = np.isnan(grid.values).sum(axis=1) == 0
    grid = grid.rows(complete, f"Left out, for a missing score: {counted(int((~complete).sum()), 'split')}.")
    count = len(grid.values)
    if count < 2:
        raise InputError(
            f"Every model has a score on only {counted(count, 'split')}; a test needs two. "
            "Failed runs can be ranked last (--missing last)."
        )
    if count != folds * runs or not 0.5 < test_share * (folds - 1) < 2:
        return grid, Splitting(1, test_share, f"{counted(count, 'split')} of one data set")
    design = f"{folds}-fold cross-validation"
    if runs > 1:
        table = grid.values.reshape(runs, folds, -1)
        if _shares_folds(table.mean(axis=2)):
            note = (
                "The runs score alike fold by fold, so they are taken to share their folds, and are averaged."
            )
            grid = replace(grid.noted(note), values=table.mean(axis=0), keys=grid.keys[:folds])
            design += f", averaged over {runs} runs"
        else:
            design = f"{runs} repeats of {design}"
    return grid, Splitting(folds, test_share, f"the folds of one data set ({design})")


def _with_repeats_from_labels(grid: ScoreGrid) -> ScoreGrid:
    """In "Fold1.Rep2" or "r2_f1", what is left without the fold's number names the repeat."""
    labels = [grid.folds[code] for code in grid.keys[:, 2]]
    numbers = [tuple(_FOLD_NUMBER.findall(label)) for label in labels]
    if not all(numbers) or len(set(numbers)) == len(set(labels)):
        return grid
    repeats = [(run, _FOLD_NUMBER.sub("", label)) for run, label in zip(grid.keys[:, 1], labels, strict=True)]
    folds, fold_codes = np.unique([number[0] for number in numbers], return_inverse=True)
    runs, run_codes = np.unique([f"{run} {rest}" for run, rest in repeats], return_inverse=True)
    order = np.lexsort([fold_codes, run_codes])
    keys = np.column_stack([grid.keys[:, 0], run_codes, fold_codes])
    return replace(
        grid, runs=runs.tolist(), folds=folds.tolist(), values=grid.values[order], keys=keys[order]
    )


def _check_k_fold(grid: ScoreGrid, folds: int, most_folds: int) -> None:
    if len(grid.values) == 1:
        raise InputError(
            "There is one data set with one score for each model. Ranking needs two, or per-fold scores."
        )
    if folds == 1:
        raise InputError(
            f"Runs on one data set are not independent data sets. If each is a random split, {_GIVE_SHARE}"
        )
    labels = [grid.folds[code] for code in np.unique(grid.keys[:, 2])]
    numbers = zip(*(re.findall(r"\d+", label) for label in labels), strict=False)
    has_two_counters = sum(len(set(values)) > 1 for values in numbers) > 1
    if folds > most_folds or has_two_counters:
        raise InputError(
            f"Are these {folds:,} folds, {listed(labels, 3)}, one cross-validation, or several? "
            f"Name the column of repeats (--run), or {_GIVE_SHARE}"
        )


def _shares_folds(table: Floats) -> bool:
    """Whether a fold's number predicts its score from run to run, which fresh folds would not allow."""
    runs, folds = table.shape
    centred = table - table.mean(axis=1, keepdims=True)
    of_folds = centred.mean(axis=0)
    explained = runs * float(of_folds @ of_folds)
    rest = float(((centred - of_folds) ** 2).sum())
    limit = special.fdtri(folds - 1, (folds - 1) * (runs - 1), 0.99)
    return bool(explained * (runs - 1) > limit * rest)
