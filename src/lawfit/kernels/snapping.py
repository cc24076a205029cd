"""Round constants to simple values wherever that shortens the description of the data.

A free constant costs more nats than a simple one. The covariance predicts what each rounding
costs in fit, and how the other constants make up for it (Hassibi and Stork 1993); a refit checks.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lawfit.kernels.algebra import factorise, invert, solve
from lawfit.kernels.compiling import inner
from lawfit.kernels.descent import unit
from lawfit.kernels.tape import EXPONENT, FREE, KIND, Integers, Reals
from lawfit.kernels.workspace import (
    COVARIANCE,
    DAMPING,
    GRAM,
    LOWER,
    MOVE,
    MOVING,
    SIZES,
    SNAPPED,
    START,
    Workspace,
)  # fmt: skip

STUBBORN = 2  # in place of FREE: rounding it was tried, and lost more than predicted


class Prices(NamedTuple):
    """Rows of (size, nats) for the simple values; the last row has the price of any other."""

    exponents: Reals
    coefficients: Reals


@inner
def _cheapest(
    value: float, error: float, size: float, scale: float, table: Reals
) -> tuple[float, float, float]:
    """The best rounding of value +- error to `scale` times an entry of `table`.

    A free value pays for the digits that tell it apart within `size`.
    Returns the entry, its lead over the next best choice (negative if the value should stay
    free), and the nats that it saves before the loss of fit is counted.
    """
    free = table[-1, 1] + max(np.log(size / error) - 2.5, -0.5)
    best, second, choice, price = np.inf, free, 0.0, 0.0
    for k in range(len(table) - 1):
        entry = table[k, 0] if value >= 0 else -table[k, 0]
        total = table[k, 1] + 0.5 * ((value - entry * scale) / error) ** 2
        if total < best:
            best, second, choice, price = total, min(second, best), entry, table[k, 1]
        else:
            second = min(second, total)
    return choice, second - best, free - price


@inner
def propose(
    constants: Reals, roles: Integers, work: Workspace, prices: Prices,
    free: int, variance: float, simple_coefficients: bool, most: int,
) -> tuple[int, float]:  # fmt: skip
    """After `descend`, round and fix up to `most` constants, the surest first.

    Unless `simple_coefficients`, a coefficient can only go to 0. Returns how many were rounded
    (the workspace lists them) and the nats saved.
    """
    covariance, moving, sizes = work.matrices[COVARIANCE], work.indices[MOVING], work.vectors[SIZES]
    damping, move = work.vectors[DAMPING], work.vectors[MOVE]
    for k in range(free):  # A weak prior keeps the errors of undetermined constants finite.
        p = moving[k]
        reach = max(abs(constants[p]), abs(work.vectors[START, p]), 1e-150)
        damping[k] = 0.1 if roles[p, KIND] == EXPONENT else 0.01 / reach**2
    factorise(work.matrices[GRAM], damping, variance, free, work.matrices[LOWER])
    solve(work.matrices[LOWER], free, move)
    invert(work.matrices[LOWER], free, covariance)

    saved = 0.0
    for count in range(most):
        chosen, target, lead, saving = -1, 0.0, 0.0, 0.0
        for k in range(free):
            p = moving[k]
            error = np.sqrt(variance * covariance[k, k])
            if roles[p, FREE] != 1 or not error > 0:
                continue
            scale, table = 1.0, prices.exponents
            if roles[p, KIND] != EXPONENT:
                simple = simple_coefficients and not _has_free_exponent(p, roles)
                scale = unit(p, constants, roles, sizes) if simple else np.nan
                table = prices.coefficients
                if not simple:
                    margin = table[-1, 1] - table[0, 1] - 0.5 * (constants[p] / error) ** 2
                    if margin > lead and error < 0.7 * abs(work.vectors[START, p]) + abs(
                        constants[p]
                    ):
                        chosen, target, lead, saving = k, 0.0, margin, table[-1, 1] - table[0, 1]
                    continue
            value = constants[p] + move[k]
            size = 1.0 if roles[p, KIND] == EXPONENT else abs(value)
            entry, margin, nats = _cheapest(value, error, size, scale, table)
            if margin > lead:
                chosen, target, lead, saving = k, entry * scale, margin, nats
        if chosen < 0:
            return count, saved

        p, pivot = moving[chosen], covariance[chosen, chosen]
        shift = (target - constants[p] - move[chosen]) / pivot
        for k in range(free):
            if roles[moving[k], FREE]:
                constants[moving[k]] += move[k] + shift * covariance[chosen, k]
            move[k] = 0.0
            if k != chosen:
                share = covariance[k, chosen] / pivot
                for j in range(free):
                    covariance[k, j] -= share * covariance[chosen, j]
        constants[p], roles[p, FREE], work.indices[SNAPPED, count] = target, 0, p
        saved += saving
    return most, saved


@inner
def _has_free_exponent(p: int, roles: Integers) -> bool:
    while p > 0 and roles[p - 1, KIND] == EXPONENT:
        p -= 1
        if roles[p, FREE]:
            return True
    return False
