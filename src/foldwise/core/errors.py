"""The error that bad input raises, and the phrases that messages share."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from importlib import import_module
from itertools import islice
from types import ModuleType


class InputError(ValueError):
    """Input that foldwise refuses. It is a ValueError whose message names the cause; rows count from 1.

    >>> fw.stats.wilson(12, 10)
    Traceback (most recent call last):
    foldwise.core.errors.InputError: Expected from 0 to all of at least one trial; got 12 of 10.
    """


class NeedsAllRows(InputError):
    """Raised while rows are read in parts, which the caller may then read whole."""


class RowError(InputError):
    """Bad input in one row. Where the rows were a selection, `renumbered` names the row among all of them."""

    def __init__(self, before: str, row: int, after: str) -> None:
        super().__init__(before, row, after)
        self.before, self.row, self.after = before, row, after

    def __str__(self) -> str:
        return f"{self.before} in row {self.row + 1:,}. {self.after}".rstrip()

    def renumbered(self, row: int) -> "RowError":
        return RowError(self.before, row, self.after)


def quoted(value: object, *, whole: bool = False) -> str:
    """A user's name or cell for a message, free of control characters. Only a `whole` one can be a key."""
    text = repr(str(value) if isinstance(value, str) else getattr(value, "item", lambda: value)())
    return text if whole or len(text) <= 70 else f"{text[:66]}…{text[-1]}"


def listed(items: Collection[object], most: int = 8, *, quote: bool = True) -> str:
    """'a', 'b' and 'c', cut short after `most` items."""
    shown = [quoted(item) if quote else str(item) for item in islice(items, most)]
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest as a suggestion."""
    by_folded = {str(option).casefold(): option for option in known}
    close = get_close_matches(str(name).casefold()[:200], by_folded, n=1)
    hint = f"Did you mean {quoted(by_folded[close[0]])}? " if close else ""
    return InputError(
        f"There is no {kind} {quoted(name)}. {hint}Choose from {listed(by_folded.values(), 40)}."
    )


def check_choice(kind: str, name: object, known: Collection[object]) -> None:
    if name not in list(known):
        raise unknown(kind, name, known)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f'This needs {module}, which is not installed. In the foldwise folder, run: pip install ".[{extra}]"'
        ) from error
