"""The compiled cache and the count of cores, each in a process of its own."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from foldwise.core.jit import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), sum(double._compiled.stats.cache_hits.values()))
"""


def output_of(*arguments, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.check_output([sys.executable, *arguments], env=environment, text=True).split()


def test_a_damaged_cache_is_rebuilt(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(KERNEL)
    assert output_of(script, NUMBA_CACHE_DIR=tmp_path) == ["42", "0"]
    for pattern, kept_bytes in (("*.nbi", 0), ("*.nbc", 500)):
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(file.read_bytes()[:kept_bytes])
        assert output_of(script, NUMBA_CACHE_DIR=tmp_path) == ["42", "0"]
    assert output_of(script, NUMBA_CACHE_DIR=tmp_path) == ["42", "1"]


@pytest.mark.parametrize(("quota", "threads"), [(1, ""), (1, 8), (8, 1)])
def test_cores_follow_the_lowest_limit(quota, threads):
    # joblib caps its count by this variable just as by a container's quota.
    program = "from foldwise.core.threads import cores; print(cores())"
    assert output_of("-c", program, LOKY_MAX_CPU_COUNT=quota, OMP_NUM_THREADS=threads) == ["1"]
