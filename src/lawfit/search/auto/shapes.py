"""The general shapes that a factor can take: saturation, decay, growth, oscillation."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import reduce
from random import Random

from lawfit.search.auto.language import Language
from lawfit.search.auto.model import ONE, Sum, Term, apply, bracket, column, columns_of
from lawfit.search.auto.sites import Parent, Site

MINUS_ONE = ONE.scaled(-1)


def _growth(u: Term, rate: float) -> Term:
    return apply("exp", u.scaled(rate))


# (how often to try it, the shape as a function of a term of about size 1)
_CURVES: tuple[tuple[float, Callable[[Term], Term]], ...] = (
    (3, lambda u: bracket(ONE, u, power=-1.0)),
    (1, lambda u: bracket(ONE, u, power=0.5)),
    (1, lambda u: bracket(ONE, u)),
    (1, lambda u: _growth(u, -1)),
    (2, lambda u: bracket(ONE, _growth(u, -1).scaled(-1))),
    (1.5, lambda u: bracket(MINUS_ONE, _growth(u, 1), power=-1.0)),
    (1, lambda u: bracket(ONE, _growth(u, 1).sized(1.0), power=-1.0)),
    (0.7, lambda u: bracket(_growth(u, -0.3), _growth(u, -2).scaled(-1))),
    (0.7, lambda u: bracket(_growth(u, 0.5), _growth(u, -0.5), power=-1.0)),
    (0.5, lambda u: bracket(_growth(u, 0.5), _growth(u, -0.5).scaled(-1))),
    (1, lambda u: apply("log", ONE, u)),
    (1, lambda u: apply("log", u.scaled(3))),
    (0.5, lambda u: apply("log", u.scaled(10), power=-1.0)),
    (1, lambda u: apply("tanh", u)),
    (0.5, lambda u: apply("atan", u)),
    (1, lambda u: apply("sin", u)),
    (1, lambda u: apply("cos", u)),
    (1, lambda u: apply("sin", u, power=2.0)),
    (0.7, lambda u: apply("sin", u, power=2.0).times(u, -2)),
    (1, lambda u: bracket(ONE, apply("cos", u).scaled(-0.5))),
    (0.5, lambda u: bracket(ONE, apply("cos", u).scaled(0.5), power=-1.0)),
    (0.3, lambda u: apply("log_expm1", u)),
    (0.2, lambda u: apply("softplus", u)),
)
_WEIGHTS = [weight for weight, _ in _CURVES]
RECASTS = 12


def recast(parent: Parent, language: Language, rng: Random) -> list[Sum]:
    """Children in which part of the formula is another curve of the quantity inside it.

    An approximation often finds that quantity long before it finds the curve.
    """
    site = rng.choices(parent.sites, [site.doubt + (not site.path) for site in parent.sites])[0]
    depth = len(site.path)
    below = [
        inner
        for inner in parent.sites + parent.sums
        if inner.path[:depth] == site.path
        and len(inner.path) > depth
        and site.start <= inner.path[depth][0] < site.stop
        and not inner.term.is_constant
    ]
    rest = max(site.terms, key=lambda term: len(term.powers))
    odd = Term(tuple([item for item in rest.powers if not item[1].is_integer()]))
    if odd.powers and rng.random() < (0.3 if below else 0.7):
        quantity, rest = _rounded(odd, rng), rest.times(odd, -1)
    elif below and rng.random() < 0.8:
        quantity = _quantity(rng.choice(below), parent, rng)
    else:
        factors = [column(*power) for power in rest.powers if rng.random() < 0.6]
        quantity = _rounded(reduce(Term.times, factors, ONE), rng)
    if quantity.is_constant:
        return []

    inside = set(columns_of((quantity,)))
    kept = tuple(
        [call for call in rest.calls if inside.isdisjoint(columns_of((Term((), (call,)),)))]
    )
    rest = Term(rest.powers, kept, site.term.coefficient, True)
    children = []
    for label in language.extras:
        u = quantity.sized(rng.choice((0.5, 1.0, 3.0)))
        children.append(parent.put(site, rest.times(language.call(label, (u,), rng))))
    for _, curve in rng.choices(_CURVES, _WEIGHTS, k=2 * RECASTS):
        shape = curve(quantity.sized(rng.choice((0.5, 1.0, 1.0, 3.0, -1.0))))
        if language.allows((shape,)):
            outer = rest if rng.random() < 0.6 else _without(rest, inside, quantity, rng)
            children.append(parent.put(site, outer.times(shape)))
    return children[:RECASTS]


def _quantity(inner: Site, parent: Parent, rng: Random) -> Term:
    """A whole inner sum, or one term's columns, alone or over those of a neighbour."""
    if inner.place is None:
        return inner.term if len(inner.terms) > 1 else inner.terms[0]
    quantity = Term(inner.term.powers, inner.term.calls if rng.random() < 0.5 else ())
    neighbours = [site for site in parent.sites if site.path == inner.path and site.place]
    if (other := rng.choice(neighbours)) is not inner:
        quantity = quantity.times(Term(other.term.powers), -1)
    return _rounded(quantity, rng)


def _rounded(term: Term, rng: Random) -> Term:
    """Raised so that its smallest exponent is 1 or -1, with whole exponents."""
    sizes = [abs(power) for _, power in (*term.powers, *term.calls)]
    least = min([size for size in sizes if size > 0.3 * max(sizes)], default=1.0)
    unit = least * rng.choice((1, 1, 1, -1))
    powers = [(index, float(round(power / unit))) for index, power in term.powers]
    calls = [(base, float(round(power / unit))) for base, power in term.calls]
    return ONE.times(Term(tuple(powers), tuple(calls)))


def _without(term: Term, columns: set[int], quantity: Term, rng: Random) -> Term:
    """With the quantity's own columns taken out, or with one more or one less of the quantity."""
    if rng.random() < 0.5:
        return term.times(quantity, rng.choice((1, -1)))
    return term._replace(powers=tuple([item for item in term.powers if item[0] not in columns]))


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
            shape = rng.choices(_CURVES, _WEIGHTS)[0][1](u)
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
