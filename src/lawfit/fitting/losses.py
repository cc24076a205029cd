"""Relative error, outliers and errors in inputs, each as least squares with weights that settle."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal, get_args

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting.descent import MOST_STEPS, WARM_UP_ROWS, Optimum, descend
from lawfit.fitting.model import Model
from lawfit.fitting.observations import Observations
from lawfit.fitting.rows import EPS, Rows, sample_index
from lawfit.formula import Expr, Floats, Program, derivative, evaluate_all

Loss = Literal["squared", "relative", "robust"]
_LOSSES: tuple[Loss, ...] = get_args(Loss)

BISQUARE = 4.685  # Tukey's cut-off, in scales: 95% as efficient as least squares on clean data.


def check_loss(loss: object) -> Loss:
    for known in _LOSSES:
        if isinstance(loss, str) and loss == known:
            return known
    raise InputError(f"There is no loss {loss!r}. Choose from {', '.join(map(repr, _LOSSES))}.")


def has_fixed_weights(observations: Observations, loss: Loss) -> bool:
    return loss == "squared" and not observations.input_sigma


def settle(
    model: Model,
    observations: Observations,
    loss: Loss,
    theta: Floats,
    tolerance: float,
    most_steps: int = MOST_STEPS,
) -> Optimum | None:
    """Descend and reweigh in turn until the parameters stay put, or the steps run out."""
    if has_fixed_weights(observations, loss):
        return descend(model, observations.rows, theta, tolerance=tolerance, most_steps=most_steps)
    if (count := len(observations.y)) > 4 * WARM_UP_ROWS:
        sample = observations.select(sample_index(count, WARM_UP_ROWS))
        rough = settle(model, sample, loss, theta, 0.01, most_steps)
        theta = rough.theta if rough else theta
    while True:
        rows = weigh(model.formula(theta), observations, loss)
        if loss == "robust":
            rows = temper(model, theta, rows)
        optimum = descend(model, rows, theta, tolerance=tolerance, most_steps=most_steps, warm=True)
        if optimum is None:
            return None
        change = optimum.local.R @ (optimum.theta - theta)
        moved, theta = float(change @ change) * count, optimum.theta
        if moved <= (10 * tolerance) ** 2 * optimum.local.rss:
            return optimum
        if (most_steps := most_steps - optimum.steps - 1) <= 0:
            steady = moved <= 0.01 * optimum.local.rss
            return optimum if steady else replace(optimum, state="unfinished")


def weigh(formula: Expr, observations: Observations, loss: Loss) -> Rows:
    """The rows as they count near `formula`, outliers aside."""
    rows = _nearest(formula, observations) if observations.input_sigma else observations.rows
    if loss != "relative":
        return rows
    program = Program([formula])
    weight = rows.each(lambda block: relative_weight(program(block.columns)[0], block))
    return replace(rows, weight=weight)


def relative_weight(predicted: Floats, rows: Rows) -> Floats:
    size = np.maximum(np.abs(predicted), 1e-6 * np.abs(rows.y))
    # A row where both are zero says nothing about relative error.
    return rows.weighted(np.where(size == 0, 0.0, 1 / size))


def temper(model: Model, theta: Floats, rows: Rows, gently: bool = False) -> Rows:
    """Weigh outliers down: by Tukey's bisquare, or `gently` by Cauchy's, which drops no row."""
    scale = robust_scale(partial(model.residuals, theta), rows, len(theta))

    def weight(block: Rows) -> Floats:
        far = (model.residuals(theta, block) / scale) ** 2
        return block.weighted((1 + far) ** -0.5 if gently else np.maximum(1 - far / BISQUARE**2, 0))

    return replace(rows, weight=rows.each(weight))


def robust_scale(residuals: Callable[[Rows], Floats], rows: Rows, parameters: int) -> float:
    """The median absolute residual as a standard deviation, without those a fit can zero."""
    rows = rows.sample(200_000)
    sizes = np.sort(np.abs(residuals(rows)))[min(max(parameters - 1, 0), len(rows) - 1) :]
    rounding = 4 * EPS * float(np.abs(rows.weighted(rows.y)).mean())
    middle = (sizes[len(sizes) // 2] + sizes[(len(sizes) - 1) // 2]) / 2
    return max(float(middle) / 0.6745, rounding, 1e-300)


def _nearest(formula: Expr, observations: Observations) -> Rows:
    """Move each row to its nearest point on the curve, and linearise there (Britt, Luecke 1973).

    Fitting these rows until they settle gives orthogonal distance regression.
    """
    sigma = observations.sigma
    assert sigma is not None
    names = list(observations.input_sigma)
    exprs = [formula, *(derivative(formula, name) for name in names)]
    measured = np.array([observations.columns[name] for name in names])
    variances = np.array([observations.input_sigma[name] for name in names]) ** 2

    def linearise(point: Floats) -> tuple[Rows, Floats, Floats]:
        columns = observations.columns | dict(zip(names, point, strict=True))
        results = evaluate_all(exprs, columns)
        value, slopes = results[0], np.where(np.isfinite(results[1:]), results[1:], 0.0)
        variance = sigma**2 + (slopes**2 * variances).sum(axis=0)
        y = observations.y - (slopes * (measured - point)).sum(axis=0)
        distance = ((observations.y - value) / sigma) ** 2
        distance += np.where(variances > 0, (point - measured) ** 2 / variances, 0.0).sum(axis=0)
        closer = measured + variances * slopes * (y - value) / variance
        return Rows(columns, y, 1 / np.sqrt(variance)), closer, distance

    point, stride = measured, np.ones(measured.shape[1])
    _, closer, distance = linearise(point)
    for _ in range(30):
        trial = point + stride * (closer - point)
        _, next_closer, next_distance = linearise(trial)
        done = not (np.abs(trial - point) > 1e-9 * np.sqrt(variances)).any()
        better = next_distance <= distance * (1 + 1e-12)
        point, closer = np.where(better, trial, point), np.where(better, next_closer, closer)
        distance = np.where(better, next_distance, distance)
        stride = np.where(better, np.minimum(1.5 * stride, 1.0), stride / 3)
        if done:
            break
    return linearise(point)[0]
