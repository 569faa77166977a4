"""Checks of a loaded model's trees. scikit-learn follows their indices unchecked, so a bad one would crash."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from foldwise.core.arrays import Array


def _within(indices: Array, stop: int) -> bool:
    return bool(((indices >= 0) & (indices < stop)).all())


def _branches_are_sound(is_leaf: Array, left: Array, right: Array, feature: Array, features: int) -> bool:
    """Children come after their parent, so that every descent ends."""
    branches = np.flatnonzero(~is_leaf)
    children = np.stack([left[branches], right[branches]])
    descends = len(is_leaf) > 0 and _within(children, len(is_leaf)) and bool((children > branches).all())
    return descends and _within(feature[branches], features)


def _decision_tree(tree: Any, features: int) -> bool:
    if tree.node_count != tree.capacity:
        return False
    left = tree.children_left
    return _branches_are_sound(left == -1, left, tree.children_right, tree.feature, features)


def _boosted_tree(tree: Any, features: int) -> bool:
    nodes = tree.nodes
    is_leaf = nodes["is_leaf"] != 0
    category_sets = nodes["bitset_idx"][(nodes["is_categorical"] != 0) & ~is_leaf]
    has_sets = _within(category_sets, len(tree.raw_left_cat_bitsets))
    return has_sets and _branches_are_sound(
        is_leaf, nodes["left"], nodes["right"], nodes["feature_idx"], features
    )


def _neighbour_tree(tree: Any, _features: int) -> bool:
    points, order, nodes, _ = tree.get_arrays()
    branches = np.flatnonzero(nodes["is_leaf"] == 0)
    spans = np.stack([nodes["idx_start"], nodes["idx_end"]])
    return (
        _within(order, len(points))
        and _within(spans, len(order) + 1)
        and _within(2 * branches + 2, len(nodes))
    )


_CHECKS = {
    "Tree": _decision_tree,
    "TreePredictor": _boosted_tree,
    "KDTree": _neighbour_tree,
    "BallTree": _neighbour_tree,
}


def check_trees(estimator: Any) -> None:
    """Raises ValueError if a tree anywhere inside points outside its nodes, or its owner's features."""
    waiting = [(estimator, 0)]
    seen = set()
    while waiting:
        value, features = waiting.pop()
        if id(value) in seen or isinstance(value, type):
            continue
        seen.add(id(value))
        check = _CHECKS.get(type(value).__name__) if type(value).__module__.startswith("sklearn.") else None
        if check and not check(value, features):
            raise ValueError("one of its trees is damaged")
        state = getattr(value, "__dict__", {})
        # Boosting's trees see the columns after its own preprocessing.
        features = state.get("_n_features", state.get("n_features_in_", features))
        waiting += [(inner, features) for inner in _contents(value)]


def _contents(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.flat if value.dtype == object else ()
    if isinstance(value, list | tuple):
        return value
    return (value if isinstance(value, Mapping) else getattr(value, "__dict__", {})).values()
