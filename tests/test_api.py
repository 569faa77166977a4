"""The Python API as a user meets it: in an editor, in `help`, and under a type checker."""

import doctest
import inspect
import os
import pydoc
import re
import subprocess
import sys
from functools import cached_property
from importlib import import_module
from pathlib import Path

import jedi
import numpy as np
import pytest

import foldwise as fw
from foldwise.learners import catalogue

ROOT = Path(__file__).resolve().parents[1]
SOURCE = ROOT / "src"
# The manual also shows these, by their import paths.
BY_PATH = {
    "learners.agents": ["PolicyIteration", "QLearning"],
    "learners.catalogue": ["Entry", "register"],
    "learners.descent": ["DescentClassifier", "DescentRegressor"],
    "learners.tabular": ["on_table"],
    "learners.taggers": ["HiddenMarkovTagger", "RandomFieldTagger"],
}


def cases(named):
    """One case for each name, with the value that goes with it."""
    return [pytest.param(name, value, id=name) for name, value in named.items()]


def exported_by(package, prefix):
    for name in getattr(package, "__all__", []):
        value = getattr(package, name)
        if inspect.ismodule(value):
            yield from exported_by(value, f"{prefix}.{name}")
        elif callable(value) and value.__module__.startswith("foldwise"):  # Not constants or type aliases.
            yield f"{prefix}.{name}", value


EXPORTED = dict(exported_by(fw, "fw"))
PUBLIC = EXPORTED | {
    f"fw.{module}.{name}": getattr(import_module(f"foldwise.{module}"), name)
    for module, names in BY_PATH.items()
    for name in names
}


@pytest.mark.parametrize(("name", "value"), cases(PUBLIC))
def test_a_public_name_is_documented(name, value):
    text = value.__doc__ or ""
    assert ">>> " in text
    if inspect.isfunction(value):
        prose = text.partition(">>> ")[0]
        assert [
            p
            for p in inspect.signature(value).parameters
            if p[0] != "_" and not re.search(rf"\b{p}\b", prose)
        ] == []
    if inspect.isclass(value) and name in EXPORTED:
        members = [
            member
            for member, found in vars(value).items()
            if member[0] != "_"
            and (inspect.isfunction(found) or isinstance(found, property | cached_property | classmethod))
        ]
        assert [member for member in members if not inspect.getdoc(getattr(value, member))] == []


def examples():
    """Each docstring with an example: those in the source, and those that are generated."""
    name_of = {value.__doc__: name for name, value in PUBLIC.items() if ">>> " in (value.__doc__ or "")}
    for file in sorted(SOURCE.rglob("*.py")):
        if ">>> " in file.read_text(encoding="utf-8"):
            module = ".".join(file.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
            for found in doctest.DocTestFinder().find(import_module(module)):
                if found.examples:
                    name_of.setdefault(found.docstring, found.name)
    return {name: text for text, name in name_of.items()}


@pytest.mark.parametrize(("name", "text"), examples().items(), ids=list(examples()))
def test_an_example_runs(name, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(catalogue, "_registered", {})
    example = doctest.DocTestParser().get_doctest(text, {"fw": fw, "np": np}, name, None, 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(example).failed == 0


SHARED = {"models", "pairs", "best", "tied", "notes", "to_dict"}
COMPLETIONS = {
    "fw": {"compare", "select", "rank", "plan", "diagnose", "metrics", "Comparison", "InputError"},
    "fw.metrics": {"roc_auc", "f1", "rmse", "roc_curve", "confusion_matrix"},
    "fw.stats.wilcoxon(a, b)": {"effect", "low", "high", "p"},
    "fw.splits.KFold().make(X)": {"train", "test", "test_share"},
    "fw.theory": {"aic", "decompose"},
    "fw.plan()": {"rows", "detectable", "to_html"},
    "fw.compare(y, models)": SHARED,
    "fw.select(X, y)": SHARED | {"fold_scores", "predict"},
    "fw.rank(table)": SHARED,
}


@pytest.mark.parametrize(("typed", "offered"), cases(COMPLETIONS))
def test_an_editor_completes(typed, offered):
    script = jedi.Script(
        f"import foldwise as fw\n{typed}.",
        project=jedi.Project(SOURCE),
        environment=jedi.InterpreterEnvironment(),
    )
    assert offered - {completion.name for completion in script.complete()} == set()


HELP = {"fw": "which model", "fw.metrics.roc_auc": "roc curve", "fw.stats.wilcoxon": "signed-rank"}


@pytest.mark.parametrize(("name", "words"), cases(HELP))
def test_help_describes_what_was_asked_for(name, words):
    assert words in pydoc.render_doc(PUBLIC.get(name, fw), renderer=pydoc.plaintext)[:1_000].lower()


# What mypy must say of each expression.
TYPES = {
    "fw.compaer": 'Module has no attribute "compaer"',
    "fw.stats.wilcoxn": 'Module has no attribute "wilcoxn"',
    "fw.metrics.roc_acu": 'Module has no attribute "roc_acu"',
    "fw.metrics.roc_auc([0, 1], [0.2, 0.7])": 'type is "(builtins.)?float"',
    "fw.stats.wilcoxon([1, 2]).p": 'type is "(builtins.)?float"',
    "fw.theory.decompose([0], [[1], [2]]).bias": 'type is "(builtins.)?float"',
    "fw.splits.KFold().make(10)": r'type is "[\w.]+\.Splits"',
    "fw.plan(rate=0.9, width=0.1).rows": 'type is "(builtins.)?int"',
    "fw.compare([0], {}).models['a']['f1']": r'type is "[\w.]+\.Estimate"',
    "fw.rank({}, 'higher').pairs[0]": r'type is "[\w.]+\.Pair"',
    "fw.select([[0]], [0]).models['a']['f1']": r'type is "[\w.]+\.Estimate"',
    "fw.select('y', data='a.csv', drop=['id']).best": r'type is "(builtins\.)?str \| None"',
    "fw.diagnose('y', 'tree', data='a.csv', missing='drop')": r'type is "[\w.]+\.Findings"',
    "fw.select([[0]], [0]).fold_scores()": 'type is "(?!Any)',
}


@pytest.fixture(scope="module")
def mypy_says(tmp_path_factory):
    """The first message on each expression. The project's settings let mypy reuse its cache."""
    program = tmp_path_factory.mktemp("user") / "program.py"
    program.write_text("\n".join(["import foldwise as fw", *(f"reveal_type({code})" for code in TYPES)]))
    run = subprocess.run(
        [sys.executable, "-m", "mypy", program],
        cwd=ROOT,
        env=os.environ | {"MYPYPATH": "src"},
        capture_output=True,
        text=True,
    )
    by_line = dict(reversed(re.findall(r"program\.py:(\d+): (.*)", run.stdout)))
    return {code: by_line[str(line)] for line, code in enumerate(TYPES, start=2)}


@pytest.mark.parametrize(("code", "message"), cases(TYPES))
def test_a_type_checker_knows_the_api(code, message, mypy_says):
    assert re.search(message, mypy_says[code])


def test_importing_loads_no_library():
    program = "import sys, foldwise as fw; fw.stats, fw.splits, fw.theory; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"numpy", "scipy", "sklearn", "numba", "joblib"} & set(loaded) == set()
