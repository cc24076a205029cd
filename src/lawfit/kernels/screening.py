"""Find what a fitted candidate lacks, without fitting any alternative.

Adding a small multiple of g at some step changes the value by adjoint * g. The share of the error
that this removes, once the candidate's own constants have adjusted, is one projection.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import boolean, uintp

from lawfit.kernels.algebra import dot, products
from lawfit.kernels.compiling import entry, inner, summing
from lawfit.kernels.descent import assign_slots, calibrate
from lawfit.kernels.interpreter import backward, copy, forward, wave
from lawfit.kernels.tape import Batch, Integers, Reals, register_table
from lawfit.kernels.workspace import ORDER, SIZES, SLOTS, SPARE, Workspace

DEPTH = 4  # atoms in a product
BEAM = 2  # products of each depth that are kept and extended
MAX_ATOMS = 384
MAX_DIRECTIONS = 48
SHARE, AMOUNT, PEAK = range(3)  # of the error removed; of the product to add; its extreme value


class Screen(NamedTuple):
    """Buffers for screening, for one thread at a time."""

    atoms: Reals  # the first is always 1
    trials: Reals
    overlaps: Reals
    scratch: Reals

    @classmethod
    def of(cls, rows: int) -> Screen:
        atoms = register_table(MAX_ATOMS + SPARE, rows)
        atoms[0] = 1.0
        return cls(
            atoms,
            register_table(MAX_DIRECTIONS + SPARE, rows),
            np.zeros((MAX_DIRECTIONS + SPARE, MAX_ATOMS + SPARE)),
            register_table(5, rows),
        )


@entry
def linearise(batch: Batch, work: Workspace, n: int) -> tuple[int, float]:
    """Run one fitted candidate on `n` rows, leaving its values and adjoints in the workspace.

    The Jacobian becomes orthonormal directions and, after them, the residual that they leave.
    Returns the number of directions and the mean squared error.
    """
    steps, constants, roles, jacobian = batch.steps, batch.constants, batch.roles, work.jacobian
    order, sizes, v = work.indices[ORDER, : len(steps)], work.vectors[SIZES], work.registers
    calibrate(steps, constants, roles, work)
    free = assign_slots(steps, roles, work)[1]
    forward(steps, order, constants, roles, sizes, v, work.first, n)
    backward(
        steps, order, constants, roles, sizes, v, work.first, n,
        work.weights, work.adjoints, work.indices[SLOTS], jacobian,
    )  # fmt: skip
    for r in range(uintp(n)):
        jacobian[free, r] = work.weights[r] * (work.y[r] - v[work.first + len(steps) - 1, r])
    loss = dot(jacobian[free], jacobian[free], n) / n

    count = 0
    for k in range(free + 1):
        direction = jacobian[k]
        whole = dot(direction, direction, n)
        for j in range(count):
            overlap = dot(direction, jacobian[j], n)
            for r in range(uintp(n)):
                direction[r] -= overlap * jacobian[j, r]
        left = dot(direction, direction, n)
        if k == free:
            copy(jacobian[count], direction, n)
        elif left > 1e-14 * whole and count < MAX_DIRECTIONS:
            scale = 1 / np.sqrt(left)
            for r in range(uintp(n)):
                direction[r] *= scale
            copy(jacobian[count], direction, n)
            count += 1
    return count, loss


@summing
def _squares_of_product(x: Reals, y: Reals, n: int) -> float:
    total = 0.0
    for r in range(uintp(n)):
        total += (x[r] * y[r]) ** 2
    return total


@inner
def _multiply_out(out: Reals, start: Reals, atoms: Reals, product: Integers, n: int) -> None:
    copy(out, start, n)
    for atom in product:
        if atom >= 0:
            for r in range(uintp(n)):
                out[r] *= atoms[atom, r]


@entry
def best_products(
    levers: Reals, work: Workspace, screen: Screen, directions: int, n: int,
    prices: Reals, core: int, evidence: float, found: Integers, scores: Reals,
) -> None:  # fmt: skip
    """After `linearise`, beam-search for the products of atoms that best serve each lever.

    A lever is the change in the weighted value for a unit change somewhere inside. Any atom may
    start a product; the first `core` extend one. found[lever, depth, rank] lists the atoms, and
    `scores` the SHARE, AMOUNT and PEAK.
    """
    atoms, trials, overlaps, basis = screen.atoms, screen.trials, screen.overlaps, work.jacobian
    pulled, ones, gains = screen.scratch[0], work.registers[0], screen.scratch[1]
    squares = dot(basis[directions], basis[directions], n)
    for lever in range(len(levers)):
        for depth in range(DEPTH):
            kept, kept_scores = found[lever, depth], scores[lever, depth]
            for rank in range(BEAM):
                gains[rank] = -np.inf
            for stem in range(BEAM if depth else 1):
                product = found[lever, max(depth - 1, 0), stem, :depth]
                if depth and product[0] < 0:
                    continue
                _multiply_out(pulled, levers[lever], atoms, product, n)
                for k in range(directions + 1):
                    for r in range(uintp(n)):
                        trials[k, r] = pulled[r] * basis[k, r]
                count = core if depth else len(prices)
                products(trials, directions + 1, atoms, count, n, overlaps)
                paid = 0.0
                for atom in product:
                    paid += prices[atom]
                for atom in range(count):
                    whole = new = _squares_of_product(pulled, atoms[atom], n)
                    for k in range(directions):
                        new -= overlaps[k, atom] ** 2
                    share = overlaps[directions, atom] ** 2 / (new * squares)
                    if not new > 1e-11 * whole:
                        continue
                    gain = -0.5 * evidence * np.log(max(1 - share, 1e-9)) - paid - prices[atom]
                    worst = 0
                    for rank in range(BEAM):
                        worst = rank if gains[rank] < gains[worst] else worst
                        if abs(kept_scores[rank, SHARE] - share) < 1e-7 * share:
                            gain = -np.inf  # the same product, in another order
                    if gain > gains[worst]:
                        gains[worst], kept[worst, depth] = gain, atom
                        for k in range(depth):
                            kept[worst, k] = product[k]
                        kept_scores[worst, SHARE] = share
                        kept_scores[worst, AMOUNT] = overlaps[directions, atom] / new
            for rank in range(BEAM):
                _multiply_out(pulled, ones, atoms, kept[rank, : depth + 1], n)
                peak = 0.0
                for r in range(uintp(n)):
                    peak = pulled[r] if abs(pulled[r]) > abs(peak) else peak
                kept_scores[rank, PEAK] = peak


@summing
def _turn(
    sine: Reals, cosine: Reals, sin_step: Reals, cos_step: Reals, residual: Reals, n: int
) -> tuple[float, float, float, float, float]:
    """Advance a wave by one frequency step, and return its normal equations."""
    ss = sc = cc = rs = rc = 0.0
    for r in range(uintp(n)):
        s = sine[r] * cos_step[r] + cosine[r] * sin_step[r]
        c = cosine[r] * cos_step[r] - sine[r] * sin_step[r]
        sine[r], cosine[r] = s, c
        ss, sc, cc = ss + s * s, sc + s * c, cc + c * c
        rs, rc = rs + residual[r] * s, rc + residual[r] * c
    return ss, sc, cc, rs, rc


@entry
def best_waves(
    lever: Reals, residual: Reals, phases: Reals, screen: Screen, n: int, count: int, found: Reals
) -> None:
    """A periodogram for each row u of `phases`, over `count` frequencies w.

    Finds the lever * (a*sin(w*u) + b*cos(w*u)) nearest the residual, as (squares removed, w, a, b).
    """
    sine, cosine, angle = screen.scratch[0], screen.scratch[1], screen.scratch[2]
    sin_step, cos_step = screen.scratch[3], screen.scratch[4]
    for k in range(len(phases)):
        mean = dot(phases[k], screen.atoms[0], n) / n
        step = 0.4 / np.sqrt(dot(phases[k], phases[k], n) / n - mean * mean)
        for r in range(uintp(n)):
            angle[r], sine[r], cosine[r] = step * phases[k, r], 0.0, lever[r]
        wave(sin_step, angle, boolean(False), uintp(n))
        wave(cos_step, angle, boolean(True), uintp(n))
        found[k, 0] = 0.0
        for multiple in range(1, count + 1):
            ss, sc, cc, rs, rc = _turn(sine, cosine, sin_step, cos_step, residual, n)
            determinant = ss * cc * (1 + 1e-9) - sc * sc
            a, b = (rs * cc - rc * sc) / determinant, (rc * ss - rs * sc) / determinant
            if a * rs + b * rc > found[k, 0]:
                found[k, 0], found[k, 1] = a * rs + b * rc, multiple * step
                found[k, 2], found[k, 3] = a, b
