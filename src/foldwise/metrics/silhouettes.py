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
from foldwise.core.threads import blocks, thread_map

_ROWS, _COLUMNS = 128, 512


@kernel(reorder=True)
def _add_distances(
    products: Floats, norms: Floats, top: int, left: int, cluster: Array, ends: Array, sums: Floats
) -> None:
    """Add one tile of distances to each row's sum per cluster. The rows are sorted by cluster."""
    right = left + products.shape[1]
    for place in range(len(products)):
        row, start = top + place, left
        if left <= row < right:
            products[place, row - left] = norms[row]  # Rounding would set a row apart from itself.
        while start < right:
            stop = min(ends[cluster[start]], right)
            dots, others, total = products[place, start - left : stop - left], norms[start:stop], 0.0
            for column in range(len(dots)):
                total += math.sqrt(max(norms[row] + others[column] - 2 * dots[column], 0.0))
            sums[place, cluster[start]] += total
            start = stop


def silhouette_widths(points: Any, labels: Labels) -> Floats:
    """Each row's (b − a) / max(a, b), in order of cluster; 0 for a row alone in its cluster."""
    order, sizes = np.argsort(labels.codes, kind="stable"), labels.counts()
    points, cluster, ends = points[order], labels.codes[order], np.cumsum(sizes)
    sparse = hasattr(points, "toarray")
    if sparse:
        norms = np.asarray(points.multiply(points).sum(1)).ravel()
    else:
        points -= points.mean(0)  # Far from the origin, the squares would cancel.
        norms = np.einsum("ij,ij->i", points, points)
    tiles = [(part.start, points[part].T) for part in blocks(len(order), _COLUMNS)]

    def widths(part: slice) -> Floats:
        sums, rows = np.zeros((part.stop - part.start, len(sizes))), points[part]
        for left, tile in tiles:
            products = np.ascontiguousarray((rows @ tile).toarray()) if sparse else rows @ tile
            _add_distances(products, norms, part.start, left, cluster, ends, sums)
        own, peers = (np.arange(len(sums)), cluster[part]), sizes[cluster[part]] - 1
        within = sums[own] / np.maximum(peers, 1)
        sums[own] = np.inf
        between = (sums / sizes).min(1)
        scale = np.maximum(within, between)
        return np.divide(between - within, scale, out=np.zeros(len(sums)), where=(peers > 0) & (scale > 0))

    return np.concatenate(thread_map(widths, blocks(len(order), _ROWS), len(order) ** 2))


def mean_silhouette(points: Any, labels: Labels) -> float:
    """As `silhouette`, on checked input and without the warning."""
    if len(labels.classes) == 1:
        return Undefined("all rows are in one cluster, and a silhouette needs two or more")
    if len(labels.classes) == len(labels.codes):
        return Undefined("every row is a cluster of its own")
    return float(silhouette_widths(points, labels).mean())


def as_points(X: Any) -> Any:
    """Finite 64-bit features, as an array or as compressed sparse rows."""
    if hasattr(X, "tocsr"):
        points = X.tocsr().astype(np.float64)
        as_numbers(np.asarray(abs(points).sum(1)).ravel(), "the features")
        return points
    points = as_numbers(X, "the features", dimensions=(1, 2))
    return points.reshape(len(points), -1)


def silhouette(X: Any, clusters: Column) -> float:
    """The mean silhouette, from −1 to 1: how much nearer rows are to their own cluster than to the next."""
    check_aligned({"the features": X, "the clusters": clusters})
    value = mean_silhouette(as_points(X), as_labels(clusters, "the clusters"))
    if isinstance(value, Undefined):
        warnings.warn(f"silhouette is undefined: {value.reason}.", UndefinedWarning, stacklevel=2)
    return value
