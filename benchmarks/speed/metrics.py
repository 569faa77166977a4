"""Every metric and curve, at three sizes and in each form of input, beside the peers that do the same work."""

import json
from functools import partial
from itertools import product

import numpy as np
import polars as pl
import polars_ds as pds
import rapidstats.metrics as rapid
import sacrebleu
import scors
from sacrebleu.significance import PairedTest
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp
from scipy import special
from sklearn import calibration
from sklearn import metrics as sk

from benchmarks.speed import Case
from benchmarks.speed._inputs import FORMS, binary, labels, numbers, rows_label, weights
from benchmarks.speed.compare import _folder, _python
from benchmarks.text_metrics import BLEU, ngrams, sentences
from foldwise import compare, metrics

SIZES = (100, 100_000, 1_000_000)


def _query(expression):
    return lambda truth, said: pl.DataFrame({"y": truth, "p": said}).select(expression("y", "p")).item()


def _counted(name):
    return lambda truth, said: getattr(rapid.confusion_matrix(truth, said), name)


# name: (kind of input, scikit-learn's function, other peers)
METRICS = {
    "accuracy": ("labels", sk.accuracy_score, {"rapidstats": _counted("acc")}),
    "error": ("labels", sk.zero_one_loss, {}),
    "precision": ("labels", sk.precision_score, {"rapidstats": _counted("precision")}),
    "recall": ("labels", sk.recall_score, {"rapidstats": _counted("tpr")}),
    "specificity": ("labels", partial(sk.recall_score, pos_label=0), {"rapidstats": _counted("tnr")}),
    "f1": ("labels", sk.f1_score, {"rapidstats": _counted("fbeta")}),
    "mcc": (
        "labels",
        sk.matthews_corrcoef,
        {"rapidstats": _counted("mcc"), "polars-ds": _query(pds.query_mcc)},
    ),
    "kappa": ("classes", sk.cohen_kappa_score, {}),
    "balanced_accuracy": ("classes", sk.balanced_accuracy_score, {}),
    "macro_f1": ("classes", partial(sk.f1_score, average="macro"), {}),
    "weighted_f1": ("classes", partial(sk.f1_score, average="weighted"), {}),
    "confusion_matrix": ("classes", sk.confusion_matrix, {}),
    "roc_auc": (
        "scores",
        sk.roc_auc_score,
        {"rapidstats": rapid.roc_auc, "scors": scors.roc_auc, "polars-ds": _query(pds.query_roc_auc)},
    ),
    "average_precision": (
        "scores",
        sk.average_precision_score,
        {"rapidstats": rapid.average_precision, "scors": scors.average_precision},
    ),
    "partial_auc": ("scores", partial(sk.roc_auc_score, max_fpr=0.2), {}),
    "log_loss": ("scores", sk.log_loss, {"polars-ds": _query(pds.query_log_loss)}),
    "brier": ("scores", sk.brier_score_loss, {"rapidstats": rapid.brier_loss}),
    "roc_auc_ovr": ("table", partial(sk.roc_auc_score, multi_class="ovr"), {}),
    "roc_auc_ovo": ("table", partial(sk.roc_auc_score, multi_class="ovo"), {}),
    "top_k_accuracy": ("table", sk.top_k_accuracy_score, {}),
    "mse": (
        "numbers",
        sk.mean_squared_error,
        {"rapidstats": rapid.mean_squared_error, "polars-ds": _query(pds.query_l2)},
    ),
    "rmse": ("numbers", sk.root_mean_squared_error, {"rapidstats": rapid.root_mean_squared_error}),
    "mae": ("numbers", sk.mean_absolute_error, {"polars-ds": _query(pds.query_l1)}),
    "mape": ("numbers", sk.mean_absolute_percentage_error, {"polars-ds": _query(pds.query_mape)}),
    "median_absolute_error": ("numbers", sk.median_absolute_error, {}),
    "rmsle": ("numbers", sk.root_mean_squared_log_error, {}),
    "pinball": ("numbers", sk.mean_pinball_loss, {}),
    "poisson_deviance": ("numbers", sk.mean_poisson_deviance, {}),
    "explained_variance": ("numbers", sk.explained_variance_score, {}),
    "fpr": (
        "labels",
        lambda *columns: 1 - sk.recall_score(*columns, pos_label=0),
        {"rapidstats": _counted("fpr")},
    ),
    "fnr": ("labels", lambda *columns: 1 - sk.recall_score(*columns), {"rapidstats": _counted("fnr")}),
    "positive_likelihood_ratio": ("labels", lambda *columns: sk.class_likelihood_ratios(*columns)[0], {}),
    "negative_likelihood_ratio": ("labels", lambda *columns: sk.class_likelihood_ratios(*columns)[1], {}),
    "jaccard": ("labels", sk.jaccard_score, {}),
    "linear_kappa": ("classes", partial(sk.cohen_kappa_score, weights="linear"), {}),
    "quadratic_kappa": ("classes", partial(sk.cohen_kappa_score, weights="quadratic"), {}),
    "micro_f1": ("label sets", partial(sk.f1_score, average="micro"), {}),
    "macro_jaccard": ("label sets", partial(sk.jaccard_score, average="macro"), {}),
    "samples_f1": ("label sets", partial(sk.f1_score, average="samples", zero_division=1), {}),
    "hamming_loss": ("label sets", sk.hamming_loss, {}),
    "subset_accuracy": ("label sets", sk.accuracy_score, {}),
    "r2": ("numbers", sk.r2_score, {"rapidstats": rapid.r2, "polars-ds": _query(pds.query_r2)}),
}
CURVES = {
    "roc_curve": lambda truth, said: sk.roc_curve(truth, said, drop_intermediate=False)[1],
    "pr_curve": lambda truth, said: sk.precision_recall_curve(truth, said)[0][-2::-1],
}
OF_EACH_KIND = ("f1", "accuracy", "roc_auc", "log_loss", "mse", "r2")


def _table(rows, classes=4):
    truth, _ = labels(rows, classes)
    return truth, special.softmax(
        np.eye(classes)[truth] + np.random.default_rng(2).normal(size=(rows, classes)), axis=1
    )


def _label_sets(rows, labels=10):
    rng = np.random.default_rng(5)
    truth = rng.random((rows, labels)) < 0.2
    return truth.astype(np.int64), (truth ^ (rng.random((rows, labels)) < 0.1)).astype(np.int64)


def _paired_bleu(count=3_000):
    """Both start from text, with no sentence remembered from an earlier call."""
    truth, good, poor = sentences(count)

    def forget():
        ngrams.cache_clear()
        for tokeniser in (Tokenizer13a, TokenizerRegexp):
            tokeniser.__call__.cache_clear()

    def ours():
        forget()
        return (
            compare(truth, {"good": good, "poor": poor}, metric=BLEU, resamples=1000)
            .models["poor"]["bleu"]
            .value
        )

    def theirs():
        forget()
        bleu = {"BLEU": sacrebleu.BLEU(references=[truth])}
        test = PairedTest([("good", good), ("poor", poor)], bleu, None, "bs", n_samples=1000)
        return test()[1]["BLEU"][1].score

    return {"foldwise": ours, "sacreBLEU": theirs}


def _kappa_command(rows):
    """Whole processes, from a CSV file. Only foldwise also gives an interval."""
    file = _folder() / "grades.csv"
    pl.DataFrame(dict(zip(("y", "said"), labels(rows, 5), strict=True))).write_csv(file)
    command = ["-m", "foldwise", "compare", file, "--truth=y", "--models=said", "--metric=qwk", "--json"]
    glue = (
        "import sys, pandas, sklearn.metrics as sk; table = pandas.read_csv(sys.argv[1]);"
        "print(sk.cohen_kappa_score(table.y, table.said, weights='quadratic'))"
    )
    return {
        "foldwise": lambda: json.loads(_python(*command))["models"]["said"]["quadratic_kappa"]["value"],
        "pandas and scikit-learn": lambda: float(_python("-c", glue, file)),
    }


INPUTS = {
    "label sets": _label_sets,
    "labels": lambda rows: labels(rows, 2),
    "classes": lambda rows: labels(rows, 10),
    "scores": lambda rows: binary(rows, 0.2, seed=3)[:2],
    "table": _table,
    "numbers": numbers,
}


def _calls(name, truth, said, only=None, positive=None, weighted=False):
    _, sklearn, others = METRICS[name]
    weight = weights(len(truth)) if weighted else None
    theirs = ({"pos_label": positive} if positive and name == "f1" else {}) | (
        {"sample_weight": weight} if weighted else {}
    )
    calls = {
        "foldwise": partial(getattr(metrics, name), truth, said, positive=positive, weights=weight),
        "scikit-learn": partial(sklearn, truth, said, **theirs),
    }
    for peer, function in others.items():
        # polars-ds 0.13 gives a wrong MCC at a million rows.
        if (only is None or peer in only) and not (
            peer == "polars-ds" and name == "mcc" and len(truth) > 100_000
        ):
            # scors takes labels as bytes at its fastest.
            calls[peer] = partial(function, truth.astype(np.uint8) if peer == "scors" else truth, said)
    if weighted and name == "roc_auc":
        calls |= {
            "rapidstats": partial(rapid.roc_auc, truth, said, weight),
            "scors": partial(scors.roc_auc, truth.astype(np.uint8), said, weights=weight),
        }
    return calls


def _near(ours, theirs):
    """Some peers add in 32 bits."""
    return bool(np.allclose(np.asarray(ours), theirs, rtol=1e-4))


def _case(name, variant, make, **more):
    return Case(f"{name}, {variant}", lambda: _calls(name, *make(), **more), agree=_near)


def cases():
    for name, rows in product(METRICS, SIZES):
        yield _case(name, rows_label(rows), partial(INPUTS[METRICS[name][0]], rows))
    large = SIZES[-1]
    for name, (form, convert) in product(OF_EACH_KIND, list(FORMS.items())[1:]):
        make = partial(INPUTS[METRICS[name][0]], large)
        yield _case(
            name,
            f"1M rows, {form}",
            lambda make=make, convert=convert: map(convert, make()),
            only=("rapidstats", "polars-ds"),
        )
    words = np.array(["benign", "malignant"])
    for (form, convert), name in product(FORMS.items(), ("f1", "accuracy")):
        make = lambda convert=convert: (convert(words[codes]) for codes in labels(large, 2))  # noqa: E731
        yield _case(name, f"1M text labels, {form}", make, only=(), positive="malignant")
    for name in OF_EACH_KIND:
        yield _case(
            name, "1M rows, weights", partial(INPUTS[METRICS[name][0]], large), only=(), weighted=True
        )
    truth, scores, _ = binary(large, 0.01, seed=4)
    yield _case("roc_auc", "1M rows, float32, 1% positives", lambda: (truth, scores.astype(np.float32)))
    yield _case("roc_auc", "1M rows, heavy ties", lambda: (truth, scores.round(1)))
    yield _case("mse", "1M rows, float32", lambda: (each.astype(np.float32) for each in numbers(large)))
    yield _case("macro_f1", "1M rows, 100 classes", partial(labels, large, 100))
    yield _case("log_loss", "100k rows, 100 classes", partial(_table, 100_000, 100), only=())
    yield _case("roc_auc_ovr", "100k rows, 100 classes", partial(_table, 100_000, 100))
    for (name, peer), rows in product(CURVES.items(), SIZES):
        data = binary(rows)[:2]
        calls = {
            "foldwise": lambda name=name, data=data: getattr(metrics, name)(*data).y,
            "scikit-learn": partial(peer, *data),
        }
        yield Case(f"{name}, {rows_label(rows)}", calls.copy)
    data = binary(large)[:2]
    calls = {
        "foldwise": lambda: metrics.calibration_curve(*data).y,
        "scikit-learn": lambda: calibration.calibration_curve(*data, n_bins=10, strategy="quantile")[0],
    }
    yield Case("calibration_curve, 1M rows", calls.copy)
    yield Case("paired BLEU interval, 3k sentences", _paired_bleu, {"sacreBLEU": 1})
    yield Case("`foldwise compare`, quadratic kappa, CSV, 1M rows", partial(_kappa_command, large))
    latency = numbers(large)[0]
    calls = {
        "foldwise": partial(metrics.quantile, None, latency, q=0.95),
        "NumPy": partial(np.quantile, latency, 0.95, method="averaged_inverted_cdf"),
    }
    yield Case("quantile, 1M rows", calls.copy)
    yield Case("net_benefit, 1M rows", {"foldwise": partial(metrics.net_benefit, *data, threshold=0.2)}.copy)
    for name in ("break_even", "cost_curve_area", "pr_auc_trapezoid", "cost_curve", "decision_curve"):
        yield Case(f"{name}, 1M rows", {"foldwise": partial(getattr(metrics, name), *data)}.copy)
