"""Questions to ask of a fit: intervals, derived quantities, the curve read backwards."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting.report import with_error
from lawfit.fitting.rows import Mask, Rows
from lawfit.formula import Expr, Floats, decimal, derivative, evaluate, parse, quote

if TYPE_CHECKING:
    from lawfit.fitting.result import Fit

_GRID = np.linspace(0, 1, 2001)
_OUTWARDS = np.geomspace(1e-4, 1e6, 1000)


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


def invert(
    fit: Fit,
    y: float,
    level: float,
    given: dict[str, float],
    within: tuple[float, float] | None,
    sigma: float | None,
    readings: int,
) -> Estimate:
    """The interval holds the inputs whose prediction band covers `y` (Fieller 1954)."""
    unknown = [name for name in fit.inputs if name not in given]
    if len(unknown) != 1 or not set(given) <= set(fit.inputs):
        inputs = ", ".join(map(quote, fit.inputs)) or "none"
        raise InputError(f"invert finds one input. Put all the others in given=. Inputs: {inputs}.")
    if finite(readings, "readings") < 1:
        raise InputError(f"readings is {readings}. Give the number of measurements behind y.")
    name, y, reach = unknown[0], finite(y, "y"), coverage_factor(fit, level)
    given = {other: finite(value, f"given[{other!r}]") for other, value in given.items()}

    def columns(x: Floats) -> dict[str, Floats]:
        return {name: x} | {other: np.full(len(x), value) for other, value in given.items()}

    def miss(x: Floats) -> Floats:
        return evaluate(fit.formula, columns(x)) - y

    def error(x: Floats) -> Floats:
        noise = scatter(fit, miss(x) + y, sigma) / math.sqrt(readings)
        return np.hypot(curve_error(fit, columns(x), len(x)), noise)

    with np.errstate(all="ignore"):
        x = _only_root(miss, name, y, fit.ranges[name], within)
        at = np.array([x])
        slope = evaluate(derivative(fit.formula, name), columns(at))
        spread = float((error(at) / np.abs(slope))[0])
        if not 0 < spread < math.inf:
            return Estimate(x, spread, x - spread, x + spread)
        low, high = (
            _edge(lambda t: np.abs(miss(t)) <= reach * error(t), x, side * spread)
            for side in (-1, 1)
        )
    return Estimate(x, spread, low, high)


def _only_root(
    miss: Callable[[Floats], Floats],
    name: str,
    y: float,
    fitted: tuple[float, float],
    within: tuple[float, float] | None,
) -> float:
    if within is not None and np.shape(within) != (2,):
        raise InputError("within is a pair of numbers: (low, high).")
    low, high = fitted if within is None else (finite(end, "within") for end in within)
    inside = low + (high - low) * _GRID
    roots = _roots(miss, inside)
    if not roots and within is None:
        beyond = (high - low or abs(high) or 1.0) * _OUTWARDS
        # Many curves end at zero, which even steps would jump over.
        near_zero = np.outer([low, high], 0.5 ** np.arange(200)).ravel()
        roots = _roots(miss, np.unique(np.concatenate([low - beyond, near_zero, high + beyond])))
        roots = sorted(roots, key=lambda root: max(low - root, root - high))[:1]
    if not roots:
        raise InputError(f"The curve does not reach {decimal(y)}. Check the reading and its unit.")
    if len(roots) > 1:
        listed = ", ".join(decimal(root, 6) for root in roots[:5])
        raise InputError(
            f"The curve gives {decimal(y)} more than once: at {quote(name)} = {listed}. "
            "Choose with within=(low, high)."
        )
    if not fitted[0] <= roots[0] <= fitted[1]:
        warnings.warn(f"Extrapolating: {quote(name)} is outside the fitted range.", stacklevel=4)
    return roots[0]


def _roots(function: Callable[[Floats], Floats], grid: Floats) -> list[float]:
    """Up to 20 zeros. A change of sign across a pole is not one."""
    values = function(grid)
    roots = [float(x) for x in np.unique(grid[values == 0])[:20]]
    for index in np.flatnonzero(np.sign(values[:-1]) * np.sign(values[1:]) < 0)[:20]:
        sign = np.sign(values[index])
        root = _bisect(lambda x, s=sign: s * function(x) > 0, grid[index], grid[index + 1])  # type: ignore[misc]
        if abs(function(np.array([root]))[0]) <= np.abs(values[index : index + 2]).min():
            roots.append(root)
    return sorted(roots)


def _edge(holds: Callable[[Floats], Mask], start: float, step: float) -> float:
    """Walking from `start`, where `holds` first fails."""
    path = np.append(start, start + step * _OUTWARDS)
    failed = np.flatnonzero(~holds(path)[1:])
    return _bisect(holds, *path[failed[0] : failed[0] + 2]) if len(failed) else step * math.inf


def _bisect(holds: Callable[[Floats], Mask], good: float, bad: float) -> float:
    """Where `holds` ends, to the last digit. Unlike a root finder, it stops at a domain's edge."""
    for _ in range(9):
        points = np.linspace(good, bad, 65)
        first = int(np.argmin(np.append(holds(points[1:-1]), False)))
        good, bad = points[first : first + 2]
    return float(bad)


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
