"""The `lawfit` command. Each command imports the library when it runs, so `--help` is instant."""

from __future__ import annotations

import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from lawfit.cli.finding import find
from lawfit.cli.fitting import fit
from lawfit.cli.models import export, predict
from lawfit.cli.output import say, tell
from lawfit.cli.tables import show
from lawfit.errors import InputError

app = typer.Typer(
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"lawfit {version('lawfit')}")
        raise typer.Exit


@app.callback()
def lawfit(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn a table of measurements into a formula.

    \b
      lawfit find planets.csv --target period
      lawfit fit salary.csv "Salary = a*Years + b" --save best.json
      lawfit predict best.json new.csv
    """


def serve(
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = 8765,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
) -> None:
    """Open a page, on this machine only, that does the same."""
    from lawfit import web

    web.serve(port=port, open_browser=not no_browser)


for command in (find, fit, predict, export, show, serve):
    app.command()(command)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 0, or with 2 and one message for a user's mistake."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console can show χ².
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
        try:
            app(arguments, prog_name="lawfit")
        except InputError as error:
            tell(f"Error: {error}")
            sys.exit(2)
