"""Write the constants of an exact formula with no more digits than it takes."""

from __future__ import annotations

from dataclasses import replace

from lawfit.fitting import Fit, polish

_DIGITS = 10  # An exact fit pins a constant to more than this, and leaves rounding error after.


def shortened(fit: Fit) -> Fit:
    """79.99999999999997 becomes 80, if the formula stays exact."""
    assert fit.observations is not None
    values = {}
    for label, value in fit.values.items():
        short = float(f"{value:.{_DIGITS}g}")
        values[label] = short if abs(short - value) < 1e-12 * abs(value) else value
    if values == fit.values:
        return fit
    rescored = polish(fit.form.substitute(values), {}, fit.observations, loss=fit.loss)
    if rescored.mse > fit.mse + 1e-24 * fit.observations.variance:
        return fit
    return replace(fit, solution=replace(fit.solution, values=values), scores=rescored.scores)
