import csv
import io
import math

import pytest
from markdown_it import MarkdownIt

from foldwise import InputError
from foldwise.core.estimate import Estimate
from foldwise.report.views import PValue, TableView

NAMES = ["a_b & 5% #1 {$x$}", r"[k]~^\input|<b>", "=1+1", "*bold* `code` [x](y) a--b", "@sum", "-1"]


@pytest.fixture
def result(made):
    rows = [[name, Estimate(0.5, -0.25, 1 / 3 + 1), PValue(1e-9)] for name in NAMES]
    return made(
        [
            TableView("Scores", ["model", "f_1", "p"], rows, "95% level.", emphasised=[0]),
            TableView("Pairs", ["x"], [[math.nan]]),
        ]
    )


def test_latex(result):
    lines = [line.strip() for line in result.to_latex().splitlines()]
    assert lines[2:7] == [
        r"\caption{Scores. 95\% level.}",
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"model & f\_1 & p \\",
        r"\midrule",
    ]
    assert lines[7].startswith(
        r"\textbf{a\_b \& 5\% \#1 \{\$x\$\}} & \textbf{0.5} {\footnotesize [$-$0.2, 1.3]}"
    )
    assert lines[8].startswith(
        r"{[}k{]}\textasciitilde{}\textasciicircum{}\textbackslash{}input\textbar{}\textless{}b"
    )
    assert lines[8].endswith(r"& $<$ 0.0001 \\")
    assert "a-{}-b" in lines[10]


def test_markdown_renders_names_as_they_are(result):
    tokens = MarkdownIt("commonmark").enable("table").parse(result.to_markdown())
    cells = [
        "".join(child.content for child in t.children if child.type == "text")
        for t in tokens
        if t.type == "inline"
    ]
    assert cells[3:-1:3] == NAMES


def test_csv_keeps_precision_and_runs_no_formula(result, tmp_path):
    result.to_csv(tmp_path / "a.csv")
    header, *rows = csv.reader(io.StringIO((tmp_path / "a.csv").read_text()))
    assert header == ["model", "f_1", "f_1_low", "f_1_high", "p"]
    assert [row[0] for row in rows] == [*NAMES[:2], "'=1+1", NAMES[3], "'@sum", "-1"]
    assert list(map(float, rows[0][1:])) == [0.5, -0.25, 1 / 3 + 1, 1e-9]


def test_another_table_by_its_title(result):
    assert result.to_csv(table="pair") == 'x\n""\n'
    with pytest.raises(InputError, match="Did you mean 'Pairs'"):
        result.to_csv(table="Pears")
