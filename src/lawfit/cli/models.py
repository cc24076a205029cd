"""`lawfit predict` and `lawfit export`: what can be done with a saved model."""

from __future__ import annotations

import math
from json import dumps
from typing import Annotated, Any

from typer import Argument, Context

from lawfit.cli import options as shared
from lawfit.cli.options import option
from lawfit.cli.output import check_outputs, say, tell
from lawfit.errors import InputError
from lawfit.files import write_atomically

Model = Annotated[str, Argument(metavar="MODEL", help="A file that --save wrote.")]
Output = Annotated[str | None, option("FILE", "Write here, not to the screen.", "--output", "-o")]


@shared.with_reading_options
def predict(
    context: Context,
    model: Model,
    data: shared.Data,
    band: Annotated[
        str | None,
        option("KIND", "Add limits: confidence (the curve) or prediction (a new point)."),
    ] = None,
    level: Annotated[float | None, option("SHARE", "The band's level. Default: 0.95.")] = None,
    output: Output = None,
    json: shared.Json = False,
) -> None:
    """Apply a saved model to a table.

    Prints CSV: the inputs and the prediction, one row for each row of the table.
    """
    from lawfit.fitting import load
    from lawfit.table import csv_text

    check_outputs([output], [model, data])
    if level is not None and band is None:
        raise InputError("--level needs a band. Add --band confidence or --band prediction.")
    fit = load(model)
    table = shared.read_table(context).with_origins(fit.origins)
    target = fit.target.leaf if isinstance(fit.target.leaf, str) else str(fit.target)
    dated = {name: f"{name} ({origin})" for name, origin in fit.origins.items()}
    columns = {dated.get(name, name): table[name] for name in fit.inputs}
    results = {target: fit.predict(table)}
    if band is not None:
        kind: Any = band
        low, high = fit.band(table, 0.95 if level is None else level, kind, warn=False)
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
        _deliver(dumps(finite), output)
    else:
        _deliver(csv_text(columns), output)


def export(
    model: Model,
    to: Annotated[str, option("LANGUAGE", "latex, python, sympy, c, r or spreadsheet.")],
    output: Output = None,
) -> None:
    """Write a saved model in another language, with every digit."""
    from lawfit.fitting import load

    check_outputs([output], [model])
    _deliver(load(model).export(to), output)


def _deliver(text: str, path: str | None) -> None:
    if path is None:
        say(text.removesuffix("\n"))
    else:
        write_atomically(path, text.removesuffix("\n") + "\n")
