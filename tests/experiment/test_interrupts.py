import signal
import subprocess
import sys

import pytest

_FIRST_WORKER = """
import signal
from foldwise.experiment.executors import _Board, _Lane
import pickle
lane = _Lane(1, _Board([]), lambda: pickle.dumps(abs), None)
lane.run = lane._connect
lane.start()
lane.join()
print(signal.SIGINT in lane.worker.submit(signal.pthread_sigmask, signal.SIG_BLOCK, []).result())
print(signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, []))
"""


@pytest.mark.skipif(not hasattr(signal, "pthread_sigmask"), reason="there are no signal masks")
def test_a_worker_starts_deaf_to_ctrl_c_and_its_parent_is_not():
    done = subprocess.run([sys.executable, "-c", _FIRST_WORKER], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["True", "False"]
