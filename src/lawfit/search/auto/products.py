"""Find a product of several atoms at once, such as (a - b)/log(a/b), where none helps alone."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import reduce

import numpy as np

from lawfit.kernels import EXACT
from lawfit.kernels.tape import Reals
from lawfit.search.auto.atoms import Menu
from lawfit.search.auto.factors import Factors
from lawfit.search.auto.language import Language
from lawfit.search.auto.memory import Memory
from lawfit.search.auto.model import ONE, Sum, Term, column, columns_of, raised
from lawfit.search.auto.sites import Brood, Parent

ROWS, BEAM, DEPTH, CHILDREN = 96, 150, 4, 6
MOST_BASES = 70
POWERS = (1.0, -1.0, 2.0, -2.0, 0.5, -0.5)


def multiplied(parent: Parent, menu: Menu, language: Language, memory: Memory) -> Brood:
    """Children that are a power law in the parent's columns, times a few calls."""
    used, noisy, columns = columns_of(parent.model), memory.noisy, parent.columns[:, :ROWS]
    bases = list(dict.fromkeys(_bases(parent, menu, set(used))))
    if not bases or not memory.is_new(*used, noisy, round(math.log(parent.loss + EXACT) / 2)):
        return [], 0
    bases = memory.rng.sample(bases, min(len(bases), MOST_BASES))
    wish = parent.wish(parent.sites[:1], ROWS)
    given = Factors(list(map(column, used)), language, columns, *wish)
    values = np.array([language.values(base, columns) for base in bases])
    options = [(k, p) for k, row in enumerate(values) for p in POWERS[: 6 if row.min() > 0 else 4]]
    which, powers = map(np.array, zip(*options, strict=True))
    logs = np.nan_to_num(given.logs_of(values))[which] * powers[:, None]
    prices = np.array([language.survey((base,)).price for base in bases])[which]
    prices += [language.power_price(power) - language.column_price for power in powers]
    floor = (parent.loss * parent.steady + EXACT) * len(given.residual)
    found = _cheapest(given, logs, prices, floor, memory.archive.rows if noisy else 30)

    def child(choice: tuple[int, ...]) -> Sum:
        factors = [ONE.times(bases[which[j]], float(powers[j])) for j in choice]
        return (given.completed(reduce(Term.times, factors)),)

    return list(map(child, found)), 8_000_000


def _bases(parent: Parent, menu: Menu, used: set[int]) -> Iterator[Term]:
    atoms = (menu.atoms.terms[k] for k in menu.allowed)
    calls = [atom.calls[0] for atom in atoms if atom.calls and used.issuperset(columns_of((atom,)))]
    return (raised(base) for base, _ in (*parent.bases, *calls))


def _cheapest(
    given: Factors, logs: Reals, prices: Reals, floor: float, evidence: float
) -> list[tuple[int, ...]]:
    """A beam search for the rows of `logs` that, with the given factors, describe best."""
    features, shifts = given.unexplained(logs), logs @ given.solver[:, :-1]
    squares, own = np.einsum("ij,ij->i", features, features), given.wanted @ given.solver[:, :-1]
    beam, lengths_of = np.empty((1, 0), np.intp), dict[tuple[int, ...], float]()
    for _ in range(DEPTH):
        residuals = given.residual - features[beam].sum(axis=1)
        misses = (residuals**2).sum(axis=1)[:, None] + squares - 2 * residuals @ features.T
        lengths = evidence / 2 * np.log(np.maximum(misses, 0) + floor)
        lengths += prices[beam].sum(axis=1)[:, None] + prices
        best = np.argpartition(lengths, min(3 * BEAM, lengths.size - 1), axis=None)[: 3 * BEAM]
        beam = np.sort(np.column_stack([beam[best // len(logs)], best % len(logs)]))
        exponents = np.abs(own - shifts[beam].sum(axis=1))
        simple = np.abs(exponents - np.round(2 * exponents) / 2) < 0.04
        totals = lengths.ravel()[best] + np.where(simple, 3 * (exponents > 0.2), 9).sum(axis=1)
        layer = dict(zip(map(tuple, beam.tolist()), totals.tolist(), strict=True))
        lengths_of |= layer
        beam = np.array(
            sorted(layer, key=layer.__getitem__)[: BEAM * (3 if beam.shape[1] == 1 else 1)]
        )
    return sorted(lengths_of, key=lengths_of.__getitem__)[:CHILDREN]
