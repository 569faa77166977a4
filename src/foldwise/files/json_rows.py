"""JSON Lines, and the rows that one JSON document holds. A nested field is a column with a dotted name."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import polars as pl

from foldwise.core.errors import InputError, listed
from foldwise.core.notes import Note
from foldwise.files.columnar import FieldPath, field_at, fields_of
from foldwise.files.header import count_held
from foldwise.files.rows import Grid
from foldwise.files.source import Cells, Request, Source, read_as

Record = dict[str, Any]

_FIRST_LINES = 100


def _loaded(text: bytes, line: int, title: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise InputError(
            f"Line {line:,} of {title} is not valid JSON: {getattr(error, 'msg', error)}."
        ) from None


def _flat(record: Record, above: str = "") -> Record:
    flat = {}
    for key, value in record.items():
        if type(value) is dict:
            flat.update(_flat(value, f"{above}{key}."))
        else:
            flat[above + key] = value
    return flat


def _text(value: object) -> str | None:
    if value is None or value != value:
        return None
    # As in Polars, 1.0 and 1 are one value.
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")


def _column(values: list[Any]) -> pl.Series:
    """Text, unless all are numbers or all are truth values. Lists stay lists, without their contents."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {list}:
        return pl.Series([[]] * len(values), dtype=pl.List(pl.Null))
    if kinds in ({float}, {bool}):
        return pl.Series(values)
    return pl.Series(list(map(_text, values)), dtype=pl.String)


class Records(Source):
    has_optional_keys = True

    def __init__(self, records: Sequence[Record], title: str) -> None:
        self.title = title
        self.records = list(map(_flat, records))
        names = dict.fromkeys(name for record in self.records for name in record)
        # An object that is null in some rows is not a column beside its fields.
        parents = {name[:place] for name in names for place, letter in enumerate(name) if letter == "."}
        self.names = [name for name in names if name not in parents or any(self._values(name))]

    def _values(self, name: str) -> list[Any]:
        return [record.get(name) for record in self.records]

    def load(self, names: Sequence[str]) -> Cells:
        with read_as("JSON", self.title):
            columns = {name: _column(self._values(name)) for name in names}
        return Cells(columns, lambda row: f"row {row + 1:,} of {self.title}")


class JsonLines(Source):
    """Polars reads only the fields in use. It takes neither Python's NaN nor a key whose type varies, and
    names no line, so the json module reads what it refuses."""

    has_optional_keys = True

    def __init__(self, text: bytes, title: str) -> None:
        self.text = text
        self.title = title

    def _lines(self) -> list[tuple[int, bytes]]:
        return [(number, line) for number, line in enumerate(self.text.split(b"\n"), 1) if line.strip()]

    def _place(self, row: int) -> str:
        return f"row {row + 1:,} (line {self._lines()[row][0]:,} of {self.title})"

    @cached_property
    def _records(self) -> Records:
        records = []
        for number, line in self._lines():
            records.append(_loaded(line, number, self.title))
            if not isinstance(records[-1], dict):
                raise InputError(
                    f"Line {number:,} of {self.title} is not valid JSON: each row must be one {{object}}."
                )
        with read_as("JSON", self.title):
            return Records(records, self.title)

    def _fields_in(self, lines: int | None) -> dict[str, tuple[FieldPath, pl.DataType]]:
        with suppress(InputError), read_as("JSON", self.title):
            return fields_of(pl.scan_ndjson(self.text, infer_schema_length=lines).collect_schema())
        return {}

    @cached_property
    def _fields(self) -> dict[str, tuple[FieldPath, pl.DataType]]:
        return self._fields_in(None)

    @cached_property
    def names(self) -> Sequence[str]:  # type: ignore[override]
        return list(self._fields) or self._records.names

    def _read(
        self, names: Sequence[str], fields: Mapping[str, tuple[FieldPath, pl.DataType]]
    ) -> Cells | None:
        """None unless every row agrees with these fields."""
        if not names or not all(name in fields for name in names):
            return None
        with suppress(InputError), read_as("JSON", self.title):
            frame = pl.read_ndjson(self.text, schema=_schema([fields[name] for name in names]))
            paths = {name: fields[name][0] for name in names}
            return Cells(
                {name: field_at(frame[path[0]], path[1:]) for name, path in paths.items()}, self._place
            )
        return None

    def load(self, names: Sequence[str]) -> Cells:
        return self._read(names, self._fields) or Cells(self._records.load(names).columns, self._place)

    def load_requested(self, wanted: Sequence[str]) -> Cells:
        if cells := self._read(wanted, self._fields_in(_FIRST_LINES)):
            return cells
        if count_held(self.names, wanted) < count_held(wanted, wanted):
            # Polars hides the fields of what is an object only in some rows.
            self.names = self._records.names
        return super().load_requested(wanted)


def _schema(fields: Sequence[tuple[FieldPath, pl.DataType]]) -> dict[str, Any]:
    schema: dict[str, Any] = {path[0]: pl.String if dtype == pl.Null else dtype for path, dtype in fields}
    for key in {path[0] for path, _ in fields if len(path) > 1}:
        schema[key] = pl.Struct(_schema([(path[1:], dtype) for path, dtype in fields if path[0] == key]))
    return schema


def open_json(text: bytes, request: Request, title: str) -> Source:
    end = text.find(b"\n", text.find(b"{"))
    if end > 0 and text[:end].strip().endswith(b"}") and text[end : end + 1000].lstrip()[:1] not in b",]}":
        return JsonLines(text, title)
    document = _loaded(text, 1, title)
    with read_as("JSON", title):
        if isinstance(document, list) and _all_are(list, document):
            return Grid(
                [[_text(cell) or "" for cell in row] for row in _even(document, title)], request, title
            )
        return _best_reading(document, request.columns, title)


def _all_are(kind: type, values: Any) -> bool:
    return len(values) > 0 and all(isinstance(value, kind) for value in values)


def _even(rows: list[list[Any]], title: str) -> list[list[Any]]:
    if len(set(map(len, rows))) > 1:
        raise InputError(f"The lists in {title} differ in length, so they are not a table.")
    return rows


def _best_reading(document: Any, wanted: Sequence[str], title: str) -> Records:
    """The reading that holds most of the wanted columns and, of those, the likeliest."""
    readings = {how: Records(records, title) for how, records in _readings(document, title)}
    if not readings:
        raise InputError(f"There is no table in {title}: each row must be one {{object}}.")
    held = {how: count_held(reading.names, wanted) for how, reading in readings.items()}
    best, *rivals = (how for how in readings if held[how] == max(held.values()))
    source = readings[best]
    lists = [how for how in rivals if how.startswith("the list") and best.startswith("the list")]
    if twins := [how for how in lists if held[how] or set(readings[how].names) == set(source.names)]:
        raise InputError(
            f"The rows of {title} could be {listed([best, *twins], quote=False)}. Save one list alone or, "
            "for lists side by side, use the column 'key 1', which then holds their names."
        )
    source.index = _index_of(document, source.names)
    if best and len(source.records) > 1:
        source.notes = [Note(f"The rows of {title} are {best}.", "reading")]
    return source


def _index_of(document: Any, names: Sequence[str]) -> list[str]:
    schema = document.get("schema") if isinstance(document, dict) else None
    stated = schema.get("primaryKey", []) if isinstance(schema, dict) and "pandas_version" in schema else []
    return [name for name in names if name in stated or name in ("key 1", "key 2")]


def _readings(document: Any, title: str) -> Iterator[tuple[str, list[Record]]]:
    """Each way to take rows from a document, the likeliest first, with a phrase for what the rows then are."""
    if isinstance(document, list):
        if _all_are(dict, document):
            yield "", document
        return
    values = list(document.values())
    if {"columns", "data"} <= set(document) <= {"columns", "index", "data"}:  # pandas' "split".
        rows = _even([document["columns"], *document["data"]], title)[1:]
        records = [dict(zip(map(str, document["columns"]), row, strict=True)) for row in rows]
        if "index" in document:
            records = [
                {"key 1": key} | record for key, record in zip(document["index"], records, strict=True)
            ]
        yield "", records
        return
    for path, records in sorted(_lists_in(document), key=lambda found: (found[0] != "data", -len(found[1]))):
        yield f"the list {path!r}", records
    if _all_are(list, values) and all(_all_are(dict, value) for value in values):
        yield (
            "those of all its lists",
            [{"key 1": key} | row for key, rows in document.items() for row in rows],
        )
    elif _all_are(list, values) and len(set(map(len, values))) == 1:
        yield "", [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    elif _all_are(dict, values):
        yield from _keyed_readings(document)
    yield "the one object that it holds", [document]


def _lists_in(document: Record) -> list[tuple[str, list[Record]]]:
    return [
        (path, value)
        for path, value in _flat(document).items()
        if type(value) is list and _all_are(dict, value)
    ]


def _keyed_readings(document: dict[str, Record]) -> Iterator[tuple[str, list[Record]]]:
    """Objects within an object. pandas writes columns outside rows by default, and rows outside on request."""
    outer = [{"key 1": key} | record for key, record in document.items()]
    inner_keys = dict.fromkeys(key for record in document.values() for key in record)
    inner = [
        {"key 1": key} | {name: cells.get(key) for name, cells in document.items()} for key in inner_keys
    ]
    if all(_all_are(dict, record.values()) for record in document.values()):
        pairs = [{"key 1": a, "key 2": b} | row for a, rows in document.items() for b, row in rows.items()]
        yield "its pairs of keys, in the columns 'key 1' and 'key 2'", pairs
    readings = [
        ("its inner keys, in the column 'key 1'", inner),
        ("its outer keys, in the column 'key 1'", outer),
    ]
    kinds = [{type(cell) is str for cell in row.values() if cell is not None} for row in document.values()]
    mixes_kinds = {True, False} in kinds
    outer_count = all(map(str.isdigit, document)) and not all(map(str.isdigit, inner_keys))
    yield from reversed(readings) if mixes_kinds or outer_count else readings
