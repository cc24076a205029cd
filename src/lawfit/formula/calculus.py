"""Derivatives and interval bounds, both read from the operator table."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from lawfit.formula.expr import Expr, fold, join, number
from lawfit.formula.intervals import UNBOUNDED, UNDEFINED, Interval
from lawfit.formula.operators import ONE, OPERATORS


def derivative(expr: Expr, name: str) -> Expr:
    """The exact derivative by `name`; `number(0)` if the formula does not use it."""

    def chain(node: Expr, inner: list[Expr | None]) -> Expr | None:
        if not any(inner):
            return None
        outer = OPERATORS[node.op].slopes(node, *node.args)
        return join("add", (_times(a, b) for a, b in zip(outer, inner, strict=True) if b))

    return fold(expr, lambda node: ONE if node.leaf == name else None, chain) or number(0)


def _times(a: Expr, b: Expr) -> Expr:
    for factor, other in ((a, b), (b, a)):
        if factor.leaf == 1:
            return other
        if factor.leaf == -1:
            return other.args[0] if other.op == "neg" else -other
    return b / a.args[1] if a.op == "div" and a.args[0].leaf == 1 else a * b


def bounds(expr: Expr, ranges: Mapping[str, Interval]) -> Interval:
    """Limits that hold, to rounding, while each name stays in its (low, high) range.

    They are infinite where a pole may lie inside, and NaN where the formula may be undefined,
    even if an outer function would hide it. A name used twice widens them.
    """

    def leaf(node: Expr) -> Interval:
        low, high = ranges[node.leaf] if isinstance(node.leaf, str) else (node.leaf, node.leaf)
        assert low is not None and high is not None
        return float(low), float(high)

    def branch(node: Expr, args: list[Interval]) -> Interval:
        ends = [end for interval in args for end in interval]
        if not all(map(math.isfinite, ends)):
            return UNDEFINED if any(map(math.isnan, ends)) else UNBOUNDED
        if node.op == "mul" and node.args[0] == node.args[1]:
            return OPERATORS["pow"].interval(args[0], (2.0, 2.0))
        return OPERATORS[node.op].interval(*args)

    with np.errstate(all="ignore"):
        return fold(expr, leaf, branch)
