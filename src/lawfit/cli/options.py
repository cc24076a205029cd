"""Options that several commands share, and the reading of their values."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from functools import wraps
from inspect import Parameter, signature
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from lawfit.errors import InputError

if TYPE_CHECKING:
    from lawfit.table import Table


def option(metavar: str, help: str, *flags: str) -> Any:
    return Option(*flags, metavar=metavar, help=help, show_default=False)


Repeated = list[str] | None
Data = Annotated[str, Argument(metavar="TABLE", help="A file, a URL, or - for standard input.")]

_READING = {
    "sheet": Annotated[str | None, option("NAME", "The sheet of a workbook.")],
    "decimal": Annotated[str | None, option("MARK", "The decimal mark, if the file leaves doubt.")],
    "thousands": Annotated[str | None, option("MARK", "The thousands mark, likewise.")],
    "missing": Annotated[Repeated, option("CODE", "A code for a missing cell. Repeatable.")],
    "dates": Annotated[str | None, option("ORDER", "dmy, mdy or ymd, to read 01/02/2024.")],
    "encoding": Annotated[str | None, option("NAME", "The text encoding, if it is misread.")],
}

Where = Annotated[str | None, option("CONDITION", "Use only these rows, such as 't < 5'.")]
Sigma = Annotated[
    Repeated,
    option("ERROR", "Measurement error: a column, formula or number. By column: x=dx, y=dy."),
]
Weights = Annotated[str | None, option("COLUMN", "Relative weights, as 1/sigma^2.")]
Define = Annotated[Repeated, option("F=FORMULA", "A function: 'gauss(u)=exp(-u^2)'. Repeatable.")]

Plot = Annotated[str | None, option("FILE", "Draw the fit to a .png, .svg or .pdf file.")]
Save = Annotated[str | None, option("FILE", "Save the best model, for predict and export.")]
Report = Annotated[str | None, option("FILE", "Write a self-contained HTML report.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that `read_table` uses. Typer takes options from the signature."""

    @wraps(command)
    def run(**given: Any) -> None:
        command(**{key: value for key, value in given.items() if key not in _READING})

    own = signature(command, eval_str=True)
    added = (
        Parameter(key, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for key, annotation in _READING.items()
    )
    vars(run)["__signature__"] = own.replace(parameters=[*own.parameters.values(), *added])
    return run


def read_table(context: Context) -> Table:
    from lawfit.table import read

    given = {key: value for key in _READING if (value := context.params[key])}
    return read(context.params["data"], **given)


def shared_keywords(context: Context, columns: Collection[str]) -> dict[str, Any]:
    """The keywords that `fit` and `find` have in common."""
    given = context.params
    errors = given["sigma"] or [None]
    if errors[1:] or (errors[0] and "=" in errors[0] and errors[0] not in columns):
        sigma = pairs("--sigma", listed(errors), "y=dy")
    else:
        sigma = errors[0]
    return {
        "where": given["where"],
        "sigma": sigma,
        "weights": given["weights"],
        "loss": given["loss"],
        "define": pairs("--define", given["define"], "'gauss(u)=exp(-u^2)'"),
    }


def listed(values: Iterable[str] | None, whole: Collection[str] = ()) -> list[str]:
    """An option may be repeated, or hold a list with commas. Names in `whole` are not split."""
    outer_comma = re.compile(r",(?![^()]*\))")
    parts = ([v] if v in whole else map(str.strip, outer_comma.split(v)) for v in values or ())
    return [part for split in parts for part in split]


def pairs(
    flag: str,
    values: Iterable[str] | None,
    example: str,
    convert: Callable[[str], Any] = str,
) -> dict[str, Any] | None:
    """NAME=VALUE options as a dict, or None if there are none."""
    found: dict[str, Any] = {}
    for value in values or ():
        key, _, text = (part.strip() for part in value.rpartition("="))
        if key in found:
            raise InputError(f"{flag} gives {key} twice. Keep one.")
        try:
            if not (key and text):
                raise ValueError(value)
            found[key] = convert(text)
        except ValueError:
            raise InputError(
                f"Cannot read {flag} {value!r}. Write it as {flag} {example}."
            ) from None
    return found or None
