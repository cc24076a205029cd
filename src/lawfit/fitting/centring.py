"""Polynomials far from the origin, fitted in powers of `x - x0` and converted back exactly."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product

import numpy as np

from lawfit.fitting.model import Model
from lawfit.fitting.rows import Rows
from lawfit.fitting.solution import Solution
from lawfit.formula import Expr, evaluate, join, name, number, simplify

# Raw powers are left alone until they would cost this factor in precision.
_TOLERABLE_CANCELLATION = 1e3
_HIGHEST_POWER = 100

Powers = frozenset[tuple[Expr, int]]


@dataclass(frozen=True)
class Centring:
    """`form` spans what `original` does; `shares[i, j]` of its parameter j goes to i."""

    original: Expr
    form: Expr
    shares: dict[tuple[int, int], Fraction]

    def undo(self, centred: Solution) -> Solution:
        theta = [Fraction(value) for value in centred.theta]
        raw = [Fraction(0)] * len(theta)
        matrix = np.zeros((len(theta), len(theta)))
        for (row, column), share in self.shares.items():
            raw[row] += share * theta[column]
            matrix[row, column] = share
        values = dict(zip(centred.free, map(float, raw), strict=True))
        root, null = matrix @ centred.root, matrix @ centred.null
        return replace(centred, form=self.original, values=values, root=root, null=null)


def centre(model: Model, rows: Rows) -> Centring | None:
    """Shift each base (`t`, `log(R)`) that is far from zero and has all its lower powers."""
    terms = [_factors(slope) for slope in model.slopes]
    index = {powers: position for position, (_, powers) in enumerate(terms)}
    if not all(0 < abs(factor) < math.inf for factor, _ in terms):
        return None
    bases = {base for powers in index for base, _ in powers}
    bases -= {b for powers in index for b, _ in powers if _lowered(powers, b) not in index}
    sample, origins, losses = rows.sample(1000), {}, {}
    for base in bases:
        values = evaluate(base, sample.columns)
        low, high = float(values.min()), float(values.max())
        if 0 < high - low < math.inf and (origin := _round_number(low, high)):
            origins[base] = origin
            losses[base] = math.log(2 * max(-low, high) / (high - low))
    worst = max((sum(k * losses.get(base, 0) for base, k in powers) for powers in index), default=0)
    if worst <= math.log(_TOLERABLE_CANCELLATION):
        return None

    shares, parts = {}, []
    for column, (_, powers) in enumerate(terms):
        ordered = sorted(powers, key=str)
        for lower in product(*(range(k + 1) if b in origins else [k] for b, k in ordered)):
            pairs = list(zip(ordered, lower, strict=True))
            lowered = frozenset((base, j) for (base, _), j in pairs if j)
            row = column if lowered == powers else index[lowered]  # A term may occur twice.
            share = math.prod(
                math.comb(k, j) * Fraction(-origins.get(b, 0)) ** (k - j) for (b, k), j in pairs
            )
            shares[row, column] = share / Fraction(terms[row][0])
        shifted = [(_shifted(base, origins.get(base, 0.0)), k) for base, k in ordered]
        factors = (base if k == 1 else base ** float(k) for base, k in shifted)
        parts.append(join("mul", [name(model.names[column]), *factors]))
    form = join("add", parts if model.offset == number(0) else [*parts, simplify(model.offset)])
    return Centring(model.form, form, shares)


def _factors(term: Expr) -> tuple[float, Powers]:
    """A product as a number and positive whole powers of whatever else is in it."""
    factor, powers, pending = 1.0, Counter[Expr](), [(term, 1)]
    while pending:
        node, power = pending.pop()
        if node.value is not None:
            factor *= float(np.float64(node.value) ** power)
        elif not node.names:
            factor *= float(evaluate(node, {}) ** power)
        elif node.op == "mul":
            pending += [(part, power) for part in node.args]
        elif node.op == "neg":
            pending += [(number(-1), power), (node.args[0], power)]
        elif node.op == "div" and node.args[0] != number(1):
            pending += [(node.args[0], power), (number(1) / node.args[1], power)]
        elif node.op == "pow" and node.args[1].leaf in range(1, _HIGHEST_POWER // power + 1):
            pending.append((node.args[0], power * int(node.args[1].leaf or 0)))
        else:
            powers[node] += power
    return factor, frozenset(powers.items())


def _lowered(powers: Powers, base: Expr) -> Powers:
    return frozenset((b, k - (b == base)) for b, k in powers if k > (b == base))


def _round_number(low: float, high: float) -> float:
    """The middle of a range, to as few digits as keep it near the middle."""
    return round(low / 2 + high / 2, -math.floor(math.log10((high - low) / 2)))


def _shifted(base: Expr, origin: float) -> Expr:
    return base - origin if origin > 0 else base + -origin if origin else base
