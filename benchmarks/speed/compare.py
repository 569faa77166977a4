"""compare in Python and on the command line, beside the glue that does the same work; and start-up."""

import atexit
import json
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
import rapidstats
from MLstatkit import Delong_test
from mlxtend.evaluate import mcnemar, mcnemar_table
from scipy import stats
from sklearn.metrics import f1_score, precision_recall_curve, roc_auc_score
from statsmodels.api import OLS

import foldwise as fw
from benchmarks.speed import REFERENCE_DATA, Case, close
from benchmarks.speed._inputs import binary, labels, numbers, rows_label, weights

SIZES = (100, 100_000, 1_000_000)
FEATURES = (
    "--metric roc_auc --fold tenth",
    "--metric brier --time row",
    "--metric brier --run tenth --group item",
    "--metric brier --sample tenth --group item",
    "--metric roc_auc --macro tenth",
    "--threshold f1",
    "--metric roc_auc --by tenth --baseline b --margin 0.02",
)
GLUE = """
import sys, pandas
from MLstatkit import Delong_test
table = pandas.read_csv(sys.argv[1])
print(Delong_test(*(table[name].to_numpy() for name in "yab"))[1])
"""
TWO_AUCS = """
import sys, pandas
from sklearn.metrics import roc_auc_score
table = pandas.read_csv(sys.argv[1])
print(roc_auc_score(table.y, table.a) + roc_auc_score(table.y, table.b))
"""


def _p_values(*arguments, **options):
    return [pair.test.p for pair in fw.compare(*arguments, **options).pairs]


def _chosen_thresholds(rows=100_000, resamples=20):
    """The glue chooses again in only 20 replicates, against foldwise's 512."""
    truth, a, b = binary(rows, 0.3, seed=5)

    def best_f1(drawn, scores):
        precision, recall, _ = precision_recall_curve(truth[drawn], scores[drawn])
        return np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12))

    def glue():
        draws = np.random.default_rng(0).integers(rows, size=(resamples, rows))
        return np.std([best_f1(drawn, a) - best_f1(drawn, b) for drawn in draws])

    return {"foldwise": partial(_p_values, truth, {"a": a, "b": b}, threshold="f1"), "scikit-learn": glue}


def _gate_by_subgroup(rows=100_000):
    truth, a, b = binary(rows, 0.3, seed=5)
    by = np.arange(rows) % 40

    def gate():
        result = fw.compare(truth, {"a": a, "b": b}, metric="roc_auc", by=by, baseline="a", margin=0.01)
        assert result.gate.checks
        return [each.standings.pairs[0].test.p for each in result.subgroups.values()]

    def glue():
        return [Delong_test(truth[by == code], a[by == code], b[by == code])[1] for code in range(40)]

    return {"foldwise": gate, "MLstatkit": glue}


def _auc(rows):
    truth, a, b = binary(rows, 0.3, seed=5)
    return {
        "foldwise": partial(_p_values, truth, {"a": a, "b": b}, metric="roc_auc"),
        "MLstatkit": lambda: Delong_test(truth, a, b)[1],
    }


def _accuracy(rows, count=2):
    truth, rng = labels(rows, 2)[0], np.random.default_rng(6)
    models = {f"model {n}": np.where(rng.random(rows) < 0.8, truth, 1 - truth) for n in range(count)}

    def glue():
        for said in models.values():
            stats.binomtest(int((said == truth).sum()), rows).proportion_ci(method="wilson")
        return [
            mcnemar(mcnemar_table(truth, a, b), exact=True)[1] for a, b in combinations(models.values(), 2)
        ]

    return {"foldwise": partial(_p_values, truth, models, metric="accuracy"), "SciPy + mlxtend": glue}


def _mse(rows):
    truth, a = numbers(rows)
    b = truth + 0.5 * np.random.default_rng(7).standard_normal(rows)

    def glue():
        losses = (a - truth) ** 2, (b - truth) ** 2
        for loss in losses:
            stats.ttest_1samp(loss, 0).confidence_interval()
        return stats.ttest_rel(*losses).pvalue

    return {"foldwise": partial(_p_values, truth, {"a": a, "b": b}, metric="mse"), "SciPy": glue}


def _width(truth, said, metric, **design):
    estimate = fw.compare(
        truth, {"a": said}, metric=metric, method="bootstrap", resamples=200, **design
    ).models["a"][metric]
    return estimate.high - estimate.low


def _macro_f1_of_groups():
    (truth, said), groups = labels(20_000, 100), np.arange(20_000) // 10

    def of_groups(drawn):
        return f1_score(
            truth, said, average="macro", sample_weight=np.bincount(drawn, minlength=2000)[groups]
        )

    def glue():
        ends = stats.bootstrap([np.arange(2000)], of_groups, n_resamples=200, method="percentile", rng=0)
        return np.ptp(ends.confidence_interval)

    return {"foldwise": partial(_width, truth, said, "macro_f1", groups=groups), "SciPy + scikit-learn": glue}


def _weighted_auc(rows):
    (truth, said, _), weight = binary(rows, 0.3), weights(rows)
    return {
        "foldwise": partial(_width, truth, said, "roc_auc", weights=weight),
        "rapidstats": lambda: np.ptp(rapidstats.Bootstrap(200, seed=0).roc_auc(truth, said, weight)),
    }


def _python(*arguments):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, check=True
    ).stdout


def _folder():
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    return folder


def _large_file():
    """Whole processes. The peer gives two AUCs, and neither an interval nor a test."""
    file = _folder() / "scores.csv"
    pl.DataFrame(dict(zip("yab", binary(2_450_000, 0.3, seed=5), strict=True))).write_csv(file)

    def ours():
        options = ["--truth", "y", "--models", "a,b", "--metric", "roc_auc", "--json"]
        models = json.loads(_python("-m", "foldwise", "compare", file, *options))["models"]
        return models["a"]["roc_auc"]["value"] + models["b"]["roc_auc"]["value"]

    return {"foldwise": ours, "pandas + scikit-learn": lambda: float(_python("-c", TWO_AUCS, file))}


def _harness_logs(items=15_000):
    """The peer only parses the lines and takes the means."""
    runs = {name: _folder() for name in ("old", "new")}
    for seed, folder in enumerate(runs.values()):
        right = np.random.default_rng(seed).random(items) < 0.6
        with (folder / "samples_quiz_2025-01-01T10-00-00.000001.jsonl").open("w") as file:
            for item, mark in enumerate(right):
                prompt = f'Question {item}: "why?"\n' * 150
                row = {"doc_id": item, "doc": {"question": prompt[:400]}, "arguments": {"arg_0": prompt}}
                row |= {"resps": [["B"]], "filter": "none", "metrics": ["acc"], "doc_hash": f"{item:064x}"}
                print(json.dumps(row | {"acc": float(mark)}), file=file)

    def mean_of(folder):
        with next(folder.iterdir()).open() as lines:
            return np.mean([json.loads(line)["acc"] for line in lines])

    return {
        "foldwise": lambda: sum(
            row["acc"].value for row in fw.compare(data=runs, better="higher").models.values()
        ),
        "json.loads": lambda: sum(map(mean_of, runs.values())),
    }


def _command(rows):
    folder = _folder()
    pl.DataFrame(dict(zip("yab", binary(rows, 0.3, seed=5), strict=True))).write_csv(
        file := folder / "scores.csv"
    )
    options = ["--truth", "y", "--models", "a,b", "--metric", "roc_auc", "--json"]
    return {
        "foldwise": lambda: json.loads(_python("-m", "foldwise", "compare", file, *options))["pairs"][0]["p"],
        "pandas + MLstatkit": lambda: float(_python("-c", GLUE, file)),
    }


def _start_up(*arguments):
    return {
        "foldwise": partial(_python, *arguments),
        "`import sklearn.metrics`": partial(_python, "-c", "import sklearn.metrics"),
    }


def _similar(ours, theirs):
    """Widths from 200 replicates each."""
    return 0.7 < ours / theirs < 1.4


def _textbook_agrees(rows, ours, theirs):
    """On few rows, the allowance for an unseen large error raises the default p above the plain t test's."""
    return close(_mse(rows)["foldwise"](test="paired_t"), theirs) and theirs <= ours[0]


def _design(role, rows=1_000_000):
    """Five runs, 50 tasks or ten tries, against robust standard errors of both means and of their difference."""
    rng, count = np.random.default_rng(8), {"runs": 5, "macro": 50, "samples": 10, "time": 1}[role]
    part, item = np.indices((count, rows // count)).reshape(2, -1)
    a, b = (rng.random(rows) < 0.5) * 1.0, (rng.random(rows) < 0.5) * 1.0
    columns = {
        role: item if role == "time" else part,
        "groups": item if role in ("runs", "samples") else None,
    }

    def ours():
        return fw.compare(None, {"a": a, "b": b}, better="higher", **columns).pairs[0].test.effect

    def glue():
        clusters = np.column_stack([item, part]) if role == "runs" else item
        asked = ("HAC", {"maxlags": 100}) if role == "time" else ("cluster", {"groups": clusters})
        fits = [OLS(own, np.ones(rows)).fit(cov_type=asked[0], cov_kwds=asked[1]) for own in (a, b, a - b)]
        return fits[-1].params[0]

    return {"foldwise": ours, "statsmodels": glue}


def _folds(rows):
    """The peer is the corrected t test, written out."""
    truth, a, b = binary(rows, 0.3, seed=5)
    fold = np.arange(rows) % 10

    def ours():
        return fw.compare(truth, {"a": a, "b": b}, metric="roc_auc", folds=fold).pairs[0].test.effect

    def glue():
        gaps = [
            np.subtract(*(roc_auc_score(truth[fold == k], own[fold == k]) for own in (a, b)))
            for k in range(10)
        ]
        stats.t.sf(abs(np.mean(gaps)) / np.sqrt(np.var(gaps, ddof=1) * (1 / 10 + 1 / 9)), 9)
        return np.mean(gaps)

    return {"foldwise": ours, "scikit-learn": glue}


def _feature_command(options, rows=100_000):
    """Whole processes. The peer gives two AUCs, whatever foldwise is asked for."""
    truth, a, b = binary(rows, 0.3, seed=5)
    row = np.arange(rows)
    table = {"y": truth, "a": a, "b": b, "row": row, "item": row // 10, "tenth": row % 10}
    # Each item's truth is the same in all its runs and tries.
    table["y"] = truth[row - row % 10] if "--group" in options else truth
    pl.DataFrame(table).write_csv(file := _folder() / "scores.csv")
    command = ["-m", "foldwise", "compare", file, "--truth=y", "--models=a,b", *options.split()]
    return {
        "foldwise": partial(_python, *command),
        "pandas + scikit-learn": partial(_python, "-c", TWO_AUCS, file),
    }


def cases():
    for rows in SIZES:
        yield Case(f"compare 2 AUCs, {rows_label(rows)}", partial(_auc, rows))
        yield Case(f"compare 2 accuracies, {rows_label(rows)}", partial(_accuracy, rows))
        yield Case(
            f"compare 2 MSEs, {rows_label(rows)}",
            partial(_mse, rows),
            agree=partial(_textbook_agrees, rows) if rows < 1_000 else close,
        )
        yield Case(f"`foldwise compare`, 2 AUCs, CSV, {rows_label(rows)}", partial(_command, rows))
    yield Case("`foldwise compare`, 2 AUCs, 100 MB of CSV", _large_file, {"pandas + scikit-learn": 2.5})
    yield Case("compare 2 lm-evaluation-harness runs, 15k long prompts", _harness_logs)
    yield Case("compare 2 F1s at chosen thresholds, 100k rows", _chosen_thresholds, agree=None)
    yield Case("gate on 2 AUCs in 40 subgroups, 100k rows", _gate_by_subgroup)
    for role in ("time", "runs", "macro", "samples"):
        yield Case(f"compare 2 scores with {role}=, 1M rows", partial(_design, role))
    for rows in (1_000, 100_000):
        yield Case(f"compare 2 AUCs with folds=, {rows_label(rows)}", partial(_folds, rows))
    for options in FEATURES:
        yield Case(f"`foldwise compare {options}`, 100k rows", partial(_feature_command, options), agree=None)
    yield Case("compare 50 accuracies, 10k rows", partial(_accuracy, 10_000, 50))
    yield Case("200-replicate macro_f1, 100 classes, 20k grouped rows", _macro_f1_of_groups, agree=_similar)
    for rows in SIZES[:2]:
        yield Case(
            f"200-replicate roc_auc, weights, {rows_label(rows)}",
            partial(_weighted_auc, rows),
            agree=_similar,
        )
    commands = {
        "`import foldwise`": (["-c", "import foldwise"], 4),
        "`foldwise --help`": (["-m", "foldwise", "--help"], 4),
    }
    if (asah := REFERENCE_DATA / "asah.csv").exists():
        run = [
            "-m",
            "foldwise",
            "compare",
            asah,
            "--truth",
            "outcome",
            "--positive",
            "Poor",
            "--models",
            "s100b,ndka,wfns",
        ]
        commands["`foldwise compare asah.csv --metric roc_auc`"] = [*run, "--metric", "roc_auc"], 1
        commands["`foldwise compare asah.csv`"] = run, 1
    for name, (arguments, target) in commands.items():
        yield Case(name, partial(_start_up, *arguments), {"`import sklearn.metrics`": target}, agree=None)
