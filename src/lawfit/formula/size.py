"""A formula's size: the nodes of the tree that SymPy would build, counted without SymPy.

That tree has one node for a whole sum or product and for any constant part. It writes a - b as
a + (-1)*b, a/b as a*b^(-1) and sqrt(a) as a^(1/2).
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from lawfit.formula.expr import Expr, fold
from lawfit.formula.operators import OPERATORS


class _Base(NamedTuple):
    """A factor without its exponent: a name, a call, a sum, or a constant such as pi."""

    key: object
    size: int
    kind: str = "other"  # Or "constant", "exp", "sum".


_Factors = frozenset[tuple[_Base, float]]
_Sum = dict[_Factors, float]  # Each term's coefficient.
_NONE: _Factors = frozenset()
_PI = _Base(math.pi, 0, "constant")  # It ends up as part of a coefficient.


def size(expr: Expr) -> int:
    with np.errstate(all="ignore"):
        return _count(fold(expr, _leaf, _branch))


def _count(terms: _Sum) -> int:
    if _constant(terms):
        return 1
    return (len(terms) > 1) + sum(_count_term(*term) for term in terms.items())


def _count_term(factors: _Factors, coefficient: float) -> int:
    if all(base.kind == "constant" for base, _ in factors):
        return 1
    sizes = [b.size + 2 * (p != 1 and b.kind != "constant") for b, p in factors if b != _PI]
    sizes += [1] * (coefficient != 1 or len(sizes) < len(factors))
    return (len(sizes) > 1) + sum(sizes)


def _constant(terms: _Sum) -> bool:
    return all(base.kind == "constant" for factors in terms for base, _ in factors)


def _number(terms: _Sum) -> float | None:
    return terms.get(_NONE) if len(terms) == 1 else None


def _atom(key: object, nodes: int, kind: str = "other", power: float = 1.0) -> _Sum:
    return {frozenset({(_Base(key, nodes, kind), power)}): 1.0}


def _key(terms: _Sum) -> object:
    return frozenset(terms.items())


def _leaf(node: Expr) -> _Sum:
    if node.value == math.pi:
        return _atom(*_PI)
    return _atom(node.leaf, 1) if node.value is None else {_NONE: node.value}


def _branch(node: Expr, args: list[_Sum]) -> _Sum:
    u, v = args[0], args[-1]
    if None not in (numbers := [_number(arg) for arg in args]):
        value = float(OPERATORS[node.op].value(*numbers))
        exact = all(n is not None and n.is_integer() for n in numbers)
        if node.op == "div" or value.is_integer() or not exact:
            return {_NONE: value}
    match node.op:
        case "add":
            return _add(u, v)
        case "sub":
            return _add(u, _scale(v, -1))
        case "neg":
            return _scale(u, -1)
        case "mul":
            return _multiply(u, v)
        case "div":
            return _multiply(u, _power(v, -1.0))
        case "sqrt":
            return _power(u, 0.5)
        case "pow" if (exponent := _number(v)) is not None:
            return _power(u, exponent)
        case "logistic":
            return _power(_add({_NONE: 1.0}, _exp(_scale(u, -1))), -1.0)
        case "exp":
            return _exp(u)
    sign, parity = 1, OPERATORS[node.op].parity
    if parity and all(coefficient < 0 for coefficient in u.values()):
        args, sign = [_scale(u, -1)], parity
    return _scale(_call(node.op, args), sign)


def _call(op: str, args: list[_Sum]) -> _Sum:
    key = (op, *map(_key, args))
    if all(map(_constant, args)):
        return _atom(hash(key), 1, "constant")
    return _atom(hash(key), 1 + (op == "relu") + sum(map(_count, args)))


def _exp(u: _Sum) -> _Sum:
    if len(u) > 1 and not u.get(_NONE, 0.0).is_integer():  # A decimal offset becomes a factor.
        del u[_NONE]
        return _scale(_exp(u), math.e)
    return _call("exp", [u]) if _constant(u) else _atom(_key(u), 1 + _count(u), "exp")


def _add(u: _Sum, v: _Sum) -> _Sum:
    for factors, coefficient in v.items():
        u[factors] = u.get(factors, 0.0) + coefficient
        if not u[factors]:
            del u[factors]
    return u or {_NONE: 0.0}


def _scale(u: _Sum, by: float) -> _Sum:
    return {factors: c * by for factors, c in u.items()} if by else {_NONE: 0.0}


def _term(u: _Sum) -> tuple[_Factors, float]:
    if len(u) > 1:
        u = _atom(_key(u), _count(u), "constant" if _constant(u) else "sum")
    return next(iter(u.items()))


def _multiply(u: _Sum, v: _Sum) -> _Sum:
    for a, b in ((u, v), (v, u)):
        if (factor := _number(a)) is not None:
            return _scale(b, factor)
    (left, c), (right, d) = _term(u), _term(v)
    powers = dict(left)
    for base, power in right:
        powers[base] = powers.get(base, 0.0) + power
    return {frozenset(item for item in powers.items() if item[1]): c * d}


def _power(u: _Sum, exponent: float) -> _Sum:
    if exponent in (0, 1):
        return u if exponent else {_NONE: 1.0}
    if (value := _number(u)) is not None and (exponent.is_integer() or not value.is_integer()):
        return {_NONE: float(np.power(value, exponent))}
    if value is not None:
        return _atom(value, 1, "constant", exponent)
    factors, coefficient = _term(u)
    if pi := dict(factors).get(_PI):
        rest = _power({factors - {(_PI, pi)}: coefficient}, exponent)
        return _multiply(rest, _atom(*_PI, pi * exponent))
    if _constant(u) and not exponent.is_integer():
        return _atom(_key(u), 1, "constant", exponent)
    if exponent.is_integer():
        result = {_NONE: float(np.power(coefficient, exponent))}
        for base, power in factors:
            if base.kind == "exp" and isinstance(base.key, frozenset):
                result = _multiply(result, _exp(_scale(dict(base.key), power * exponent)))
            else:
                result = _multiply(result, _atom(*base, power * exponent))
        return result
    # Only a positive number comes out from under a root.
    outside = _power({_NONE: abs(coefficient)}, exponent) if abs(coefficient) != 1 else {_NONE: 1.0}
    inside = {factors: math.copysign(1, coefficient)}
    (base, power), *others = factors
    if not others and power == 1 and coefficient > 0:
        return _multiply(outside, _atom(base.key, base.size, power=exponent))
    return _multiply(outside, _atom(_key(inside), _count(inside), power=exponent))
