import numpy as np
import pytest

import foldwise as fw


def test_a_report_is_rebuilt_from_a_run_folder_without_fitting(cli, tmp_path, monkeypatch):
    X = np.random.default_rng(0).normal(size=(60, 2))
    result = fw.select(
        X, X[:, 0] > 0, ["logistic", "naive_bayes"], splits="1x3", jobs=1, out=tmp_path / "run"
    )
    monkeypatch.setattr("sklearn.naive_bayes.GaussianNB.fit", lambda *_, **__: pytest.fail("it fitted"))
    run = cli("report", tmp_path / "run", "--json")
    assert run.json()["models"] == result.to_dict()["models"]
    assert result.verdict()[1] in (tmp_path / "run/report.html").read_text("utf-8")
    other = cli("report", tmp_path / "run", "--metric", "brier", "--json", "--report", tmp_path / "b.html")
    assert other.json()["metric"] == "brier" and (tmp_path / "b.html").exists()


@pytest.mark.parametrize(("name", "message"), [("absent", "no folder"), ("", "not a run folder")])
def test_a_folder_that_holds_no_run(cli, tmp_path, name, message):
    run = cli("report", tmp_path / name)
    assert run.status == 2 and message in run.err
    assert not list(tmp_path.iterdir())
