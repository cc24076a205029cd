"""The simplifier's numbers: whole numbers and fractions stay exact until they meet a decimal."""

from __future__ import annotations

import math
from fractions import Fraction

from lawfit.formula.expr import Expr, number
from lawfit.formula.printing import recurring

Number = int | Fraction | float
_LARGEST_EXACT = 10**6  # Past this, a fraction is no easier to read than a decimal.


class OutOfRange(ArithmeticError):
    """Folding numbers together would leave float64's range."""


def tidy(value: Number) -> Number:
    """The same number in its plainest type."""
    if isinstance(value, float):
        if not math.isfinite(value):
            raise OutOfRange
        if value.is_integer() and abs(value) <= _LARGEST_EXACT:
            return int(value)
        return value
    if max(abs(value.numerator), value.denominator) > _LARGEST_EXACT:
        return float(value)
    return value.numerator if value.denominator == 1 else value


def read(value: float) -> Number:
    return tidy(value if value.is_integer() else recurring(value) or value)


def exponent(value: Number) -> Number:
    """Halves are exact in an exponent, however they were written."""
    value = tidy(value)
    return Fraction(value) if isinstance(value, float) and value % 1 == 0.5 else value


def magnitude(value: Number) -> Number:
    return -value if value < 0 else value


def times(a: Number, b: Number) -> Number:
    if a == 1 or b == 1:
        return b if a == 1 else a
    return _checked(a * b, a and b)


def over(a: Number, b: Number) -> Number:
    return _checked(a / b if float in (type(a), type(b)) else Fraction(a) / Fraction(b), a)


def raised(base: Number, power: Number) -> Number:
    """base^power, for a base that is positive or a power that is whole."""
    if isinstance(power, int) and abs(power) <= 64 and not isinstance(base, float):
        return _checked(Fraction(base) ** power, base)
    return _checked(math.pow(base, power), base)


def written(value: Number) -> Expr:
    if isinstance(value, Fraction):
        return number(value.numerator) / number(value.denominator)
    return number(value)


def _checked(result: Number, nonzero: Number) -> Number:
    result = tidy(result)
    if nonzero and isinstance(result, int | float) and abs(result) < 1e-300:
        raise OutOfRange
    return result
