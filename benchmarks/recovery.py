"""python -m benchmarks.recovery [PART ...]: is planted structure found, and do the intervals beyond tables cover?"""

import argparse
from collections import Counter

import numpy as np
from sklearn.base import BaseEstimator

import foldwise as fw


def blobs(rng, clusters, rows=300, columns=5):
    """Round clusters of unit spread whose centres are 6 apart, in a random orientation."""
    centres = 6 / np.sqrt(2) * np.linalg.qr(rng.normal(size=(columns, columns)))[0][:clusters]
    return centres[rng.integers(clusters, size=rows)] + rng.normal(size=(rows, columns))


def low_rank(rng, rank, rows=200, columns=20, noise=0.5):
    signal = rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, columns))
    return signal + noise * rng.normal(size=(rows, columns))


def corpus(rng, topics, documents=150, words=100, length=80):
    mixtures = rng.dirichlet(np.full(topics, 0.3), documents) @ rng.dirichlet(np.full(words, 0.1), topics)
    return rng.multinomial(length, mixtures / mixtures.sum(1, keepdims=True))


def tagged(rng, sentences, accuracies, length=10):
    """True tags, and each model's. A sentence has a difficulty, so its tokens go wrong together."""
    truth = np.where(rng.random((sentences, length)) < 0.1, "B-X", "O")
    ease = rng.beta(1, 1, (sentences, 1))
    other = np.where(truth == "O", "B-X", "O")
    return truth, [np.where(rng.random(truth.shape) < 2 * ease * (1 - a), other, truth) for a in accuracies]


class Echo(BaseEstimator):
    """An online learner whose predictions are planted in a column."""

    def __init__(self, column=0):
        self.column = column

    def partial_fit(self, X, y, classes=None):
        return self

    def predict(self, X):
        return X[:, self.column].astype(int)


def spells(rng, rows, length):
    """Errors at 35% in bad spells and 5% in good ones, 20% in all; a spell lasts `length` rows on average."""
    bad = (rng.integers(2) + np.cumsum(rng.random(rows) < 1 / length)) % 2
    return rng.random(rows) < np.where(bad, 0.35, 0.05)


def sizes(scale):
    print("| Choice | Planted | Found | Otherwise |\n|---|---|---|---|")
    mixture = {"learners": "gaussian_mixture", "clusters": range(1, 8)}
    studies = [
        ("k-means, by silhouette", blobs, (2, 3, 5), 10, lambda X: fw.cluster(X, "kmeans")),
        (
            "Gaussian mixture, by held-out likelihood",
            blobs,
            (1, 3, 5),
            10,
            lambda X: fw.cluster(X, **mixture),
        ),
        ("PCA, by reconstruction error", low_rank, (1, 3, 6), 40, fw.reduce),
        ("LDA, by perplexity", corpus, (2, 3, 5), 6, lambda X: fw.topics(X, topics=range(1, 8))),
    ]
    for title, make, planted, trials, study in studies:
        for size in planted:
            rngs = [np.random.default_rng([size, trial]) for trial in range(max(round(trials * scale), 1))]
            found = Counter(next(iter(study(make(rng, size)).chosen.values())) for rng in rngs)
            misses = ", ".join(
                f"{other} ({count}×)" for other, count in sorted(found.items()) if other != size
            )
            print(f"| {title} | {size} | {found[size]} of {len(rngs)} | {misses} |", flush=True)


def intervals(scale):
    print("| Interval (95%) | Covers | False alarms between equals | Trials |\n|---|---|---|---|")

    def row(title, trials, trial):
        trials = max(round(trials * scale), 1)
        covered, alarms = np.mean(
            [trial(np.random.default_rng(seed), seed) for seed in range(trials)], axis=0
        )
        print(
            f"| {title} | {covered:.1%} | {'' if np.isnan(alarms) else f'{alarms:.1%}'} | {trials} |",
            flush=True,
        )

    def judged(standings, value):
        estimate = standings.models["a"][standings.metric]
        return estimate.low <= value <= estimate.high, standings.pairs[0].test.p < 0.05

    def spans(sentences):
        def trial(rng, seed):
            truth, (a, b) = tagged(rng, sentences, (0.95, 0.95))
            result = fw.compare(truth, {"a": a, "b": b}, metric="span_f1", resamples=500, seed=seed)
            return judged(result.standings, 2 * 0.095 / (0.1 + 0.095 + 0.045))

        return trial

    def stream(length, **options):
        def trial(rng, seed):
            y = rng.integers(2, size=5_000)
            X = np.column_stack([y ^ spells(rng, len(y), length) for _ in range(2)])
            learners = {"a": Echo(0), "b": Echo(1)}
            result = fw.online(X, y, learners, chunk=5_000, refits=0, resamples=500, seed=seed, **options)
            return judged(result.standings, 0.8)

        return trial

    def lake(discount):
        def trial(rng, seed):
            options = {"episodes": 100, "discount": discount, "resamples": 20, "seed": seed}
            result = fw.rollout("FrozenLake-v1", "policy_iteration", **options)
            measured = result.standings.models["policy_iteration"]["mean_return"]
            return measured.low <= result.fields["computed_return"][
                "policy_iteration"
            ] <= measured.high, np.nan

        return trial

    for sentences in (30, 300):
        row(f"span F1, {sentences} sentences", 1000, spans(sentences))
    for length in (2, 20, 100, 500):
        row(f"online accuracy, 5,000 rows, errors in spells of {length}", 400, stream(length))
    row("spells of 100, with rows taken as independent", 200, stream(100, block=1))
    for discount in (1.0, 0.95):
        row(f"FrozenLake's computed return, 100 episodes, discount {discount:g}", 300, lake(discount))


def main():
    parts = {"sizes": sizes, "intervals": intervals}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="sizes, intervals")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of trials")
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.scale)
        print()


if __name__ == "__main__":
    main()
