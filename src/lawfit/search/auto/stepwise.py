"""Stepwise regression, for tables with many small effects and no law.

Growth adds one term at a time and refits every constant. This adds, drops and exchanges dozens of
plain terms in the same time, because it moves only the outermost coefficients.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from random import Random

import numpy as np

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


def lines(columns: Reals, work: Workspace, language: Language) -> Brood:
    """The best straight line in the columns, and shorter ones."""
    return _regressed((ONE,), map(column, range(len(columns))), columns, work, language)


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
    return _regressed(own, offers, columns, work, language)


def _is_plain(atom: Term) -> bool:
    return all(base.name in ("", "log", "exp") for base, _ in atom.calls)


def _regressed(
    start: Iterable[Term], offers: Iterable[Term], columns: Reals, work: Workspace,
    language: Language,
) -> Brood:  # fmt: skip
    start = list(dict.fromkeys(start))
    terms, rows = list(dict.fromkeys([*start, *offers])), len(work.y)
    vectors = np.array([language.values(term, columns) * work.weights for term in terms])
    lengths, target = np.linalg.norm(vectors, axis=1), work.y * work.weights
    usable, whole = (lengths > 0) & (lengths < np.inf), float(np.linalg.norm(target))
    vectors = np.where(usable[:, None], vectors / lengths[:, None], 0.0)
    prices = np.array([language.added_price(term) for term in terms])
    subsets = Subsets.of(vectors, target / whole, prices, np.zeros(len(terms)))
    limits = Limits(min(MOST_TERMS, rows // 3))
    # Terms that help only together are found by taking too many first.
    eager = replace(subsets, prices=EAGERNESS * prices)
    many = eager.best(subsets.independent(range(min(len(start), limits.terms))), usable, limits)
    best = subsets.best(many, usable, limits)
    counts = {round(share * len(best)) for share in SHARES}
    children = [
        tuple(
            map(Term.scaled, [terms[k] for k in kept], (amounts * whole / lengths[kept]).tolist())
        )
        for kept, amounts, _ in shrink(subsets.vectors.T, subsets.target, best)
        if len(kept) in counts
    ]
    size = len(terms) * min(len(terms), rows)
    return children, 1_000_000 + 20_000 * len(terms) + size * rows // 4 + 15 * size * len(best)
