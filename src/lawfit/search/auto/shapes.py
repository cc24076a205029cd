"""The general shapes that a factor can take: saturation, decay, growth, oscillation."""

from __future__ import annotations

import math
from collections.abc import Callable
from random import Random

from lawfit.search.auto.language import Language
from lawfit.search.auto.model import ONE, Term, apply, bracket

MINUS_ONE = ONE.scaled(-1)

# (how often to try it, the shape as a function of a term of about size 1)
_CURVES: tuple[tuple[float, Callable[[Term], Term]], ...] = (
    (3, lambda u: bracket(ONE, u, power=-1.0)),
    (1, lambda u: bracket(ONE, u, power=0.5)),
    (1, lambda u: bracket(ONE, u)),
    (1, lambda u: apply("exp", u.scaled(-1))),
    (2, lambda u: bracket(ONE, apply("exp", u.scaled(-1)).scaled(-1))),
    (1, lambda u: bracket(MINUS_ONE, apply("exp", u), power=-1.0)),
    (1, lambda u: bracket(ONE, apply("exp", u).sized(1.0), power=-1.0)),
    (1, lambda u: apply("log", ONE, u)),
    (1, lambda u: apply("log", u.scaled(3))),
    (0.5, lambda u: apply("log", u.scaled(10), power=-1.0)),
    (1, lambda u: apply("tanh", u)),
    (0.5, lambda u: apply("atan", u)),
    (1, lambda u: apply("sin", u)),
    (1, lambda u: apply("cos", u)),
    (0.5, lambda u: apply("sin", u, power=2.0)),
    (0.3, lambda u: apply("log_expm1", u)),
    (0.2, lambda u: apply("softplus", u)),
)
_WEIGHTS = [weight for weight, _ in _CURVES]


def random_shape(
    product: Term, amount: float, peak: float, language: Language, rng: Random
) -> Term:
    """A function of `product`, whose extreme value is `peak`.

    Half the time it is 1 + amount * product to first order, and otherwise a general curve.
    """
    if rng.random() < 0.5:
        shape = _tangent(product, amount, peak, rng)
    else:
        size = rng.choice((0.3, 1.0, 1.0, 3.0, 2 / (abs(peak) or 1.0)))
        u = product.sized(math.copysign(size, peak))
        shape = rng.choices(_CURVES, _WEIGHTS)[0][1](u)
        if language.extras and rng.random() < 0.4:
            shape = apply(rng.choice(language.extras), u)
    return shape if language.offers(shape) else bracket(ONE, product.sized(amount))


def _tangent(product: Term, amount: float, peak: float, rng: Random) -> Term:
    power = rng.choice((1.0, 1.0, -1.0, -1.0, -1.0, 0.5, -0.5, 2.0, -2.0, 0.0, 0.0, 0.0))
    reach = abs(peak) or 1.0
    if not power:
        return apply("exp", product.sized(max(-3 / reach, min(amount, 3 / reach))))
    amount /= power
    if power != 1 and amount * peak < -0.8:  # The bracket must stay positive.
        amount = -0.8 / peak
    return bracket(ONE, product.sized(amount), power=power)
