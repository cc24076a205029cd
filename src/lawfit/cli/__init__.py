"""The `lawfit` command. Each command imports the library when it runs, so `--help` is instant."""

from __future__ import annotations

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Sequence

import click

from lawfit.cli.finding import find
from lawfit.cli.fitting import fit
from lawfit.cli.models import export, predict
from lawfit.cli.options import option
from lawfit.cli.output import tell
from lawfit.cli.tables import show
from lawfit.errors import InputError


@click.command()
@option("--port", "N", "Default: 8765. 0 takes any free port.", default=8765)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def serve(port: int, no_browser: bool) -> None:
    """Open a page, on this machine only, that does the same."""
    from lawfit import web

    web.serve(port=port, open_browser=not no_browser)


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder,
    commands=[find, fit, predict, export, show, serve],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="lawfit", message="lawfit %(version)s")
def lawfit() -> None:
    """Turn a table of measurements into a formula.

    \b
      lawfit find planets.csv --target period
      lawfit fit salary.csv "Salary = a*Years + b" --save best.json
      lawfit predict best.json new.csv

    A table is a file, a URL, or - for standard input.
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 0, or with 2 and one message for a user's mistake."""
    atexit.register(gc.freeze)  # A last collection, through all of numba, would delay the exit.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console can show χ².
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
        try:
            lawfit(arguments, prog_name="lawfit", windows_expand_args=False)
        except InputError as error:
            tell(f"Error: {error}")
            sys.exit(2)
