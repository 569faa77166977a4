"""The manual's examples run, its links lead somewhere, and its tables match the code."""

import re
import shlex
from pathlib import Path

import pytest

from foldwise.cli.app import build_app
from foldwise.core import limits
from foldwise.metrics import METRICS

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMANDS = build_app().commands


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.stem
    )


def commands_in(page):
    lines = "".join(blocks(page, "console")).replace("\\\n", " ").splitlines()
    words = (
        shlex.split(re.split(r" [|>] ", line)[0], comments=True)[2:]
        for line in lines
        if line.startswith("$ foldwise ")
    )
    return [arguments for arguments in words if not arguments[0].startswith("-")]


@pages_with("python")
def test_examples_run(page, tmp_path, monkeypatch, cli):
    """Then the `compare` and `rank` commands on files that the page made, which take no time."""
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), namespace)
    for arguments in commands_in(page):
        if arguments[0] in ("compare", "rank") and Path(arguments[1]).exists():
            run = cli(*arguments)
            assert run.status == 0, run.err


@pages_with("console")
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
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_table_of_measures_is_the_registry():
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
