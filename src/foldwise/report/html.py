"""The templates, and tables as they need them. Everything is escaped unless it is marked as ours."""

from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.report.cells import Column, columns_of, printable
from foldwise.report.views import TableView

_MOST_ROWS = 1_500


@dataclass(frozen=True)
class ShownTable:
    table: TableView
    columns: list[Column]
    rows: int

    @property
    def is_wide(self) -> bool:
        """With many intervals in a row, each goes under its value."""
        return sum(column.interval_width > 0 for column in self.columns) > 3

    @property
    def characters(self) -> int:
        """About how wide the table is, padding included, once long text has wrapped."""
        join = max if self.is_wide else sum
        cells = (join([max(len(cell.value) for cell in c.cells), c.interval_width]) for c in self.columns)
        return sum(
            min(max(width, len(c.heading)), 30) + 3 for width, c in zip(cells, self.columns, strict=True)
        )

    @classmethod
    def of(cls, table: TableView) -> "ShownTable":
        return cls(table, columns_of(table), min(len(table.rows), _MOST_ROWS))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("foldwise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    return environment


def rendered(template: str, **values: object) -> str:
    return _environment().get_template(template).render(**values)
