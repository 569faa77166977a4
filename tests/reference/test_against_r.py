"""foldwise against R, on the inputs and answers that make.R wrote in this folder."""

import json
import math
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn.linear_model import LinearRegression, LogisticRegression

import foldwise as fw
from foldwise import metrics, stats

HERE = Path(__file__).parent
R = json.loads((HERE / "values.json").read_text(encoding="utf-8"))
BINARY, CLASSES, RESULTS, NUMBERS = (
    pl.read_csv(HERE / f"{name}.csv") for name in ("binary", "classes", "results", "numbers")
)
Y = BINARY["y"]
MODELS = list(R["scores"])
TIED = RESULTS["a", "b", "c", "d"]


def close_to(values):
    return approx(values, rel=1e-8, abs=1e-12)


def assert_fields(ours, theirs):
    """JSON has no infinity, so the open end of a one-sided interval is null."""
    open_ends = {"low": -math.inf, "high": math.inf}
    wanted = {name: open_ends[name] if value is None else value for name, value in theirs.items()}
    assert {name: getattr(ours, name) for name in theirs} == close_to(wanted)


def assert_metrics(truth, predictions, theirs, **options):
    assert {name: getattr(metrics, name)(truth, predictions, **options) for name in theirs} == close_to(
        theirs
    )


@pytest.mark.parametrize(("model", "r"), R["scores"].items(), ids=MODELS)
class TestOneClassifier:
    def test_metrics(self, model, r):
        assert_metrics(Y, BINARY[model], r["metrics"])
        assert_metrics(Y, BINARY[model], r["at_half"], threshold=0.5)

    def test_curves(self, model, r):
        roc = metrics.roc_curve(Y, BINARY[model])
        assert (roc.x, roc.y) == (close_to(r["roc"]["x"]), close_to(r["roc"]["y"]))
        curve, theirs = metrics.pr_curve(Y, BINARY[model]), r["precision_recall"]
        assert (curve.x, curve.y) == (close_to(theirs["x"]), close_to(theirs["y"]))
        cost = metrics.cost_curve(Y, BINARY[model])
        assert np.interp(r["cost"]["x"], cost.x, cost.y) == close_to(r["cost"]["y"])

    def test_youden_threshold(self, model, r):
        threshold = metrics.best_threshold(Y, BINARY[model], "youden").threshold
        assert close_to(threshold) in r["youden"]

    def test_calibration(self, model, r):
        assert_fields(metrics.calibration_curve(Y, BINARY[model]), r["calibration"])

    def test_delong_interval(self, model, r):
        result = fw.compare(Y, BINARY[[model]], metric="roc_auc", method="delong")
        assert_fields(result.models[model]["roc_auc"], r["delong"])

    def test_proportions(self, model, r):
        right = ((BINARY[model] >= 0.5) == Y).sum()
        for method in ("wilson", "clopper_pearson"):
            assert_fields(getattr(stats, method)(right, len(Y)), r[method])
            result = fw.compare(Y, BINARY[[model]], metric="accuracy", threshold=0.5, method=method)
            assert_fields(result.models[model]["accuracy"], r[method])
        for side, p in r["binomial_p"].items():
            assert stats.binomial_test(len(Y) - right, len(Y), 0.2, alternative=side).p == close_to(p)

    def test_folds(self, model, r):
        result = fw.compare(Y, BINARY[MODELS], metric="roc_auc", folds=BINARY["fold"]).to_dict()
        assert result["folds"]["values"][model]["roc_auc"] == close_to(r["auc_by_fold"])


@pytest.mark.parametrize(("pair", "r"), R["pairs"].items(), ids=list(R["pairs"]))
class TestTwoClassifiers:
    def test_delong(self, pair, r, cli):
        a, b = pair.split()
        assert_fields(stats.delong(Y, BINARY[a], BINARY[b]), r["delong"])
        options = [
            "--truth",
            "y",
            "--models",
            f"{a},{b}",
            "--metric",
            "roc_auc",
            "--test",
            "delong",
            "--json",
        ]
        (found,) = cli("compare", HERE / "binary.csv", *options).json()["pairs"]
        assert {name: found[name] for name in r["delong"]} == close_to(r["delong"])

    def test_mcnemar(self, pair, r):
        a, b = ((BINARY[name] >= 0.5).cast(int) for name in pair.split())
        for method, theirs in r["mcnemar"].items():
            assert_fields(stats.mcnemar(Y, a, b, method=method), theirs)
        result = fw.compare(Y, {"a": a, "b": b}, metric="accuracy", test="mcnemar")
        assert_fields(result.pairs[0].test, r["mcnemar"]["exact"])

    def test_paired_t(self, pair, r):
        a, b = ((BINARY[name] - Y) ** 2 for name in pair.split())
        assert_fields(stats.paired_t(a, b), r["brier_t"])


def test_cochran_q():
    assert_fields(stats.cochran_q({name: (BINARY[name] >= 0.5) == Y for name in MODELS}), R["cochran_q"])


def test_several_classes():
    assert_metrics(CLASSES["y"], CLASSES.drop("y").to_numpy(), R["classes"])


def test_ranks_over_data_sets():
    r = R["results"]
    assert stats.mean_ranks(TIED, better="higher") == close_to(r["mean_ranks"])
    assert_fields(stats.friedman(TIED), r["friedman"])
    assert_fields(stats.iman_davenport(TIED), r["iman_davenport"])
    assert stats.sign_test(TIED["a"], TIED["b"]).p == close_to(r["sign_p"])
    # R's studentised range is accurate to about these tolerances.
    nemenyi = [test.p for test in stats.nemenyi(TIED, better="higher").values()]
    assert nemenyi == approx(r["nemenyi_p"], abs=1e-7)
    assert [stats.critical_q(models) for models in range(2, 21)] == approx(r["critical_q"], abs=1e-4)


def test_wilcoxon_with_ties_and_holm():
    p = [stats.wilcoxon(a, b, method="normal", continuity=True).p for a, b in combinations(TIED, 2)]
    assert p == close_to(R["results"]["wilcoxon_p"])
    assert stats.holm(p) == close_to(R["results"]["holm"])


@pytest.mark.parametrize(("side", "r"), R["results"]["by_side"].items(), ids=list(R["results"]["by_side"]))
def test_each_alternative(side, r):
    a, b = RESULTS["e"], RESULTS["f"]
    assert_fields(stats.wilcoxon(a, b, alternative=side), r["wilcoxon"])
    assert_fields(stats.paired_t(a, b, alternative=side), r["paired_t"])
    assert_fields(stats.one_sample_t(a, 75, alternative=side), r["one_sample_t"])


def test_regression_and_criteria():
    X, y = NUMBERS.drop("y").to_numpy(), NUMBERS["y"].to_numpy()
    line = LinearRegression().fit(X, y)
    assert_metrics(y, line.predict(X), R["numbers"]["metrics"])
    assert_fields(fw.theory.criteria(line, X, y), R["numbers"]["linear"])
    logistic = LogisticRegression(C=np.inf, tol=1e-10).fit(X, y > 5)
    assert_fields(fw.theory.criteria(logistic, X, y > 5), R["numbers"]["logistic"])
