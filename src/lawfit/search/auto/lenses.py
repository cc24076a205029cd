"""Transformations of the target. Seen through the right one, a nested law is a plain sum."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lawfit.formula import Floats
from lawfit.search.auto.model import ONE, Sum, apply, bracket


class Lens(NamedTuple):
    weight: float  # how often to try it
    transform: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    undo: Callable[[Sum], Sum]  # a formula for the transformed target -> one for the target
    suits: Callable[[Floats], bool]
    needs: str = ""  # the function that `undo` calls
    power: float = 1.0  # that `undo` raises it to
    even: bool = False  # whether it takes a negative target by its size


def _positive(y: Floats) -> bool:
    return bool(y.min() > 0)


def _power(weight: float, q: float) -> Lens:
    return Lens(
        weight,
        lambda y: y**q,
        lambda y: q * y ** (q - 1),
        lambda total: (bracket(*total, power=1 / q),),
        (lambda y: bool(y.all())) if q == -1 else _positive,
        power=1 / q,
        even=True,
    )


def _inverse_of(
    name: str, weight: float, transform: Callable[[Floats], Floats],
    slope: Callable[[Floats], Floats], low: float, high: float,
) -> Lens:  # fmt: skip
    """For a target that lies between `low` and `high`, and fills a fair part of that range."""

    def suits(y: Floats) -> bool:
        least, most = np.quantile(y, [0.02, 0.98])  # Noise may take a few rows outside.
        return bool(low < least and most < high and most - least > 0.2)

    return Lens(weight, transform, slope, lambda total: (apply(name, *total),), suits, name)


PLAIN = "plain"
LENSES = {
    PLAIN: Lens(5, lambda y: y, np.ones_like, lambda total: total, lambda y: True),
    "square": _power(1.5, 2.0),
    "reciprocal": _power(1.5, -1.0),
    "reciprocal square": _power(0.7, -2.0),
    "log": Lens(
        1.5,
        np.log,
        np.reciprocal,
        lambda total: (apply("exp", *total),),
        _positive,
        "exp",
        even=True,
    ),
    "log of the rest": Lens(
        1.5,
        lambda y: np.log(1 - y),
        lambda y: 1 / (y - 1),
        lambda total: (ONE, apply("exp", *total).scaled(-1)),
        lambda y: bool(y.min() > 0 and 0.5 < y.max() < 1),
        "exp",
    ),
    "exp": _inverse_of("log", 1, np.exp, np.exp, -300, 300),
    "sin": _inverse_of("asin", 1, np.sin, np.cos, -np.pi / 2, np.pi / 2),
    "cos": _inverse_of("acos", 0.7, np.cos, lambda y: -np.sin(y), 0, np.pi),
    "tan": _inverse_of("atan", 0.5, np.tan, lambda y: np.cos(y) ** -2, -np.pi / 2, np.pi / 2),
}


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
