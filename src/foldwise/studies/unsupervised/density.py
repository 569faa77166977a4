"""Which density estimate, and how smooth."""

from functools import partial
from typing import Any, Unpack

import numpy as np
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline

from foldwise.core.errors import InputError, quoted
from foldwise.core.limits import check_limit
from foldwise.core.notes import Note
from foldwise.core.seeds import generator
from foldwise.learners.unsupervised import DENSITIES
from foldwise.studies.findings import Findings
from foldwise.studies.fold_options import FoldOptions
from foldwise.studies.roles.training import takes_table
from foldwise.studies.unsupervised.features import numeric_features
from foldwise.studies.unsupervised.sizes import (
    ScoresBySize,
    SizeMetric,
    SizeTask,
    estimators_of,
    size_parameter,
    sizes_of,
)

LOG_LIKELIHOOD = SizeMetric("log_likelihood", lacking="a held-out row has no density", levels_off=True)
_KERNEL_ROWS = 100_000
# A kernel density takes the product of the fitted and the scored rows in time, so at most this many are scored.
_SCORED_ROWS = 1_000


def has_density(estimator: Any) -> bool:
    """A pipeline's density is that of its transformed rows, which cannot be compared with any other."""
    return hasattr(estimator, "score_samples") and not isinstance(estimator, Pipeline)


def _log_likelihood(most: int, seed: int, model: Any, X: Any, _y: None) -> float:
    if len(X) > most:
        X = X[generator(seed, "density").permutation(len(X))[:most]]
    return float(model.score_samples(X).mean())


def _bandwidths(task: SizeTask) -> list[float]:
    """From an eighth of Scott's rule, which suits one Gaussian and is too wide for most else, to twice it."""
    rows, columns = task.features.matrix.shape
    spread = 1.0 if task.scaled else float(np.sqrt(task.features.matrix.var(0).mean()))
    return [float(f"{spread * rows ** (-1 / (columns + 4)) * 2 ** (step / 2):.2g}") for step in range(-8, 3)]


@takes_table()
def density(
    X: Any = None,
    learners: Any = tuple(DENSITIES),
    *,
    bandwidths: Any = None,
    components: Any = None,
    scale: bool = True,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[FoldOptions],
) -> Findings:
    """Choose a bandwidth, or a mixture's number of components, by the mean log density of held-out rows.

    Args:
        X: A table. Its numeric columns are used, and the density is in their own units.
        learners: kernel_density, gaussian_mixture, or estimators with `score_samples`.
        bandwidths: The bandwidths to try. With `scale`, they are in each column's standard deviations.
        components: The numbers of components to try; 1 to 8 by default.
        scale: Give each column unit variance, within each training set.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: `splits`, `groups`, `confidence`, `jobs` and `seed`, as for `select`.

    Returns:
        The `best` learner and, by learner, the `chosen` size and the scores at all `sizes`.

    >>> X = np.repeat([0, 10], 50) + np.random.default_rng(0).normal(size=100)
    >>> fw.density(X, "gaussian_mixture", components=[1, 2, 3], splits=3, jobs=1).chosen
    {'gaussian_mixture': 2}
    """
    features = numeric_features(X)
    if features.sparse:
        raise InputError("A density needs a dense table. Reduce sparse features to a few columns first.")
    estimators = estimators_of(learners, DENSITIES)
    task = SizeTask.on(X, features, scale, options)
    plans = {}
    for name, estimator in estimators.items():
        if not has_density(estimator):
            raise InputError(f"{quoted(name)} gives no density: it is a pipeline, or lacks score_samples.")
        if size_parameter(name, estimator) == "bandwidth":
            advice = "Draw a sample of them, or use gaussian_mixture alone."
            check_limit(task.rows, _KERNEL_ROWS, f"rows for {name}", advice)
            plans[name] = "bandwidth", sizes_of(bandwidths, _bandwidths(task), "bandwidths")[::-1]
            if task.scaled:
                task.notes.append(Note("A bandwidth is in standard deviations of each column.", "reading"))
        else:
            plans[name] = "component", sizes_of(components, range(1, 9), "components", task.training_rows)
    if 2 * len(np.unique(features.matrix, axis=0)) < task.rows:
        task.notes.append("Most rows repeat another's values, and such rounding rewards false spikes.")
    has_kernel = any(noun == "bandwidth" for noun, _ in plans.values())
    most = _SCORED_ROWS if has_kernel else task.rows
    if task.splits.sizes[1].max() > most:
        task.notes.append(Note(f"Each fold is scored on {most:,} of its rows, drawn at random.", "method"))
    stretch = task.log_stretch()
    read = partial(_log_likelihood, most, task.seed)
    tried = {}
    for name, (noun, sizes) in plans.items():
        scores = np.array(task.fit_sizes(name, estimators[name], sizes, read)) - stretch
        tried[name] = ScoresBySize(noun, sizes, {LOG_LIKELIHOOD.name: scores})
    (gaussian,) = task.fit_sizes("one Gaussian", GaussianMixture(), [1], read) - stretch
    return task.findings("Density", tried, [LOG_LIKELIHOOD], {"one Gaussian": gaussian})
