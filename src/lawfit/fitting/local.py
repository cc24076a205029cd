"""Any number of rows reduced to a small triangle, and the steps that it suggests."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from lawfit.fitting.rows import Mask, Rows
from lawfit.formula import Floats

# Directions whose singular value is below this share of the largest are rounding noise.
_RANK_TOLERANCE = 1e-12
_DAMPINGS = 1.5 ** np.arange(-140.0, 60.0)[:, None]


@dataclass(slots=True, eq=False)
class Local:
    """All that the rows say about a small step d: `|r - J d|² = rss - |q|² + |q - R d|²`.

    `norms` are the lengths of J's columns. `inverse` is R's, given only where that is safe.
    """

    R: Floats
    q: Floats
    rss: float
    norms: Floats
    inverse: Floats | None = None

    @property
    def full_rank(self) -> bool:
        return self.inverse is not None or Steps(self).rank == len(self.q)


def reduce_rows(
    system: Callable[[Rows], Floats], rows: Rows, parameters: int, most_inflation: float = 1e7
) -> Local | None:
    """One pass, a block at a time. `system` gives J and r, a row each. None if any is not finite.

    Normal equations are several times faster than QR, and lose the digits by which collinearity
    inflates the variances. They serve while that factor is below `most_inflation`.
    """
    if len(rows) * parameters <= 20_000:
        whole = system(rows)
        return _by_gram(whole @ whole.T, most_inflation) or _by_qr([whole])
    # A sample tells a long table early that the normal equations would be a wasted pass.
    sample = system(rows.sample(5000)) if len(rows) > 50_000 else None
    if sample is None or _by_gram(sample @ sample.T, most_inflation):
        gram = sum(part @ part.T for part in map(system, rows.blocks(parameters)))
        if quick := _by_gram(np.asarray(gram), most_inflation):
            return quick
    return _by_qr(map(system, rows.blocks(parameters)))


def _by_qr(systems: Iterable[Floats]) -> Local | None:
    triangles = (np.linalg.qr(system.T, mode="r") for system in systems)
    triangle: Any = reduce(lambda *pair: np.linalg.qr(np.vstack(pair), mode="r"), triangles)
    if missing := triangle.shape[1] - len(triangle):
        triangle = np.pad(triangle, [(0, missing), (0, 0)])
    R, rss = triangle[:-1, :-1], float(triangle[:, -1] @ triangle[:, -1])
    norms = np.hypot.reduce(R, axis=0, initial=0.0)
    if not rss + norms.sum() < math.inf:
        return None
    return Local(R, triangle[:-1, -1], rss, np.where(norms > 1e-300, norms, 1.0))


def _by_gram(gram: Floats, most_inflation: float) -> Local | None:
    *squares, rss = gram.diagonal().tolist()
    if not (rss + sum(squares) < 1e280 and min(squares, default=0) > 1e-280 and most_inflation > 1):
        return None
    try:
        R: Any = np.linalg.cholesky(gram[:-1, :-1], upper=True)
    except np.linalg.LinAlgError:
        return None
    inverse, norms = np.linalg.inv(R), np.sqrt(squares)
    scaled = inverse.T * norms
    if not np.vdot(scaled, scaled) < most_inflation * len(squares):
        return None
    return Local(R, gram[-1, :-1] @ inverse, rss, norms, inverse)


class Steps:
    """Gauss-Newton steps that move only the `free` parameters, with lengths measured by `scale`.

    `newton` is the undamped step, and `gain` the fall in the sum of squares that it promises.
    """

    def __init__(self, local: Local, scale: Floats | None = None, free: Mask | None = None) -> None:
        self._local = local
        self._scale = local.norms if scale is None else scale
        self._free = free
        if local.inverse is not None and free is None:
            self.newton, self.gain = local.inverse @ local.q, float(local.q @ local.q)
        elif local.inverse is not None:
            moving, self.newton = local.R[:, free], np.zeros(len(local.q))
            gradient = local.q @ moving
            self.newton[free] = solved = np.linalg.solve(moving.T @ moving, gradient)
            self.gain = float(gradient @ solved)
        else:
            pull, singular, _ = self.decomposition
            self.newton, self.gain = self._along(pull / singular), float(pull @ pull)

    @cached_property
    def decomposition(self) -> tuple[Floats, Floats, Floats]:
        """The residual along each singular direction that counts, their values, and all axes."""
        left, singular, axes = np.linalg.svd(self._local.R * self._per_unit)
        rank = np.count_nonzero(singular > _RANK_TOLERANCE * singular[:1])
        return (self._local.q @ left)[:rank], singular[:rank], axes

    @property
    def rank(self) -> int:
        return len(self.decomposition[1])

    @property
    def root(self) -> Floats:
        """`root @ root.T` is the pseudo-inverse of JᵀJ. Its weakest direction comes last."""
        _, singular, axes = self.decomposition
        return (axes[: self.rank] / singular[:, None] * self._per_unit).T

    def length(self, step: Floats) -> float:
        return math.hypot(*(self._scale * step).tolist())

    def within(self, radius: float) -> Floats:
        if self.length(self.newton) <= radius:
            return self.newton
        pull, singular, _ = self.decomposition
        choices = pull * singular / (singular**2 + _DAMPINGS)
        too_long = int(np.count_nonzero(np.vecdot(choices, choices) > radius * radius))
        step = self._along(choices[min(too_long, len(choices) - 1)])
        return step * min(1.0, radius / (self.length(step) or 1.0))

    @property
    def _per_unit(self) -> Floats:
        return (1.0 if self._free is None else self._free) / self._scale

    def _along(self, amounts: Floats) -> Floats:
        step: Floats = amounts @ self.decomposition[2][: len(amounts)] * self._per_unit
        return step
