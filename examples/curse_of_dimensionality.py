"""With more dimensions, the nearest neighbour is hardly nearer than the farthest, and k-NN goes blind."""

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist

import foldwise as fw

rng = np.random.default_rng(0)
dimensions, ratios, errors = [1, 2, 5, 10, 30, 100, 300, 1000], [], []
for width in dimensions:
    X = rng.random((600, width))
    y = X[:, 0] > 0.5  # Only the first feature matters.
    train, test = fw.splits.HoldOut(0.5).make(X, y)[0]
    distances = cdist(X[test], X[train])
    ratios.append(np.mean(distances.min(axis=1) / distances.max(axis=1)))
    errors.append(np.mean(y[train][distances.argmin(axis=1)] != y[test]))
    print(f"{width:5} dimensions: nearest/farthest {ratios[-1]:.2f}, 1-NN error {errors[-1]:.2f}")
assert ratios[0] < 0.01 and ratios[-1] > 0.85 and errors[0] < 0.02 and errors[-1] > 0.4

axes = Figure(layout="constrained").add_subplot(xscale="log", xlabel="dimensions", ylim=(0, 1))
axes.plot(dimensions, ratios, "o-", label="nearest distance / farthest distance")
axes.plot(dimensions, errors, "s-", label="error of the nearest neighbour")
axes.legend()
axes.figure.savefig("curse_of_dimensionality.png")
