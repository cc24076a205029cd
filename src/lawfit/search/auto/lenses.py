"""Transformations of the target. Seen through the right one, a nested law is a plain sum."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lawfit.formula import Floats
from lawfit.search.auto.model import ONE, Sum, apply, bracket, scale

INSIDE = 0.85  # the share of rows that must be in a lens's domain; noise takes some outside
FILL = 0.2  # of a bounded domain, how much the target must span


class Lens(NamedTuple):
    weight: float  # how often to try it
    transform: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    undo: Callable[[Sum], Sum]  # a formula for the transformed target -> one for the target
    domain: tuple[float, float]
    needs: str = ""  # the function that `undo` calls
    power: float = 1.0  # that `undo` raises it to
    even: bool = False  # whether it takes a negative target by its size

    def suits(self, y: Floats) -> bool:
        return bool(self._holds(y).mean() > INSIDE and (self.even or np.ptp(y) > FILL))

    def _holds(self, y: Floats) -> Floats:
        return np.asarray((self.domain[0] < y) & (y < self.domain[1]))

    def applied(self, y: Floats, around: Floats) -> tuple[Floats, Floats]:
        """y, through the lens's tangent at `around`, and weights that keep its errors the same."""
        slope = self.slope(around)
        seen = self.transform(around) + slope * (y - around)
        usable = self._holds(around) & np.isfinite(seen)
        steepness = np.where(usable, np.abs(slope), np.inf)
        return np.where(usable, seen, 0), 1 / np.maximum(steepness, np.quantile(steepness, 0.02))


_ANY, _POSITIVE, _ACUTE = (-math.inf, math.inf), (0.0, math.inf), (-math.pi / 2, math.pi / 2)


def _power(weight: float, q: float) -> Lens:
    return Lens(
        weight, lambda y: y**q, lambda y: q * y ** (q - 1),
        lambda total: (bracket(*total, power=1 / q),),
        _ANY if q == -1 else _POSITIVE, power=1 / q, even=True,
    )  # fmt: skip


def _inverse_of(
    name: str, weight: float, transform: Callable[[Floats], Floats],
    slope: Callable[[Floats], Floats], domain: tuple[float, float],
) -> Lens:  # fmt: skip
    return Lens(weight, transform, slope, lambda total: (apply(name, *total),), domain, name)


PLAIN = "plain"
LENSES = {
    PLAIN: Lens(5, lambda y: y, np.ones_like, lambda total: total, _ANY),
    "square": _power(1.5, 2.0),
    "reciprocal": _power(1.5, -1.0),
    "reciprocal square": _power(0.7, -2.0),
    "log": _inverse_of("exp", 1.5, np.log, np.reciprocal, _POSITIVE)._replace(even=True),
    "log of the rest": Lens(
        1.5, lambda y: np.log(1 - y), lambda y: 1 / (y - 1),
        lambda total: (ONE, apply("exp", *total).scaled(-1)), (0, 1), "exp",
    ),
    "logit": Lens(
        1, lambda y: np.log(y / (1 - y)), lambda y: 1 / (y - y * y),
        lambda total: (bracket(ONE, apply("exp", *scale(total, -1)), power=-1.0),), (0, 1), "exp",
    ),
    "exp": _inverse_of("log", 1, np.exp, np.exp, (-300, 300)),
    "sin": _inverse_of("asin", 1, np.sin, np.cos, _ACUTE),
    "cos": _inverse_of("acos", 0.7, np.cos, lambda y: -np.sin(y), (0, math.pi)),
    "tan": _inverse_of("atan", 0.5, np.tan, lambda y: np.cos(y) ** -2, _ACUTE),
}  # fmt: skip


def lens_weights(
    y: Floats, sign: float, offered: Sequence[str], hints: Sequence[Sum]
) -> dict[str, float]:
    """The lenses that suit y. One that undoes the outermost function of a hint weighs more."""
    outer = {(base.name, power) for model in hints for base, power in model[-1].calls}
    return {PLAIN: LENSES[PLAIN].weight} | {
        label: lens.weight * (3 if (lens.needs, lens.power) in outer else 1)
        for label, lens in LENSES.items()
        if label != PLAIN and lens.needs in offered and lens.suits(sign * y if lens.even else y)
    }
