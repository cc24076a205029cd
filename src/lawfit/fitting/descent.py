"""Levenberg-Marquardt with a trust region (Moré 1978), and simple bounds.

Where a step disappoints, the linear parameters are solved again before it is judged. That follows
curved valleys as variable projection does, and costs nothing when the start is good.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lawfit.fitting.local import Local, Steps
from lawfit.fitting.model import Model
from lawfit.fitting.rows import EPS, Mask, Rows
from lawfit.formula import Floats

WARM_UP_ROWS = 20_000
MOST_STEPS = 600
_SETTLED = 1e-2  # A fall in χ² that no one could notice.
_STEPS_TO_SETTLE = 40


@dataclass(frozen=True, eq=False)
class Optimum:
    """Where a descent ended, and why.

    "stalled": no step helps, though the slope is not zero, as at a kink or the edge of a domain.
    "adrift": the error no longer falls, but the parameters slide on, most often to infinity.
    """

    theta: Floats
    local: Local
    state: Literal["converged", "stalled", "adrift", "unfinished"]
    steps: int = 0


def descend(
    model: Model,
    rows: Rows,
    start: Floats,
    *,
    tolerance: float = 1e-7,
    most_steps: int = MOST_STEPS,
    free: Mask | None = None,
    warm: bool = False,
) -> Optimum | None:
    """Go downhill to within `tolerance` standard errors of a minimum. None if `start` is invalid.

    Unless the start is `warm`, a long table is first fitted on a sample, so few passes read it all.
    """
    if not warm and len(rows) > 4 * WARM_UP_ROWS:
        rough = _descend(model, rows.sample(WARM_UP_ROWS), start, 0.01, most_steps, free)
        found = rough and _descend(model, rows, rough.theta, tolerance, most_steps, free)
        if rough and found and found.local.rss <= model.rss(start, rows):
            return replace(found, steps=rough.steps)
    return _descend(model, rows, start, tolerance, most_steps, free)


def slide_along_edges(model: Model, rows: Rows, optimum: Optimum) -> Optimum:
    """At a kink or a domain's edge one parameter blocks every step: let the rest move without."""
    for _ in range(5):
        before = optimum.local.rss
        for held in np.flatnonzero(~model.linear) if optimum.state == "stalled" else ():
            free = np.arange(len(model.names)) != held
            moved = descend(model, rows, optimum.theta, most_steps=50, free=free)
            if moved and moved.local.rss < optimum.local.rss:
                optimum = replace(moved, state="stalled")
        if (before - optimum.local.rss) * len(rows) <= _SETTLED * before:
            break
        optimum = descend(model, rows, optimum.theta) or optimum
    return optimum


def _descend(
    model: Model, rows: Rows, theta: Floats, tolerance: float, most_steps: int, free: Mask | None
) -> Optimum | None:
    local = model.local(theta, rows)
    if local is None:
        return None
    linear = model.linear if free is None else model.linear & free
    weighted_y = rows.weighted(rows.y)
    size = math.sqrt(weighted_y @ weighted_y)
    mixed = 0 < np.count_nonzero(linear) < len(theta)
    radius = math.hypot(*(local.norms * theta).tolist()) if not linear.all() else math.inf
    if mixed:
        # Amplitudes that are far off make every other slope wrong, so they go first,
        # unless that overturns a sign, which blames them for a fault of the others.
        amplitudes = _feasible_steps(model, theta, local, local.norms, linear)
        if amplitudes.gain > local.rss / 2 and ((theta + amplitudes.newton) * theta).min() >= 0:
            theta, local = _solve_linear(model, rows, theta, local, amplitudes)
    # A parameter whose effect fades keeps its old scale, or it would run off to a plateau.
    scale, memory = local.norms, np.where(linear, 1.0, 1e4)
    steps = _feasible_steps(model, theta, local, scale, free)
    radius = max(radius, steps.length(theta)) or math.inf
    history, last_gain = [], math.inf
    for count in range(most_steps):
        history.append(local.rss)
        rounding = EPS * (size + math.hypot(*(local.norms * theta).tolist()))
        noise = rounding * (rounding + 2 * math.sqrt(local.rss))
        enough = max(tolerance**2 * local.rss / len(rows), rounding * rounding)
        # Below the noise of the sum, a shrinking gain is the only sign of progress.
        if steps.gain <= enough or last_gain <= steps.gain <= noise:
            return Optimum(theta, local, "converged", count)
        if steps.gain * len(rows) <= _SETTLED * local.rss and steps.gain < last_gain < math.inf:
            # A step too small to change the slopes, after which little is left, needs no check.
            share = math.hypot(*(steps.newton / theta).tolist())
            if share <= 1e-5 and share * math.sqrt(steps.gain / last_gain) <= tolerance:
                return Optimum(model.clip(theta + steps.newton), local, "converged", count)

        step, promised = steps.within(radius), steps.gain
        trial = model.clip(theta + step)
        if step is not steps.newton or model.bounded:
            step = trial - theta
            change = local.R @ step
            promised = float(change @ (2 * local.q - change))
        there = model.local(trial, rows)
        if there and local.rss - there.rss < 0.5 * promised - noise and mixed:
            amplitudes = _feasible_steps(model, trial, there, there.norms, linear)
            trial, there = _solve_linear(model, rows, trial, there, amplitudes)
        fall = local.rss - there.rss if there else -math.inf
        length = steps.length(step)
        if fall < 0.25 * promised - noise or promised <= 0:
            radius = min(length, radius) * (0.5 if fall > 0 else 0.25)
        elif fall > 0.75 * promised:
            radius = max(radius, 3 * length)

        if there and (fall > 0 or (steps.gain <= noise and fall > -noise)):
            theta, local, last_gain = trial, there, steps.gain
            scale = np.minimum(np.maximum(scale, local.norms), memory * local.norms)
            steps = _feasible_steps(model, theta, local, scale, free)
        elif abs(promised) <= noise:
            settled = steps.gain * len(rows) <= 1e-6 * local.rss or steps.gain <= 1e4 * noise
            return Optimum(theta, local, "converged" if settled else "stalled", count)
    recent_fall = history[-_STEPS_TO_SETTLE:][0] - local.rss
    if most_steps <= _STEPS_TO_SETTLE or recent_fall * len(rows) > _SETTLED * local.rss:
        return Optimum(theta, local, "unfinished", most_steps)
    return Optimum(theta, local, "stalled" if local.inverse is not None else "adrift", most_steps)


def _feasible_steps(
    model: Model, theta: Floats, local: Local, scale: Floats, free: Mask | None
) -> Steps:
    """Hold the parameters that press against a bound."""
    if not model.bounded:
        return Steps(local, scale, free)

    def pressing(direction: Floats) -> Mask:
        up, down = direction > 0, direction < 0
        return np.asarray((up & (theta >= model.high)) | (down & (theta <= model.low)))

    free = ~pressing(local.q @ local.R) & (True if free is None else free)
    while (held := pressing((steps := Steps(local, scale, free)).newton)).any():
        free = free & ~held
    return steps


def _solve_linear(
    model: Model, rows: Rows, theta: Floats, local: Local, steps: Steps
) -> tuple[Floats, Local]:
    solved = model.clip(theta + steps.newton)
    there = model.local(solved, rows)
    return (solved, there) if there and there.rss < local.rss else (theta, local)
