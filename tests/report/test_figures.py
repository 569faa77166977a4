import itertools
import math
import warnings
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.text import Text

from foldwise import InputError
from foldwise.core.estimate import Estimate
from foldwise.report.figures import draw, svg_of
from foldwise.report.palette import Palette
from foldwise.report.views import (
    IntervalChart,
    IntervalRow,
    LineChart,
    Marker,
    MatrixChart,
    RankChart,
    Series,
)

X = np.linspace(0, 1, 5)
PLAIN = Palette({})


def every_kind(names):
    ranks = dict(zip(names, np.linspace(1.3, len(names) - 0.3, len(names)), strict=True))
    return [
        IntervalChart(
            "scores", "t", [IntervalRow(n, Estimate(0.5, 0.4, 0.6), n) for n in names], {names[0]: 0.1}
        ),
        LineChart("curves", "t", [Series(n, X, X, X - 0.1, X + 0.1) for n in names], x_label=names[0]),
        MatrixChart("confusion", "t", names, np.eye(len(names)) * 1000 + 3, names[0]),
        RankChart("ranks", "t", ranks, [names[i : i + 3] for i in range(0, len(names), 2)], 1.2),
    ]


def drawn(figure, gid):
    return [line for line in figure.axes[0].lines if line.get_gid() == gid]


@pytest.mark.parametrize(
    "chart", every_kind(["$x$", "_hidden", "<script>", r"$\frac$", "好瓜"]), ids=lambda c: c.name
)
def test_names_stay_text(chart):
    texts = {
        element.text for element in ElementTree.fromstring(svg_of(chart, PLAIN)[0]).findall(".//{*}text")
    }
    assert {"$x$", "_hidden", "<script>", r"$\frac$", "好瓜"} <= texts


@pytest.mark.parametrize("kind", range(4))
@pytest.mark.parametrize("models", [3, 12, 20, 30])
def test_long_names_neither_overlap_nor_leave_the_figure(models, kind):
    names = [f"{n}-Organisation--Model-{'W' * (n * 7 % 30)}-instruct" for n in range(models)]
    figure = draw(every_kind(names)[kind], PLAIN)
    FigureCanvasAgg(figure).draw()
    texts = [text for text in figure.findobj(Text) if text.get_visible() and "-Org" in text.get_text()]
    boxes = [text.get_window_extent().padded(-1) for text in texts]
    assert len(boxes) >= models
    assert all(figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1) for box in boxes)
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_a_model_keeps_its_colour(made):
    result = made(shown_charts=every_kind(["b", "a"]), names=["a", "b"])
    dots = [to_hex(colour) for colour in result.plot().axes[0].collections[0].get_facecolors()]
    assert (
        dots
        == [to_hex(line.get_color()) for line in result.plot("curves").axes[0].lines]
        == ["#d55e00", "#0072b2"]
    )


@pytest.mark.parametrize(("reference", "in_view"), [(0.9, True), (0.5, False), (0.0, True)])
def test_a_distant_baseline_is_named_and_not_drawn(reference, in_view):
    rows = [IntervalRow(name, Estimate(0.97, 0.95, 0.99)) for name in "ab"]
    figure = draw(IntervalChart("s", "t", rows, {"rule": reference}), PLAIN)
    assert (figure.axes[0].get_xlim()[0] < reference) == in_view
    assert figure.legends[0].texts[0].get_text() == ("rule" if in_view else "rule: 0.5000, off the scale")


def test_a_matrix_whose_counts_do_not_fit_gives_percentages():
    axes = draw(MatrixChart("c", "t", list(map(str, range(25))), np.eye(25) * 7500 + 100), PLAIN).axes[0]
    assert {text.get_text() for text in axes.texts} == {"76", "1"} and "%" in axes.get_xlabel()


def test_a_group_that_skips_a_model_is_not_drawn_as_a_bar():
    figure = draw(RankChart("r", "t", {"A": 1.5, "B": 2.0, "C": 2.5}, [["A", "C"]]), PLAIN)
    heights = {text.get_text(): text.get_position()[1] for text in figure.axes[0].texts}
    assert list(drawn(figure, "members")[0].get_ydata()) == [heights["A"], heights["C"]]
    assert not any(len(bar.get_ydata()) for bar in drawn(figure, "group"))


def test_a_group_of_nearly_equal_ranks_is_visible():
    figure = draw(RankChart("r", "t", {"A": 1.2, "B": 2.49, "C": 2.51, "D": 3.8}, [["B", "C"]]), PLAIN)
    (bar,) = drawn(figure, "group")
    assert np.ptp(bar.get_xdata()) * 72 > 6


@pytest.mark.parametrize("seed", range(25))
def test_no_bar_touches_a_model_outside_its_group(seed):
    rng = np.random.default_rng(seed)
    names = [f"m{number}" for number in range(rng.choice([4, 6, 40]))]
    ranks = dict(zip(names, np.sort(rng.uniform(1, len(names), len(names)).round(1)), strict=True))
    group = [name for name in names[1:] if rng.random() < 0.8] or names
    figure = draw(RankChart("r", "t", ranks, [group]), PLAIN)
    axes, touched = figure.axes[0], set()
    heights = {text.get_text(): text.get_position()[1] for text in axes.texts}
    for bar in drawn(figure, "group"):
        if drawn(figure, "members"):
            spans = np.reshape(bar.get_ydata(), (-1, 3))
            touched |= {n for n in names for low, high, _ in spans if low <= heights[n] <= high}
        else:
            stems = [line.get_xdata()[0] for line in axes.lines if len(line.get_xdata()) == 3]
            low, high = bar.get_xdata()
            touched |= {name for name, x in zip(names, stems, strict=True) if low <= x <= high}
    assert touched <= set(group)


def test_more_groups_than_models_become_a_table_of_pairs():
    groups = [[a, b] for a in "ABC" for b in "DEF"]
    figure = draw(RankChart("r", "t", dict(zip("ABCDEF", range(1, 7), strict=True)), groups), PLAIN)
    assert len(drawn(figure, "pairs")[0].get_xdata()) == 18


@pytest.mark.parametrize(
    "chart",
    [
        IntervalChart("a", "t", [IntervalRow("x", Estimate(math.nan)), IntervalRow("y", Estimate(math.inf))]),
        IntervalChart(
            "a",
            "t",
            [IntervalRow("x", Estimate(0.0, -math.inf, math.inf), section="s")],
            {"r": math.nan},
            (-1, 1),
        ),
        IntervalChart("a", "t", []),
        LineChart("a", "t", []),
        LineChart(
            "a", "t", [Series("x", X * 0, X * math.nan)], [Marker("m", math.nan, 1)], log_x=True, log_y=True
        ),
        LineChart("a", "t", [Series("x", X[:1] + 1, X[:1])], log_x=True, y_limits=(0, 0)),
        LineChart(
            "a", "t", [Series("x", X * 4, X, X, X, style="points")], x_ticks=["a long setting" * 3] * 5
        ),
        MatrixChart("a", "t", ["x"], np.zeros((1, 1))),
        RankChart("a", "t", {"x": 1.5, "y": 1.5}, [["x", "y"]], 9.0),
    ],
)
def test_odd_charts_draw_without_a_warning(chart):
    with warnings.catch_warnings(action="error"):
        svg, _ = svg_of(chart, PLAIN)
    assert len(svg) < 150_000 and ElementTree.fromstring(svg).get("viewBox")


@pytest.mark.parametrize(("ending", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_saving_leaves_matplotlibs_settings_alone(made, tmp_path, ending, start):
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        before = dict(matplotlib.rcParams)
        made(shown_charts=every_kind(["a", "$b"])).plot("ranks").savefig(tmp_path / f"a.{ending}")
        assert dict(matplotlib.rcParams) == before
    assert (tmp_path / f"a.{ending}").read_bytes().startswith(start)


@pytest.mark.parametrize("ending", ["png", "pdf"])
def test_chinese_has_glyphs_where_a_font_is_installed(made, tmp_path, ending):
    if not any("CJK" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("no Chinese font is installed")
    with warnings.catch_warnings(action="error"):
        made(shown_charts=every_kind(["好瓜", "坏瓜"])).plot().savefig(tmp_path / f"a.{ending}")
    assert (tmp_path / f"a.{ending}").stat().st_size < 200_000


def test_mistakes(made):
    result = made(shown_charts=every_kind(["a", "b"]))
    with pytest.raises(InputError, match="Did you mean 'curves'"):
        result.plot("curve")
    with pytest.raises(InputError, match="no chart"):
        made().plot()


def test_threads_leave_the_callers_settings_alone(made):
    result = made(shown_charts=every_kind(["a", "b"])[:1])
    with matplotlib.rc_context({"font.size": 17}), ThreadPoolExecutor(4) as pool:
        before = matplotlib.rcParams.copy()
        pages = list(pool.map(lambda _: result.to_html(), range(6)))
        assert matplotlib.rcParams.copy() == before
    assert len(set(pages)) == 1


@pytest.mark.parametrize("reach", [2, 30])
def test_a_diagram_of_sixty_groups_fits_the_page(reach):
    names = [f"classifier {number}" for number in range(62)]
    groups = [[names[a], names[b]] for a in range(60) for b in range(a + 1, 62)[1:reach]]
    figure = draw(RankChart("r", "t", {name: 1 + at for at, name in enumerate(names)}, groups), PLAIN)
    assert figure.get_figwidth() < 7.6
