"""What all charts share: the figure, its style, and text that is measured and never interpreted."""

import io
import textwrap
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator

from foldwise.report.cells import printable, width_of
from foldwise.report.palette import FAINT, GREY, INK

# In inches and points. At this width a chart fills one column of a paper, and two print side by side.
WIDTH = 3.6
FONT_SIZE = 8.5
LINE_HEIGHT = 1.25 * FONT_SIZE / 72
_CJK_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC", "PingFang SC", "Hiragino Sans GB",
    "Microsoft YaHei", "SimHei", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei", "Arial Unicode MS",
)  # fmt: skip
# The settings are global, so a second thread would save the first one's style and restore it as the user's.
_settings_lock = threading.RLock()


@cache
def _families() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *[name for name in _CJK_FONTS if name in installed][:1], "sans-serif"]


@contextmanager
def styled(**more: Any) -> Iterator[None]:
    """Matplotlib's settings while a chart is built or saved; the user's own are back afterwards."""
    style = {
        "font.family": _families(),
        "font.size": FONT_SIZE,
        "text.parse_math": False,
        "text.usetex": False,
        "text.color": INK,
        "figure.facecolor": "white",
        "axes.facecolor": "white",
        "axes.edgecolor": GREY,
        "axes.labelcolor": INK,
        "axes.labelsize": FONT_SIZE,
        "axes.linewidth": 0.6,
        "axes.axisbelow": True,
        "axes.grid": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": FAINT,
        "grid.linewidth": 0.6,
        "legend.fontsize": FONT_SIZE,
        "savefig.dpi": 200,
        "svg.fonttype": "none",
        "svg.hashsalt": "foldwise",
    }
    ticks = {"color": GREY, "labelcolor": INK, "labelsize": FONT_SIZE, "major.size": 2.5, "major.width": 0.6}
    style |= {f"{axis}tick.{name}": value for axis in "xy" for name, value in ticks.items()}
    settings: Any = style | more
    with _settings_lock, matplotlib.rc_context(settings):
        yield


class ChartFigure(Figure):
    """A figure that keeps its style when it is saved, and shows itself in a notebook without pyplot."""

    salt = "foldwise"

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        # Journals ask for TrueType, but Chinese fonts are often OpenType, which Matplotlib embeds well only as Type 3.
        texts = "".join(text.get_text() for text in self.findobj(Text))
        fonts = 3 if any(width_of(character) > 1 for character in set(texts)) else 42
        with styled(**{"svg.hashsalt": self.salt, "pdf.fonttype": fonts}):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=130)
        return picture.getvalue()


def new_figure(width: float, height: float) -> ChartFigure:
    return ChartFigure(figsize=(width, height), layout="constrained")


def fitted(text: str, cells: int = 44, lines: int = 4) -> str:
    """A user's text on lines of at most so many character cells. What is too long loses its middle."""
    text = printable(text)
    if width_of(text) <= cells:
        return text
    width = max(cells * len(text) // width_of(text), 2)
    while len(wrapped := textwrap.wrap(text, width, break_on_hyphens=False)) > lines:
        kept = min(len(text) - 2, width * lines - 1) // 2
        text = f"{text[:kept]}…{text[-kept:]}"
    return "\n".join(wrapped)


@cache
def _advance(character: str) -> float:
    """A character's width in ems."""
    font = font_manager.get_font(font_manager.findfont("DejaVu Sans"))
    if not font.get_char_index(ord(character)):
        return 1.0
    font.set_size(100, 72)
    return font.load_char(ord(character)).linearHoriAdvance / 65536 / 100


def inches(texts: Iterable[str]) -> float:
    """The width of the widest line of these texts."""
    lines = [line for text in texts for line in text.split("\n")]
    return max((sum(map(_advance, line)) for line in lines), default=0) * FONT_SIZE / 72


def height_of(texts: Iterable[str]) -> float:
    """The height of the tallest of these texts, in inches."""
    return LINE_HEIGHT * max((text.count("\n") + 1 for text in texts), default=1)


def tick_text(value: float, _position: int | None = None) -> str:
    text = f"{value:,.10g}" if value == 0 or 1e-4 <= abs(value) < 1e9 else f"{value:.6g}"
    return "0" if text == "-0" else text.replace("-", "−")


def number_ticks(axis: Axis, most: int = 6, *, whole: bool = False) -> None:
    """Round ticks that are written out in full, without an offset or a power to look for."""

    def text(value: float, _position: int | None) -> str:
        low, high = axis.get_view_interval()
        return tick_text(0 if abs(value) < 1e-9 * abs(high - low) else value)

    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole))
    axis.set_major_formatter(FuncFormatter(text))


def label_axes(axes: Axes, x_label: str, y_label: str = "", width: float = WIDTH) -> None:
    """`width` is the room for the x label, in inches."""
    axes.set_xlabel(fitted(x_label, int(width * 13)))
    axes.set_ylabel(fitted(y_label, 34))


def add_legend(figure: Figure, entries: Sequence[tuple[Artist, str]]) -> None:
    """Below the axes, where it covers nothing; the figure grows to hold it."""
    if not entries:
        return
    width, height = figure.get_size_inches()
    labels = [fitted(label, 46) for _, label in entries]
    width = max(width, inches(labels) + 0.6)
    columns = max(1, min(len(labels), int((width - 0.1) / (inches(labels) + 0.45))))
    rows = -(-len(labels) // columns)
    tallest = sum(sorted(height_of([label]) for label in labels)[-rows:])
    figure.set_size_inches(width, height + 0.12 + tallest + rows * 0.025)
    legend = figure.legend(
        [handle for handle, _ in entries],
        labels,
        loc="outside lower center",
        ncols=-(-len(labels) // rows),
        frameon=False,
        handlelength=1.8,
        handletextpad=0.5,
        columnspacing=1.3,
        labelspacing=0.4,
    )
    legend.set_gid("legend")
