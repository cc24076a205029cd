"""Among parameters that give the very same curve, those that a person would write."""

from __future__ import annotations

from itertools import combinations_with_replacement

import numpy as np

from lawfit.fitting.model import Model
from lawfit.fitting.rows import Floats, Rows
from lawfit.fitting.trials import Trials


def plainest_twin(model: Model, rows: Rows, theta: Floats) -> Floats:
    """Widths, frequencies and amplitudes positive where their sign is free; phases within ±π."""
    rows = rows.sample(500)
    rows = Rows(rows.columns, rows.y - model.residuals(theta, Rows(rows.columns, rows.y)))
    alike = 1e-18 * float(rows.y @ rows.y)
    trials, units = Trials(model), np.eye(len(theta))[~model.linear]

    def equals(candidates: Floats) -> tuple[Floats, Floats]:
        return trials.solve_linear(np.clip(candidates, model.low, model.high).T[..., None], rows)

    unchanged = [equals(theta + turn * units)[1] <= alike for turn in (2 * np.pi, 1.0)]
    phases = units[unchanged[0] & ~unchanged[1]]
    is_phase = phases.any(axis=0)
    # Of two that cannot both be positive, the earlier one is.
    cost = np.where(is_phase, 0.25, np.where(model.linear, 1.0, 2.0)) - 1e-4 * np.arange(len(theta))
    pairs = [1 - 2 * np.maximum(a, b) for a, b in combinations_with_replacement(units, 2)]
    flips = np.array([np.ones(len(theta)), 1 - 2 * units.sum(axis=0), *pairs[:200]])
    while True:
        candidates = np.concatenate([theta * flips, theta + np.pi * phases])
        wrapped = np.where(is_phase, (candidates + np.pi) % (2 * np.pi) - np.pi, candidates)
        solved, rss = equals(wrapped)
        twins = solved[:, rss <= alike, 0].T
        if not len(twins):
            return theta
        plainest: Floats = twins[np.argmin((twins < 0) @ cost)]
        if (plainest < 0) @ cost >= (theta < 0) @ cost and (abs(theta[is_phase]) <= np.pi).all():
            return theta
        if (abs(plainest[is_phase]) > np.pi).any():  # A bound holds a phase outside.
            return plainest
        theta = plainest
