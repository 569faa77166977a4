"""Tagging, clustering and the other studies beyond tables."""

import contextlib
import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import metrics as sk
from sklearn.cluster import KMeans
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KernelDensity

import foldwise as fw
from benchmarks.recovery import blobs, corpus, low_rank
from benchmarks.speed import Case, close
from foldwise.cli.app import main


def sentences(tokens, models=1):
    """Well-formed true tags, and noisy copies. Each tag is a string of its own, as when read from a file."""
    rng = np.random.default_rng(0)
    kinds = np.array(["", "PER", "LOC", "ORG", "MISC"])
    lengths = rng.integers(1, 4, tokens)
    kind = np.repeat(rng.choice(5, tokens, p=[0.8, 0.05, 0.05, 0.05, 0.05]), lengths)[:tokens]
    cuts = np.cumsum(rng.integers(5, 36, tokens // 5))
    cuts, opens = cuts[cuts < tokens], np.zeros(tokens, bool)
    starts = np.cumsum(lengths)
    opens[[0, *cuts, *starts[starts < tokens]]] = True
    truth = np.where(kind == 0, "O", np.char.add(np.where(opens, "B-", "I-"), kinds[kind]))
    noisy = [np.where(rng.random(tokens) < 0.05, rng.permutation(truth), truth) for _ in range(models)]
    return [[part.tolist() for part in np.split(tags, cuts)] for tags in (truth, *noisy)]


def spans(tokens, name="f1", strict=False):
    from seqeval import metrics, scheme

    truth, tags = sentences(tokens)
    ours = getattr(fw.metrics, "token_accuracy" if name == "accuracy" else f"span_{name}")
    options = ({"scheme": "IOB2"}, {"mode": "strict", "scheme": scheme.IOB2}) if strict else ({}, {})
    return {
        "foldwise": partial(ours, truth, tags, **options[0]),
        "seqeval": partial(getattr(metrics, f"{name}_score"), truth, tags, **options[1]),
    }


def paired_interval(tokens, **options):
    from seqeval.metrics import f1_score

    truth, a, b = sentences(tokens, 2)

    def compare():
        return fw.compare(truth, {"a": a, "b": b}, resamples=1000, **options).models["a"]["span_f1"].value

    return {"foldwise": compare, "one seqeval call": partial(f1_score, truth, a)}


def conll_command(tokens):
    from seqeval.metrics import f1_score

    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, "tags.conll")
    lines = (
        "".join(f"word {t} {p}\n" for t, p in zip(*pair, strict=True))
        for pair in zip(*sentences(tokens), strict=True)
    )
    path.write_text("\n".join(lines))

    def ours(_keep=folder):
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
            main(["compare", str(path)])
        return out.getvalue()

    def theirs(_keep=folder):
        rows = [[line.split() for line in part.splitlines()] for part in path.read_text().split("\n\n")]
        return f1_score(*([[cells[column] for cells in row] for row in rows] for column in (1, 2)))

    return {"foldwise": ours, "reading, then seqeval without an interval": theirs}


def agreement(ours, theirs, rows, clusters=10):
    rng = np.random.default_rng(0)
    truth = rng.integers(clusters, size=rows)
    found = np.where(rng.random(rows) < 0.3, rng.integers(clusters, size=rows), truth)
    return {"foldwise": partial(ours, truth, found), "scikit-learn": partial(theirs, truth, found)}


def silhouette(rows, columns=10):
    rng = np.random.default_rng(0)
    labels = rng.integers(5, size=rows)
    X = rng.normal(size=(rows, columns)) + labels[:, None]
    return {
        "foldwise": partial(fw.metrics.silhouette, X, labels),
        "scikit-learn": partial(sk.silhouette_score, X, labels),
    }


def bandwidth(rows):
    X, grid = blobs(np.random.default_rng(0), 3, rows, 3), [0.2, 0.35, 0.6, 1.0, 1.7]
    options = {"bandwidths": grid, "scale": False, "splits": KFold(5), "jobs": 1}
    search = GridSearchCV(KernelDensity(), {"bandwidth": grid}, cv=KFold(5))
    return {
        "foldwise": lambda: fw.density(X, "kernel_density", **options).chosen["kernel_density"],
        "GridSearchCV": lambda: search.fit(X).best_params_["bandwidth"],
    }


def clusters(rows):
    X, folds = blobs(np.random.default_rng(0), 3, rows), KFold(5)

    def by_hand():
        scores = {k: [] for k in range(2, 7)}
        for k, own in scores.items():
            KMeans(k, n_init=3).fit(X)
            for train, test in folds.split(X):
                found = KMeans(k, n_init=3).fit(X[train]).predict(X[test])
                alone = KMeans(k, n_init=3).fit_predict(X[test])
                own.append((sk.silhouette_score(X[test], found), sk.adjusted_rand_score(found, alone)))
        return max(scores, key=lambda k: np.mean(scores[k], axis=0)[0])

    options = {"clusters": range(2, 7), "scale": False, "splits": folds, "jobs": 1}
    return {
        "foldwise": lambda: fw.cluster(X, "kmeans", **options).chosen["kmeans"],
        "a scikit-learn loop": by_hand,
    }


def alone(study, make, *arguments, **options):
    return lambda: {
        "foldwise": partial(getattr(fw, study), *make(np.random.default_rng(0)), *arguments, **options)
    }


def classes(rng, rows):
    y = rng.integers(2, size=rows)
    return rng.normal(size=(rows, 5)) + y[:, None], y


def cases():
    for tokens in (100, 100_000, 1_000_000):
        headline = tokens == 1_000_000
        yield Case(f"span_f1, {tokens:,} tokens", partial(spans, tokens), {"seqeval": 10} if headline else {})
        title = f"compare two taggers by span_f1, 1,000 replicates, {tokens:,} tokens"
        if tokens > 100:
            targets = {"one seqeval call": 1} if headline else {}
            yield Case(title, partial(paired_interval, tokens, metric="span_f1"), targets)
            yield Case(
                f"foldwise compare, {tokens:,} tokens of CoNLL",
                partial(conll_command, tokens),
                agree=lambda text, f1: f"{f1:.4f}" in text,
            )
    yield Case(
        "compare two taggers by all four metrics, 1,000,000 tokens", partial(paired_interval, 1_000_000)
    )
    yield Case("span_f1, strict IOB2, 100,000 tokens", partial(spans, 100_000, strict=True))
    for name in ("precision", "recall", "accuracy"):
        yield Case(f"{name} of tags, 100,000 tokens", partial(spans, 100_000, name))
    for name, theirs in (("adjusted_rand", sk.adjusted_rand_score), ("nmi", sk.normalized_mutual_info_score)):
        ours = getattr(fw.metrics, name)
        for rows in (100, 100_000, 1_000_000):
            yield Case(f"{name}, {rows:,} rows", partial(agreement, ours, theirs, rows))
        yield Case(
            f"{name}, 100,000 rows in 10,000 clusters", partial(agreement, ours, theirs, 100_000, 10_000)
        )
    for rows, columns in ((100, 10), (2_000, 10), (20_000, 10), (5_000, 300)):
        yield Case(
            f"silhouette, {rows:,} rows of {columns} columns", partial(silhouette, rows, columns), agree=close
        )
    for rows in (100, 1_000, 10_000):
        yield Case(f"cluster, {rows:,} rows", partial(clusters, rows))
        yield Case(f"density, {rows // 2:,} rows", partial(bandwidth, rows // 2))
        yield Case(f"reduce, {rows:,} rows", alone("reduce", lambda rng, rows=rows: [low_rank(rng, 3, rows)]))
    for study in ("semisupervised", "active", "online"):
        yield Case(f"{study}, 1,000 rows", alone(study, partial(classes, rows=1_000)), warm_up=False)
    yield Case(
        "topics, 150 documents",
        alone("topics", lambda rng: [corpus(rng, 3)], topics=range(1, 5)),
        warm_up=False,
    )
    yield Case(
        "rollout, FrozenLake, 10 training runs",
        alone("rollout", lambda rng: ["FrozenLake-v1"]),
        warm_up=False,
    )
