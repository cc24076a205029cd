"""`lawfit find`."""

from __future__ import annotations

import inspect
import json as jsonlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from lawfit.cli import options
from lawfit.cli.options import assignments, listed, option, repeated
from lawfit.cli.output import Outputs, check_outputs, say, say_json
from lawfit.cli.progress import showing_progress
from lawfit.errors import InputError


def _setting(text: str) -> Any:
    """A number, true or false, a word, or a list of those with commas."""
    if "," in text:
        return tuple(_setting(part.strip()) for part in text.split(",") if part.strip())
    try:
        return jsonlib.loads(text.lower())
    except ValueError:
        return text


@click.command()
@click.argument("source", metavar="TABLE")
@option("--target", "COLUMN", "What to explain: a column, or 'log(y)'. Required.")
@repeated("--inputs", "A,B", "Columns to use. Default: all that can be.")
@option("--time-limit", "SECONDS", "Default: 30.", default=30.0)
@option("--max-evaluations", "N", "Stop after N candidates, for a repeatable result.", type=int)
@option("n_jobs --jobs --n-jobs", "N", "Cores to use. Default: all.", default=-1)
@option("random_state --seed --random-state", "N", "Default: 0.", default=0)
@option("--method", "NAME", "auto (the default), gp or symtree.", default="auto")
@assignments("--setting", "NAME=VALUE", "A method's setting", "population=500", _setting)
@option("--plot-front", "FILE", "Draw error against size.")
@options.outputs
@options.measurements
@option("--loss", "NAME", "squared, relative or robust. Default: by the data.")
@repeated("--operators", "A,B", "What a formula may use, such as '+,*,exp'.")
@option("--max-size", "N", "The largest formula allowed.", type=int)
@assignments("--units", "COLUMN=UNIT", "Units that must balance", "L=m,g=m/s^2,T=s")
@option("--template", "FORM", "A known outer form, such as 'm*f(L, g) + h(g)'.")
@repeated("guesses --guess --guesses", "FORM", "A formula to start from. Repeatable.")
@assignments("--monotonic", "COLUMN=SIGN", "1 rises and -1 falls", "dose=1", int)
@option("--checkpoint", "FILE", "Keep saving the search here.")
@option("--resume", "FILE", "Go on from a checkpoint.")
@option("--scheduler", "ADDRESS", "Search on a Dask cluster.")
@options.reading
def find(
    source: str,
    target: str | None,
    setting: dict[str, Any] | None,
    scheduler: str | None,
    json: bool,
    **given: Any,
) -> None:
    """Discover a formula for one column.

    Prints the best formula of each size, with its pick marked. Ctrl-C prints the best so far.
    """
    from lawfit import search

    outputs = Outputs(*map(given.pop, ("save", "report", "plot", "plot_front")))
    outputs.check([source, given["resume"]], given["checkpoint"])
    check_outputs([given["checkpoint"]], [source])
    table = options.read_table(source, given)
    if target is None:
        columns = ", ".join(table.names[:20])
        raise InputError(f"Name the column to explain with --target. The columns are {columns}.")
    given |= {
        "sigma": options.errors(given["sigma"], table.names),
        "inputs": listed(given["inputs"], table.names) or None,
        "method": _method(given["method"], setting),
        "operators": " ".join(listed(given["operators"])).split() or None,
        "guesses": list(given["guesses"]) or None,
    }
    with _cluster(scheduler) as client, showing_progress() as progress:
        found = search.find(target, table, client=client, progress=progress, **given)
    with outputs.written_after(found, [found.best]):
        if json:
            say_json(found.to_dict())
        else:
            say(str(found))


def _method(name: str, settings: dict[str, Any] | None) -> Any:
    from lawfit import search

    if not settings:
        return name
    if name not in (kinds := {"gp": "GP", "symtree": "SymTree"}):
        raise InputError("--setting needs a method with settings. Add --method gp or symtree.")
    kind = getattr(search, kinds[name])
    known = inspect.signature(kind).parameters
    for key in settings.keys() - known.keys():
        raise InputError(f"{name} has no setting {key!r}. Its settings are {', '.join(known)}.")
    for key, value in settings.items():
        if isinstance(known[key].default, tuple | list) and not isinstance(value, tuple):
            settings[key] = (value,)  # A list of one has no comma to show that it is a list.
    return kind(**settings)


@contextmanager
def _cluster(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install lawfit with its extra, dask.") from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}: {error}. "
            "Give the address that `dask scheduler` prints."
        ) from None
    with client:
        yield client
