"""The number of clusters, chosen on held-out rows: a fit to the training rows always wants one more."""

from sklearn.datasets import make_blobs

import foldwise as fw

X, planted = make_blobs(240, centers=[(0, 0), (7, 0), (3, 6)], random_state=0)
result = fw.cluster(X, clusters=range(1, 7), truth=planted, splits=5)
print(result)

assert result.chosen == {"kmeans": 3, "gaussian_mixture": 3}
assert fw.metrics.adjusted_rand(planted, result.fitted["kmeans"]) > 0.95
result.plot().savefig("clustering.png")
