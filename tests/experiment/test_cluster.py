"""A seed gives one result serially, on worker processes and on a real Dask cluster that loses a worker."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import pytest
from distributed import Client
from sklearn import config_context, get_config
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import foldwise as fw
from foldwise.experiment import cluster

X, Y = make_classification(120, 6, random_state=0)


def selection(on_fit=lambda: None, **where):
    # The step's output depends on scikit-learn's configuration, which has to reach the workers.
    step = FunctionTransformer(lambda X: (on_fit(), X[:, : 3 + get_config()["assume_finite"]])[1])
    forest = fw.Learner(
        make_pipeline(step, RandomForestClassifier(5)), {"randomforestclassifier__max_depth": [1, 4]}
    )
    learners = {"forest": forest, "logistic": "logistic", "sgd": "sgd"}
    with config_context(assume_finite=True):
        return fw.select(X, Y, learners, cost="fn=3", splits="2x3", inner=2, seed=3, **where).to_dict()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def scheduler(tmp_path):
    def start(*arguments):
        line = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        line += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
        process = stack.enter_context(subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.DEVNULL))
        stack.callback(process.kill)

    file = tmp_path / "scheduler.json"
    with ExitStack() as stack:
        start("scheduler", "--port", "0")
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "2", "--local-directory", tmp_path)
        address = json.loads(file.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address


def test_a_cluster_that_loses_a_worker_gives_the_serial_result(scheduler, tmp_path, monkeypatch):
    mark, parcels, pack = tmp_path / "killed", [], cluster.parcel_of
    monkeypatch.setattr(cluster, "parcel_of", lambda work: parcels.append(1) or pack(work))
    with Client(scheduler, set_as_default=False) as client:
        workers = list(client.run(os.getpid).values())

    def kill_the_worker_once():
        with suppress(FileExistsError):
            mark.touch(exist_ok=False)
            assert os.getppid() in workers
            os.kill(os.getppid(), signal.SIGKILL)

    assert selection(kill_the_worker_once, scheduler=scheduler) == selection(jobs=1)
    assert len(parcels) == 1

    crashes = make_pipeline(FunctionTransformer(lambda X: os._exit(3)), RandomForestClassifier(5))
    result = fw.select(X, Y, {"crashes": crashes, "tree": "tree"}, splits=2, scheduler=scheduler).to_dict()
    assert result["failed"] == {"crashes": "Its process died (exit status 3)."}
    assert result["fold_scores"] == fw.select(X, Y, ["tree"], splits=2, jobs=1).to_dict()["fold_scores"]
    with Client(scheduler, set_as_default=False) as client:
        assert len(client.nthreads()) == 1
        wait_for(lambda: not client.who_has())


def test_worker_processes_give_the_serial_result(tmp_path):
    in_workers = selection(lambda: (tmp_path / str(os.getpid())).touch(), jobs=2)
    assert in_workers == selection(jobs=1)
    processes = {int(path.name) for path in tmp_path.iterdir()}
    assert processes
    assert os.getpid() not in processes


def test_a_malformed_address_is_bad_input():
    with pytest.raises(fw.InputError, match="Cannot reach the Dask scheduler"):
        selection(scheduler="nonsense://127.0.0.1:1")
