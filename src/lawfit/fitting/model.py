"""A form as a function of its free parameters, with exact derivatives."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lawfit.fitting.rows import EPS, Floats, Mask, Rows
from lawfit.formula import Expr, Program, derivative

# Normal equations square the condition number: they serve only where that costs no digit we show.
_LEAST_EIGENVALUE = 1e-7
_FEWEST_ROWS_FOR_GRAM = 2000


@dataclass(frozen=True, eq=False)
class Local:
    """All that rows say about small steps: `|r - J d|² = rss - |q|² + |q - R d|²`."""

    R: Floats
    q: Floats
    rss: float


class Model:
    """`theta` holds the parameters in the order of `names`.

    Its shape is (parameters,), or (parameters, trials, 1) to evaluate many trials at once.
    """

    def __init__(
        self,
        form: Expr,
        names: Iterable[str],
        bounds: Mapping[str, tuple[float, float]] | None = None,
    ) -> None:
        self.form = form
        self.names = tuple(names)
        self.slopes = [derivative(form, name) for name in self.names]
        limits = [(bounds or {}).get(name, (-np.inf, np.inf)) for name in self.names]
        self.low, self.high = np.array(limits, dtype=float).reshape(-1, 2).T
        self.bounded = bool(bounds)
        self._value = Program([form])
        self._all = Program([*self.slopes, form])

    @cached_property
    def linear(self) -> Mask:
        """A large set of parameters in which, with the others held, the form is linear."""
        free = set(self.names)
        needs = [free.intersection(slope.names) for slope in self.slopes]
        chosen: set[str] = set()
        alone = {name for name, need in zip(self.names, needs, strict=True) if name not in need}
        for name, need in sorted(
            zip(self.names, needs, strict=True), key=lambda pair: len(pair[1] & alone)
        ):
            if name in alone and not need & chosen:
                chosen.add(name)
        return np.array([name in chosen for name in self.names], dtype=bool)

    def bind(self, theta: Floats) -> dict[str, Floats]:
        return dict(zip(self.names, theta, strict=True))

    def formula(self, theta: Floats) -> Expr:
        return self.form.substitute(dict(zip(self.names, theta.tolist(), strict=True)))

    def residuals(self, theta: Floats, rows: Rows) -> Floats:
        residuals: Floats = self.stack(self._value, theta, rows)[0]
        return residuals

    def rss(self, theta: Floats, rows: Rows) -> float:
        """The weighted sum of squares; infinite where the form is undefined on any row."""
        parts = (self.residuals(theta, block) for block in rows.blocks())
        total = sum(float(part @ part) for part in parts)
        return total if total < np.inf else np.inf

    def system(self, theta: Floats, rows: Rows) -> Floats:
        """The weighted Jacobian, a row for each parameter, and then the weighted residuals."""
        return self.stack(self._all, theta, rows)

    def stack(self, program: Program, theta: Floats, rows: Rows) -> Floats:
        """The weighted results of a program whose last is the form, turned into residuals."""
        system = np.empty((len(program.outputs), *theta.shape[1:-1], len(rows)))
        program(rows.columns | self.bind(theta), system)
        np.subtract(rows.y, system[-1], out=system[-1])
        if rows.weight is not None:
            system *= rows.weight
        return system

    def mend(self, system: Floats, theta: Floats, rows: Rows) -> None:
        """Use differences where a slope is 0·∞ or ∞/∞, as for `x^b` at 0 or a far logistic tail.

        A parameter that cannot move at all, as the power of a negative base, gets no slope.
        """
        broken = ~np.isfinite(system[:-1]) & np.isfinite(system[-1])
        for index in np.flatnonzero(broken.any(axis=tuple(range(1, broken.ndim)))):
            moved = theta.copy()
            step = np.sqrt(EPS) * np.where(theta[index] == 0, 1.0, theta[index])
            moved[index] += step
            difference = (system[-1] - self.residuals(moved, rows)) / step
            slope = np.where(broken[index], difference, system[index])
            system[index] = np.where(np.isfinite(slope).all(axis=-1, keepdims=True), slope, 0.0)

    def local(self, theta: Floats, rows: Rows) -> Local | None:
        """One pass over the rows, a block at a time. None where the form is undefined."""
        if len(rows) >= _FEWEST_ROWS_FOR_GRAM and (quick := self._by_gram(theta, rows)):
            return quick
        size = len(self.names) + 1
        triangle = np.zeros((size, size))
        for count, block in enumerate(rows.blocks(size)):
            system = self.system(theta, block)
            if not np.isfinite(system.sum()):
                self.mend(system, theta, block)
            part = np.linalg.qr(system.T, "r")
            if count or len(part) < size:
                part = np.linalg.qr(np.vstack([part, triangle]), "r")
            triangle = part
        rss = float(triangle[:, -1] @ triangle[:, -1])
        return Local(triangle[:-1, :-1], triangle[:-1, -1], rss) if rss < np.inf else None

    def _by_gram(self, theta: Floats, rows: Rows) -> Local | None:
        size = len(self.names) + 1
        gram = np.zeros((size, size))
        for block in rows.blocks(size):
            system = self.system(theta, block)
            gram += system @ system.T
            if not np.isfinite(gram).all():
                return None
        norms = np.sqrt(gram.diagonal()[:-1])
        if not norms.min(initial=1.0) > 1e-140:
            return None
        eigenvalues, vectors = np.linalg.eigh(gram[:-1, :-1] / norms / norms[:, None])
        if eigenvalues.min(initial=1.0) < _LEAST_EIGENVALUE:
            return None
        roots = np.sqrt(eigenvalues)
        q = vectors.T @ (gram[:-1, -1] / norms) / roots
        return Local(roots[:, None] * vectors.T * norms, q, float(gram[-1, -1]))
