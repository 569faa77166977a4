"""The small hard inputs of the reference data."""

import math

import numpy as np
import pytest

import foldwise as fw
from foldwise import metrics


def undefined(reason, metric, *arguments, **keywords):
    with pytest.warns(fw.UndefinedWarning, match=reason):
        value = metric(*arguments, **keywords)
    return math.isnan(value) and reason in value.reason


@pytest.fixture
def given(cases):
    return lambda name: list(cases[name]["input"].values())


def test_text_labels_need_their_positive_class(cases, given):
    with pytest.raises(fw.InputError, match=r"positive.*'fraud' and 'ok'"):
        metrics.roc_auc(*given("auc-text-labels"))
    right = cases["auc-text-labels"]["expected"]["positive_is_fraud"]["value"]
    assert metrics.roc_auc(*given("auc-text-labels"), positive="fraud") == pytest.approx(right)


def test_undefined_values_carry_their_reason(given):
    for metric in (metrics.average_precision, metrics.roc_auc):
        assert undefined(
            "no row is of the positive class 1", metric, *given("ap-no-positives")[:2], positive=1
        )
    for metric in (metrics.precision, metrics.recall, metrics.f1):
        assert undefined("positive class 1", metric, *given("f1-nothing-positive")[:2], positive=1)
    truth, said, classes = given("mcc-one-class")
    assert undefined("only the class 1", metrics.mcc, truth, said, classes=classes)
    assert undefined("constant", metrics.r2, *given("r2-constant-truth"))
    assert metrics.f1(*given("f1-all-wrong")) == 0


def test_sums_have_64_bits(cases, given):
    truth, scores, weights, dtype = given("counts-float32-weights")
    scores, weights = np.array(scores, dtype), np.array(weights, dtype)
    right = cases["counts-float32-weights"]["expected"]
    assert (
        metrics.operating_points(truth, scores, weights=weights).tp[1:].tolist() == right["tp_at_thresholds"]
    )
    assert (
        metrics.confusion_matrix(truth, scores, threshold=0.5, weights=weights).counts.sum()
        == right["confusion_total"]
    )
    counts = metrics.ConfusionMatrix.of_counts(**cases["mcc-overflow"]["input"])
    assert counts.score(metrics.mcc) == pytest.approx(cases["mcc-overflow"]["expected"]["value"], rel=1e-12)


def test_columns_follow_the_given_classes(cases, given):
    truth, classes, table = given("logloss-column-order")
    assert metrics.log_loss(truth, table, classes=classes) == pytest.approx(
        cases["logloss-column-order"]["expected"]["value"]
    )


def test_macro_averages_name_what_they_leave_out(given):
    truth, said, classes = given("macro-absent-class")
    with pytest.warns(UserWarning, match="leaves out 'd' and 'e'"):
        assert metrics.macro_f1(truth, said, classes=classes) == 1
    with pytest.warns(UserWarning, match="classes in the truth, which leaves out 'B'"):
        assert metrics.macro_f1(*given("macro-stray-prediction")) == pytest.approx(5 / 6)


def test_counts_exist_with_one_class(cases, given):
    matrix = metrics.confusion_matrix(*given("confusion-one-class")[:2], positive=1)
    assert {name: getattr(matrix, name) for name in ("tp", "fp", "fn", "tn")} == cases["confusion-one-class"][
        "expected"
    ]


def test_delong_with_more_pairs_than_32_bits_hold(cases):
    case = cases["delong-many-pairs"]
    truth, scores, counts = (
        np.array([row[key] for row in case["input"]["rows"]]) for key in ("y", "score", "count")
    )
    found = fw.compare(
        truth.repeat(counts), {"a": scores.repeat(counts)}, metric="roc_auc", method="delong"
    ).models["a"]["roc_auc"]
    assert [found.value, found.low, found.high] == pytest.approx([0.8, *case["expected"]["ci95"]], rel=1e-10)
