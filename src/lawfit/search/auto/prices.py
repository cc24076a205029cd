"""What a formula costs to describe, in nats: the prior that the search and the pick share.

A formula's description length is its price plus rows/2 * log(mean squared error).
"""

from __future__ import annotations

import math
from fractions import Fraction

TERM = 1.0
REPEAT = 2.0  # of a call that the formula has used already
FUNCTIONS = {
    "": 1.2, "exp": 2.5, "log": 3.0, "sin": 3.0, "cos": 3.0, "tanh": 4.5, "atan": 5.0,
    "asin": 5.0, "acos": 5.5, "abs": 6.0,
}  # fmt: skip
OTHER_FUNCTION = 4.0  # one that the user named or defined

ANY_EXPONENT = 7.0
EXPONENTS = {
    1.0: 0.4, 2.0: 1.3, 1 / 2: 2.0, 3.0: 2.8, 4.0: 3.5, 3 / 2: 3.8, 1 / 3: 4.5, 2 / 3: 4.5,
    5.0: 4.5, 6.0: 5.0, 5 / 2: 5.5, 1 / 4: 5.5, 3 / 4: 6.0, 7.0: 6.0, 8.0: 6.0, 4 / 3: 6.2,
    5 / 3: 6.2, 7 / 2: 6.2,
}  # fmt: skip

ANY_COEFFICIENT = 5.5


def _simple_coefficients() -> dict[tuple[Fraction, int], float]:
    """Fractions, and fractions times or over pi, that are cheaper than any other number."""
    wholes = {1: 0.0, 2: 1.8, 3: 2.8, 4: 2.8, 5: 3.8, 6: 3.8, 8: 3.8, 10: 3.8}
    with_pi = {1: 0.0, 2: 0.0, 3: 1.0, 4: 0.2, 6: 1.2, 8: 1.0}
    prices: dict[tuple[Fraction, int], float] = {}
    for power, base, parts in ((0, 0.7, wholes), (1, 4.0, with_pi), (-1, 4.0, with_pi)):
        for above, first in parts.items():
            for below, second in parts.items():
                price = base + first + second
                if math.gcd(above, below) == 1 and price < ANY_COEFFICIENT:
                    prices[Fraction(above, below), power] = price
    return prices


_SIMPLE = _simple_coefficients()
SPELLINGS = {float(ratio) * math.pi**power: (ratio, power) for ratio, power in _SIMPLE}
COEFFICIENTS = {value: _SIMPLE[spelling] for value, spelling in SPELLINGS.items()}
_NEAREST = {round(value * 1e11): value for value in COEFFICIENTS}


def clean_coefficient(value: float) -> float:
    """Remove the rounding error that arithmetic leaves on a simple value."""
    if not 0.01 < abs(value) < 100:
        return value
    return math.copysign(_NEAREST.get(round(abs(value) * 1e11), value), value)


def clean_exponent(value: float) -> float:
    twelfths = round(value * 12)
    return twelfths / 12 if abs(value * 12 - twelfths) < 1e-10 else value


def coefficient_price(value: float) -> float:
    return COEFFICIENTS.get(abs(value), ANY_COEFFICIENT)


def exponent_price(value: float) -> float:
    return EXPONENTS.get(abs(value), ANY_EXPONENT)
