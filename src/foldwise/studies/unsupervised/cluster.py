"""How many clusters, and which clusterer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale as standardised

from foldwise.core.arrays import Array, Column, Floats
from foldwise.core.errors import InputError, check_choice, listed
from foldwise.core.labels import Labels, as_labels
from foldwise.core.seeds import generator
from foldwise.learners.unsupervised import CLUSTERERS, ByNearestRow
from foldwise.metrics.clustering import adjusted_rand, nmi
from foldwise.metrics.silhouettes import mean_silhouette
from foldwise.splits import KFold
from foldwise.studies.findings import Findings
from foldwise.studies.roles.training import TableArguments, takes_table
from foldwise.studies.unsupervised.density import LOG_LIKELIHOOD, has_density
from foldwise.studies.unsupervised.features import numeric_features
from foldwise.studies.unsupervised.sizes import (
    ScoresBySize,
    SizeMetric,
    SizeSearch,
    estimators_of,
    size_findings,
    sizes_of,
)

METRICS = {
    metric.name: metric
    for metric in (
        SizeMetric(
            "silhouette", bounds=(-1, 1), lacking="one cluster has no silhouette; it takes two or more"
        ),
        SizeMetric(
            "stability",
            bounds=(-1, 1),
            lacking="it takes two clusters or more, and no more than a fold has rows",
        ),
        LOG_LIKELIHOOD,
        SizeMetric("bic", "lower"),
        SizeMetric("adjusted_rand", bounds=(-1, 1)),
        SizeMetric("nmi", bounds=(0, 1)),
    )
}
_OF_TRUTH = {"adjusted_rand": adjusted_rand, "nmi": nmi}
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
    search: SizeSearch, name: str, estimator: Any, sizes: Sequence[int], assigned: list[list[Array]]
) -> Floats:
    """Lange, Roth, Braun and Buhmann (2004): do held-out rows, clustered alone, fall as the model said?"""
    splits = search.splits
    table = np.full((len(sizes), len(splits)), np.nan)
    places = [place for place, size in enumerate(sizes) if 1 < size < splits.sizes[1].min()]
    if places:
        alone = search.fit(
            name, estimator, [sizes[p] for p in places], _assigned, [(test, test) for _, test in splits]
        )
        table[places] = [
            list(map(adjusted_rand, assigned[p], own)) for p, own in zip(places, alone, strict=True)
        ]
    return table


def _try(
    search: SizeSearch, name: str, estimator: Any, sizes: Sequence[int], truth: Labels | None
) -> tuple[ScoresBySize, list[Array]]:
    """The scores, and the clusters of all the rows at each size."""
    readings = search.fit(name, estimator, sizes, partial(_held_out, search.task.seed))
    assigned = [[reading[0] for reading in row] for row in readings]
    widths, likelihoods = np.array([[reading[1:] for reading in row] for row in readings]).transpose(2, 0, 1)
    widths[np.array(sizes) == 1] = np.nan
    scores = {"silhouette": widths, "stability": _stability(search, name, estimator, sizes, assigned)}
    whole = [row[0] for row in search.fit(name, estimator, sizes, _whole, search.whole)]
    if has_density(estimator):
        scores["log_likelihood"] = likelihoods - search.log_stretch()
    if hasattr(estimator, "bic"):
        stretch = 2 * search.task.rows * search.log_stretch(search.whole)
        scores["bic"] = np.array([[bic] for _, bic in whole]) + stretch
    if truth is not None:
        classes = [truth.codes[test] for _, test in search.splits]
        scores |= {
            key: np.array([list(map(agree, classes, row)) for row in assigned])
            for key, agree in _OF_TRUTH.items()
        }
    return ScoresBySize("cluster", sizes, scores), [clusters for clusters, _ in whole]


def _deciding(metric: str | None, estimators: dict[str, Any], has_truth: bool) -> SizeMetric:
    hard = [name for name, estimator in estimators.items() if not has_density(estimator)]
    metric = metric or ("silhouette" if hard else "log_likelihood")
    check_choice("metric of clusters", metric, METRICS)
    lacking = {
        "log_likelihood": hard,
        "bic": [name for name, each in estimators.items() if not hasattr(each, "bic")],
    }
    if lacking.get(metric):
        raise InputError(
            f"{metric} needs a mixture model, such as gaussian_mixture; leave out {listed(lacking[metric])}."
        )
    if metric in _OF_TRUTH and not has_truth:
        raise InputError(f"{metric} compares clusters with known classes. Name them with truth= (--truth).")
    return METRICS[metric]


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


def _like_noise(search: SizeSearch, clusters: Array) -> bool:
    """Whether k-means separates rows that are spread evenly about as well, as it does in few columns.

    The even rows fill a box along the principal axes, as for the gap statistic (Tibshirani et al., 2001).
    """
    random, count = generator(search.task.seed, "reference"), len(np.unique(clusters))
    some = random.permutation(len(clusters))[:_REFERENCE_ROWS]
    rows = standardised(search.features.matrix[some], with_std=search.scaled)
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
    splits: Any = None,
    groups: Column | None = None,
    confidence: float = 0.95,
    jobs: int = -1,
    seed: int = 0,
    data: Any = None,  # noqa: ARG001
    **_table: Unpack[TableArguments],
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
        splits, groups: The splitting scheme and the rows that belong together, as for `select`.
        confidence, jobs, seed: The level of the intervals, the cores to use, and the seed of every random choice.

    Returns:
        The `best` learner and, by learner, the `chosen` number, the scores at all `sizes`, and in `fitted` each row's
        cluster. A row that was left out has −1.

    >>> X = np.repeat([0, 10, 20], 30) + np.random.default_rng(0).normal(size=90)
    >>> fw.cluster(X, "kmeans", clusters=[2, 3, 4], splits=3, jobs=1).chosen
    {'kmeans': 3}
    """
    features = numeric_features(X)
    default = ("kmeans",) if features.sparse else ("kmeans", "gaussian_mixture")
    default = ("gaussian_mixture",) if metric in ("bic", "log_likelihood") else default
    estimators = estimators_of(default if learners is None else learners, CLUSTERERS)
    deciding, classes = (
        _deciding(metric, estimators, truth is not None),
        features.labels(truth, "the truth", X),
    )
    if classes is not None and len(classes.classes) == 1:
        raise InputError("The truth has only one class, so there is nothing for clusters to agree with.")
    within_folds = deciding.name in ("silhouette", "stability")
    if splits is None and within_folds and len(features.kept) < _FEW_ROWS:
        splits = KFold(2, repeats=8)
    search = SizeSearch.of(
        X, features, scale, groups, splits=splits, confidence=confidence, jobs=jobs, seed=seed
    )
    if within_folds and (fewest := search.splits.sizes[1].min()) < _FEWEST_TESTED:
        raise InputError(
            f"{deciding.name} needs {_FEWEST_TESTED} held-out rows in each split, and one has {fewest}. Use fewer folds."
        )
    sizes = sizes_of(clusters, range(1, 9), "clusters", int(search.splits.sizes[0].min()))
    if sizes == [1] and within_folds:
        raise InputError(f"One cluster has no {deciding.name}. Ask for two or more, or for a mixture's bic.")
    if clusters is None:
        sizes = sizes[: max(int(search.splits.sizes[1].min()) - 1, 2)]
    tried, assigned = {}, {}
    for name, estimator in estimators.items():
        predicting = estimator if hasattr(estimator, "predict") else ByNearestRow(estimator)
        tried[name], assigned[name] = _try(search, name, predicting, sizes, classes)
    result = size_findings(
        "Clusters", search, tried, [deciding, *(m for m in METRICS.values() if m is not deciding)]
    )
    fitted = {name: np.full(features.given, -1) for name in tried}
    for name, size in result.chosen.items():
        fitted[name][features.kept] = assigned[name][sizes.index(size)]
    notes = list(result.own_notes)
    if search.splits.sizes[1].max() > _SILHOUETTE_ROWS:
        notes.append(f"Each fold's silhouette is that of {_SILHOUETTE_ROWS:,} of its rows, drawn at random.")
    doubts, leader = _doubts(tried), str(result.standings and result.standings.best)
    if (
        within_folds
        and not doubts
        and not search.features.sparse
        and _like_noise(search, fitted[leader][search.features.kept])
    ):
        doubts = [
            "Evenly spread rows split about as well: the rows may have no cluster structure, only one cluster."
        ]
    return replace(result, own_notes=notes, sentences=[*doubts, *result.sentences], fitted=fitted)
