"""Unlabelled rows help when the classes follow the shape of the data, and only a learner that uses that shape."""

from sklearn.datasets import make_moons

import foldwise as fw

X, y = make_moons(200, noise=0.06, random_state=0)
result = fw.semisupervised(X, y, shares=[0.05, 0.1, 0.3])
print(result)

assert result.tied == ["label_spreading"]
result.plot().savefig("semi_supervised.png")
