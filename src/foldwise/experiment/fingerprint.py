"""A short name for a value, which changes whenever the value, or a user's code in it, does."""

import dis
import hashlib
import pickle
import sys
import sysconfig
import uuid
from functools import cache
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from foldwise.core.inputs import library_of

_MEMBERS = (FunctionType, property, staticmethod, classmethod, int, float, str, tuple, list, dict)
_GROWING = ("append", "extend", "add", "update", "setdefault")


@cache
def _version(module: str) -> str | None:
    """The version of a library; None for a user's own code, which can change without one."""
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names:
        return ""
    home = sys.modules.get(package)
    place = getattr(home, "__file__", None) or ""
    installed = place.startswith((sysconfig.get_path("purelib"), sysconfig.get_path("platlib")))
    return getattr(home, "__version__", None) if installed or package == "foldwise" else None


def _names_in(code: CodeType) -> list[str]:
    inner = [name for part in code.co_consts if isinstance(part, CodeType) for name in _names_in(part)]
    return [*code.co_names, *inner]


class _Hasher(pickle.Pickler):
    """Pickle's walk over an object, written into a hash. Nothing is ever read back."""

    def __init__(self) -> None:
        self.digest = hashlib.sha256()
        super().__init__(SimpleNamespace(write=self.digest.update), protocol=4)
        self.fast = True  # No memo, so equal values hash alike whether or not they are one object.
        self._entered: set[int] = set()

    def persistent_id(self, value: Any) -> Any:
        return sorted(map(repr, value)) if isinstance(value, set | frozenset) else None

    def reducer_override(self, value: Any) -> Any:
        parts = self._parts(value)
        return NotImplemented if parts is None else (tuple, (parts,))

    def _parts(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            return None if value is tuple else self._definition(value)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, ModuleType):
            return (value.__name__,)
        if isinstance(value, property | staticmethod | classmethod):
            return (value.fget if isinstance(value, property) else value.__func__,)
        if isinstance(value, np.ndarray):
            cells = value.tolist() if value.dtype.hasobject else hashlib.sha256(value.tobytes()).digest()
            return str(value.dtype), value.shape, cells
        if hasattr(value, "tocsr") and library_of(value) == "scipy":
            matrix = value.tocsr()
            return matrix.shape, matrix.data, matrix.indices, matrix.indptr
        if library_of(value) in ("pandas", "polars", "pyarrow") and hasattr(value, "shape"):
            return _table_parts(value)
        return None

    def _definition(self, value: Any) -> Any:
        module = value.__module__ or ""
        name, version = (module, value.__qualname__), _version(module)
        if (version is not None and "<" not in value.__qualname__) or id(value) in self._entered:
            return name, version
        self._entered.add(id(value))
        if isinstance(value, type):
            members = {
                k: v
                for k, v in vars(value).items()
                if isinstance(v, _MEMBERS) and (k[:2] != "__" or callable(v))
            }
            methods = [member.__code__ for member in members.values() if isinstance(member, FunctionType)]
            return name, value.__bases__, _read_only(members, methods)
        code = value.__code__
        around = {
            free: cell.cell_contents
            for free, cell in zip(code.co_freevars, value.__closure__ or (), strict=True)
        }
        if _version(value.__globals__.get("__name__", "")) is None:
            around |= {used: value.__globals__[used] for used in _names_in(code) if used in value.__globals__}
        around |= _used_members(around, _names_in(code))
        return name, code, value.__defaults__, value.__kwdefaults__, _read_only(around, [code])


def _used_members(values: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """What code may reach through a user's own modules, as in `helpers.clean(X)`."""
    found, modules = {}, [value for value in values.values() if isinstance(value, ModuleType)]
    for module in modules:
        members = vars(module) if _version(module.__name__) is None else {}
        for name in filter(members.__contains__, names):
            found[f"{module.__name__}.{name}"] = member = members[name]
            if isinstance(member, ModuleType) and member not in modules:
                modules.append(member)
    return found


def _read_only(values: dict[str, Any], codes: list[CodeType]) -> dict[str, Any]:
    """Without what the code itself writes to: a counter or a log is an effect of fitting, not a setting."""
    written = set()
    for code in codes:
        steps = list(dis.get_instructions(code))
        for at, step in enumerate(steps):
            if isinstance(step.argval, str) and step.argval in values:
                after = [later for later in steps[at + 1 : at + 5] if later.opname != "LOAD_ATTR"]
                stores_item = len(after) > 1 and after[1].opname in ("STORE_SUBSCR", "COPY")
                is_container = isinstance(values[step.argval], list | dict | set)
                grows = is_container and (stores_item or str(steps[at + 1].argval) in _GROWING)
                if grows or step.opname in ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"):
                    written.add(step.argval)
    return {name: value for name, value in values.items() if name not in written}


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
