"""Where classes are cleanly separated, labels near the boundary are worth more than labels picked at random."""

import numpy as np
from sklearn.linear_model import LogisticRegression

import foldwise as fw

X = np.random.default_rng(0).normal(size=(1_000, 5))
result = fw.active(X, X.sum(axis=1) > 0, learner=LogisticRegression(C=100), batch=10, budget=60)
print(result)

assert result.best == "margin" and result.fields["gains"]["margin"][-1].value > 0.02
result.plot().savefig("active_learning.png")
