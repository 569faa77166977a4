"""What the charts and the panel of stored predictions hold, and curves that draw themselves."""

from collections import Counter

import numpy as np
import pytest
from matplotlib.figure import Figure

import foldwise as fw

RNG = np.random.default_rng(0)
TRUTH = RNG.random(1500) < 0.3
ODDS = 3 * TRUTH - 1.5 + RNG.normal(size=1500)
PROBABILITIES = 1 / (1 + np.exp(-ODDS))
SCORES = {
    "neighbours": RNG.binomial(15, PROBABILITIES) / 15,
    "saturated": 1 / (1 + np.exp(-25 * ODDS)),
    "single precision": PROBABILITIES.round(1).astype(np.float32),
    "large": 1e9 + ODDS,
}


def chart_of(result, name):
    return next(chart for chart in result.charts() if chart.name == name)


def counts(flagged):
    return (flagged & TRUTH).sum(), (flagged & ~TRUTH).sum()


@pytest.mark.parametrize("name", SCORES)
def test_every_threshold_of_the_panel_flags_the_rows_that_it_counts(name):
    points = fw.compare(TRUTH, {name: SCORES[name]}, metric="roc_auc").panel().models[name]
    assert (points.thresholds[0], points.thresholds[-1]) == ("always negative", "always positive")
    for text, *shown in list(
        zip(points.thresholds, points.true_positives, points.false_positives, strict=True)
    )[1:-1]:
        assert counts(SCORES[name] >= float(text)) == tuple(shown)


@pytest.mark.parametrize("name", SCORES)
def test_terminal_json_and_panel_give_one_threshold(name):
    result = fw.compare(TRUTH, {name: SCORES[name]}, cost="fn=1,fp=20", resamples=50)
    points = result.panel().models[name]
    text = points.thresholds[points.start]
    assert text in str(result) and text in result.to_csv(table="Thresholds")
    exported = result.to_dict()["thresholds"][name]["threshold"]
    assert counts(SCORES[name] >= float(text)) == counts(SCORES[name] >= exported)
    assert counts(SCORES[name] >= exported) == (
        points.true_positives[points.start],
        points.false_positives[points.start],
    )


@pytest.mark.parametrize(
    ("given", "shown"), [(0.7, "0.7"), ({"a": 0.3, "b": 0.9}, "0.3"), (None, "0.5"), (7, "7")]
)
def test_the_panel_opens_at_the_threshold_behind_the_scores(given, shown):
    models = {"a": SCORES["single precision"], "b": PROBABILITIES}
    result = fw.compare(TRUTH, models, metric="accuracy", threshold=given)
    points, matrix = result.panel().models["a"], result.confusion_matrix("a")
    assert points.thresholds[points.start] == shown
    assert (points.true_positives[points.start], points.false_positives[points.start]) == (
        matrix.tp,
        matrix.fp,
    )


def test_select_gives_its_costs_and_thresholds_in_full_and_says_which_repeat_is_drawn():
    result = fw.select(
        ODDS[:200, None], TRUTH[:200], ["naive_bayes"], cost="fn=5,fp=1,tp=1", splits="2x3", jobs=1
    )
    assert "costs fn=5,fp=1,tp=1" in result.summary()
    assert result.panel().costs == {"fn": 5, "fp": 1, "tp": 1, "tn": 0}
    assert all("first repeat" in view.caption for view in (result.panel(), chart_of(result, "confusion")))
    assert float(result.tables()[-1].rows[0][-1]) in result.to_dict()["tuning"]["naive_bayes"]["thresholds"]


def test_models_that_are_left_out_are_counted():
    models = {f"m{n}": PROBABILITIES[:200] ** (1 + n / 9) for n in range(30)}
    result = fw.compare(TRUTH[:200], models, metric="accuracy", resamples=50)
    assert "8 of 30 models" in chart_of(result, "roc").caption and "8 of 30 models" in result.panel().caption
    assert "4 of 30 models" in chart_of(result, "confusion").caption


def test_many_classes_show_their_largest_confusions():
    rng = np.random.default_rng(0)
    truth = rng.integers(50, size=3000)
    said = np.where(rng.random(3000) < 0.7, truth, (truth + rng.geometric(0.5, 3000)) % 50)
    errors = Counter(f"{a} → {b}" for a, b in zip(truth, said, strict=True) if a != b)
    shown = {
        row.label: row.estimate.value for row in chart_of(fw.compare(truth, {"m": said}), "confusion").rows
    }
    assert list(shown.values()) == [count for _, count in errors.most_common(15)]
    assert shown.items() <= errors.items()
    assert "no errors" in fw.compare(truth, {"m": truth}).to_html()


@pytest.mark.parametrize(("gap", "side"), [(1, 1), (3.3, 0.2), (5, 0.05)])
def test_axes_zoom_to_the_corner_that_strong_models_pass(gap, side):
    # Two normal classes this far apart have an equal error rate of 0.31, 0.049 and 0.006.
    truth = np.arange(20_000) % 2
    scores = gap * truth + 0.98 * np.random.default_rng(0).normal(size=20_000)
    result = fw.compare(truth, {"m": scores}, resamples=50)
    roc = chart_of(result, "roc")
    assert (roc.x_limits, roc.y_limits) == ((0, side), (1 - side, 1))
    assert ("zoomed" in roc.caption) == (side < 1)
    assert chart_of(result, "precision_recall").x_limits == (1 - side, 1)


def lower_envelope(y, x):
    starts, ends, _ = np.reshape(y, (-1, 3)).T
    return (starts + np.outer(x, ends - starts)).min(axis=1)


@pytest.mark.parametrize("rows", [12, 1500])
def test_a_cost_curve_is_the_envelope_of_its_lines(rows):
    truth, scores = TRUTH[:rows], ODDS[:rows] % 3
    curve = fw.metrics.cost_curve(truth, scores)
    envelope, lines, _ = curve.plot(Figure().add_subplot()).lines
    assert lower_envelope(lines.get_ydata(), curve.x) == pytest.approx(envelope.get_ydata())
    if rows == 12:
        assert len(lines.get_ydata()) == 3 * 13
    envelope, _, lines = chart_of(fw.compare(truth, {"m": scores}, resamples=50), "cost").series
    assert lower_envelope(lines.y, envelope.x) == pytest.approx(envelope.y)


@pytest.mark.parametrize("kind", ["roc", "pr", "cost", "calibration", "decision"])
def test_curves_draw_themselves_on_shared_axes(kind):
    axes = Figure().add_subplot()
    for name in ("neighbours", "saturated"):
        curve = getattr(fw.metrics, f"{kind}_curve")(TRUTH, SCORES[name])
        assert curve.plot(axes, label=name) is axes
    labels = [text.get_text() for text in axes.get_legend().texts]
    assert sorted(labels) == sorted(["neighbours", "saturated", *curve.references()])
    drawn = next(line for line in axes.lines if line.get_label() == "saturated")
    assert np.array_equal(drawn.get_xydata(), np.column_stack([curve.x, curve.y]))


def test_the_curve_of_a_result_draws_its_band():
    curve = fw.compare(TRUTH, {"m": ODDS}, resamples=50).curve("roc")
    assert len(curve.plot(Figure().add_subplot()).collections) == 1
    assert set(curve.to_dict()) == {"x", "y", "thresholds", "low", "high"}


def test_long_names_that_differ_only_at_the_end_stay_apart():
    names = [f"{'a long name ' * 8}{seed}" for seed in range(3)]
    result = fw.compare(TRUTH, dict(zip(names, (ODDS, -ODDS, ODDS % 1), strict=True)))
    assert list(result.panel().models) == [names[0], names[2], names[1]]
