"""Evaluation past float64's range, for the few rows where an inner exponential overflows.

A value is held as its sign and the logarithm of its size, so log(a/(exp(u) - 1)) and
exp(u)/(1 + exp(u)) come out right at u = 10,000.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from lawfit.formula.expr import Expr, fold
from lawfit.formula.operators import OPERATORS

EXPONENTIALS = frozenset({"exp", "sinh", "cosh", "logistic"})
LOG_RANGE = 700.0


class _Wide(NamedTuple):
    plain: Any  # Kept beside the logarithm, which would lose digits in sums of ordinary numbers.
    sign: Any
    log: Any


def evaluate_wide(expr: Expr, values: Mapping[str, Any]) -> Any:
    def leaf(node: Expr) -> _Wide:
        return _widen(values[node.leaf] if isinstance(node.leaf, str) else node.leaf)

    return fold(expr, leaf, _branch).plain


def _widen(plain: Any) -> _Wide:
    return _Wide(plain, np.copysign(1.0, plain), np.log(np.abs(plain)))


def _branch(node: Expr, args: list[_Wide]) -> _Wide:
    ordinary = _widen(OPERATORS[node.op].value(*(arg.plain for arg in args)))
    if (wide := _sign_and_log(node.op, args[0], args[-1])) is None:
        return ordinary
    extreme = np.abs(wide[1]) > LOG_RANGE
    for arg in args:
        extreme = extreme | (np.isfinite(arg.log) & (np.abs(arg.log) > LOG_RANGE))
    candidates = zip((wide[0] * np.exp(wide[1]), *wide), ordinary, strict=True)
    result = _Wide(*(np.where(extreme, new, old) for new, old in candidates))
    if node.op == "log":  # Its value is at hand exactly.
        return _widen(np.where(np.isnan(result.plain), np.nan, args[0].log))
    return result


def _sign_and_log(op: str, u: _Wide, v: _Wide) -> tuple[Any, Any] | None:
    positive = np.where((u.sign > 0) | (u.log == -np.inf), 1.0, np.nan)
    match op:
        case "add" | "sub":
            sign = v.sign if op == "add" else -v.sign
            gap = np.where(u.log == v.log, 0.0, -np.abs(u.log - v.log))
            log = np.maximum(u.log, v.log) + np.log1p(u.sign * sign * np.exp(gap))
            return np.where(u.log >= v.log, u.sign, sign), log
        case "mul":
            return u.sign * v.sign, u.log + v.log
        case "div":
            return u.sign * v.sign, u.log - v.log
        case "pow":
            sign = np.power(np.where(positive > 0, 1.0, u.sign), v.plain)
            return sign, np.abs(sign) * u.log * v.plain
        case "neg":
            return -u.sign, u.log
        case "abs":
            return 1.0, u.log
        case "sqrt":
            return positive, positive * u.log / 2
        case "exp":
            return 1.0, u.plain
        case "log":
            return np.sign(u.log), positive * np.log(np.abs(u.log))
        case "logistic":
            return 1.0, -np.logaddexp(0.0, -u.plain)
        case "sinh" | "cosh":
            size = np.abs(u.plain)
            log = np.where(size > 20, size - np.log(2), np.log(OPERATORS[op].value(size)))
            return u.sign if op == "sinh" else 1.0, log
    return None
