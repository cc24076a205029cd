"""Fitted parameters with their covariance, and the errors that follow from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lawfit.fitting.descent import Optimum
from lawfit.fitting.local import Steps
from lawfit.fitting.model import Model
from lawfit.fitting.rows import Rows
from lawfit.formula import Expr, Floats, fold, number


@dataclass(frozen=True, eq=False)
class Solution:
    """The covariance of the `free` parameters is `noise² · root @ root.T`.

    Its root is kept because errors of predictions then lose half as many digits. The columns of
    `null` are the directions in which the parameters can move without changing the fit.
    """

    form: Expr
    values: dict[str, float]
    free: tuple[str, ...]
    root: Floats
    null: Floats
    noise: float = 1.0

    @classmethod
    def at(cls, model: Model, optimum: Optimum) -> Solution:
        local = optimum.local
        values = dict(zip(model.names, (optimum.theta + 0.0).tolist(), strict=True))
        if local.inverse is not None and optimum.state != "adrift":
            return cls(model.form, values, model.names, local.inverse, np.zeros((len(values), 0)))
        steps = Steps(local)
        _, singular, axes = steps.decomposition
        rank = max(steps.rank - (optimum.state == "adrift"), 0)
        # Rounding blurs a null direction, the more so the weaker the last one that is kept.
        blur = min(max(1e-14 / singular[:rank].min(initial=1.0), 1e-7), 1e-3)
        null = np.where(np.abs(axes[rank:]) > blur, axes[rank:], 0.0) / local.norms
        return cls(model.form, values, model.names, steps.root[:, :rank], null.T)

    @property
    def theta(self) -> Floats:
        return np.array([self.values[name] for name in self.free])

    @property
    def rank(self) -> int:
        return int(self.root.shape[1])

    @cached_property
    def formula(self) -> Expr:
        def leaf(node: Expr) -> Expr:
            return number(self.values[str(node.leaf)]) if node.leaf in self.values else node

        def branch(node: Expr, args: list[Expr]) -> Expr:
            if node.op == "neg" and args[0].value is not None:  # Never print -(-2).
                return number(-args[0].value)
            return Expr(node.op, tuple(args))

        return fold(self.form, leaf, branch)

    def with_fixed(self, expr: Expr) -> Expr:
        """With numbers in place of the parameters that were not fitted."""
        return expr.substitute({n: value for n, value in self.values.items() if n not in self.free})

    def shortest(self) -> Solution:
        """Of the equally good solutions of a linear form, the pseudo-inverse's."""
        if not self.null.size:
            return self
        null = self.null / np.abs(self.null).max(axis=0)
        theta = self.theta - null @ np.linalg.lstsq(null, self.theta)[0]
        return replace(self, values=self.values | dict(zip(self.free, theta.tolist(), strict=True)))

    def error_along(self, gradients: Floats) -> Floats:
        """Standard errors of quantities with these gradients, one a column."""
        spread = np.hypot.reduce(self.root.T @ gradients, axis=0, initial=0.0)
        errors: Floats = np.multiply(spread, self.noise, out=spread, where=spread > 0)
        if self.null.size:
            drift = np.abs(self.null.T @ gradients)
            errors[(drift > 1e-5 * (np.abs(self.null.T) @ np.abs(gradients))).any(axis=0)] = np.inf
        return errors

    def error_of(self, expr: Expr, columns: Mapping[str, Floats], count: int) -> Floats:
        """Standard errors of a formula in the parameters, on `count` rows, to first order."""
        model, theta = Model(self.with_fixed(expr), self.free), self.theta
        errors = []
        with np.errstate(all="ignore"):
            for block in Rows(dict(columns), np.zeros(count)).blocks(len(theta)):
                errors.append(self.error_along(model.system(theta, block)[:-1]))
        return np.concatenate(errors)
