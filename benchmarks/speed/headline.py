"""The speed targets of the metrics and of compare."""

import numpy as np
import rapidstats
from MLstatkit import Delong_test
from sklearn import metrics as sk

import foldwise as fw
from benchmarks.speed import Case
from benchmarks.speed._inputs import binary, labels, numbers, rows_label

LARGE, USUAL = 10_000_000, 100_000
CONFUSION = ["accuracy", "precision", "recall", "specificity", "npv", "f1", "mcc", "balanced_accuracy"]


def _scores(rows, ours, **peers):
    truth, scores, _ = binary(rows)
    return {name: lambda call=call: call(truth, scores) for name, call in {"foldwise": ours, **peers}.items()}


def _macro_f1():
    truth, said = labels(LARGE, 10)
    return {
        "foldwise": lambda: fw.metrics.macro_f1(truth, said),
        "scikit-learn": lambda: sk.f1_score(truth, said, average="macro"),
    }


def _interval(truth, said, metric, peer):
    def ours():
        result = fw.compare(truth, {"a": said}, metric=metric, method="bootstrap", resamples=1000)
        estimate = result.models["a"][result.standings.metric]
        return estimate.low, estimate.value, estimate.high

    return {"foldwise": ours, "rapidstats": lambda: peer(rapidstats.Bootstrap(1000, seed=0))(truth, said)}


def _confusion():
    truth, said = labels(USUAL, 2)
    return _interval(truth, said, CONFUSION, lambda boot: lambda *data: boot.confusion_matrix(*data).acc)


def _same_interval(ours, theirs):
    """Two bootstraps agree within their Monte Carlo error, about a twentieth of the width."""
    return bool(np.allclose(ours, theirs, rtol=0, atol=0.12 * (theirs[2] - theirs[0])))


def _delong():
    truth, a, b = binary(1_000_000)
    return {
        "foldwise": lambda: abs(
            fw.compare(truth, {"a": a, "b": b}, metric="roc_auc").pairs[0].test.statistic
        ),
        "MLstatkit": lambda: abs(Delong_test(truth, a, b)[0]),
    }


def cases():
    sklearn, rapid = "scikit-learn", "rapidstats"
    auc = {sklearn: sk.roc_auc_score, rapid: rapidstats.metrics.roc_auc}
    yield Case(
        f"roc_auc, {rows_label(LARGE)}",
        lambda: _scores(LARGE, fw.metrics.roc_auc, **auc),
        {rapid: 4, sklearn: 15},
    )
    yield Case("roc_auc, 1,000 rows", lambda: _scores(1000, fw.metrics.roc_auc, **auc), {sklearn: 30})
    yield Case("macro_f1, 10M rows, 10 classes", _macro_f1, {sklearn: 20})
    yield Case(
        "average_precision, 10M rows",
        lambda: _scores(LARGE, fw.metrics.average_precision, **{sklearn: sk.average_precision_score}),
        {sklearn: 10},
    )
    yield Case(
        "log_loss, 10M rows",
        lambda: _scores(LARGE, fw.metrics.log_loss, **{sklearn: sk.log_loss}),
        {sklearn: 5},
    )
    yield Case("compare by DeLong, 2 models, 1M rows", _delong, {"MLstatkit": 10})
    intervals = {
        "roc_auc": (lambda: _interval(*binary(USUAL)[:2], "roc_auc", lambda boot: boot.roc_auc), 100),
        "average_precision": (
            lambda: _interval(*binary(USUAL)[:2], "average_precision", lambda boot: boot.average_precision),
            50,
        ),
        "8 confusion metrics": (_confusion, 50),
        "rmse": (lambda: _interval(*numbers(USUAL), "rmse", lambda boot: boot.root_mean_squared_error), 5),
    }
    for name, (build, target) in intervals.items():
        yield Case(f"1,000-replicate interval of {name}, 100k rows", build, {rapid: target}, _same_interval)
