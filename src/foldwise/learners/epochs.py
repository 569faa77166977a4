"""Any learner with `partial_fit`, trained for a set number of passes over the rows."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone, is_classifier

from foldwise.learners.augmented import Wrapper


class EpochByEpoch(Wrapper):
    """One run serves every shorter length, so the error can be read after each epoch."""

    def __init__(self, estimator: Any, epochs: int = 100) -> None:
        self.estimator = estimator
        self.epochs = epochs

    def along(self, lengths: Sequence[int], X: Any, y: Any) -> Iterator[tuple[int, Self]]:
        """This model after each of `lengths` epochs. It goes on training, so read it before asking again."""
        self.estimator_ = model = clone(self.estimator)
        if isinstance(getattr(model, "random_state", None), int):
            # A whole number would restart the shuffle in each epoch.
            model.random_state = np.random.RandomState(model.random_state)
        classes = {"classes": np.unique(y)} if is_classifier(model) else {}
        for epoch in range(1, max(lengths, default=0) + 1):
            model.partial_fit(X, y, **classes)
            if epoch in lengths:
                yield epoch, self

    def fit(self, X: Any, y: Any) -> Self:
        deque(self.along([self.epochs], X, y))
        return self
