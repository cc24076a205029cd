"""Find the curve that a quantity goes through.

An approximation often finds the quantity inside a function long before the function. In
logarithms, the power of a curve and those of the factors beside it are linear, which leaves only
the quantity's scale to scan.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from lawfit.search.auto.curves import Curve, curves_of
from lawfit.search.auto.factors import Factors
from lawfit.search.auto.language import Language
from lawfit.search.auto.memory import Memory
from lawfit.search.auto.model import (
    ONE,
    Sum,
    Term,
    all_terms,
    apply,
    bracket,
    column,
    columns_of,
    raised,
)
from lawfit.search.auto.sites import Brood, Parent, Site

CLOSEST, OTHERS = 7, 4  # curves that become children
ROWS = 48
TRIES = 2  # of one quantity in one place
_SCALES = np.geomspace(0.04, 12, 48) * np.resize([1, -1], 48)


def recast(parent: Parent, site: Site, language: Language, memory: Memory) -> Brood | None:
    """Children with another curve, at this site, of its likeliest quantity not yet tried there."""
    rng, noisy = memory.rng, memory.noisy
    sites = parent.with_kin(site)
    terms = tuple([term for each in sites for term in each.terms])
    place = language.survey(parent.put_for(sites, ONE)).skeleton

    def unlikeliness(quantity: Term) -> float:
        return (
            language.survey((quantity,)).price - 9 * len(columns_of((quantity,))) + 4 * rng.random()
        )

    for quantity in sorted(dict.fromkeys(_quantities(terms)), key=unlikeliness):
        beside = _beside(quantity, terms, language)
        calls = [factor for factor in beside if factor.calls]
        if memory.is_new(
            place, language.survey((quantity, *calls)).skeleton, noisy, rng.randrange(TRIES)
        ):
            break
    else:
        return None
    columns, curves = parent.columns[:, :ROWS], curves_of(language)
    factors = Factors(beside, language, columns, *parent.wish(sites, ROWS))
    values = language.values(quantity, columns)
    scales = _SCALES * rng.uniform(1, 1.27) / np.median(np.abs(values))
    grid = np.outer(scales, values)[None]

    def match(curve: Curve) -> tuple[float, Curve, float, float]:
        miss, k, power = factors.closest(language.values(curve.base, grid), curve.powers)
        return miss, curve, float(scales[k]), power

    matches = sorted(each for each in map(match, curves) if each[0] < math.inf)
    matches[CLOSEST:] = sorted(matches[CLOSEST:], key=lambda m: rng.expovariate(m[1].weight))
    shapes = [c.of(quantity.scaled(scale), p) for _, c, scale, p in matches[: CLOSEST + OTHERS]]
    children = [
        parent.put_for(sites, factors.completed(s)) for s in shapes if language.allows((s,))
    ]
    return children, (60_000 + 50 * grid.size) * len(curves)


def _quantities(total: Sum) -> Iterator[Term]:
    """What the sum may depend on: inner sums and terms, ratios of terms, and unrounded powers."""
    used = columns_of(total)
    inner = [arg for term in all_terms(total) for base, _ in term.calls for arg in base.args]
    for terms in (total, *inner):
        varying = [term for term in terms if not term.is_constant]
        odd = [tuple([p for p in term.powers if not p[1].is_integer()]) for term in terms]
        products = [*map(Term, odd)]
        products += [
            Term(a.powers).times(Term(b.powers), -1) for a, b in permutations(terms[:4], 2)
        ]
        if terms is not total:
            products += [*varying, *(Term(term.powers) for term in varying)]
            products += [bracket(*some) for some in (terms, varying) if some[1:]]
        for product in products:
            if not product.is_constant:
                yield (whole := _rounded(product))
                yield ONE.times(whole, -1)
    for i, j in permutations(used, 2) if len(used) <= 4 else ():  # for compound growth, x^y
        yield column(i).times(apply("log", ONE, column(j)))
        yield column(i).times(apply("log", column(j)))
    yield from map(column, used)


def _rounded(term: Term) -> Term:
    """Raised so that its smallest exponent is 1 or -1, with whole exponents."""
    sizes = [abs(power) for _, power in (*term.powers, *term.calls)]
    unit = min(size for size in sizes if size > 0.3 * max(sizes))
    powers = [(index, float(round(power / unit))) for index, power in term.powers]
    calls = [(base, float(round(power / unit))) for base, power in term.calls]
    return ONE.times(Term(tuple(powers), tuple(calls)))


def _beside(quantity: Term, total: Sum, language: Language) -> list[Term]:
    """The factors that may stand beside a curve of the quantity, to any power."""
    inside, lead = set(columns_of((quantity,))), max(total, key=lambda term: len(term.powers))
    calls = []
    for base, _ in lead.calls:
        parts = [apply("exp", term) for term in base.args[0]] if base.name == "exp" else []
        calls += parts or [raised(base)]
    powered = dict(lead.powers) | dict(quantity.powers)
    return [
        *(column(j) for j in columns_of(total) if language.positive[j] or j in powered),
        *(call for call in calls if inside.isdisjoint(columns_of((call,)))),
        *(raised(base) for base, _ in quantity.calls),
    ]
