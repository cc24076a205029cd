"""The simplifier's normal form, a sum of products of powers, and how a person would write it."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import NamedTuple

from lawfit.formula.coefficients import Number, magnitude, written
from lawfit.formula.expr import Expr, call, join, number

Powers = dict[Expr, Number]


class Term(NamedTuple):
    coefficient: Number
    powers: Powers  # In order of first use, which the written formula keeps.


Sum = dict[frozenset[tuple[Expr, Number]], Term]  # Empty for zero.


def single(coefficient: Number, powers: Powers) -> Sum:
    return {frozenset(powers.items()): Term(coefficient, powers)} if coefficient else {}


def write(terms: Sum) -> Expr:
    ordered = list(terms.values())
    if not ordered:
        return number(0)
    # b - a reads better than -a + b.
    if len(ordered) == 2 and ordered[0].coefficient < 0 < ordered[1].coefficient:
        ordered.reverse()
    total = _write_term(*ordered[0])
    for coefficient, powers in ordered[1:]:
        term = _write_term(magnitude(coefficient), powers)
        total = Expr("sub" if coefficient < 0 else "add", (total, term))
    return total


def _write_term(coefficient: Number, powers: Powers) -> Expr:
    if not powers:
        return written(coefficient)
    top, bottom = (
        coefficient.as_integer_ratio() if isinstance(coefficient, Fraction) else (coefficient, 1)
    )
    above = [] if abs(top) == 1 else [number(top)]
    below = [] if bottom == 1 else [number(bottom)]
    for base, power in sorted(_under_one_root(powers), key=_place):
        if power < 0 and not isinstance(power, float):
            below.append(_write_power(base, -power))
        else:
            above.append(_write_power(base, power))
    if top == -1:
        above[:1] = [-above[0] if above else number(-1)]
    return join("mul", above) / join("mul", below) if below else join("mul", above)


def _under_one_root(powers: Powers) -> list[tuple[Expr, Number]]:
    """sqrt(L)/sqrt(g) becomes sqrt(L/g)."""
    roots = {
        b: p.numerator for b, p in powers.items() if type(p) is Fraction and p.denominator == 2
    }
    if len(roots) < 2:
        return list(powers.items())
    sign = -1 if max(roots.values()) < 0 else 1
    inside = _write_term(1, {base: sign * power for base, power in roots.items()})
    rest = [(base, power) for base, power in powers.items() if base not in roots]
    return [*rest, (inside, Fraction(sign, 2))]


def _place(factor: tuple[Expr, Number]) -> int:
    """Numbers first, then pi, then names, then the rest."""
    base = factor[0]
    if base.value is not None:
        return int(base.value == math.pi)
    return 3 if base.args else 2


def _write_power(base: Expr, power: Number) -> Expr:
    if power == 1:
        return base
    return call("sqrt", base) if power == 0.5 else base ** written(power)
