"""Algebra that may turn a right formula into a shorter one. The price decides if it has."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import permutations, starmap

import numpy as np

from lawfit.search.auto.model import BRACKETS, ONE, Sum, Term, bracket, map_sums, raised
from lawfit.search.auto.prices import EXPONENTS
from lawfit.search.auto.sites import Parent

FACTORISED_TERMS = range(4, 17)


def rewritten(parent: Parent) -> list[Sum]:
    return [
        parent.put(whole, *terms)
        for whole in parent.sums
        for rewrite in (_over_one_line, _squares_completed, _factorised)
        for terms in rewrite(_opened(whole.terms))
    ]


def _opened(total: Sum) -> Sum:
    """With plain brackets multiplied out, while it stays short, and like terms added up."""
    waiting, done = list(total), dict[Term, float]()
    while waiting:
        term = waiting.pop(0)
        base = next((f for f, power in term.calls if f.name == BRACKETS and power == 1), None)
        if base and len(waiting) + len(done) < FACTORISED_TERMS.stop:
            waiting += map(term.times(raised(base), -1).product, base.args[0])
        else:
            key = Term(term.powers, tuple(sorted(term.calls)))
            done[key] = done.get(key, 0.0) + term.coefficient
    return tuple([term.scaled(coefficient) for term, coefficient in done.items() if coefficient])


def _over_one_line(total: Sum) -> Iterator[Sum]:
    """a + b/S becomes (a*S + b)/S, so that terms may cancel."""
    divisors = [call for term in total for call in term.calls if call[1] == -1]
    for divisor in dict.fromkeys(divisors) if total[1:] else ():
        below = raised(*divisor)
        inside = divisor[0].args[0] if divisor[0].name == BRACKETS else (ONE.times(below, -1),)
        above = [
            term.product(part)
            for term in total
            for part in ((ONE.times(below, -1),) if divisor in term.calls else inside)
        ]
        yield (bracket(*above).times(below),)


def _squares_completed(total: Sum) -> Iterator[Sum]:
    """a*u^2 + b*u*v becomes a*(u + b*v/2a)^2 less what that adds, wherever it can."""
    left = {ONE.times(term): term.coefficient for term in total}
    squares = []
    for square, cross in permutations(list(left), 2):
        u, a, b = ONE.times(square, 0.5), left[square], left[cross]
        v = cross.times(u, -1)
        whole = all(power.is_integer() for _, power in (*u.powers, *u.calls))
        if a and b and whole and not u.is_constant and ONE.times(v, 2) in left:
            squares.append(bracket(u, v.scaled(b / (2 * a)), power=2.0).scaled(a))
            left[square] = left[cross] = 0.0
            before = left[ONE.times(v, 2)]
            after = before - b * b / (4 * a)
            left[ONE.times(v, 2)] = after if abs(after) > 1e-8 * abs(before) else 0.0
    if squares:
        yield (*squares, *(term.scaled(c) for term, c in left.items() if c))


def _factorised(total: Sum) -> Iterator[Sum]:
    """A polynomial whose coefficients are in simple ratios becomes a product."""
    if len(total) not in FACTORISED_TERMS:
        return
    unit = min(abs(term.coefficient) for term in total) / 6  # So halves and thirds are whole.
    ratios = np.array([term.coefficient / unit for term in total])
    tables = [{_unraised(factor): _power(factor) for factor in term.factors} for term in total]
    letters = list(dict.fromkeys(letter for table in tables for letter in table))
    powers = np.array([[table.get(letter, 0.0) for letter in letters] for table in tables])
    lowest = powers.min(axis=0)
    powers -= lowest
    simple = np.abs(ratios).max() < 1e4 and np.abs(ratios - ratios.round()).max() < 1e-5
    if not (simple and letters[1:]) or (powers % 1).any() or powers.max() > 8:
        return
    import sympy

    def product(exponents: Iterable[float], coefficient: float) -> Term:
        powered = map(ONE.times, letters, map(float, exponents))
        return reduce(Term.times, powered).scaled(float(coefficient))

    monomials = dict(zip(map(tuple, powers.astype(int).tolist()), map(round, ratios), strict=True))
    content, factors = sympy.Poly(monomials, sympy.symbols(f"x:{len(letters)}")).factor_list()
    if sum(power for _, power in factors) > 1:
        brackets = [bracket(*starmap(product, f.terms()), power=float(p)) for f, p in factors]
        yield (reduce(Term.times, brackets, product(lowest, unit * content)),)


def _power(factor: Term) -> float:
    return (factor.powers or factor.calls)[0][1]


def _unraised(factor: Term) -> Term:
    return ONE.times(factor, 1 / _power(factor))


def tied(total: Sum) -> Sum:
    """With brackets around what has nearly equal coefficients or exponents, to share one."""

    def join(term: Term) -> Term:
        odd = [item for item in term.powers if abs(item[1]) not in EXPONENTS]
        for power in sorted(abs(exponent) for _, exponent in odd)[::-1]:
            ratios = [(j, _near_ratio(exponent / power)) for j, exponent in odd]
            joint = Term(tuple([(j, ratio) for j, ratio in ratios if ratio]))
            if len(joint.powers) > 1:
                kept = [item for item in term.powers if item[0] not in dict(joint.powers)]
                return term._replace(powers=tuple(kept)).times(bracket(joint, power=power))
        return term

    def gather(terms: Sum) -> Sum:
        terms = tuple(map(join, terms))
        groups: list[list[Term]] = []
        for term in sorted(terms, key=lambda term: abs(term.coefficient)):
            if groups and abs(term.coefficient) < 1.1 * abs(groups[-1][0].coefficient):
                groups[-1].append(term)
            else:
                groups.append([term])
        gathered: Sum = ()
        for group in groups:
            if len(group) == 1 or any(abs(term.coefficient) == 1 for term in group):
                gathered += tuple(group)
            else:
                size = abs(group[0].coefficient)
                inside = [term._replace(coefficient=term.coefficient / size) for term in group]
                gathered += (bracket(*inside).scaled(size),)
        return terms if len(gathered) == len(terms) else gathered

    return map_sums(total, gather)


def _near_ratio(ratio: float) -> float:
    """1 or 1/2 with the sign of `ratio`, if it is that near; otherwise 0."""
    near = [size for size in (1.0, 0.5) if abs(abs(ratio) / size - 1) < 0.06]
    return math.copysign(near[0], ratio) if near else 0.0
