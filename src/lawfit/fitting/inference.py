"""Questions to ask of a fit: intervals, derived quantities, the inputs that matter."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting.report import with_error
from lawfit.fitting.rows import Rows
from lawfit.formula import Expr, Floats, evaluate, parse, quote

if TYPE_CHECKING:
    from lawfit.fitting.result import Fit


@dataclass(frozen=True)
class Estimate:
    """A value, its standard error, and a confidence interval from `low` to `high`."""

    value: float
    error: float
    low: float
    high: float

    def __str__(self) -> str:
        return " ± ".join(with_error(self.value, self.error))

    def __float__(self) -> float:
        return self.value


def coverage_factor(fit: Fit, level: float) -> float:
    """Student's t, or the normal quantile when sigmas state the noise."""
    from scipy.special import ndtri, stdtrit

    if not 0 < finite(level, "level") < 1:
        raise InputError(f"level is {level}. Give a share between 0 and 1, such as 0.95.")
    if fit.scores.chi2 is not None:
        return float(ndtri((1 + level) / 2))
    return float(stdtrit(fit.dof, (1 + level) / 2)) if fit.dof > 0 else math.inf


def curve_error(fit: Fit, columns: Mapping[str, Floats], count: int) -> Floats:
    solution = fit.centred or fit.solution
    return solution.error_of(solution.form, columns, count)


def scatter(fit: Fit, predicted: Floats, sigma: float | None) -> Floats | float:
    """The standard deviation of a new measurement."""
    if sigma is None:
        return fit.scores.scatter * (np.abs(predicted) if fit.loss == "relative" else 1.0)
    if finite(sigma, "sigma") < 0:
        raise InputError(f"sigma is {sigma}. A standard deviation cannot be negative.")
    return sigma


def derive(fit: Fit, text: str, level: float) -> Estimate:
    values = fit.values
    expr = parse(text, columns=tuple(values), define=fit.define)
    for name in expr.names:
        if name not in values:
            known = ", ".join(map(quote, values)) or "none"
            raise InputError(f"{quote(name)} is not a parameter. The parameters are: {known}.")
    value = float(evaluate(expr, values))
    if not math.isfinite(value):
        raise InputError(f"{expr} is undefined at the fitted values. Check its signs.")
    error = float(fit.solution.error_of(expr, {}, 1)[0])
    half = error and error * coverage_factor(fit, level)
    return Estimate(value, error, value - half, value + half)


def importance(formula: Expr, rows: Rows) -> dict[str, float]:
    """How far the prediction moves when one input is shuffled: Sobol's total effect."""
    columns, rng = rows.sample(20_000).columns, np.random.default_rng(0)
    count = min(len(rows), 20_000)
    first, second = rng.integers(count, size=(2, 20_000))
    base = {name: values[first] for name, values in columns.items()}
    predicted, effects = evaluate(formula, base), {}
    with np.errstate(all="ignore"):
        for name, values in columns.items():
            change = evaluate(formula, base | {name: values[second]}) - predicted
            # Shuffling can pair values that never occur together, next to a pole.
            change = np.minimum(np.abs(change[np.isfinite(change)]), np.ptp(predicted))
            effects[name] = float(change @ change) / max(len(change), 1)
    total = sum(effects.values()) or 1.0
    return {name: effects[name] / total for name in sorted(effects, key=lambda n: -effects[n])}


def finite(value: object, what: str) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{what} must be a finite number, not {value!r}.")
    return float(value)
