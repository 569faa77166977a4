"""`compare(data=...)` on a file or a folder that is read part by part."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from foldwise.core.errors import InputError
from foldwise.files.parts import Part, list_parts
from foldwise.studies.compare.digests import Digest, digest_of
from foldwise.studies.compare.from_data import asks_for_numbers
from foldwise.studies.compare.options import Columns, CompareOptions
from foldwise.studies.compare.result import Comparison
from foldwise.studies.compare.streamed import compare_parts, mapped
from foldwise.studies.roles.joins import Paired
from foldwise.studies.roles.names import ColumnNames
from foldwise.studies.roles.outputs import ModelColumns, classes_in, columns_by_model
from foldwise.studies.roles.pairing import side_by_side
from foldwise.studies.roles.predictions import (
    LabelColumns,
    Survey,
    Surveys,
    label_columns,
    read_columns,
    survey,
)
from foldwise.studies.roles.tables import TableOptions, offering_to_drop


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
    names = replace(names, of_numbers=asks_for_numbers(asked))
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
    surveyed = [look.surveys for look in looks if look.kept]
    surveys = {
        model: Survey.of_parts([each[model] for each in surveyed]) for model in next(iter(surveyed), ())
    }
    if options.drops_missing:  # A part that holds only NA could not tell that the column is numbers.
        numeric = [model for model, cells in surveys.items() if cells.numeric]
        for place, look in enumerate(looks):
            if look.kept and not all(look.surveys[model].numeric for model in numeric):
                looks[place] = replace(look, kept=0)
    notes += options.notes(sum(look.kept for look in looks), sum(look.rows for look in looks))
    labels = label_columns(surveys, names)
    readers = [
        partial(reader.read, part, labels) for part, look in zip(parts, looks, strict=True) if look.kept
    ]
    digests = [look.digest if look.labels == labels else None for look in looks if look.kept]
    result = compare_parts(readers, asked, scheduler, digests, names.of_rows.get("by", ""))
    result.own_notes[:0] = notes
    return result
