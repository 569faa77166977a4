"""What is independent. A new design is a subclass here, which says how its units are summed and drawn."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from foldwise.core.arrays import Array, Codes, Floats
from foldwise.metrics.metric import Metric, Variation
from foldwise.stats.draws import Draws, UnitDraws
from foldwise.stats.moments import Moments, by_group


@dataclass(frozen=True, eq=False)
class Units:
    """Each row is a unit. In a subclass, `codes` gives each row's unit, from 0, if the rows are in memory."""

    count: int
    noun: str = "row"
    codes: Codes | None = None

    # Whether a unit may hold several rows.
    clustered: ClassVar[bool] = False

    def subset(self, rows: Array) -> Self:
        """The units of some rows, given by position, numbered anew."""
        if self.codes is None:
            return replace(self, count=len(rows))
        present, codes = np.unique(self.codes[rows], return_inverse=True)
        return replace(self, count=len(present), codes=codes.astype(np.int32))

    def draws(self, resamples: int, seed: int) -> Draws:
        return UnitDraws.of(self.count, resamples, seed)

    def summed(self, influence: Floats, _codes: Codes | None, repeats: Floats | None) -> Any:
        """Columns by rows, as something that adds up over the parts of a data set."""
        return Moments.of(influence, repeats)

    def moments(self, summed: Any) -> Moments:
        return summed

    def variation_of(self, metric: Metric) -> Variation:
        return metric.variation

    def name_of_test(self, test: str) -> str | None:
        """Words that end a sentence, where these units change a test's name."""
        return f"a paired bootstrap of {self.noun}s" if test == "bootstrap" and self.noun != "row" else None


@dataclass(frozen=True, eq=False)
class Groups(Units):
    noun: str = "group"
    clustered = True

    @classmethod
    def of(cls, codes: Codes) -> Self:
        return cls(int(codes.max()) + 1, codes=codes)

    def summed(self, influence: Floats, codes: Codes | None, _repeats: Floats | None) -> Floats:
        assert codes is not None
        return by_group(influence, codes, self.count)

    def moments(self, summed: Floats) -> Moments:
        return Moments.of(summed)

    def name_of_test(self, test: str) -> str | None:
        names = {"delong": "Obuchowski's clustered DeLong test", "paired_t": "a cluster-robust t test"}
        return names.get(test) or super().name_of_test(test)


@dataclass(frozen=True, eq=False)
class Blocks(Groups):
    """Stretches of a series, long enough to be nearly independent."""

    noun: str = "block"

    def variation_of(self, metric: Metric) -> Variation:
        # A proportion's own methods allow for a whole unit gone wrong, which for a block is far too much.
        return "smooth" if metric.variation == "proportion" else metric.variation

    def name_of_test(self, test: str) -> str | None:
        return "a paired block bootstrap" if test == "bootstrap" else super().name_of_test(test)


def units_of(rows: int, groups: Codes | None, noun: str = "row") -> Units:
    return Units(rows, noun) if groups is None else Groups.of(groups)
