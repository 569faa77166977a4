"""How many components, and which reduction."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
from sklearn.decomposition import PCA, KernelPCA, TruncatedSVD

from foldwise.core.arrays import Floats, Indices
from foldwise.core.errors import InputError, quoted
from foldwise.core.limits import check_limit
from foldwise.core.notes import Note
from foldwise.core.seeds import generator
from foldwise.learners.unsupervised import REDUCERS
from foldwise.metrics.reconstruction import iterated_error, linear_error
from foldwise.studies.findings import Findings
from foldwise.studies.fold_options import FoldOptions
from foldwise.studies.roles.training import takes_table
from foldwise.studies.unsupervised.features import holds_text, numeric_features, word_features
from foldwise.studies.unsupervised.sizes import ScoresBySize, SizeMetric, SizeTask, estimators_of, sizes_of

ERROR = SizeMetric("reconstruction_error", "lower", (0, math.inf), levels_off=True)
_COLUMN_GROUPS = 10
_KERNEL_ROWS = 5_000


def _leading(sizes: Sequence[int], hidden: Sequence[Indices], model: Any, X: Any, _y: None) -> list[float]:
    """A smaller PCA is the first components of a larger one, so one fit serves every size."""
    rows = X - model.mean_ if isinstance(model, PCA) else X
    return [linear_error(rows, model.components_[:size], hidden) for size in sizes]


def _rebuilt(hidden: Sequence[Indices], model: Any, X: Floats, _y: None) -> float:
    centre = model.inverse_transform(np.zeros_like(model.transform(X[:1])))[0]
    return iterated_error(X, centre, lambda rows: model.inverse_transform(model.transform(rows)), hidden)


def _errors(
    task: SizeTask, name: str, estimator: Any, sizes: Sequence[int], hidden: Sequence[Indices]
) -> Floats:
    if isinstance(estimator, PCA | TruncatedSVD):
        return np.array(task.fit_sizes(name, estimator, sizes[-1:], partial(_leading, sizes, hidden))[0]).T
    return np.array(task.fit_sizes(name, estimator, sizes, partial(_rebuilt, hidden)))


def _check(name: str, estimator: Any, task: SizeTask) -> None:
    if task.features.sparse and not isinstance(estimator, TruncatedSVD):
        raise InputError(f"{quoted(name)} would make the sparse rows dense. Use lsa.")
    if not hasattr(estimator, "inverse_transform"):
        raise InputError(f"{quoted(name)} has no inverse_transform, so it cannot reconstruct a row.")
    if isinstance(estimator, KernelPCA):
        check_limit(task.rows, _KERNEL_ROWS, f"rows for {name}", "Its time grows with their cube.")


def _of_column_means(task: SizeTask) -> Floats:
    matrix = task.features.matrix
    errors = []
    for train, test in task.splits:
        if task.features.sparse:
            means, rows = (np.asarray(matrix[part].mean(0)).ravel() for part in (train, test))
            errors.append(matrix[test].power(2).mean() + np.mean(means * (means - 2 * rows)))
        else:
            known = matrix[train]
            spread = np.where(np.ptp(known, axis=0) > 0, known.std(0), 1.0) if task.scaled else 1.0
            errors.append(np.square((matrix[test] - known.mean(0)) / spread).mean())
    return np.array(errors)


@takes_table()
def reduce(
    X: Any = None,
    learners: Any = None,
    *,
    components: Any = None,
    scale: bool = True,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[FoldOptions],
) -> Findings:
    """Choose each learner's number of components by how well it fills in hidden cells of held-out rows.

    Args:
        X: A table, a sparse matrix, or a column of texts, whose words count as log(1 + count).
        learners: pca, kernel_pca, lsa, or estimators; by default pca for a table, and otherwise lsa.
        components: The numbers to try; up to 30 by default.
        scale: Give each column unit variance, within each training set.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: `splits`, `groups`, `confidence`, `jobs` and `seed`, as for `select`.

    Returns:
        The `best` learner and, by learner, the `chosen` number and the scores at all `sizes`.

    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 2)) @ rng.normal(size=(2, 12)) + rng.normal(0, 0.3, (100, 12))
    >>> fw.reduce(X, splits=5, jobs=1).chosen
    {'pca': 2}
    """
    features = word_features(X) if holds_text(X) else numeric_features(X)
    if holds_text(X):
        features = replace(features, matrix=features.matrix.log1p())
    if (width := len(features.names)) < 2:
        raise InputError(" ".join(["There is only one column, so nothing to reduce.", *features.notes]))
    default = "lsa" if features.sparse else "pca"
    estimators = estimators_of(default if learners is None else learners, REDUCERS)
    task = SizeTask.on(X, features, scale, options)
    for name, estimator in estimators.items():
        _check(name, estimator, task)
    hidden = np.array_split(generator(task.seed, "columns").permutation(width), min(width, _COLUMN_GROUPS))
    note = f"{len(hidden)} groups of columns are hidden in turn, and filled in from the others."
    task.notes.append(Note(note, "method"))
    most = min(width - len(hidden[0]), task.training_rows - 1)
    tried = {}
    for name, estimator in estimators.items():
        usual = range(1, 31) if isinstance(estimator, PCA | TruncatedSVD) else (1, 2, 3, 4, 6, 8, 12)
        sizes = sizes_of(components, usual, "components", most)
        errors = _errors(task, name, estimator, sizes, hidden)
        tried[name] = ScoresBySize("component", sizes, {ERROR.name: errors})
    return task.findings("Components", tried, [ERROR], {"column means": _of_column_means(task)})
