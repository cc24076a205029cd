"""`fit`: what the user asks for, checked at the door."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from lawfit.errors import InputError
from lawfit.fitting.estimation import estimate
from lawfit.fitting.inference import finite
from lawfit.fitting.losses import Loss, check_loss
from lawfit.fitting.observations import Observations, counted, observe
from lawfit.fitting.result import Fit
from lawfit.formula import Expr, parse_equation, quote
from lawfit.table import Table, read
from lawfit.table.names import likely_meant

Bounds = Mapping[str, tuple[float | None, float | None]]
_parse_again: Any = lru_cache(maxsize=16)(parse_equation)


def fit(
    formula: str,
    data: Any,
    *,
    sigma: Any = None,
    weights: Any = None,
    where: str | None = None,
    start: Mapping[str, float] | None = None,
    fixed: Mapping[str, float] | None = None,
    bounds: Bounds | None = None,
    loss: Loss = "squared",
    define: Mapping[str, str] | None = None,
) -> Fit:
    """Fit `formula`, such as "y = a*exp(-k*t)". Names that are not columns are its parameters.

    `sigma` is the measurement error: a column, a formula, a number or an array, or a dict of those
    by column when inputs have errors too. `weights` are relative 1/sigma². `where` selects rows.
    `start` and `fixed` map parameters to values, and `bounds` to (low, high), None for no limit.
    `loss` is "squared", "relative" or "robust". `define` adds functions: {"gauss(u)": "exp(-u^2)"}.
    """
    table = read(data)
    target, form = read_equation(formula, table, define)
    inputs = [name for name in form.names if name in table]
    options = Options.checked(set(form.names) - set(inputs), start, fixed, bounds, loss, define)
    observations = observe(table, target, inputs, sigma=sigma, weights=weights, where=where)
    return options.fit(form, observations, table)


def read_equation(text: str, table: Table, define: Mapping[str, str] | None) -> tuple[Expr, Expr]:
    parser = _parse_again if isinstance(text, str) and define is None else parse_equation
    target, form = parser(text, columns=table.names, define=define)
    if target is None:
        raise InputError("The formula has no left side. Name what was measured: 'y = a*x + b'.")
    return target, form


@dataclass(frozen=True)
class Options:
    """What the user knows about the parameters, and how to count error."""

    start: dict[str, float]
    fixed: dict[str, float]
    bounds: dict[str, tuple[float, float]]
    loss: Loss
    define: dict[str, str] | None

    @classmethod
    def checked(
        cls,
        parameters: Collection[str],
        start: Any,
        fixed: Any,
        bounds: Any,
        loss: Any,
        define: Mapping[str, str] | None,
    ) -> Options:
        start, fixed = (
            {name: finite(value, f"{option}[{name!r}]") for name, value in named.items()}
            for option, given in (("start", start), ("fixed", fixed))
            for named in [_by_parameter(option, given, parameters)]
        )
        named = _by_parameter("bounds", bounds, parameters)
        limits = {name: _limits(name, pair) for name, pair in named.items()}
        for name in start.keys() & fixed.keys():
            raise InputError(f"{quote(name)} is in both start and fixed. Keep one.")
        for name, value in (start | fixed).items():
            if name in limits and not limits[name][0] <= value <= limits[name][1]:
                raise InputError(f"{quote(name)} = {value} is outside its bounds. Change either.")
        fixed |= {name: low for name, (low, high) in limits.items() if low == high}
        return cls(start, fixed, limits, check_loss(loss), dict(define) if define else None)

    def fit(self, form: Expr, observations: Observations, table: Table) -> Fit:
        if observations.absolute and self.loss == "relative":
            raise InputError("sigma already says how large each error is. Drop it or the loss.")
        names = set(form.names)
        fixed = {name: value for name, value in self.fixed.items() if name in names}
        free = names - set(fixed) - set(observations.columns)
        if len(free) > len(observations.y):
            raise InputError(
                f"{counted(len(free), 'parameter')} cannot be fitted to "
                f"{counted(len(observations.y), 'row')}. Fix some, or simplify the form."
            )
        bounds = {name: pair for name, pair in self.bounds.items() if name in free}
        result = estimate(form, observations, self.loss, self.start, fixed, bounds)
        _refuse_typos(result, table)
        return replace(result, define=self.define) if self.define else result


def _by_parameter(option: str, given: Any, parameters: Collection[str]) -> Mapping[str, Any]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"{option} is a dict by parameter, not {type(given).__name__}.")
    for name in given or ():
        if name not in parameters:
            known = ", ".join(map(quote, sorted(parameters))) or "none"
            raise InputError(
                f"{option} names {name!r}, which is not a parameter. They are: {known}."
            )
    return given or {}


def _limits(name: str, pair: Any) -> tuple[float, float]:
    try:
        low, high = pair
        low, high = (
            float(-math.inf if low is None else low),
            float(math.inf if high is None else high),
        )
    except (TypeError, ValueError):
        low = high = math.nan
    if not low <= high or low == math.inf or high == -math.inf:
        raise InputError(f"bounds[{name!r}] is {pair!r}. Give (low, high), with None for no limit.")
    return low, high


def _refuse_typos(result: Fit, table: Table) -> None:
    """A mistyped column turns into a parameter, which the data then cannot determine."""
    if not (loose := result.undetermined):
        return
    used = {*result.inputs, *result.target.names}
    unused = [name for name in table.names if name not in used]
    for name in loose:
        if (close := likely_meant(name, unused, 0.7)) is not None:
            raise InputError(
                f"There is no column {quote(name)}, and as a parameter the data cannot determine "
                f"it. Did you mean {quote(close)}?"
            )
    if not result.inputs:
        columns = ", ".join(map(quote, unused[:20])) or "none"
        raise InputError(
            f"{result.form} uses no column, so the data cannot determine "
            f"{', '.join(map(quote, loose))}. The other columns are: {columns}."
        )
