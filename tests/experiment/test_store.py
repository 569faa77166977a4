import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import foldwise as fw
from foldwise.experiment.nested import Experiment

X, Y = make_classification(60, 5, random_state=0)
STORED = Path(__file__).parent / "format_1"


def run(out, X=X, y=Y, learners=("logistic", "knn"), **options):
    return fw.select(X, y, learners, **{"splits": 3, "inner": 2, "jobs": 1, "out": out} | options)


@pytest.fixture
def jobs(monkeypatch):
    """The jobs that were run."""
    done, call = [], Experiment.__call__
    monkeypatch.setattr(Experiment, "__call__", lambda self, job: done.append(job) or call(self, job))
    return done


def test_a_finished_run_is_reused_and_a_new_learner_is_fitted_alone(tmp_path, jobs):
    first = run(tmp_path).to_dict()
    jobs.clear()
    assert run(tmp_path).to_dict() == fw.load(tmp_path).to_dict() == first
    assert not jobs
    more = run(tmp_path, learners=["tree", "logistic", "knn"]).to_dict()
    assert jobs == [("tree", 0), ("tree", 1), ("tree", 2)]
    assert more == run(None, learners=["tree", "logistic", "knn"]).to_dict()


@pytest.mark.parametrize(
    "change",
    [
        {"X": X + 1e-9 * (np.arange(60) == 7)[:, None]},
        {"y": np.where(np.arange(60) == 0, 1 - Y, Y)},
        {"seed": 1},
        {"splits": 4},
        {"inner": 3},
        {"metric": "brier"},
        {"race": False},
        {"one_se": True},
        {"cost": "fn=3"},
        {"positive": 0},
        {"trials": 2},
        {"groups": np.arange(60) // 2},
        {"learners": {"logistic": LogisticRegression(C=0.01)}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_change_never_reuses_a_stale_fit(tmp_path, jobs, change):
    run(tmp_path, learners=["logistic"])
    jobs.clear()
    changed = run(tmp_path, **{"learners": ["logistic"]} | change)
    assert len(jobs) == changed.run.design["folds"]
    assert fw.load(tmp_path).to_dict() == changed.to_dict()
    assert len(list(tmp_path.glob("model-*"))) == 1


@pytest.mark.parametrize("trouble", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("writes", [0, 3, 8, 9, 10])
def test_a_run_stopped_at_any_write_resumes_to_the_same_result(tmp_path, monkeypatch, jobs, trouble, writes):
    left = iter(range(writes))

    def sync(_descriptor):
        if next(left, None) is None:
            raise trouble

    with monkeypatch.context() as patch, pytest.raises(type(trouble)):
        patch.setattr(os, "fsync", sync)
        run(tmp_path)
    with pytest.raises(fw.InputError, match=r"not finished|not a run folder"):
        fw.load(tmp_path)
    jobs.clear()
    resumed = run(tmp_path).to_dict()
    assert len(jobs) == 6 - np.clip(writes - 1, 0, 6)
    assert resumed == run(None).to_dict()


def test_a_network_interrupted_while_it_trains_is_not_stored(tmp_path, monkeypatch):
    def interrupted(*_arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, learners=[MLPClassifier()])
    assert not list(tmp_path.glob("fits/*"))


def test_a_killed_command_resumes(tmp_path, cli):
    table, out = tmp_path / "rows.csv", tmp_path / "run"
    np.savetxt(table, np.column_stack([X, Y]), delimiter=",", header="a,b,c,d,e,y", comments="")
    line = [
        "select",
        table,
        "--target",
        "y",
        "--learners",
        "logistic,knn",
        "--splits",
        "3",
        "--jobs",
        "1",
        "--json",
    ]
    dies = "import os, itertools; n = itertools.count(); os.fsync = lambda _: next(n) < 3 or os.kill(os.getpid(), 9)"
    killed = subprocess.run(
        [sys.executable, "-c", f"{dies}; import foldwise.__main__", *line, "--out", out], check=False
    )
    assert killed.returncode == -signal.SIGKILL
    assert len(list(out.glob("fits/*"))) == 2
    assert cli(*line, "--out", out).json() == cli(*line).json()
    assert not list(out.glob(".*"))


def test_damaged_files_are_named_and_then_made_again(tmp_path):
    first = run(tmp_path)
    for path in [*tmp_path.glob("model-*"), next(tmp_path.glob("fits/*"))]:
        path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(fw.InputError, match="damaged"):
        fw.load(tmp_path)
    with pytest.raises(fw.InputError, match="Cannot load the model"):
        fw.predict(tmp_path, X)
    assert run(tmp_path).to_dict() == first.to_dict()
    np.testing.assert_array_equal(fw.predict(tmp_path, X), first.predict(X))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("thesis.txt", "mine", "holds other files"),
        ("run.json", '{"format": 1}', "another program's"),
        ("run.json", '{"kind": "foldwise run", "format": 2}', "has format 2"),
    ],
)
def test_a_folder_of_other_files_is_left_alone(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(fw.InputError, match=message):
        run(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, content)]


def test_another_measure_needs_no_fit(tmp_path, jobs):
    learners = {"a": LogisticRegression(), "b": LogisticRegression(C=0.001)}
    run(tmp_path, learners=learners)
    jobs.clear()
    rescored, again = fw.load(tmp_path, "log_loss"), run(tmp_path, learners=learners, metric="log_loss")
    assert not jobs
    assert rescored.to_dict() == again.to_dict() == run(None, learners=learners, metric="log_loss").to_dict()


def test_a_model_with_unknown_types_loads_only_when_they_are_trusted(tmp_path):
    result = run(
        tmp_path, learners={"own": make_pipeline(FunctionTransformer(np.atleast_2d), LogisticRegression())}
    )
    with pytest.raises(fw.InputError, match=r"does not know: 'numpy\..*--trust") as refusal:
        fw.predict(tmp_path, X)
    trusted = str(refusal.value).split("'")[1::2]
    np.testing.assert_array_equal(fw.predict(tmp_path, X, trust=trusted), result.predict(X))


def test_a_run_in_the_first_format_still_opens(tmp_path, cli):
    """The folder was written by the first release, from made-up rows. Never write it again."""
    shutil.copytree(STORED / "run", tmp_path / "run")
    then, now = json.loads((STORED / "result.json").read_text()), fw.load(tmp_path / "run").to_dict()
    assert (now["best"], now["failed"].keys()) == (then["best"], then["failed"].keys())
    for name, scores in then["fold_scores"].items():
        assert now["fold_scores"][name] == pytest.approx(scores)
    lines = [
        line.split(",") for line in cli("predict", tmp_path / "run", STORED / "rows.csv").out.splitlines()
    ]
    stored = [line.split(",") for line in (STORED / "predicted.csv").read_text().splitlines()]
    assert [line[0] for line in lines] == [line[0] for line in stored]
    assert [float(line[1]) for line in lines[1:]] == pytest.approx([float(line[1]) for line in stored[1:]])


def test_a_change_in_a_module_that_a_step_calls_is_seen(tmp_path, jobs):
    package, helpers = ModuleType("mine"), ModuleType("mine.helpers")
    package.helpers = helpers
    learner = make_pipeline(
        FunctionTransformer(lambda rows: package.helpers.pick(rows)), LogisticRegression()
    )
    for pick, fits in (
        (lambda rows: rows[:, :1], 3),
        (lambda rows: rows[:, :1], 0),
        (lambda rows: rows[:, 1:], 3),
    ):
        helpers.pick = pick
        jobs.clear()
        run(tmp_path, learners=[learner])
        assert len(jobs) == fits


def test_a_wrong_folder_is_explained(tmp_path):
    run(tmp_path / "first")
    with pytest.raises(fw.InputError, match=r"not a run folder\. It holds .*name one"):
        fw.load(tmp_path)
    with pytest.raises(fw.InputError, match="Cannot make the folder"):
        run(tmp_path / "first" / "run.json" / "below")


def flip(path, index):
    content = bytearray(path.read_bytes())
    content[index] ^= 1
    path.write_bytes(content)


def test_no_flipped_bit_changes_a_result(tmp_path):
    first = run(tmp_path, groups=np.arange(60) // 2, cost="fn=3")
    for path in [path for path in tmp_path.rglob("*") if path.is_file()]:
        refusals = 0
        for index in np.random.default_rng(0).integers(path.stat().st_size, size=25):
            flip(path, index)
            try:
                loaded = fw.load(tmp_path)
                assert loaded.model.threshold == first.model.threshold
                assert loaded.out_of_fold().equals(first.out_of_fold())
                assert loaded.to_dict() == first.to_dict()
            except fw.InputError:
                refusals += 1
            flip(path, index)
        assert refusals >= 20


@pytest.mark.parametrize(("pattern", "fits"), [("fits/*", 3), ("model-*", 0), ("run.json", 0)])
def test_select_mends_a_flipped_bit(tmp_path, jobs, pattern, fits):
    first = run(tmp_path, learners=[LogisticRegression()])
    path = next(tmp_path.glob(pattern))
    flip(path, path.read_bytes().index(b"0", 100))
    jobs.clear()
    run(tmp_path, learners=[LogisticRegression()])
    assert len(jobs) == fits
    assert fw.load(tmp_path).to_dict() == first.to_dict()
    np.testing.assert_array_equal(fw.predict(tmp_path, X), first.predict(X))
    assert not (tmp_path / "earlier").exists()


@pytest.mark.parametrize("length", [0, 300])
def test_a_cut_manifest_does_not_block_the_run(tmp_path, length):
    first = run(tmp_path).to_dict()
    os.truncate(tmp_path / "run.json", length)
    with pytest.raises(fw.InputError, match="damaged"):
        fw.load(tmp_path)
    assert run(tmp_path).to_dict() == fw.load(tmp_path).to_dict() == first


def test_other_data_in_the_same_folder_keeps_the_earlier_run(tmp_path, caplog):
    first = run(tmp_path, groups=np.arange(60) // 2)
    run(tmp_path, y=1 - Y)
    (earlier,) = (tmp_path / "earlier").iterdir()
    assert "The earlier model is kept in" in caplog.text and earlier.name in caplog.text
    assert fw.load(earlier).to_dict() == first.to_dict()
    np.testing.assert_array_equal(fw.predict(earlier, X), first.predict(X))
