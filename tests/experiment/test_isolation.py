"""One bad learner never takes the run down, and a run leaves its caller as it was."""

import importlib
import json
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from threadpoolctl import threadpool_info

import foldwise as fw
from foldwise.core import threads
from foldwise.core.process_state import recorded_warnings
from foldwise.experiment import executors
from foldwise.experiment.executors import cores_for, run_locally
from foldwise.experiment.parcel import Parcel

X, Y = make_classification(60, 5, random_state=0)
BAD_LEARNERS = """
import ctypes, os, sys
from sklearn.naive_bayes import GaussianNB

class Crashes(GaussianNB):
    def fit(self, X, y):
        with open("crashes", "a") as log:
            log.write("x")
        ctypes.string_at(0)

class Exits(GaussianNB):
    def fit(self, X, y):
        sys.exit(1)

class Prints(GaussianNB):
    def fit(self, X, y):
        print("from Python")
        os.write(1, b"from C")
        return super().fit(X, y)
"""
OWN_TREE = """
from sklearn.tree import DecisionTreeClassifier

depth = 1

class Tree(DecisionTreeClassifier):
    def fit(self, X, y):
        self.max_depth = depth
        return super().fit(X, y)
"""


def with_step(function):
    return make_pipeline(FunctionTransformer(function), GaussianNB())


def test_the_command_survives_a_crash_an_exit_and_prints(tmp_path):
    (tmp_path / "bad.py").write_text(BAD_LEARNERS)
    np.savetxt(tmp_path / "t.csv", np.column_stack([X, Y]), delimiter=",", header="a,b,c,d,e,y", comments="")
    line = "select t.csv --target y --learners bad.Crashes,bad.Exits,bad.Prints --jobs 1 --out run --json"
    done = subprocess.run(
        [sys.executable, "-m", "foldwise", *line.split()], cwd=tmp_path, capture_output=True, text=True
    )
    result = json.loads(done.stdout)
    assert result["best"] == "bad.Prints"
    assert "Segmentation fault" in result["failed"]["bad.Crashes"]
    assert result["failed"]["bad.Exits"] == "It called exit(1)."
    assert "from Python" in done.stderr and "from C" in done.stderr
    assert (tmp_path / "crashes").read_text() == "xx"


def test_one_job_stays_in_this_process_and_survives_an_exit():
    seen = []
    learners = {"exits": with_step(sys.exit), "fine": with_step(lambda X: seen.append(len(X)) or X)}
    assert list(fw.select(X, Y, learners, splits=2, jobs=1).to_dict()["failed"]) == ["exits"]
    assert seen == [30] * 4


def test_only_quiet_library_code_on_modest_data_may_run_in_the_caller(monkeypatch):
    assert Parcel([make_pipeline(FunctionTransformer(np.log1p), SVC()), X]).safe
    for work in (SVC(verbose=True), with_step(lambda X: X), with_step(os.abort), np.zeros(7_000_000)):
        assert not Parcel(work).safe
    monkeypatch.setattr(threads, "cores", lambda: 1)
    monkeypatch.setattr(executors, "Worker", None)
    assert fw.select(X, Y, splits=2, inner=2, cost="fn=2").model.learner


def test_a_worker_that_is_used_again_sees_the_users_code_as_it_is_now(tmp_path, monkeypatch):
    (tmp_path / "own_tree.py").write_text(OWN_TREE)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("own_tree")
    for module.depth in (1, 3):
        model = fw.select(X, Y, [module.Tree()], splits=2).model
        assert model.estimator.get_depth() == module.depth
        assert type(model.estimator) is module.Tree
        assert module.Tree.fit.__globals__ is vars(module)


def test_work_that_cannot_travel_runs_here(caplog):
    lock = threading.Lock()
    outcomes = {}
    run_locally(lambda job: (lock, os.getpid()), [["held"]], outcomes.__setitem__)
    run_locally(lambda job: (threading.Lock(), os.getpid()), [["made"]], outcomes.__setitem__)
    assert outcomes["held"][1] == outcomes["made"][1] == os.getpid()
    assert caplog.text.count("ran in this process") == 2


def test_a_worker_that_dies_once_costs_nothing(tmp_path):
    def work(job):
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return job

    outcomes = {}
    run_locally(work, [[1, 2, 3]], outcomes.__setitem__)
    assert outcomes == {1: 1, 2: 2, 3: 3}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_busy_worker_ends_with_its_parent(how):
    script = """
import os, signal, time
from foldwise.experiment.executors import run_locally
signal.signal(signal.SIGINT, signal.default_int_handler)
run_locally(lambda job: (print(os.getpid(), flush=True), time.sleep(600)), [[0]], print)
"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as parent:
        assert int(parent.stderr.readline()) != parent.pid
        parent.send_signal(how)
        parent.communicate(timeout=60)  # The pipe closes once the worker, which shares it, has gone.
    assert parent.returncode == -how


def test_runs_on_overlapping_threads_leave_pools_and_filters_as_they_were():
    first_inside, second_inside, first_done = (threading.Event() for _ in range(3))

    def run(announce, wait_for):
        run_locally(lambda job: (announce.set(), wait_for.wait(60)), [[0]], lambda *_: None, jobs=1)

    def state():
        return [pool["num_threads"] for pool in threadpool_info()], warnings.filters[:], warnings.showwarning

    LogisticRegression().fit(X, Y)
    with ThreadPoolExecutor(2) as pool:
        before = state()
        first = pool.submit(run, first_inside, second_inside)
        first_inside.wait(60)
        second = pool.submit(run, second_inside, first_done)
        first.result()
        first_done.set()
        second.result()
        assert state() == before


def test_other_threads_keep_their_warnings_while_one_records():
    with warnings.catch_warnings(action="error"), recorded_warnings() as heard, ThreadPoolExecutor(1) as pool:
        warnings.warn("mine", stacklevel=1)
        assert isinstance(pool.submit(warnings.warn, "theirs").exception(), UserWarning)
    assert heard == {"UserWarning": "mine"}


def test_jobs_never_exceed_the_cores():
    assert cores_for(10_000) == cores_for(-1) == threads.cores()
    with pytest.raises(fw.InputError, match="jobs must be"):
        cores_for(0)
