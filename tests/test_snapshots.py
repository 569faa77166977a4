"""Each verb's JSON and printed output at fixed seeds. They change only on purpose: `make snapshots`."""

import json
import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris, make_blobs, make_classification, make_regression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import foldwise as fw
from foldwise.report.terminal import text_of

FOLDER = Path(__file__).with_name("snapshots")
ROWS = 240

rng = np.random.default_rng(0)
truth = rng.integers(2, size=ROWS)
scores = {
    name: 1 / (1 + np.exp(-(skill * (2 * truth - 1) + rng.normal(size=ROWS))))
    for name, skill in {"old": 0.6, "new": 1.0, "weak": 0.2}.items()
}
labels = {name: (score >= 0.5).astype(int) for name, score in scores.items()}
target = rng.normal(size=ROWS)
fitted = {"old": target + rng.normal(size=ROWS), "new": target + 0.7 * rng.normal(size=ROWS)}
groups, folds, weights = np.arange(ROWS) // 6, np.arange(ROWS) % 5, rng.integers(1, 5, size=ROWS)
site = np.array(["north", "south"])[rng.integers(2, size=ROWS)]
results = {
    name: 0.8 + gain + 0.02 * rng.normal(size=15) for name, gain in {"a": 0, "b": 0.03, "c": 0.01}.items()
}

X, y = make_classification(150, 5, n_informative=3, flip_y=0.1, random_state=0)
X_numbers, y_numbers = make_regression(80, 3, noise=30, random_state=0)
blobs = make_blobs(160, 3, centers=3, random_state=0)[0]
classifiers = {"bayes": GaussianNB(), "knn": fw.Learner(KNeighborsClassifier(), {"n_neighbors": [3, 9]})}
regressors = {"ridge": fw.Learner(Ridge(), {"alpha": [0.1, 30]}), "knn": KNeighborsRegressor(3)}

sentences = [["Ada", "Lovelace", "left", "London"], ["at", "Acme"], ["Paris", "sleeps"]] * 12
tags = [["B-PER", "I-PER", "O", "B-LOC"], ["O", "B-ORG"], ["B-LOC", "O"]] * 12
taggers = {
    name: [[tag if rng.random() > noise else "O" for tag in sentence] for sentence in tags]
    for name, noise in {"a": 0.1, "b": 0.3}.items()
}
documents = [" ".join(rng.choice(words, 20)) for words in (["cat", "dog", "pet"], ["tax", "law", "fee"]) * 15]

CASES = {
    "compare_scores": lambda: fw.compare(truth, scores),
    "compare_labels": lambda: fw.compare(truth, labels, target_error=0.3),
    "compare_numbers": lambda: fw.compare(target, fitted, metric=["rmse", "median_absolute_error", "r2"]),
    "compare_groups": lambda: fw.compare(truth, scores, metric=["roc_auc", "accuracy", "f1"], groups=groups),
    "compare_weights": lambda: fw.compare(truth, labels, weights=weights),
    "compare_gate": lambda: fw.compare(truth, scores, metric="roc_auc", baseline="old", margin=0.02, by=site),
    "compare_costs": lambda: fw.compare(truth, scores, cost="fn=5,fp=1"),
    "compare_bca": lambda: fw.compare(truth, scores, metric=["average_precision", "mcc"], method="bca"),
    "compare_folds": lambda: fw.compare(truth, scores, metric=["accuracy", "roc_auc"], folds=folds),
    "compare_items": lambda: fw.compare(None, scores, better="higher", test="wilcoxon"),
    "compare_taggers": lambda: fw.compare(tags, taggers),
    "select_classes": lambda: fw.select(X, y, classifiers, splits="3x5", jobs=1),
    "select_numbers": lambda: fw.select(X_numbers, y_numbers, regressors, splits=5, jobs=1),
    "select_costs": lambda: fw.select(X, y, classifiers, splits=4, cost="fn=4,fp=1", jobs=1),
    "select_holdout": lambda: fw.select(X, y, classifiers, splits="holdout:0.3", jobs=1),
    "select_loo": lambda: fw.select(X_numbers, y_numbers, regressors, splits="loo", inner=3, jobs=1),
    "select_bootstrap": lambda: fw.select(X, y, classifiers, splits="bootstrap:8", metric="error", jobs=1),
    "select_many_classes": lambda: fw.select(*load_iris(return_X_y=True), ["naive_bayes"], splits=5, jobs=1),
    "select_taggers": lambda: fw.select(sentences, taggers["a"], splits=4, jobs=1),
    "rank_datasets": lambda: fw.rank(results, "higher"),
    "rank_folds": lambda: fw.rank(
        pl.DataFrame({"run": np.arange(15) // 5, "fold": np.arange(15) % 5, **results}), "higher"
    ),
    "plan_stated": lambda: fw.plan(rate=0.9, difference=0.02),
    "plan_pilot": lambda: fw.plan(truth, labels, difference=0.05),
    "diagnose": lambda: fw.diagnose(
        X, y, KNeighborsClassifier(1), remedies="less capacity", rounds=8, jobs=1
    ),
    "learning_curve": lambda: fw.learning_curve(X_numbers, y_numbers, Ridge(), jobs=1),
    "bias_variance": lambda: fw.bias_variance(X_numbers, y_numbers, Ridge(), rounds=10, jobs=1),
    "regularisation_path": lambda: fw.regularisation_path(X_numbers, y_numbers, penalty="l2", jobs=1),
    "select_by_criteria": lambda: fw.select_by_criteria(X_numbers, y_numbers, [LinearRegression()], jobs=1),
    "cluster": lambda: fw.cluster(blobs, "kmeans", clusters=[2, 3, 4], jobs=1),
    "reduce": lambda: fw.reduce(X, jobs=1),
    "density": lambda: fw.density(blobs, "kernel_density", bandwidths=[0.1, 0.3], jobs=1),
    "topics": lambda: fw.topics(documents, topics=[1, 2], splits=3, jobs=1),
    "semisupervised": lambda: fw.semisupervised(
        X, y, "self_training", base="naive_bayes", shares=[0.2, 0.5], splits=4, draws=1, jobs=1
    ),
    "active": lambda: fw.active(X, y, learner="naive_bayes", budget=30, batch=10, splits=4, draws=1, jobs=1),
    "online": lambda: fw.online(X, y, "naive_bayes", refits=3, chunk=5, jobs=1),
    "rollout": lambda: fw.rollout("FrozenLake-v1", {"down": lambda _: 1, "right": lambda _: 2}, episodes=200),
}


def leaves(data, path=""):
    """Every value by its path, so that a snapshot has a line for each and a difference names its place."""
    if isinstance(data, dict) and data:
        return {p: v for key, item in data.items() for p, v in leaves(item, f"{path}/{key}").items()}
    if isinstance(data, list) and not all(isinstance(item, int | float) for item in data):
        return leaves(dict(enumerate(data)), path)
    return {path: data}


def within_rounding(value):
    return pytest.approx(value, rel=1e-6, abs=1e-9) if isinstance(value, float | list) else value


@pytest.mark.parametrize("name", CASES)
def test_the_result_is_as_recorded(name):
    result = CASES[name]()
    text, values = text_of(result, width=100) + "\n", leaves(result.to_dict())
    printed, stored = FOLDER / f"{name}.txt", FOLDER / f"{name}.json"
    if os.environ.get("RECORD_SNAPSHOTS"):
        rounded = json.loads(json.dumps(values), parse_float=lambda number: float(f"{float(number):.8g}"))
        lines = [f"{json.dumps(path)}: {json.dumps(value)}" for path, value in rounded.items()]
        stored.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
        printed.write_text(text, encoding="utf-8")
    recorded = json.loads(stored.read_text(encoding="utf-8"))
    assert values == {path: within_rounding(value) for path, value in recorded.items()}
    assert text == printed.read_text(encoding="utf-8")
