"""Find a sum of many terms at once, or a ratio of two sums, by sparse regression.

Growing by one term at a time fails where no true term helps alone. But taking far too many terms
usually includes them all, and then the others can be dropped.
"""

from __future__ import annotations

import math
from functools import cache, reduce
from itertools import combinations_with_replacement
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lawfit.kernels.tape import Reals
from lawfit.search.auto.atoms import Menu
from lawfit.search.auto.language import Language
from lawfit.search.auto.lenses import LENSES, lens_weights
from lawfit.search.auto.memory import Memory
from lawfit.search.auto.model import (
    BRACKETS,
    ONE,
    Sum,
    Term,
    all_terms,
    bracket,
    column,
    columns_of,
)
from lawfit.search.auto.sites import Brood, Parent
from lawfit.search.method import EXACT
from lawfit.search.selection import grow, shrink

MOST_ROWS, MOST_TERMS, MOST_COLUMNS, MOST_LETTERS, HIGHEST_DEGREE = 192, 32, 10, 40, 8
TERM_PRICE, LETTER_PRICE = 6.0, 2.5
DRAWS = 5  # in search of a quest that is new
LEAD = 0.25


class Quest(NamedTuple):
    """The target is `stem` times what undoes a lens, of a sum of products of letters."""

    stem: Term
    letters: list[Term]
    lens: str
    degree: int
    rational: bool


def pursued(parent: Parent, menu: Menu, language: Language, memory: Memory) -> Brood:
    rows = min(parent.rows, MOST_ROWS)
    columns, y, weights = parent.columns[:, :rows], parent.work.y[:rows], parent.work.weights[:rows]
    for _ in range(DRAWS):
        stem, letters, label, degree, rational = _quest(parent, menu, language, memory.rng)
        words = language.survey((ONE.times(stem), *letters)).skeleton
        if memory.is_new(words, list(LENSES).index(label), degree, rational, rows > 128):
            break
    else:
        return [], 0
    lens, stem = LENSES[label], stem if LENSES[label].even else ONE.times(stem)
    size = language.values(stem, columns)
    weights = weights * np.abs(size / lens.slope(y / size))
    values = [language.values(letter, columns) for letter in letters]
    sums, count = _sums(letters, values, degree, rational, lens.transform(y / size), weights)
    children: list[Sum] = [(stem.times(bracket(*lens.undo(total))),) for total in sums]
    return children, 2_500_000 + 30 * count * rows


def _quest(parent: Parent, menu: Menu, language: Language, rng: Random) -> Quest:
    """One that the parent suggests."""
    stem, others = _split(parent.model, len(parent.columns), rng)
    letters = list(map(column, others))
    positive = [j for j in others if language.positive[j]]
    if leading := rng.random() < LEAD:  # The sum then corrects the parent's largest term.
        lead = max(
            (s for s in parent.sites if s.place and not s.path),
            key=lambda s: abs(s.term.coefficient),
        )
        stem = stem.times(
            Term(tuple([(j, float(round(p))) for j, p in lead.term.powers if j in positive]))
        )
    if leading or rng.random() < 0.3:
        letters += [column(j, -1.0) for j in positive]
    letters = list(dict.fromkeys(letters + _calls(parent, others, menu, rng)))[:MOST_LETTERS]

    seen = parent.work.y[: parent.rows] / language.values(stem, parent.columns)
    sign = math.copysign(1, seen[0])
    lenses = lens_weights(seen, sign, language.offered, [parent.model])
    (lens,), room = rng.choices(list(lenses), list(lenses.values())), rng.choice((150, 1200, 1200))
    degree = 2 + sum(math.comb(len(letters) + k, k) <= room for k in range(3, HIGHEST_DEGREE + 1))
    rational = BRACKETS in language.offered and rng.random() < 0.5
    return Quest(stem.scaled(sign), letters, lens, degree, rational)


def _split(model: Sum, width: int, rng: Random) -> tuple[Term, list[int]]:
    """Most of the plain factors that all terms share, and the columns that do more than that."""
    shared = set.intersection(*(set(term.powers) for term in model))
    nested = columns_of(tuple([Term((), term.calls) for term in model]))
    plain = [(j, p) for j, p in sorted(shared) if j not in nested and (2 * p).is_integer()]
    stem = dict(plain if rng.random() < 0.7 else rng.sample(plain, rng.randint(0, len(plain))))
    among = range(width) if rng.random() < 0.2 else columns_of(model)
    others = [j for j in among if j not in stem] or list(range(width))
    others = rng.sample(others, min(len(others), MOST_COLUMNS))
    return Term(tuple(sorted(stem.items()))), sorted(others)


def _calls(parent: Parent, among: list[int], menu: Menu, rng: Random) -> list[Term]:
    """At times the parent's own calls, and sines or logarithms of the columns."""
    own = [call for term in all_terms(parent.model) for call in term.calls]
    calls = [Term((), ((base, math.copysign(1, power)),)) for base, power in own[:4]]
    calls = calls if rng.random() < 0.3 else []
    for family in ({"sin", "cos"}, {"log"}):
        if rng.random() < (0.6 if any(base.name in family for base, _ in own) else 0.2):
            widest = rng.choice((1, 1, 2))
            for term in map(menu.atoms.terms.__getitem__, menu.allowed):
                if any(base.name in family and power == 1 for base, power in term.calls):
                    used = columns_of((term,))
                    calls += [term] * (len(used) <= widest and set(used) <= set(among))
    return calls


@cache
def _products(letters: int, degree: int) -> NDArray[np.intp]:
    """Every choice of up to `degree` letters, counted from 1 and filled up with 0."""
    return np.array(list(combinations_with_replacement(range(letters + 1), degree)))


def _sums(
    letters: list[Term], values: list[Reals], degree: int, rational: bool, y: Reals, weights: Reals
) -> tuple[list[Sum], int]:
    """The shortest descriptions of y, and how many products were offered.

    y = P/Q is linear as y = P + y*(1 - Q). Q is held to a mean of 1, or it would shrink to 0.
    """
    sizes = [1.0, *(float(np.abs(each).mean()) or 1.0 for each in values)]
    table = np.vstack([np.ones(len(y)), *values]) / np.array(sizes)[:, None]
    words = _products(len(letters), degree)
    products = reduce(np.multiply, (table[places] for places in words.T))
    means, prices = products.mean(axis=1), TERM_PRICE + LETTER_PRICE * (words > 0).sum(axis=1)
    vectors = products
    if rational:
        centred = products - means[:, None]
        centred[np.abs(centred).max(axis=1) < 1e-9] = 0
        vectors, prices = np.vstack([products, y * centred]), np.tile(prices, 2)
    weights = weights / np.abs(weights * y).max()
    vectors, target = vectors * weights, y * weights
    lengths, whole = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), math.sqrt(target @ target)
    usable = np.flatnonzero((lengths > 0) & (lengths < np.inf))
    vectors, target, prices = (
        vectors[usable] / lengths[usable, None],
        target / whole,
        prices[usable],
    )

    path: list[tuple[list[int], Reals, float]] = []
    most = min(MOST_TERMS, len(y) // 2)
    for _ in range(2):  # The second round keeps the best of the first.
        start = path[len(path) * 2 // 3][0] if path else []
        path = list(shrink(vectors, target, grow(vectors, target, prices, start, most)))
        if len(path) < most or path[0][2] < EXACT:
            break

    def formula(evidence: float) -> Sum:
        subset, amounts, _ = min(
            path, key=lambda step: prices[step[0]].sum() + evidence / 2 * math.log(step[2] + EXACT)
        )
        above, below, constant = [], [], 1.0
        for k, amount in zip(usable[subset].tolist(), (amounts * whole).tolist(), strict=True):
            amount, word = (
                amount / float(lengths[k]),
                [j for j in words[k % len(words)].tolist() if j],
            )
            term = reduce(Term.times, [letters[j - 1] for j in word], ONE)
            term = term.scaled(amount / math.prod([sizes[j] for j in word]))
            if k < len(words):
                above.append(term)
            else:
                below.append(term.scaled(-1))
                constant += amount * float(means[k % len(words)])
        if not (above and below):
            return tuple(above)
        return (bracket(*above).times(bracket(ONE.scaled(constant), *below), -1),)

    found = dict.fromkeys(formula(evidence) for evidence in (8, len(y))) if path else {}
    return [total for total in found if total], len(vectors)
