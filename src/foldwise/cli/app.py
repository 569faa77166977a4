"""The `foldwise` command: finds the commands, and turns bad input into one message and exit status 2."""

import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from foldwise.cli import commands, output
from foldwise.core.errors import InputError
from foldwise.core.version import VERSION

_FIRST_IN_HELP = ("demo", "compare", "select", "predict", "rank", "diagnose", "plan", "report")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"foldwise {VERSION}")
        raise typer.Exit


def _about(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Which model is better, by how much, and how sure can I be?"""


def build_app(only: str | None = None) -> typer.Typer:
    """The application; with just one command if `only` names one, which starts faster."""
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_about)
    found = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    ordered = dict.fromkeys([name for name in _FIRST_IN_HELP if name in found] + found)
    for name in [only] if only in found else ordered:
        app.command(name)(import_module(f"{commands.__name__}.{name}").command)
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    output.typed_arguments.set(arguments)
    try:
        build_app(arguments[0] if arguments else None)(arguments, prog_name="foldwise")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
