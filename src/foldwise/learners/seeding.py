"""Makes an estimator repeatable: a seed for whatever draws, and one thread."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.multiclass import type_of_target

from foldwise.core.inputs import library_of
from foldwise.learners.boosters import booster_library, booster_settings


def make_repeatable(part: Any, seed: int) -> None:
    """Give an estimator or a splitter one thread, and the seed if it has none."""
    if booster_library(part):
        part.set_params(**booster_settings(part, seed))
        return
    if not hasattr(part, "get_params"):
        if getattr(part, "random_state", 0) is None and getattr(part, "shuffle", True):
            part.random_state = seed
        return
    own = part.get_params()
    changes: dict[str, Any] = {}
    if own.get("random_state", 0) is None and _may_draw(part):
        changes["random_state"] = seed
    # Outside scikit-learn, None tends to mean every core.
    if "n_jobs" in own and (own["n_jobs"] is not None or library_of(part) != "sklearn"):
        changes["n_jobs"] = 1
    # From scikit-learn 1.9, a target encoder shuffles its folds but takes no seed.
    if isinstance(part, TargetEncoder) and isinstance(part.cv, Integral):
        is_seedless = own.get("random_state", "deprecated") == "deprecated"
        if is_seedless and own.get("shuffle", True):
            changes["cv"] = ShuffledFolds(int(part.cv), part.target_type != "continuous", seed)
    if changes:
        part.set_params(**changes)


@dataclass(frozen=True)
class ShuffledFolds:
    """Seeded folds, which are stratified if the target turns out to hold classes. Saved models name this class."""

    folds: int
    may_stratify: bool
    seed: int

    def get_n_splits(self, *_data: Any) -> int:
        return self.folds

    def split(self, X: Any, y: Any, *_groups: Any) -> Any:
        stratifies = self.may_stratify and type_of_target(y) != "continuous"
        splitter = StratifiedKFold if stratifies else KFold
        return splitter(self.folds, shuffle=True, random_state=self.seed).split(X, y)


def _may_draw(estimator: Any) -> bool:
    """A seeded dummy builds a generator for each prediction, even under a strategy that never draws."""
    return type(estimator).__module__ != "sklearn.dummy" or estimator.strategy in ("stratified", "uniform")
