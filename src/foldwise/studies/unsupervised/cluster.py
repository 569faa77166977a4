"""How many clusters, and which clusterer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale as standardised

from foldwise.core.arrays import Array, Column, Floats
from foldwise.core.errors import InputError, check_choice, counted, listed
from foldwise.core.labels import Labels, as_labels
from foldwise.core.notes import Note
from foldwise.core.seeds import generator
from foldwise.learners.unsupervised import CLUSTERERS, ByNearestRow
from foldwise.metrics.clustering import adjusted_rand, nmi
from foldwise.metrics.silhouettes import mean_silhouette
from foldwise.splits import KFold
from foldwise.studies.findings import Findings
from foldwise.studies.fold_options import FoldOptions
from foldwise.studies.roles.training import takes_table
from foldwise.studies.unsupervised.density import LOG_LIKELIHOOD, has_density
from foldwise.studies.unsupervised.features import numeric_features
from foldwise.studies.unsupervised.sizes import ScoresBySize, SizeMetric, SizeTask, estimators_of, sizes_of

_METRICS = (
    SizeMetric("silhouette", bounds=(-1, 1), lacking="one cluster has no silhouette; it takes two or more"),
    SizeMetric("stability", bounds=(-1, 1), lacking="it takes two clusters, and more rows in a fold"),
    LOG_LIKELIHOOD,
    SizeMetric("bic", "lower"),
    SizeMetric("adjusted_rand", bounds=(-1, 1)),
    SizeMetric("nmi", bounds=(0, 1)),
)
_OF_TRUTH = {"adjusted_rand": adjusted_rand, "nmi": nmi}
_OF_MIXTURES = ("bic", "log_likelihood")
_SILHOUETTE_ROWS = 2_000
# A silhouette needs several rows of each cluster in a fold, so small tables are split in halves.
_FEW_ROWS, _FEWEST_TESTED = 150, 4
# Kaufman and Rousseeuw (1990) read a silhouette below this as no substantial structure.
_NO_STRUCTURE = 0.25
_REFERENCE_SETS, _REFERENCE_ROWS = 10, 500


def _assigned(model: Any, X: Any, _y: None) -> Array:
    return np.asarray(model.predict(X))


def _held_out(seed: int, model: Any, X: Any, _y: None) -> tuple[Array, float, float]:
    clusters = _assigned(model, X, None)
    some = generator(seed, "silhouette").permutation(len(clusters))[:_SILHOUETTE_ROWS]
    # A fold whose rows all fall in one cluster shows no separation.
    width = np.nan_to_num(mean_silhouette(X[some], as_labels(clusters[some], "the clusters")))
    return clusters, float(width), float(model.score_samples(X).mean()) if has_density(model) else np.nan


def _whole(model: Any, X: Any, _y: None) -> tuple[Array, float]:
    return _assigned(model, X, None), model.bic(X) if hasattr(model, "bic") else np.nan


def _stability(
    task: SizeTask, name: str, estimator: Any, sizes: Sequence[int], assigned: list[list[Array]]
) -> Floats:
    """Lange, Roth, Braun and Buhmann (2004): do held-out rows, clustered alone, fall as the model said?"""
    table = np.full((len(sizes), len(task.splits)), np.nan)
    places = [place for place, size in enumerate(sizes) if 1 < size < task.splits.sizes[1].min()]
    if places:
        pairs = [(test, test) for _, test in task.splits]
        alone = task.fit_sizes(name, estimator, [sizes[place] for place in places], _assigned, pairs)
        for place, own in zip(places, alone, strict=True):
            table[place] = list(map(adjusted_rand, assigned[place], own))
    return table


def _scores_by_size(
    task: SizeTask, name: str, estimator: Any, sizes: Sequence[int], truth: Labels | None
) -> tuple[ScoresBySize, list[Array]]:
    """The scores, and the clusters of all the rows at each size."""
    readings = task.fit_sizes(name, estimator, sizes, partial(_held_out, task.seed))
    assigned = [[reading[0] for reading in row] for row in readings]
    widths, likelihoods = np.array([[reading[1:] for reading in row] for row in readings]).transpose(2, 0, 1)
    widths[np.array(sizes) == 1] = np.nan
    scores = {"silhouette": widths, "stability": _stability(task, name, estimator, sizes, assigned)}
    whole = [row[0] for row in task.fit_sizes(name, estimator, sizes, _whole, task.whole)]
    if has_density(estimator):
        scores["log_likelihood"] = likelihoods - task.log_stretch()
    if hasattr(estimator, "bic"):
        stretch = 2 * task.rows * task.log_stretch(task.whole)
        scores["bic"] = np.array([[bic] for _, bic in whole]) + stretch
    if truth is not None:
        classes = [truth.codes[test] for _, test in task.splits]
        for key, agreement in _OF_TRUTH.items():
            scores[key] = np.array([list(map(agreement, classes, row)) for row in assigned])
    return ScoresBySize("cluster", sizes, scores), [clusters for clusters, _ in whole]


def _deciding(metric: str | None, estimators: dict[str, Any], has_truth: bool) -> str:
    unable = [name for name, estimator in estimators.items() if not has_density(estimator)]
    metric = metric or ("silhouette" if unable else "log_likelihood")
    check_choice("metric of clusters", metric, [each.name for each in _METRICS])
    if metric == "bic":
        unable = [name for name, estimator in estimators.items() if not hasattr(estimator, "bic")]
    if unable and metric in _OF_MIXTURES:
        raise InputError(f"{metric} needs a mixture, such as gaussian_mixture; leave out {listed(unable)}.")
    if metric in _OF_TRUTH and not has_truth:
        raise InputError(f"{metric} compares clusters with known classes. Name them with truth= (--truth).")
    return metric


def _doubts(tried: dict[str, ScoresBySize]) -> list[str]:
    """A silhouette cannot vote for one cluster, so other signs of that are passed on."""
    doubts = [
        f"BIC prefers one cluster for {name}: the rows may have no cluster structure."
        for name, own in tried.items()
        if "bic" in own.scores and len(own.sizes) > 1 and own.sizes[int(own.scores["bic"].argmin())] == 1
    ]
    widest = np.fmax.reduce(np.concatenate([own.scores["silhouette"].mean(1) for own in tried.values()]))
    if widest < _NO_STRUCTURE:
        doubts.append(f"No silhouette reaches {_NO_STRUCTURE}, so the clusters are at best weakly separated.")
    return doubts


def _like_noise(task: SizeTask, clusters: Array) -> bool:
    """Whether k-means separates rows that are spread evenly about as well, as it does in few columns.

    The even rows fill a box along the principal axes, as for the gap statistic (Tibshirani et al., 2001).
    """
    random = generator(task.seed, "reference")
    count = len(np.unique(clusters))
    some = random.permutation(len(clusters))[:_REFERENCE_ROWS]
    rows = standardised(task.features.matrix[some], with_std=task.scaled)
    on_axes = rows @ np.linalg.svd(rows, full_matrices=False)[2].T
    widths = []
    for seed in range(_REFERENCE_SETS):
        even = random.uniform(on_axes.min(0), on_axes.max(0), on_axes.shape)
        found = KMeans(min(count, len(even)), n_init=1, random_state=seed).fit_predict(even)
        widths.append(mean_silhouette(even, as_labels(found, "the clusters")))
    own = mean_silhouette(rows, as_labels(clusters[some], "the clusters"))
    # Three standard deviations, since the number of clusters was chosen to make the silhouette large.
    return bool(own < np.mean(widths) + 3 * np.std(widths, ddof=1))


@takes_table()
def cluster(
    X: Any = None,
    learners: Any = None,
    *,
    clusters: Any = None,
    metric: str | None = None,
    truth: Column | None = None,
    scale: bool = True,
    data: Any = None,  # noqa: ARG001
    **options: Unpack[FoldOptions],
) -> Findings:
    """Choose each learner's number of clusters on held-out rows, and compare the learners.

    Args:
        X: A table. Its numeric columns are used.
        learners: kmeans, gaussian_mixture, kernel_kmeans, or estimators; by default the first two.
        clusters: The numbers to try; 1 to 8 by default.
        metric: silhouette, stability, log_likelihood, bic, adjusted_rand or nmi. By default the silhouette, or the
            likelihood if all learners are mixtures.
        truth: Known classes to compare the clusters with.
        scale: Give each column unit variance, within each training set.
        data: A path or a data frame, whose columns the other arguments then name.
        **options: `splits`, `groups`, `confidence`, `jobs` and `seed`, as for `select`.

    Returns:
        The `best` learner and, by learner, the `chosen` number, the scores at all `sizes`, and in `fitted` each row's
        cluster. A row that was left out has −1.

    >>> X = np.repeat([0, 10, 20], 30) + np.random.default_rng(0).normal(size=90)
    >>> fw.cluster(X, "kmeans", clusters=[2, 3, 4], splits=3, jobs=1).chosen
    {'kmeans': 3}
    """
    features = numeric_features(X)
    default = ("kmeans",) if features.sparse else ("kmeans", "gaussian_mixture")
    default = ("gaussian_mixture",) if metric in _OF_MIXTURES else default
    estimators = estimators_of(default if learners is None else learners, CLUSTERERS)
    metric = _deciding(metric, estimators, truth is not None)
    classes = features.labels(truth, "the truth", X)
    if classes is not None and len(classes.classes) == 1:
        raise InputError("The truth has only one class, so there is nothing for clusters to agree with.")
    within_folds = metric in ("silhouette", "stability")
    halves = KFold(2, repeats=8) if within_folds and len(features.kept) < _FEW_ROWS else None
    task = SizeTask.on(X, features, scale, options, halves)
    fewest = int(task.splits.sizes[1].min())
    if (within_folds or classes) and fewest < _FEWEST_TESTED:
        purpose = f"for a {metric}" if within_folds else "to compare clusters with the truth"
        raise InputError(
            f"Folds of {counted(fewest, 'held-out row')} are too small {purpose}. Use fewer folds."
        )
    usual = range(1, min(max(fewest, 3), 9))
    sizes = sizes_of(clusters, usual, "clusters", task.training_rows)
    if sizes == [1] and within_folds:
        raise InputError(f"One cluster has no {metric}. Ask for two or more, or for a mixture's bic.")
    if task.splits.sizes[1].max() > _SILHOUETTE_ROWS:
        note = f"Each fold's silhouette is that of {_SILHOUETTE_ROWS:,} of its rows, drawn at random."
        task.notes.append(Note(note, "method"))
    tried, assigned = {}, {}
    for name, estimator in estimators.items():
        predicting = estimator if hasattr(estimator, "predict") else ByNearestRow(estimator)
        tried[name], assigned[name] = _scores_by_size(task, name, predicting, sizes, classes)
    result = task.findings("Clusters", tried, sorted(_METRICS, key=lambda each: each.name != metric))
    fitted = {name: np.full(features.given, -1) for name in tried}
    for name, size in result.chosen.items():
        fitted[name][features.kept] = assigned[name][sizes.index(size)]
    doubts = _doubts(tried)
    can_doubt = within_folds and not doubts and not features.sparse
    if can_doubt and _like_noise(task, fitted[result.best][features.kept]):
        doubts = [
            "Evenly spread rows split about as well: the rows may have no cluster structure, only one cluster."
        ]
    return replace(result, sentences=[*doubts, *result.sentences], fitted=fitted)
