import numpy as np
import pytest
from pytest import approx

import foldwise as fw

ROWS = [f"set {n},{0.9 - n / 100:.2f},{0.7 + n % 3 / 100:.2f},{0.7 + n % 4 / 200:.3f}" for n in range(9)]


@pytest.fixture
def table(tmp_path):
    def write(*extra, header="dataset,a,b,c"):
        path = tmp_path / "scores.csv"
        path.write_text("\n".join([header, *ROWS, *extra]) + "\n")
        return path

    return write


def test_rank_prints_its_evidence(cli, table):
    run = cli("rank", table(), "--better", "higher", "--details")
    assert run.status == 0 and "a is better than" in run.out
    assert all(part in run.out for part in ("mean rank", "Friedman", "9/0/0", "adjusted p", "Groups"))


@pytest.mark.parametrize("row", ["Mean,0.86,0.71,0.707", ",0.8600,0.7100,0.7067", "extra,0.5,,NA"])
def test_rows_that_are_no_complete_data_set_change_nothing(cli, table, row):
    clean = cli("rank", table(), "--better", "higher", "--json").json()
    found = cli("rank", table(row), "--better", "higher", "--json").json()
    assert found["pairs"] == clean["pairs"] and "left out" in found["notes"][0].lower()


def test_rank_writes_files_for_papers(cli, table, tmp_path):
    files = {
        flag: tmp_path / name
        for flag, name in (
            ("--latex", "t.tex"),
            ("--markdown", "t.md"),
            ("--methods", "m.txt"),
            ("--diagram", "cd.svg"),
        )
    }
    assert (
        cli("rank", table(), "--better", "higher", *(part for item in files.items() for part in item)).status
        == 0
    )
    for path, sign in zip(files.values(), (r"\toprule", "| **a** |", "Demšar", "<svg"), strict=True):
        assert sign in path.read_text(encoding="utf-8")
    assert cli("rank", table(), "--better", "higher", "--latex", "-").out == files["--latex"].read_text()


def test_rank_escapes_a_tex_paragraph_and_exports_other_tables(cli, table, tmp_path):
    arguments = ["--control", "a_1", "--methods", tmp_path / "m.tex", "--latex", "-", "--table", "Scores"]
    run = cli(
        "rank",
        table("set 9,,0.1,0.2", header="dataset,a_1,b,c"),
        "--better=higher",
        "--missing=last",
        *arguments,
    )
    assert "tab:scores" in run.out and "set 9" in run.out
    assert r"with a\_1" in (tmp_path / "m.tex").read_text(encoding="utf-8")


def test_rank_refuses_with_one_message(cli, table):
    path = table()
    for arguments, message in (
        ([], "--better"),
        (["--better", "higher", "--latex", path], "would be overwritten"),
        (["--better", "higher", "--diagram", "cd.jpg"], ".svg"),
        (["--better", "higher", "--json", "--latex", "-"], "standard output"),
        (["--better", "higher", "--posthoc", "nemeny"], "Did you mean 'nemenyi'"),
    ):
        run = cli("rank", path, *arguments)
        assert (run.status, run.out) == (2, "") and message in run.err
    assert path.read_text().startswith("dataset")
    for row, message in (
        ("x,0.5,crashed,0.5", "line 11"),
        (",0.1,0.2,0.3", "missing value"),
        (ROWS[0], "line 2"),
    ):
        assert message in cli("rank", table(row), "--better", "higher").err
    assert "both named" in cli("rank", table(header="dataset,a,b,a"), "--better", "higher").err


def test_published_figures(cli, data):
    def ranked(name):
        found = cli("rank", data / name, "--better", "lower", "--json").json()
        tests = found["omnibus_tests"]
        return (
            tests["friedman_textbook"]["statistic"],
            tests["iman_davenport_textbook"]["statistic"],
            found["critical_difference"],
        )

    assert ranked("zhou_table_2_5_ranks.csv") == approx((7.125, 24.429, 1.657), abs=5e-4)
    assert ranked("demsar2006_ranks.csv") == approx((9.28, 3.69, 1.25), abs=5e-3)


def test_two_data_sets_of_one_name(cli, data):
    arguments = ("rank", data / "uci54_10x10cv.csv", "--better", "higher", "--json")
    assert "'credit'" in cli(*arguments).err and "--dataset dataset_id" in cli(*arguments).err
    found = cli(*arguments, "--dataset", "dataset_id").json()
    assert found["rows"] == 54 and list(found["models"]) == ["nbc", "aode", "hnb", "j48", "j48gr"]


def test_plan_from_rates_and_from_a_pilot(cli, tmp_path):
    assert cli("plan", "--rate", "0.85,0.88", "--json").json()["rows"] == fw.plan(rate=(0.85, 0.88)).rows
    rng = np.random.default_rng(0)
    y, group = rng.integers(2, size=300), np.arange(300) // 3
    a, b = y ^ (rng.random((2, 300)) < 0.2)
    np.savetxt(
        tmp_path / "pilot.csv", np.transpose([y, a, b, group]), "%d", ",", header="y,a,b,g", comments=""
    )
    found = cli(
        "plan",
        tmp_path / "pilot.csv",
        "--truth",
        "y",
        "--models",
        "a,b",
        "--group",
        "g",
        "--difference",
        0.05,
        "--json",
    ).json()
    assert found["groups"] == fw.plan(y, {"a": a, "b": b}, groups=group, difference=0.05).groups
    for arguments, message in (
        (["--rate", "high"], "--rate takes"),
        (["--group", "g", "--width", 0.1], "needs its FILE"),
    ):
        assert message in cli("plan", *arguments).err


def test_a_pilot_of_tagged_sentences(cli, tmp_path):
    path = tmp_path / "pilot.conll"
    path.write_text("".join(f"Ada B-PER {'B-PER' if n % 4 else 'O'}\nleft O O\n\n" for n in range(200)))
    seen = cli("compare", path, "--json").json()["models"]["column 3"]["span_f1"]
    found = cli("plan", path, "--rows", 800, "--json").json()
    assert found["width"] == pytest.approx((seen["high"] - seen["low"]) / 2, rel=0.02)
    assert "A row is a sentence." in found["notes"]
