"""Leave-one-out cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from foldwise.splits.repeats import Partition, Repeat, part_type
from foldwise.splits.scheme import Scheme
from foldwise.splits.units import SplitUnits


@dataclass(frozen=True)
class LeaveOneOut(Scheme):
    """Tests on each row in turn; given groups, on each group in sorted order.

    >>> fw.splits.LeaveOneOut().make(4, groups=["a", "a", "b", "c"])[0]
    (array([2, 3]), array([0, 1]))
    """

    kind = "loo"
    is_random = False

    @property
    def name(self) -> str:
        return "loo"

    def shape(self) -> tuple[int, None]:
        return 1, None

    def _words(self, units: SplitUnits) -> str:
        return f"leave-one-{'out' if units.groups is None else 'group-out'} cross-validation"

    def _draw(self, units: SplitUnits, _rng: Generator) -> Sequence[Repeat]:
        return [Partition(units.to_rows(np.arange(units.count, dtype=part_type(units.count))), units.count)]
