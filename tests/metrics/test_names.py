"""Metrics by other names, inside scikit-learn, and in an editor."""

import ast
import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import foldwise as fw
from foldwise import metrics
from foldwise.metrics.registry import SYNONYMS

X, Y = make_classification(120, flip_y=0.2, random_state=0)


def test_the_stub_lists_the_registry():
    stub = ast.parse(Path(metrics.__file__).with_suffix(".pyi").read_text())
    assert {line.target.id for line in stub.body if isinstance(line, ast.AnnAssign)} == set(metrics.METRICS)


@pytest.mark.parametrize(
    ("written", "name"),
    [
        *SYNONYMS.items(),
        ("f1_macro", "macro_f1"),
        ("neg_log_loss", "log_loss"),
        ("neg_brier_score", "brier"),
        ("neg_negative_likelihood_ratio", "negative_likelihood_ratio"),
        ("neg_root_mean_squared_error", "rmse"),
        ("R2_score", "r2"),
    ],
)
def test_other_names(written, name):
    assert metrics.find_metric(written) is metrics.METRICS[name]


def test_every_metric_is_found_by_its_own_name():
    assert [name for name, metric in metrics.METRICS.items() if metrics.find_metric(name) is not metric] == []


def test_every_scorer_name_of_scikit_learn_is_known_with_its_direction():
    for name in sk.get_scorer_names():
        assert (metrics.find_metric(name).better == "lower") == (sk.get_scorer(name)._sign < 0), name


@pytest.mark.parametrize(
    ("scorer", "peer"),
    [
        (sk.make_scorer(metrics.roc_auc, response_method="predict_proba"), "roc_auc"),
        (sk.make_scorer(metrics.macro_f1), "f1_macro"),
        (sk.make_scorer(metrics.fbeta, beta=2), sk.make_scorer(sk.fbeta_score, beta=2)),
    ],
)
def test_a_metric_works_in_make_scorer(scorer, peer):
    copy = pickle.loads(pickle.dumps(scorer))
    ours, theirs = (cross_val_score(LogisticRegression(), X, Y, scoring=each) for each in (copy, peer))
    assert ours == pytest.approx(theirs)
    assert "make_scorer(" in repr(scorer)


def test_a_scorer_follows_pos_label_and_sample_weight():
    words, weights = np.array(["ok", "fraud"])[Y], np.arange(120) % 3
    model = LogisticRegression().fit(X, words)
    ours, theirs = (
        sk.make_scorer(function, response_method="predict_proba", pos_label="fraud")
        for function in (metrics.average_precision, sk.average_precision_score)
    )
    assert ours(model, X, words, sample_weight=weights) == pytest.approx(
        theirs(model, X, words, sample_weight=weights)
    )


def test_every_form_of_every_metric_pickles():
    for metric in metrics.METRICS.values():
        for form in (metric, *metric.variants):
            assert pickle.loads(pickle.dumps(form)) is form
    assert pickle.loads(pickle.dumps(metrics.custom(sk.max_error)))([1, 2], [1, 5]) == 3


def test_help_shows_a_metrics_own_parameters():
    assert "beta: " in fw.metrics.fbeta.__doc__
    assert "beta" not in fw.metrics.f1.__doc__
    assert fw.metrics.Metric.__doc__.startswith("A metric.")
