import numpy as np
import pytest


@pytest.fixture
def wave(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, 120)
    rows = [f"{row},{a:.4f},{row // 3},{np.sin(a) + rng.normal(0, 0.2):.4f}" for row, a in enumerate(x)]
    (tmp_path / "wave.csv").write_text("\n".join(["id,x,site,y", *rows]))
    return ["diagnose", tmp_path / "wave.csv", "--target", "y", "--group", "site", "--jobs", 1]


def test_a_file_gets_a_verdict_and_a_report(cli, wave, tmp_path):
    run = cli(
        *wave, "--learner", "linear", "--splits", "kfold:5", "--json", "--report", tmp_path / "page.html"
    )
    found = run.json()
    assert (run.status, found["diagnosis"]) == (0, "under-fit") and "groups kept whole" in found["splits"][
        "description"
    ]
    assert found["bias_variance"]["loss"] == pytest.approx(
        found["bias_variance"]["bias"] + found["bias_variance"]["variance"]
    )
    assert "under-fit" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "key", "value"),
    [
        (
            "--learner tree --parameter max_depth --values 1,none --set min_samples_leaf=5",
            "values",
            [1, None],
        ),
        ("--learner knn --part bias-variance --rounds 4", "rounds", 4),
        ("--learner tree --part learning --splits 2", "sizes", [15, 30, 42, 60]),
        ("--part l1 --values 0.01,9", "nonzero", [1, 0]),
        ("--learner descent --part epochs --epochs 3 --set schedule=step", "values", [1, 2, 3]),
        ("--part convergence --epochs 3", "failed", {}),
        ("--learner linear,ridge --part criteria --by aicc --splits 2", "by", "aicc"),
    ],
)
def test_each_part_runs_alone(cli, wave, arguments, key, value):
    assert cli(*wave, *arguments.split(), "--json").json()[key] == value


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Which learner?"),
        ("--learner tree --parameter depth", "Did you mean 'max_depth'"),
        ("--learner tree --set max_depth", "NAME=VALUE"),
        ("--learner tree --epochs 5", "--epochs goes with --part epochs or convergence"),
        ("--learner tree --part bias-variance --metric mae", "no bias-variance decomposition"),
    ],
)
def test_bad_options_give_one_message(cli, wave, arguments, message):
    run = cli(*wave, *arguments.split())
    assert (run.status, run.out) == (2, "") and message in run.err
