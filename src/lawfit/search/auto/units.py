"""Dimensional analysis: dimensionless groups (Buckingham 1914), and constants that carry units."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from lawfit.formula import Floats
from lawfit.search.auto.model import BRACKETS, Sum, Term, bracket, substitute
from lawfit.search.auto.prices import clean_exponent
from lawfit.search.dimensions import Dimensions, Powers


class Groups(NamedTuple):
    """The target is `scale` times a function of `ratios`, which are dimensionless."""

    scale: Term
    ratios: tuple[Term, ...]

    @classmethod
    def at_random(cls, dimensions: Dimensions, columns: Floats, rng: Random) -> Groups | None:
        """On a random choice of columns as base units. None if they cannot make the target's."""
        inputs, base = dimensions.matrix[:-1], list[int]()
        for index in rng.sample(range(len(inputs)), len(inputs)):
            independent = inputs.size and np.linalg.matrix_rank(inputs[[*base, index]]) > len(base)
            if independent and columns[index].min() > 0:
                base.append(index)

        def in_base(dimension: Floats) -> Term | None:
            powers = np.linalg.lstsq(inputs[base].T, dimension)[0] if base else np.zeros(0)
            if np.abs(powers @ inputs[base] - dimension).max(initial=0) > 1e-9:
                return None
            return Term().times(
                Term(tuple(zip(base, map(clean_exponent, powers.tolist()), strict=True)))
            )

        scale, ratios = in_base(dimensions.matrix[-1]), []
        for index in set(range(len(inputs))) - set(base):
            if (same := in_base(inputs[index])) is not None:
                ratio = Term(((index, 1.0),)).times(same, -1)
                halves = columns[index].min() > 0 and any(p % 1 for _, p in ratio.powers)
                ratios.append(Term().times(ratio, 2) if halves else ratio)
        return None if scale is None else cls(scale, tuple(ratios) or (Term(),))

    def undo(self, model: Sum) -> Sum:
        return (self.scale.times(bracket(*substitute(model, dict(enumerate(self.ratios))))),)


def values_of(monomial: Term, columns: Floats) -> Floats:
    values = np.ones(columns.shape[1:])
    for index, power in monomial.powers:
        values = values * columns[index] ** power
    return values


def unit_of_factors(term: Term, count: int) -> Powers:
    """A bracket has the unit of its `anchor`; a function's value has none."""
    powers = np.zeros(count)
    for index, power in term.powers:
        powers[index] += power
    for (name, args), power in term.calls:
        if name == BRACKETS:
            powers += power * unit_of_factors(anchor(args[0]), count)
    return powers


def anchor(total: Sum) -> Term:
    """The term of a bracket whose coefficient is a pure number."""
    return next((term for term in total if abs(term.coefficient) == 1), total[0])


def coefficient_units(total: Sum, wanted: Powers) -> Iterator[Powers]:
    """The unit of every coefficient in a sum that has the unit `wanted`."""
    for term in total:
        yield wanted - unit_of_factors(term, len(wanted))
        for (name, args), _ in term.calls:
            for arg in args:
                yield from coefficient_units(arg, inner_unit(name, arg, len(wanted)))


def inner_unit(name: str, arg: Sum, count: int) -> Powers:
    return unit_of_factors(anchor(arg), count) if name == BRACKETS else np.zeros(count)


def target_unit(dimensions: Dimensions) -> Powers:
    return np.append(np.zeros(len(dimensions.matrix) - 1), 1.0)
