"""Greedy choice among vectors for a least-squares fit: add the best, or drop the worst."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from lawfit.formula import Floats
from lawfit.search.method import EXACT

DEPENDENT = 1e-13  # Lengths are kept up by subtraction, which cannot resolve less.
PATIENCE = 4  # steps in a row that gain no more than noise would
EVIDENCE = 30  # rows' worth of fit to weigh against a vector's price


def grow(vectors: Floats, target: Floats, prices: Floats, start: list[int], most: int) -> list[int]:
    """Orthogonal least squares (Chen, Billings and Luo 1989), on rows and a target of length 1."""
    chosen, residual, idle = list[int](), target, 0
    basis, lengths = np.zeros((most, len(target))), np.ones(len(vectors))
    while len(chosen) < most and idle < PATIENCE and (squares := residual @ residual) > EXACT / 100:
        left = np.maximum(1 - (vectors @ residual) ** 2 / (lengths * squares), 1e-9)
        costs = np.where(lengths > DEPENDENT, EVIDENCE / 2 * np.log(left) + prices, np.inf)
        k = start[len(chosen)] if len(chosen) < len(start) else int(costs.argmin())
        if not costs[k] < np.inf:
            break
        direction = vectors[k] - basis @ vectors[k] @ basis
        direction -= basis @ direction @ basis  # Once is not enough in floating point.
        basis[len(chosen)] = direction = direction / np.sqrt(direction @ direction)
        residual = residual - (residual @ direction) * direction
        lengths -= (vectors @ direction) ** 2
        idle = idle + 1 if left[k] > 1 - 6 / len(target) and k not in start else 0
        chosen.append(k)
    return chosen


def shrink(
    vectors: Floats, target: Floats, subset: Sequence[int]
) -> Iterator[tuple[list[int], Floats, float]]:
    """The subset of rows, then ever fewer of them, each time with weights and squares left."""
    kept, (basis, triangle) = list(subset), np.linalg.qr(vectors[list(subset)].T)
    duals, explained = np.linalg.inv(triangle), target @ basis
    squares = float(np.sum((target - basis @ explained) ** 2))
    while kept:
        weights, lengths = duals @ explained, np.einsum("ij,ij->i", duals, duals)
        yield kept, weights, squares
        k = int(np.argmin(weights**2 / lengths))
        squares += weights[k] ** 2 / lengths[k]
        duals = np.delete(duals - np.outer(duals @ duals[k] / lengths[k], duals[k]), k, axis=0)
        kept = kept[:k] + kept[k + 1 :]
