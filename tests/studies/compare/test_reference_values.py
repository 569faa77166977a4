"""compare and the metrics against R on real predictions."""

import polars as pl
import pytest

import foldwise as fw
from foldwise import metrics

pytestmark = pytest.mark.filterwarnings("ignore:Log loss clipped")
SCORED = [
    *(("asah.csv", "outcome", "Poor", model, " (positive Poor)") for model in ("s100b", "ndka", "wfns")),
    *(("rocr_hiv.csv", "label", 1, model, " (positive 1, folds pooled)") for model in ("svm", "nn")),
]


@pytest.fixture
def agrees(expected):
    def check(file, key, found):
        """A dict is compared on its own keys."""
        entry = expected["files"][file]["checks"][key]
        right = entry["value"]
        for ours, theirs in (
            [(v, right[k]) for k, v in found.items()] if isinstance(found, dict) else [(found, right)]
        ):
            assert ours == pytest.approx(theirs, rel=entry["rtol"], abs=entry["atol"])

    return check


@pytest.mark.parametrize(("file", "truth", "positive", "model", "suffix"), SCORED)
def test_measures_of_scores(data, agrees, file, truth, positive, model, suffix):
    table = pl.read_csv(data / file)

    def of(function, *more):
        return function(table[truth], table[model], *more, positive=positive)

    best, cost = of(metrics.best_threshold, "youden"), of(metrics.operating_points).hull()
    wald = fw.compare(
        table[truth], table[[model]], metric="roc_auc", positive=positive, method="delong"
    ).models[model]["roc_auc"]
    found = {
        "auc": of(metrics.roc_auc),
        "delong": {"lo": wald.low, "hi": wald.high},
        "partial_auc": {"raw": of(metrics.partial_auc_raw), "mcclish": of(metrics.partial_auc)},
        "youden": {
            "threshold": [best.threshold],
            "lowest_positive_score": [best.lowest_flagged],
            "sensitivity": [best.recall],
            "specificity": [best.specificity],
        },
        "bep": of(metrics.break_even),
        "average_precision": of(metrics.average_precision),
        "pr_auc_trapezoid": of(metrics.pr_auc_trapezoid),
        "cost_curve": {
            "area": of(metrics.cost_curve_area),
            "y": cost.costs(pl.arange(1, 10, eager=True).to_numpy() / 10).tolist(),
        },
    }
    for quantity, value in found.items():
        agrees(file, f"{quantity}:{model}{suffix}", value)


def of_delong(pair):
    return {"z": pair["statistic"], "p": pair["p"], "lo": pair["low"], "hi": pair["high"]}


def test_delong_from_the_command_line(data, agrees, cli):
    options = [
        "--truth",
        "outcome",
        "--positive",
        "Poor",
        "--models",
        "s100b,ndka,wfns",
        "--metric",
        "roc_auc",
        "--json",
    ]
    result = cli("compare", data / "asah.csv", *options).json()
    for pair in result["pairs"]:
        agrees("asah.csv", f"delong_paired:{pair['a']}|{pair['b']}", of_delong(pair))
    assert (result["best"], result["tied"], result["rows"]) == ("wfns", ["wfns"], 113)


def test_thresholds_and_folds(data, agrees, cli):
    file = "rocr_hiv.csv"

    def run(*options):
        return cli(
            "compare", data / file, "--truth", "label", "--models", "svm,nn", "--json", *options
        ).json()

    def of_t(result):
        return {"t": result["statistic"], "df": result["df"], "p": result["p"]}

    agrees(file, "delong_paired:svm|nn (folds pooled)", of_delong(run("--metric", "roc_auc")["pairs"][0]))
    names = {
        "accuracy": "accuracy",
        "precision": "precision",
        "recall": "recall",
        "specificity": "specificity",
        "f1": "f1",
        "mcc": "mcc",
        "kappa": "kappa",
    }
    cut = run("--threshold", 0, "--target-error", 0.1, *(f"--metric={name}" for name in names))
    exact = run("--threshold", 0, "--method", "clopper_pearson", "--test", "mcnemar_chi2")
    areas = run("--fold", "fold", "--metric", "roc_auc", "--test", "corrected_t")
    errors = run("--fold", "fold", "--metric", "error", "--threshold", 0, "--test", "corrected_t")
    for model in ("svm", "nn"):
        on = f"{model}>=0 (positive 1, folds pooled)"
        (tn, fp), (fn, tp) = cut["confusion"][model]["counts"]
        values = {key: cut["models"][model][name]["value"] for name, key in names.items()}
        agrees(file, f"binary:{on}", values | {"tp": tp, "fp": fp, "fn": fn, "tn": tn})
        ends = {
            key: [r["models"][model]["accuracy"][end] for end in ("low", "high")]
            for key, r in (("wilson", cut), ("clopper_pearson", exact))
        }
        agrees(file, f"accuracy_ci:{on}", ends)
        agrees(file, f"binom_test:{on}", {"p_greater": cut["target_error"]["tests"][model]["p"]})
        agrees(file, f"per_fold:{model}", {"auc": areas["folds"]["values"][model]["roc_auc"]})
    chi2 = exact["pairs"][0]
    found = {"p_exact": cut["pairs"][0]["p"], "p_corrected": chi2["p"], "chi2_corrected": chi2["statistic"]}
    agrees(file, "mcnemar:svm>=0|nn>=0 (folds pooled)", found)
    agrees(file, "t_corrected:svm|nn fold auc", of_t(areas["pairs"][0]))
    agrees(file, "t_corrected:svm|nn fold error", of_t(errors["pairs"][0]))


def test_several_classes(data, agrees, cli):
    def run(models, names, *more):
        options = [
            "--truth",
            "obs",
            "--models",
            models,
            *(f"--metric={name}" for name in names.values()),
            *more,
            "--json",
        ]
        result = cli("compare", data / "hpc_cv.csv", *options).json()
        (row,) = result["models"].values()
        return result, {key: row[name]["value"] for key, name in names.items()}

    same = ["accuracy", "macro_precision", "macro_recall", "macro_f1", "weighted_f1", "kappa", "mcc"]
    agrees(
        "hpc_cv.csv",
        "multiclass:pred (folds pooled)",
        run("pred", {n: n for n in same} | {"macro_f1_zhou": "f1_of_macro"})[1],
    )
    names = {
        "log_loss": "log_loss",
        "brier": "brier",
        "auc_hand_till": "roc_auc_ovo",
        "auc_ovr_macro": "roc_auc_ovr",
    }
    result, values = run("VF,F,M,L", names)
    agrees("hpc_cv.csv", "prob_multiclass:VF,F,M,L (folds pooled)", values)
    assert any("clipped" in note for note in result["notes"])
    folds = run("lda=L+M+F+VF", {"": "roc_auc", "a": "accuracy"}, "--fold", "Resample")[0]["folds"]["values"][
        "lda"
    ]
    agrees(
        "hpc_cv.csv", "per_fold:Resample", {"accuracy": folds["accuracy"], "auc_hand_till": folds["roc_auc"]}
    )


def test_regression(data, agrees, cli):
    options = [
        "--truth",
        "solubility",
        "--models",
        "prediction",
        *(f"--metric={m}" for m in ("mse", "rmse", "mae", "r2")),
    ]
    row = cli("compare", data / "solubility_test.csv", *options, "--json").json()["models"]["prediction"]
    agrees(
        "solubility_test.csv",
        "regression:prediction",
        {name: estimate["value"] for name, estimate in row.items()},
    )


def test_scores_per_item(data, expected, agrees, cli):
    file = "humaneval_plus.csv"

    def run(*more):
        options = [
            "--id",
            "example_id",
            "--model-column",
            "model",
            "--value",
            "pass1",
            "--better",
            "higher",
            "--json",
        ]
        return cli("compare", data / file, *options, *more).json()

    result = run()
    agrees(
        file, "pass_rate:all models", {name: row["pass1"]["value"] for name, row in result["models"].items()}
    )
    best = result["models"][result["best"]]["pass1"]
    agrees(file, f"accuracy_ci:{result['best']}", {"wilson": [best["low"], best["high"]]})
    p_of = {frozenset((pair["a"], pair["b"])): pair["p"] for pair in result["pairs"]}
    for key, entry in expected["files"][file]["checks"].items():
        if entry["quantity"] == "mcnemar":
            agrees(file, key, {"p_exact": p_of[frozenset(entry["on"].split("|"))]})
        if entry["quantity"] == "cochran_q":
            omnibus = run("--models", entry["on"].replace("|", ","))["omnibus"]
            agrees(file, key, {"Q": omnibus["statistic"], "p": omnibus["p"]})
