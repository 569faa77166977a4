"""python -m benchmarks.selection_bias [--trials N]: does `select` resist leaks and the winner's luck?"""

import argparse

import numpy as np
from scipy.special import ndtr
from sklearn.base import BaseEstimator, ClassifierMixin

import foldwise as fw


class OneFeature(ClassifierMixin, BaseEstimator):
    """The nearer class mean along one column."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        low, high = (X[y == label, self.column].mean() for label in self.classes_)
        self.cut_, self.sign_ = (low + high) / 2, np.sign(high - low)
        return self

    def decision_function(self, X):
        return self.sign_ * (X[:, self.column] - self.cut_)

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)


def best_of_equals(seed, shift, metric="accuracy", learners=50, splits=None):
    """The winner's score, its corrected score, the final model's exact score, and whether the interval holds it.

    `shift` separates the classes in every column; a pair makes the learners unequal, from one to the other.
    """
    random = np.random.default_rng(seed)
    y = np.arange(100) % 2
    shifts = np.linspace(*np.broadcast_to(shift, 2), learners)
    X = random.normal(size=(100, learners)) + shifts * y[:, None]
    equals = {str(column): OneFeature(column) for column in range(learners)}
    result = fw.select(X, y, equals, metric=metric, splits=splits, seed=seed, jobs=1)
    shift = shifts[int(result.best)]
    cut, sign = result.model.estimator.cut_, result.model.estimator.sign_
    accuracy = (ndtr(sign * cut) + ndtr(sign * (shift - cut))) / 2
    truth = accuracy if metric == "accuracy" else ndtr(sign * shift / np.sqrt(2))
    covered = result.corrected.low <= truth <= result.corrected.high
    return result.standings.value(result.best), result.corrected.value, truth, covered


def random_group_labels(seed, grouped, learners=("logistic", "tree", "knn", "naive_bayes"), splits="3x5"):
    """Each learner's AUC when 40 groups of 5 similar rows have a label that was drawn at random."""
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(40), 5)
    X = random.normal(size=(40, 5))[groups] + random.normal(0, 0.1, (200, 5))
    y = random.permutation(np.arange(40) % 2)[groups]
    result = fw.select(
        X, y, learners, groups=groups if grouped else None, splits=splits, inner=3, seed=seed, jobs=1
    )
    return {name: row["roc_auc"] for name, row in result.standings.models.items()}


def _mean(values):
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=60)
    trials = parser.parse_args().trials
    print(
        "| Metric | Class shift | Truth | Winner's score − truth | Corrected − truth | Covered |\n|---|---|---|---|---|---|"
    )
    for metric, shift in (("accuracy", 0), ("accuracy", 1), ("roc_auc", 0), ("accuracy", (0, 1.2))):
        runs = [best_of_equals(seed, shift, metric, splits="3x5") for seed in range(trials)]
        naive, corrected, truth, covered = np.array(runs).T
        shifts = " to ".join(map(str, np.atleast_1d(shift)))
        errors = f"{_mean(naive - truth)} | {_mean(corrected - truth)}"
        print(
            f"| {metric} | {shifts} | {truth.mean():.3f} | {errors} | {covered.sum():.0f} of {trials} |",
            flush=True,
        )
    print(
        "\n| Learner | AUC without groups | AUC with groups | Intervals above 0.5, with groups |\n|---|---|---|---|"
    )
    leaky = [random_group_labels(seed, False) for seed in range(max(trials // 20, 2))]
    honest = [random_group_labels(seed, True) for seed in range(max(trials * 2 // 5, 2))]
    for name in honest[0]:
        without, with_groups = (_mean([run[name].value for run in runs]) for runs in (leaky, honest))
        print(
            f"| {name} | {without} | {with_groups} | {sum(run[name].low > 0.5 for run in honest)} of {len(honest)} |"
        )


if __name__ == "__main__":
    main()
