"""The result of `select`."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from foldwise.core.errors import InputError, counted, listed, quoted
from foldwise.core.estimate import Estimate
from foldwise.core.predictions import Predictions
from foldwise.experiment.scoring import by_probability, class_probabilities
from foldwise.metrics import Costs, Metric
from foldwise.report import wording
from foldwise.report.views import Chart, Table, ThresholdPanel
from foldwise.studies import standings_views
from foldwise.studies.result import Result
from foldwise.studies.select.choices import Choices, choice_table
from foldwise.studies.select.judging import Judge
from foldwise.studies.select.optimism import bootstrap_estimates, corrected_score
from foldwise.studies.select.run import Run

if TYPE_CHECKING:
    from foldwise.experiment.saved_model import Model
    from foldwise.studies.prediction_charts import PredictionCharts

_MOST_TUNING_CHARTS = 8


class Selection(Result):
    """Learners compared on shared splits. `final(name)` gives a learner tuned and fitted on all rows."""

    def __init__(self, run: Run, metrics: Sequence[Metric], final: Callable[[str], "Model"]) -> None:
        self.run, self._final = run, final
        self._judge = Judge(run, metrics)
        self.standings = self._judge.standings()
        self.best, self.tied, self.failed = self.standings.best, self.standings.tied, self._judge.failed

    @cached_property
    def corrected(self) -> Estimate | None:
        """What to expect of the winner on new rows: its score, corrected for having been picked."""
        return corrected_score(self._judge, self.standings)

    @cached_property
    def model(self) -> "Model":
        """The winner, tuned and fitted on all rows when it is first asked for."""
        if self.best is None:
            raise InputError(
                f"There is no winner, because {self.standings.metric} is undefined for every learner."
            )
        return self._final(self.best)

    def predict(self, X: Any) -> Any:
        return self.model.predict(X)

    @property
    def predictions(self) -> dict[str, Predictions]:
        """Each learner's outer predictions, split after split."""
        return {name: self._judge.fits[name].predictions for name in self.standings.order}

    def fold_scores(self, metric: str | None = None) -> dict[str, list[float]]:
        """Each learner's score on each outer split; NaN where a split has none."""
        from foldwise.studies.target import metrics_for, metrics_in

        run = self.run
        asked = metrics_in(metric) or self._judge.metrics
        measure = metrics_for(asked, run.classes, run.positive, run.costs)[0]
        able = {name: fits for name, fits in self._judge.fits.items() if not self._judge.lack(fits, measure)}
        return {name: [measure.score(rows) for rows in fits.each()] for name, fits in able.items()}

    def out_of_fold(self) -> pl.DataFrame:
        """A line for each learner, split and tested row; `row` and `split` count from 0."""
        frames, classes = [], np.array(self.run.classes)
        for name, fits in self._judge.fits.items():
            rows = fits.predictions
            truth, said = (
                (classes[rows.truth], classes[rows.labels]) if len(classes) else (rows.truth, rows.values)
            )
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
        judge = self._judge
        return [Choices(n, self.run.settings[n], judge.fits[n], judge.count) for n in self.standings.order]

    @cached_property
    def _bootstrap(self) -> dict[str, Any]:
        return bootstrap_estimates(self._judge)

    def title(self) -> str:
        return f"{counted(len(self.run.outcomes), 'learner')} on {counted(self.run.design['rows'], 'row')}"

    def model_names(self) -> list[str]:
        return list(self._judge.fits)

    def verdict(self) -> list[str]:
        sentences = standings_views.sentences(self.standings)
        if self.standings.pairs and self.corrected and self.corrected.defined:
            score = f"{self.standings.metric} {standings_views.phrase(self.standings, self.corrected)}"
            sentences.append(f"Corrected for having been picked, {self.best} should reach {score}.")
        sentences += self._doubt()
        if self.failed:
            sentences.append(f"{listed(self.failed, 4, quote=False)} failed; the notes say why.")
        return sentences

    def _doubt(self) -> list[str]:
        """Where the leader is ahead of every trivial rule, but perhaps by chance."""
        standings, metric = self.standings, self.standings.metric
        trivial = {name: row[metric].value for name, row in standings.baselines.items() if metric in row}
        if self.best is None or not self.corrected or not trivial:
            return []
        leads = {name: standings.lead(standings.value(self.best), value) for name, value in trivial.items()}
        rule = min(leads, key=leads.__getitem__)
        if leads[rule] <= 0 or not self.corrected.low <= trivial[rule] <= self.corrected.high:
            return []
        return [
            f'That interval includes {wording.number(trivial[rule])}, the score of the trivial rule "{rule}".'
        ]

    def tables(self) -> list[Table]:
        tables = standings_views.tables(self.standings)
        if self._bootstrap:
            parts = ("apparent", "out_of_bag", "point632", "point632_plus")
            tables.append(
                Table(
                    f"Bootstrap estimates of {self.standings.metric}",
                    ["model", "training rows", "out of bag", ".632", ".632+"],
                    [
                        [name, *(getattr(found, part) for part in parts)]
                        for name, found in self._bootstrap.items()
                    ],
                    caption="The verdict rests on the out-of-bag scores; .632 flatters a learner that memorises.",
                )
            )
        tuned = [choices for choices in self._choices if choices.tuned]
        return tables + ([choice_table(tuned)] if tuned else [])

    @cached_property
    def _drawn(self) -> "PredictionCharts":
        """Of the first repeat, in which no row counts twice."""
        from foldwise.inference.options import InferenceOptions
        from foldwise.studies.prediction_charts import PredictionCharts

        judge, models = self._judge, {}
        for name in self.standings.order:
            fits = judge.fits[name].between(
                0, judge.count if judge.design["folds"] == 1 else judge.design["folds"]
            )
            models[name] = by_probability(fits.predictions)
        return PredictionCharts(
            models,
            judge.groups_of(fits),
            InferenceOptions(seed=self.run.seed, confidence=self.run.confidence),
        )

    def charts(self) -> list[Chart]:
        scores = self._judge.scores[self.standings.metric]
        points = (
            {}
            if scores.pooled or self._judge.count == 1
            else {n: s.tolist() for n, s in scores.by_fold.items()}
        )
        charts: list[Chart] = [
            standings_views.score_chart(self.standings, points),
            *standings_views.charts(self.standings)[1:],
            *self._drawn.charts(),
        ]
        tuning = [choices.chart(self.run.metrics[0]) for choices in self._choices if choices.tuned]
        return charts + [chart for chart in tuning if chart][:_MOST_TUNING_CHARTS]

    def panel(self) -> ThresholdPanel | None:
        run = self.run
        if len(run.classes) != 2 or run.positive is None:
            return None
        return self._drawn.panel(
            *(() if run.costs is None else Costs({}, run.costs).regrets(run.classes, run.positive))
        )

    def facts(self) -> dict[str, str]:
        run = self.run
        facts = {
            "Task": f"classification, {len(run.classes):,} classes" if run.classes else "regression",
            "Positive class": "" if run.positive is None else quoted(run.classes[run.positive]),
            "Rows": f"{run.design['rows']:,}"
            + f" in {counted(run.units, 'group')}" * (run.groups is not None),
            "Design": run.design["description"],
            "Tuning": run.search,
            "Test": self.standings.test_name if self.standings.pairs else "",
            "Level": wording.percent(run.confidence),
            "Seed": str(run.seed),
        }
        return {heading: text for heading, text in facts.items() if text}

    def remarks(self) -> list[str]:
        judge = self._judge
        notes = [
            *self.run.notes,
            *(f"{name} failed, and is not ranked. {error}" for name, error in self.failed.items()),
        ]
        if judge.count == 1:
            notes.append("With one split, the intervals and tests leave out the variance of training.")
        elif pooled := [metric for metric, scores in judge.scores.items() if scores.pooled]:
            notes.append(
                f"Some folds are too small to score, so their predictions are pooled for {listed(pooled, quote=False)}."
            )
        if self.run.search and self.run.metrics[0] != self.standings.metric:
            notes.append(
                f"The settings were tuned for {self.run.metrics[0]}, not for {self.standings.metric}."
            )
        notes += [note for choices in self._choices for note in choices.notes()]
        concerned: dict[str, list[str]] = {}
        for name, row in self.standings.models.items():
            for metric in judge.metrics:
                able = not judge.lack(judge.fits[name], metric)
                for remark in [
                    row[metric.name].note,
                    *(metric.remarks(judge.fits[name].predictions) if able else ()),
                ]:
                    concerned.setdefault(f"{metric.name}: {remark.rstrip('.')}", []).append(
                        name
                    ) if remark else None
        return notes + [
            f"For {listed(names, 4, quote=False)}, {remark}." for remark, names in concerned.items()
        ]

    def contents(self) -> dict[str, Any]:
        run, scores = self.run, self._judge.scores[self.standings.metric]
        return {
            **self.standings.to_dict(),
            "rows": run.design["rows"],
            "task": "classification" if run.classes else "regression",
            "positive": None if run.positive is None else run.classes[run.positive],
            "corrected": self.corrected,
            "failed": self.failed,
            "splits": run.design,
            "fold_scores": None if scores.pooled else scores.by_fold,
            "tuning": {choices.name: choices for choices in self._choices if choices.tuned},
            **({"bootstrap": self._bootstrap} if self._bootstrap else {}),
            "seed": run.seed,
        }
