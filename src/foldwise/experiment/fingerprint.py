"""A short name for a value, which changes whenever the value, or a user's code in it, does.

A library's class stands for its name and version. A user's class or function stands for its module's source,
its code, and the present value of everything that the code names. In doubt, the name changes.
"""

import dis
import hashlib
import pickle
import sys
import uuid
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from foldwise.core.inputs import library_of
from foldwise.experiment.parcel import is_users


def _edition(module: str) -> Any:
    """A library's version, or else the module's source. A script's is left out: it changes with each new call."""
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names or package == "__main__":
        return None
    version = None if is_users(module) else getattr(sys.modules.get(package), "__version__", None)
    file = getattr(sys.modules.get(module), "__file__", None)
    return version or (Path(file).read_bytes() if file and Path(file).is_file() else None)


def _nested(code: CodeType) -> list[CodeType]:
    """The code, and that of the functions and comprehensions inside it."""
    inner = [part for part in code.co_consts if isinstance(part, CodeType)]
    return [code, *(deeper for part in inner for deeper in _nested(part))]


def _imports(code: CodeType, namespace: dict[str, Any]) -> list[ModuleType]:
    """The modules that the code imports as it runs."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    modules = []
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):
                modules.append(__import__(step.argval, namespace, None, names.argval, level.argval))
    return modules


def _named_values(function: FunctionType) -> list[Any]:
    """What a function can reach by name: in its closure, its module and, as in `helpers.clean`, other modules."""
    values = [cell.cell_contents for cell in function.__closure__ or ()]
    if not is_users(function.__globals__.get("__name__", "")):
        return values
    codes = _nested(function.__code__)
    names = [name for code in codes for name in code.co_names]
    values += [module for code in codes for module in _imports(code, function.__globals__)]
    values += [function.__globals__[name] for name in names if name in function.__globals__]
    searched = set()
    for value in values:  # The list grows, so that modules within modules are searched too.
        if isinstance(value, ModuleType) and is_users(value.__name__) and value not in searched:
            searched.add(value)
            values += [vars(value)[name] for name in names if name in vars(value)]
    return values


class _Hasher(pickle.Pickler):
    """Pickle's walk over an object, written into a hash. Nothing is ever read back."""

    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        super().__init__(SimpleNamespace(write=self.digest.update), protocol=4)
        self.fast = True  # No memo, so equal values hash alike whether or not they are one object.
        self._entered: set[int] = set()

    def persistent_id(self, value: Any) -> Any:
        return sorted(map(fingerprint, value)) if isinstance(value, set | frozenset) else None

    def reducer_override(self, value: Any) -> Any:
        parts = self._parts(value)
        return NotImplemented if parts is None else (tuple, (parts,))

    def _parts(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            return None if value is tuple else self._definition(value)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, ModuleType):
            return value.__name__, _edition(value.__name__)
        if isinstance(value, property):
            return value.fget, value.fset
        if isinstance(value, cached_property):
            return (value.func,)
        if "__wrapped__" in getattr(value, "__dict__", ()) or isinstance(value, staticmethod | classmethod):
            return (value.__wrapped__,)  # Pickle would give only the name of a cached or compiled function.
        if isinstance(value, np.ndarray):
            cells = value.tolist() if value.dtype.hasobject else hashlib.sha256(value.tobytes()).digest()
            return str(value.dtype), value.shape, cells
        if library_of(value) == "scipy" and hasattr(value, "tocsr"):
            matrix = value.tocsr()
            return matrix.shape, matrix.data, matrix.indices, matrix.indptr
        if library_of(value) in ("pandas", "polars", "pyarrow") and hasattr(value, "shape"):
            return _table_parts(value)
        return None

    def _definition(self, value: Any) -> Any:
        module = value.__module__ or ""
        name = module, value.__qualname__, _edition(module)
        is_library = not is_users(module) and "<" not in value.__qualname__
        if is_library or id(value) in self._entered:
            return name
        self._entered.add(id(value))
        if isinstance(value, type):
            members = {
                key: member
                for key, member in vars(value).items()
                if not key.startswith(("__", "_abc_")) or isinstance(member, FunctionType)
            }
            return name, value.__bases__, members
        return (
            name,
            value.__code__,
            value.__defaults__,
            value.__kwdefaults__,
            vars(value),
            _named_values(value),
        )


def _table_parts(table: Any) -> Any:
    if library_of(table) == "pyarrow":
        return str(table.schema), table.to_pydict()
    if len(table.shape) == 1:
        return str(table.name), repr(table.dtype), np.asarray(table)
    columns = table.get_columns() if library_of(table) == "polars" else [c for _, c in table.items()]
    return columns, np.asarray(table.index) if hasattr(table, "index") else None


def fingerprint(*values: Any) -> str:
    """Twenty hexadecimal digits. What cannot be inspected gets a new name each time, so is never reused."""
    hasher = _Hasher()
    try:
        hasher.dump(values)
    except Exception:
        return uuid.uuid4().hex[:20]
    return hasher.digest.hexdigest()[:20]
