"""The rows that candidates are fitted to, with every buffer that the kernels need."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lawfit.kernels.tape import MAX_CONSTANTS, MAX_STEPS, ONES, Integers, Reals, register_table

SPARE = 8  # room for a right-hand side, the blocks of `products`, and scratch rows

# Rows of `Workspace.vectors`, each holding one number a constant.
SIZES, DAMPING, MOVE, ACCEPTED, BEFORE, START = range(6)
# Rows of `Workspace.indices`.
ORDER, LIVE, IS_LIVE, SLOTS, MOVING, SNAPPED = range(6)
# Planes of `Workspace.matrices`.
GRAM, LOWER, COVARIANCE = range(3)


class Workspace(NamedTuple):
    """For one thread at a time."""

    registers: Reals
    first: int  # the register of a candidate's first step
    y: Reals
    weights: Reals  # residuals are multiplied by these
    typical: Reals  # for each register of logarithms, its column's geometric mean
    adjoints: Reals
    jacobian: Reals
    matrices: Reals
    vectors: Reals
    indices: Integers

    @classmethod
    def of(cls, columns: Reals, y: Reals, weights: Reals) -> Workspace:
        """`columns` has one row a column. Logarithms are taken of the positive ones."""
        count, rows = columns.shape
        first = 1 + 2 * count
        logs = np.log(np.where((columns > 0).all(axis=1, keepdims=True), columns, 1.0))
        centres = logs.mean(axis=1)
        registers = register_table(first + MAX_STEPS, rows)
        registers[ONES] = 1
        registers[1 : 1 + count, :rows] = columns
        registers[1 + count : first, :rows] = logs - centres[:, None]
        side = MAX_CONSTANTS + SPARE
        indices = np.zeros((6, MAX_STEPS), np.int32)
        indices[ORDER] = np.arange(MAX_STEPS)
        return cls(
            registers, first, np.array(y, np.float64), np.array(weights, np.float64),
            np.concatenate([np.ones(1 + count), np.exp(centres)]),
            register_table(MAX_STEPS + 2, rows), register_table(side, rows),
            np.zeros((3, side, side)), np.zeros((6, side)), indices,
        )  # fmt: skip
