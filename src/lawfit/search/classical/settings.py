"""Checks on a method's settings, and the functions that they name."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from lawfit.errors import InputError
from lawfit.formula import OPERATORS, Expr, call, name, parse
from lawfit.search.knowledge import Knowledge

U, V = name("u"), name("v")
LINE = 2.5 * U + 1.5
_BODIES = {"id": U, "log1p": call("log", 1 + U)} | {
    op.name: call(op.name, *(U, V)[: op.arity]) for op in OPERATORS.values()
}
_SPELLINGS = {
    spelling: op.name
    for op in OPERATORS.values()
    for spelling in (*op.aliases, op.symbol if op.arity == 2 else None)
    if spelling
} | {"**": "pow"}
_NAMES = {body: label for label, body in _BODIES.items()}


@lru_cache(maxsize=256)
def body_of(function: str) -> Expr:
    """What a function does to `u` (and `v`): it is an operator's name or sign, or text in them."""
    body = _BODIES.get(_SPELLINGS.get(function, function)) or parse(function)
    if set(body.names) not in ({"u"}, {"u", "v"}):
        raise InputError(
            f"There is no function {function!r}. Choose from {', '.join(_BODIES)}, "
            "or write one in u, such as 'sqrt(abs(u))'."
        )
    return body


def name_of(body: Expr) -> str:
    return _NAMES.get(body) or str(body)


def arity(function: str) -> int:
    return len(body_of(function).names)


def check_functions(functions: Any, *, unary: bool = False) -> tuple[str, ...]:
    """The functions, each once and by its usual name."""
    given = list(functions) if isinstance(functions, Iterable) else []
    if isinstance(functions, str) or not given or not all(isinstance(f, str) for f in given):
        raise InputError(f"functions is {functions!r}. Give a list such as ['sin', 'log'].")
    for function in given:
        if unary and arity(function) != 1:
            raise InputError(f"{function!r} takes two arguments. Give functions of one, as 'sin'.")
    return tuple(dict.fromkeys(name_of(body_of(function)) for function in given))


def check_whole(setting: str, value: Any, least: int, most: int) -> None:
    if not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        raise InputError(f"{setting} is {value!r}. Give a whole number from {least} to {most:,}.")


def check_share(setting: str, value: Any) -> None:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{setting} is {value!r}. Give a probability, from 0 to 1.")


def check_switch(setting: str, value: Any) -> None:
    if value not in (True, False):
        raise InputError(f"{setting} is {value!r}. Give True or False.")


def allows(knowledge: Knowledge, formula: Expr) -> bool:
    """Whether the user's operators can spell this, whatever its size."""
    return replace(knowledge, max_size=None).admits(formula)


def functions_for(
    chosen: Sequence[str], default: Sequence[str], knowledge: Knowledge, most_arguments: int
) -> list[str]:
    """`operators=` replaces default functions and must allow chosen ones; `define=` adds more."""
    if knowledge.operators is not None and chosen == default:
        chosen = [label for label in OPERATORS if label in knowledge.operators]
    functions = [function for function in chosen if arity(function) <= most_arguments]
    for function in functions:
        if not allows(knowledge, body_of(function)):
            raise InputError(
                f"The method's function {function!r} is not among the operators. "
                "Add it to them, or take it out of the method's functions."
            )
    for label, (arguments, body) in knowledge.definitions.items():
        if len(arguments) > most_arguments or set(arguments) != set(body.names):
            raise InputError(
                f"This method cannot use {label}: its functions take at most {most_arguments} "
                "argument(s), and use each. Change the definition, or use method='auto'."
            )
        functions.append(name_of(body.substitute(dict(zip(arguments, (U, V), strict=False)))))
    return [function for function in dict.fromkeys(functions) if function != "id"]
