"""Reports in a real browser."""

import re
import shutil
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import foldwise as fw
from foldwise.core.estimate import Estimate
from foldwise.report.views import IntervalChart, IntervalRow, OperatingPoints, TableView, ThresholdPanel

RNG = np.random.default_rng(0)
TRUTH = RNG.random(900) < 0.3
SCORES = {
    name: 1 / (1 + np.exp(1 - gap * TRUTH - RNG.normal(size=900))) for name, gap in (("good", 2), ("fair", 1))
}
ROWS = pl.DataFrame({"好瓜": np.where(TRUTH, "是", "否"), **SCORES, "部位": RNG.choice(["根", "叶"], 900)})
LEARN = "rows.csv --target 好瓜 --jobs 1"
COMMANDS = {
    "compare": "compare rows.csv --truth 好瓜 --models good,fair --by 部位 --cost fn=5,fp=1 --baseline fair --margin 0.02",
    "select": f"select {LEARN} --learners logistic,naive_bayes --splits 1x3",
    "diagnose": f"diagnose {LEARN} --learner naive_bayes",
    "rank": "rank scores.csv --better higher",
    "cluster": "cluster rows.csv --learners kmeans --clusters 2,3 --splits 1x3 --jobs 1",
    "reduce": "reduce scores.csv --splits 1x3 --jobs 1",
    "density": "density rows.csv --splits 1x3 --jobs 1",
    "topics": "topics texts.csv --text text --topics 1,2 --splits 1x3 --jobs 1",
    "online": "online rows.csv --target 好瓜 --learners sgd",
    "active": f"active {LEARN} --learner naive_bayes --splits 1x3",
    "semisupervised": f"semisupervised {LEARN} --learners self_training --splits 1x3",
    "plan": "plan --rate 0.8 --width 0.05",
}


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, path, **options):
    """The page, which must log no error and ask for nothing."""
    trouble = []
    with browser.new_context(offline=True, **options) as context:
        page = context.new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("request", lambda request: request.url != path.as_uri() and trouble.append(request.url))
        page.goto(path.as_uri())
        yield page
    assert trouble == []


SMALLEST_POINTS = """Math.min(...[...document.querySelectorAll('main *')]
    .filter(e => e.checkVisibility() && [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim()))
    .map(e => .75 * parseFloat(getComputedStyle(e).fontSize)
        * (e.getScreenCTM ? e.ownerSVGElement.getScreenCTM().a : 1)))"""
OVERFLOWING = (
    "[...document.querySelectorAll('.scroll')].filter(e => e.scrollWidth > e.clientWidth + 1).length"
)


def assert_legible(page):
    """Nothing leaves a laptop's screen or an A4 sheet, and nothing prints under 8 points."""
    for media, width in (("screen", 1100), ("print", 688)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(OVERFLOWING) == 0
    assert 8 <= page.evaluate(SMALLEST_POINTS) < 9


@pytest.mark.parametrize("verb", COMMANDS)
def test_a_report_of_each_verb(browser, cli, tmp_path, monkeypatch, verb):
    monkeypatch.chdir(tmp_path)
    ROWS.head(120).write_csv("rows.csv")
    scores = {f"a-long-name-of-algorithm-{n}": RNG.normal(n / 9, size=15) for n in range(20)}
    pl.DataFrame({"dataset": [f"d{n}" for n in range(15)], **scores}).write_csv("scores.csv")
    texts = [" ".join(RNG.choice(["sweet", "green", "round", "stalk", "seed"], 8)) for _ in range(30)]
    pl.DataFrame({"text": texts}).write_csv("texts.csv")
    run = cli(*COMMANDS[verb].split(), "--json", "--report", "r.html")
    assert run.status == 0, run.err
    with opened(browser, tmp_path / "r.html") as page:
        assert page.inner_text("#verdict").split() == run.json()["verdict"].split()
        assert (
            page.inner_text("#command").replace("'", "")
            == f"foldwise {COMMANDS[verb]} --json --report r.html"
        )
        assert f"foldwise {fw.__version__}" in page.inner_text("#method")
        tops = [
            page.locator(part).first.bounding_box()["y"] for part in ("#verdict", ".chart svg", "#method")
        ]
        assert tops == sorted(tops)
        ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
        assert len(ids) == len(set(ids))
        for media, width in (("screen", 360), ("print", 688)):
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert_legible(page)
        if verb == "compare":
            assert {"是", "否"} <= set(page.locator("[data-chart=confusion] text").all_text_contents())


def threshold_shown(card):
    return card.locator("[data-show=threshold]").inner_text()


def card_numbers(card):
    fields = ("tp", "fp", "fn", "tn", "precision", "recall", "cost")
    texts = {field: card.locator(f"[data-show={field}]").inner_text() for field in fields}
    return {field: float(text.replace(",", "")) for field, text in texts.items()}


@pytest.mark.parametrize("weighted", [False, True])
def test_the_panel_agrees_with_the_library(browser, tmp_path, weighted):
    weights = RNG.integers(1, 9, len(TRUTH)) / 2 if weighted else np.ones(len(TRUTH))
    fw.compare(TRUTH, SCORES, weights=weights if weighted else None, resamples=50).to_html(
        tmp_path / "r.html"
    )

    def expected(score, threshold, miss, alarm):
        flagged = score >= threshold
        tp, fp, fn, tn = (
            weights[(flagged == f) & (t == TRUTH)].sum() for f, t in ((1, 1), (1, 0), (0, 1), (0, 0))
        )
        shares = {m: getattr(fw.metrics, m)(TRUTH, flagged, weights=weights) for m in ("precision", "recall")}
        return {
            "tp": tp,
            "fp": fp,
            "fn": fn,
            "tn": tn,
            **shares,
            "cost": (miss * fn + alarm * fp) / weights.sum(),
        }

    with opened(browser, tmp_path / "r.html") as page:
        for step in (15, 12, 20):
            page.fill("#ratio", str(step))
            costs = [float(page.inner_text(part)) for part in ("#fn-cost", "#fp-cost")]
            assert costs == {15: [1, 1], 12: [1, 3], 20: [5, 1]}[step]
            for card in page.locator(".model").all():
                score = SCORES[card.locator("h3").inner_text()]
                flagged = score >= score[:, None]
                least = ((costs[0] * (TRUTH & ~flagged) + costs[1] * (~TRUTH & flagged)) @ weights).min()
                assert card_numbers(card)["cost"] == pytest.approx(least / weights.sum(), rel=1e-3)
                for position in (1, 77, 300):
                    card.locator("input").fill(str(position))
                    wanted = expected(score, float(threshold_shown(card)), *costs)
                    assert card_numbers(card) == pytest.approx(wanted, rel=6e-4, abs=6e-5)
        card.locator("input").press("End")
        assert card.locator("[data-show=precision]").inner_text() == "undefined"


def test_hostile_names_stay_text_and_the_page_reads_without_scripts(browser, made, tmp_path):
    name = "</script><script>console.log(1)</script><!--<img src=x>\"' {{7*7}}"
    points = OperatingPoints([name, name], [0, 1], [0, 2])
    costs = {"fn": 1, "fp": 1, "tp": 0, "tn": 0}
    chart = IntervalChart(name, name, [IntervalRow("<script>", Estimate(1.0))], caption=name)
    table = TableView(name, [name], [[name]], name)
    made([table], [chart], [name], name, ThresholdPanel(name, {name: points}, costs)).to_html(
        tmp_path / "r.html"
    )
    with opened(browser, tmp_path / "r.html") as page:
        for part in ("h1", "#verdict", ".table td", ".table th", ".chart h3", ".model h3", "#method dt"):
            assert page.locator(part).first.inner_text() == name
        assert page.locator("script").count() == 1
    with opened(browser, tmp_path / "r.html", java_script_enabled=False) as page:
        assert page.is_visible(".chart svg") and page.is_visible(".table") and not page.is_visible("#panel")
        assert "need JavaScript" in page.inner_text("noscript p")


def test_the_panel_shows_the_costs_as_given_and_the_threshold_of_the_table(browser, tmp_path):
    result = fw.compare(TRUTH, SCORES, cost="fn=5,fp=1,tp=1", resamples=50)
    result.to_html(tmp_path / "r.html")
    with opened(browser, tmp_path / "r.html") as page:
        assert re.findall(r"\d+", page.inner_text("#costs")) == ["5", "1", "1", "0"]
        assert page.inner_text("#always-positive") == "1"
        assert page.get_by_role("slider", name="Ratio of the costs").count() == 1
        for card, name in zip(page.locator(".model").all(), SCORES, strict=True):
            assert card.get_by_role("slider", name=f"Threshold of {name}").count() == 1
            assert threshold_shown(card) == str(result.thresholds[name])
            flagged = SCORES[name] >= float(threshold_shown(card))
            cost = fw.metrics.cost_error(TRUTH, flagged, cost="fn=5,fp=1,tp=1")
            assert card_numbers(card)["cost"] == pytest.approx(cost, rel=1e-3)
        # Moving the costs away and back finds the same thresholds.
        given = page.input_value("#ratio")
        page.fill("#ratio", "0")
        page.fill("#ratio", given)
        assert threshold_shown(card) == str(result.thresholds[name])


def test_the_decision_and_its_settings_come_first_and_the_method_last(browser, tmp_path):
    by = {"ward": [f"ward {row % 12 + 1}" for row in range(900)]}
    result = fw.compare(
        TRUTH, SCORES, metric="f1", threshold=0.3, groups=np.arange(900) // 3, by=by, resamples=50
    )
    result.to_html(tmp_path / "r.html")
    with opened(browser, tmp_path / "r.html") as page:
        assert all(words in page.inner_text("header") for words in ("threshold 0.3", "300 groups"))
        assert "as given" not in page.inner_text("header")
        assert all(words in page.inner_text("#method") for words in ("as given", "by 'ward'"))
        assert [threshold_shown(card) for card in page.locator(".model").all()] == ["0.3", "0.3"]
        wards = re.findall(r"ward (\d+)", page.text_content("[data-chart=subgroups] svg"))
        assert wards == [str(number) for number in range(1, 13)]
        assert_legible(page)


def long_names():
    names = [f"organisation/Model-3.1-70B-Instruct_finetuned_lr0.0003_epochs12_seed{n}" for n in range(3)]
    scores = {name: SCORES["good"] ** (1 + n) for n, name in enumerate(names)}
    return fw.compare(TRUTH, scores, by=np.arange(900) % 20, resamples=50)


def forty_ranked():
    rng = np.random.default_rng(0)
    scores = {f"algorithm-{n}": rng.normal(-n / 10, size=20) for n in range(40)}
    return fw.rank({"dataset": [f"d{n}" for n in range(20)], **scores}, "higher")


def thirty_long_classes():
    classes = np.array(
        [f"Malignant neoplasm of an unspecified part of the lung, type {n}" for n in range(30)]
    )
    truth = np.arange(6000) % 30
    return fw.compare(
        classes[truth], {"model": classes[np.where(np.arange(6000) % 7, truth, 0)]}, resamples=50
    )


@pytest.mark.parametrize("make", [long_names, forty_ranked, thirty_long_classes])
def test_large_results_stay_legible(browser, tmp_path, make):
    result = make()
    result.to_html(tmp_path / "r.html")
    with opened(browser, tmp_path / "r.html") as page:
        assert_legible(page)
        headings = set(page.locator(".table th").all_text_contents())
        assert headings == {heading for table in result.tables() for heading in table.columns}
