"""The factors that screening multiplies together, and the phases that it scans for waves."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from lawfit.formula import evaluate
from lawfit.kernels.descent import TYPICAL_ROWS
from lawfit.kernels.tape import Reals
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import ONE, Sum, Term, apply, bracket, column, columns_of

PAIRED_COLUMNS = 12  # with more columns than this, there are too many pairs to list


class Atoms(NamedTuple):
    terms: list[Term]
    values: Reals  # one row an atom, scaled as the kernels scale a fresh term
    prices: Reals

    @classmethod
    def of(cls, columns: Reals, language: Language) -> Atoms:
        terms, values = [], []
        for index, x in enumerate(columns):
            positive = language.positive[index]
            base = x / np.exp(np.log(x).mean()) if positive else normalised(x)
            for power in (1.0, 2.0, -1.0, -2.0, 3.0, 0.5, -0.5)[: 7 if positive else 5]:
                terms.append(column(index, power))
                values.append(base**power)
        for term, base in _compounds(columns, language):
            terms.append(term)
            values.append(normalised(base) ** term.calls[0][1])
        finite = np.flatnonzero(np.isfinite(values).all(axis=1)).tolist()
        prices = [language.survey((terms[k],)).price - 1.7 for k in finite]
        return cls([terms[k] for k in finite], np.array(values)[finite], np.array(prices))


class Menu(NamedTuple):
    """The atoms that one language allows, by index."""

    atoms: Atoms
    allowed: list[int]
    plain: list[list[int]]  # for each column, its small whole powers
    families: dict[str, list[list[int]]]  # the same for its calls, by the function called

    @classmethod
    def of(cls, atoms: Atoms, language: Language, only: frozenset[int] | None = None) -> Menu:
        menu = cls(atoms, [], [[] for _ in language.positive], {})
        for k, term in enumerate(atoms.terms):
            if only is not None and not only.issuperset(columns_of((term,))):
                continue
            if term.powers:
                ((index, power),) = term.powers
                if power in (1, 2) or (power in (-1, -2) and language.positive[index]):
                    menu.plain[index].append(k)
            elif not language.allows((term,)):
                continue
            elif len(used := columns_of((term,))) == 1:
                name = term.calls[0][0].name.replace("cos", "sin")
                family = menu.families.setdefault(name, [[] for _ in language.positive])
                family[used[0]].append(k)
            menu.allowed.append(k)
        return menu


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
        for label in language.extras:
            (argument, *others), _, body, *_ = language.functions[label]
            for scale in () if others else (1.0, 1 / float(np.abs(x).mean())):
                yield apply(label, own.scaled(scale)), evaluate(body, {argument: scale * x})
        if 0.1 < spread < 30:  # It may be an angle.
            yield apply("sin", own, power=2.0), np.sin(x)
            for name, wave in (("sin", np.sin(x)), ("cos", np.cos(x))):
                yield apply(name, own), wave
                if len(columns) <= PAIRED_COLUMNS:
                    yield apply(name, own, power=-1.0), wave
        if 0.01 < sizes[index] < 10 and len(columns) <= PAIRED_COLUMNS:  # It may be a ratio.
            yield bracket(ONE, own.scaled(-1)), 1 - x
            yield bracket(ONE, own, power=-1.0), 1 + x
            yield apply("log", ONE, own), np.log1p(x)
            yield apply("log", ONE, own.scaled(-1)), np.log1p(-x)
    for i, j in combinations(range(len(columns) if len(columns) <= PAIRED_COLUMNS else 0), 2):
        if 0.2 * sizes[j] < sizes[i] < 5 * sizes[j]:  # They may share a unit.
            difference, product = (column(i), column(j).scaled(-1)), column(i).times(column(j))
            yield bracket(*difference), columns[i] - columns[j]
            yield bracket(*difference, power=2.0), columns[i] - columns[j]
            yield bracket(column(i), column(j), power=-1.0), columns[i] + columns[j]
            yield bracket(column(i), column(j)), columns[i] + columns[j]
            squares = column(i, 2.0), column(j, 2.0)
            yield bracket(*squares, power=-1.0), columns[i] ** 2 + columns[j] ** 2
            for angle, value in (
                (difference, columns[i] - columns[j]),
                ((product,), columns[i] * columns[j]),
            ):
                if 0.1 < value.std() < 10:
                    yield apply("sin", *angle), np.sin(value)
                    yield apply("cos", *angle), np.cos(value)
            if language.positive[i] and language.positive[j]:
                ratio, logs = column(i).times(column(j), -1), np.log(columns[i] / columns[j])
                yield apply("log", ratio), logs
                if logs.min() > 0 or logs.max() < 0:
                    yield apply("log", ratio, power=-1.0), logs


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
