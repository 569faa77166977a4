import re
import subprocess
import sys
from base64 import b64decode
from types import SimpleNamespace

import pytest

from foldwise.core import progress
from foldwise.core.estimate import Estimate
from foldwise.report import notebook_progress
from foldwise.report.views import IntervalChart, IntervalRow, TableView


def test_the_view_has_the_verdict_the_table_and_the_main_chart(made):
    chart = IntervalChart("scores", "t", [IntervalRow("<b>", Estimate(0.5))])
    html = made([TableView("Scores", ["m", "v"], [["<b>", 0.25]])], [chart], words="<i>wins")._repr_html_()
    assert (
        html.index("&lt;i&gt;wins")
        < html.index(">&lt;b&gt;</td>")
        < html.index("0.2500")
        < html.index("<img")
    )
    assert b">&lt;b&gt;</text>" in b64decode(re.search('base64,([^"]+)', html)[1])


@pytest.fixture
def shown(monkeypatch):
    """What IPython would have been asked to display."""
    outputs = []

    def display(bundle, **_options):
        outputs.append(bundle["text/html"])
        return SimpleNamespace(update=display)

    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=display))
    monkeypatch.setattr(progress, "_default", notebook_progress.notebook_bar)
    return outputs


def test_long_work_shows_one_bar_and_removes_it(shown, monkeypatch):
    monkeypatch.setattr(notebook_progress, "_SECONDS_BETWEEN_DRAWS", 0)
    with progress.progress("Fitting <a>", 4) as advance, progress.progress("Inner", 9) as inner:
        inner(1)
        advance(3)
    assert shown == ['<progress value="3" max="4"></progress> Fitting &lt;a&gt;: 3 of 4, about 0 s left', ""]


def test_quick_work_shows_nothing(shown, monkeypatch):
    monkeypatch.setattr(notebook_progress, "_SECONDS_BETWEEN_DRAWS", 3600)
    with progress.progress("Fitting", 4) as advance:
        advance(4)
    assert shown == []


@pytest.mark.parametrize("kernel", [False, True])
def test_importing_turns_the_bar_on_only_inside_a_kernel(kernel):
    code = f"import sys\nif {kernel}: sys.modules['ipykernel'] = sys\n"
    code += "from foldwise.core.progress import _current\nprint(_current() is not None)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == str(kernel)
