"""Runs the examples of a page of the manual, and gives the page with what they print.

A page's examples run from top to bottom, in one namespace and one empty folder.

- What a `python` block prints goes in a `text` block straight after it.
- In a `console` block, what `$ foldwise ...` prints goes under it. It may end in `| head -N` or `> FILE`, and must
  succeed unless `$ echo $?` follows. `$ head -N FILE` shows a file, and `$ cat FILE` makes one from the lines under it.
- Other commands, and other blocks such as `sh`, are left as they are.
"""

import io
import re
import shlex
from contextlib import redirect_stdout
from pathlib import Path

WIDTH = 100

_EXAMPLE = re.compile(
    r"^```python\n(?P<code>.*?)^```\n(?:\n```text\n.*?^```\n)?|^```console\n(?P<session>.*?)^```\n",
    re.S | re.M,
)
_COMMAND = re.compile(r"^\$ (?P<typed>(?:.*\\\n)*.*)\n(?P<shown>(?:(?!\$ ).*\n)*)", re.M)
_ENDING = re.compile(r"(?P<command>.*?)(?: \| head -(?P<lines>\d+)| > (?P<file>\S+))?", re.S)
_NUMBER = re.compile(r"(-?\d+(?:\.\d+(?:e-\d+)?)?)")
_BAD_INPUT = 2


def with_output(text, cli):
    namespace = {"__name__": "example"}

    def run(example):
        if example["code"] is None:
            return f"```console\n{_session(example['session'], cli)}```\n"
        with redirect_stdout(io.StringIO()) as printed:
            exec(example["code"], namespace)
        output = f"\n```text\n{_tidied(printed.getvalue())}```\n" if printed.getvalue() else ""
        return f"```python\n{example['code']}```\n{output}"

    return _EXAMPLE.sub(run, text)


def _session(text, cli):
    transcript, status = "", 0
    for command in _COMMAND.finditer(text):
        typed, shown = command["typed"], command["shown"]
        ending = _ENDING.fullmatch(typed.replace("\\\n", " "))
        program, *arguments = shlex.split(ending["command"], comments=True)
        if typed == "echo $?":
            shown, status = f"{status}\n", 0
        assert status == 0, transcript
        if program == "cat":
            Path(arguments[0]).write_text(shown, encoding="utf-8")
        elif program == "head":
            shown = _head(Path(arguments[1]).read_text(encoding="utf-8"), arguments[0].lstrip("-"))
        elif program == "foldwise":
            ran = cli(*arguments)
            status = ran.status
            shown = ran.err if status >= _BAD_INPUT else _head(ran.out, ending["lines"])
            if ending["file"] and status < _BAD_INPUT:
                Path(ending["file"]).write_text(shown, encoding="utf-8")
                shown = ""
        transcript += f"$ {typed}\n{_tidied(shown)}"
    assert status == 0, transcript
    return transcript


def _head(text, lines):
    return "\n".join(text.splitlines()[: int(lines)]) if lines else text


def _tidied(text):
    return "".join(f"{line.rstrip()}\n" for line in text.rstrip().splitlines())


def reads_alike(recorded, printed):
    """Whether the words and counts are the same, and each fraction is within two of its last digit.

    Another machine or library version may round the other way, which also moves columns and line ends.
    """
    old, new = (_NUMBER.split(text) for text in (recorded, printed))
    words = [["".join(part.split()) for part in parts[::2]] for parts in (old, new)]
    return words[0] == words[1] and all(map(_is_close, old[1::2], new[1::2]))


def _is_close(old, new):
    # Nothing past the sixth digit is compared, as where a solver's last step decides it.
    digits = min(len(old.partition(".")[2]), len(new.partition(".")[2]), 6)
    return abs(float(old) - float(new)) <= (2.01 * 10**-digits if digits else 0)
