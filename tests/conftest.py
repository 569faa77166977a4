"""Fixtures for the reference data, which lives beside the repository and may be absent."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from foldwise.cli.app import main

REFERENCE = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def _reference(name):
    if not (REFERENCE / name).exists():
        pytest.skip(f"the reference data ({name}) is not beside the repository")
    return REFERENCE / name


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    return _reference("data")


@pytest.fixture(scope="session")
def expected():
    """Values from R and from published tables."""
    return json.loads(_reference("data/expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def cases():
    """Small hard inputs with their right answers, by id."""
    return {case["id"]: case for case in json.loads(_reference("cases.json").read_text(encoding="utf-8"))}


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process; gives status, out, err and json()."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code or 0, out=out, err=err, json=lambda: json.loads(out))

    return run


@pytest.fixture(params=["small", "large"])
def either_route(request, monkeypatch):
    """Large files take other routes through the reader, which small ones take here too."""
    if request.param == "large":
        monkeypatch.setattr("foldwise.files.delimited._SMALL_BYTES", 0)
        monkeypatch.setattr("foldwise.files.formats._MAPPED_BYTES", 1)
