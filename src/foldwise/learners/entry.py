"""What the catalogue lists, and what its entries may know about the data."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.learners.learner import Learner

if TYPE_CHECKING:
    from foldwise.learners.schema import Schema

BLEND_MEMBERS = {
    "classification": ("logistic", "forest", "boosting"),
    "regression": ("ridge", "forest", "boosting"),
}


@dataclass
class Problem:
    """What an entry may look at to size its model and its grid.

    `keep` is as for `infer_schema`, and `group_columns` are no features.
    """

    X: Any
    y: Any
    task: str
    keep: Collection[str] = ()
    group_columns: Collection[str] = ()
    fewest_training_rows: int | None = None

    @cached_property
    def schema(self) -> "Schema":
        from foldwise.learners.schema import infer_schema

        return infer_schema(self.X, self.keep, self.group_columns)

    @cached_property
    def schema_json(self) -> str:
        return self.schema.to_json()

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def target_scale(self) -> float:
        """The power of ten nearest to a numeric target's spread."""
        return float(10 ** np.round(np.log10(np.std(self.y) or 1.0)))


@dataclass(frozen=True)
class Entry:
    """A learner in the catalogue. Pass it to `register` to use it by name.

    Args:
        name: What `learners=` and `--learners` call it.
        summary: One line for `foldwise learners`.
        makers: For "classification", "regression" or both, a function from a `Problem` to a `Learner`.
        traits: Any of "generative", "discriminative", "probabilistic", "linear", "parametric" and "online".

    >>> from sklearn.linear_model import HuberRegressor
    >>> from foldwise.learners.catalogue import Entry
    >>> entry = Entry("huber", "Robust regression", {"regression": lambda _: fw.Learner(HuberRegressor())})
    >>> list(entry.makers)
    ['regression']
    """

    name: str
    summary: str
    makers: Mapping[str, Callable[[Problem], Learner]]
    traits: tuple[str, ...] = ()
