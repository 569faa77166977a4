"""`compare(data=...)`: the named columns of files or frames, whole or part by part."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import or_
from pathlib import Path
from typing import Any

from foldwise.core.errors import InputError
from foldwise.files.formats import format_of_file
from foldwise.files.parts import Part, list_parts
from foldwise.metrics import find_metric
from foldwise.studies.compare.digests import Digest, digest_of
from foldwise.studies.compare.options import Columns, CompareOptions
from foldwise.studies.compare.result import Comparison
from foldwise.studies.compare.streamed import STREAMED_ROLES, compare_parts, mapped
from foldwise.studies.roles.logs import runs_in, scores_in
from foldwise.studies.roles.names import ColumnNames, NamedColumns
from foldwise.studies.roles.outputs import ModelColumns, classes_in, columns_by_model
from foldwise.studies.roles.pairing import Paired, pair, side_by_side
from foldwise.studies.roles.predictions import LabelColumns, Surveys, label_columns, read_columns, survey
from foldwise.studies.roles.tables import TableOptions, is_path, offering_to_drop

# Files larger than this together are read in parts. Text holds fewer rows, and each pass would parse it again.
_STREAMED_BYTES = 100_000_000
_STREAMED_BYTES_OF_TEXT = 250_000_000


def _asks_for_numbers(asked: CompareOptions) -> bool | None:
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
    with offering_to_drop():
        if names.truth is None and names.model_column is None and (runs := runs_in(sources)):
            logged = scores_in(runs, names, options)
            sources, names, notes = logged.tables, logged.names, list(logged.notes)
            reading = replace(options, where={})
            asked = replace(asked, better=asked.better or logged.better)
        elif names.truth is None and asked.better is None:
            raise InputError(
                "Give --truth COL for predictions, or --better higher|lower for scores per item."
            )
        names = replace(names, of_numbers=_asks_for_numbers(asked))
        paired = pair(sources, names, reading)
        notes += [*paired.notes, *options.notes(len(paired), paired.rows)]
        columns = read_columns(paired, names, label_columns(survey(paired, names), names))
    return replace(columns, notes=notes), replace(asked, score_name=names.value or asked.score_name)


def streams(sources: Mapping[str, Any], names: ColumnNames, options: CompareOptions, asked: bool) -> bool:
    """Whether to read in parts: if that is asked for, or if the file is large and nothing needs it whole."""
    source, *others = sources.values()
    if others or names.model_column is not None or not is_path(source):
        obstacle = "Only one file or folder with a column per model can be streamed."
    elif source == "-":
        obstacle = "Standard input cannot be streamed, since the rows are read more than once."
    elif not names.truth or names.ids or names.of_rows.keys() - set(STREAMED_ROLES) or options.target_error:
        obstacle = "Streaming needs --truth, and takes no --id, --fold, --time, --run, --macro, --sample or --target-error."
    else:
        chooses = isinstance(options.threshold, str) or (
            options.costs is not None and options.threshold is None
        )
        return asked or (not chooses and _is_large(Path(source)))
    if asked:
        raise InputError(obstacle)
    return False


def _is_large(path: Path) -> bool:
    files = [file for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file()]
    size = sum(file.stat().st_size for file in files)
    if _STREAMED_BYTES < size <= _STREAMED_BYTES_OF_TEXT:
        return format_of_file(max(files, key=lambda file: file.stat().st_size)) != "text"
    return size > _STREAMED_BYTES


@dataclass(frozen=True)
class _PartReader:
    names: ColumnNames
    models: Mapping[str, ModelColumns]
    options: TableOptions

    def paired(self, part: Part) -> Paired:
        table = part.read().where(self.options.where, empty_ok=True)
        return side_by_side(table, self.models, self.names, self.options)

    def columns(self, paired: Paired, labels: LabelColumns) -> Columns:
        with offering_to_drop():
            found = read_columns(paired, self.names, labels)
        return Columns(found.truth, found.outputs, **found.of_rows)

    def read(self, part: Part, labels: LabelColumns) -> Columns:
        return self.columns(self.paired(part), labels)


@dataclass(frozen=True)
class _FirstLook:
    """A part's cells, and its digest under the reading that they suggest, unless that reading fails."""

    rows: int
    kept: int
    notes: Sequence[str]
    surveys: Surveys
    labels: LabelColumns
    digest: Digest | None = None


def _first_look(reader: _PartReader, paired: Paired) -> _FirstLook:
    surveys = survey(paired, reader.names) if len(paired) else {}
    look = _FirstLook(paired.rows, len(paired), paired.notes, surveys, label_columns(surveys, reader.names))
    with suppress(InputError):
        return replace(look, digest=digest_of(reader.columns(paired, look.labels)))
    return look


def compare_in_parts(
    sources: Mapping[str, Any],
    names: ColumnNames,
    options: TableOptions,
    asked: CompareOptions,
    scheduler: Any,
) -> Comparison:
    (path,) = sources.values()
    names = replace(names, of_numbers=_asks_for_numbers(asked))
    needed = [*names.shared, *options.where]
    try:
        parts = list_parts(path, [*needed, *names.models], encoding=options.encoding)
    except InputError:  # A model's name need not be a column's.
        parts = list_parts(path, needed, encoding=options.encoding)

    def classes() -> list[str]:
        return list({label for part in parts for label in classes_in([part.read()], names.truth)})

    models = columns_by_model(parts[0].read(), names, classes)
    needed += [column for columns in models.values() for column in columns.values()]
    parts = [replace(part, columns=needed) for part in parts]
    reader = _PartReader(names, models, options)
    looking = [partial(_first_look, reader)] * len(parts)
    looks = list(mapped(scheduler, looking, [partial(reader.paired, part) for part in parts], "Reading"))
    if options.where and not any(look.rows for look in looks):
        parts[0].read().where(options.where)  # Refuses, and says what the column holds.
    notes = list(dict.fromkeys(note for look in looks for note in look.notes))
    notes += options.notes(sum(look.kept for look in looks), sum(look.rows for look in looks))
    surveyed = [look.surveys for look in looks if look.kept]
    surveys = {model: reduce(or_, (each[model] for each in surveyed)) for model in surveyed[0]}
    labels = label_columns(surveys, names)
    readers = [
        partial(reader.read, part, labels) for part, look in zip(parts, looks, strict=True) if look.kept
    ]
    digests = [look.digest if look.labels == labels else None for look in looks if look.kept]
    result = compare_parts(readers, asked, scheduler, digests)
    result.own_notes[:0] = notes
    return result
