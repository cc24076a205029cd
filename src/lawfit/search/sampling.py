"""Which rows shape the formulas, and which are held out to judge them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lawfit.fitting import Fit, Observations
from lawfit.fitting.losses import weigh
from lawfit.formula import derivative, evaluate_all

FEWEST_TO_HOLD_OUT = 100  # A smaller table needs every row, and is judged by leaving one out.
HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 10_000


class Sample(NamedTuple):
    rows: Observations  # in random order: those searched, then those held out
    searched: int

    @classmethod
    def of(cls, observations: Observations, most: int, seed: int) -> Sample:
        total = len(observations.y)
        held = int(total * HELD_OUT_SHARE) if total >= FEWEST_TO_HOLD_OUT else 0
        searched = min(most, total - held)
        size = min(total, searched + MOST_HELD_OUT)
        index = np.random.default_rng(seed).choice(total, size, replace=False)
        return cls(observations.select(index), searched)


@np.errstate(all="ignore")
def leave_one_out(fit: Fit, most_leverage: float = 1.0) -> float | None:
    """The mean squared error of each row under constants fitted without it, to first order."""
    assert fit.observations is not None
    if not fit.values:
        return fit.mse
    slopes = [derivative(fit.form, label).substitute(fit.values) for label in fit.values]
    columns = fit.observations.columns or {"": fit.observations.y}
    weight = weigh(fit.formula, fit.observations, fit.loss).weighted(np.ones(fit.rows))
    jacobian = np.nan_to_num(evaluate_all(slopes, columns).T * weight[:, None])
    basis = np.linalg.qr(jacobian / np.maximum(np.abs(jacobian).max(axis=0), 1e-300))[0]
    leverage = np.minimum((basis**2).sum(axis=1), most_leverage)
    mse = float(np.mean((fit.residuals / (1 - leverage)) ** 2))
    return mse if np.isfinite(mse) else None
