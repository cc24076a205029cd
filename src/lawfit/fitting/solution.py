"""Fitted parameters with their covariance, and the errors that follow from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from lawfit.fitting.descent import Optimum, Steps, column_norms
from lawfit.fitting.model import Model
from lawfit.fitting.rows import Floats, Rows
from lawfit.formula import Expr, fold, number

_NEGLIGIBLE = 1e-7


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
        steps = Steps(optimum.local, column_norms(optimum.local))
        rank = max(steps.rank - (optimum.state == "adrift"), 0)
        root = steps.axes[:rank] / steps.singular[:rank, None]
        null = steps.axes[rank:]
        if len(null):
            # Rounding blurs a null direction by about the weakest one that is kept.
            blur = 1e-14 / steps.singular[:rank].min(initial=1.0)
            null = np.where(np.abs(null) > np.clip(blur, _NEGLIGIBLE, 1e-3), null, 0.0)
        values = dict(zip(model.names, (optimum.theta + 0.0).tolist(), strict=True))
        root, null = ((axes * steps.per_unit).T for axes in (root, null))
        return cls(model.form, values, model.names, root, null)

    @property
    def theta(self) -> Floats:
        return np.array([self.values[name] for name in self.free])

    @property
    def rank(self) -> int:
        return int(self.root.shape[1])

    @property
    def formula(self) -> Expr:
        def leaf(node: Expr) -> Expr:
            return number(self.values[str(node.leaf)]) if node.leaf in self.values else node

        def branch(node: Expr, args: list[Expr]) -> Expr:
            if node.op == "neg" and args[0].value is not None:  # Never print -(-2).
                return number(-args[0].value)
            return Expr(node.op, tuple(args))

        return fold(self.form, leaf, branch)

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
        drift = np.abs(self.null.T @ gradients)
        undetermined = drift > 1e-5 * (np.abs(self.null.T) @ np.abs(gradients))
        errors = np.multiply(spread, self.noise, out=spread, where=spread > 0)
        return np.where(undetermined.any(axis=0), np.inf, errors)

    def error_of(self, expr: Expr, columns: Mapping[str, Floats], count: int) -> Floats:
        """Standard errors of a formula in the parameters, on `count` rows, to first order."""
        fixed = {name: value for name, value in self.values.items() if name not in self.free}
        model, theta = Model(expr.substitute(fixed), self.free), self.theta
        errors = []
        with np.errstate(all="ignore"):
            for block in Rows(dict(columns), np.zeros(count)).blocks(len(theta)):
                system = model.system(theta, block)
                model.mend(system, theta, block)
                errors.append(self.error_along(system[:-1]))
        return np.concatenate(errors)
