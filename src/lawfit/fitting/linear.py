"""Forms that are linear in their parameters, solved directly."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from lawfit.fitting.descent import Optimum, descend
from lawfit.fitting.local import Steps, reduce_rows
from lawfit.fitting.model import Model
from lawfit.fitting.rows import Rows
from lawfit.formula import Floats

# Past this size, rounding is far below the error bars and exact sums are not worth their time.
_MOST_CELLS_FOR_EXACT_SUMS = 200_000


def solve_linear(model: Model, rows: Rows) -> Optimum | None:
    """Least squares by one factorisation and iterative refinement. None if a term is undefined."""
    origin = np.zeros(len(model.names))
    small = len(rows) * len(origin) <= _MOST_CELLS_FOR_EXACT_SUMS
    terms = partial(model.linear_system, origin)
    local = reduce_rows(terms, rows, len(origin), most_inflation=1 if small else 1e3)
    if local is None:
        return None
    steps = Steps(local)
    theta = _refine(steps, local.norms, terms(rows)) if small else steps.newton
    if (model.clip(theta) != theta).any():
        return descend(model, rows, model.clip(theta))
    rss = max(local.rss - steps.gain, 0.0)
    return Optimum(theta, replace(local, q=0 * local.q, rss=rss), "converged")


def _refine(steps: Steps, norms: Floats, system: Floats) -> Floats:
    """Corrected semi-normal equations (Björck 1987), with sums in twice the precision.

    Plain QR loses the square of the condition number when residuals are large.
    """
    theta, root = steps.newton, steps.root.T
    basis = system[:-1]
    for _ in range(2):
        residual, rest = _exact_dot(system.T, np.append(-theta, 1.0))
        gradient = sum(_exact_dot(basis, residual)) + basis @ rest
        correction = root @ gradient @ root
        if not np.isfinite(correction).all():
            break
        theta = theta + correction
    # What is left of a zero coefficient is rounding in the second half of the precision.
    effect = np.abs(theta) * norms
    return np.where(effect > 1e-24 * effect.max(initial=0.0), theta, 0.0)


def _exact_dot(matrix: Floats, vector: Floats) -> tuple[Floats, Floats]:
    """`matrix @ vector` as a sum of two parts: Dekker's products, and Rump's exact extraction."""
    (a, a_rest), (b, b_rest) = _halves(matrix), _halves(vector)
    products = matrix * vector
    errors = a * b - products + a * b_rest + a_rest * b + a_rest * b_rest
    ceiling = np.ldexp(2.0, np.frexp(np.abs(products).sum(axis=1, keepdims=True))[1])
    coarse = products + ceiling - ceiling
    head, tail = coarse.sum(axis=1), (products - coarse + errors).sum(axis=1)
    total = head + tail
    return total, head - total + tail


def _halves(values: Floats) -> tuple[Floats, Floats]:
    stretched = values * (2.0**27 + 1)
    head = stretched - (stretched - values)
    return head, values - head
