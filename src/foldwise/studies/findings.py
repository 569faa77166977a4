"""The result of `diagnose`, of its parts, and of the studies beyond tables."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from foldwise.core.errors import quoted
from foldwise.core.notes import Note
from foldwise.inference.standings import Standings
from foldwise.report.views import Chart, TableView
from foldwise.studies import standings_views
from foldwise.studies.result import Result

if TYPE_CHECKING:
    from foldwise.studies.task import Task

_OF_STANDINGS = ("models", "pairs", "best", "tied", "recommendation")


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Result):
    """What a study found. Each of its own keys in `to_dict()` is an attribute too, as its function lists them.

    Where models compete, it also has `models`, `pairs`, `best`, `tied` and `recommendation`, as a `Comparison` does.

    Attributes:
        fitted: what was fitted or found, by model: each row's cluster, a topic's words, a policy.

    >>> from sklearn.datasets import make_blobs
    >>> result = fw.cluster(make_blobs(90, centers=2, random_state=1)[0], "kmeans", clusters=[2, 3], jobs=1)
    >>> result.best, result.chosen
    ('kmeans', {'kmeans': 2})
    """

    heading: str
    _: KW_ONLY
    sentences: Sequence[str] = ()
    own_tables: Sequence[TableView] = ()
    own_charts: Sequence[Chart] = ()
    own_notes: list[str] = field(default_factory=list)
    standings: Standings | None = None
    scope: Sequence[str] = ()
    design: Mapping[str, str] = field(default_factory=dict)
    # Both join the JSON. Where findings are part of others, those give the shared ones.
    shared_fields: Mapping[str, Any] = field(default_factory=dict)
    fields: Mapping[str, Any] = field(default_factory=dict)
    fitted: Mapping[str, Any] = field(default_factory=dict)

    def __getattr__(self, name: str) -> Any:
        if name in self.__dict__.get("fields", ()):
            return self.fields[name]
        if name in _OF_STANDINGS and self.standings:
            return getattr(self.standings, name)
        raise AttributeError(f"This result has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.fields, *(_OF_STANDINGS if self.standings else ())]

    def title(self) -> str:
        return self.heading

    def verdict(self) -> list[str]:
        return [*self.sentences, *(standings_views.sentences(self.standings) if self.standings else ())]

    def summary(self) -> str:
        direction = [f"{self.standings.better} is better"] if self.standings else []
        return "; ".join([*self.scope, *direction])

    def tables(self) -> list[TableView]:
        if self.standings is None:
            return list(self.own_tables)
        scores, *pairs = standings_views.tables(self.standings)
        # A lone learner's score is in the verdict, so the study's own table is printed instead.
        brief = bool(pairs) or not any(table.brief for table in self.own_tables)
        return [replace(scores, brief=brief), *self.own_tables, *pairs]

    def charts(self) -> list[Chart]:
        return [*self.own_charts, *(standings_views.charts(self.standings) if self.standings else ())]

    def facts(self) -> Mapping[str, str]:
        if self.standings and self.standings.pairs:
            return {**self.design, "Test": self.standings.test_name}
        return self.design

    def remarks(self) -> list[str]:
        if self.standings is None:
            return self.own_notes
        metric = self.standings.metric
        deciding = {name: {metric: row[metric]} for name, row in self.standings.models.items()}
        main = standings_views.notes_on(replace(self.standings, models=deciding))
        every = standings_views.notes_on(self.standings)
        return [*self.own_notes, *(note if note in main else Note(note, "detail") for note in every)]

    def contents(self) -> dict[str, Any]:
        own = {
            name: value.fields if isinstance(value, Findings) else value
            for name, value in self.fields.items()
        }
        return {**(self.standings.to_dict() if self.standings else {}), **self.shared_fields, **own}

    def model_names(self) -> list[str]:
        return list(self.standings.models) if self.standings else []


def findings_on_splits(task: "Task", heading: str, design: Mapping[str, str], **parts: Any) -> Findings:
    """With the task's rows, splits, seed and notes. `parts` are the other fields of `Findings`."""
    splits = task.splits
    return Findings(
        heading,
        scope=[task.rows_in_words(), *positive_class(task), splits.description],
        own_notes=list(dict.fromkeys([*task.notes_on_metrics(), *splits.notes])),
        design={"Rows": f"{task.rows:,}", "Splits": splits.description, "Seed": str(task.seed), **design},
        shared_fields={"rows": task.rows, "splits": splits, "seed": task.seed},
        **parts,
    )


def positive_class(task: "Task") -> list[str]:
    """Its name for the summary, if a metric is about it."""
    if task.target.positive is None or not any(metric.needs_positive for metric in task.metrics):
        return []
    return [f"{quoted(task.target.classes[task.target.positive])} is positive"]
