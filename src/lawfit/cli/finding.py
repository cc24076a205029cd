"""`lawfit find`."""

from __future__ import annotations

import inspect
import json as jsonlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Context

from lawfit.cli import options as shared
from lawfit.cli.options import Repeated, listed, option, pairs
from lawfit.cli.output import Outputs, check_outputs, say, say_json
from lawfit.cli.progress import showing_progress
from lawfit.errors import InputError

Text = str | None


@shared.with_reading_options
def find(
    context: Context,
    data: shared.Data,
    target: Annotated[str, option("COLUMN", "What to explain: a column, or 'log(y)'.")],
    inputs: Annotated[Repeated, option("A,B", "Columns to use. Default: all that can be.")] = None,
    time_limit: Annotated[float, option("SECONDS", "Default: 30.")] = 30,
    max_evaluations: Annotated[
        int | None, option("N", "Stop after N candidates, for a repeatable result.")
    ] = None,
    jobs: Annotated[int, option("N", "Threads. Default: every core.", "--jobs", "--n-jobs")] = -1,
    seed: Annotated[int, option("N", "Default: 0.", "--seed", "--random-state")] = 0,
    method: Annotated[str, option("NAME", "auto (the default), gp or symtree.")] = "auto",
    setting: Annotated[
        Repeated, option("NAME=VALUE", "A method's setting, such as population=500.")
    ] = None,
    plot: shared.Plot = None,
    plot_front: Annotated[Text, option("FILE", "Draw error against size.")] = None,
    save: shared.Save = None,
    report: shared.Report = None,
    json: shared.Json = False,
    where: shared.Where = None,
    sigma: shared.Sigma = None,
    weights: shared.Weights = None,
    loss: Annotated[
        Text, option("NAME", "squared, relative or robust. Default: by the data.")
    ] = None,
    operators: Annotated[Repeated, option("A,B", "What a formula may use: '+,*,exp'.")] = None,
    max_size: Annotated[int | None, option("N", "The largest formula allowed.")] = None,
    define: shared.Define = None,
    units: Annotated[Repeated, option("COLUMN=UNIT", "Such as L=m,g=m/s^2,T=s.")] = None,
    template: Annotated[Text, option("FORM", "A known outer form: 'm*f(L, g) + h(g)'.")] = None,
    guess: Annotated[
        Repeated, option("FORM", "A formula to start from. Repeatable.", "--guess", "--guesses")
    ] = None,
    monotonic: Annotated[Repeated, option("COLUMN=SIGN", "dose=1 rises, dose=-1 falls.")] = None,
    checkpoint: Annotated[Text, option("FILE", "Keep saving the search here.")] = None,
    resume: Annotated[Text, option("FILE", "Go on from a checkpoint.")] = None,
    scheduler: Annotated[Text, option("ADDRESS", "Search on a Dask cluster.")] = None,
) -> None:
    """Discover a formula for one column.

    Prints the best formula of each size, with its pick marked. Ctrl-C prints the best so far.
    """
    from lawfit import search

    outputs = Outputs(save, report, plot, plot_front)
    outputs.check([data, resume], checkpoint)
    check_outputs([checkpoint], [data])
    table = shared.read_table(context)
    keywords: dict[str, Any] = {
        **shared.shared_keywords(context, table.names),
        "inputs": listed(inputs, table.names) or None,
        "method": _method(method, pairs("--setting", setting, "population=500", _setting)),
        "time_limit": time_limit,
        "max_evaluations": max_evaluations,
        "n_jobs": jobs,
        "random_state": seed,
        "operators": " ".join(listed(operators)).split() if operators else None,
        "max_size": max_size,
        "units": pairs("--units", listed(units), "L=m"),
        "template": template,
        "guesses": guess or None,
        "monotonic": pairs("--monotonic", listed(monotonic), "dose=1", int),
        "checkpoint": checkpoint,
        "resume": resume,
    }
    with _cluster(scheduler) as client, showing_progress() as progress:
        found = search.find(target, table, client=client, progress=progress, **keywords)
    with outputs.written_after(found, [found.best]):
        if json:
            say_json(found.to_dict())
        else:
            say(str(found))


def _setting(text: str) -> Any:
    """A number, true or false, a word, or a list of those with commas."""
    if "," in text:
        return tuple(_setting(part.strip()) for part in text.split(",") if part.strip())
    try:
        return jsonlib.loads(text.lower())
    except ValueError:
        return text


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
        client = Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}: {error}. "
            "Give the address that `dask scheduler` prints."
        ) from None
    with client:
        yield client
