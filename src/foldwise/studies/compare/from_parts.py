"""`compare(data=...)` on a file or a folder that is read part by part."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from foldwise.core import limits
from foldwise.core.errors import InputError
from foldwise.core.number_text import GAPS
from foldwise.files.parts import Part, list_parts
from foldwise.files.table import Table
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
    gaps_in_truth,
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
    gaps: Mapping[str, Collection[str]] = field(default_factory=dict)

    def table(self, part: Part) -> Table:
        table = part.read().where(self.options.where, empty_ok=True)
        table.gaps = self.gaps
        return table

    def paired(self, table: Table) -> Paired:
        return side_by_side(table, self.models, self.names, self.options)

    def columns(self, paired: Paired, labels: LabelColumns) -> Columns:
        with offering_to_drop():
            found = read_columns(paired, self.names, labels)
        return Columns(found.truth, found.outputs, **found.of_rows)

    def read(self, part: Part, labels: LabelColumns) -> Columns:
        return self.columns(self.paired(self.table(part)), labels)


@dataclass(frozen=True)
class _FirstLook:
    """A part's cells, and its digest under the reading that they suggest, unless that reading fails."""

    rows: int
    kept: int
    notes: Sequence[str]
    holds_words: Mapping[str, bool | None]
    surveys: Surveys
    labels: LabelColumns
    digest: Digest | None = None


def _first_look(reader: _PartReader, table: Table) -> _FirstLook:
    paired = reader.paired(table)
    surveys = survey(paired, reader.names) if len(paired) else {}
    words = {}
    if reader.options.drops_missing and len(table):
        outputs = [column for columns in reader.models.values() for column in columns.values()]
        words = {name: table.holds_words(name) for name in (*reader.names.shared, *outputs)}
    labels = label_columns(surveys, reader.names)
    look = _FirstLook(paired.rows, len(paired), paired.notes, words, surveys, labels)
    with suppress(InputError):
        return replace(look, digest=digest_of(reader.columns(paired, look.labels)))
    return look


def _look_at(parts: Sequence[Part], reader: _PartReader, scheduler: Any) -> tuple[list[_FirstLook], Surveys]:
    looking = [partial(_first_look, reader)] * len(parts)
    looks = []
    many: dict[str | None, frozenset[str]] = {}
    for look in mapped(scheduler, looking, [partial(reader.table, part) for part in parts], "Reading"):
        # One part's cells show that a column has too many for classes. Keeping each part's would fill the memory.
        surveys = {
            model: replace(own, cells=many.setdefault(model, own.cells))
            if len(own.cells) > limits.CLASSES
            else own
            for model, own in look.surveys.items()
        }
        looks.append(replace(look, surveys=surveys))
    surveyed = [look.surveys for look in looks if look.kept]
    columns = surveyed[0] if surveyed else ()
    return looks, {model: Survey.of_parts([each[model] for each in surveyed]) for model in columns}


def _disputed_gaps(looks: Sequence[_FirstLook]) -> dict[str, Collection[str]]:
    """Where the parts disagree on whether NA is a gap, it is one unless some part holds words."""
    votes = [look.holds_words for look in looks if look.holds_words]
    by_column = {name: {vote[name] for vote in votes} for name in (votes[0] if votes else ())}
    return {name: () if True in found else GAPS for name, found in by_column.items() if len(found) > 1}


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
    looks, surveys = _look_at(parts, reader, scheduler)
    if options.where and not any(look.rows for look in looks):
        parts[0].read().where(options.where)  # Refuses, and says what the column holds.
    if gaps := _disputed_gaps(looks):
        reader = replace(reader, gaps=gaps)
        looks, surveys = _look_at(parts, reader, scheduler)
    if asked.classes is None and (in_truth := gaps_in_truth(surveys, names, len(models))):
        reader = replace(reader, gaps=gaps | in_truth)
        looks, surveys = _look_at(parts, reader, scheduler)
    notes = list(dict.fromkeys(note for look in looks for note in look.notes))
    notes += options.notes(sum(look.kept for look in looks), sum(look.rows for look in looks))
    labels = label_columns(surveys, names)
    readers = [
        partial(reader.read, part, labels) for part, look in zip(parts, looks, strict=True) if look.kept
    ]
    digests = [look.digest if look.labels == labels else None for look in looks if look.kept]
    result = compare_parts(readers, asked, scheduler, digests, names.of_rows.get("by", ""))
    result.own_notes[:0] = notes
    return result
