import re
import shutil
import subprocess

import numpy as np
import pytest

import foldwise as fw

pytestmark = pytest.mark.skipif(
    not shutil.which("pdflatex"), reason="needs pdflatex and the booktabs package"
)


def test_a_paper_compiles_with_nothing_in_the_margins(tmp_path):
    rng = np.random.default_rng(0)
    names = ["k_n & 5%", "forest", "boosting", "HIVE-COTE 2.0", *(f"MLP #{n}" for n in range(9))]
    runs = {name: rng.normal(0.8 - n / 100, 0.02, 180) for n, name in enumerate(names)}
    runs |= {"dataset": [f"DistalPhalanx_{row // 3}" for row in range(180)], "seed": [0, 1, 2] * 60}
    few = fw.rank(runs, "higher", models=names[:3], control=names[0])
    y = rng.integers(2, size=200)
    results = [
        few,
        fw.rank(runs, "higher"),
        fw.rank(runs, "lower", models=names[:4], rope=0.01),
        fw.compare(y, {name: np.clip(y / 3 + rng.random(200) * 0.6, 0, 1) for name in names[:3]}),
    ]
    tables = [result.to_latex(table=table.title) for result in results for table in result.tables()]
    assert tables[0].startswith("\\begin{table}\n") and "\\label{tab:mean-ranks}" in tables[0]
    methods = [few.methods(latex=True), results[1].methods(), results[2].methods()]
    assert r"k\_n \& 5\%" in methods[0] and not re.search("[%<]", methods[1] + methods[2])
    assert_compiles([*tables, "\\sloppy", *methods], tmp_path)


def test_the_tables_of_compare_select_and_diagnose_fit(tmp_path):
    rng = np.random.default_rng(0)
    X = {f"feature_{n} (%)": rng.normal(size=150) for n in range(3)}
    y = X["feature_0 (%)"] + rng.normal(size=150) > 0
    names = ["old", "k_n & 5%", "organisation/Model-3.1-70B-Instruct_finetuned_lr0.0003_epochs12_seed1"]
    scores = {name: np.clip(y / 3 + rng.random(150) * 0.6, 0, 1) for name in names}
    by = {"ward": [f"ward {row % 4}" for row in range(150)]}
    results = [
        fw.compare(y, scores, cost="fn=5,fp=1", by=by, baseline="old", margin=0.1, resamples=50),
        fw.compare(y, scores, metric=["roc_auc", "average_precision", "f1", "brier", "mcc"], resamples=50),
        fw.select(X, y, ["logistic", "tree"], cost="fn=5,fp=1", splits=3, importance=True, jobs=1),
        fw.diagnose(X, y, "logistic", splits=3, jobs=1),
    ]
    tables = []
    for result in results:
        own = [result.to_latex(table=table.title) for table in result.tables()]
        labels = re.findall(r"\\label{(tab:[a-z0-9-]+)}", "".join(own))
        assert len(set(labels)) == "".join(own).count("\\caption") >= len(own)
        tables += own
    assert_compiles(tables, tmp_path)


def assert_compiles(parts, folder):
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
    body = "\n\\clearpage\n".join(parts)
    (folder / "paper.tex").write_text(preamble + body + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    log = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace").stdout
    assert "Output written" in log, log[-1500:]
    assert not re.findall("Overfull.*|Float too large.*", log)
