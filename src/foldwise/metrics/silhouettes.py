"""Rousseeuw's silhouette under Euclidean distance, in tiles that stay in the cache."""

import math
import warnings
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Column, Floats
from foldwise.core.estimate import Undefined, UndefinedWarning
from foldwise.core.inputs import as_numbers, check_aligned
from foldwise.core.jit import kernel
from foldwise.core.labels import Labels, as_labels
from foldwise.core.threads import blocks

_TILE = 256


@kernel(reorder=True)
def _add_distances(
    products: Floats,
    norms: Floats,
    top: int,
    left: int,
    cluster: Array,
    sizes: Array,
    ends: Array,
    state: Floats,
) -> None:
    """Add a tile's distances, on and above the diagonal, to both of their rows.

    The rows are sorted by cluster, and each meets the others in order. So one running sum a row is enough:
    when a cluster ends, it becomes the row's own sum or a candidate for its nearest mean.
    """
    running, own, nearest = state[0], state[1], state[2]
    right = left + products.shape[1]
    for place in range(len(products)):
        row, start = top + place, max(left, top + place)
        if start == row:
            products[place, row - left] = norms[row]  # Rounding would set a row apart from itself.
        while start < right:
            other, norm = cluster[start], norms[row]
            stop = min(ends[other], right)
            dots = products[place, start - left : stop - left]
            others = norms[start:stop]
            sums = running[start:stop]
            total = 0.0
            for column in range(len(dots)):
                distance = math.sqrt(max(norm + others[column] - 2 * dots[column], 0.0))
                sums[column] += distance
                total += distance
            running[row] += total
            if stop == ends[other]:
                if other == cluster[row]:
                    own[row] = running[row]
                else:
                    nearest[row] = min(nearest[row], running[row] / sizes[other])
                running[row] = 0.0
            start = stop
        if row + 1 == ends[cluster[row]]:
            for column in range(max(left, row + 1), right):
                nearest[column] = min(nearest[column], running[column] / sizes[cluster[row]])
                running[column] = 0.0


def _widths(points: Any, labels: Labels) -> Floats:
    """Each row's (b − a) / max(a, b), in order of cluster; 0 for a row alone in its cluster."""
    order = np.argsort(labels.codes, kind="stable")
    sizes = labels.counts()
    points = points[order]
    cluster = labels.codes[order]
    ends = np.cumsum(sizes)
    sparse = hasattr(points, "toarray")
    if sparse:
        norms = np.asarray(points.multiply(points).sum(1)).ravel()
    else:
        points -= points.mean(0)  # Far from the origin, the squares would cancel.
        norms = np.einsum("ij,ij->i", points, points)
    state = np.repeat([[0.0], [0.0], [np.inf]], len(order), axis=1)
    tiles = [(part.start, points[part]) for part in blocks(len(order), _TILE)]
    for place, (top, rows) in enumerate(tiles):
        for left, columns in tiles[place:]:
            products = np.ascontiguousarray((rows @ columns.T).toarray()) if sparse else rows @ columns.T
            _add_distances(products, norms, top, left, cluster, sizes, ends, state)
    peers = sizes[cluster] - 1
    within = state[1] / np.maximum(peers, 1)
    between = state[2]
    scale = np.maximum(within, between)
    return np.divide(between - within, scale, out=np.zeros(len(order)), where=(peers > 0) & (scale > 0))


def mean_silhouette(points: Any, labels: Labels) -> float:
    """As `silhouette`, on checked input and without the warning."""
    if len(labels.classes) == 1:
        return Undefined("all rows are in one cluster, and a silhouette needs two or more")
    if len(labels.classes) == len(labels.codes):
        return Undefined("every row is a cluster of its own")
    return float(_widths(points, labels).mean())


def as_points(X: Any) -> Any:
    """Finite 64-bit features, as an array or as compressed sparse rows."""
    if hasattr(type(X), "tocsr"):
        points = X.tocsr().astype(np.float64)
        as_numbers(np.asarray(abs(points).sum(1)).ravel(), "the features")
        return points
    points = as_numbers(X, "the features", dimensions=(1, 2))
    return points.reshape(len(points), -1)


def silhouette(X: Any, clusters: Column) -> float:
    """The mean silhouette, from −1 to 1: how much nearer rows are to their own cluster than to the next.

    Args:
        X: The features, dense or sparse. Distances are Euclidean.
        clusters: Each row's cluster.

    >>> round(fw.metrics.silhouette([[0], [1], [10], [11]], [0, 0, 1, 1]), 4)
    0.8997
    """
    check_aligned({"the features": X, "the clusters": clusters})
    value = mean_silhouette(as_points(X), as_labels(clusters, "the clusters"))
    if isinstance(value, Undefined):
        warnings.warn(f"silhouette is undefined: {value.reason}.", UndefinedWarning, stacklevel=2)
    return value
