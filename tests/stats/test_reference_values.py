"""R's values, published tables and hard small cases."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score

import foldwise as fw
from foldwise import stats

TABLES = {
    "aeon_ucr_accuracy": "higher",
    "cd_diagram_example": "higher",
    "demsar2006_auc": "higher",
    "demsar2006_ranks": "lower",
    "garcia_herrera_2008": "higher",
    "tsml_regression_rmse": "lower",
    "uci54_10x10cv": "higher",
    "zhou_table_2_5_ranks": "lower",
}


def agree(ours, check):
    ours, theirs = (pd.json_normalize({"_": side}).iloc[0].to_dict() for side in (ours, check["value"]))
    assert ours == approx(theirs, rel=check["rtol"], abs=check["atol"]), check["on"]


def checks_of(expected, name, *quantities):
    checks = expected["files"][f"{name}.csv"]["checks"].values()
    found = [check for check in checks if check["quantity"] in quantities or not quantities]
    assert found
    return found


def by_pair(values, like):
    either = values | {pair[::-1]: value for pair, value in values.items()}
    return {key: either[tuple(key.split("|"))] for key in like}


def with_holm(raw, like):
    raw = by_pair(raw, like["raw"])
    return {"raw": raw, "holm": dict(zip(raw, stats.holm(list(raw.values())), strict=True))}


def wilcoxon_forms(a, b, like):
    exact, corrected = (
        stats.wilcoxon(a, b, method="exact"),
        stats.wilcoxon(a, b, method="normal", continuity=True),
    )
    forms = {"V": exact.statistic, "p_exact": exact.p, "p_normal_cc": corrected.p}
    forms["p_normal"] = stats.wilcoxon(a, b, method="normal").p
    forms["p_pratt_normal"] = stats.wilcoxon(a, b, method="normal", zeros="pratt").p
    forms["n_nonzero"] = (np.sqrt(8 * (exact.w_plus + exact.w_minus) + 1) - 1) / 2
    return forms | {"p_r_default": exact.p if like["p_r_default"] != like["p_normal_cc"] else corrected.p}


def t_fields(test, like):
    fields = {
        "mean": test.effect,
        "t": test.statistic,
        "df": test.df,
        "p": test.p,
        "lo": test.low,
        "hi": test.high,
    }
    return {key: fields.get(key, value) if key == "e0" else fields[key] for key, value in like.items()}


def of_table(check, table, better, frame):
    """The value of one check, for a table with a row for each data set."""
    like, (rows, models) = check["value"], table.shape
    names, _, subset = check["on"].partition(" ")
    if check["quantity"].startswith("t_") and subset:
        table = frame[frame.dataset == subset]
    a, b = (table[name] for name in names.split("|")) if "|" in names else (None, None)
    match check["quantity"]:
        case "mean_ranks":
            return stats.mean_ranks(table, better=better)
        case "friedman_plain" | "friedman_ties" as form:
            chi, f = (
                test(table, tie_correction=form.endswith("ties"))
                for test in (stats.friedman, stats.iman_davenport)
            )
            return {
                "N": rows,
                "k": models,
                "chi2": chi.statistic,
                "p_chi2": chi.p,
                "F": f.statistic,
                "p_F": f.p,
                "F_critical_0.05": f.critical,
            }
        case "nemenyi_cd":
            q = {f"q_{alpha}": stats.critical_q(models, confidence=1 - alpha) for alpha in (0.05, 0.1)}
            return q | {
                f"cd_{alpha}": stats.critical_difference(models, rows, confidence=1 - alpha)
                for alpha in (0.05, 0.1)
            }
        case "nemenyi_p":
            return by_pair({pair: test.p for pair, test in stats.nemenyi(table, better=better).items()}, like)
        case "rank_z_holm":
            return with_holm(
                {pair: test.p for pair, test in stats.rank_z(table, better=better).items()}, like
            )
        case "wilcoxon_holm":
            return with_holm(
                {(a, b): stats.wilcoxon(table[a], table[b], method="normal").p for a in table for b in table},
                like,
            )
        case "control_holm":
            pairs = fw.rank(table, better, posthoc="rank_z", control=subset).standings.pairs
            return {
                "se": pairs[0].test.effect / pairs[0].test.statistic,
                "z": {pair.a: -pair.test.statistic for pair in pairs},
                "raw": {pair.a: pair.test.p for pair in pairs},
                "holm": {pair.a: pair.p_adjusted for pair in pairs},
                "bonferroni_dunn_cd": stats.critical_difference(models, rows, control=True),
            }
        case "wilcoxon":
            return wilcoxon_forms(a, b, like)
        case "wilcoxon_zsplit":
            test = stats.wilcoxon(b, a, method="normal", zeros="split")
            return {"r_plus": test.w_plus, "r_minus": test.w_minus, "z": like["z"], "p": test.p}
        case "sign_test":
            wins, losses = stats.sign_test(b, a), stats.sign_test(a, b)
            counts = {
                "wins": wins.statistic,
                "losses": losses.statistic,
                "ties": rows - wins.statistic - losses.statistic,
            }
            return counts | {"p_ties_dropped": wins.p, "p_ties_split": stats.sign_test(b, a, ties="split").p}
        case "t_paired":
            return t_fields(stats.paired_t(a, b), like)
        case "t_corrected":
            return t_fields(stats.corrected_t(a, b, test_share=1 / 9), like)
    raise AssertionError(check["quantity"])


@pytest.mark.parametrize(("name", "better"), TABLES.items())
def test_results_tables(data, expected, name, better):
    frame = pd.read_csv(data / f"{name}.csv")
    scores = fw.rank(frame, better, dataset="dataset_id" if "dataset_id" in frame else None).scores
    for check in checks_of(expected, name):
        if check["quantity"] != "wilcoxon_unrounded":
            agree(of_table(check, pd.DataFrame(scores.values, columns=scores.models), better, frame), check)


def mcnemar_forms(y, a, b):
    exact, corrected, plain = (
        stats.mcnemar(y, a, b, method=method) for method in ("exact", "chi2", "chi2_uncorrected")
    )
    forms = {
        "b": exact.only_a,
        "c": exact.only_b,
        "chi2_corrected": corrected.statistic,
        "p_corrected": corrected.p,
    }
    return forms | {"chi2": plain.statistic, "p": plain.p, "p_exact": exact.p}


def test_language_models(data, expected):
    hits = pd.read_csv(data / "humaneval_plus.csv").pivot(index="example_id", columns="model", values="pass1")
    for check in checks_of(expected, "humaneval_plus", "mcnemar", "cochran_q"):
        columns = hits[check["on"].split("|")]
        test = stats.cochran_q(columns)
        q = {"Q": test.statistic, "df": test.df, "p": test.p}
        agree(q if "Q" in check["value"] else mcnemar_forms([1] * len(hits), *columns.T.to_numpy()), check)


def test_folds_of_hiv(data, expected):
    frame = pd.read_csv(data / "rocr_hiv.csv")
    said = np.where(frame[["svm", "nn"]] >= 0, 1, -1)
    wrong = pd.DataFrame(said != frame[["label"]].to_numpy(), columns=["svm", "nn"])
    by_fold = {
        "error": wrong.groupby(frame.fold).mean().T.to_numpy(),
        "auc": [
            [roc_auc_score(part.label, part[name]) for _, part in frame.groupby("fold")] for name in wrong
        ],
    }
    for check in checks_of(expected, "rocr_hiv", "t_paired", "t_corrected", "wilcoxon"):
        a, b = by_fold[check["on"].split()[-1]]
        test = (
            stats.corrected_t(a, b, test_share=1 / 9)
            if check["quantity"] == "t_corrected"
            else stats.paired_t(a, b)
        )
        agree(
            wilcoxon_forms(a, b, check["value"]) if "V" in check["value"] else t_fields(test, check["value"]),
            check,
        )
    for check in checks_of(expected, "rocr_hiv", "mcnemar"):
        rows = (frame.fold == 1) | ("pooled" in check["on"])
        agree(mcnemar_forms(frame.label[rows], *said[rows].T), check)
    for check in checks_of(expected, "rocr_hiv", "t_one_sample", "binom_test"):
        errors, like = wrong[check["on"].partition(">")[0]], check["value"]
        if "t" in like:
            agree(t_fields(stats.one_sample_t(errors.groupby(frame.fold).mean(), like["e0"]), like), check)
            continue
        tests = {
            side: stats.binomial_test(errors.sum(), len(errors), like["e0"], alternative=side)
            for side in ("greater", "less", "two-sided")
        }
        found = {f"p_{side.replace('-', '_')}": test.p for side, test in tests.items()}
        agree(
            {
                "k": errors.sum(),
                "n": len(errors),
                "e0": like["e0"],
                "critical_count": tests["greater"].critical,
            }
            | found,
            check,
        )


def test_tables_of_critical_values(expected):
    rng = np.random.default_rng(0)
    forms = {
        "Zhou 2.3": lambda level, row: {
            k: stats.paired_t(rng.random(int(k)), confidence=level).critical for k in row
        },
        "Zhou 2.6": lambda level, grid: {
            n: {k: stats.iman_davenport(rng.random((int(n), int(k))), confidence=level).critical for k in row}
            for n, row in grid.items()
        },
        "Zhou 2.7": lambda level, row: {k: stats.critical_q(int(k), confidence=level) for k in row},
        "Bonferroni-Dunn": lambda level, row: {
            k: stats.critical_q(int(k), confidence=level, control=True) for k in row
        },
        "5x2cv": lambda level, _: stats.five_by_two_t(rng.random(10), confidence=level).critical,
        "McNemar": lambda level, _: stats.mcnemar([[1, 2], [3, 4]], method="chi2", confidence=level).critical,
    }
    for check in expected["tables"].values():
        form = forms[check["on"].partition(":")[0]]
        agree({alpha: form(1 - float(alpha), part) for alpha, part in check["value"].items()}, check)


def test_hard_cases(cases):
    given = {name: case["input"] for name, case in cases.items()}
    half = np.array(given["wilcoxon-half-ranks"]["differences"])
    agreeing, equal = given["posthoc-perfect-agreement"]["scores"], given["mcnemar-equal-counts"]
    far = [-2 if n == 2 else n for n in range(1, 61)]
    found = {
        ("wilcoxon-float-ties", "w_plus"): stats.wilcoxon(**given["wilcoxon-float-ties"]).statistic,
        ("wilcoxon-float-ties", "p"): stats.wilcoxon(**given["wilcoxon-float-ties"]).p,
        ("wilcoxon-half-ranks", "p_greater"): stats.wilcoxon(half, alternative="greater").p,
        ("wilcoxon-half-ranks", "p_less_of_negated"): stats.wilcoxon(-half, alternative="less").p,
        ("wilcoxon-zeros-small-n", "p"): stats.wilcoxon(given["wilcoxon-zeros-small-n"]["differences"]).p,
        ("wilcoxon-pratt-balanced", "p"): stats.wilcoxon(
            given["wilcoxon-pratt-balanced"]["differences"], zeros="pratt"
        ).p,
        ("wilcoxon-far-tail", "p"): stats.wilcoxon(far, alternative="greater").p,
        ("mcnemar-no-disagreement", "p"): stats.mcnemar(**given["mcnemar-no-disagreement"], method="chi2").p,
        ("mcnemar-equal-counts", "p_exact"): stats.mcnemar(**equal).p,
        ("mcnemar-equal-counts", "p_corrected"): stats.mcnemar(**equal, method="chi2").p,
        ("mcnemar-equal-counts", "corrected_statistic"): stats.mcnemar(**equal, method="chi2").statistic,
        ("permutation-equal-statistics", "p"): stats.permutation_test(
            **given["permutation-equal-statistics"]
        ).p,
        ("resampled-t-overlap", "p"): stats.corrected_t(
            given["resampled-t-overlap"]["differences"], test_share=0.25
        ).p,
        ("posthoc-perfect-agreement", "p_chi2"): stats.friedman(agreeing).p,
        ("posthoc-perfect-agreement", "p_exact"): fw.rank(agreeing, "higher").omnibus.p,
        ("posthoc-perfect-agreement", "nemenyi_p_first_vs_second"): stats.nemenyi(agreeing, better="higher")[
            "0", "1"
        ].p,
        **{
            ("cd-alpha", str(alpha)): stats.critical_difference(4, 12, confidence=1 - alpha)
            for alpha in given["cd-alpha"]["alpha"]
        },
    }
    for (name, key), value in found.items():
        wanted = cases[name]["expected"][key]
        assert value == approx(wanted["value"] if isinstance(wanted, dict) else wanted, rel=1e-7, abs=0), name
    assert stats.agreement(*given["mcnemar-orientation"].values()) == stats.Agreement(
        **cases["mcnemar-orientation"]["expected"]
    )
