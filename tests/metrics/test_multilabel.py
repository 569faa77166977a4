from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import foldwise as fw
from foldwise import metrics
from foldwise.stats.draws import UnitDraws

rng = np.random.default_rng(0)
NAMES = np.array(["news", "art", "sport", "tech"])
TRUTH = rng.random((200, 4)) < [0.5, 0.3, 0.2, 0.1]
CHANCES = (0.4 * TRUTH + 0.6 * rng.random((200, 4))).round(3)
SAID = CHANCES >= 0.5
WEIGHTS = rng.random(200)

PEERS = {
    "hamming_loss": sk.hamming_loss,
    "subset_accuracy": sk.accuracy_score,
    "accuracy": sk.accuracy_score,
    "samples_f1": partial(sk.f1_score, average="samples", zero_division=1),
    "samples_jaccard": partial(sk.jaccard_score, average="samples", zero_division=1),
    "macro_jaccard": partial(sk.jaccard_score, average="macro"),
    "macro_fbeta:2": partial(sk.fbeta_score, beta=2, average="macro"),
} | {
    f"{average}_{name}": partial(getattr(sk, f"{name}_score"), average=average)
    for average in ("macro", "micro", "weighted")
    for name in ("precision", "recall", "f1")
}


def as_sets(matrix):
    return [set(NAMES[row]) for row in matrix]


@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize(("name", "peer"), PEERS.items())
def test_agrees_with_scikit_learn_in_every_form(name, peer, weights):
    metric, expected = metrics.find_metric(name), pytest.approx(peer(TRUTH, SAID, sample_weight=weights))
    assert metric(TRUTH.astype(int), SAID.tolist(), weights=weights) == expected
    assert metric(pd.Series(as_sets(TRUTH)), as_sets(SAID), weights=weights) == expected
    shuffled = pd.DataFrame(CHANCES, columns=NAMES)[sorted(NAMES)]
    assert metric(pd.DataFrame(TRUTH, columns=NAMES), shuffled, threshold=0.5, weights=weights) == expected


@pytest.mark.parametrize("name", ["macro_f1", "micro_precision", "samples_f1"])
def test_a_replicate_is_the_metric_of_the_drawn_rows(name):
    metric = metrics.METRICS[name].form_for(metrics.subset_accuracy.reads)
    batch, units = UnitDraws(3, 0, []).batches()[0](), np.arange(200)
    direct = [metric(TRUTH, SAID, weights=WEIGHTS * drawn) for drawn in batch.counts(units).copy().T]
    assert metric.resampler(metric.read(TRUTH, SAID, weights=WEIGHTS), units)(batch) == pytest.approx(direct)


def test_compare_gives_intervals_and_a_paired_test():
    models = {"good": CHANCES, "poor": SAID ^ (rng.random((200, 4)) < 0.2)}
    result = fw.compare(TRUTH, models, groups=np.arange(200) // 2, by=np.arange(200) < 100, resamples=200)
    assert result.tied == ["good"]
    assert "hamming_loss" in result.to_html()
    for name, estimate in result.models["good"].items():
        assert (
            estimate.low < estimate.value == pytest.approx(PEERS[name](TRUTH, SAID))
            and estimate.value < estimate.high
        )


def test_one_hot_is_multi_label_only_if_some_row_has_not_exactly_one_label():
    one_hot = np.eye(4)[CHANCES.argmax(1)]
    assert "roc_auc" in fw.compare(one_hot, {"m": CHANCES}, resamples=20).models["m"]
    assert metrics.micro_f1(one_hot, SAID) == pytest.approx(sk.f1_score(one_hot, SAID, average="micro"))
    assert metrics.hamming_loss(one_hot, one_hot[::-1]) == pytest.approx(
        sk.hamming_loss(one_hot, one_hot[::-1])
    )
    assert (
        fw.compare([0, 1, 2, 2], {"m": [0, 1, 2, 1]}, metric="hamming_loss").models["m"]["hamming_loss"].value
        == 0.25
    )


def test_lists_of_labels_get_a_hint():
    truth, reordered = [["a", "b"], ["c"], ["b", "c"]], [["b", "a"], ["c"], ["c", "b"]]
    assert any("Python sets" in note for note in fw.compare(truth, {"m": reordered}).notes)
    for call in (
        lambda: fw.compare(truth, {"m": [["a"], ["c"], ["b", "c"]]}),
        lambda: fw.compare(truth, {"m": reordered}, metric="macro_f1"),
        lambda: fw.compare([[0, 1], [2]], {"m": [[0], [2]]}),
        lambda: metrics.micro_f1(truth, reordered),
        lambda: metrics.samples_f1(truth, reordered),
    ):
        with pytest.raises(fw.InputError, match="Python sets"):
            call()


@pytest.mark.parametrize(
    ("truth", "said", "message"),
    [
        (TRUTH, CHANCES, "threshold="),
        (TRUTH, SAID[:, :3], "3 columns"),
        (TRUTH, as_sets(SAID), "a column for each label"),
        ([{"a"}, None], [{"a"}, {"a"}], "None, which is not a set of labels, in row 2"),
        ([{"a"}, {"b"}], [{0}, {1}], "coded differently"),
    ],
)
def test_refusals(truth, said, message):
    with pytest.raises(fw.InputError, match=message):
        metrics.micro_f1(truth, said)


def test_a_macro_average_allows_for_one_more_row_of_a_rare_label():
    truth = np.column_stack([np.arange(200) % 2, np.arange(200) < 2])
    estimate = fw.compare(truth, {"exact": truth}, metric="macro_recall").models["exact"]["macro_recall"]
    # Two of two are often found at a recall of ½, which makes the mean ¾.
    assert estimate.low < 0.75
