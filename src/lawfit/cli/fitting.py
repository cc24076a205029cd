"""`lawfit fit`."""

from __future__ import annotations

import math
import os
from typing import TYPE_CHECKING, Any

import click

from lawfit.cli import options
from lawfit.cli.options import assignments, option, repeated
from lawfit.cli.output import Outputs, say, say_json
from lawfit.errors import InputError

if TYPE_CHECKING:
    from lawfit.fitting import Estimate


def _limits(text: str) -> tuple[float | None, float | None]:
    low, high = (float(end) if end.strip() else None for end in text.split(":"))
    return low, high


@click.command()
@click.argument("source", metavar="TABLE")
@click.argument("forms", metavar="FORM...", nargs=-1, required=True)
@options.outputs
@options.measurements
@option("--loss", "NAME", "squared (the default), relative or robust.", default="squared")
@assignments("--start", "NAME=VALUE", "A starting value (rarely needed)", "k=2", float)
@assignments("--fixed", "NAME=VALUE", "A parameter to hold", "a=1", float)
@assignments("--bounds", "NAME=LOW:HIGH", "Limits", "k=0:10, or k=0: for no upper one", _limits)
@repeated("--derive", "FORMULA", "A quantity with its error, such as 'log(2)/k'.")
@repeated("--invert", "Y", "Read the curve backwards: the input that gives Y.", type=float)
@options.reading
def fit(
    source: str,
    forms: tuple[str, ...],
    derive: tuple[str, ...],
    invert: tuple[float, ...],
    json: bool,
    **keywords: Any,
) -> None:
    """Fit the constants of a known form, or rank several.

    In a form such as 'y = a*exp(-k*t)', a name that is not a column is a parameter. Backticks quote
    an awkward name.
    """
    from lawfit import fitting

    if "=" in source and os.path.isfile(forms[-1]):
        raise InputError("The table comes first: lawfit fit TABLE FORM.")
    outputs = Outputs(*map(keywords.pop, ("save", "report", "plot")))
    outputs.check([source])
    table = options.read_table(source, keywords)
    keywords["sigma"] = options.errors(keywords["sigma"], table.names)
    ranking = fitting.compare(forms, table, **keywords) if forms[1:] else None
    fits = ranking or [fitting.fit(forms[0], table, **keywords)]
    best, result = fits[0], ranking or fits[0]
    derived = {text: best.derive(text) for text in derive}
    inverted = {f"{y:.15g}": best.invert(y) for y in invert}
    with outputs.written_after(result, fits):
        if json:
            estimates = derived | {f"input at {y}": x for y, x in inverted.items()}
            plain = {key: _plain(value) for key, value in estimates.items()}
            say_json(result.to_dict() | ({"derived": plain} if plain else {}))
        else:
            lines = [f"{text} = {value}" for text, value in derived.items()]
            lines += (f"{best.target} = {y} at {best.inputs[0]} = {x}" for y, x in inverted.items())
            say("\n\n".join(str(part) for part in (ranking, best, "\n".join(lines)) if part))


def _plain(estimate: Estimate) -> dict[str, Any]:
    fields = {key: getattr(estimate, key) for key in ("value", "error", "low", "high")}
    return {key: value if math.isfinite(value) else None for key, value in fields.items()}
