"""Stepwise regression, for tables with many small effects and no law.

Growth adds one term at a time and refits every constant. This adds, drops and exchanges dozens of
plain terms in the same time, because it moves only the outermost coefficients.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np

from lawfit.kernels import EXACT
from lawfit.kernels.tape import Reals
from lawfit.kernels.workspace import Workspace
from lawfit.search.auto.atoms import Menu
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import ONE, Sum, Term, column, columns_of
from lawfit.search.auto.sites import Brood
from lawfit.search.subsets import Limits, Subsets, shrink

MOST_TERMS = 60  # A tape has room for no more.
SLOPES, ATOMS, PRODUCTS = 130, 30, 40  # offered at a time
EAGERNESS = 0.7
SHARES = (1.0, 0.85, 0.7, 0.55, 0.4, 0.25)  # of the terms chosen, kept in each child
SLOPE_PRICES = (0.5, 1, 2, 4, 8)  # nats


def lines(columns: Reals, work: Workspace, language: Language) -> Brood:
    """The best straight line in the columns, and shorter ones."""
    return _Pool(_slopes(columns), columns, work, language).brood(1)


def fallback_lines(columns: Reals, work: Workspace, language: Language) -> list[Sum]:
    """Also with slopes that these rows only hint at, since the pick sees more rows."""
    pool = _Pool(_slopes(columns), columns, work, language)
    path = list(pool.shrinking(pool.too_many(1, EAGERNESS / 2)))

    def length(slope_price: float, line: tuple[Sum, float]) -> float:
        return slope_price * len(line[0]) + pool.rows / 2 * math.log(line[1] + EXACT)

    least = min(800 / pool.rows, 4)  # In a short table, a hint is most often chance.
    prices = [price for price in SLOPE_PRICES if price >= least and path]
    chosen = (min(path, key=partial(length, price)) for price in prices)
    return list(dict.fromkeys(total for total, _ in chosen))


def extended(
    model: Sum, columns: Reals, work: Workspace, menu: Menu, language: Language, rng: Random
) -> Brood:
    """The model with further terms: columns, functions of those that it uses, and products."""

    def some(terms: list[Term], count: int) -> list[Term]:
        return rng.sample(terms, min(len(terms), count))

    own, used = [ONE.times(term) for term in model], set(columns_of(model))
    atoms = [menu.atoms.terms[k] for k in menu.allowed]
    atoms = [atom for atom in atoms if used.issuperset(columns_of((atom,))) and _is_plain(atom)]
    products = [term.times(column(index)) for term in own for index in sorted(used)]
    slopes = list(map(column, range(len(columns))))
    offers = [ONE, *some(slopes, SLOPES), *some(atoms, ATOMS), *some(products, PRODUCTS)]
    return _Pool([*own, *offers], columns, work, language).brood(len(own))


def _slopes(columns: Reals) -> list[Term]:
    """The offset comes first."""
    return [ONE, *map(column, range(len(columns)))]


def _is_plain(atom: Term) -> bool:
    return all(base.name in ("", "log", "exp") for base, _ in atom.calls)


class _Pool:
    """Terms to choose among, with their values."""

    def __init__(
        self, terms: Iterable[Term], columns: Reals, work: Workspace, language: Language
    ) -> None:
        self.terms, self.rows = list(dict.fromkeys(terms)), len(work.y)
        vectors = np.array([language.values(term, columns) * work.weights for term in self.terms])
        lengths, target = np.linalg.norm(vectors, axis=1), work.y * work.weights
        self.usable, whole = (lengths > 0) & (lengths < np.inf), np.linalg.norm(target)
        vectors = np.where(self.usable[:, None], vectors / lengths[:, None], 0.0)
        prices = np.array([language.added_price(term) for term in self.terms])
        self.subsets = Subsets.of(vectors, target / whole, prices, np.zeros(len(prices)))
        self.units, self.limits = whole / lengths, Limits(min(MOST_TERMS, self.rows // 3))

    def too_many(self, first: int, share: float) -> list[int]:
        """The best subset at a share of the prices, sought from the first few terms."""
        start = self.subsets.independent(range(min(first, self.limits.terms)))
        eager = replace(self.subsets, prices=share * self.subsets.prices)
        return eager.best(start, self.usable, self.limits)

    def shrinking(self, subset: list[int]) -> Iterator[tuple[Sum, float]]:
        """Ever shorter sums, each with the squares that it leaves."""
        for kept, amounts, squares in shrink(self.subsets.vectors.T, self.subsets.target, subset):
            terms = [self.terms[k] for k in kept]
            yield tuple(map(Term.scaled, terms, (amounts * self.units[kept]).tolist())), squares

    def brood(self, first: int) -> Brood:
        """Terms that help only together are found by taking too many first."""
        best = self.subsets.best(self.too_many(first, EAGERNESS), self.usable, self.limits)
        counts = {round(share * len(best)) for share in SHARES}
        children = [total for total, _ in self.shrinking(best) if len(total) in counts]
        size = len(self.terms) * min(len(self.terms), self.rows)
        effort = 20_000 * len(self.terms) + size * (self.rows // 4 + 15 * len(best))
        return children, 1_000_000 + effort
