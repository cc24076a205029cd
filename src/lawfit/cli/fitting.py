"""`lawfit fit`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context

from lawfit.cli import options as shared
from lawfit.cli.options import Repeated, listed, option, pairs
from lawfit.cli.output import Outputs, say, say_json

if TYPE_CHECKING:
    from lawfit.fitting import Estimate


@shared.with_reading_options
def fit(
    context: Context,
    data: shared.Data,
    forms: Annotated[list[str], Argument(metavar="FORM", help="Such as 'y = a*exp(-k*t)'.")],
    plot: shared.Plot = None,
    save: shared.Save = None,
    report: shared.Report = None,
    json: shared.Json = False,
    where: shared.Where = None,
    sigma: shared.Sigma = None,
    weights: shared.Weights = None,
    loss: Annotated[str, option("NAME", "squared (the default), relative or robust.")] = "squared",
    start: Annotated[Repeated, option("NAME=VALUE", "A starting value. Rarely needed.")] = None,
    fixed: Annotated[Repeated, option("NAME=VALUE", "Hold a parameter at a value.")] = None,
    bounds: Annotated[Repeated, option("NAME=LOW:HIGH", "Limits; either may be empty.")] = None,
    define: shared.Define = None,
    derive: Annotated[
        Repeated, option("FORMULA", "A quantity with its error, such as 'log(2)/k'.")
    ] = None,
    invert: Annotated[
        list[float] | None, option("Y", "Read the curve backwards: the input that gives Y.")
    ] = None,
) -> None:
    """Fit the constants of a known form, or rank several forms.

    A name that is not a column is a parameter. Backticks quote an awkward name.
    """
    from lawfit import fitting

    outputs = Outputs(save, report, plot)
    outputs.check([data])
    table = shared.read_table(context)
    keywords: dict[str, Any] = {
        **shared.shared_keywords(context, table.names),
        "start": pairs("--start", listed(start), "k=2", float),
        "fixed": pairs("--fixed", listed(fixed), "a=1", float),
        "bounds": pairs("--bounds", listed(bounds), "k=0:10, or k=0: for no upper limit", _limits),
    }
    ranking = fitting.compare(forms, table, **keywords) if forms[1:] else None
    fits = ranking or [fitting.fit(forms[0], table, **keywords)]
    best, result = fits[0], ranking or fits[0]
    estimates = {text: best.derive(text) for text in derive or ()}
    estimates |= {f"input at {y:.15g}": best.invert(y) for y in invert or ()}
    with outputs.written_after(result, fits):
        if json:
            derived = {"derived": {key: _plain(value) for key, value in estimates.items()}}
            say_json(result.to_dict() | (derived if estimates else {}))
        else:
            lines = "\n".join(f"{key} = {value}" for key, value in estimates.items())
            say("\n\n".join(str(part) for part in (ranking, best, lines) if part))


def _limits(text: str) -> tuple[float | None, float | None]:
    low, high = (float(end) if end.strip() else None for end in text.split(":"))
    return low, high


def _plain(estimate: Estimate) -> dict[str, Any]:
    fields = {key: getattr(estimate, key) for key in ("value", "error", "low", "high")}
    return {key: value if math.isfinite(value) else None for key, value in fields.items()}
