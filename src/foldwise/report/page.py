"""The report: one file that works offline, with the verdict first."""

import math
import platform
import sys
from dataclasses import dataclass
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import Any

from markupsafe import Markup

from foldwise.core.version import VERSION
from foldwise.report.cells import printable
from foldwise.report.destination import check_writable, written
from foldwise.report.figures import svg_of
from foldwise.report.html import ShownTable, rendered
from foldwise.report.palette import Palette
from foldwise.report.views import Chart, Displayable, ThresholdPanel

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "polars", "matplotlib")


@dataclass(frozen=True)
class _Picture:
    chart: Chart
    svg: Markup
    inches: float


def _picture(chart: Chart, palette: Palette, number: int) -> _Picture:
    svg, inches = svg_of(chart, palette, str(number))
    return _Picture(chart, Markup(svg), inches)


def _panel_data(panel: ThresholdPanel, palette: Palette) -> dict[str, Any]:
    def compact(values: Any) -> list[float | None]:
        numbers = [float(value) for value in values]
        return [None if math.isinf(n) else int(n) if n.is_integer() and abs(n) < 1e15 else n for n in numbers]

    models = [
        {
            "name": printable(name),
            "colour": palette.colour(name),
            "thresholds": compact(points.thresholds),
            "tp": compact(points.true_positives),
            "fp": compact(points.false_positives),
        }
        for name, points in panel.models.items()
    ]
    return {
        "fnCost": float(panel.false_negative_cost),
        "fpCost": float(panel.false_positive_cost),
        "models": models,
    }


def _versions() -> str:
    libraries = [f"{name} {metadata.version(name)}" for name in _LIBRARIES]
    return ", ".join([f"foldwise {VERSION}", f"Python {platform.python_version()}", *libraries])


def _script() -> str | None:
    file = getattr(sys.modules.get("__main__"), "__file__", None)
    return Path(file).name if file and "site-packages" not in file and file.endswith(".py") else None


def page_of(result: Displayable, path: str | PathLike[str] | None = None, command: str | None = None) -> str:
    """`command` is the command line that made the result, if one did."""
    if path is not None:
        check_writable(path)
    charts, panel = result.charts(), result.panel()
    palette = Palette.of(result.model_names(), charts)
    page = rendered(
        "page.html",
        result=result,
        colours=palette.colours,
        tables=[ShownTable.of(table) for table in result.tables() if table.rows],
        pictures=[_picture(chart, palette, number) for number, chart in enumerate(charts)],
        panel=panel,
        panel_data=panel and _panel_data(panel, palette),
        command=command,
        script=_script(),
        versions=_versions(),
    )
    return written(page, path)
