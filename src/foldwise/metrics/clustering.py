"""Agreement between two partitions of the same rows."""

import math
from typing import Literal

import numpy as np

from foldwise.core.arrays import Array, Column
from foldwise.core.errors import check_choice
from foldwise.core.inputs import check_aligned
from foldwise.core.jit import kernel
from foldwise.core.labels import as_labels

_MEANS = {
    "arithmetic": lambda a, b: (a + b) / 2,
    "geometric": lambda a, b: math.sqrt(a * b),
    "min": min,
    "max": max,
}


@kernel(interpretable=True)
def _count_cells(first: Array, second: Array, cells: Array) -> None:
    for row in range(len(first)):
        cells[np.uint32(first[row]), np.uint32(second[row])] += 1


def _sizes(y_true: Column, clusters: Column) -> tuple[Array, Array, Array]:
    """The sizes of the classes, of the clusters, and of their intersections that are not empty."""
    check_aligned({"the truth": y_true, "the clusters": clusters})
    first = as_labels(y_true, "the truth")
    second = as_labels(clusters, "the clusters")
    shape = len(first.classes), len(second.classes)
    if shape[0] * shape[1] > 4 * len(first.codes) + 1024:
        _, occupied = np.unique(first.codes.astype(np.int64) * shape[1] + second.codes, return_counts=True)
        return first.counts(), second.counts(), occupied
    cells = np.zeros(shape, np.int64)
    _count_cells(first.codes, second.codes, cells)
    return cells.sum(1), cells.sum(0), cells[cells > 0]


def adjusted_rand(y_true: Column, clusters: Column) -> float:
    """Hubert and Arabie's adjusted Rand index: 1 for the same partition, 0 on average by chance.

    Args:
        y_true: The true classes.
        clusters: Each row's cluster, under any names.

    >>> round(fw.metrics.adjusted_rand(["a", "a", "b", "b"], [0, 0, 1, 2]), 4)
    0.5714
    """
    sizes = _sizes(y_true, clusters)
    rows = int(sizes[0].sum())
    # Python's integers, because the products below pass 2⁶³ at about 100,000 rows.
    in_class, in_cluster, in_both = (int(size @ size) - rows for size in sizes)
    if in_class == in_cluster == in_both:
        return 1.0
    pairs, by_chance = rows * (rows - 1), in_class * in_cluster
    return 2 * (in_both * pairs - by_chance) / ((in_class + in_cluster) * pairs - 2 * by_chance)


def nmi(
    y_true: Column, clusters: Column, *, mean: Literal["arithmetic", "geometric", "min", "max"] = "arithmetic"
) -> float:
    """Normalised mutual information, from 0 to 1. More clusters raise it by chance.

    Args:
        y_true: The true classes.
        clusters: Each row's cluster, under any names.
        mean: Which mean of the two entropies divides it.

    >>> round(fw.metrics.nmi(["a", "a", "b", "b"], [0, 0, 1, 2]), 4)
    0.8
    """
    check_choice("mean", mean, _MEANS)
    sizes = _sizes(y_true, clusters)
    if len(sizes[0]) == len(sizes[1]) == len(sizes[2]):
        return 1.0
    if min(len(sizes[0]), len(sizes[1])) == 1:
        return 0.0
    shares = [size / size.sum() for size in sizes]
    of_classes, of_clusters, joint = (-float(share @ np.log(share)) for share in shares)
    return min(max(of_classes + of_clusters - joint, 0.0) / _MEANS[mean](of_classes, of_clusters), 1.0)  # type: ignore[operator]
