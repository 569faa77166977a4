"""The result of the studies beyond tables: standings, and what each kind of learning adds to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foldwise.core import limits
from foldwise.core.errors import InputError, quoted
from foldwise.core.estimate import Estimate
from foldwise.inference.standings import Standings
from foldwise.report.views import Chart, Series, Table
from foldwise.studies import standings_views
from foldwise.studies.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Result):
    """`fields` join the JSON. `opening` comes before the standings' verdict, and the own views before theirs."""

    heading: str
    standings: Standings
    design: Mapping[str, str]
    fields: Mapping[str, Any]
    notes: Sequence[str] = ()
    opening: Sequence[str] = ()
    own_tables: Sequence[Table] = ()
    own_charts: Sequence[Chart] = ()
    # What was fitted or found, by model: cluster labels, components, policies.
    fitted: Mapping[str, Any] = field(default_factory=dict)

    @property
    def best(self) -> str | None:
        return self.standings.best

    @property
    def tied(self) -> list[str]:
        return self.standings.tied

    def title(self) -> str:
        return self.heading

    def verdict(self) -> list[str]:
        return [*self.opening, *standings_views.sentences(self.standings)]

    def tables(self) -> list[Table]:
        scores, *differences = standings_views.tables(self.standings)
        return [scores, *self.own_tables, *differences]

    def charts(self) -> list[Chart]:
        return [*self.own_charts, *standings_views.charts(self.standings)]

    def facts(self) -> Mapping[str, str]:
        return {**self.design, **({"Test": self.standings.test_name} if self.standings.pairs else {})}

    def remarks(self) -> list[str]:
        return [*self.notes, *standings_views.notes_on(self.standings)]

    def contents(self) -> dict[str, Any]:
        return {**self.standings.to_dict(), **self.fields}

    def model_names(self) -> list[str]:
        return list(self.standings.models)


def by_name(specs: Any, role: str = "learners") -> dict[str, Any]:
    """A dict as it is; names and objects, alone or in a list, under their own names."""
    if isinstance(specs, Mapping):
        pairs = [(str(name), spec) for name, spec in specs.items()]
    else:
        items = specs if isinstance(specs, list | tuple) else [specs]
        pairs = [(s if isinstance(s, str) else getattr(s, "__name__", type(s).__name__), s) for s in items]
    names = [name for name, _ in pairs]
    if not names:
        raise InputError(f"There are no {role} to compare.")
    limits.check_limit(len(names), limits.MODELS, role)
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two {role} are called {quoted(twice[0])}. Pass a dict that names each of them.")
    return dict(pairs)


def series_of(label: str, x: Sequence[float], estimates: Sequence[Estimate]) -> Series:
    value, low, high = np.array([(each.value, each.low, each.high) for each in estimates]).T
    return Series(label, np.array(x, np.float64), value, low, high, "line+points")
