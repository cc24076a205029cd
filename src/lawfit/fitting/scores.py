"""How well a formula fits, always computed from the formula as it is printed."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from lawfit.fitting.losses import BISQUARE, Loss, robust_scale, weigh
from lawfit.fitting.observations import Observations
from lawfit.fitting.rows import EPS, Rows
from lawfit.formula import Expr, Floats, Program


@dataclass(frozen=True)
class Scores:
    """`scatter` is the standard deviation of a typical new measurement.

    Under the relative loss it is a share of the prediction. `chi2` is known only with sigmas.
    """

    rows: int
    mse: float
    r2: float
    log_likelihood: float
    scatter: float
    chi2: float | None = None
    outliers: int = 0


def score(formula: Expr, observations: Observations, loss: Loss, rank: int) -> tuple[Scores, float]:
    """The scores, and the noise: the factor that turns weighted curvature into standard errors."""
    rows, count = weigh(formula, observations, loss), len(observations.y)
    plain, rss, log_weights, magnitude = _sums(formula, rows)
    if observations.input_sigma:
        plain = _sums(formula, observations.rows)[0]
    absolute = observations.absolute and loss == "squared"
    scale = noise = 1.0 if absolute else math.sqrt(rss / (count - rank)) if count > rank else np.inf
    outliers = 0
    if loss == "robust" and count > rank:
        rss, scale, noise, outliers = _robust(formula, rows, rank)
    if absolute:
        log_likelihood = log_weights - (rss + count * math.log(2 * math.pi)) / 2
    else:
        # Below rounding, a smaller error is luck, and must not rank one exact form above another.
        variance = max(rss, (16 * EPS) ** 2 * magnitude, 1e-300) / count
        log_likelihood = log_weights - count * (math.log(2 * math.pi * variance) + 1) / 2
    if observations.sigma is not None:
        typical = np.sort(observations.sigma[:: count // 10_000 + 1])
        scale *= float(typical[len(typical) // 2])
    mse, spread = plain / count, observations.variance
    r2 = 1 - mse / spread if spread > 0 else float(mse <= (16 * EPS * observations.y[0]) ** 2)
    chi2 = rss if absolute else None
    return Scores(count, mse, r2, log_likelihood, scale, chi2, outliers), noise


def _sums(formula: Expr, rows: Rows) -> list[float]:
    """Of squared residuals, plain and weighted; of log weights; and of squared weighted y."""
    sums, program = np.zeros(4), Program([formula])
    for block in rows.blocks(len(rows.columns)):
        plain = block.y - program(block.columns)[0]
        weighted, y = block.weighted(plain), block.weighted(block.y)
        logs = 0.0 if block.weight is None else np.log(block.weight + (block.weight == 0)).sum()
        sums += np.array([plain @ plain, weighted @ weighted, logs, y @ y])
    return [float(total) for total in sums]


def _robust(formula: Expr, rows: Rows, rank: int) -> tuple[float, float, float, int]:
    """A capped sum of squares, the scale, the noise by Huber's formula, and the outliers' count."""
    program = Program([formula])

    def residuals(block: Rows) -> Floats:
        return block.weighted(block.y - program(block.columns)[0])

    scale = robust_scale(residuals, rows, rank)
    cut, sums = BISQUARE * scale, np.zeros(5)
    for block in rows.blocks():
        share = np.minimum((residuals(block) / cut) ** 2, 1.0)
        weight, slope = (1 - share) ** 2, (1 - share) * (1 - 5 * share)
        sums += share.sum(), weight.sum(), share @ weight**2, slope.sum(), np.sum(share == 1)
    capped, weights, pull, stiffness, outliers = sums.tolist()
    noise = math.inf
    if stiffness > 0:
        noise = cut * math.sqrt(pull / (len(rows) - rank) * weights * len(rows)) / stiffness
    return capped * cut * cut, scale, noise, int(outliers)
