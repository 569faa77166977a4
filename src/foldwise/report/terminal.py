"""A result as plain text. Nothing is cut short: a table too wide for the window continues below."""

import shutil
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from foldwise.core.notes import kind_of_note
from foldwise.report.cells import Column, Shown, columns_of, parts_within, printable, width_of
from foldwise.report.views import Displayable, TableView

_GAP = "  "
_NARROWEST_PROSE, _WIDEST_PROSE = 30, 100


def _aligned(texts: list[str], right: bool) -> list[str]:
    width = max(map(width_of, texts), default=0)
    padding = [" " * (width - width_of(text)) for text in texts]
    return [pad + text if right else text + pad for text, pad in zip(texts, padding, strict=True)]


def _lines_of(column: Column) -> list[str]:
    """The heading and the cells, all of one width."""
    cells = _aligned([cell.value for cell in column.cells], column.numeric)
    has_intervals = column.interval_width > 0
    if has_intervals:
        intervals = _aligned([cell.interval for cell in column.cells], right=False)
        cells = [f"{value} {interval}" for value, interval in zip(cells, intervals, strict=True)]
    return _aligned([column.heading, *cells], column.numeric and not has_intervals)


def _wrapped(text: str, width: int, indent: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        min(width, _WIDEST_PROSE),
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _folded_row(cells: Sequence[str], width: int) -> list[str]:
    """A row whose last cell is words, which continue under themselves."""
    start = _GAP.join([*cells[:-1], ""])
    words = cells[-1].rstrip()
    room = max(width - width_of(start), _NARROWEST_PROSE)
    first, *rest = _wrapped(words, room) or [""]
    return [(start + first).rstrip(), *(" " * width_of(start) + line for line in rest)]


def _blocks(columns: list[Column], width: int) -> list[list[Column]]:
    widths = [width_of(_lines_of(column)[0] + _GAP) for column in columns]
    return [[columns[place] for place in part] for part in parts_within(width + len(_GAP), columns, widths)]


def table_lines(table: TableView, width: int, details: bool = True) -> list[str]:
    columns = columns_of(table)
    for place, name in enumerate(table.columns):
        if name in table.secondary and not details:
            columns[place] = replace(
                columns[place], cells=[Shown(cell.value) for cell in columns[place].cells]
            )
    blocks = _blocks(columns, width)
    if table.spare and not details:
        needed = [column for column in columns if column.heading not in table.spare]
        blocks = min(blocks, _blocks(needed, width), key=len)
    lines = []
    for block in blocks:
        is_prose = block[-1] is columns[-1] and not columns[-1].numeric
        for place, row in enumerate(zip(*map(_lines_of, block), strict=True), -1):
            if place in table.muted and block is not blocks[0] and not details:
                continue
            lines += _folded_row(row, width) if is_prose else [_GAP.join(row).rstrip()]
        lines.append("")
    return lines[:-1]


def text_of(result: Displayable, width: int | None = None, details: bool = False) -> str:
    """The decision first; then what was read, the main tables, and the notes that bear on this result."""
    width = width or max(shutil.get_terminal_size((_WIDEST_PROSE, 24)).columns, 40)
    sections = [[line for sentence in result.verdict() for line in _wrapped(sentence, width)]]
    tables = [table for table in result.tables() if table.rows and (table.brief or details)]
    for place, table in enumerate(tables):
        heading = result.summary() if place == 0 and result.summary() else table.title
        caption = _wrapped(table.caption, width) if details else []
        sections.append([*_wrapped(heading, width), *table_lines(table, width, details), *caption])
    notes = [note for note in result.remarks() if details or kind_of_note(note) not in ("method", "detail")]
    sections.append(
        [line for note in dict.fromkeys(notes) for line in _wrapped(f"Note: {note}", width, "  ")]
    )
    if details:
        facts = [f"{heading}: {text}" for heading, text in result.facts().items()]
        sections.append([line for fact in facts for line in _wrapped(fact, width, "  ")])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)
