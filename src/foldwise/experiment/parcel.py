"""Work, packed for another process."""

import io
import pickle
import sys
import threading
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import cloudpickle

_DEFINITIONS = (type, FunctionType, BuiltinFunctionType)
# Packages whose code neither crashes nor, unless it is set to be verbose, prints.
_TAME = frozenset(
    {"foldwise", "sklearn", "numpy", "scipy", "pandas", "polars", "pyarrow", "cloudpickle"}
    | {"builtins", "collections", "copyreg", "dataclasses", "datetime", "functools", "_operator", "math"}
)
# Past this size, a fit may get its process killed for want of memory.
_LARGE_BYTES = 50_000_000
_registry_lock = threading.Lock()


def is_users(module: str) -> bool:
    """Whether a module is a user's own code, which can change at any time, rather than an installed library."""
    package = module.partition(".")[0]
    if package in _TAME or package in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(module), "__file__", None)
    return file is None or not _is_installed(package, file)


@cache
def _is_installed(package: str, file: str) -> bool:
    return any(
        folder.name in ("site-packages", "dist-packages")
        or (folder.name == package and any(folder.parent.glob(f"{package}-*.dist-info")))
        for folder in Path(file).parents
    )


class Packer(cloudpickle.Pickler):
    """Pickles a user's code by value, as it is now: a fresh import would miss a global that has been changed."""

    def __init__(self, file: Any, by_value: bool = True) -> None:
        super().__init__(file)
        self.by_value = by_value
        self.tame = True
        self.definitions: list[Any] = []
        self._registered = ExitStack()

    def dump(self, value: Any) -> None:
        with _registry_lock, self._registered:
            super().dump(value)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, (*_DEFINITIONS, ModuleType)):
            self._meet(value)
        elif hasattr(type(value), "get_params") and getattr(value, "verbose", False):
            self.tame = False
        return super().reducer_override(value)

    def _meet(self, definition: Any) -> None:
        is_module = isinstance(definition, ModuleType)
        name = definition.__name__ if is_module else definition.__module__ or "builtins"
        self.tame &= name.partition(".")[0] in _TAME
        if not is_users(name):
            return
        self.definitions.append(definition)
        module = sys.modules.get(name)
        is_source = str(getattr(module, "__file__", "")).endswith(".py")
        if self.by_value and is_source and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self._registered.callback(cloudpickle.unregister_pickle_by_value, module)


class Parcel:
    """`safe` says that the work cannot take a process down. `definitions` are the user's classes and functions."""

    def __init__(self, work: Any) -> None:
        try:
            self._pack(work, by_value=True)
        except (pickle.PicklingError, TypeError):  # A module may hold a lock or an open file.
            self._pack(work, by_value=False)

    def _pack(self, work: Any, by_value: bool) -> None:
        file = io.BytesIO()
        packer = Packer(file, by_value)
        packer.dump(work)
        self.definitions = list(packer.definitions)
        packer.dump(self.definitions)
        self.content = file.getvalue()
        self.safe = packer.tame and len(self.content) < _LARGE_BYTES


def unpack(content: bytes) -> tuple[Any, list[Any]]:
    """A parcel's work and definitions."""
    unpickler = pickle.Unpickler(io.BytesIO(content))
    return unpickler.load(), unpickler.load()


def pack_reply(reply: Any, definitions: list[Any]) -> bytes:
    """The parcel's definitions go back as indices, since cloudpickle would overwrite the caller's with copies."""
    indices = {id(definition): index for index, definition in enumerate(definitions)}

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            return indices.get(id(value))

    file = io.BytesIO()
    Pickler(file).dump(reply)
    return file.getvalue()


def unpack_reply(content: bytes, definitions: list[Any]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, index: int) -> Any:
            return definitions[index]

    return Unpickler(io.BytesIO(content)).load()
