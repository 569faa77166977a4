"""Averaged over all target functions, every learner errs on half of the rows that it has not seen."""

from itertools import product

import numpy as np

points = np.array(list(product([0, 1], repeat=3)))
seen, unseen = np.array([0, 1, 2, 4, 7]), np.array([3, 5, 6])
nearest = np.abs(points[unseen, None] - points[seen]).sum(axis=2).argmin(axis=1)

learners = {
    "nearest neighbour": lambda labels: labels[nearest],
    "its opposite": lambda labels: 1 - labels[nearest],
    "majority": lambda labels: np.full(len(unseen), labels.mean() > 0.5),
    "always 0": lambda labels: np.zeros(len(unseen)),
}
every_function = np.array(list(product([0, 1], repeat=len(points))))
simple_functions = np.vstack([points.T, 1 - points.T])  # those that copy or negate one input


def mean_error(learner, functions):
    return np.mean([learner(truth[seen]) != truth[unseen] for truth in functions])


print(f"{'error on unseen rows':20} {'all 256 functions':>18} {'6 simple ones':>14}")
for name, learner in learners.items():
    print(
        f"{name:20} {mean_error(learner, every_function):18.3f} {mean_error(learner, simple_functions):14.3f}"
    )
    assert mean_error(learner, every_function) == 0.5
print("A learner can win only on some functions, and pays for it on the others.")
