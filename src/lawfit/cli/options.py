"""Options that several commands share, and the reading of their values."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, Any

import click

from lawfit.errors import InputError

if TYPE_CHECKING:
    from lawfit.table import Table

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

_NEXT_PAIR = re.compile(r",(?![^()]*\))(?=(?:[^,=()]|\([^()]*\))*=)")  # Not the commas in a value.


def option(flags: str, metavar: str, help: str, **settings: Any) -> Decorator:
    """The first of `flags` names the command's keyword, unless a bare name is among them."""
    return click.option(*flags.split(), metavar=metavar, help=help, **settings)


def repeated(flags: str, metavar: str, help: str, **settings: Any) -> Decorator:
    return option(flags, metavar, help, multiple=True, **settings)


def assignments(
    flags: str, metavar: str, help: str, example: str, convert: Callable[[str], Any] = str
) -> Decorator:
    """NAME=VALUE pairs, which reach the command as a dict."""

    def callback(context: click.Context, option: click.Parameter, values: Iterable[str]) -> Any:
        return pairs(option.opts[0], values, example, convert)

    return repeated(flags, metavar, f"{help}, such as {example}.", callback=callback)


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


json = click.option("--json", is_flag=True, help="Print the result as JSON.")

reading = together(
    option("--sheet", "NAME", "The sheet of a workbook."),
    option("--decimal", "MARK", "The decimal mark, if the file leaves doubt."),
    option("--thousands", "MARK", "The thousands mark, likewise."),
    repeated("--missing", "CODE", "A code for a missing cell. Repeatable."),
    option("--dates", "ORDER", "dmy, mdy or ymd, to read 01/02/2024."),
    option("--encoding", "NAME", "The text encoding, if it is misread."),
)

outputs = together(
    option("--plot", "FILE", "Draw the fit to a .png, .svg or .pdf file."),
    option("--save", "FILE", "Save the best model, for predict and export."),
    option("--report", "FILE", "Write a self-contained HTML report."),
    json,
)

measurements = together(
    option("--where", "CONDITION", "Use only these rows, such as 't < 5'."),
    repeated("--sigma", "ERROR", "Measurement error: a column, formula or number; or x=dx,y=dy."),
    option("--weights", "COLUMN", "Relative weights, as 1/sigma^2."),
    assignments("--define", "F=FORMULA", "A function of your own", "'gauss(u)=exp(-u^2)'"),
)


def read_table(source: str, keywords: dict[str, Any]) -> Table:
    """Takes the `reading` options out of a command's keywords, which leaves the library's."""
    from lawfit.table import read

    names = ("sheet", "decimal", "thousands", "missing", "dates", "encoding")
    given = {name: keywords.pop(name) for name in names}
    return read(source, **given | {"missing": given["missing"] or None})


def errors(sigma: tuple[str, ...], columns: Collection[str]) -> str | dict[str, Any] | None:
    """--sigma is the target's error, or pairs that give several columns theirs."""
    if len(sigma) == 1 and ("=" not in sigma[0] or sigma[0] in columns):
        return sigma[0]
    return pairs("--sigma", sigma, "y=dy")


def listed(values: Iterable[str], whole: Collection[str] = ()) -> list[str]:
    """An option may be repeated, or hold a list with commas. Names in `whole` are not split."""
    outer_comma = re.compile(r",(?![^()]*\))")
    parts = ([v] if v in whole else map(str.strip, outer_comma.split(v)) for v in values)
    return [part for split in parts for part in split]


def pairs(
    flag: str,
    values: Iterable[str],
    example: str,
    convert: Callable[[str], Any] = str,
) -> dict[str, Any] | None:
    """NAME=VALUE options as a dict, or None if there are none. Commas may join several."""
    found: dict[str, Any] = {}
    for value in (part for text in values for part in _NEXT_PAIR.split(text)):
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
