"""The small dense linear algebra that fitting and screening share."""

from __future__ import annotations

import numpy as np
from numba import uintp

from lawfit.kernels.compiling import inner, summing
from lawfit.kernels.tape import Reals

RIDGE = 1e-13  # relative; keeps constants that the data cannot separate from stopping a solve


@summing
def dot(x: Reals, y: Reals, n: int) -> float:
    total = 0.0
    for r in range(uintp(n)):
        total += x[r] * y[r]
    return total


@summing
def products(left: Reals, count: int, right: Reals, others: int, n: int, out: Reals) -> None:
    """out[i, j] = left[i] . right[j], for the lower triangle alone if `others` is 0.

    Blocks of three by three reuse each load, so all three arrays need two rows to spare.
    """
    for i in range(0, count, 3):
        a, b, c = left[i], left[i + 1], left[i + 2]
        for j in range(0, others if others else i + 1, 3):
            x, y, z = right[j], right[j + 1], right[j + 2]
            ax = ay = az = bx = by = bz = cx = cy = cz = 0.0
            for r in range(uintp(n)):
                ax, ay, az = ax + a[r] * x[r], ay + a[r] * y[r], az + a[r] * z[r]
                bx, by, bz = bx + b[r] * x[r], by + b[r] * y[r], bz + b[r] * z[r]
                cx, cy, cz = cx + c[r] * x[r], cy + c[r] * y[r], cz + c[r] * z[r]
            out[i, j], out[i, j + 1], out[i, j + 2] = ax, ay, az
            out[i + 1, j], out[i + 1, j + 1], out[i + 1, j + 2] = bx, by, bz
            out[i + 2, j], out[i + 2, j + 1], out[i + 2, j + 2] = cx, cy, cz


@inner
def factorise(gram: Reals, damping: Reals, strength: float, count: int, lower: Reals) -> None:
    """Cholesky factor of gram + strength * diag(damping), with the diagonal inverted.

    Row `count` of `gram` is taken as a right-hand side and comes out forward-substituted.
    A direction with nothing left in it gets a zero diagonal, and so no part in any solution.
    """
    for i in range(uintp(count + 1)):
        for j in range(i):
            total = gram[i, j]
            for k in range(j):
                total -= lower[i, k] * lower[j, k]
            lower[i, j] = total * lower[j, j]
        total = gram[i, i] * (1 + RIDGE) + strength * damping[i]
        for k in range(i):
            total -= lower[i, k] * lower[i, k]
        lower[i, i] = 1 / np.sqrt(total) if total > 0 else 0.0


@inner
def solve(lower: Reals, count: int, out: Reals) -> float:
    """Finish the solve that `factorise` began; return the squares that the solution explains."""
    explained = 0.0
    for i in range(count - 1, -1, -1):
        total = lower[count, i]
        explained += total * total
        for k in range(i + 1, count):
            total -= lower[k, i] * out[k]
        out[i] = total * lower[i, i]
    return explained


@inner
def invert(lower: Reals, count: int, out: Reals) -> None:
    """The inverse of the matrix whose factor is `lower`."""
    for j in range(count - 1, -1, -1):
        for i in range(j, -1, -1):
            total = lower[i, i] if i == j else 0.0
            for k in range(i + 1, count):
                total -= lower[k, i] * out[j, k]
            out[j, i] = out[i, j] = total * lower[i, i]
