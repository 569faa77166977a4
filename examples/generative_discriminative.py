"""Naive Bayes (generative) learns from fewer rows; logistic regression (discriminative) ends up better.

Most features are independent, as naive Bayes assumes. A few share their noise, which it cannot exploit.
"""

import numpy as np
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import foldwise as fw

rng = np.random.default_rng(0)
y = rng.integers(2, size=4000)
X = rng.normal(size=(4000, 40)) + 0.35 * y[:, None]
X[:, :4] += 2 * rng.normal(size=(4000, 1))
X[:, :2] -= 1.0 * y[:, None]

learners = {"naive Bayes": GaussianNB(), "logistic regression": LogisticRegression(C=1e4, max_iter=500)}
axes = Figure(layout="constrained").add_subplot(xscale="log", xlabel="training rows", ylabel="error rate")
errors = {}
for name, learner in learners.items():
    curve = fw.learning_curve(X, y, learner, sizes=[100, 150, 200, 400, 800], splits="kfold:10")
    errors[name], low, high = np.transpose([(e.value, e.low, e.high) for e in curve.validation])
    print(
        f"{name:20} {errors[name][0]:.3f} with {curve.sizes[0]} rows, {errors[name][-1]:.3f} with {curve.sizes[-1]}"
    )
    axes.plot(curve.sizes, errors[name], "o-", label=name)
    axes.fill_between(curve.sizes, low, high, alpha=0.15)
lead = errors["logistic regression"] - errors["naive Bayes"]
assert lead[0] > 0 > lead[-1]
axes.legend()
axes.figure.savefig("generative_discriminative.png")
