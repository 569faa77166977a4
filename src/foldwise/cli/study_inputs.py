"""What the commands for unsupervised learning, few labels and streams share. Nothing heavy is imported here."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from typer import Option

from foldwise.cli.options import names_in
from foldwise.core.errors import InputError, quoted

Target = Annotated[str, Option("--target", metavar="COL", help="The column to predict.")]
Drop = Annotated[list[str] | None, Option("--drop", metavar="COL", help="Leave this column out.")]
Columns = Annotated[str | None, Option("--columns", metavar="A,B", help="Use only these columns.")]
Scale = Annotated[bool, Option("--scale/--no-scale", help="Give every column unit variance.")]
Splits = Annotated[
    str | None, Option("--splits", metavar="SCHEME", help="Such as 3x5 (the usual) or kfold:5.")
]
Draws = Annotated[int | None, Option("--draws", metavar="N", help="Random orders of labelling per split.")]

_RANGE = re.compile(r"(\d{1,4}) *(?:-|–|\.\.|:) *(\d{1,4})")


def listing(flag: str, text: str) -> Any:
    return Option(flag, metavar="A,B", help=text)


def numbers_in(text: str | None, flag: str) -> list[Any] | None:
    """The numbers of an option such as "2-5,8" or "0.1,0.3"."""
    if text is None:
        return None
    numbers: list[Any] = []
    for item in names_in(text):
        try:
            ends = _RANGE.fullmatch(item)
            numbers += (
                range(int(ends[1]), int(ends[2]) + 1)
                if ends
                else [int(item) if item.isdigit() else float(item)]
            )
        except ValueError:
            raise InputError(f"{flag} takes numbers or ranges, as in 2-5,8; got {quoted(item)}.") from None
    return numbers


def features_of(
    file: str, encoding: str, drop: Sequence[str] | None, columns: str | None = None, **roles: str | None
) -> tuple[Any, dict[str, Any]]:
    """The features, and the columns that play other roles, by the keyword that each is passed as."""
    from foldwise.files.table import read_table
    from foldwise.studies.select.from_file import target_column

    only, named = names_in(columns), {role: name for role, name in roles.items() if name is not None}
    task = named.pop("task", None)
    table = read_table(file, columns=[*named.values(), *(drop or ()), *only], encoding=encoding)
    unused = [name for name in table.names if only and name not in map(table.find, only)]
    features = table.features([*named.values(), *(drop or ()), *unused])
    if not features.width:
        raise InputError(f"There is no column left to learn from in {table.title}.")
    readers = {"y": lambda name: target_column(table, name, task), "time": table.feature}
    return features, {role: readers.get(role, table.labels)(name) for role, name in named.items()}


def texts_of(file: str, encoding: str, column: str, group: str | None) -> tuple[Any, dict[str, Any]]:
    from foldwise.files.table import read_table

    table = read_table(file, columns=[column, group], encoding=encoding)
    return table.text(column), {"groups": None if group is None else table.labels(group)}
