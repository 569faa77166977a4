"""`compare(data=...)`: the named columns of files or frames, read whole."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from foldwise.core.errors import InputError
from foldwise.core.jit import load_compiler
from foldwise.core.threads import cores
from foldwise.files.formats import format_of_file
from foldwise.metrics import find_metric
from foldwise.studies.compare.options import STREAMED_ROLES, CompareOptions
from foldwise.studies.roles.logs import runs_in, scores_in
from foldwise.studies.roles.names import ColumnNames, NamedColumns
from foldwise.studies.roles.pairing import pair
from foldwise.studies.roles.predictions import gaps_in_truth, label_columns, read_columns, survey
from foldwise.studies.roles.tables import TableOptions, is_path, offering_to_drop

# Files larger than this together are read in parts. Text holds fewer rows, and each pass would parse it again.
_STREAMED_BYTES = 100_000_000
_STREAMED_BYTES_OF_TEXT = 250_000_000
_WORTH_A_THREAD_BYTES = 20_000_000


def asks_for_numbers(asked: CompareOptions) -> bool | None:
    """Whether the options are those of regression or of classes; None if they leave it open."""
    if any(option is not None for option in (asked.positive, asked.classes, asked.threshold, asked.costs)):
        return False
    return find_metric(asked.metrics[0]).needs == "values" if asked.metrics else None


def read_whole(
    sources: Mapping[str, Any], names: ColumnNames, options: TableOptions, asked: CompareOptions
) -> tuple[NamedColumns, CompareOptions]:
    """The columns, and the options with what the files add to them: the name and the direction of a score."""
    notes: list[str] = []
    reading = options
    with offering_to_drop(), _loading_meanwhile(sources, names):
        if names.truth is None and names.model_column is None and (runs := runs_in(sources)):
            logged = scores_in(runs, names, options)
            sources = logged.tables
            names = logged.names
            notes = list(logged.notes)
            reading = replace(options, where={})
            asked = replace(asked, better=asked.better or logged.better)
        elif names.truth is None and asked.better is None:
            raise InputError(
                "Give --truth COL for predictions, or --better higher|lower for scores per item."
            )
        names = replace(names, of_numbers=asks_for_numbers(asked))
        paired = pair(sources, names, reading)
        surveys = survey(paired, names)
        if asked.classes is None and (gaps := gaps_in_truth(surveys, names, len(paired.models))):
            (truth,) = gaps
            paired.holders[truth].gaps = gaps
            if options.drops_missing:
                paired = paired.take(~paired.holders[truth].missing(truth))
                surveys = survey(paired, names)
        notes += [*paired.notes, *options.notes(len(paired), paired.rows)]
        columns = read_columns(paired, names, label_columns(surveys, names))
        table, _ = next(iter(paired.models.values()))
        ids = {name: table.labels(name) for name in names.keys} or {"row": table.row_numbers}
    columns = replace(columns, notes=notes, place=paired.place, ids=ids)
    return columns, replace(asked, score_name=names.value or asked.score_name)


def streams(sources: Mapping[str, Any], names: ColumnNames, options: CompareOptions, asked: bool) -> bool:
    """Whether to read in parts: if that is asked for, or if the file is large and nothing needs it whole."""
    source, *others = sources.values()
    if others or names.model_column is not None or not is_path(source):
        obstacle = "Only one file or folder with a column per model can be streamed."
    elif source == "-":
        obstacle = "Standard input cannot be streamed, since the rows are read more than once."
    elif not names.truth or names.ids or names.of_rows.keys() - set(STREAMED_ROLES) or options.target_error:
        obstacle = (
            "Streaming needs --truth, and takes no --id, --fold, --time, --run, --macro, --sample, "
            "--target-error or second --by."
        )
    else:
        return asked or (options.goal is None and _is_large(Path(source)))
    if asked:
        raise InputError(obstacle)
    return False


def _is_large(path: Path) -> bool:
    files = _files_in(path)
    size = sum(file.stat().st_size for file in files)
    if _STREAMED_BYTES < size <= _STREAMED_BYTES_OF_TEXT:
        return format_of_file(max(files, key=lambda file: file.stat().st_size)) != "text"
    return size > _STREAMED_BYTES


@contextmanager
def _loading_meanwhile(sources: Mapping[str, Any], names: ColumnNames) -> Iterator[None]:
    """SciPy and Numba take as long to load as a large file takes to parse, which Polars does without the GIL."""

    def load() -> None:
        load_compiler()
        import_module("foldwise.studies.compare.in_memory")
        cores()

    size = sum(
        file.stat().st_size for path in sources.values() if is_path(path) for file in _files_in(Path(path))
    )
    with ThreadPoolExecutor(1) as thread:
        # Scores per item are few beside their prompts, and seldom need a kernel.
        if names.truth is not None and size > _WORTH_A_THREAD_BYTES:
            thread.submit(load)
        yield


def _files_in(path: Path) -> list[Path]:
    return [file for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file()]
