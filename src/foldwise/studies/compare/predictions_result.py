"""What a comparison shows from the predictions of single rows: curves, calibration and confusion."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from foldwise.core.errors import InputError, check_choice
from foldwise.core.predictions import Predictions
from foldwise.core.scores import why_not_probabilities
from foldwise.inference.passes import Chunk, Design
from foldwise.inference.standings import Standings
from foldwise.metrics.curves import Curve
from foldwise.metrics.matrices import ConfusionMatrix
from foldwise.studies.compare.dominance import CostRange, cost_ranges, enclosures
from foldwise.studies.compare.options import CompareOptions
from foldwise.studies.prediction_charts import PredictionCharts
from foldwise.studies.standings_result import StandingsResult

# Curves and calibration cost more than the verdict, so past this many predictions only a page or a chart has them.
_ANALYSED_PREDICTIONS = 2_000_000


@dataclass(repr=False)
class PredictionsResult(StandingsResult):
    """`load` gives all the rows, where they fit in memory and can be scored together."""

    standings: Standings
    options: CompareOptions
    design: Design
    load: Callable[[], Chunk] | None

    @cached_property
    def _whole(self) -> Chunk | None:
        return self.load() if self.load else None

    @cached_property
    def _predictions(self) -> dict[str, Predictions]:
        """Best first; none for tags, scores per item, or for more rows than fit in memory."""
        if self._whole is None or self.design.sample.models[0].tags is not None or self.options.better:
            return {}
        return {name: _with_probabilities(self._models[name]) for name in self.standings.order}

    @cached_property
    def _charts(self) -> PredictionCharts | None:
        if not self._predictions or self._whole is None:
            return None
        return PredictionCharts(
            self._predictions, replace(self.design.units, codes=self._whole.groups), self.options.inference
        )

    @cached_property
    def _models(self) -> dict[str, Predictions]:
        """In the order given; none if there are more rows than fit in memory."""
        whole = self.design.sample if self.design.in_memory else self._whole
        return {} if whole is None else dict(zip(self.standings.models, whole.models, strict=True))

    @property
    def _small(self) -> bool:
        return self.design.rows * len(self.standings.models) <= _ANALYSED_PREDICTIONS

    @property
    def _why_no_rows(self) -> str:
        if self.design.units.averaged:
            return "which cannot be averaged over tasks or runs"
        return "which need all the rows in memory"

    def _rows_of(self, model: str | None) -> tuple[str, Predictions]:
        name = self.standings.order[0] if model is None else model
        check_choice("model", name, self.standings.models)
        if self.load is None:
            raise InputError(f"This result has no curves or confusion matrices, {self._why_no_rows}.")
        if name not in self._predictions:
            raise InputError("This result does not hold the predictions of single rows.")
        return name, self._predictions[name]

    def curve(self, kind: str, model: str | None = None) -> Curve:
        """With its band; of the best model by default. Kinds: roc, precision_recall, cost, calibration, decision."""
        name, _ = self._rows_of(model)
        if self._charts is None or name not in self._charts.curves:
            raise InputError("A curve needs scores for a positive class, and rows on both sides of it.")
        return self._charts.curves[name].curve(kind)

    def confusion_matrix(self, model: str | None = None) -> ConfusionMatrix:
        """Of the named model, or of the best one."""
        _, rows = self._rows_of(model)
        if not rows.has("labels"):
            raise InputError("A confusion matrix needs labels: ask for a metric such as accuracy.")
        return ConfusionMatrix.of(rows)

    @cached_property
    def dominance(self) -> tuple[list[tuple[str, str]], list[CostRange]] | None:
        """The (outer, inner) pairs of ROC curves, and who costs least over which range."""
        curves = self._charts.curves if self._charts else {}
        if len(curves) < 2:
            return None
        enclosed = enclosures({name: each.points for name, each in curves.items()})
        return enclosed, cost_ranges({name: each.hull for name, each in curves.items()})

    @cached_property
    def calibration(self) -> dict[str, dict[str, Any]]:
        """The slope and intercept of each model that gave probabilities of a positive class."""
        curves = self._charts.curves if self._charts else {}
        return {name: each.calibration for name, each in curves.items() if each.has_probabilities}


def _with_probabilities(rows: Predictions) -> Predictions:
    """Scores from 0 to 1 are shown as probabilities too, unless they are only labels."""
    scores = rows.scores
    if scores is None or rows.has("probabilities") or why_not_probabilities(scores):
        return rows
    return replace(rows, probabilities=scores) if ((scores > 0) & (scores < 1)).any() else rows
