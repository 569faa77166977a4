"""The result of `select`."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from foldwise.core.errors import InputError, counted, listed, quoted
from foldwise.core.estimate import Estimate
from foldwise.core.notes import Note, subjects_by_remark
from foldwise.core.predictions import Predictions
from foldwise.experiment.scoring import by_probability, class_probabilities
from foldwise.inference.options import InferenceOptions
from foldwise.metrics import Costs, Metric
from foldwise.report.views import Chart, TableView, ThresholdPanel
from foldwise.studies import standings_views
from foldwise.studies.select.choices import Choices, choice_table
from foldwise.studies.select.importance import importance_chart, importance_table
from foldwise.studies.select.optimism import bootstrap_estimates
from foldwise.studies.select.run import Run
from foldwise.studies.select.scoring import led_by_blend, scores_of, sorted_out
from foldwise.studies.span_report import SpanReport
from foldwise.studies.standings_result import StandingsResult

if TYPE_CHECKING:
    from foldwise.experiment.saved_model import FinalModel
    from foldwise.studies.prediction_charts import PredictionCharts

_MOST_TUNING_CHARTS = 8


class Selection(StandingsResult):
    """What `select` returns. Printing it gives the verdict.

    Attributes:
        models, pairs, best, tied, notes: the scores, the tests, the leader, who is not shown to be worse, and notes.
        corrected: the score to expect of the winner on new rows.
        model: the winner, tuned and fitted on all rows.
        importance: with `importance=True`, how much worse the winner scores without each column's values.
        failed: the error of each learner that could not be scored.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> result = fw.select(X, y, ["naive_bayes"], splits=5, jobs=1)
    >>> result.best, result.predict(X[:2]).tolist()
    ('naive_bayes', [0, 0])
    """

    def __init__(self, run: Run, metrics: Sequence[Metric], final: Callable[[str], "FinalModel"]) -> None:
        """`final(name)` gives a learner tuned and fitted on all rows."""
        self.run = run
        self.own_notes = run.notes
        self._final = final
        self._fits, self.failed = sorted_out(run, metrics[0])
        self._scores = scores_of(run, self._fits, metrics)
        assert self._scores.predictions is not None
        self._outer = self._scores.predictions
        self.standings = led_by_blend(self._scores.standings(), run.blend)

    @property
    def corrected(self) -> Estimate | None:
        """What to expect of the winner on new rows: its score, corrected for having been picked."""
        return self.standings.expected

    @cached_property
    def model(self) -> "FinalModel":
        """The winner, tuned and fitted on all rows when it is first asked for."""
        if self.best is None:
            raise InputError(
                f"There is no winner, because {self.standings.metric} is undefined for every learner."
            )
        return self._final(self.best)

    @property
    def importance(self) -> dict[str, Estimate]:
        """By column, the largest first. Empty unless it was asked for, or under another metric or level."""
        return self.run.importance if self.run.metrics[0] == self.standings.metric else {}

    def predict(self, X: Any) -> Any:
        """The winner's prediction for each row of X, with its tuned threshold or costs."""
        return self.model.predict(X)

    @property
    def predictions(self) -> dict[str, Predictions]:
        """Each learner's outer predictions, split after split."""
        return {name: self._outer.learners[name].predictions for name in self.standings.order}

    def fold_scores(self, metric: str | None = None) -> dict[str, list[float]]:
        """Each learner's score on each outer split; NaN where a split has none."""
        scored = self.run.metrics_named(metric)[0] if metric else self._scores.metrics[0]
        learners = {
            name: own for name, own in self._outer.learners.items() if own.predictions.has(scored.needs)
        }
        return {name: list(map(scored.score, own.by_split)) for name, own in learners.items()}

    def out_of_fold(self) -> pl.DataFrame:
        """A line for each learner, split and tested row; `row` and `split` count from 0."""
        frames, classes = [], np.array(self.run.classes)
        for name, fits in self._outer.learners.items():
            rows = fits.predictions
            truth, said = rows.truth, rows.values
            if rows.classes:
                truth, said = classes[rows.truth], classes[rows.labels]
            elif rows.tags is not None:
                truth, said = rows.truth.to_lists(), rows.tags.to_lists()  # type: ignore[assignment]
            columns = {
                "model": name,
                "split": fits.split,
                "row": fits.row,
                "truth": truth,
                "prediction": said,
            }
            if rows.scores is not None and rows.scores.ndim == 1:
                columns["score"] = rows.scores
            if rows.probabilities is not None:
                columns |= {
                    f"p_{c}": p for c, p in zip(self.run.classes, class_probabilities(rows).T, strict=True)
                }
            frames.append(pl.DataFrame(columns))
        return pl.concat(frames, how="diagonal")

    @cached_property
    def _choices(self) -> list[Choices]:
        splits = self._scores.design.splits
        return [
            Choices(name, self.run.settings[name], self._fits[name].between(0, splits), splits)
            for name in self.standings.order
        ]

    @cached_property
    def _bootstrap(self) -> dict[str, Any]:
        applies = self.run.design["kind"] == "bootstrap" and self.run.task != "tagging"
        return bootstrap_estimates(self._fits, self._scores) if applies else {}

    @cached_property
    def _spans(self) -> SpanReport | None:
        if self.run.task != "tagging":
            return None
        return SpanReport.of({name: self._outer.once(name) for name in self._fits}, self._scores.metrics)

    @property
    def _unit(self) -> str:
        return self._scores.metrics[0].input.unit

    def title(self) -> str:
        return (
            f"{counted(len(self.run.outcomes), 'learner')} on {counted(self.run.design['rows'], self._unit)}"
        )

    def verdict(self) -> list[str]:
        sentences = [*self.run.cautions, *standings_views.sentences(self.standings)]
        if self.failed:
            sentences.append(f"{listed(self.failed, 4, quote=False)} failed; the notes say why.")
        return sentences

    def summary(self) -> str:
        run = self.run
        rows = counted(run.design["rows"], self._unit)
        parts = [rows if run.groups is None else f"{rows} in {counted(run.units, 'group')}"]
        if run.positive is not None:
            parts.append(f"{quoted(run.classes[run.positive])} is positive")
        if run.costs is not None:
            parts.append(f"costs {self._costs_in_words()}")
        return "; ".join([*parts, run.design["description"], f"{self.standings.better} is better"])

    def _costs_in_words(self) -> str:
        run = self.run
        costs = Costs({}, run.costs)
        if len(run.classes) != 2 or run.positive is None:
            return str(costs)
        by_outcome = costs.by_outcome(run.classes, run.positive)
        return str(Costs({name: cost for name, cost in by_outcome.items() if cost or name in ("fn", "fp")}))

    def tables(self) -> list[TableView]:
        tables = standings_views.tables(self.standings)
        if self._bootstrap:
            parts = ("apparent", "out_of_bag", "point632", "point632_plus")
            tables.append(
                TableView(
                    f"Bootstrap estimates of {self.standings.metric}",
                    ["model", "training rows", "out of bag", ".632", ".632+"],
                    [
                        [name, *(getattr(found, part) for part in parts)]
                        for name, found in self._bootstrap.items()
                    ],
                    caption="The verdict rests on the out-of-bag scores; .632 flatters a learner that memorises.",
                )
            )
        if self.importance:
            tables.append(importance_table(self.importance, str(self.best), self.standings.metric))
        tables += self._spans.tables(self.standings.order) if self._spans else []
        tuned = [choices for choices in self._choices if choices.tuned]
        return tables + ([choice_table(tuned)] if tuned else [])

    @cached_property
    def _drawn(self) -> "PredictionCharts":
        """Of each row's first prediction, so that no row counts twice."""
        from foldwise.studies.prediction_charts import PredictionCharts

        models = {name: by_probability(self._outer.once(name)) for name in self.standings.order}
        options = InferenceOptions(seed=self.run.seed, confidence=self.run.confidence)
        repeated = self.run.design["repeats"] > 1
        source = "Each row counts once, from the first repeat that tested it." if repeated else ""
        return PredictionCharts(models, self._outer.units(self._unit), options, source)

    def charts(self) -> list[Chart]:
        scores = self._scores.deciding
        points = None if scores.pooled or scores.design.splits == 1 else scores.by_fold
        charts: list[Chart] = [standings_views.score_chart(self.standings, points)]
        if self.pairs:
            charts.append(standings_views.difference_chart(self.standings))
        if self.importance:
            charts.append(importance_chart(self.importance, str(self.best), self.standings.metric))
        charts += self._drawn.charts()
        tuned_for = self.run.metrics[0]
        better = self.standings.better if tuned_for == self.standings.metric else None
        tuning = [choices.chart(tuned_for, better) for choices in self._choices if choices.tuned]
        return charts + [chart for chart in tuning if chart][:_MOST_TUNING_CHARTS]

    def panel(self) -> ThresholdPanel | None:
        run = self.run
        if len(run.classes) != 2 or run.positive is None:
            return None
        return self._drawn.panel(None if run.costs is None else Costs({}, run.costs))

    def _steps(self) -> list[str]:
        run = self.run
        learners = counted(len(self.models), "learner")
        rows = counted(run.design["rows"], self._unit)
        steps = [
            f"We scored {learners} by {self.standings.metric} on {rows}, with {run.design['description']}."
        ]
        if run.groups is not None:
            steps.append(f"No split parted any of the {counted(run.units, 'group')}.")
        if run.search:
            steps.append(f"Hyperparameters were chosen within each training set ({run.search}).")
        return steps + super()._steps()

    def facts(self) -> dict[str, str]:
        run = self.run
        groups = "" if run.groups is None else f" in {counted(run.units, 'group')}"
        facts = {
            "Task": f"classification, {len(run.classes):,} classes" if run.classes else run.task,
            "Positive class": "" if run.positive is None else quoted(run.classes[run.positive]),
            "Rows": f"{run.design['rows']:,}{groups}",
            "Weights": "" if run.weights is None else "sampling weights, in fitting and in scoring",
            "Design": run.design["description"],
            "Tuning": run.search,
            **self._methods_as_facts(),
            "Seed": str(run.seed),
        }
        return {heading: text for heading, text in facts.items() if text}

    def remarks(self) -> list[str]:
        notes = [*self.run.notes, *(self._spans.notes() if self._spans else ())]
        notes += [f"{name} failed, and is not ranked. {error}" for name, error in self.failed.items()]
        notes += self._scores.notes()
        if self._spans and self.run.design["repeats"] > 1:
            notes.append(Note("The spans by type are those of the first repeat.", "method"))
        if self.run.search and self.run.metrics[0] != self.standings.metric:
            notes.append(
                f"The settings were tuned for {self.run.metrics[0]}, not for {self.standings.metric}."
            )
        notes += [note for choices in self._choices for note in choices.notes()]
        remarks = subjects_by_remark(
            (name, f"{metric.name}: {remark.rstrip('.')}")
            for name, rows in self.predictions.items()
            for metric in self._scores.metrics
            if rows.has(metric.needs)
            for remark in metric.remarks(rows)
        )
        notes += [f"For {listed(names, 4, quote=False)}, {remark}." for remark, names in remarks.items()]
        return notes + standings_views.notes_on(self.standings)

    def contents(self) -> dict[str, Any]:
        run, scores = self.run, self._scores.deciding
        contents = {
            **self.standings.to_dict(),
            "rows": run.design["rows"],
            "task": run.task,
            "positive": None if run.positive is None else run.classes[run.positive],
            "corrected": self.corrected,
            "expected": self.corrected,
            "failed": self.failed,
            "splits": run.design,
            "fold_scores": None if scores.pooled else scores.by_fold,
            "tuning": {choices.name: choices for choices in self._choices if choices.tuned},
            "seed": run.seed,
            "methods": self.methods(),
        }
        if self.importance:
            contents["importance"] = self.importance
        if self._bootstrap:
            contents["bootstrap"] = self._bootstrap
        if run.task == "tagging":
            contents |= {
                "unit": self._unit,
                "tokens": len(self._outer.once(self.model_names()[0]).truth.codes),
            }
        return contents | (self._spans.contents() if self._spans else {})
