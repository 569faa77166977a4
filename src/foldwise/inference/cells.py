"""Independent rows of labels, condensed to their distinct combinations, on which everything else is instant."""

from dataclasses import replace

import numpy as np

from foldwise.core.arrays import Array
from foldwise.core.inputs import frozen
from foldwise.core.threads import blocks, thread_map
from foldwise.inference.passes import Chunk, Design, Plan
from foldwise.metrics.counts import cell_sizes
from foldwise.metrics.metric import Metric
from foldwise.metrics.tally import Additive

_POSSIBLE_CELLS = 1 << 17
# One multinomial count costs about as much as drawing this many rows.
_ROWS_PER_CELL = 100


def reads_cells(metric: Metric) -> bool:
    return metric.needs == "labels" and isinstance(metric.tally, Additive)


def condensed(design: Design) -> Plan[Design | None]:
    """A design whose sample has each combination of truth and labels once, with its `repeats`; if that is small."""
    models = design.sample.models
    shape = (len(models[0].classes),) * (len(models) + 1)
    if not design.plain or shape[0] ** len(shape) > _POSSIBLE_CELLS:
        return None
    sizes = yield _joint_sizes
    cells = np.flatnonzero(sizes)
    if len(cells) > max(256, design.rows * len(models) / _ROWS_PER_CELL):
        return None
    truth, *labels = (frozen(codes.astype(np.int32)) for codes in np.unravel_index(cells, shape))
    distinct = [
        replace(models[0], truth=truth, labels=codes, scores=None, probabilities=None) for codes in labels
    ]
    return Design(Chunk(distinct, repeats=frozen(sizes[cells])), design.rows, design.units)


def _joint_sizes(chunk: Chunk) -> Array:
    *others, last = chunk.models
    classes = len(last.classes)

    def of(rows: slice) -> Array:
        before = last.truth[rows]
        for model in others:
            before = frozen(before * classes + model.output("labels")[rows])
        return cell_sizes(
            before, last.output("labels")[rows], None, (classes ** len(chunk.models), classes)
        ).ravel()

    return np.sum(thread_map(of, blocks(len(chunk), 1 << 18), len(chunk)), axis=0)
