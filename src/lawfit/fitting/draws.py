"""Random parameter values at scales taken from the data.

A walk down the formula tells each node how large it should be: the whole about as large as y, the
argument of `exp` near 1, the terms of a sum alike or cancelling on some row. A parameter then takes
the value that makes it so. That is how 5.67e-8, 1e14 or a peak at 532 come up without a hint.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from lawfit.fitting.model import Model, signed_terms
from lawfit.fitting.rows import Mask, Rows
from lawfit.formula import OPERATORS, Expr, Floats

_WHOLE_POWERS = np.array([1.0, 1, 2, 2, 2, 3, 4, 0.5])


@dataclass(frozen=True)
class _Want:
    """A node's size in each trial: its value on the anchor row, or its `spread` over all rows."""

    size: Floats
    spread: Mask
    signed: Mask


class Draws:
    """`count` trials at once. Every value is an array that broadcasts to (trials, rows).

    `kept` gives values that some trials keep (NaN in the others). `tones` gives, for a column, the
    frequencies that stand out along it. Each trial is anchored on one row of `rows`.
    """

    def __init__(
        self,
        model: Model,
        rows: Rows,
        kept: Floats,
        tones: Mapping[str, Floats],
        rng: np.random.Generator,
    ) -> None:
        self._rng, self._rows, self._tones = rng, rows, tones
        self._shape = (kept.shape[1], 1)
        self._kept = dict(zip(model.names, kept, strict=True))
        self._bounds = dict(zip(model.names, zip(model.low, model.high, strict=True), strict=True))
        self._known = dict(rows.columns)
        self._anchor = rng.integers(len(rows), size=self._shape)
        self._chance_of_minus = rng.choice([0.0, 0.2, 0.5], self._shape)
        self._never = np.zeros(self._shape, dtype=bool)
        self._draw(model.form, _Want(self._on_anchor(rows.y), self._never, ~self._never))
        self.theta: Floats = np.array([self._known[name] for name in model.names])

    def _draw(self, node: Expr, want: _Want) -> Floats:
        if node.op == "number":
            return np.array([node.leaf], dtype=float)
        if node.op == "name":
            if node.leaf not in self._known:
                self._known[str(node.leaf)] = self._parameter(str(node.leaf), want)
            return self._known[str(node.leaf)]
        if not self._is_open(node):
            parts = [self._draw(part, want) for part in node.args]
        elif node.op in ("add", "sub"):
            return self._sum(node, want)
        elif node.op in ("mul", "div"):
            parts = self._product(node, want)
        elif node.op == "pow":
            parts = self._power(node.args[0], node.args[1], want)
        else:
            parts = [self._draw(node.args[0], self._argument(node, want))]
        value: Floats = OPERATORS[node.op].value(*parts)
        return value

    def _parameter(self, name: str, want: _Want) -> Floats:
        sign = np.where(self._chance(self._chance_of_minus), -1.0, 1.0)
        value = np.where(want.signed, want.size, sign * np.abs(want.size))
        plain = ~np.isfinite(value) | (value == 0) | self._chance(0.04)
        value = np.where(plain, sign * self._between(0.1, 10), value)
        low, high = self._bounds[name]
        if low > -np.inf or high < np.inf:
            if np.isfinite(high - low):
                inside = self._rng.uniform(low, high, self._shape)
            else:
                inside = low + np.abs(value) if low > -np.inf else high - np.abs(value)
            for other in (-value, inside):
                value = np.where((value < low) | (value > high), other, value)
        return np.where(np.isnan(self._kept[name]), value, self._kept[name])

    def _sum(self, node: Expr, want: _Want) -> Floats:
        terms = sorted(signed_terms(node), key=lambda t: (self._rank(t[1]), not self._varies(t[1])))
        total = None
        for sign, term in terms:
            wish = replace(want, size=sign * want.size)
            if total is not None and self._is_open(term):
                wish = self._beside(total, want, sign)
            value = sign * self._draw(term, wish)
            total = value if total is None else total + value
        assert total is not None
        return total

    def _beside(self, total: Floats, want: _Want, sign: float) -> _Want:
        """A further term cancels those before it near the anchor, matches them, or completes."""
        here = self._on_anchor(total)
        miss = total.std(axis=-1, keepdims=True) * self._between(0.003, 3) * self._normal()
        miss = np.where(miss == 0, here * self._between(0.01, 1) * self._normal(), miss)
        kind = self._rng.choice(4, self._shape, p=[0.35, 0.4, 0.15, 0.1])
        alike = here * np.exp(1.7 * self._normal())
        size = np.choose(kind, [miss - here, alike, want.size - here, want.size])
        return _Want(sign * size, want.spread & (kind == 3), kind % 2 == 0)

    def _product(self, node: Expr, want: _Want) -> list[Floats]:
        """The factor with less freedom goes first, and the other makes up the size."""
        first, second = sorted((0, 1), key=lambda side: self._rank(node.args[side]))
        unit = _Want(np.ones(self._shape), self._never, ~self._never)
        settled = self._draw(node.args[first], unit)
        if node.op == "mul":
            size = want.size / self._measure(settled, want)
        elif first == 1:
            size = want.size / self._measure(1 / settled, want)
        else:
            size = self._measure(settled, want) / want.size
        spread = want.spread & (settled.shape[-1] == 1)
        rest = self._draw(node.args[second], _Want(size, spread, want.signed))
        return [settled, rest] if first == 0 else [rest, settled]

    def _power(self, base: Expr, exponent: Expr, want: _Want) -> list[Floats]:
        if self._varies(exponent) and self._is_open(exponent):
            lower = self._draw(base, _Want(self._between(0.3, 10), self._never, ~self._never))
            order = self._order_one()
            size = order.size / self._measure(np.log(lower), order)
            return [lower, self._draw(exponent, replace(order, size=size))]
        whole = self._rng.choice(_WHOLE_POWERS, self._shape)
        size = np.where(self._chance(0.5), whole, self._between(0.15, 8))
        power = self._draw(exponent, _Want(size, self._never, self._never))
        if self._varies(exponent):
            order = self._order_one()
            size = np.exp(order.size / self._measure(power, order) * np.sign(self._normal()))
            return [self._draw(base, _Want(size, self._never, ~self._never)), power]
        size = np.abs(want.size) ** (1 / power)
        return [self._draw(base, _Want(size, want.spread, self._never)), power]

    def _argument(self, node: Expr, want: _Want) -> _Want:
        match node.op:
            case "neg":
                return replace(want, size=-want.size)
            case "abs" | "relu":
                return replace(want, signed=self._never)
            case "sqrt":
                return _Want(want.size**2, self._never, ~self._never)
            case "log":
                return _Want(self._between(0.01, 100), self._never, ~self._never)
            case "asin" | "acos":
                return _Want(self._between(0.05, 1), self._never, self._never)
            case "sin" | "cos":
                return self._phase(node)
        return self._order_one()

    def _phase(self, node: Expr) -> _Want:
        """From a fraction of a cycle to dozens; or, along one column, a tone that stands out."""
        size, spread = self._between(0.2, 60), ~self._never
        columns = [name for name in node.names if name in self._rows.columns]
        if not columns:
            return _Want(self._between(0.1, 3), self._never, self._never)
        if len(columns) == 1 and columns[0] in self._tones:
            tone = self._rng.choice(self._tones[columns[0]], self._shape)
            size = np.where(self._chance(0.5), tone * self._rows.columns[columns[0]].std(), size)
        return _Want(size, spread, self._never)

    def _order_one(self) -> _Want:
        return _Want(self._between(0.07, 20), self._chance(0.5), self._never)

    def _measure(self, value: Floats, want: _Want) -> Floats:
        if value.shape[-1] == 1:
            return value
        return np.where(want.spread, value.std(axis=-1, keepdims=True), self._on_anchor(value))

    def _on_anchor(self, value: Floats) -> Floats:
        full = np.broadcast_to(value, (self._shape[0], len(self._rows)))
        return np.take_along_axis(full, self._anchor, axis=1)

    def _rank(self, node: Expr) -> int:
        """0: nothing is left to draw in it. 1: something is. 2: it can take any size."""
        if node.op == "name":
            return 0 if node.leaf in self._known else 2
        ranks = [self._rank(part) for part in node.args]
        if node.op in ("mul", "div", "neg", "sqrt", "abs", "relu"):
            return max(ranks)
        scalable = min(ranks) if node.op in ("add", "sub") else ranks[0] if node.op == "pow" else 0
        return 2 if scalable == 2 else int(any(ranks))

    def _is_open(self, node: Expr) -> bool:
        return any(name not in self._known for name in node.names)

    def _varies(self, node: Expr) -> bool:
        return any(name in self._rows.columns for name in node.names)

    def _between(self, low: float, high: float) -> Floats:
        return np.exp(self._rng.uniform(np.log(low), np.log(high), self._shape))

    def _chance(self, probability: float | Floats) -> Mask:
        return self._rng.random(self._shape) < probability

    def _normal(self) -> Floats:
        return self._rng.normal(size=self._shape)
