"""Numba kernels that import Numba, and compile, only when they are first needed."""

import logging
import threading
from collections.abc import Callable
from functools import cache, update_wrapper
from pickle import UnpicklingError
from typing import Any, Generic, ParamSpec, TypeVar, overload

import numpy as np

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")
Function = TypeVar("Function", bound=Callable[..., Any])

_lock = threading.RLock()
_unregistered_helpers: list[Callable[..., Any]] = []
_elements_left_to_interpret = 0


def interpret_small_work(elements: int = 150_000) -> None:
    """Let `@kernel(interpretable=True)` functions run as plain Python, up to this much input in all.

    Loading Numba takes longer than a small file's whole analysis, so the command line asks for this.
    """
    global _elements_left_to_interpret
    _elements_left_to_interpret = elements


def helper(function: Function) -> Function:
    """A plain function that kernels may call. Keep it in their file, or their cache goes stale."""
    _unregistered_helpers.append(function)
    return function


@cache
def _announce_compilation() -> None:
    from multiprocessing import parent_process

    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        announced = parent_process() is not None  # A worker leaves it to the process that started it.

        def on_start(self, started: Any) -> None:
            if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("foldwise"):
                self.announced = True
                logging.getLogger("foldwise").warning(
                    "Compiling for this machine; later runs skip this step."
                )

        def on_end(self, _ended: Any) -> None:
            """The listener protocol asks for both methods."""

    event.register("numba:compile", Announcer())


class Kernel(Generic[Arguments, Outcome]):
    """A serial function, compiled without the GIL and cached on disk. Kernels call helpers, not kernels."""

    def __init__(self, function: Callable[Arguments, Outcome], interpretable: bool, reorder: bool) -> None:
        update_wrapper(self, function)
        self.function = function
        self._interpretable = interpretable
        fastmath = {"reassoc", "nsz"} if reorder else False
        self._options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
        self._compiled: Any = None

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
        global _elements_left_to_interpret
        if self._compiled is None and self._interpretable and _elements_left_to_interpret > 0:
            _elements_left_to_interpret -= max(getattr(argument, "size", 1) for argument in args)
            if _elements_left_to_interpret > 0:
                with np.errstate(all="ignore"):
                    return self.function(*args, **kwargs)
        compiled = self._compiled or self._load()
        try:
            return compiled(*args, **kwargs)
        except (EOFError, UnpicklingError):
            # A full disk or a crash cut a cache file short. It is read before the kernel runs.
            with _lock:
                compiled.recompile()
            return compiled(*args, **kwargs)

    def _load(self) -> Any:
        with _lock:
            if self._compiled is None:
                from numba import njit
                from numba.extending import register_jitable

                _announce_compilation()
                while _unregistered_helpers:
                    register_jitable(error_model="numpy", forceinline=True)(_unregistered_helpers.pop())
                try:
                    self._compiled = njit(cache=True, **self._options)(self.function)
                except RuntimeError:  # No folder is writable, so each process compiles for itself.
                    self._compiled = njit(**self._options)(self.function)
            return self._compiled


@overload
def kernel(function: Callable[Arguments, Outcome], /) -> Kernel[Arguments, Outcome]: ...
@overload
def kernel(
    *, interpretable: bool = False, reorder: bool = False
) -> Callable[[Callable[Arguments, Outcome]], Kernel[Arguments, Outcome]]: ...
def kernel(function: Any = None, /, *, interpretable: bool = False, reorder: bool = False) -> Any:
    """Mark a function as a kernel.

    `interpretable`: its work is linear in its largest argument, and plain Python gives the same result.
    `reorder`: its sums may be reordered, which lets them vectorise.
    """
    if function is None:
        return lambda function: Kernel(function, interpretable, reorder)
    return Kernel(function, interpretable, reorder)


@kernel
def load_compiler() -> None:
    """Nearly all the cost of loading kernels falls on the first, so call this one while there is time."""
