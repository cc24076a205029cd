"""The operator table. Everything else in the package reads an operator's facts from its row."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lawfit.formula import intervals
from lawfit.formula.expr import Expr, call, number
from lawfit.formula.intervals import monotone, valley, wave

ONE, MINUS_ONE = number(1), number(-1)
_TINY = sys.float_info.min  # Keeps slopes finite at 0, and changes no other value.


@dataclass(frozen=True)
class Op:
    """One operator.

    Spellings are templates with `{}` for the argument. Where one is None, the language calls the
    function by our name; operators with a `symbol` are laid out by the printers.
    """

    name: str
    value: Callable[..., Any]  # On NumPy arrays; takes `out=`.
    slopes: Callable[..., tuple[Expr, ...]]  # (result, *arguments) -> a derivative an argument.
    interval: intervals.Rule
    arity: int = 1
    symbol: str | None = None
    parity: int = 0  # f(-u) = parity*f(u), or 0 where neither holds.
    aliases: tuple[str, ...] = ()
    expansion: str | None = None  # The function in `u`, by operators that have no expansion.
    latex: str | None = None
    python: str | None = None
    sympy: str | None = None
    c: str | None = None
    r: str | None = None
    spreadsheet: str | None = None


def _logistic(u: Any, out: Any = None) -> Any:
    return np.divide(1.0, 1.0 + np.exp(-u), out=out)


def _relu(u: Any, out: Any = None) -> Any:
    return np.maximum(u, 0.0, out=out)


def _power_slopes(y: Expr, u: Expr, v: Expr) -> tuple[Expr, Expr]:
    lower = v - 1 if v.value is None else number(v.value - 1)
    by_base = v if v.value in (0, 1) else v * (u if lower == ONE else u**lower)
    return by_base, y * call("log", u + _TINY)


# fmt: off
_ROWS = (
    Op("add", np.add, lambda y, u, v: (ONE, ONE), intervals.add, arity=2, symbol="+"),
    Op("sub", np.subtract, lambda y, u, v: (ONE, MINUS_ONE), intervals.subtract, arity=2,
       symbol="-"),
    Op("mul", np.multiply, lambda y, u, v: (v, u), intervals.multiply, arity=2, symbol="*"),
    Op("div", np.divide, lambda y, u, v: (1 / v, -y / v), intervals.divide, arity=2, symbol="/"),
    Op("pow", np.power, _power_slopes, intervals.power, arity=2, symbol="^"),
    Op("neg", np.negative, lambda y, u: (MINUS_ONE,), monotone(np.negative), symbol="-",
       parity=-1),
    Op("sqrt", np.sqrt, lambda y, u: (1 / (2 * y),), monotone(np.sqrt), latex=r"\sqrt{{{}}}"),
    Op("exp", np.exp, lambda y, u: (y,), monotone(np.exp)),
    Op("log", np.log, lambda y, u: (1 / u,), monotone(np.log), aliases=("ln",),
       latex=r"\ln\left({}\right)", spreadsheet="LN({})"),
    Op("sin", np.sin, lambda y, u: (call("cos", u),), wave(np.sin, math.pi / 2), parity=-1),
    Op("cos", np.cos, lambda y, u: (-call("sin", u),), wave(np.cos, 0.0), parity=1),
    Op("tan", np.tan, lambda y, u: (1 + y**2,), intervals.tangent, parity=-1,
       expansion="sin(u)/cos(u)"),
    Op("asin", np.arcsin, lambda y, u: (1 / call("sqrt", 1 - u**2),), monotone(np.arcsin),
       parity=-1, aliases=("arcsin",), expansion="2*atan(u/(1 + sqrt((1 - u)*(1 + u))))",
       latex=r"\arcsin\left({}\right)", python="np.arcsin({})"),
    Op("acos", np.arccos, lambda y, u: (-1 / call("sqrt", 1 - u**2),), monotone(np.arccos),
       aliases=("arccos",), expansion="2*atan(sqrt((1 - u)/(1 + u)))",
       latex=r"\arccos\left({}\right)", python="np.arccos({})"),
    Op("atan", np.arctan, lambda y, u: (1 / (1 + u**2),), monotone(np.arctan), parity=-1,
       aliases=("arctan",), latex=r"\arctan\left({}\right)", python="np.arctan({})"),
    Op("sinh", np.sinh, lambda y, u: (call("cosh", u),), monotone(np.sinh), parity=-1,
       expansion="(exp(u) - exp(-u))/2"),
    Op("cosh", np.cosh, lambda y, u: (call("sinh", u),), valley(np.cosh), parity=1,
       expansion="(exp(u) + exp(-u))/2"),
    Op("tanh", np.tanh, lambda y, u: (1 - y**2,), monotone(np.tanh), parity=-1,
       expansion="1 - 2/(exp(2*u) + 1)"),
    Op("abs", np.abs, lambda y, u: (u / (y + _TINY),), valley(np.abs), parity=1,
       latex=r"\left|{}\right|", sympy="sp.Abs({})", c="fabs({})"),
    Op("logistic", _logistic, lambda y, u: (y * call("logistic", -u),), monotone(_logistic),
       aliases=("sigmoid",), expansion="1/(1 + exp(-u))",
       latex=r"\mathrm{{logistic}}\left({}\right)", python="(1/(1 + np.exp(-({}))))",
       sympy="(1/(1 + sp.exp(-({}))))", c="(1/(1 + exp(-({}))))", r="plogis({})",
       spreadsheet="(1/(1 + EXP(MIN(-({}), 709))))"),
    Op("relu", _relu, lambda y, u: (y / (call("abs", u) + _TINY),), monotone(_relu),
       expansion="(u + abs(u))/2", latex=r"\max\left(0, {}\right)", python="np.maximum({}, 0)",
       sympy="sp.Max({}, 0)", c="fdim({}, 0)", r="pmax({}, 0)", spreadsheet="MAX({}, 0)"),
)
# fmt: on

OPERATORS: dict[str, Op] = {op.name: op for op in _ROWS}
