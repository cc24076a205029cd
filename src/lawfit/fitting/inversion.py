"""A fitted curve read backwards: the input at which it gives a measured value."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting.inference import Estimate, coverage_factor, curve_error, finite, scatter
from lawfit.fitting.rows import Mask
from lawfit.formula import Floats, decimal, derivative, evaluate, quote

if TYPE_CHECKING:
    from lawfit.fitting.result import Fit

_GRID = np.linspace(0, 1, 2001)
_OUTWARDS = np.geomspace(1e-4, 1e6, 1000)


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
