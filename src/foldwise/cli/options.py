"""How a command declares an option, and the options that several share. Nothing heavy is imported here.

An option reaches the verb only if it was typed, so defaults stand in the verb alone.
"""

import csv
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from foldwise.core.errors import InputError, listed, quoted

_RANGE = re.compile(r"(\d{1,4}) *(?:-|–|\.\.|:) *(\d{1,4})")


def option(
    usage: str,
    meaning: str,
    *,
    to: str | None = None,
    read: Callable[[str], Any] = str,
    repeats: bool = False,
    required: bool = False,
) -> click.Option:
    """An option such as "--weight COL", or a switch such as "--race/--no-race".

    to:       the verb's keyword, if it is not the option's own name
    read:     turns the typed text into the verb's value
    repeats:  the option may be given several times, and the verb gets a list
    """
    flags = [word for word in usage.split() if word.startswith("--")]
    placeholder = " ".join(usage.split()[len(flags) :])
    declared = flags if to is None else [*flags, to]
    if not placeholder:
        return click.Option(declared, help=meaning, is_flag=True, default=None)

    def value_of(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> Any:
        if not repeats and len(set(texts)) > 1:
            raise InputError(f"{flags[0]} takes one value, but was given {listed(texts)}.")
        try:
            values = [read(text) for text in texts]
        except ValueError as error:
            wanted = {int: "a whole number", float: "a number"}.get(read, error)  # type: ignore[call-overload]
            raise InputError(f"{flags[0]} takes {wanted}; got {listed(texts)}.") from None
        if not values:
            return None
        return values if repeats else values[0]

    return click.Option(
        declared, metavar=placeholder, help=meaning, multiple=True, required=required, callback=value_of
    )


def argument(usage: str, *, to: str = "data", read: Callable[[str], Any] = str) -> click.Argument:
    """A positional argument: "FILE", the optional "[FILE]", or "FILE..." for several."""
    count = -1 if "..." in usage else 1
    return click.Argument([to], metavar=usage, type=read, nargs=count, required=not usage.startswith("["))


def names(text: str) -> list[str]:
    """The items of a comma-separated option. An item that holds a comma goes in double quotes."""
    items = next(csv.reader([text.replace("\n", " ")], skipinitialspace=True), [])
    return [item.strip() for item in items if item.strip()]


def numbers(text: str) -> list[float]:
    """The numbers of an option such as "2-5,8" or "0.1,0.3"."""
    found: list[float] = []
    for item in names(text):
        if ends := _RANGE.fullmatch(item):
            found += range(int(ends[1]), int(ends[2]) + 1)
            continue
        try:
            found.append(int(item) if item.isdigit() else float(item))
        except ValueError:
            raise ValueError(f"numbers or ranges, as in 2-5,8, and {quoted(item)} is neither") from None
    return found


def number_or_text(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


FILE = argument("FILE")
RUN_FOLDER = argument("DIR", to="run", read=Path)

TARGET = option("--target COL", "The column to predict.", to="y", required=True)
TASK = option("--task TASK", "classification or regression.")
POSITIVE = option("--positive LABEL", "The positive class.")
GROUP = option("--group COL", "Rows that share a value here are not independent.", to="groups")
WEIGHT = option("--weight COL", "Sampling weights.", to="weights")
TIME = option("--time COL", "Always train on rows earlier than those tested.")
COLUMNS = option("--columns A,B", "Use only these columns.", to="X", read=names)
DROP = option("--drop COL", "Leave this column out; repeat for more.", repeats=True)
KEEP = option("--keep COL", "Use this column although it looks like an id; repeat for more.", repeats=True)
SCALE = option("--scale/--no-scale", "Give every column unit variance (the default).")

METRICS = option("--metric M", "A metric; repeat for more. The first decides.", repeats=True)
COST = option("--cost fn=5,fp=1", "Costs of a missed positive and of a false alarm.")
SPLITS = option("--splits SCHEME", "Such as 3x5 or kfold:5.")
DRAWS = option("--draws N", "Random orders of labelling per split.", read=int)
RESAMPLES = option("--resamples N", "Bootstrap replicates; 2000 by default.", read=int)
CONFIDENCE = option("--confidence C", "Level of the intervals; 0.95 by default. Tests use 1 - C.", read=float)
SEED = option("--seed N", "Seed of every random choice; 0 by default.", read=int)
JOBS = option("--jobs N", "Cores to use; all by default.", read=int)
SCHEDULER = option("--scheduler ADDRESS", "Run on this Dask distributed scheduler.")

ENCODING = option("--encoding NAME", "Encoding of a text file; utf-8 by default.")
WHERE = option("--where COL=VALUE", "Use only the rows with this value; repeat for more.", repeats=True)
MISSING = option("--missing drop", "Leave out rows that lack a needed value, in place of refusing them.")
JSON = option("--json", "Print the result as JSON.", to="as_json")
DETAILS = option("--details", "Print every table, interval and note, and the method.")
REPORT = option("--report FILE.html", "Also write a report page.", read=Path)

READING = [WHERE, MISSING, ENCODING]
CONLL = [
    option("--scheme NAME", "For CoNLL files: conlleval (the default), or strict IOB2, IOBES or BILOU."),
    option("--names A,B", "For CoNLL files: names for the last columns.", read=names),
]
OUTPUT = [DETAILS, JSON, REPORT]
FOR_A_PAPER = [
    option("--latex FILE", "Write the main table for LaTeX; - prints it in place of the result.", read=Path),
    option("--table NAME", "The start of another table's title, to write that one."),
    option("--methods FILE", "Write a methods paragraph; a .tex file is escaped.", read=Path),
]
# What every command that fits on splits takes.
FITTING = [SPLITS, CONFIDENCE, SEED, JOBS]

# Which columns of a table of predictions hold what.
PREDICTIONS = [
    option("--truth COL", "The true labels or numbers.", to="y"),
    option(
        "--models A,B",
        "Columns of predictions. For class probabilities: a shared prefix, or NAME=COL+COL.",
        read=names,
    ),
    option("--id COL", "Pairs rows across models or files; repeat for a compound id.", repeats=True),
    option("--model-column COL", "The model of each row of a long file."),
    option("--value COL", "The score or prediction in a long file, or in each file; a.b for a nested field."),
    option("--better higher|lower", "The direction of scores per item."),
    POSITIVE,
    option("--classes A,B", "All the classes, if the truth lacks some.", read=names),
    GROUP,
    WEIGHT,
]
