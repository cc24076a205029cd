"""How a formula behaves between the rows and just beyond them, where the next row may fall."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from lawfit.formula import Expr, Floats, bounds, call, evaluate, evaluate_all, walk
from lawfit.search.knowledge import Box

CLOSE = 1e-3  # A formula that leaves less of the variance may be a law, however long.
WILD = 1.3  # how much better a formula must fit to be worth a pole, or a wave that skips cycles
MARGIN = 0.05  # of each column's range, within which there must be no pole
TAIL = 8  # rows that show how far a column's tail reaches
STRAY = 0.3  # how many rows of a table as long again lie far out in one tail
PROBES = 1000
WIDEST_STEP = 0.95  # radians between a wave's samples; the days of a week are 0.9 apart


class Surroundings:
    def __init__(self, columns: dict[str, Floats], y: Floats, ranges: Box) -> None:
        """`ranges` are the whole table's, where the rows given are only a sample."""
        self.columns, self.low, self.high = columns, float(y.min()), float(y.max())
        self.rows, self.scale = len(y), float(y.std()) or 1.0
        self.remoteness = np.abs(y - np.median(y))
        self.ranges = {label: (x.min(), x.max()) for label, x in columns.items()} | ranges
        self.levelled = {label for label, x in columns.items() if len(np.unique(x)) < len(x) / 4}
        self.box: Box = {}
        self.strays: dict[str, list[tuple[int, float]]] = {}  # (a row, its column pushed out)
        for label, x in columns.items():
            order, (low, high) = np.argsort(x), self.ranges[label]
            span = high - low
            self.box[label] = _beyond(low, -MARGIN * span), _beyond(high, MARGIN * span)
            self.strays[label] = [
                (row, _beyond(x[tail[0]], np.clip(3 * (x[tail[0]] - x[tail[-1]]), -span, span)))
                for tail in (order[:TAIL], order[::-1][:TAIL])
                for row in tail[:3].tolist()
            ]
            if _may_next_be_zero(x[order]):
                self.strays[label][0] = order[0], 0.0

    def may_have_pole(self, formula: Expr) -> bool:
        """Within the ranges or their margins, by interval bounds, which err towards yes."""
        return not all(map(math.isfinite, bounds(formula, self.box)))

    def has_pole(self, formula: Expr) -> bool:
        """Within the ranges, as points there show: a divisor reaches 0, or there is no value."""
        values, *below = evaluate_all([formula, *_divisors(formula)], self._probes)
        return not np.isfinite(values).all() or any(u.min() <= 0 <= u.max() for u in below)

    def hides_pole(self, formula: Expr) -> bool:
        """Whether it blows up between rows that give no sign of that. sin(x)/x does not."""
        span, way = self.high - self.low, np.linspace(0, 1, PROBES)
        for rows in self.tame_crossings(formula):
            path = {label: np.interp(way, (0, 1), x[rows]) for label, x in self.columns.items()}
            values = evaluate(formula, path)
            if not self.low - span < values.min() <= values.max() < self.high + span:
                return True
        return False

    def tame_crossings(self, formula: Expr) -> Iterator[list[int]]:
        """The nearest row on each side, where a divisor passes 0 and the target stays ordinary."""
        for divisor in _divisors(formula):
            below = evaluate(divisor, self.columns)
            if below.min() < 0 < below.max():
                order = np.argsort(distance := np.abs(below))
                # More than one, since a fit can put a pole beside an outlier.
                nearest = distance <= distance[order[2 + self.rows // 100]]
                if np.median(self.remoteness[nearest]) < np.quantile(self.remoteness, 0.8):
                    yield [order[np.argmax(side * below[order] > 0)] for side in (-1, 1)]

    @cached_property
    def _probes(self) -> dict[str, Floats]:
        """Points within the ranges, half of them at an end of any one."""
        rng = np.random.default_rng(0)
        return {
            label: np.interp(rng.uniform(-0.5, 1.5, PROBES), (0, 1), ends)
            for label, ends in self.ranges.items()
        }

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

    def skips_cycles(self, formula: Expr) -> bool:
        """Whether a wave is only a look-up table for a column's few values."""
        phases = [node.args[0] for node in walk(formula) if node.op in ("sin", "cos")]
        phases = [phase for phase in phases if self.levelled.issuperset(phase.names)]
        steps = (np.diff(np.unique(evaluate(phase, self.columns))) for phase in phases)
        return any(len(each) and np.median(each) > WIDEST_STEP for each in steps)


def _may_next_be_zero(rising: Floats) -> bool:
    """Whether it is a count that starts just above 0, and is small or has few rows there."""
    low, tail = rising[0], rising[:TAIL][-1]
    near = (low == 1 and rising[-1] <= 12) or 0 < low <= min(3, 3 * (tail - low))
    return bool(near and not (rising % 1).any())


def _divisors(formula: Expr) -> Iterator[Expr]:
    for node in walk(formula):
        if node.op == "div":
            yield from _factors(node.args[1])
        elif node.op == "pow" and (node.args[1].value or 0) < 0:
            yield from _factors(node.args[0])
        elif node.op == "tan":
            yield call("cos", *node.args)


def _factors(product: Expr) -> Iterator[Expr]:
    """A square reaches 0 without changing sign, so powers are opened too."""
    if product.op in ("mul", "pow", "abs"):
        for part in product.args[: 2 if product.op == "mul" else 1]:
            yield from _factors(part)
    elif product.names:
        yield product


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
