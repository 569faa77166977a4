"""Selections on several data sets, ending in a ranking of the learners across them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from foldwise.core.errors import InputError, listed
from foldwise.report.views import Chart, TableView
from foldwise.studies.rank import rank
from foldwise.studies.result import Result
from foldwise.studies.select.result import Selection


@dataclass(frozen=True, eq=False, repr=False)
class AcrossDataSets(Result):
    """`ranking` is the result of `rank`, and `selections` holds each data set's own result."""

    ranking: Result
    selections: Mapping[str, Selection]
    unranked: Sequence[str]

    def title(self) -> str:
        return self.ranking.title()

    def verdict(self) -> Sequence[str]:
        return self.ranking.verdict()

    def tables(self) -> list[TableView]:
        names, results = self.model_names(), self.selections
        metric = next(iter(results.values())).standings.metric
        rows = [[name, *(one.standings.value(model) for model in names)] for name, one in results.items()]
        return [*self.ranking.tables(), TableView(f"{metric} on each data set", ["data set", *names], rows)]  # type: ignore[arg-type]

    def charts(self) -> Sequence[Chart]:
        return self.ranking.charts()

    def facts(self) -> Mapping[str, str]:
        return self.ranking.facts()

    def remarks(self) -> list[str]:
        own = [f"{name}: {note}" for name, one in self.selections.items() for note in one.remarks()]
        why = "Without a score on every data set, and so not ranked"
        return [
            *([f"{why}: {listed(self.unranked)}."] if self.unranked else []),
            *self.ranking.remarks(),
            *own,
        ]

    def contents(self) -> dict[str, Any]:
        return {**self.ranking.contents(), "selections": dict(self.selections)}

    def model_names(self) -> Sequence[str]:
        return self.ranking.model_names()


def across_data_sets(selections: Mapping[str, Selection]) -> AcrossDataSets:
    standings = [one.standings for one in selections.values()]
    if len(metrics := dict.fromkeys(one.metric for one in standings)) > 1:
        raise InputError(f"Ranks need one metric on all data sets; got {listed(metrics)}.")
    entered = dict.fromkeys(name for one in selections.values() for name in one.run.outcomes)
    complete = [
        n for n in entered if all(n in one.models and not math.isnan(one.value(n)) for one in standings)
    ]
    if len(complete) < 2:
        raise InputError(
            f"Ranks need two learners with a score on every data set; there are {len(complete)}."
        )
    table = {
        "dataset": list(selections),
        **{name: [one.value(name) for one in standings] for name in complete},
    }
    ranking = rank(table, better=standings[0].better, confidence=standings[0].confidence)
    return AcrossDataSets(ranking, selections, [name for name in entered if name not in complete])
