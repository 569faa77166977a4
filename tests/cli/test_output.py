import errno
import io
import json
import subprocess
import sys

import pytest

from foldwise import InputError
from foldwise.cli import output
from foldwise.core.progress import progress
from foldwise.report.destination import replacing


@pytest.fixture(autouse=True)
def _leave_kernels_compiled(monkeypatch):
    monkeypatch.setattr("foldwise.core.jit.interpret_small_work", lambda: None)


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent/r.html", "no folder"), ("", "it is a folder"), ("data.csv", "would overwrite")],
)
def test_a_bad_report_path_is_refused_before_the_work(tmp_path, name, message):
    (tmp_path / "data.csv").write_text("a,b")
    with pytest.raises(InputError, match=message):
        output.Output(report=tmp_path / name).check()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a,b"]


def test_a_failed_write_leaves_the_last_report(tmp_path):
    (tmp_path / "r.html").write_text("old")
    with pytest.raises(InputError, match="No space"), replacing(tmp_path / "r.html") as draft:
        draft.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_goes_to_standard_error(capsys, monkeypatch, terminal):
    monkeypatch.setattr(output, "_SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    with output.session(), progress("Fitting [red]", 4) as advance:
        advance(3)
    out, err = capsys.readouterr()
    assert not out and "Fitting [red]" in err


@pytest.mark.parametrize(
    ("encoding", "text"), [("ascii", r"a - b \u597d"), ("gbk", "a - b 好"), ("utf-8", "a − b 好")]
)
def test_a_terminal_of_any_encoding(monkeypatch, encoding, text):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    output.show("a − b 好")
    assert sys.stdout.buffer.getvalue().decode(encoding).strip() == text


def test_a_pipe_that_closes_early_is_no_error():
    code = "from foldwise.cli.output import show; show('x' * 10**6)"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        run.stdout.close()
        assert run.stderr.read() == b""
    assert run.returncode == 0


def test_json_alone_is_on_standard_output_when_a_report_is_written(cli, tmp_path):
    (tmp_path / "my file.csv").write_text("y,a\n" + "1,1\n0,0\n1,0\n" * 9)
    run = cli(
        "compare",
        tmp_path / "my file.csv",
        "--truth",
        "y",
        "--models",
        "a",
        "--json",
        "--report",
        tmp_path / "r.html",
    )
    assert json.loads(run.out)["best"] == "a" and "r.html" in run.err
    assert f"foldwise compare &#39;{tmp_path}/my file.csv&#39; --truth y" in (tmp_path / "r.html").read_text()
