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
OTHER_FUNCTION = 4.0  # one that the user listed
DEFINED = 1.5  # one that the user took the trouble to define
# Where one column acts linearly, it is no surprise that others do too, or that there is an offset.
SLOPE_DISCOUNT, OFFSET_DISCOUNT = 5.0, 4.0
COINCIDENCE = 3.0  # more, for a simple coefficient beside a fitted one

# A fitted number also pays for its digits (see `description_length`), so a rare simple number
# may be priced above these two and still be the cheaper choice.
ANY_EXPONENT, ANY_COEFFICIENT = 6.0, 5.0
EXPONENTS = {
    1.0: 0.4, 2.0: 1.4, 1 / 2: 2.3, 3.0: 3.2, 4.0: 4.0, 3 / 2: 4.4, 1 / 3: 5.3, 2 / 3: 5.3,
    5.0: 5.3, 6.0: 5.8, 5 / 2: 6.5, 1 / 4: 6.5, 3 / 4: 7.5, 7.0: 7.5, 8.0: 7.5, 4 / 3: 7.5,
    5 / 3: 7.5, 7 / 2: 7.5, 12.0: 8.5,
}  # fmt: skip
ODD_POWER = 2.0  # more, for any power of a function but 1 and -1, or a sine's square


def _simple_coefficients() -> dict[tuple[Fraction, int], float]:
    """The prices of fractions times pi to the power 0, 1 or -1."""
    wholes = {1: 0.0, 2: 3.2, 3: 5.0, 4: 5.0, 5: 6.2, 6: 6.2, 8: 6.7, 10: 6.2}
    with_pi = {1: 0.0, 2: 0.0, 3: 2.0, 4: 0.0, 6: 2.0, 8: 1.5}
    prices: dict[tuple[Fraction, int], float] = {}
    for power, base, parts in ((0, 0.7, wholes), (1, 6.5, with_pi), (-1, 6.5, with_pi)):
        for above, first in parts.items():
            for below, second in parts.items():
                price = (
                    base
                    + first
                    + second
                    + 1.5 * (below > 1 and power > 0)
                    + 1.5 * (above > 1 and power < 0)
                )
                if math.gcd(above, below) == 1 and price < 11:
                    prices[Fraction(above, below), power] = price
    return prices


_SIMPLE = _simple_coefficients()
SPELLINGS = {float(ratio) * math.pi**power: (ratio, power) for ratio, power in _SIMPLE}
COEFFICIENTS = {value: _SIMPLE[spelling] for value, spelling in SPELLINGS.items()}
_NEAREST = {round(value * 1e11): value for value in COEFFICIENTS}


def clean_coefficient(value: float) -> float:
    """Remove the rounding error that arithmetic leaves on a simple value."""
    if not 0.01 < abs(value) < 100 or value == 1:
        return value
    return math.copysign(_NEAREST.get(round(abs(value) * 1e11), value), value)


def clean_exponent(value: float) -> float:
    if value.is_integer():
        return value
    twelfths = round(value * 12)
    return twelfths / 12 if abs(value * 12 - twelfths) < 1e-10 else value


def coefficient_price(value: float) -> float:
    return COEFFICIENTS.get(abs(value), ANY_COEFFICIENT)


def fitted_exponent_price(value: float) -> float:
    """A tiny exponent usually imitates a logarithm, and a huge one an exponential."""
    size = abs(value)
    return ANY_EXPONENT + (0 if 0.2 < size < 8 else 3 if size < 25 else 9)
