"""The result of `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, Any

from foldwise.core import limits
from foldwise.core.arrays import Floats
from foldwise.core.errors import InputError, counted, listed, quoted
from foldwise.core.notes import Note
from foldwise.inference.designs import Runs
from foldwise.inference.split_scores import SplitScores
from foldwise.inference.standings import Recommendation, Standings
from foldwise.metrics.matrices import ConfusionMatrix
from foldwise.metrics.thresholds import Threshold
from foldwise.report import wording
from foldwise.report.views import Chart, TableView, ThresholdPanel
from foldwise.stats.result import TestResult
from foldwise.studies import standings_views
from foldwise.studies.compare import summaries, tables
from foldwise.studies.compare.changes import Changes, Items
from foldwise.studies.compare.criteria import GateCriteria
from foldwise.studies.compare.differences import Contrasts
from foldwise.studies.compare.dominance import sentence_on
from foldwise.studies.compare.gate import Gate, recommendation_of
from foldwise.studies.compare.predictions_result import PredictionsResult
from foldwise.studies.compare.slices import Subgroup
from foldwise.studies.compare.verdict import sentences_of
from foldwise.studies.span_report import SpanReport

if TYPE_CHECKING:
    import polars as pl

_FIXED_MODELS = Note(
    "The intervals take the models as given: they leave out the variance of training them.", "method"
)
_MOST_LISTED_CLASSES = 100


@dataclass(repr=False)
class Comparison(PredictionsResult):
    """What `compare` returns. Printing it gives the verdict.

    Attributes:
        models, pairs, best, tied, notes: the scores, the tests, the leader, who is not shown to be worse, and notes.
        thresholds: each model's threshold, where a goal or costs chose one.
        subgroups: the `rows` and the `standings` of each subgroup of `by`.
        pooled: with folds, the standings over all rows at once.
        omnibus: Cochran's Q, for three or more models under McNemar's test.
        target_tests: each model's test against `target_error`.

    >>> result = fw.compare([0, 1, 1, 0] * 25, {"a": [0, 1, 1, 1] * 25, "b": [0, 1, 0, 1] * 25})
    >>> result.best, result.models["a"]["accuracy"].value
    ('a', 0.75)
    """

    criteria: GateCriteria
    own_notes: list[str] = field(default_factory=list)
    thresholds: Mapping[str, Threshold] = field(default_factory=dict)
    subgroups: Mapping[str, Subgroup] = field(default_factory=dict)
    folds: SplitScores | None = None
    fold_names: Sequence[str] = ()
    pooled: Standings | None = None
    omnibus: TestResult | None = None
    target_tests: Mapping[str, TestResult] = field(default_factory=dict)
    spans: SpanReport | None = None
    unit: str = "row"
    items: Items | None = None

    def __post_init__(self) -> None:
        self.standings = self.criteria.without_unfit_rules(self.standings)

    @cached_property
    def differences(self) -> Contrasts:
        """Each challenger's gain in each named metric: `overall`, `in_subgroups`, and its `variation` among them."""
        return Contrasts(self.standings, self.criteria, self.subgroups)

    @cached_property
    def gate(self) -> Gate | None:
        """Whether the challengers pass; None without a baseline or requirements."""
        return Gate.of(self.differences) if self.criteria.is_gate else None

    @property
    def recommendation(self) -> Recommendation | None:
        """The model to use, and the most that any rival may be better by. It is never one that fails the gate."""
        return recommendation_of(self.standings, self.gate)

    @cached_property
    def _changes(self) -> list[Changes]:
        pairs = self.differences.contrasts if self._models else []
        items = self.items.of_scored_rows if self.items else None
        changes = (Changes.of(self._models, *pair, self.options.better, items) for pair in pairs)
        return list(filter(None, changes))

    def changes(self) -> "pl.DataFrame":
        """The items that each challenger fixed or broke, with their ids; without a baseline, those of the leader.

        >>> result = fw.compare([1, 1, 0], {"old": [1, 0, 0], "new": [0, 1, 0]}, baseline="old", id=["a", "b", "c"])
        >>> result.changes().select("id", "change").rows()
        [('a', 'broken'), ('b', 'fixed')]
        """
        if not self._changes:
            raise InputError(
                "Listing what changed needs two models in memory, with scores per item or with labels: "
                "for probabilities, add a metric of labels, such as accuracy."
            )
        return (self.items or Items(self.design.rows, {}, {})).frame_of(self._changes, self._models)

    def to_comment(self, path: str | PathLike[str] | None = None) -> str:
        """The verdict and the main tables in Markdown, short enough for a pull request. Names stay text.

        Args:
            path: A file to write it to as well.

        >>> fw.compare([0, 1] * 50, {"old": [0, 1] * 50, "new": [0, 0] * 50}, baseline="old").to_comment()[:9]
        '### FAIL:'
        """
        return summaries.comment_of(self, path)

    def to_metrics(self) -> dict[str, float]:
        """The finite numbers as a flat dict, with keys that MLflow and other trackers accept.

        >>> numbers = fw.compare([0, 1] * 50, {"old": [0, 0] * 50, "new": [0, 1] * 50}, baseline="old").to_metrics()
        >>> numbers["new.accuracy"], numbers["new.accuracy.gain"], numbers["gate.passed"]
        (1.0, 0.5, 1.0)
        """
        return summaries.numbers_of(self.differences, self.gate, self.thresholds, self._counted_changes)

    @property
    def _counted_changes(self) -> list[Changes]:
        """Scores that nearly always differ are not said to be fixed or broken."""
        metric = self.criteria.metrics[0]
        return self._changes if self._small and (metric.graded or not self.options.better) else []

    @property
    def _fold_values(self) -> dict[str, Mapping[str, Floats]]:
        """By metric and model, where the folds were scored one by one and are few enough to list."""
        if self.folds is None or len(self.fold_names) > limits.SUBGROUPS:
            return {}
        return {
            metric: scores.by_fold for metric, scores in self.folds.by_metric.items() if not scores.pooled
        }

    @property
    def _has_runs(self) -> bool:
        return isinstance(self.design.units, Runs)

    def title(self) -> str:
        return f"{counted(len(self.standings.models), 'model')} on {counted(self.design.rows, self.unit)}"

    def summary(self) -> str:
        sample, costs = self.design.sample.models[0], self.options.costs
        parts = [self._design_in_words()]
        if sample.positive is not None:
            parts.append(f"{quoted(sample.classes[sample.positive])} is positive")
        if self.options.threshold is not None:
            parts.append(f"threshold {self.options.threshold_in_words}")
        if costs is not None:
            parts.append(f"costs {costs}")
        return "; ".join([*parts, f"{self.standings.better} is better"])

    def _design_in_words(self) -> str:
        design = self.design
        words = counted(design.rows, self.unit)
        if design.sample.models[0].weights is not None:
            words += " with sampling weights"
        words += design.units.described()
        return f"{words}, scored in {counted(len(self.fold_names), 'fold')}" if self.folds else words

    def verdict(self) -> Sequence[str]:
        changes = [] if self.gate is None else self._counted_changes
        return sentences_of(self.differences, self.gate, self.thresholds, changes, self.unit)

    def remarks(self) -> Sequence[str]:
        notes = [
            *self.own_notes,
            *(self.spans.notes() if self.spans else ()),
            *standings_views.notes_on(self.standings),
        ]
        if self.subgroups and self.criteria.requirements:
            notes.append("Requirements are checked on all the rows together, not in each subgroup.")
        for name, each in self.subgroups.items():
            notes += [
                Note(f"In {name}: {note}", "detail") for note in standings_views.notes_on(each.standings)
            ]
        if self._small and self.dominance:
            notes.append(Note(sentence_on(*self.dominance), "detail"))
        if self.pooled is None and not self._has_runs:
            notes.append(_FIXED_MODELS)
        return list(dict.fromkeys(notes))

    def tables(self) -> Sequence[TableView]:
        differences, gate, has_baseline = self.differences, self.gate, self.criteria.baseline is not None
        shown = standings_views.tables(self.standings, against_leader=not has_baseline)
        if differences.overall and (has_baseline or len(self.criteria.metrics) > 1):
            is_said = has_baseline and gate is not None and gate.states_every_gain
            shown.append(tables.of_gains(differences, brief=not is_said))
        if gate is not None:
            shown.append(tables.of_gate(gate))
        if self.thresholds:
            shown.append(tables.of_thresholds(self.thresholds))
        if self.target_tests:
            shown.append(tables.of_targets(self.target_tests, self.options.target_error))
        if differences.in_subgroups:
            shown += tables.of_subgroup_gains(differences)
        if self.subgroups:
            shown.append(tables.of_subgroups(self.subgroups, self.standings, brief=not self.pairs))
        if by_fold := self._fold_values.get(self.standings.metric):
            shown.append(tables.of_folds(self.fold_names, by_fold, self.standings.metric))
        if self.spans:
            shown += self.spans.tables(self.standings.order)
        if self._small and self.calibration:
            shown.append(tables.of_calibration(self.calibration))
        if self._small and self.dominance:
            shown.append(tables.of_cost_ranges(self.dominance[1]))
        return shown

    def charts(self) -> Sequence[Chart]:
        standings = self.standings
        charts: list[Chart] = [
            standings_views.score_chart(standings, self._fold_values.get(standings.metric))
        ]
        if standings.pairs:
            margin = self.criteria.margins.get(standings.metric)
            charts.append(standings_views.difference_chart(standings, margin, self.criteria.baseline))
        if self.subgroups:
            charts.append(tables.subgroup_chart(self.subgroups, standings))
        if self.subgroups and self.pairs and (gains := tables.subgroup_gain_chart(self.differences)).rows:
            charts.append(gains)
        return charts + (self._charts.charts() if self._charts else [])

    def panel(self) -> ThresholdPanel | None:
        if self._charts is None:
            return None
        own = self.options.thresholds_among(self.model_names())
        given = {name: own.get(name, self.options.threshold) for name in self.models}
        texts = {name: str(cut) for name, cut in given.items() if isinstance(cut, Real)}
        texts |= {name: str(chosen) for name, chosen in self.thresholds.items()}
        return self._charts.panel(self.options.costs, texts)

    def _steps(self) -> list[str]:
        models = counted(len(self.models), "model")
        steps = [f"We scored {models} by {self.standings.metric} on {self._design_in_words()}."]
        if self.thresholds:
            steps.append("Each model's threshold was chosen on the same rows.")
        return steps + super()._steps()

    def facts(self) -> Mapping[str, str]:
        sample, options = self.design.sample.models[0], self.options.inference
        facts = {"Design": self._design_in_words()}
        if self.options.threshold is not None:
            facts["Threshold"] = self.options.threshold_in_words
        if self.options.costs is not None:
            facts["Costs"] = str(self.options.costs)
        if sample.positive is not None:
            facts["Positive class"] = str(sample.classes[sample.positive])
        if columns := dict.fromkeys(each.column for each in self.subgroups.values()):
            named = f", by {listed(columns)}" if all(columns) else ""
            facts["Subgroups"] = f"{len(self.subgroups):,}{named}"
        if self.load is None:
            facts["Left out"] = f"Curves, confusion matrices and the sliders, {self._why_no_rows}."
        if self.spans:
            facts["Spans"] = self.spans.rule
        facts |= self._methods_as_facts()
        if self.omnibus:
            facts["All models at once"] = (
                f"Cochran's Q = {self.omnibus.statistic:.4g}, {wording.p_phrase(self.omnibus.p)}"
            )
        return facts | {
            "Seed": str(options.seed),
            "Resamples": f"{options.resamples:,}, where a method needs them",
        }

    def contents(self) -> dict[str, Any]:
        sample = self.design.sample.models[0]
        contents = {**self.standings.to_dict(), "rows": self.design.rows, "seed": self.options.inference.seed}
        contents |= {"expected": self.standings.expected, "methods": self.methods()}
        contents["recommendation"] = self.recommendation
        if sample.positive is not None:
            contents["positive"] = sample.classes[sample.positive]
        if sample.tags is not None:
            contents |= {"unit": self.unit, "sentences": self.design.rows, "tokens": len(sample.tags.codes)}
        optional: dict[str, Any] = {
            "groups": self.design.groups,
            "gate": None if self.gate is None else self.gate.to_dict(),
            "differences": self.differences.overall,
            "changes": self._counted_changes,
            "subgroup_differences": self.differences.in_subgroups,
            "subgroup_variation": self.differences.variation,
            "thresholds": {name: chosen.to_dict() for name, chosen in self.thresholds.items()},
            "by": {
                name: {"rows": each.rows, **each.standings.to_dict()} for name, each in self.subgroups.items()
            },
            "omnibus": self.omnibus,
        }
        if by_metric := self._fold_values:
            values = {name: {metric: own[name] for metric, own in by_metric.items()} for name in self.models}
            optional["folds"] = {"names": self.fold_names, "values": values}
        if self.pooled:
            optional["pooled"] = {key: self.pooled.to_dict()[key] for key in ("models", "pairs")}
        if self.target_tests:
            optional["target_error"] = {"target": self.options.target_error, "tests": self.target_tests}
        if self._small and sample.has("labels") and len(sample.classes) <= _MOST_LISTED_CLASSES:
            optional["confusion"] = {
                name: ConfusionMatrix.of(rows) for name, rows in self._predictions.items()
            }
        if self._small:
            optional["calibration"] = self.calibration
        if self._small and self.dominance:
            encloses, ranges = self.dominance
            optional["curves"] = {"encloses": encloses, "least_cost": [asdict(span) for span in ranges]}
        contents |= {key: value for key, value in optional.items() if value}
        return contents | (self.spans.contents() if self.spans else {})
