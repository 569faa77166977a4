import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics as sk

import foldwise as fw
from foldwise.metrics.perplexity import halves, perplexity
from foldwise.metrics.reconstruction import iterated_error, linear_error


@given(st.lists(st.tuples(st.integers(0, 4), st.sampled_from("abc")), min_size=1, max_size=25))
def test_agreement_is_scikit_learns(pairs):
    truth, found = map(list, zip(*pairs, strict=True))
    assert fw.metrics.adjusted_rand(truth, found) == pytest.approx(sk.adjusted_rand_score(truth, found))
    for mean in ("arithmetic", "geometric", "min", "max"):
        theirs = sk.normalized_mutual_info_score(truth, found, average_method=mean)
        assert fw.metrics.nmi(truth, found, mean=mean) == pytest.approx(theirs, abs=1e-12)


@pytest.mark.parametrize("clusters", [2, 100_000])
def test_agreement_on_many_rows_and_clusters(clusters):
    rng = np.random.default_rng(0)
    truth = rng.integers(clusters, size=200_000)
    found = np.where(rng.random(len(truth)) < 0.2, rng.permutation(truth), truth)
    assert fw.metrics.adjusted_rand(truth, found) == pytest.approx(sk.adjusted_rand_score(truth, found))
    assert fw.metrics.nmi(truth, found) == pytest.approx(sk.normalized_mutual_info_score(truth, found))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix, np.ndarray.tolist])
def test_the_silhouette_is_scikit_learns_across_tiles(form):
    rng = np.random.default_rng(1)
    labels = np.append(rng.integers(4, size=1_100), 9)
    X = rng.normal(size=(len(labels), 3)) + labels[:, None]
    X[:20] = X[0]
    before = X.copy()
    assert fw.metrics.silhouette(form(X), labels) == pytest.approx(sk.silhouette_score(X, labels), abs=1e-8)
    assert (before == X).all()


@pytest.mark.parametrize("labels", [np.arange(768) // 256, np.arange(600) % 450, np.arange(257) // 256])
def test_clusters_that_end_with_a_tile_or_hold_one_row(labels):
    X = np.random.default_rng(0).normal(size=(len(labels), 2))
    assert fw.metrics.silhouette(X, labels) == pytest.approx(sk.silhouette_score(X, labels))


def test_the_silhouette_far_from_the_origin():
    near = np.array([0.0, 1, 10, 12])
    wanted = np.mean([10 / 11, 9 / 10, 7.5 / 9.5, 9.5 / 11.5])
    assert fw.metrics.silhouette(near + 1e9, list("aabb")) == pytest.approx(wanted)


@pytest.mark.parametrize(("labels", "reason"), [([1, 1, 1], "one cluster"), ([1, 2, 3], "of its own")])
def test_a_silhouette_needs_a_real_partition(labels, reason):
    with pytest.warns(fw.UndefinedWarning, match=reason):
        assert math.isnan(fw.metrics.silhouette([[0], [1], [5]], labels))


def test_hidden_cells_are_filled_by_least_squares():
    rng = np.random.default_rng(2)
    rows, components = rng.normal(size=(30, 12)), np.linalg.qr(rng.normal(size=(12, 2)))[0].T
    hidden, filled = np.array_split(rng.permutation(12), 5), np.empty((30, 12))
    for columns in hidden:
        seen = np.delete(np.arange(12), columns)
        filled[:, columns] = (
            np.linalg.lstsq(components[:, seen].T, rows[:, seen].T)[0].T @ components[:, columns]
        )
    wanted = np.mean((filled - rows) ** 2)
    assert linear_error(rows, components, hidden) == pytest.approx(wanted)
    assert linear_error(sparse.csr_array(rows), components, hidden) == pytest.approx(wanted)
    projected = iterated_error(
        rows, np.zeros(12), lambda x: x @ components.T @ components, hidden, rounds=200
    )
    assert projected == pytest.approx(wanted)


def test_perplexity_by_hand_and_halves_that_add_up():
    counts = sparse.csr_array([[3.0, 1.0], [0.0, 2.0]])
    found = perplexity(counts, np.array([[1.0, 1.0], [0.0, 4.0]]), np.array([[9.0, 1.0], [1.0, 1.0]]))
    assert found == pytest.approx((0.7**3 * 0.3 * 0.5**2) ** (-1 / 6))
    shown, hidden = halves(counts * 500, np.random.default_rng(0))
    assert ((shown + hidden).toarray() == 500 * counts.toarray()).all() and abs(shown.sum() - 1_500) < 100
