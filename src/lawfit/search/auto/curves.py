"""The general curves that a factor can follow: saturation, decay, growth, a peak, oscillation."""

from __future__ import annotations

import math
from random import Random
from typing import NamedTuple

from lawfit.formula import parse
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import ONE, Term, apply, bracket, column, substitute
from lawfit.search.auto.writing import read


class Curve(NamedTuple):
    base: Term  # a function of column 0
    weight: float  # how often to try it
    powers: tuple[float, ...]  # that it is usually raised to

    def of(self, quantity: Term, power: float) -> Term:
        return Term().times(substitute((self.base,), {0: quantity})[0], power)


def _curve(text: str, weight: float, *powers: float) -> Curve:
    total = read(parse(text), ["u"])
    return Curve(bracket(*total) if total[1:] else total[0], weight, tuple(map(float, powers)))


# Their numbers are only starts for a fit, and u may have either sign.
CURVES = (
    _curve("1 + u", 5, -1, 1, 0.5, -0.5, 2, -2),
    _curve("1 + u + u*u", 0.5, -1, 1, -0.5),
    _curve("1 + 4*(u - 1)^2", 0.5, -1, -0.5),
    _curve("sqrt(1 + u) - 1", 0.5, 1, -1),
    _curve("exp(-u)", 1, 1),
    _curve("1 - exp(-u)", 3, 1, -1, 2, -2),
    _curve("1 - 3.3*exp(-u)", 0.3, 1, -1, 2),
    _curve("1 - 0.3*exp(-u)", 0.3, 1, -1, 2),
    _curve("1 + exp(u)", 1, -1, 1, -2),
    _curve("1 + 20*exp(-u)", 0.5, -1),
    _curve("exp(-3.3*exp(-u))", 0.3, 1),
    _curve("exp(-0.3*u) - exp(-2*u)", 0.7, 1),
    _curve("exp(u) + exp(-u)", 0.7, -1, 1, -2),
    _curve("exp(u) - exp(-u)", 0.5, 1, -1, 2, -2),
    _curve("exp(u) - exp(-3*u)", 0.3, 1),
    _curve("log(1 + u)", 1, 1, -1),
    _curve("log(3*u)", 1, 1, -1, 2, -2),
    _curve("log(300*u)", 0.3, 1, -1, 2, -2),
    _curve("log(0.003*u)", 0.3, 1, -1, 2, -2),
    _curve("tanh(u)", 1, 1, 0.5),
    _curve("atan(u)", 0.5, 1),
    _curve("sin(u)", 2.5, 1, 2, -1, -2),
    _curve("cos(u)", 1, 1, 2, -1),
    _curve("1 - 0.5*cos(u)", 1, 1, -1),
    _curve("1 + 0.5*cos(u)", 0.5, -1, 1),
    Curve(apply("log_expm1", column(0)), 0.3, (1.0,)),
    Curve(apply("softplus", column(0)), 0.2, (1.0,)),
)
_WEIGHTS = [curve.weight for curve in CURVES]


def curves_of(language: Language) -> list[Curve]:
    """Those that the language allows, and the user's own functions of one argument."""
    own = [label for label in language.extras if len(language.functions[label].arguments) == 1]
    allowed = [curve for curve in CURVES if language.allows((curve.base,))]
    return allowed + [Curve(apply(label, column(0)), 3, (1.0,)) for label in own]


def random_shape(
    product: Term, amount: float, peak: float, language: Language, rng: Random
) -> Term:
    """A function of `product`, whose extreme value is `peak`.

    Half the time it is 1 + amount * product to first order, and otherwise a general curve.
    """
    for _ in range(5):
        size = rng.choice((0.3, 1.0, 1.0, 3.0, 2 / (abs(peak) or 1.0)))
        u = product.sized(math.copysign(size, peak))
        if language.extras and rng.random() < 0.3:
            shape = language.call(
                rng.choice(language.extras), rng.choice(((u,), (u, ONE.scaled(-0.8)))), rng
            )
        elif rng.random() < 0.5:
            shape = _tangent(product, amount, peak, rng)
        else:
            (curve,) = rng.choices(CURVES, _WEIGHTS)
            shape = curve.of(u, curve.powers[int(len(curve.powers) * rng.random() ** 2)])
        if language.allows((shape,)):
            return shape
    return bracket(ONE, product.sized(amount))


def _tangent(product: Term, amount: float, peak: float, rng: Random) -> Term:
    power = rng.choice((1.0, 1.0, -1.0, -1.0, -1.0, 0.5, -0.5, 2.0, -2.0, 0.0, 0.0, 0.0))
    reach = abs(peak) or 1.0
    if not power:
        return apply("exp", product.sized(max(-3 / reach, min(amount, 3 / reach))))
    amount /= power
    if power != 1 and amount * peak < -0.8:  # The bracket must stay positive.
        amount = -0.8 / peak
    return bracket(ONE, product.sized(amount), power=power)
