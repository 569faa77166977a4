"""The manual's examples print what it shows, its links lead somewhere, and its tables match the code."""

import os
import re
import shlex
from pathlib import Path

import pytest

from foldwise.cli.app import build_app
from foldwise.core import limits
from foldwise.metrics import METRICS
from tests.transcripts import WIDTH, reads_alike, with_output

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = build_app().commands


def blocks(page, language):
    return re.findall(rf"^```(?:{language})\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.stem
    )


def commands_in(page):
    lines = "".join(blocks(page, "console|sh")).replace("\\\n", " ").splitlines()
    words = (
        shlex.split(re.split(r" [|>] ", line.removeprefix("$ "))[0], comments=True)[1:]
        for line in lines
        if line.startswith(("$ foldwise ", "foldwise "))
    )
    return [arguments for arguments in words if arguments[0] in COMMANDS]


@pages_with("python|console")
def test_examples_print_what_the_page_shows(page, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", str(WIDTH))
    recorded = page.read_text(encoding="utf-8")
    printed = with_output(recorded, cli)
    if os.environ.get("RECORD_SNAPSHOTS"):
        page.write_text(printed, encoding="utf-8")
    elif not reads_alike(recorded, printed):
        assert printed == recorded, "if the change is meant, run: make snapshots"


@pytest.mark.parametrize(
    ("printed", "is_alike"),
    [
        ("Use a: 0.912 [-0.001, 0.95] on 40 rows", True),
        ("Use a:  0.914\n[0.000, 0.946] on 40 rows", True),
        ("Use a: 0.915 [-0.001, 0.95] on 40 rows", False),
        ("Use a: 0.912 [-0.001, 0.95] on 41 rows", False),
        ("Use b: 0.912 [-0.001, 0.95] on 40 rows", False),
        ("Use a: 0.912 on 40 rows", False),
    ],
)
def test_only_rounding_may_differ(printed, is_alike):
    assert reads_alike("Use a: 0.912 [-0.001, 0.95] on 40 rows", printed) == is_alike


@pages_with("console|sh")
def test_commands_use_options_that_exist(page):
    for name, *arguments in commands_in(page):
        known = {
            flag
            for parameter in COMMANDS[name].params
            for flag in (*parameter.opts, *parameter.secondary_opts)
        }
        assert {word.partition("=")[0] for word in arguments if word.startswith("--")} <= known | {"--help"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(
        r"\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        titles = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.M) if heading else []
        assert not heading or heading in {
            re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-") for title in titles
        }


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    pages = [
        page for page in PAGES[1:] if page.parent.name != "api" and page.stem != "changelog"
    ]  # The site's own.
    assert [page.name for page in pages if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_table_of_metrics_is_the_registry():
    page = (ROOT / "docs" / "metrics.md").read_text(encoding="utf-8")
    rows = [
        f"| `{name}` | {m.summary.replace('|', '&#124;')} | {m.reads.name if m.reads else m.needs} | {m.better} |"
        for name, m in METRICS.items()
    ]
    assert [row for row in rows if row not in page] == []


def test_the_reference_has_every_command_and_limit():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in COMMANDS if f"`{name}" not in page] == []
    assert [name for name, limit in vars(limits).items() if name.isupper() and f"{limit:,}" not in page] == []
