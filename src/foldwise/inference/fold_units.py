"""Where each stored prediction belongs, and so what each independent unit adds to a cross-validated score."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.core.arrays import Array, Codes, Floats, Indices
from foldwise.core.out_of_fold import OutOfFold
from foldwise.inference.split_design import SplitDesign
from foldwise.metrics.metric import Metric
from foldwise.stats.row_influence import row_influence
from foldwise.stats.row_t import Influence


@dataclass(frozen=True)
class FoldUnits:
    """`folds` is repeats by units: the fold that tests each. `cell` is each prediction's place in that table.

    The splits run `forward` if some units only train, as the earliest do in time.
    """

    folds: Array
    cell: Indices
    forward: bool

    @classmethod
    def of(cls, tested: OutOfFold, design: SplitDesign, groups: Codes | None) -> Self | None:
        """None unless every repeat tests the same units, each in one of its several folds."""
        repeats = design.splits // design.folds
        if design.folds < 2 or len(tested.edges) - 1 != design.splits:
            return None
        units = tested.row if groups is None else groups[tested.row]
        number = np.cumsum(np.bincount(units) > 0) - 1
        count = int(number[-1]) + 1
        repeat, fold = np.divmod(np.repeat(np.arange(design.splits), np.diff(tested.edges)), design.folds)
        cell = repeat * count + number[units]
        folds = np.full((repeats, count), -1, np.int32)
        folds.ravel()[cell] = fold
        forward = count < (design.units or count)
        if folds.min() < 0 or (folds.ravel()[cell] != fold).any() or (forward and repeats > 1):
            return None
        if all(_same_partition(folds[0], other, design.folds) for other in folds[1:]):
            # Repeats that make the same folds are together worth one.
            return cls(folds[:1], number[units], forward)
        return cls(folds, cell, forward)

    def influence(self, metric: Metric, own: OutOfFold, edges: Indices, scores: Floats) -> Influence:
        """On the mean of `scores`, which are the metric's values between neighbouring `edges`."""
        rows, sizes = own.predictions, np.diff(edges)
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights
        # Every part counts equally in the mean, whatever its size.
        part_weights = np.repeat(np.add.reduceat(weights, edges[:-1]), sizes)
        added = row_influence(metric, rows, edges) * weights.sum() / part_weights
        # What the first derivative misses of a part's score is shared among its rows.
        missed = scores - scores.mean() - np.add.reduceat(added, edges[:-1])
        added += np.repeat(missed, sizes) * weights / part_weights
        by_unit = np.bincount(self.cell, added, self.folds.size) * len(self.folds) / len(scores)
        return Influence.of(by_unit.reshape(self.folds.shape), self.folds, self.forward)


def _same_partition(first: Array, second: Array, folds: int) -> bool:
    renamed = np.empty(folds, second.dtype)
    renamed[first] = second
    return bool((renamed[first] == second).all())
