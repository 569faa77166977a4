"""When the rule drifts, a learner that keeps updating beats one that is refitted on all the past."""

import numpy as np

import foldwise as fw

rows = 3_000
X = np.random.default_rng(0).normal(size=(rows, 2))
# Three turns of the rule: a single slow one would be a sample of one.
angle = np.linspace(0, 6 * np.pi, rows)
y = X[:, 0] * np.cos(angle) + X[:, 1] * np.sin(angle) > 0

result = fw.online(X, y, "sgd", chunk=10)
print(result)

assert result.tied == ["sgd"]
result.plot().savefig("online_learning.png")
