"""The charts that stored predictions give, whichever verb made them."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from foldwise.core.estimate import Estimate
from foldwise.core.predictions import Output, Predictions
from foldwise.core.seeds import generator
from foldwise.core.threads import thread_map
from foldwise.inference.curves import ModelCurves
from foldwise.inference.options import InferenceOptions
from foldwise.inference.units import Units
from foldwise.metrics.cost import Costs
from foldwise.metrics.counts import matrix_of
from foldwise.metrics.curves import AXIS_LABELS, Curve, has_both_sides
from foldwise.metrics.ranks import binary_contest
from foldwise.metrics.thresholds import Threshold
from foldwise.report import wording
from foldwise.report.views import (
    Chart,
    IntervalChart,
    IntervalRow,
    LineChart,
    Marker,
    MatrixChart,
    OperatingPoints,
    Series,
    ThresholdPanel,
)

AnyChart = TypeVar("AnyChart", bound=Chart)
# More curves than this cannot be told apart, and more bands hide each other.
_MOST_CURVES = 8
_MOST_BANDS = 3
_MOST_MATRICES = 4
_MOST_CLASSES = 30
_MOST_CONFUSIONS = 15
_MOST_RESIDUALS = 800
_ZOOMS = (0.05, 0.1, 0.2, 0.3, 0.5)
_UNIT = (0.0, 1.0)
# The title of each kind of curve, and how to read it.
_CURVES = {
    "roc": ("ROC curve", "Nearer the top left is better."),
    "precision_recall": (
        "Precision and recall",
        "Nearer the top right is better; rings mark the break-even points.",
    ),
    "cost": (
        "Cost curve",
        "The lowest curve wins at each balance of costs; misses matter more to the right.",
    ),
    "calibration": ("Calibration", "On the diagonal, probabilities mean what they say."),
    "decision": ("Decision curve", "A model helps at the thresholds where it is above both trivial rules."),
}


class PredictionCharts:
    """Give the models best first: where there are many, the first ones are drawn.

    `source` says which predictions these are, if they are not all that were scored.
    """

    def __init__(
        self, models: Mapping[str, Predictions], units: Units, options: InferenceOptions, source: str = ""
    ) -> None:
        self._models = models
        self._units = units
        self._options = options
        self._source = source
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

    @property
    def _drawn(self) -> dict[str, ModelCurves]:
        return dict(list(self.curves.items())[:_MOST_CURVES])

    def charts(self) -> list[Chart]:
        charts: list[Chart] = []
        if drawn := self._drawn:
            charts += [self._roc(drawn), self._precision_recall(drawn), self._cost(drawn)]
        if calibrated := {name: curves for name, curves in drawn.items() if curves.has_probabilities}:
            charts += [self._chart("calibration", calibrated), self._chart("decision", calibrated)]
        needs: Output = "labels" if self._first.classes else "values"
        names = [name for name, rows in self._models.items() if rows.has(needs)][:_MOST_MATRICES]
        for name in names:
            rows = self._models[name]
            if needs == "labels":
                chart = _confusions(name, rows) if len(rows.classes) > _MOST_CLASSES else _matrix(name, rows)
            elif rows.truth.dtype.kind == "f":
                chart = _residuals(name, rows, self._options.seed)
            else:
                continue
            if name != names[0]:
                chart = replace(chart, name=f"{chart.name}_{name}")
            charts.append(_captioned(chart, self._scope(names, needs)))
        return charts

    def panel(
        self, costs: Costs | None, thresholds: Mapping[str, str] | None = None
    ) -> ThresholdPanel | None:
        """It opens at `thresholds`, as they are printed; else where the labels were cut, or at the cheapest."""
        first = self._first
        if not self._drawn or first.positive is None:
            return None
        prices = {"tn": 0.0, "fp": 1.0, "fn": 1.0, "tp": 0.0}
        if costs is not None and len(first.classes) == 2:
            prices = costs.by_outcome(first.classes, first.positive)
        labelled = [
            name for name, rows in self._models.items() if rows.has("labels") and rows.has("probabilities")
        ]
        openings = {**dict.fromkeys(labelled if costs is None else (), "0.5"), **(thresholds or {})}
        points = {name: self._operating_points(name, openings.get(name)) for name in self._drawn}
        return ThresholdPanel(
            str(first.classes[first.positive]), points, prices, self._scope(points, "scores")
        )

    def _operating_points(self, name: str, opening: str | None) -> OperatingPoints:
        every = self.curves[name].points
        inner = every.places_of(self.curves[name].thinned.thresholds[1:-1]).tolist()
        texts = {0: "always negative", len(every.tp) - 1: "always positive"}
        for place in inner:
            lowest, below = every.thresholds[place : place + 2].tolist()
            texts[place] = str(Threshold.between(below, lowest))
        start = None
        if opening is not None:
            threshold = float(opening)
            start = int(every.places_of(np.array(self._as_applied(name, threshold))))
            if np.isfinite(threshold):
                texts[start] = opening
        places = sorted(texts)
        return OperatingPoints(
            [texts[place] for place in places],
            every.tp[places].tolist(),
            every.fp[places].tolist(),
            None if start is None else places.index(start),
        )

    def _as_applied(self, name: str, threshold: float) -> float:
        """Scores of 32 bits were cut at a threshold of as many, which may be a little lower."""
        rows = self._models[name]
        rounded = float(np.float32(threshold))
        if rows.has("labels") and rounded in binary_contest(rows).scores[rows.labels == rows.positive]:
            return min(rounded, threshold)
        return threshold

    def _scope(self, shown: Collection[str], needs: str) -> str:
        """Which predictions are shown, and which models if any are left out."""
        if len(shown) == len(self._models):
            return self._source
        return f"Shown for {len(shown)} of {len(self._models):,} models: the best that have {needs}. {self._source}"

    def _chart(self, kind: str, drawn: Mapping[str, ModelCurves]) -> LineChart:
        series = []
        for place, (name, curves) in enumerate(drawn.items()):
            curve = curves.curve(kind, band=place < _MOST_BANDS)
            series.append(_series(name, curve))
        for label, (x, y) in curve.references().items():
            series.append(
                Series(label, np.array(x, float), np.array(y, float), style="dashed", reference=True)
            )
        title, reading = _CURVES[kind]
        bands = f"Bands are pointwise {wording.percent(self._options.confidence)} intervals"
        bands += f", for the first {_MOST_BANDS} models." if len(drawn) > _MOST_BANDS else "."
        scope = self._scope(drawn, "probabilities" if kind in ("calibration", "decision") else "scores")
        x_label, y_label = AXIS_LABELS[kind]
        return LineChart(
            kind,
            title,
            series,
            x_limits=_UNIT,
            y_limits=curve.y_limits(),
            square=curve.y_limits() == _UNIT,
            caption=f"{reading} {bands} {scope}".strip(),
            x_label=x_label,
            y_label=y_label,
        )

    def _roc(self, drawn: Mapping[str, ModelCurves]) -> LineChart:
        chart = self._chart("roc", drawn)
        curves = chart.series[: len(drawn)]
        equal_error_rate = max(np.interp(1, curve.x + curve.y, curve.x) for curve in curves)
        side = _zoom(equal_error_rate)
        return _zoomed(chart, (0, side), (1 - side, 1)) if side < 1 else chart

    def _precision_recall(self, drawn: Mapping[str, ModelCurves]) -> LineChart:
        markers = [Marker("", curves.break_even, curves.break_even, name) for name, curves in drawn.items()]
        chart = replace(self._chart("precision_recall", drawn), markers=markers)
        side = _zoom(1 - min(marker.x for marker in markers))
        return _zoomed(chart, (1 - side, 1), (1 - side, 1)) if side < 1 else chart

    def _cost(self, drawn: Mapping[str, ModelCurves]) -> LineChart:
        chart = self._chart("cost", drawn)
        highest = max(curve.y.max() for curve in chart.series[: len(drawn)])
        name, curves = next(iter(drawn.items()))
        lines = Series("", *curves.thinned.cost_lines(), style="faint", model=name)
        chart = replace(chart, series=[*chart.series, lines], y_limits=(0, min(2 * highest, 0.5) or 0.5))
        return _captioned(chart, f"Thin lines are thresholds of {name}; its curve is their lower envelope.")


def _captioned(chart: AnyChart, sentence: str) -> AnyChart:
    return replace(chart, caption=f"{chart.caption} {sentence}".strip())


def _series(name: str, curve: Curve) -> Series:
    series = Series(name, curve.x, curve.y, curve.low, curve.high)
    if curve.kind == "precision_recall":  # Within the top group of tied scores, precision is level.
        y, low, high = (v if v is None else np.append(v[0], v) for v in (curve.y, curve.low, curve.high))
        return Series(name, np.append(0, curve.x), np.asarray(y), low, high)
    return replace(series, style="line+points") if curve.kind == "calibration" else series


def _zoom(distance: float) -> float:
    """The side of a corner that amply holds curves which pass it at this distance, or 1 for the whole square."""
    return next((side for side in _ZOOMS if side >= 4 * distance), 1.0)


def _zoomed(chart: LineChart, x_limits: tuple[float, float], y_limits: tuple[float, float]) -> LineChart:
    series = [each for each in chart.series if not each.reference]
    chart = replace(chart, series=series, x_limits=x_limits, y_limits=y_limits)
    return _captioned(chart, "The axes are zoomed to the corner.")


def _matrix(name: str, rows: Predictions) -> Chart:
    return MatrixChart(
        "confusion",
        f"Confusion matrix of {name}",
        [str(label) for label in rows.classes],
        matrix_of(rows),
        name,
        caption="Shares are of the true class.",
        x_label="predicted",
        y_label="true",
    )


def _confusions(name: str, rows: Predictions) -> Chart:
    """The largest cells off the diagonal, of a matrix that may be too large to make."""
    classes = rows.classes
    wrong = rows.take(rows.truth != rows.output("labels"))
    cells, cell_of_row = np.unique(
        wrong.truth.astype(np.int64) * len(classes) + wrong.output("labels"), return_inverse=True
    )
    counts = np.bincount(cell_of_row, wrong.weights)
    largest = np.argsort(-counts, kind="stable")[:_MOST_CONFUSIONS]
    shown = []
    for place in largest:
        true, predicted = divmod(cells[place], len(classes))
        shown.append(
            IntervalRow(f"{classes[true]} → {classes[predicted]}", Estimate(float(counts[place])), name)
        )
    caption = f"True → predicted. {len(classes):,} classes are too many for a matrix; "
    if len(cells):
        caption += f"these are {counts[largest].sum() / counts.sum():.0%} of the errors."
    else:
        caption += "there are no errors."
    x_label = "rows" if rows.weights is None else "weight of the rows"
    return IntervalChart(
        "confusion", f"Largest confusions of {name}", shown, {"none": 0.0}, caption=caption, x_label=x_label
    )


def _residuals(name: str, rows: Predictions, seed: int) -> Chart:
    caption = "True minus predicted. A trend or a funnel means that there is more to learn."
    if len(rows) > _MOST_RESIDUALS:
        caption += f" {_MOST_RESIDUALS} rows are drawn, at random."
        rows = rows.take(generator(seed, "residuals").choice(len(rows), _MOST_RESIDUALS, replace=False))
    said = rows.output("values")
    series = [
        Series(name, said, rows.truth - said, style="points"),
        Series("no error", np.array([said.min(), said.max()]), np.zeros(2), style="dashed", reference=True),
    ]
    return LineChart(
        "residuals", f"Residuals of {name}", series, caption=caption, x_label="predicted", y_label="residual"
    )
