"""How a formula behaves between the rows and just beyond them, where the next row may fall."""

from __future__ import annotations

import math

import numpy as np

from lawfit.formula import Expr, Floats, bounds, evaluate
from lawfit.search.knowledge import Box

CLOSE = 1e-3  # A formula that leaves less of the variance may be a law, however long.
MARGIN = 0.05  # of each column's range, within which there must be no pole
TAIL = 8  # rows that show how far a column's tail reaches
STRAY = 0.3  # how many rows of a table as long again lie far out in one tail


class Surroundings:
    def __init__(self, columns: dict[str, Floats], y: Floats) -> None:
        self.columns, self.low, self.high = columns, float(y.min()), float(y.max())
        self.rows, self.scale = len(y), float(y.std()) or 1.0
        self.box: Box = {}
        self.strays: dict[str, list[tuple[int, float]]] = {}  # (a row, its column pushed out)
        for label, x in columns.items():
            order = np.argsort(x)
            ends, span = x[order[[0, -1]]].tolist(), float(np.ptp(x))
            self.box[label] = _beyond(ends[0], -MARGIN * span), _beyond(ends[1], MARGIN * span)
            self.strays[label] = [
                (row, _beyond(end, float(np.clip(3 * (end - x[tail[-1]]), -span, span))))
                for end, tail in zip(ends, (order[:TAIL], order[::-1][:TAIL]), strict=True)
                for row in tail[:3].tolist()
            ]

    def has_pole(self, formula: Expr) -> bool:
        return not all(map(math.isfinite, bounds(formula, self.box)))

    def risk(self, formula: Expr) -> float:
        """The share of the variance that wild values on stray rows can be expected to cost."""
        names = formula.names
        if not names:
            return 0.0
        rows, pushed = zip(*(stray for label in names for stray in self.strays[label]), strict=True)
        columns = {label: self.columns[label][list(rows)] for label in names}
        each = len(rows) // len(names)
        for k, label in enumerate(names):
            columns[label][k * each : (k + 1) * each] = pushed[k * each : (k + 1) * each]
        values = evaluate(formula, columns)
        excess = np.maximum(np.maximum(self.low - values, values - self.high) / self.scale - 1, 0)
        return float(np.fmin(excess**2 / self.rows, 0.3).sum()) * 2 * STRAY / each


def _beyond(end: float, step: float) -> float:
    """end + step, but a column that keeps one sign does not cross zero."""
    if step < 0:
        return max(end + step, end / 2) if end >= 0 else end + step
    return min(end + step, end / 2) if end <= 0 else end + step


def may_be_law(price: float, unexplained: float) -> bool:
    """A law may have a pole that no row comes near, as 1/(a - b) has where always a > b.

    The benefit of that doubt goes to formulas that are short for how much they explain.
    """
    return unexplained < CLOSE or (unexplained < 0.15 and price < 26 - 4 * math.log(unexplained))
