"""The result of one part of a diagnosis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from foldwise.report.views import Chart, Table
from foldwise.studies.diagnose.bench import Bench
from foldwise.studies.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class Part(Result):
    """Each of `fields` is an attribute, and a key of `to_dict()`."""

    heading: str
    sentences: Sequence[str]
    shown_tables: Sequence[Table]
    shown_charts: Sequence[Chart]
    fields: Mapping[str, Any]
    shared_fields: Mapping[str, Any]
    design: Mapping[str, str]
    notes: Sequence[str]

    def __getattr__(self, name: str) -> Any:
        try:
            return self.__dict__["fields"][name]
        except KeyError:
            raise AttributeError(f"This result has no attribute {name!r}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.fields]

    def title(self) -> str:
        return self.heading

    def verdict(self) -> Sequence[str]:
        return self.sentences

    def tables(self) -> Sequence[Table]:
        return self.shown_tables

    def charts(self) -> Sequence[Chart]:
        return self.shown_charts

    def facts(self) -> Mapping[str, str]:
        return self.design

    def remarks(self) -> Sequence[str]:
        return self.notes

    def contents(self) -> dict[str, Any]:
        own = {
            name: value.fields if isinstance(value, Part) else value for name, value in self.fields.items()
        }
        return {**self.shared_fields, **own}


def part_of(
    bench: Bench,
    heading: str,
    sentences: Sequence[str],
    tables: Sequence[Table],
    charts: Sequence[Chart],
    **fields: Any,
) -> Part:
    notes = list(dict.fromkeys(bench.notes))
    return Part(heading, sentences, tables, charts, fields, bench.fields(), bench.facts(), notes)
