"""The Python and the command that repeat what the page did."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

from lawfit.search import Found

_FLAGS = {"random_state": "seed"}


class Recipe(NamedTuple):
    python: str
    command: str


def find_recipe(
    file: str, reading: Mapping[str, Any], target: str, options: Mapping[str, Any], found: Found
) -> Recipe:
    if found.stopped in ("time", "interrupted") and found.evaluations:
        # The clock would stop it elsewhere on another run; a count of evaluations does not.
        options = {**options, "max_evaluations": found.evaluations, "time_limit": 3600}
    return Recipe(
        _python(file, reading, "find", target, options),
        _command(["find", _path(file)], {"target": target, **reading, **options}),
    )


def fit_recipe(
    file: str, reading: Mapping[str, Any], forms: list[str], options: Mapping[str, Any]
) -> Recipe:
    call, first = ("compare", forms) if forms[1:] else ("fit", forms[0])
    words = [" " + form if form.startswith("-") else form for form in forms]
    return Recipe(
        _python(file, reading, call, first, options),
        _command(["fit", _path(file), *words], {**reading, **options}),
    )


def _python(
    file: str, reading: Mapping[str, Any], call: str, first: Any, options: Mapping[str, Any]
) -> str:
    def keywords(given: Mapping[str, Any]) -> str:
        return "".join(f", {name}={value!r}" for name, value in given.items())

    return (
        f"import lawfit\n\ndata = lawfit.read({_path(file)!r}{keywords(reading)})\n"
        f"print(lawfit.{call}({first!r}, data{keywords(options)}))"
    )


def _command(words: list[str], options: Mapping[str, Any]) -> str:
    for name, given in options.items():
        flag = "--" + _FLAGS.get(name, name).replace("_", "-")
        if isinstance(given, dict):
            given = [f"{key}={value!r}" for key, value in given.items()]
        for value in given if isinstance(given, list) else [given]:
            words += [flag, str(value)]
    return shlex.join(["lawfit", *words])


def _path(file: str) -> str:
    """A name that starts with a dash would pass for an option."""
    return "./" + file if file.startswith("-") else file
