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
    body = "\n\\clearpage\n".join([*tables, "\\sloppy", *methods])
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(preamble + body + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace").stdout
    assert "Output written" in log, log[-1500:]
    assert not re.findall("Overfull.*|Float too large.*", log)
