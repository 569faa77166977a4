"""python -m benchmarks.diagnosis [verdicts | closed-forms | bounds] [--seeds N]: does the theory hold up?"""

import argparse
from collections import Counter
from itertools import product

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import foldwise as fw


def noisy_classes(rng, rows):
    X = rng.normal(size=(rows, 5))
    return X, (X[:, 0] + X[:, 1] > 0) ^ (rng.random(rows) < 0.2)


def sine_wave(rng, rows):
    X = rng.uniform(0, 2 * np.pi, (rows, 1))
    return X, np.sin(X[:, 0]) + rng.normal(0, 0.3, rows)


def linear(rng, rows):
    X = rng.normal(size=(rows, 5))
    return X, X @ [1.5, -1, 0.5, 0.25, 0] + rng.normal(size=rows)


def logistic(rng, rows):
    X = rng.normal(size=(rows, 5))
    return X, X @ [1.5, -1, 0.5, 0.25, 0] + rng.logistic(size=rows) > 0


SCENARIOS = {
    "unpruned tree, 20% of labels flipped": (
        DecisionTreeClassifier(random_state=0),
        noisy_classes,
        300,
        "over-fit",
    ),
    "unpruned tree, noisy sine wave": (DecisionTreeRegressor(random_state=0), sine_wave, 200, "over-fit"),
    "line, sine wave": (LinearRegression(), sine_wave, 200, "under-fit"),
    "least squares, linear truth": (LinearRegression(), linear, 1000, "neither"),
    "logistic regression, logistic truth": (LogisticRegression(), logistic, 1000, "neither"),
}


def verdict(scenario, seed):
    """The diagnosis, and whether its first remedy lowers the error on 20,000 fresh rows."""
    learner, draw, rows, _ = SCENARIOS[scenario]
    rng = np.random.default_rng(seed)
    (X, y), fresh = draw(rng, rows), draw(rng, 20_000)
    result = fw.diagnose(X, y, learner, seed=seed)
    before, after = (model.fit(X, y).score(*fresh) for model in (learner, result.remedies[0].estimator))
    return result.diagnosis, after > before


def verdicts(seeds):
    print(
        "| Learner and data | Rows | Right verdict | Given | First remedy helps on fresh rows |\n|---|---|---|---|---|"
    )
    for scenario, (_, _, rows, right) in SCENARIOS.items():
        said, helped = zip(*(verdict(scenario, seed) for seed in range(seeds)), strict=True)
        given = ", ".join(f"{name} {count}" for name, count in Counter(said).most_common())
        print(
            f"| {scenario} | {rows:,} | {right} | {given} | {'' if right == 'neither' else sum(helped)} |",
            flush=True,
        )


def closed_form(name, rounds, seed=0):
    """Fresh noise on fixed inputs in every round. Both learners are linear in y, as S·y, so the bias is
    S·f − f and the variance σ²·|S|²: σ²/k for k-NN, and σ²·x(XᵀX)⁻¹xᵀ for least squares."""
    rng, noise = np.random.default_rng(seed), 0.5
    train, test = np.sort(rng.uniform(0, 3, 40)), rng.uniform(0, 3, 1500)
    if name == "least squares":
        learner = LinearRegression()
        smoother = np.vander(test, 2) @ np.linalg.pinv(np.vander(train, 2))
    else:
        learner = KNeighborsRegressor(12)
        smoother = (np.abs(test[:, None] - train).argsort(axis=1).argsort(axis=1) < 12) / 12
    x = np.concatenate([test, np.tile(train, rounds)])
    truth = np.sin(2 * x)
    splits = [(1500 + 40 * round_ + np.arange(40), np.arange(1500)) for round_ in range(rounds)]
    found = fw.bias_variance(
        x[:, None], truth + rng.normal(0, noise, len(x)), learner, splits=splits, truth=truth
    )
    exact = {
        "bias": np.mean((smoother @ np.sin(2 * train) - truth[:1500]) ** 2),
        "variance": noise**2 * np.mean((smoother**2).sum(axis=1)),
        "noise": noise**2,
    }
    return found, exact | {"loss": sum(exact.values())}


def closed_forms(_seeds):
    print("| Learner | Part | Closed form | Measured | 95% interval |\n|---|---|---|---|---|")
    for name in ("least squares", "12 nearest neighbours"):
        found, exact = closed_form(name, 1000)
        for part, value in exact.items():
            got = found.intervals[part]
            print(f"| {name} | {part} | {value:.4f} | {got.value:.4f} | {got.low:.4f} to {got.high:.4f} |")


def bounds(_seeds):
    """Independent candidates of risk ½ are the hardest case for the bound."""
    rng, trials = np.random.default_rng(0), 20_000
    print("| Candidates | Rows | δ | Bound broken | Broken if the choice is ignored |\n|---|---|---|---|---|")
    for (candidates, rows), delta in product([(1, 100), (50, 100), (500, 2000)], [0.05, 0.2]):
        lowest = rng.binomial(rows, 0.5, (trials, candidates)).min(axis=1) / rows
        broken = [
            np.mean(lowest + fw.theory.generalisation_gap(rows, d, delta) < 0.5) for d in (candidates, 1)
        ]
        print(f"| {candidates} | {rows:,} | {delta:.0%} | {broken[0]:.1%} | {broken[1]:.1%} |")


if __name__ == "__main__":
    studies = {"verdicts": verdicts, "closed-forms": closed_forms, "bounds": bounds}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", choices=studies)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    for study in [options.study] if options.study else studies:
        studies[study](options.seeds)
