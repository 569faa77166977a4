"""A folder of files as one table. Its columns go by name."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import polars as pl

from foldwise.core.errors import InputError, listed
from foldwise.core.notes import Note
from foldwise.core.series import as_text
from foldwise.files.header import find_columns, folded
from foldwise.files.signatures import is_data
from foldwise.files.source import Cells, Location, Source, read_as, title_of

Partition = Mapping[str, str | None]

# The logs of these tables say which files count; the folder also holds rows that were removed.
_LOGS = {"_delta_log": "a Delta Lake", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}


def is_folder(location: Location) -> bool:
    return location not in ("-", "") and Path(location).is_dir()


def files_in(folder: Location) -> tuple[dict[Path, Partition], list[str]]:
    """The files, part 2 before part 10, each with the KEY=VALUE names of its folders; and notes on the rest."""
    title = title_of(folder)
    inside = {path: PurePosixPath(path.relative_to(folder).as_posix()) for path in Path(folder).rglob("*")}
    for pattern, kind in _LOGS.items():
        if any(name.match(pattern) for name in inside.values()):
            raise InputError(
                f"The folder {title} is {kind} table, whose files include removed rows. Export it as Parquet or CSV."
            )
    visible = [
        path for path, name in inside.items() if path.is_file() and not re.search(r"(^|/)[._]", str(name))
    ]
    files = [path for path in visible if is_data(inside[path]) and path.stat().st_size]
    if any(path.suffix in (".parquet", ".arrow", ".feather") for path in files):
        files = [path for path in files if path.suffix not in (".json", ".txt", ".log")]
    if not files:
        raise InputError(f"There are no files of data in the folder {title}.")
    files.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))
    skipped = sorted(str(inside[path]) for path in set(visible) - set(files))
    note = Note(f"Left out of {title} as not data: {listed(skipped)}.", "reading")
    return {path: _partition_of(inside[path]) for path in files}, [note] if skipped else []


def _partition_of(path: PurePosixPath) -> Partition:
    pairs = [map(unquote, name.split("=", 1)) for name in path.parts[:-1] if "=" in name[1:]]
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}


def outside(held: Iterable[str], wanted: Sequence[str]) -> list[str]:
    """The wanted columns other than those held, such as the keys of a partition."""
    known = set(map(folded, held))
    return [name for name in wanted if folded(name) not in known]


class Joined(Source):
    """The rows of several files, each with the columns that the names of its folders give."""

    def __init__(
        self, parts: Sequence[tuple[Source, Partition]], title: str, notes: Sequence[str] = ()
    ) -> None:
        self.parts = parts
        self.title = title
        sources = [source for source, _ in parts]
        self.names = list(sources[0].names)
        for source, partition in parts:
            self.names += outside(self.names, list(dict.fromkeys([*source.names, *partition])))
        self.notes = [*notes, *sources[0].notes]
        self.index = [name for source in sources for name in source.index]
        self.has_header = sources[0].has_header
        self.reads_whole_rows = sources[0].reads_whole_rows
        marks = {source.decimal_mark for source in sources} - {None}
        marks = marks - {";"} or marks
        self.decimal_mark = marks.pop() if len(marks) == 1 else None

    def load(self, names: Sequence[str]) -> Cells:
        parts = [_load_part(source, partition, names) for source, partition in self.parts]
        starts = [0, *accumulate(len(part.columns[names[0]]) for part in parts)]

        def place(row: int) -> str:
            part = bisect_right(starts, row) - 1
            return parts[part].place(row - starts[part])

        with read_as("parts of one table", self.title):
            columns = {name: _stacked([part.columns[name] for part in parts]) for name in names}
        return Cells(columns, place, notes=[note for part in parts for note in part.notes])


def _load_part(source: Source, partition: Partition, names: Sequence[str]) -> Cells:
    absent = outside(source.names, names)
    constants = {folded(key): value for key, value in partition.items()}
    if not source.has_optional_keys:
        absent = [name for name in absent if folded(name) in constants]
    own = {name: find_columns([name], source.names, source.title)[0] for name in names if name not in absent}
    cells = source.load(list(dict.fromkeys(own.values())) or source.requested([])[:1])
    rows = len(next(iter(cells.columns.values())))
    columns = {name: cells.columns[found] for name, found in own.items()}
    columns |= {name: pl.repeat(constants.get(folded(name)), rows, eager=True) for name in absent}
    return Cells(columns, cells.place, notes=cells.notes)


def _stacked(pieces: Sequence[pl.Series]) -> pl.Series:
    if any(piece.dtype == pl.String for piece in pieces):
        pieces = [as_text(piece) if piece.dtype.is_float() else piece for piece in pieces]
    return pl.concat(
        [piece.alias("cells").to_frame() for piece in pieces], how="vertical_relaxed"
    ).to_series()
