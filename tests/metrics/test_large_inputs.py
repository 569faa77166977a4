"""Routes that only many rows take, against scikit-learn and NumPy."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sk

from foldwise import InputError, metrics
from foldwise.core.labels import as_labels


@pytest.mark.parametrize(("share", "decimals"), [(0.002, 12), (0.2, 3), (0.9, 5)])
def test_areas_of_unequal_classes(share, decimals):
    rng = np.random.default_rng(decimals)
    truth = rng.random(340_000) < share
    scores = (truth + rng.normal(size=len(truth))).round(decimals)
    assert metrics.roc_auc(truth, scores) == pytest.approx(sk.roc_auc_score(truth, scores), rel=1e-12)
    expected = sk.average_precision_score(truth, scores)
    assert metrics.average_precision(truth, scores) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("pairs", [[0, 1], [1, 0]])
def test_two_class_counts(pairs):
    truth, said = np.take(pairs, np.random.default_rng(0).random((2, 20_001)) < [[0.3], [0.6]])
    assert (metrics.confusion_matrix(truth, said).counts == sk.confusion_matrix(truth, said)).all()
    assert metrics.mcc(truth, said) == pytest.approx(sk.matthews_corrcoef(truth, said))


@pytest.mark.parametrize("common", [[0, 2], [0, 1, 3], ["b", "d"], ["d", "a", "b"]])
@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize("rows", [9_001, 270_001])
def test_a_label_that_shows_once_and_late(common, late, rows):
    values = np.resize(common, rows)
    if late:
        values[-2] = "c" if isinstance(common[0], str) else max(common) - 1
    classes, codes = np.unique(values, return_inverse=True)
    labels = as_labels(pl.Series(values), "the truth")
    assert labels.classes == tuple(classes)
    assert (labels.codes == codes).all()


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_negative_zero_is_a_probability_and_a_weight(kind):
    probabilities = np.array([-0.0, 0.5, 1.0], kind)
    assert metrics.brier([0, 1, 1], probabilities, weights=[-0.0, 1, 1]) == 0.125
    with pytest.raises(InputError, match="outside 0 to 1"):
        metrics.brier([0, 1, 1], probabilities - kind(0.25))
