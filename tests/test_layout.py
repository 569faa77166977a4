"""Rules for the source tree that import-linter cannot state."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

SOURCE = Path(__file__).resolve().parents[1] / "src"


def nodes_in(file, kind):
    return [node for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))) if isinstance(node, kind)]


def test_no_two_classes_share_a_name():
    names = Counter(node.name for file in SOURCE.rglob("*.py") for node in nodes_in(file, ast.ClassDef))
    assert {name for name, count in names.items() if count > 1} == set()


def test_no_files_import_in_a_circle():
    """A package counts as importing all that its stub exports, which import-linter does not read."""
    graph = grimp.build_graph("foldwise", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    for stub in SOURCE.rglob("__init__.pyi"):
        package = ".".join(stub.parent.relative_to(SOURCE).parts)
        for node in nodes_in(stub, ast.ImportFrom):
            imports[package] |= {f"{package}.{node.module or alias.name}" for alias in node.names}
    TopologicalSorter(imports).prepare()  # Raises CycleError, which lists the files.
