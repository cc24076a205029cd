"""A form as a function of its free parameters, with exact derivatives."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from itertools import compress

import numpy as np

from lawfit.fitting.local import Local, reduce_rows
from lawfit.fitting.rows import EPS, Mask, Rows
from lawfit.formula import Expr, Floats, Program, derivative, fold, join, number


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
        self.slopes = _slopes(form, self.names)
        limits = [(bounds or {}).get(name, (-np.inf, np.inf)) for name in self.names]
        self.low, self.high = np.array(limits, dtype=float).reshape(-1, 2).T
        self.bounded = bool(bounds)

    @cached_property
    def linear(self) -> Mask:
        """A large set of parameters in which, with the others held, the form is linear."""
        free = set(self.names)
        pairs = zip(self.names, self.slopes, strict=True)
        needs = {name: free.intersection(slope.names) for name, slope in pairs}
        alone = {name for name in self.names if name not in needs[name]}
        chosen: set[str] = set()
        for name in sorted(self.names, key=lambda name: len(needs[name] & alone)):
            if name in alone and not needs[name] & chosen:
                chosen.add(name)
        return np.array([name in chosen for name in self.names], dtype=bool)

    @cached_property
    def offset(self) -> Expr:
        """What is left of the form when its linear parameters are zero."""
        zeroed = set(compress(self.names, self.linear))

        def branch(node: Expr, args: list[Expr | None]) -> Expr | None:
            if not any(args) or (node.op in ("mul", "div") and not all(args)):
                return None
            return Expr(node.op, tuple(arg or number(0) for arg in args))

        return fold(self.form, lambda n: None if n.leaf in zeroed else n, branch) or number(0)

    def bind(self, theta: Floats) -> dict[str, Floats]:
        return dict(zip(self.names, theta, strict=True))

    def clip(self, theta: Floats) -> Floats:
        """Into the bounds; here the parameters are on the last axis."""
        return np.clip(theta, self.low, self.high) if self.bounded else theta

    def formula(self, theta: Floats) -> Expr:
        return self.form.substitute(dict(zip(self.names, theta.tolist(), strict=True)))

    def residuals(self, theta: Floats, rows: Rows) -> Floats:
        residuals: Floats = self._stack(self._value, theta, rows)[0]
        return residuals

    def rss(self, theta: Floats, rows: Rows) -> float:
        """The weighted sum of squares; infinite where the form is undefined on any row."""
        parts = (self.residuals(theta, block) for block in rows.blocks())
        total = sum(float(part @ part) for part in parts)
        return total if total < np.inf else np.inf

    def system(self, theta: Floats, rows: Rows) -> Floats:
        """The weighted Jacobian, a row for each parameter, and then the weighted residuals."""
        system = self._stack(self._all, theta, rows)
        if not math.isfinite(np.vdot(system, system)):
            self._mend(system, theta, rows)
        return system

    def linear_system(self, theta: Floats, rows: Rows) -> Floats:
        """The weighted term of each linear parameter, and then what those terms must add up to."""
        return self._stack(self._terms, theta, rows)

    @cached_property
    def _value(self) -> Program:
        return Program([self.form])

    @cached_property
    def _all(self) -> Program:
        return Program([*self.slopes, self.form])

    @cached_property
    def _terms(self) -> Program:
        return Program([*compress(self.slopes, self.linear), self.offset])

    def _stack(self, program: Program, theta: Floats, rows: Rows) -> Floats:
        """The weighted results of a program whose last is the form, turned into residuals."""
        system = np.empty((len(program.outputs), *theta.shape[1:-1], len(rows)))
        program(rows.columns | self.bind(theta), system)
        np.subtract(rows.y, system[-1], out=system[-1])
        if rows.weight is not None:
            system *= rows.weight
        return system

    def _mend(self, system: Floats, theta: Floats, rows: Rows) -> None:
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
        """None where the form is undefined on any row."""
        return reduce_rows(partial(self.system, theta), rows, len(theta))


def _slopes(form: Expr, names: tuple[str, ...]) -> list[Expr]:
    """Term by term, so that a sum of thousands costs no more a parameter than a short one."""
    parts: dict[str, list[Expr]] = {name: [] for name in names}
    for sign, term in signed_terms(form):
        for name in filter(parts.__contains__, term.names):
            slope = derivative(term, name)
            parts[name].append(slope if sign > 0 else -slope)
    return [join("add", slopes) for slopes in parts.values()]


def signed_terms(expr: Expr) -> list[tuple[float, Expr]]:
    """The terms of a sum from left to right, each with its sign."""
    terms, waiting = [], [(1.0, expr)]
    while waiting:
        sign, node = waiting.pop()
        if node.op in ("add", "sub"):
            waiting += [(sign if node.op == "add" else -sign, node.args[1]), (sign, node.args[0])]
        else:
            terms.append((sign, node))
    return terms
