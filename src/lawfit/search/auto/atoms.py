"""The factors that screening multiplies together, and the phases that it scans for waves."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from lawfit.kernels.descent import TYPICAL_ROWS
from lawfit.kernels.tape import Reals
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import ONE, Sum, Term, apply, bracket, column

PAIRED_COLUMNS = 12  # with more columns than this, there are too many pairs to list


class Atoms(NamedTuple):
    terms: list[Term]
    values: Reals  # one row an atom, scaled as the kernels scale a fresh term
    prices: Reals
    plain: list[list[int]]  # for each column, its small whole powers

    @classmethod
    def of(cls, columns: Reals, language: Language) -> Atoms:
        terms, values, plain = [], [], []
        with np.errstate(all="ignore"):
            for index, x in enumerate(columns):
                positive = language.positive[index]
                base = x / np.exp(np.log(x).mean()) if positive else normalised(x)
                powers = (1.0, -1.0, 2.0, -2.0) if positive else (1.0, 2.0)
                plain.append(list(range(len(terms), len(terms) + len(powers))))
                for power in (*powers, *((0.5, -0.5, 3.0) if positive else (-1.0, 3.0))):
                    if power > 0 or x.all():
                        terms.append(column(index, power))
                        values.append(base**power)
            for term, base in _compounds(columns, language):
                (call, power), value = term.calls[0], normalised(base) ** term.calls[0][1]
                if call.name in ("", *language.offered) and np.isfinite(value).all():
                    terms.append(term)
                    values.append(value)
        prices = [language.survey((term,)).price - 1.7 for term in terms]
        return cls(terms, np.array(values), np.array(prices), plain)


def normalised(values: Reals) -> Reals:
    return values / (np.abs(values[:TYPICAL_ROWS]).mean() or 1.0)


def _compounds(columns: Reals, language: Language) -> Iterator[tuple[Term, Reals]]:
    """Calls on one or two columns, each with its value before it is raised to its power."""
    sizes = np.abs(columns).mean(axis=1)
    for index, x in enumerate(columns):
        own, mean, spread = column(index), float(x.mean()), float(x.std())
        if not spread > 0 or len(np.unique(x[:TYPICAL_ROWS])) < 3:
            continue
        centred = own, ONE.scaled(-mean)
        yield bracket(*centred), x - mean
        yield bracket(*centred, power=2.0), x - mean
        if language.positive[index]:
            yield apply("log", own), np.log(x)
        if not language.signed[index]:
            yield bracket(own, ONE.scaled(mean), power=-1.0), x + mean
            yield apply("exp", own.scaled(-1 / mean)), np.exp(-x / mean)
        if 0.1 < spread < 30:  # It may be an angle.
            yield apply("sin", own), np.sin(x)
            yield apply("cos", own), np.cos(x)
        if 0.01 < sizes[index] < 10 and len(columns) <= PAIRED_COLUMNS:  # It may be a ratio.
            yield bracket(ONE, own.scaled(-1)), 1 - x
            yield bracket(ONE, own, power=-1.0), 1 + x
            yield apply("log", ONE, own), np.log1p(x)
    for i, j in combinations(range(len(columns) if len(columns) <= PAIRED_COLUMNS else 0), 2):
        if 0.2 * sizes[j] < sizes[i] < 5 * sizes[j]:  # They may share a unit.
            difference = column(i), column(j).scaled(-1)
            yield bracket(*difference), columns[i] - columns[j]
            yield bracket(*difference, power=2.0), columns[i] - columns[j]
            yield bracket(column(i), column(j), power=-1.0), columns[i] + columns[j]


class Phases(NamedTuple):
    """What a sine may be a function of: each column first, then combinations of a few."""

    sums: list[Sum]
    values: Reals

    @classmethod
    def of(cls, columns: Reals, language: Language) -> Phases:
        count = len(columns)
        phases: list[tuple[Sum, Reals]] = [((column(j),), columns[j]) for j in range(count)]
        few = range(count if count <= PAIRED_COLUMNS else 0)
        phases += [((column(j, 2.0),), columns[j] ** 2) for j in few]
        for i, j in permutations(few, 2):
            x, y, product = columns[i], columns[j], column(i).times(column(j))
            if language.positive[j]:
                phases.append(((column(i).times(column(j), -1),), x / y))
            if i < j:
                phases.append(((product,), x * y))
                phases.append(((column(i), column(j).scaled(-1)), x - y))
                phases.append(((column(i), column(j)), x + y))
            for k in few if i < j and count <= 6 else ():
                if k not in (i, j):
                    difference = bracket(column(i), column(j).scaled(-1))
                    phases.append(((difference.times(column(k)),), (x - y) * columns[k]))
                    if language.positive[k]:
                        phases.append(((product.times(column(k), -1),), x * y / columns[k]))
        return cls([total for total, _ in phases], np.array([value for _, value in phases]))
