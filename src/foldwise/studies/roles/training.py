"""`data=` for the verbs that fit: from a table and names to the features, the target and the other columns."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypedDict, TypeVar, cast

import polars as pl

from foldwise.core.errors import InputError, listed, quoted
from foldwise.core.notes import notes_on_reading
from foldwise.files.table import MissingValue, Table
from foldwise.studies.roles import tagged
from foldwise.studies.roles.tables import (
    TableOptions,
    Where,
    column_name,
    column_names,
    is_path,
    offering_to_drop,
    read_role,
)

Verb = TypeVar("Verb", bound=Callable[..., Any])

# The keywords that take a column, and so with `data=` a column's name.
_ROLES = ("y", "groups", "time", "weights", "truth")
_HELP = """

    With `data=`, a path or a data frame, columns are given by name, and X may be left out to use all the
    others: `data="churn.csv", y="left", groups="customer"`. `drop=` names columns to leave out; `where=`,
    `missing=` and `encoding=` are as for `compare`.
    """


class TableArguments(TypedDict, total=False):
    """A verb declares these and `data` for editors to see. `takes_table` uses them, so they never reach it."""

    drop: Sequence[str] | str
    where: Where | None
    missing: str
    encoding: str
    names: Sequence[str]


@dataclass(frozen=True)
class takes_table:
    """Gives `data=` to a verb whose first parameter is the features, and whose second, if it is `y`, the target.

    task:                for a verb that serves only one
    dates_are_features:  a time column that holds dates is also a feature
    """

    task: str | None = None
    dates_are_features: bool = False

    def __call__(self, verb: Verb) -> Verb:
        parameters = inspect.signature(verb).parameters
        positional = [name for name, one in parameters.items() if one.kind is one.POSITIONAL_OR_KEYWORD]
        needed = positional[: 2 if "y" in parameters else 1]
        known = {*parameters, *TableArguments.__annotations__}

        @wraps(verb)
        def with_data(*args: Any, data: Any = None, **keywords: Any) -> Any:
            if data is None and args and is_path(args[0]):
                data, args = args[0], (None, *args[1:])
            for name in keywords.keys() - known if "_table" in parameters else ():
                raise TypeError(f"{verb.__name__}() got an unexpected keyword argument {name!r}")
            if data is None:
                if unused := keywords.keys() & TableArguments.__annotations__:
                    raise InputError(f"{min(unused)}= goes with data=, where columns are given by name.")
                for place, name in enumerate(needed):
                    if place >= len(args) and name not in keywords:
                        raise InputError(f"Give {name} ({'the target' if place else 'the rows'}), or data=.")
                return verb(*args, **keywords)
            if "y" in parameters and "y" not in keywords and args and isinstance(args[0], str):
                args = (None, *args)  # The features were left out, so the target comes first.
            if len(args) > len(positional) or keywords.keys() & positional[: len(args)]:
                raise TypeError(f"{verb.__name__}() got too many positional arguments")
            given = dict(zip(positional, args, strict=False)) | keywords
            features = given.pop(positional[0], None)
            if "scheme" in parameters and tagged.holds_tags(data, given):
                X, given, notes = tagged.read_training(data, features, given)
            elif "y" in parameters and "y" not in given:
                raise InputError("Which column is to be predicted? Name it with --target (y= in Python).")
            else:
                with offering_to_drop():
                    X, given, notes = self._read(data, features, given)
            token = notes_on_reading.set(notes)
            try:
                result = verb(X, **given)
            finally:
                notes_on_reading.reset(token)
            if unsaid := [note for note in notes if note not in result.notes]:
                result.own_notes[:0] = unsaid
            return result

        with_data.__doc__ = (verb.__doc__ or "").rstrip() + _HELP
        return cast(Verb, with_data)

    def _read(
        self, data: Any, features: Any, given: Mapping[str, Any]
    ) -> tuple[Any, dict[str, Any], list[str]]:
        """The features, the verb's other arguments with columns in place of names, and notes."""
        rest = dict(given)
        if rest.pop("names", None):
            raise InputError("names= (--names) is for the columns of a CoNLL file.")
        reading = {key: rest.pop(key) for key in ("where", "missing", "encoding") if key in rest}
        options = TableOptions.of(**reading)
        dropped = column_names(rest.pop("drop", None), "drop")
        kept = column_names(rest.get("keep"), "keep")
        used = column_names(features, "X")
        roles = {role: column_name(rest[role], role) for role in _ROLES if rest.get(role) is not None}
        whole = options.open(data, [*roles.values(), *dropped, *kept, *used])
        others = [whole.find(name) for name in (*roles.values(), *dropped)]
        used = [whole.find(name) for name in used]
        if "y" in roles and [*others, *used].count(others[0]) > 1:
            raise InputError(
                f"{quoted(others[0])} is the target, so it cannot also be a feature, the group, the time or dropped."
            )
        table = options.complete(whole, list(roles.values()))
        notes = options.notes(len(table), len(whole))
        task = rest.get("task", self.task)
        for role, name in roles.items():
            rest[role] = _target(table, name, task) if role == "y" else read_role(table, role, name)
        if kept:
            rest["keep"] = [table.find(name) for name in kept]
        if isinstance(features, str) and "y" not in roles:
            return table.text(features), rest, [*table.notes, *notes]
        if self.dates_are_features and "time" in roles and rest["time"].dtype.is_temporal():
            others.remove(table.find(roles["time"]))
        X = table.features([*others, *(name for name in table.names if used and name not in used)])
        if not X.width:
            raise InputError(f"There is no column to learn from in {table.title} besides {listed(others)}.")
        return X, rest, [*table.notes, *notes]


def _target(table: Table, name: str, task: str | None) -> pl.Series:
    if task == "regression":
        return table.numbers(name)
    labels = table.labels(name)
    if task == "classification":
        typed = table.typed(name)
        return typed if typed.dtype.is_integer() and not typed.has_nulls() else labels
    values = table.feature(name)
    if values.has_nulls():
        row = int(values.is_null().arg_true()[0])
        problem = (
            f"Column {quoted(values.name)} has a missing value, {quoted(labels[row])}, in {table.place(row)} "
            f"({values.null_count():,} of {len(values):,} rows). Fill it in or remove the row."
        )
        if values.dtype.is_numeric():
            raise MissingValue(problem)
        raise InputError(f"{problem} If that is a class, pass --task classification.")
    return labels if values.dtype.is_temporal() else values
