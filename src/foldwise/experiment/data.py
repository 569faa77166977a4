"""The rows of an experiment, and a memory of the pipeline steps already fitted on them."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from foldwise.core.arrays import Codes, Floats, Indices
from foldwise.core.inputs import library_of
from foldwise.core.process_state import hear_again, recorded_warnings
from foldwise.learners.fitting import fitted, fresh, split_by_groups, takes_weights

_MOST_BYTES = 1 << 29
_MOST_ENTRIES = 96


def take(table: Any, rows: Indices) -> Any:
    """A copy of some rows of an array, a sparse matrix, a frame or a list."""
    if type(table) is np.ndarray:
        return table.take(rows, axis=0)
    if table is None:
        return None
    if isinstance(table, list | tuple):
        return [table[row] for row in rows.tolist()]
    return table.take(rows) if hasattr(table, "iloc") or hasattr(table, "num_rows") else table[rows]


def copy_of(table: Any) -> Any:
    """For an estimator that may write into its input."""
    if isinstance(table, np.ndarray):
        return table.copy(order="K")
    if library_of(table) == "polars":
        return table.clone()
    return table.copy() if hasattr(table, "copy") else table


def _size(table: Any) -> int:
    if issparse(table):
        return 12 * table.nnz
    return 8 * int(np.prod(getattr(table, "shape", None) or len(table)))


@dataclass(frozen=True)
class Step:
    """An unfitted transformer. `key` names it together with all the steps before it."""

    transformer: Any
    key: str


@dataclass(frozen=True)
class _Memory:
    tables: list[Any]
    size: int
    warnings: dict[str, str]


class Data:
    """X is anything that `take` accepts; y is likewise, or None. Neither is ever changed.

    Without `remembers`, for work in which no two fits share a step, nothing is kept. `groups` are for
    estimators that split their training rows.
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        remembers: bool = True,
        groups: Codes | None = None,
        weights: Floats | None = None,
    ) -> None:
        self.X = X.tocsr() if issparse(X) else X
        self.y = y
        self.remembers = remembers
        self.groups = groups
        self.weights = weights
        self._whole: dict[str, Any] = {}
        self._recent: OrderedDict[tuple[str, bytes], _Memory] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Data, (self.X, self.y, self.remembers, self.groups, self.weights)

    def fit(self, estimator: Any, X: Any, rows: Indices) -> Any:
        """A copy of the estimator, fitted on X, which holds these rows."""
        options = self.fit_options(estimator, rows)
        return fitted(estimator, X, take(self.y, rows), take(self.groups, rows), **options)

    def fit_options(self, estimator: Any, rows: Indices) -> dict[str, Floats]:
        """These rows' weights, if there are any and the estimator takes them."""
        if self.weights is None or not takes_weights(estimator):
            return {}
        return {"sample_weight": self.weights[rows]}

    def inputs(self, steps: Sequence[Step], parts: Sequence[Indices], pairwise: bool = False) -> list[Any]:
        """Each part's rows after `steps`, which are fitted on the first part. The caller may write to them."""
        if not steps:
            tables = [take(self.X, rows) for rows in parts]
            return [table[:, parts[0]] for table in tables] if pairwise else tables
        if len(steps) == 1 and getattr(steps[0].transformer, "row_by_row", False):
            if steps[0].key not in self._whole:
                self._whole[steps[0].key] = steps[0].transformer.transform(self.X)
            return [take(self._whole[steps[0].key], rows) for rows in parts]
        if not self.remembers:
            return self._transformed(steps, parts, pairwise)
        key = steps[-1].key, b"".join(hashlib.sha256(rows.tobytes()).digest() for rows in parts)
        known = self._recent.get(key)
        if known is None:
            with recorded_warnings() as heard:
                tables = self._transformed(steps, parts, pairwise)
            known = _Memory(tables, sum(map(_size, tables)), heard)
        hear_again(known.warnings)
        self._remember(key, known)
        return [copy_of(table) for table in known.tables]

    def _transformed(self, steps: Sequence[Step], parts: Sequence[Indices], pairwise: bool) -> list[Any]:
        train, *others = self.inputs(steps[:-1], parts, pairwise)
        step = fresh(steps[-1].transformer)
        y = take(self.y, parts[0])
        with split_by_groups([step], train, y, take(self.groups, parts[0])):
            # As in a Pipeline: a target encoder, for one, treats its own training rows differently.
            joint = hasattr(step, "fit_transform")
            train = step.fit_transform(train, y) if joint else step.fit(train, y).transform(train)
        return [train, *map(step.transform, others)]

    def _remember(self, key: tuple[str, bytes], entry: _Memory) -> None:
        with self._lock:
            recent = self._recent
            recent[key] = entry
            recent.move_to_end(key)
            while len(recent) > _MOST_ENTRIES or (
                len(recent) > 1 and sum(memory.size for memory in recent.values()) > _MOST_BYTES
            ):
                recent.popitem(last=False)

    def forget(self) -> None:
        """Free the transformed rows."""
        self._recent.clear()
        self._whole.clear()
