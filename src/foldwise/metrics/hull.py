"""The ROC convex hull, as edges of falling slope, and the area under the cost curve that it gives."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from foldwise.core.arrays import Array, Floats
from foldwise.core.jit import kernel
from foldwise.metrics.order import Steps
from foldwise.metrics.tally import Options


@kernel(interpretable=True)
def _pool(ups: Floats, rights: Floats, edges: Floats, sizes: Array) -> None:
    """Push steps on each replicate's stack of edges, pooling any that is no flatter than the one before."""
    for lane in range(ups.shape[1]):
        size, up, right = sizes[lane], 0.0, 0.0
        for place in range(len(ups)):
            up, right = up + ups[place, lane], right + rights[place, lane]
            # No corner lies before a step that is at least as steep, so most steps skip the stack.
            if place + 1 < len(ups) and ups[place + 1, lane] * right >= rights[place + 1, lane] * up:
                continue
            if up + right > 0:
                while size > 0 and up * edges[lane, size - 1, 1] >= right * edges[lane, size - 1, 0]:
                    size -= 1
                    up, right = up + edges[lane, size, 0], right + edges[lane, size, 1]
                edges[lane, size, 0], edges[lane, size, 1] = up, right
                size, up, right = size + 1, 0.0, 0.0
        sizes[lane] = size


def hull_edges(tiles: Iterable[Steps], lanes: int = 1) -> tuple[Floats, Floats]:
    """The weight of positives and of negatives along each edge: replicates by edges, padded with zeros."""
    edges = np.empty((lanes, 0, 2))
    sizes = np.zeros(lanes, np.int64)
    for _, ups, rights in tiles:
        if sizes.max() + len(ups) > edges.shape[1]:
            edges = np.concatenate([edges, np.empty((lanes, len(ups) + 64, 2))], axis=1)
        _pool(ups.reshape(-1, lanes), rights.reshape(-1, lanes), edges, sizes)
    used = np.arange(sizes.max()) < sizes[:, None]
    return np.where(used, edges[:, : sizes.max(), 0], 0.0), np.where(used, edges[:, : sizes.max(), 1], 0.0)


class _CostCurveArea:
    needs_totals = False

    def over(self, tiles: Iterable[Steps], positives: Any, _negatives: Any, _options: Options) -> Any:
        # At x, an edge costs min(x·up, (1 − x)·right): its rows are all flagged or none is. This is the integral.
        ups, rights = hull_edges(tiles, np.size(positives))
        with np.errstate(all="ignore"):
            ups = ups / ups.sum(1, keepdims=True)
            rights = rights / rights.sum(1, keepdims=True)
            areas = np.where(ups + rights == 0, 0.0, ups * rights / (2 * (ups + rights))).sum(1)
        return areas.reshape(np.shape(positives))


COST_CURVE_AREA = _CostCurveArea()
