"""Learners without a target. Each has one parameter for its size: clusters, components or bandwidth."""

import math
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import digamma
from sklearn.base import BaseEstimator, ClusterMixin, DensityMixin, clone
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF, PCA, KernelPCA, LatentDirichletAllocation, TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier

from foldwise.core.arrays import Array, Floats
from foldwise.core.threads import blocks


class KernelKMeans(ClusterMixin, BaseEstimator):
    """k-means under the kernel exp(−gamma·distance²), where gamma is 1 / columns unless it is given.

    It is exact up to `landmarks` rows; beyond that, Nyström's approximation from that many of them.
    """

    def __init__(
        self,
        n_clusters: int = 2,
        gamma: float | None = None,
        landmarks: int = 200,
        random_state: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.gamma = gamma
        self.landmarks = landmarks
        self.random_state = random_state

    def fit(self, X: Any, y: None = None) -> Self:  # noqa: ARG002
        landmarks = min(self.landmarks, X.shape[0])
        self.map_ = Nystroem(gamma=self.gamma, n_components=landmarks, random_state=self.random_state)
        self.means_ = KMeans(self.n_clusters, n_init=3, random_state=self.random_state)
        self.labels_ = self.means_.fit_predict(self.map_.fit_transform(X))
        return self

    def predict(self, X: Any) -> Array:
        return self.means_.predict(self.map_.transform(X))


class ByNearestRow(ClusterMixin, BaseEstimator):
    """Gives `predict` to a clusterer that lacks it: a new row joins the cluster of the nearest fitted row."""

    def __init__(self, clusterer: Any) -> None:
        self.clusterer = clusterer

    def fit(self, X: Any, y: None = None) -> Self:  # noqa: ARG002
        self.labels_ = clone(self.clusterer).fit_predict(X)
        self.nearest_ = KNeighborsClassifier(1).fit(X, self.labels_)
        return self

    def predict(self, X: Any) -> Array:
        return self.nearest_.predict(X)


class GaussianKernelDensity(DensityMixin, BaseEstimator):
    """The exact sum over all rows. A tree's bounds lose the far tails, which decide a held-out likelihood."""

    def __init__(self, bandwidth: float = 1.0) -> None:
        self.bandwidth = bandwidth

    def fit(self, X: Floats, y: None = None) -> Self:  # noqa: ARG002
        self.rows_ = np.asarray(X) / self.bandwidth
        return self

    def score_samples(self, X: Floats) -> Floats:
        (rows, columns), logs = self.rows_.shape, np.empty(len(X))
        for part in blocks(len(X), 1 + (1 << 16) // rows):
            squares = cdist(X[part] / self.bandwidth, self.rows_, "sqeuclidean")
            nearest = squares.min(1, keepdims=True)
            # Below exp(−50) a term is lost in the sum, and far below that it is slow to compute.
            terms = np.exp(np.maximum((nearest - squares) / 2, -50, out=squares), out=squares)
            logs[part] = np.log(terms.sum(1)) - nearest[:, 0] / 2
        return logs - math.log(rows) - columns * math.log(self.bandwidth * math.sqrt(2 * math.pi))


class DirichletTopics(BaseEstimator):
    """scikit-learn's latent Dirichlet allocation, started from a non-negative factorisation of the counts.

    From a random start it often merges two topics, and then a larger number of topics looks better than it is.
    """

    def __init__(self, n_components: int = 10, passes: int = 5, random_state: int | None = None) -> None:
        self.n_components, self.passes, self.random_state = n_components, passes, random_state

    def fit(self, X: Any, y: None = None) -> Self:  # noqa: ARG002
        size, documents, seed = self.n_components, X.shape[0], self.random_state
        start = NMF(size, init="nndsvda", solver="mu", beta_loss=1, tol=1e-3, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            weights = start.fit_transform(X)
        # Without decay, and with all documents in one batch, each partial fit is a pass of the batch method.
        whole = {"learning_decay": 0.0, "batch_size": documents, "total_samples": documents}
        lda = LatentDirichletAllocation(size, mean_change_tol=0.01, random_state=seed, **whole).partial_fit(
            X[:1]
        )
        lda.components_ = counts = start.components_ * weights.sum(0)[:, None] + lda.topic_word_prior_
        lda.exp_dirichlet_component_ = np.exp(digamma(counts) - digamma(counts.sum(1, keepdims=True)))
        for _ in range(self.passes):
            lda.partial_fit(X)
        self.lda_, self.components_ = lda, lda.components_
        return self

    def transform(self, X: Any) -> Floats:
        return self.lda_.transform(X)


def _mixture() -> Any:
    # The floor under the variances keeps a component from collapsing on a few rows or on a repeated value.
    return GaussianMixture(n_init=2, reg_covar=1e-4)


Shelf = dict[str, Callable[[], Any]]

CLUSTERERS: Shelf = {
    "kmeans": lambda: KMeans(n_init=3),
    "kernel_kmeans": KernelKMeans,
    "gaussian_mixture": _mixture,
}
REDUCERS: Shelf = {
    "pca": PCA,
    "kernel_pca": lambda: KernelPCA(kernel="rbf", fit_inverse_transform=True, alpha=0.01),
    "lsa": TruncatedSVD,
}
TOPIC_MODELS: Shelf = {"lda": DirichletTopics}
DENSITIES: Shelf = {"kernel_density": GaussianKernelDensity, "gaussian_mixture": _mixture}
