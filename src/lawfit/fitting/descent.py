"""Levenberg-Marquardt with a trust region (Moré 1978), and simple bounds.

Where a step disappoints, the linear parameters are solved again before it is judged. That follows
curved valleys as variable projection does, and costs nothing when the start is good.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lawfit.fitting.model import Local, Model
from lawfit.fitting.rows import EPS, Floats, Mask, Rows

# Directions whose singular value is below this share of the largest are rounding noise.
RANK_TOLERANCE = 1e-12
_DAMPINGS = 1.5 ** np.arange(-140.0, 60.0)[:, None]
WARM_UP_ROWS = 20_000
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

    @property
    def full_rank(self) -> bool:
        return Steps(self.local, column_norms(self.local)).rank == len(self.theta)


class Steps:
    """The damped Gauss-Newton steps from one point, with only `free` parameters moving."""

    def __init__(self, local: Local, scale: Floats, free: Mask | None = None) -> None:
        self.per_unit = 1 / scale if free is None else free / scale
        left, singular, self.axes = np.linalg.svd(local.R * self.per_unit)
        self.rank = int(np.count_nonzero(singular > RANK_TOLERANCE * singular[:1]))
        self.singular = singular[: self.rank]
        self.pull = (local.q @ left)[: self.rank]
        self.gain = float(self.pull @ self.pull)

    def within(self, radius: float = np.inf) -> Floats:
        along = self.pull / self.singular
        if along @ along > radius * radius:
            choices = self.pull * self.singular / (self.singular**2 + _DAMPINGS)
            too_long = np.count_nonzero((choices * choices).sum(axis=1) > radius * radius)
            along = choices[min(too_long, len(choices) - 1)]
            along = along * min(1.0, radius / np.sqrt(along @ along))
        step: Floats = (along @ self.axes[: self.rank]) * self.per_unit
        return step


def column_norms(local: Local) -> Floats:
    norms: Floats = np.hypot.reduce(local.R, axis=0, initial=0.0)
    return np.where(norms > 1e-300, norms, 1.0)


def descend(
    model: Model,
    rows: Rows,
    start: Floats,
    *,
    tolerance: float = 1e-8,
    most_steps: int = 600,
    free: Mask | None = None,
    warm: bool = False,
) -> Optimum | None:
    """Go downhill to within `tolerance` standard errors of a minimum. None if `start` is invalid.

    Unless the start is `warm`, a long table is first fitted on a sample, so few passes read it all.
    """
    if not warm and len(rows) > 4 * WARM_UP_ROWS:
        rough = _descend(model, rows.sample(WARM_UP_ROWS), start, 0.01, most_steps, free)
        found = rough and _descend(model, rows, rough.theta, tolerance, most_steps, free)
        if found and found.local.rss <= model.rss(start, rows):
            return found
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
    rounding = 2 * EPS * np.sqrt(weighted_y @ weighted_y)
    scale = column_norms(local)
    radius = np.inf if linear.all() else float(np.linalg.norm(scale * theta)) or np.inf
    history, last_gain, steps = [], np.inf, None
    for _ in range(most_steps):
        history.append(local.rss)
        noise = rounding * (rounding + 2 * np.sqrt(local.rss))
        if steps is None:
            # A parameter whose effect fades keeps its old scale, or it would run off to a plateau.
            norms = column_norms(local)
            scale = np.where(linear, norms, np.clip(scale, norms, 1e4 * norms))
            steps = _feasible_steps(model, theta, local, scale, free)
            close = steps.gain * len(rows) <= tolerance**2 * local.rss
            # Below the noise of the sum, a shrinking gain is the only sign of progress.
            if close or steps.gain <= rounding**2 or last_gain <= steps.gain <= noise:
                return Optimum(theta, local, "converged")
            last_gain = steps.gain
        trial = theta + steps.within(radius)
        if model.bounded:
            trial = np.clip(trial, model.low, model.high)
        step = trial - theta
        if steps.gain <= noise and (np.abs(step) <= tolerance * np.abs(theta)).all():
            return Optimum(theta, local, "converged")
        change = local.R @ step
        promised = float(change @ (2 * local.q - change))
        there = model.local(trial, rows)
        if there and local.rss - there.rss < 0.75 * promised - noise and linear.any():
            trial, there = _solve_linear(model, rows, trial, there, linear)
        fall = local.rss - there.rss if there else -np.inf
        length = float(np.linalg.norm(scale * step))
        if fall < 0.25 * promised - noise or promised <= 0:
            radius = min(length, radius) * (0.5 if fall > 0 else 0.25)
        elif fall > 0.75 * promised:
            radius = max(radius, 3 * length)
        if there and (fall > 0 or (steps.gain <= noise and fall > -noise)):
            theta, local, steps = trial, there, None
        elif abs(promised) <= noise:
            settled = steps.gain * len(rows) <= 1e-6 * local.rss or steps.gain <= 1e4 * noise
            return Optimum(theta, local, "converged" if settled else "stalled")
    recent_fall = history[-_STEPS_TO_SETTLE:][0] - local.rss
    adrift = recent_fall * len(rows) <= _SETTLED * local.rss
    return Optimum(theta, local, "adrift" if adrift else "unfinished")


def _feasible_steps(
    model: Model, theta: Floats, local: Local, scale: Floats, free: Mask | None
) -> Steps:
    """Hold the parameters that press against a bound."""
    if not model.bounded:
        return Steps(local, scale, free)

    def pressing(direction: Floats) -> Mask:
        return np.where(direction > 0, theta >= model.high, theta <= model.low) & (direction != 0)

    free = ~pressing(local.q @ local.R) & (True if free is None else free)
    while (held := pressing((steps := Steps(local, scale, free)).within())).any():
        free = free & ~held
    return steps


def _solve_linear(
    model: Model, rows: Rows, theta: Floats, local: Local, linear: Mask
) -> tuple[Floats, Local]:
    step = _feasible_steps(model, theta, local, column_norms(local), linear).within()
    solved = np.clip(theta + step, model.low, model.high)
    there = model.local(solved, rows)
    return (solved, there) if there and there.rss < local.rss else (theta, local)
