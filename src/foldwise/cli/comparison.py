"""The three shapes of input to `foldwise compare`: a column per model, a file per model, a row per model and item."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from foldwise.cli.predictions import Layout, layout_of, model_name, rows_matching
from foldwise.core import limits
from foldwise.core.errors import InputError, check_choice, listed, quoted
from foldwise.files.parts import list_parts
from foldwise.files.table import Table, read_table
from foldwise.metrics import find_metric
from foldwise.studies.compare.in_memory import compare_columns
from foldwise.studies.compare.options import Columns, CompareOptions
from foldwise.studies.compare.result import Comparison

Opened = TypeVar("Opened")

# Files larger than this together are read in parts.
_STREAMED_BYTES = 100_000_000


@dataclass(frozen=True)
class Named:
    """The columns that the command line names."""

    truth: str | None
    models: Sequence[str]
    item: str | None
    model_column: str | None
    value: str | None
    weight: str | None
    group: str | None
    by: str | None
    fold: str | None
    encoding: str

    @property
    def of_rows(self) -> list[str | None]:
        """Those that describe a row, whichever the model."""
        return [self.truth, self.weight, self.group, self.by, self.fold, self.item]


def compare_files(
    files: Sequence[str], named: Named, brief: CompareOptions, stream: bool, scheduler: str | None
) -> Comparison:
    if named.truth is None and brief.better is None:
        raise InputError("Give --truth COL for predictions, or --better higher|lower for scores per item.")
    if len(files) > 1 or named.model_column is not None:
        if stream or scheduler:
            raise InputError("Only one table with a column per model can be streamed.")
        return _one_per_file(files, named, brief) if len(files) > 1 else _long(files[0], named, brief)
    streamable = named.truth and not (named.by or named.fold or named.item) and brief.target_error is None
    chooses = isinstance(brief.threshold, str) or (brief.costs is not None and brief.threshold is None)
    if stream or scheduler or (streamable and not chooses and _bytes_of(files[0]) > _STREAMED_BYTES):
        if not streamable:
            raise InputError(
                "Streaming needs --truth, and cannot go with --by, --fold, --id or --target-error."
            )
        return _streamed(files[0], named, brief, scheduler)
    table = _opened(read_table, files[0], named)
    if named.item is not None:
        rows_matching(table.labels(named.item), table.labels(named.item), table.title, table.title)
    if named.truth is not None:
        return _finished(_layout(table, named, named.models, brief).columns(table), table, named, brief)
    if not named.models:
        raise InputError(
            "Name the columns of scores with --models, or give --id, --model-column and --value."
        )
    outputs = {table.find(name): table.numbers(name) for name in named.models}
    return _finished(_with_rows(None, outputs, table, named), table, named, brief)


def _bytes_of(location: str) -> int:
    path = Path(location)
    return sum(
        each.stat().st_size for each in (path.rglob("*") if path.is_dir() else [path]) if each.is_file()
    )


def _opened(opener: Callable[..., Opened], file: str, named: Named) -> Opened:
    """A model's name need not be a column's, but where it is, it helps to find the header and spares other columns."""
    if named.models and Path(file).exists() and not Path(file).is_fifo():
        with suppress(InputError):
            return opener(file, columns=[*named.of_rows, *named.models], encoding=named.encoding)
    return opener(file, columns=named.of_rows, encoding=named.encoding)


def _layout(
    table: Table, named: Named, models: Sequence[str], brief: CompareOptions, with_truth: Table | None = None
) -> Layout:
    of_numbers = find_metric(brief.metrics[0]).needs == "values" if brief.metrics else None
    told = brief.positive is not None or brief.threshold is not None or brief.costs is not None
    layout = layout_of(table, models, with_truth or table, named.truth or "", False if told else of_numbers)
    return replace(layout, weight=named.weight, group=named.group)


def _with_rows(
    truth: Any, outputs: dict[str, Any], table: Table, named: Named, rows: Any = slice(None)
) -> Columns:
    weights = None if named.weight is None else table.numbers(named.weight)[rows]
    return Columns(truth, outputs, weights, None if named.group is None else table.labels(named.group)[rows])


def _finished(
    columns: Columns, table: Table, named: Named, brief: CompareOptions, rows: Any = slice(None)
) -> Comparison:
    by, folds = (None if name is None else _sortable(table, name)[rows] for name in (named.by, named.fold))
    return compare_columns(columns, brief, by, folds)


def _sortable(table: Table, name: str) -> pl.Series:
    """Labels, as whole numbers where they are spelt so, to put fold 2 before fold 10."""
    labels = table.labels(name)
    whole = labels.cast(pl.Int64, strict=False)
    return whole if labels.dtype == pl.String and whole.cast(pl.String).equals(labels) else labels


def _streamed(file: str, named: Named, brief: CompareOptions, scheduler: str | None) -> Comparison:
    from foldwise.studies.compare.streamed import compare_parts

    if file == "-":
        raise InputError("Standard input cannot be streamed, since the rows are read more than once.")
    parts = _opened(list_parts, file, named)
    layout = _layout(
        next(filter(len, (part.read() for part in parts)), None) or parts[0].read(),
        named,
        named.models,
        brief,
    )
    parts = [replace(part, columns=layout.names()) for part in parts]  # type: ignore[type-var]
    return compare_parts([partial(layout.columns_of, part) for part in parts], brief, scheduler)


def _check_agreement(first: pl.Series, other: pl.Series, ids: pl.Series, titles: tuple[str, str]) -> None:
    if (differs := first.cast(pl.String) != other.cast(pl.String)).any():
        row = int(differs.arg_true()[0])
        raise InputError(
            f"Column {quoted(first.name)} differs for the id {quoted(ids[row])}: "
            f"{quoted(first[row])} in {titles[0]} and {quoted(other[row])} in {titles[1]}."
        )


def _long(file: str, named: Named, brief: CompareOptions) -> Comparison:
    if named.item is None or named.value is None or named.model_column is None:
        raise InputError("A file with a row per model and item needs --id, --model-column and --value.")
    table = _opened(read_table, file, replace(named, models=[named.model_column, named.value]))
    ids, models = table.labels(named.item), table.labels(named.model_column).cast(pl.String)
    found = (
        pl.DataFrame({"model": models}).with_row_index().group_by("model", maintain_order=True).agg("index")
    )
    rows_of = dict(zip(found["model"], found["index"], strict=True))
    for name in named.models:
        check_choice("model", name, rows_of)
    names = list(named.models or rows_of)
    limits.check_limit(len(names), limits.MODELS, "models", "Is --model-column a column of ids?")
    first, titles = rows_of[names[0]], {name: f"the rows of model {quoted(name)}" for name in names}
    aligned = {
        n: rows_of[n][rows_matching(ids[rows_of[n]], ids[first], titles[n], titles[names[0]])] for n in names
    }
    for column in filter(None, named.of_rows[:-1]):
        cells = table.labels(column)
        for name in names[1:]:
            _check_agreement(cells[first], cells[aligned[name]], ids[first], (titles[names[0]], titles[name]))
    if named.truth is None:
        truth, values, brief = (
            None,
            table.numbers(named.value),
            replace(brief, score_name=table.find(named.value)),
        )
    else:
        layout = _layout(table, named, named.value.split(","), brief)
        truth, values = layout.read(table, layout.truth)[first], _only_output(layout, table)
    outputs = {name: _rows_of(values, rows) for name, rows in aligned.items()}
    return _finished(_with_rows(truth, outputs, table, named, first), table, named, brief, first)


def _only_output(layout: Layout, table: Table) -> Any:
    if len(layout.models) > 1:
        raise InputError(f"--value names one column, or one for each class; got {listed(layout.models)}.")
    return next(iter(layout.outputs(table).values()))


def _rows_of(output: Any, rows: pl.Series) -> Any:
    return (
        {name: column[rows] for name, column in output.items()} if isinstance(output, dict) else output[rows]
    )


def _one_per_file(files: Sequence[str], named: Named, brief: CompareOptions) -> Comparison:
    if named.item is None:
        raise InputError("Several files are joined by id: name that column with --id.")
    tables = {file: read_table(file, columns=[named.item], encoding=named.encoding) for file in files}
    if len(tables) < len(files):
        raise InputError("A file is named twice.")
    main = next((t for t in tables.values() if named.truth is None or _has(t, named.truth)), tables[files[0]])
    ids, truth, outputs = main.labels(named.item), None, {}
    for file, table in tables.items():
        rows = rows_matching(table.labels(named.item), ids, table.title, main.title)
        if not (value := _value_column(table, named, required=table is not main)):
            continue
        name = model_name(file, files)
        if named.truth is None:
            outputs[name] = table.numbers(value)[rows]
            continue
        true = main.labels(named.truth)
        if _has(table, named.truth):
            _check_agreement(true, table.labels(named.truth)[rows], ids, (main.title, table.title))
        layout = _layout(table, named, value.split(","), brief, main)
        truth, outputs[name] = layout.read(main, layout.truth), _rows_of(_only_output(layout, table), rows)
    for name in named.models:
        check_choice("model", name, outputs)
    chosen = {name: outputs[name] for name in named.models or outputs}
    return _finished(_with_rows(truth, chosen, main, named), main, named, brief)


def _has(table: Table, column: str) -> bool:
    return column.casefold() in map(str.casefold, table.names)


def _value_column(table: Table, named: Named, required: bool) -> str | None:
    """The column of a file's predictions; none for a file that holds only the truth."""
    if named.value is not None:
        return named.value if required or _has(table, re.split("[,+]", named.value)[0]) else None
    taken = {name.casefold() for name in named.of_rows if name}
    left = [name for name in table.names if name.casefold() not in taken]
    if len(left) > 1 or (required and not left):
        raise InputError(
            f"Which column of {table.title} holds the predictions? Name one of {listed(table.names)} with --value."
        )
    return left[0] if left else None
