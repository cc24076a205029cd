"""The way out to SymPy."""

from __future__ import annotations

import math
from typing import Any

import sympy as sp

from lawfit.formula.evaluation import evaluate
from lawfit.formula.expr import Expr, fold, number
from lawfit.formula.printing import as_fraction, recurring

_SPECIAL = {
    "neg": lambda u: -u,
    "mul": lambda u, v: u * v,
    "div": lambda u, v: u / v,
    "abs": sp.Abs,
    "logistic": lambda u: 1 / (1 + sp.exp(-u)),
    "relu": lambda u: sp.Max(u, 0, evaluate=False),  # Evaluating asks slow questions about signs.
}


def to_sympy(expr: Expr) -> Any:
    # Each result is a list of terms: SymPy sorts a sum anew whenever it gains one.
    return sp.Add(*fold(expr, lambda node: [_leaf(node)], _branch))


def _leaf(node: Expr) -> Any:
    if (value := node.value) is None:
        return sp.Symbol(node.leaf)
    if abs(value) == math.pi:
        return sp.pi if value > 0 else -sp.pi
    if value.is_integer() and abs(value) < 1e15:
        return sp.Integer(int(value))
    if fraction := recurring(value):
        return sp.Rational(*fraction.as_integer_ratio())
    return sp.Float(repr(value), 17) if math.isfinite(value) else sp.Float(value)


def _branch(node: Expr, terms: list[list[Any]]) -> list[Any]:
    if node.op in ("add", "sub"):
        terms[0] += terms[1] if node.op == "add" else [-term for term in terms[1]]
        return terms[0]
    args = [sp.Add(*arg) for arg in terms]
    if node.op == "pow":
        return [_power(*args)]
    return [(_SPECIAL.get(node.op) or getattr(sp, node.op))(*args)]


def _power(base: Any, exponent: Any) -> Any:
    if exponent.is_Float and (fraction := as_fraction(float(exponent))):
        exponent = sp.Rational(*fraction.as_integer_ratio())
    if exponent.is_Rational and abs(exponent) > 1000:  # SymPy would work out 9^9^9 digit by digit.
        if base.is_Number:
            return _leaf(number(float(evaluate(number(base) ** float(exponent), {}))))
        exponent = exponent if base.as_coeff_Mul()[0] == 1 else sp.Float(exponent, 17)
    return base**exponent
