"""Small learners, compiled, because the study makes tens of millions of fits.

Each takes `roles`, one row per split, and predicts the test rows of every split. Classes are 0 and 1,
and a prediction above one half means class 1.
"""

from functools import partial

import numpy as np
from numba import njit
from scipy.spatial import cKDTree

UNUSED, TRAIN, TEST = 0, 1, 2


def centroid(x, y, roles):
    weights = [(roles == TRAIN) * members for members in (1 - y, y)]
    zero, one = (w @ x / np.maximum(w.sum(axis=1, keepdims=True), 1) for w in weights)
    return (one - zero) @ x.T + (0.5 - (one**2 - zero**2).sum(axis=1, keepdims=True) / 2)


def ridge(x, y, roles, penalty):
    train = (roles == TRAIN).astype(float)
    x = np.column_stack([np.ones(len(x)), x])
    width = x.shape[1]
    gram = (train @ (x[:, :, None] * x[:, None, :]).reshape(len(x), -1)).reshape(-1, width, width)
    gram += np.diag([1e-9] + [penalty] * (width - 1))
    return np.linalg.solve(gram, (train @ (x * y[:, None]))[..., None])[..., 0] @ x.T


def neighbours(x, y, roles, k):
    # So many candidates that k of them are in the training set of practically every split.
    return _mean_of_nearest(cKDTree(x).query(x, min(len(x), 14 + 3 * k))[1], y, roles, k)


@njit(cache=True)
def _mean_of_nearest(nearest, y, roles, k):
    predicted = np.zeros(roles.shape)
    for split, role in enumerate(roles):
        for row in np.flatnonzero(role == TEST):
            total, found = 0.0, 0
            for other in nearest[row]:
                if role[other] == TRAIN:
                    total, found = total + y[other], found + 1
                    if found == k:
                        break
            predicted[split, row] = total / max(found, 1)
    return predicted


def tree(x, y, roles, depth):
    return _grow(np.ascontiguousarray(x.T), np.argsort(x.T, axis=1), y, roles, depth)


@njit(cache=True, error_model="numpy")
def _grow(columns, orders, y, roles, depth):
    """A least-squares tree, one level at a time; on two classes that is the Gini tree."""
    predicted = np.zeros(roles.shape)
    for split, role in enumerate(roles):
        node, train = np.zeros(len(y), np.int64), role == TRAIN
        for level in range(depth + 1):
            count, total = np.zeros(1 << level), np.zeros(1 << level)
            for row in range(len(y)):
                count[node[row]] += train[row]
                total[node[row]] += train[row] * y[row]
            if level == depth:
                predicted[split] = (total / count)[node]
                break
            best, cut = total**2 / count + 1e-9, np.full(1 << level, np.inf)
            feature = np.zeros(1 << level, np.int64)
            for column, order in enumerate(orders):
                seen, left = np.zeros(1 << level), np.zeros(1 << level)
                for row in order:
                    if train[row]:
                        at = node[row]
                        n, m = seen[at], count[at] - seen[at]
                        gain = left[at] ** 2 * m + (total[at] - left[at]) ** 2 * n
                        if gain > best[at] * n * m and n > 0:
                            best[at], feature[at], cut[at] = gain / (n * m), column, columns[column, row]
                        seen[at] += 1
                        left[at] += y[row]
            for row in range(len(y)):
                node[row] = 2 * node[row] + (columns[feature[node[row]], row] >= cut[node[row]])
    return predicted


LEARNERS = {
    "centroid": centroid,
    "least squares": partial(ridge, penalty=1e-9),
    "ridge": partial(ridge, penalty=10.0),
    "1-NN": partial(neighbours, k=1),
    "5-NN": partial(neighbours, k=5),
    "stump": partial(tree, depth=1),
    "tree": partial(tree, depth=4),
}


@njit(cache=True, error_model="numpy")
def _mean_over_test_rows(values, roles):
    means = np.empty(len(roles))
    for split, role in enumerate(roles):
        total, count = 0.0, 0
        for row in range(len(role)):
            total += values[split, row] * (role[row] == TEST)
            count += role[row] == TEST
        means[split] = total / count
    return means


@njit(cache=True, error_model="numpy")
def _auc(predicted, y, roles):
    areas = np.empty(len(roles))
    for split, role in enumerate(roles):
        positives = predicted[split][(role == TEST) & (y == 1)]
        negatives = predicted[split][(role == TEST) & (y == 0)]
        twice_won = 0
        for high in positives:
            for low in negatives:
                twice_won += (high > low) + (high >= low)
        areas[split] = twice_won / (2.0 * len(positives) * len(negatives))
    return areas


def row_values(metric, predicted, y):
    return (predicted - y) ** 2 if metric == "MSE" else (predicted > 0.5) == (y == 1)


def split_scores(metric, predicted, y, roles):
    if metric == "AUC":
        return _auc(predicted, y, roles)
    return _mean_over_test_rows(row_values(metric, predicted, y), roles)
