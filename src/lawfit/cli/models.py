"""`lawfit predict` and `lawfit export`: what can be done with a saved model."""

from __future__ import annotations

import math
from json import dumps
from typing import Any

import click

from lawfit.cli import options
from lawfit.cli.options import option
from lawfit.cli.output import check_outputs, harmless, tell
from lawfit.errors import InputError
from lawfit.files import write_atomically

_output = option("--output -o", "FILE", "Write here, not to the screen.")


@click.command()
@click.argument("model")
@click.argument("source", metavar="TABLE")
@option("--band", "KIND", "Add limits: confidence (the curve) or prediction (a new point).")
@option("--level", "SHARE", "The band's level. Default: 0.95.", type=float)
@_output
@options.json
@options.reading
def predict(
    model: str,
    source: str,
    band: Any,
    level: float | None,
    output: str | None,
    json: bool,
    **reading: Any,
) -> None:
    """Apply a model that --save wrote to a table.

    Prints CSV: the inputs and the prediction, one row for each row of the table.
    """
    from lawfit.fitting import load
    from lawfit.table import csv_text

    check_outputs([output], [model, source])
    if level is not None and band is None:
        raise InputError("--level needs a band. Add --band confidence or --band prediction.")
    fit = load(model)
    table = options.read_table(source, reading).with_origins(fit.origins)
    target = fit.target.leaf if isinstance(fit.target.leaf, str) else str(fit.target)
    dated = {name: f"{name} ({origin})" for name, origin in fit.origins.items()}
    columns = {dated.get(name, name): table[name] for name in fit.inputs}
    results = {target: fit.predict(table)}
    if band is not None:
        low, high = fit.band(table, 0.95 if level is None else level, band, warn=False)
        results |= {f"{target} low": low, f"{target} high": high}
    for name, values in results.items():
        columns[f"{name} (predicted)" if name in columns else name] = values
    for note in table.notes_on(fit.inputs):
        tell(f"Note: {note}")
    if json:
        finite = {
            name: [value if math.isfinite(value) else None for value in values.tolist()]
            for name, values in columns.items()
        }
        _deliver(dumps(finite) + "\n", output)
    else:
        _deliver(csv_text({harmless(name): values for name, values in columns.items()}), output)


@click.command()
@click.argument("model")
@option("--to", "LANGUAGE", "latex, python, sympy, c, r or spreadsheet.", required=True)
@_output
def export(model: str, to: str, output: str | None) -> None:
    """Write a saved model in another language, with every digit."""
    from lawfit.fitting import load

    check_outputs([output], [model])
    _deliver(harmless(load(model).export(to)).removesuffix("\n") + "\n", output)


def _deliver(text: str, path: str | None) -> None:
    if path is None:
        print(text, end="", flush=True)
    else:
        write_atomically(path, text)
