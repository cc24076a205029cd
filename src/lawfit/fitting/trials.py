"""Many rough descents at once, as array operations, to find which valleys are worth a real one."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lawfit.fitting.model import Model
from lawfit.fitting.rows import Indices, Mask, Rows
from lawfit.formula import Floats

# Trials kept, and steps that they then take: the field narrows as it descends.
_HEATS = ((96, 4), (32, 8), (8, 16))
_CELLS = 2**15


class Trials:
    """Parameter vectors have the shape (parameters, trials, 1)."""

    def __init__(self, model: Model, barred: Callable[[Floats], Mask] | None = None) -> None:
        self._model, self._barred = model, barred
        self._linear = np.flatnonzero(model.linear)

    def race(self, theta: Floats, rows: Rows) -> Floats:
        """The few best ends of descents from these starts, best first, one to a row."""
        chunks = np.array_split(theta, max(theta.shape[1] * len(rows) // _CELLS, 1), axis=1)
        solved = [self.solve_linear(chunk, rows) for chunk in chunks]
        theta = np.concatenate([part for part, _ in solved], axis=1)
        rss = np.concatenate([part for _, part in solved])
        damping = np.full(len(rss), 1e-2)
        for heat, (count, steps) in enumerate(_HEATS):
            chosen = _leaders(rss, count, wide=heat == 0)
            theta, rss, damping = theta[:, chosen], rss[chosen], damping[chosen]
            for _ in range(steps if len(chosen) else 0):
                trial, trial_rss = self.solve_linear(self._step(theta, rows, damping), rows)
                better = trial_rss < rss
                settled = np.abs(rss - trial_rss) <= 1e-6 * rss
                theta = np.where(better[:, None], trial, theta)
                rss = np.where(better, trial_rss, rss)
                damping = np.maximum(damping * np.where(better, 0.1, 8.0), 1e-13)
                if settled.all():
                    break
        return theta[:, _leaders(rss, len(rss)), 0].T

    def solve_linear(self, theta: Floats, rows: Rows) -> tuple[Floats, Floats]:
        """Each trial with its best linear parameters, and its sum of squares."""
        model, linear = self._model, self._linear
        theta = theta.copy()
        system = model.linear_system(theta, rows)
        residuals = system[-1]
        if len(linear):
            basis = system[:-1].transpose(1, 0, 2)
            weights = _ridge(basis, residuals, np.full((1, len(linear)), 1e-14))
            weights = np.clip(weights, model.low[linear], model.high[linear])
            residuals = residuals - (weights[:, None] @ basis)[:, 0]
            theta[linear] = weights.T[..., None]
        rss = np.vecdot(residuals, residuals)
        if self._barred:
            rss[self._barred(theta)] = np.inf
        return theta, np.where(rss < np.inf, rss, np.inf)

    def _step(self, theta: Floats, rows: Rows, damping: Floats) -> Floats:
        model = self._model
        system = model.system(theta, rows)
        ridge = np.where(model.linear, 1e-14, damping[:, None])
        step = _ridge(system[:-1].transpose(1, 0, 2), system[-1], ridge)
        return model.clip(theta[..., 0].T + step).T[..., None]


def _ridge(basis: Floats, target: Floats, ridge: Floats) -> Floats:
    """Damped least squares for a stack of (terms, rows) bases, each term scaled to length 1."""
    gram = np.vecdot(basis[:, :, None], basis[:, None])
    pull = np.vecdot(basis, target[:, None])
    lengths = np.sqrt(gram.diagonal(axis1=1, axis2=2))
    usable = (lengths > 1e-150) & (lengths < 1e150)
    per_unit = np.where(usable, 1 / lengths, 0.0)
    gram = np.where(usable[:, None] & usable[..., None], gram, 0.0)
    gram *= per_unit[:, None] * per_unit[..., None]
    gram += np.eye(basis.shape[1]) * ridge[..., None]
    solved: Floats = np.linalg.solve(gram, (pull * per_unit)[..., None])[..., 0] * per_unit
    return solved


def _leaders(rss: Floats, count: int, wide: bool = False) -> Indices:
    """The best trials, one from each valley. `wide` also admits some that have yet to shine."""
    order = np.argsort(rss)[: np.count_nonzero(rss < np.inf)]
    order = order[np.diff(rss[order], prepend=-np.inf) > 1e-6 * rss[order]]
    if wide and len(order) > count:
        rest = order[count // 2 :]
        return np.concatenate([order[: count // 2], rest[:: 2 * len(rest) // count]])[:count]
    return order[:count]
