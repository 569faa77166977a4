"""Users' own functions, scikit-learn's among them, and formulas over summed statistics."""

import math
from functools import partial

import jiwer
import numpy as np
import pandas as pd
import pytest
import sacrebleu
from scipy import special
from sklearn import metrics as sk

import foldwise as fw
from benchmarks.text_metrics import BLEU, NDCG, WER, sentences

rng = np.random.default_rng(0)
Y = rng.integers(2, size=150)
MARGIN = Y - 0.5 + rng.normal(size=150)
CHANCE = special.expit(MARGIN)
WORDS = np.array(["no", "yes"])[Y]
Y3 = rng.integers(3, size=150)
TABLE = special.softmax(np.eye(3)[Y3] + rng.normal(size=(150, 3)), axis=1)
WEIGHTS = rng.integers(1, 4, size=150)


def value(truth, said, metric, **options):
    (estimate,) = fw.compare(truth, {"m": said}, metric=metric, resamples=20, **options).models["m"].values()
    return estimate.value


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize(
    ("function", "truth", "said"),
    [
        (sk.hinge_loss, WORDS, MARGIN),
        (sk.hinge_loss, Y3, np.log(TABLE) + 1),
        (sk.log_loss, WORDS, CHANCE),
        (sk.log_loss, Y3, TABLE),
        (sk.brier_score_loss, Y, CHANCE),
        (sk.cohen_kappa_score, Y3, TABLE.argmax(1)),
        (partial(sk.cohen_kappa_score, weights="quadratic"), Y3, TABLE.argmax(1)),
        (sk.matthews_corrcoef, Y3, TABLE.argmax(1)),
        (partial(sk.f1_score, pos_label="no"), WORDS, WORDS[::-1]),
        (partial(sk.f1_score, average="macro"), WORDS, WORDS[::-1]),
        (sk.mean_absolute_error, Y3, TABLE.argmax(1)),
        (sk.mean_squared_error, Y, CHANCE),
        (partial(sk.f1_score, average="micro"), TABLE > 0.3, TABLE[::-1] > 0.3),
    ],
)
def test_scikit_learns_functions_equal_calling_them(function, truth, said, weights):
    expected = function(truth, said, sample_weight=weights)
    assert value(truth, said, function, weights=weights) == pytest.approx(expected)


def test_scikit_learns_functions_get_the_output_that_they_take():
    assert value(WORDS, CHANCE, sk.f1_score) == sk.f1_score(Y, CHANCE >= 0.5)
    assert value(Y, np.column_stack([1 - CHANCE, CHANCE]), sk.roc_auc_score) == sk.roc_auc_score(Y, CHANCE)
    assert value(Y3, TABLE[:, ::-1], sk.log_loss, classes=[2, 1, 0]) == pytest.approx(sk.log_loss(Y3, TABLE))
    assert value(Y3 + 1, Y3, sk.adjusted_rand_score) == 1


def test_scorers_give_their_function_with_its_own_sign():
    assert value(Y, CHANCE, sk.make_scorer(sk.fbeta_score, beta=2)) == sk.fbeta_score(
        Y, CHANCE >= 0.5, beta=2
    )
    loss = fw.metrics.find_metric(sk.get_scorer("neg_log_loss"))
    assert (loss.better, loss(Y, CHANCE)) == ("lower", pytest.approx(sk.log_loss(Y, CHANCE)))


def test_a_function_takes_sentences():
    truth, good, poor = sentences(2_100, words=4)
    metric = fw.metrics.custom(
        lambda y, said: np.mean([a == b for a, b in zip(y, said, strict=True)]), better="higher"
    )
    result = fw.compare(truth, {"good": good, "poor": pd.Series(poor)}, metric=metric, resamples=40)
    assert result.models["poor"]["lambda"].value == np.mean(np.array(truth) == poor)
    assert result.tied == ["good"]


@pytest.mark.parametrize("held", [list, np.array, pd.Series])
def test_text_that_seldom_repeats_still_compares_row_by_row(held):
    truth, said, _ = sentences(60, words=4)
    exact = fw.metrics.custom(lambda y, said: np.mean(y == said), better="higher")
    assert 0 < value(held(truth), held(said), exact) == np.mean(np.array(truth) == said)


def test_a_function_that_demands_lists_gets_them():
    truth, said, _ = sentences(30)
    assert value(truth, said, fw.metrics.custom(jiwer.wer, better="lower")) == jiwer.wer(truth, said)


@pytest.mark.parametrize("held", [lambda frame: frame, lambda frame: frame.to_records(index=False)])
def test_a_function_takes_a_survival_truth(held):
    def concordance_score(truth, risk):
        time, event = np.asarray(truth["time"]), np.asarray(truth["event"])
        return (risk[:, None] > risk)[event[:, None] & (time[:, None] < time)].mean()

    truth = held(pd.DataFrame({"time": np.exp(-MARGIN + TABLE[:, 0]), "event": Y3 > 0}))
    result = fw.compare(truth, {"m": MARGIN}, metric=concordance_score, resamples=50, by=Y)
    estimate = result.models["m"]["concordance_score"]
    assert estimate.low < estimate.value == concordance_score(truth, MARGIN) < estimate.high


def test_wer_is_jiwers_and_its_interval_the_bootstraps():
    truth, good, poor = sentences(300)
    result = fw.compare(truth, {"good": good, "poor": poor}, metric=WER)
    estimate = result.models["good"]["wer"]
    assert estimate.value == pytest.approx(jiwer.wer(truth, good))
    words = np.array([len(sentence.split()) for sentence in truth])
    errors = words * [jiwer.wer(a, b) for a, b in zip(truth, good, strict=True)]
    drawn = rng.integers(300, size=(4000, 300))
    low, high = np.quantile(errors[drawn].sum(1) / words[drawn].sum(1), [0.025, 0.975])
    assert (estimate.low, estimate.high) == pytest.approx((low, high), abs=0.15 * (high - low))
    assert result.tied == ["good"]


def test_bleu_is_sacrebleus_and_whole_weights_repeat_sentences():
    truth, good, _ = sentences(150)
    assert BLEU(truth, good) == pytest.approx(sacrebleu.corpus_bleu(good, [truth]).score)
    repeated = sacrebleu.corpus_bleu(np.repeat(good, WEIGHTS).tolist(), [np.repeat(truth, WEIGHTS).tolist()])
    assert value(truth, good, BLEU, weights=WEIGHTS, groups=np.arange(150) // 3) == pytest.approx(
        repeated.score
    )


def test_ndcg_by_query_is_scikit_learns():
    relevance = [rng.integers(1, 4, size) for size in rng.integers(2, 30, 50)]
    scores = [grades + rng.normal(size=len(grades)) for grades in relevance]
    expected = np.mean([sk.ndcg_score([a], [b], k=10) for a, b in zip(relevance, scores, strict=True)])
    assert value(relevance, scores, NDCG) == pytest.approx(expected)


def test_a_formula_without_a_value_is_undefined():
    ratio = fw.metrics.from_statistics(
        lambda y, said: (y, said), lambda a, b: a / b, name="r", better="higher"
    )
    assert math.isnan(value([1, 2], [0, 0], ratio))


def test_statistics_are_scored_by_fold():
    truth, good, poor = sentences(60)
    result = fw.compare(truth, {"good": good, "poor": poor}, metric=WER, folds=np.arange(60) % 3)
    by_fold = [jiwer.wer(truth[fold::3], good[fold::3]) for fold in range(3)]
    assert result.models["good"]["wer"].value == pytest.approx(np.mean(by_fold))
    assert "wer" in result.to_html()
