import errno
import io
import json
import os
import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest

from foldwise import InputError
from foldwise.cli import commands, output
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


def test_a_crash_is_not_a_failed_gate(cli, monkeypatch):
    monkeypatch.setattr("foldwise.compare", lambda **_: 1 / 0)
    run = cli("compare", "any.csv", "--baseline", "a", "--gate")
    assert run.status == 3 and "ZeroDivisionError" in run.err


@pytest.mark.parametrize(("baseline", "status"), [("b", 0), ("a", 1)])
def test_a_gate_keeps_its_status_when_nobody_reads(tmp_path, baseline, status):
    (tmp_path / "t.csv").write_text("y,a,b\n" + "1,1,0\n0,0,0\n" * 30)
    reader, writer = os.pipe()
    os.close(reader)
    line = f"compare t.csv --truth y --models a,b --baseline {baseline} --gate --report r.html"
    command = [sys.executable, "-m", "foldwise", *line.split()]
    assert subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=writer).returncode == status
    os.close(writer)


@pytest.mark.parametrize("flags", [[], ["-u"]])
@pytest.mark.parametrize("call", ["show('x' * 9000)", "show_bytes(b'x' * 9000)"])
def test_output_that_is_cut_short_is_an_error(tmp_path, flags, call):
    pytest.importorskip("resource")
    code = f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (99, 99)); from foldwise.cli.output import *; {call}"
    with (tmp_path / "out").open("w") as out:
        run = subprocess.run([sys.executable, "-B", *flags, "-c", code], stdout=out, stderr=subprocess.PIPE)
    assert b"OSError: Cannot write the output" in run.stderr


def test_an_option_that_takes_one_value_refuses_two(cli):
    run = cli("compare", "any.csv", "--models", "a", "--models", "b")
    assert run.status == 2 and "--models takes one value, but was given 'a' and 'b'" in run.err


def test_the_help_has_every_command_and_cuts_no_summary(cli):
    words = " ".join(cli("--help").out.split())
    for module in pkgutil.iter_modules(commands.__path__):
        summary = import_module(f"{commands.__name__}.{module.name}").run.__doc__.partition("\n")[0]
        assert f"{module.name} {summary}" in words
