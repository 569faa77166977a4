"""The charts that stored predictions give, whichever verb made them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from foldwise.core.predictions import Predictions
from foldwise.core.seeds import generator
from foldwise.core.threads import thread_map
from foldwise.inference.curves import ModelCurves
from foldwise.inference.options import InferenceOptions
from foldwise.inference.units import Units
from foldwise.metrics.counts import matrix_of
from foldwise.metrics.curves import DECISION_THRESHOLDS, has_both_sides
from foldwise.report import wording
from foldwise.report.views import (
    Chart,
    LineChart,
    Marker,
    MatrixChart,
    OperatingPoints,
    Series,
    ThresholdPanel,
)

# More curves than this cannot be told apart, and more bands hide each other.
_MOST_CURVES, _MOST_BANDS, _MOST_PANELS = 8, 3, 4
_MOST_CLASSES, _MOST_RESIDUALS = 30, 800
_UNIT = (0.0, 1.0)


class PredictionCharts:
    """Give the models best first: where there are many, the first ones are drawn."""

    def __init__(
        self,
        models: Mapping[str, Predictions],
        units: Units,
        options: InferenceOptions,
    ) -> None:
        self._models, self._units, self._options = models, units, options
        self._first = next(iter(models.values()))

    @cached_property
    def curves(self) -> dict[str, ModelCurves]:
        """Of every model that has scores for a positive class."""
        if self._first.positive is None or not has_both_sides(self._first):
            return {}
        scored = {name: rows for name, rows in self._models.items() if rows.has("scores")}
        of_model = partial(ModelCurves, units=self._units, options=self._options)
        curves = thread_map(of_model, list(scored.values()), len(scored) * len(self._first))
        return dict(zip(scored, curves, strict=True))

    def charts(self) -> list[Chart]:
        drawn = dict(list(self.curves.items())[:_MOST_CURVES])
        calibrated = {name: curves for name, curves in drawn.items() if curves.has_probabilities}
        charts: list[Chart] = self._of_scores(drawn) if drawn else []
        charts += self._of_probabilities(calibrated) if calibrated else []
        for name, rows in list(self._models.items())[:_MOST_PANELS]:
            suffix = "" if rows is self._first else f"_{name}"
            if rows.has("labels") and len(rows.classes) <= _MOST_CLASSES:
                labels, title = [str(label) for label in rows.classes], f"Confusion matrix of {name}"
                axes = {"x_label": "predicted", "y_label": "true"}
                charts.append(MatrixChart(f"confusion{suffix}", title, labels, matrix_of(rows), name, **axes))
            elif rows.has("values") and rows.truth.dtype.kind == "f":
                charts.append(self._residuals(f"residuals{suffix}", name, rows))
        return charts

    def panel(self, miss: float = 1.0, alarm: float = 1.0) -> ThresholdPanel | None:
        thinned = {name: curves.thinned for name, curves in list(self.curves.items())[:_MOST_CURVES]}
        points = {name: OperatingPoints(each.thresholds, each.tp, each.fp) for name, each in thinned.items()}
        return (
            ThresholdPanel(str(self._first.classes[self._first.positive or 0]), points, miss, alarm)
            if points
            else None
        )

    def _chart(
        self, kind: str, title: str, drawn: Mapping[str, ModelCurves], reading: str, *more: Series
    ) -> LineChart:
        series = []
        for place, (name, curves) in enumerate(drawn.items()):
            curve = curves.curve(kind, band=place < _MOST_BANDS)
            style = "line+points" if kind == "calibration" else "line"
            x, y, low, high = curve.x, curve.y, curve.low, curve.high
            if kind == "precision_recall":  # Within the top group of tied scores, precision is level.
                x, y = np.append(0, x), np.append(y[0], y)
                low, high = (end if end is None else np.append(end[0], end) for end in (low, high))
            series.append(Series(name, x, y, low, high, style))
        bands = f"Bands are pointwise {wording.percent(self._options.confidence)} intervals"
        bands += f", for the first {_MOST_BANDS} models." if len(drawn) > _MOST_BANDS else "."
        cut = f" The best {len(drawn)} models are drawn." if len(self.curves) > _MOST_CURVES else ""
        return LineChart(kind, title, [*series, *more], x_limits=_UNIT, caption=f"{reading} {bands}{cut}")

    def _of_scores(self, drawn: Mapping[str, ModelCurves]) -> list[Chart]:
        share = self._share(drawn)
        roc = self._chart(
            "roc", "ROC curve", drawn, "Nearer the top left is better.", _line("chance", _UNIT, _UNIT)
        )
        precision = self._chart(
            "precision_recall",
            "Precision and recall",
            drawn,
            "Nearer the top right is better; dots mark the break-even points.",
            _line("chance", _UNIT, (share, share)),
        )
        evens = {name: curves.break_even for name, curves in drawn.items()}
        cost = self._chart(
            "cost",
            "Cost curve",
            drawn,
            "The lowest curve wins at each balance of costs; misses matter more to the right.",
            _line("always positive or negative", (0, 0.5, 1), (0, 0.5, 0)),
        )
        return [
            replace(
                roc, x_label="false positive rate", y_label="true positive rate", y_limits=_UNIT, square=True
            ),
            replace(
                precision,
                markers=[Marker("", even, even, name) for name, even in evens.items()],
                x_label="recall",
                y_label="precision",
                y_limits=_UNIT,
                square=True,
            ),
            replace(
                cost,
                x_label="probability cost of the positive class",
                y_label="normalised cost",
                y_limits=(0, 0.5),
            ),
        ]

    def _of_probabilities(self, drawn: Mapping[str, ModelCurves]) -> list[Chart]:
        share, at = self._share(drawn), DECISION_THRESHOLDS
        reading = "On the diagonal, probabilities mean what they say."
        calibration = self._chart(
            "calibration", "Calibration", drawn, reading, _line("perfect", _UNIT, _UNIT)
        )
        decision = self._chart(
            "decision",
            "Decision curve",
            drawn,
            "A model helps at the thresholds where it is above both trivial rules.",
            _line("always positive", at, share - (1 - share) * at / (1 - at)),
            _line("always negative", _UNIT, (0, 0)),
        )
        return [
            replace(
                calibration,
                x_label="predicted probability",
                y_label="share of positives",
                y_limits=_UNIT,
                square=True,
            ),
            replace(
                decision,
                x_label="threshold probability",
                y_label="net benefit",
                y_limits=(-0.15 * share, 1.1 * share),
            ),
        ]

    @staticmethod
    def _share(drawn: Mapping[str, ModelCurves]) -> float:
        points = next(iter(drawn.values())).hull
        return float(points.tp[-1] / (points.tp[-1] + points.fp[-1]))

    def _residuals(self, chart: str, name: str, rows: Predictions) -> LineChart:
        caption = "True minus predicted. A trend or a funnel means that there is more to learn."
        if len(rows) > _MOST_RESIDUALS:
            caption += f" {_MOST_RESIDUALS} rows are drawn, at random."
            rows = rows.take(
                generator(self._options.seed, "residuals").choice(len(rows), _MOST_RESIDUALS, replace=False)
            )
        said = rows.output("values")
        series = [
            Series(name, said, rows.truth - said, style="points"),
            _line("no error", (said.min(), said.max()), (0, 0)),
        ]
        return LineChart(
            chart, f"Residuals of {name}", series, caption=caption, x_label="predicted", y_label="residual"
        )


def _line(label: str, x: object, y: object) -> Series:
    return Series(label, np.array(x, np.float64), np.array(y, np.float64), style="dashed", reference=True)
