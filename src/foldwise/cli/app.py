"""The `foldwise` command: its help, and its exit status.

A module of `commands` has `OPTIONS`, under the headings that its help shows, and `run(output, **typed)`.
"""

import atexit
import gc
import sys
import traceback
from collections.abc import Mapping, Sequence
from importlib import import_module
from inspect import getdoc
from typing import Any

import click

from foldwise.cli import output
from foldwise.core.errors import InputError
from foldwise.core.version import VERSION

COMMANDS = {
    "Start here": ["demo"],
    "From predictions or scores": ["compare", "rank", "plan"],
    "From a table and a target": ["select", "predict", "report", "diagnose", "learners"],
    "Without a target": ["cluster", "reduce", "topics", "density"],
    "With few labels, or along a stream": ["semisupervised", "active", "online"],
}
_BAD_INPUT, _CRASH, _INTERRUPTED = 2, 3, 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class _Command(click.Command):
    def __init__(self, name: str) -> None:
        module = import_module(f"foldwise.cli.commands.{name}")
        self.sections: Mapping[str, Sequence[click.Parameter]] = module.OPTIONS
        self.run = module.run
        parameters = [parameter for section in self.sections.values() for parameter in section]
        super().__init__(name, params=parameters, help=getdoc(self.run))

    def invoke(self, context: click.Context) -> None:
        typed: dict[str, Any] = {name: value for name, value in context.params.items() if value is not None}
        destination = output.Output.taken_from(typed)
        data = typed.get("data", ())
        destination.check([data] if isinstance(data, str) else data, new_folder=typed.get("out"))
        with output.session():
            self.run(destination, **typed)

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, parameters in self.sections.items():
            records = [
                parameter.get_help_record(context)
                for parameter in parameters
                if isinstance(parameter, click.Option)
            ]
            with formatter.section(heading):
                formatter.write_dl([record for record in records if record])


class _Application(click.Group):
    def format_commands(self, _context: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for heading, names in COMMANDS.items():
            summaries = [(self.commands[name].help or "").partition("\n")[0] for name in names]
            with formatter.section(heading):
                formatter.write_dl(list(zip([name.ljust(width) for name in names], summaries, strict=True)))


def build_app(only: str | None = None) -> click.Group:
    """The application; with just one command if `only` names one, which starts faster."""
    names = [name for section in COMMANDS.values() for name in section]
    app = _Application(
        "foldwise",
        [_Command(name) for name in ([only] if only in names else names)],
        help="Which model is better, by how much, and how sure can I be?",
        epilog="foldwise COMMAND --help lists a command's options.",
        context_settings={"max_content_width": 110},
    )
    return click.version_option(VERSION, message="foldwise %(version)s", help="Print the version.")(app)


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        # Loading libraries makes many objects and no garbage. Searching them, then and at exit, takes 0.2 s.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    output.typed_arguments.set(arguments)
    sys.exit(_status_of(arguments))


def _status_of(arguments: list[str]) -> int:
    """Click's own `main` gives 1 for a crash or a closed pipe, and here 1 means a failed gate."""
    try:
        app = build_app(arguments[0] if arguments else None)
        with app.make_context("foldwise", list(arguments)) as context:
            app.invoke(context)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        with output.reader_may_leave(sys.stderr):
            error.show()
        return _BAD_INPUT
    except (InputError, OSError) as error:
        output.tell(f"Error: {error}")
        return _BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BaseException:  # A panic in Rust is no Exception.
        output.tell(traceback.format_exc().rstrip())
        return _CRASH
    return 0
