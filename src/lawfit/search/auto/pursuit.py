"""Choose what to offer to sparse regression: which letters, and through which lens."""

from __future__ import annotations

import math
from random import Random
from typing import NamedTuple

import numpy as np

from lawfit.kernels import EXACT
from lawfit.kernels.tape import Reals
from lawfit.search.auto.atoms import Menu
from lawfit.search.auto.language import Language
from lawfit.search.auto.lenses import LENSES, PLAIN, lens_weights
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
    raised,
)
from lawfit.search.auto.sites import Brood, Parent
from lawfit.search.auto.sparse import Regression

MOST_ROWS, MOST_COLUMNS, MOST_LETTERS, HIGHEST_DEGREE = 192, 10, 40, 8
MOST_CELLS = 300_000
DRAWS = 5  # in search of a quest that is new


class Quest(NamedTuple):
    """The target is `stem` times what undoes a lens, of a sum of products of letters."""

    stem: Term
    letters: list[Term]
    lens: str
    degree: int
    rational: bool


def pursued(parent: Parent, menu: Menu, language: Language, memory: Memory) -> Brood:
    rows = parent.rows if parent.steady else min(parent.rows, MOST_ROWS)
    columns, y, weights = parent.columns[:, :rows], parent.work.y[:rows], parent.work.weights[:rows]
    around = parent.values(parent.root) if parent.steady else y  # where the lens is made straight
    for _ in range(DRAWS):
        if parent.loss < 100 * EXACT:
            quest = _partial_fractions(parent, language, memory.rng)
        else:
            quest = _quest(parent, around, menu, language, memory.rng)
        stem, letters, label, degree, rational = quest
        words = language.survey((stem, *letters)).skeleton
        if memory.is_new(words, list(LENSES).index(label), degree, rational, rows > 128):
            break
    else:
        return [], 0
    lens, size = LENSES[label], language.values(stem, columns)
    target, trust = lens.applied(y / size, around / size)
    steady = lens.applied(around / size, around / size)[0] if rational else None
    values = {letter: language.values(letter, columns) for letter in letters}
    regression = Regression(values, degree, target, weights * trust * np.abs(size), steady)
    sums = regression.solutions(parent.loss + 100 * EXACT)
    children: list[Sum] = [(stem.times(bracket(*lens.undo(total))),) for total in sums]
    return children, 2_500_000 + 30 * regression.vectors.size


def _quest(parent: Parent, y: Reals, menu: Menu, language: Language, rng: Random) -> Quest:
    """One that the parent suggests."""
    stem, others = _split(parent.model, len(parent.columns), rng)
    letters, positive = list(map(column, others)), [j for j in others if language.positive[j]]
    if corrects := rng.random() < 0.2:  # The sum is then a correction to the largest term.
        outer = [site.term for site in parent.sites if site.place and not site.path]
        powers = max(outer, key=lambda term: abs(term.coefficient)).powers
        stem = stem.times(Term(tuple([(j, float(round(p))) for j, p in powers if j in positive])))
    if corrects or rng.random() < 0.35:
        letters += [column(j, -1.0) for j in positive]

    seen = y / language.values(stem, parent.columns[:, : len(y)])
    sign = math.copysign(1, np.median(seen))
    lenses = lens_weights(seen, sign, language.offered, [parent.model])
    (lens,) = rng.choices(list(lenses), list(map(math.sqrt, lenses.values())))
    letters += _calls(parent, others, menu, LENSES[lens].needs, rng)
    letters = list(dict.fromkeys(letters))[:MOST_LETTERS]
    room = min(rng.choice((150, 1200, 1200)), MOST_CELLS // len(y))
    degree = _degree(len(letters), room)
    rational = BRACKETS in language.offered and rng.random() < 0.5
    return Quest(stem.scaled(sign if LENSES[lens].even else 1), letters, lens, degree, rational)


def _partial_fractions(parent: Parent, language: Language, rng: Random) -> Quest:
    """An exact formula may be shorter as a sum over its own denominators."""
    used = columns_of(parent.model)
    letters = [column(j) for j in used] + [column(j, -1.0) for j in used if language.positive[j]]
    divisors = [raised(*call) for term in parent.model for call in term.calls if call[1] < 0]
    letters += divisors if rng.random() < 0.7 else []  # They may also cancel.
    degree = _degree(len(letters), rng.choice((50, 150, 400)))
    return Quest(ONE, letters[:MOST_LETTERS], PLAIN, degree, rational=False)


def _degree(letters: int, room: int) -> int:
    """The highest at which there is room for all products, but at least 2."""
    return 2 + sum(math.comb(letters + k, k) <= room for k in range(3, HIGHEST_DEGREE + 1))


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


def _calls(parent: Parent, among: list[int], menu: Menu, outer: str, rng: Random) -> list[Term]:
    """At times the parent's own calls, and sines or logarithms of one column or two."""
    own = [call for term in all_terms(parent.model) for call in term.calls]
    calls = [raised(base, math.copysign(1, power)) for base, power in own[:4]]
    calls = calls if rng.random() < 0.3 else []
    for family, undone_by in (({"sin", "cos"}, {"asin", "acos", "atan"}), ({"log"}, {"exp"})):
        hinted = outer in undone_by or any(base.name in family for base, _ in own)
        if rng.random() < (0.75 if hinted else 0.2):
            widest = rng.choice((1, 1, 2))
            for term in map(menu.atoms.terms.__getitem__, menu.allowed):
                if any(base.name in family and power == 1 for base, power in term.calls):
                    used = columns_of((term,))
                    calls += [term] * (len(used) <= widest and set(used) <= set(among))
    return calls
