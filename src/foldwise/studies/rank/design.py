"""The splits of one data set, read from a table of per-fold scores."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, counted
from foldwise.stats.ttests import check_test_share
from foldwise.studies.rank.layout import Layout
from foldwise.studies.rank.scores import Scores

# More folds than this in one run are more likely repeats that were numbered straight through.
_MOST_FOLDS = 20


@dataclass(frozen=True)
class Splitting:
    """`folds` is the number of splits in each repeat, as `fold_test` takes it."""

    folds: int
    test_share: float
    description: str


def one_dataset(scores: Scores, layout: Layout, test_share: float | None) -> tuple[Scores, Splitting]:
    runs, per_run = np.unique_counts(scores.keys[:, 1])
    folds = int(per_run.max())
    share = _implied_share(folds, len(runs), layout) if test_share is None else check_test_share(test_share)
    complete = ~np.isnan(scores.values).any(axis=1)
    scores = scores.rows(
        complete, f"Left out, for a missing score: {counted(int((~complete).sum()), 'split')}."
    )
    count = len(scores.values)
    if count < 2:
        raise InputError(f"Every model has a score on only {counted(count, 'split')}; a test needs two.")
    if count != folds * len(runs) or not 0.5 < share * (folds - 1) < 2:
        return scores, Splitting(1, share, counted(count, "split"))
    description = f"{len(runs)} repeats of " * (len(runs) > 1) + f"{folds}-fold cross-validation"
    table = scores.values.reshape(len(runs), folds, -1)
    if len(runs) > 1 and _shares_folds(table.mean(axis=2)):
        note = "The runs score alike fold by fold, so they are taken to share their folds, and are averaged."
        scores = replace(
            scores, values=table.mean(axis=0), keys=scores.keys[:folds], notes=[*scores.notes, note]
        )
        description = f"{folds}-fold cross-validation, averaged over {len(runs)} runs"
    return scores, Splitting(folds, share, description)


def _implied_share(folds: int, runs: int, layout: Layout) -> float:
    advice = "give the test rows over the training rows of a split (--test-share 0.25 for 80/20)."
    if folds == runs == 1:
        raise InputError(
            "There is one data set with one score for each model. Ranking needs two, or per-fold scores."
        )
    if layout.fold is None or folds == 1:
        raise InputError(
            f"Runs on one data set are not independent data sets. If each is a random split, {advice}"
        )
    if folds > _MOST_FOLDS:
        raise InputError(
            f"Are these {folds:,} folds one cross-validation, or several? Name the column of repeats (--run), or {advice}"
        )
    return 1 / (folds - 1)


def _shares_folds(table: Floats) -> bool:
    """Whether a fold's number predicts its score from run to run, which fresh folds would not allow."""
    (runs, folds), centred = table.shape, table - table.mean(axis=1, keepdims=True)
    of_folds = centred.mean(axis=0)
    explained, rest = runs * float(of_folds @ of_folds), float(((centred - of_folds) ** 2).sum())
    limit = special.fdtri(folds - 1, (folds - 1) * (runs - 1), 0.99)
    return bool(explained * (runs - 1) > limit * rest)
