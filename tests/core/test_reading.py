"""Columns as people really have them give the clean columns' value, or a refusal that names the cause."""

from collections import deque
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse, special
from sklearn import metrics as sk

import foldwise as fw
from foldwise import metrics
from foldwise.core.targets import holds_classes

rng = np.random.default_rng(0)
Y = rng.integers(2, size=120)
MARGIN = 1.5 * (2 * Y - 1) + 1.5 * rng.normal(size=120)
CHANCE = special.expit(MARGIN)
SAID = (CHANCE >= 0.5).astype(int)
Y3 = rng.integers(3, size=120)
LOGITS = 2 * np.eye(3)[Y3] + rng.normal(size=(120, 3)) + 3 * rng.normal(size=(120, 1))
TABLE = special.softmax(LOGITS, axis=1)
SAID3 = TABLE.argmax(1)


def spelt(codes, *labels):
    return np.array(labels)[codes]


def compared(truth, model, **options):
    (scores,) = fw.compare(truth, {"m": model}, resamples=20, **options).models.values()
    return {name: estimate.value for name, estimate in scores.items()}


@pytest.mark.parametrize(
    ("true", "said"),
    [
        ((0, 1), (-1, 1)),
        ((-1, 1), (0.0, 1.0)),
        (("0.0", "1.0"), ("0", "1")),
        (("no", "yes"), ("No", " YES")),
        (("no", "yes"), (0, 1)),
        ((False, True), ("FALSE", "TRUE")),
        ((0, 1), ("0", "1")),
    ],
)
def test_respelt_labels_are_matched(true, said):
    truth, labels = spelt(Y, *true), spelt(SAID, *said)
    assert metrics.mcc(truth, labels) == pytest.approx(sk.matthews_corrcoef(Y, SAID))
    assert compared(truth, labels) == compared(Y, SAID)
    assert fw.stats.mcnemar(truth, spelt(SAID, *true), labels).p == 1


@pytest.mark.parametrize(
    ("truth", "labels", "message"),
    [
        (Y + 1, SAID, "coded differently"),
        (Y, SAID + 1, "coded differently"),
        (Y3 + 1, SAID3, "coded differently"),
        (Y3 + 1, SAID3.clip(0, 1), "coded differently"),
        (spelt(Y, "cat", "dog"), spelt(SAID, "cat", "hound"), "coded differently"),
        (spelt(Y3, "a", "b", "c"), spelt(SAID3, "x", "y", "z"), "coded differently|never match"),
        (spelt(Y, "no", "yes"), spelt(SAID3, "no", "yes", "Yes"), "spelt both 'yes' and 'Yes'"),
        (np.where(np.arange(120) % 4, Y, -100), SAID, "-100"),
        (spelt(Y3, "a", "b", "c"), SAID3, "coded differently|never match"),
        (Y3, [0, None, *SAID3[2:]], "missing value in row 2"),
    ],
)
def test_other_codings_are_refused_by_every_route(truth, labels, message):
    for route in (metrics.accuracy, compared, lambda y, said: fw.stats.mcnemar(y, said, y)):
        with pytest.raises(fw.InputError, match=message):
            route(truth, labels)


def test_declared_classes_settle_a_doubtful_coding():
    assert metrics.accuracy(Y + 1, SAID, classes=[0, 1, 2]) == np.mean(Y + 1 == SAID)


def test_a_small_sample_may_lack_the_classes_that_are_predicted():
    assert metrics.accuracy([0, 0, 1], [2, 2, 2]) == 0
    assert metrics.accuracy([0, 1, 2, 2], [0, 1, 3, 3]) == 0.5


def test_the_ignore_label_does_not_make_a_regression_target():
    truth = np.where(np.arange(120) % 4, Y, -100)
    with pytest.raises(fw.InputError, match="-100"):
        compared(truth, CHANCE)
    with pytest.raises(fw.InputError, match="-100"):
        fw.select(MARGIN[:, None], truth, ["tree"])
    assert compared(truth, CHANCE, metric="mae")["mae"] == pytest.approx(np.abs(truth - CHANCE).mean())


@pytest.mark.parametrize("words", [("no", "yes"), (0, 1)])
def test_stray_answers_are_wrong_answers(words):
    stray = np.arange(120) < 9
    answers = np.where(stray, "invalid", spelt(SAID, *words).astype(str))
    right = (Y == SAID) & ~stray
    asked = ["accuracy", "recall", "specificity", "fpr", "precision"]
    expected = [right.mean(), right[Y == 1].mean(), right[Y == 0].mean(), 1 - right[Y == 0].mean()]
    expected.append(Y[(SAID == 1) & ~stray].mean())
    assert list(compared(spelt(Y, *words), answers, metric=asked).values()) == pytest.approx(expected)
    assert compared(spelt(Y, *words), answers)["accuracy"] == pytest.approx(right.mean())
    by_fold = compared(spelt(Y, *words), answers, metric="specificity", folds=np.arange(120) % 2)
    assert by_fold["specificity"] == pytest.approx(
        np.mean([right[k::2][Y[k::2] == 0].mean() for k in (0, 1)])
    )
    assert metrics.specificity(spelt(Y, *words), answers) == pytest.approx(expected[2])


def test_scores_held_as_text_are_not_stray_answers():
    with pytest.raises(fw.InputError, match="mixed type"):
        compared(Y, CHANCE.round(1).astype(str))


@pytest.mark.parametrize("scale", [1, 500])
def test_logits_rank_as_their_softmax(scale):
    shift = rng.normal(size=(120, 1))
    two = scale * (np.column_stack([-MARGIN, MARGIN]) + 4 * shift)
    assert metrics.roc_auc(Y, two) == metrics.roc_auc(Y, two, positive=0) == metrics.roc_auc(Y, MARGIN)
    assert compared(Y, two) == {"roc_auc": pytest.approx(sk.roc_auc_score(Y, MARGIN))}


def test_logits_of_several_classes_rank_as_their_softmax():
    assert metrics.roc_auc(Y3, LOGITS) == pytest.approx(sk.roc_auc_score(Y3, TABLE, multi_class="ovo"))
    assert compared(Y3, LOGITS) == pytest.approx(
        compared(Y3, TABLE, metric=["accuracy", "macro_f1", "roc_auc"])
    )


@pytest.mark.parametrize(("prefix", "first"), [("p", 0), ("prob_", 0), ("X", 1)])
def test_a_column_per_class_is_one_model(prefix, first):
    columns = {f"{prefix}{code + first}": TABLE[:, code] for code in (2, 0, 1)}
    (scores,) = fw.compare(Y3 + first, columns, resamples=20).models.values()
    assert scores["log_loss"].value == pytest.approx(sk.log_loss(Y3, TABLE))


def test_columns_that_sum_to_one_under_other_names_are_not_regressions():
    with pytest.raises(fw.InputError, match="named after the classes"):
        fw.compare(Y3, dict(zip(["X1", "X2", "X3"], TABLE.T, strict=True)))
    assert list(fw.compare(Y, {"good": CHANCE, "opposite": 1 - CHANCE}).models) == ["good", "opposite"]


@pytest.mark.parametrize(
    ("labels", "name", "positive"),
    [
        ((0, 1), "p0", None),
        ((0, 1), "xgb_prob_0", None),
        (("no", "yes"), "P(no)", None),
        (("a", "b"), "p_a", "b"),
    ],
)
def test_a_column_named_for_the_other_class_is_refused(labels, name, positive):
    truth = spelt(Y, *labels)
    with pytest.raises(fw.InputError, match="named after the class"):
        metrics.roc_auc(truth, pd.Series(1 - CHANCE, name=name), positive=positive)
    with pytest.raises(fw.InputError, match="named after the class"):
        fw.compare(truth, {name: 1 - CHANCE}, positive=positive)
    result = fw.compare(truth, {name: 1 - CHANCE}, positive=labels[0])
    assert result.models[name]["roc_auc"].value == pytest.approx(sk.roc_auc_score(Y, CHANCE))


@pytest.mark.parametrize("names", [("p0", "p1"), ("score_0", "other"), ("dropout_false", "run0")])
def test_numbered_models_are_not_taken_for_classes(names):
    assert list(fw.compare(Y, dict(zip(names, [CHANCE, CHANCE**2], strict=True))).models) == list(names)


def test_the_probability_of_the_predicted_label_is_refused():
    confidence = np.maximum(CHANCE, 1 - CHANCE)
    with pytest.raises(fw.InputError, match="probability of the predicted label"):
        compared(Y, confidence)
    assert metrics.roc_auc(Y, pl.Series("p_1", confidence)) == pytest.approx(sk.roc_auc_score(Y, confidence))
    assert metrics.roc_auc(Y, 0.5 + CHANCE / 2) == pytest.approx(sk.roc_auc_score(Y, CHANCE))


def test_probabilities_off_by_rounding():
    overshooting = np.where(CHANCE > 0.9, 1 + 1e-7, CHANCE)
    assert metrics.brier(Y, overshooting) == pytest.approx(sk.brier_score_loss(Y, overshooting.clip(0, 1)))
    rounded = np.random.default_rng(1).dirichlet(np.ones(40), 120).round(2)
    truth = np.arange(120) % 40
    assert np.abs(rounded.sum(1) - 1).max() > 0.03
    assert metrics.brier(truth, rounded) == pytest.approx(((rounded - np.eye(40)[truth]) ** 2).sum(1).mean())


ROWS_IN = {
    "list of arrays": list,
    "tuple of tuples": lambda matrix: tuple(map(tuple, matrix)),
    "deque": deque,
    "pandas": lambda matrix: pd.Series(list(matrix)),
    "polars array": pl.Series,
    "polars list": lambda matrix: pl.Series(matrix.tolist()),
    "arrow": lambda matrix: pa.chunked_array([matrix.tolist()]),
    "sparse": sparse.csr_array,
}


@pytest.mark.parametrize("held", ROWS_IN.values(), ids=ROWS_IN)
def test_rows_in_any_container_and_a_one_hot_truth(held):
    assert compared(held(np.eye(3)[Y3]), held(TABLE)) == compared(Y3, TABLE)
    assert metrics.mae(MARGIN, held(CHANCE[:, None])) == metrics.mae(MARGIN, CHANCE)


def test_mcnemar_takes_a_one_hot_truth():
    assert fw.stats.mcnemar(np.eye(3)[Y3], SAID3, Y3[::-1]) == fw.stats.mcnemar(Y3, SAID3, Y3[::-1])


def test_a_one_hot_frame_names_its_classes():
    truth = pd.get_dummies(spelt(Y3, "c", "b", "a"))
    assert metrics.log_loss(truth, pd.DataFrame(TABLE, columns=list("cba"))) == metrics.log_loss(Y3, TABLE)
    assert metrics.accuracy(truth, spelt(SAID3, "c", "b", "a")) == np.mean(Y3 == SAID3)


@pytest.mark.parametrize(
    "held", [np.array, list, pd.Series, pl.Series, lambda ids: [Decimal(i) for i in ids]]
)
@pytest.mark.parametrize("start", [2**53, 2**63 - 5, -(2**62)])
def test_large_integer_labels_stay_apart(held, start):
    truth, said = (held([start + code for code in codes.tolist()]) for codes in (Y3, SAID3))
    assert compared(truth, said) == compared(Y3, SAID3)


MANY = np.arange(3000) % 60


@pytest.mark.parametrize(
    ("truth", "predictions", "classes"),
    [
        (["a", "b"], [], True),
        (Y, [CHANCE], True),
        (Y3, [], True),
        (Y3[:8], [], False),
        (Y3, [SAID3], True),
        (Y3, [SAID3, MARGIN], False),
        (Y3 / 2, [SAID3 / 2], False),
        (MANY, [], False),
        (MANY, [np.where(np.arange(3000) < 1500, MANY[::-1], MANY)], True),
        (MANY, [np.where(np.arange(3000) < 600, MANY, MANY[::-1])], False),
    ],
)
def test_classes_or_a_regression_target_from_all_the_rows(truth, predictions, classes):
    assert holds_classes(truth, predictions) is classes
    assert holds_classes(truth[::-1], [each[::-1] for each in predictions]) is classes
