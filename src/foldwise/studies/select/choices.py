"""What tuning chose in the outer folds, as a table, charts and notes."""

import math
from collections import Counter
from typing import Any

import numpy as np

from foldwise.core.errors import counted
from foldwise.core.estimate import plain
from foldwise.core.notes import subjects_by_remark
from foldwise.experiment.fits import Fits
from foldwise.learners.learner import Setting, describe, short_name
from foldwise.report.views import Cell, LineChart, Marker, Series, TableView
from foldwise.studies.curves import all_numbers

_MOST_LINES = 8


class Choices:
    """One learner's choices over the outer splits."""

    def __init__(self, name: str, settings: list[Setting], fits: Fits, splits: int) -> None:
        self.name = name
        self.settings = settings
        self.splits = splits
        self._made = list(fits.choices.values())
        places = [choice["setting"] for choice in self._made]
        self.counts = Counter(places + [0] * (splits - len(places)))
        self.thresholds = [choice["threshold"] for choice in self._made if choice["threshold"] is not None]

    @property
    def tuned(self) -> bool:
        return len(self.settings) > 1 or bool(self.thresholds)

    @property
    def threshold(self) -> float | None:
        """A middle one of the thresholds."""
        return sorted(self.thresholds)[len(self.thresholds) // 2] if self.thresholds else None

    def inner_scores(self) -> list[float]:
        """Each setting's mean over the searches in which it had a score."""
        table = np.array([choice["inner"] for choice in self._made if choice["inner"]], dtype=np.float64)
        table = table.reshape(-1, len(self.settings))
        with np.errstate(invalid="ignore"):
            return (np.nansum(table, axis=0) / np.isfinite(table).sum(axis=0)).tolist()

    def to_dict(self) -> dict[str, Any]:
        scores = self.inner_scores()
        tried = [
            {"setting": s, "chosen": self.counts[p], "inner_score": scores[p]}
            for p, s in enumerate(self.settings)
        ]
        return plain({"settings": tried} | ({"thresholds": self.thresholds} if self.thresholds else {}))

    def notes(self) -> list[str]:
        remarks = subjects_by_remark(
            (text, kind) for choice in self._made for kind, text in choice["remarks"].items()
        )
        return [
            f"{self.name}, in {len(texts):,} of {counted(self.splits, 'split')}: {texts[0].rstrip('.:')}."
            for texts in remarks.values()
        ]

    def chart(self, metric: str, better: str | None) -> LineChart | None:
        """The inner score along the parameter with the most values; a line for each value of the others."""
        scores = np.array(self.inner_scores())
        if np.isfinite(scores).sum() < 2:
            return None
        names = dict.fromkeys(name for setting in self.settings for name in setting)
        along = max(names, key=lambda name: len({str(setting.get(name)) for setting in self.settings}))
        values = [setting.get(along) for setting in self.settings]
        numeric = all_numbers(values)
        ticks = [] if numeric else list(dict.fromkeys(map(str, values)))
        x = np.array(values if numeric else [ticks.index(str(value)) for value in values], dtype=np.float64)
        lines: dict[str, list[int]] = {}
        for place in np.argsort(x, kind="stable").tolist():
            others = describe({name: value for name, value in self.settings[place].items() if name != along})
            lines.setdefault(others or self.name, []).append(place)
        series = [
            Series(label, x[places], scores[places], style="line+points", model=self.name)
            for label, places in lines.items()
        ]
        usual = self.counts.most_common(1)[0][0]
        return LineChart(
            f"tuning_{self.name}",
            f"Tuning {self.name}",
            series if len(series) <= _MOST_LINES else [Series(self.name, x, scores, style="points")],
            [] if math.isnan(scores[usual]) else [Marker("chosen most", x[usual], scores[usual], self.name)],
            log_x=bool(numeric and x.min() > 0 and x.max() > 30 * x.min()),
            x_ticks=ticks,
            caption="Scores on the inner folds, which guide the choice and are not the learner's score.",
            x_label=short_name(along),
            y_label=f"{metric} ({better} is better)" if better else metric,
        )


def choice_table(tuned: list[Choices]) -> TableView:
    columns = ["model", "settings", "chosen most", "splits"]
    if any(choices.thresholds for choices in tuned):
        columns.append("median threshold")
    rows: list[list[Cell]] = []
    for choices in tuned:
        place, count = choices.counts.most_common(1)[0]
        usual = describe(choices.settings[place]) or None
        row: list[Cell] = [
            choices.name,
            len(choices.settings),
            usual,
            f"{count} of {choices.splits}",
            # In full, since a rounded threshold flags other rows.
            None if choices.threshold is None else str(choices.threshold),
        ]
        rows.append(row[: len(columns)])
    return TableView(
        "Tuning",
        columns,
        rows,
        caption="Each split chose from its own training rows.",
        brief=False,
    )
