"""Sparse regression on all products of a few letters: a sum of them, or a ratio of two sums.

Adding one term at a time fails where no true term helps alone. But taking far too many terms
usually includes them all, and then the others can be dropped.
"""

from __future__ import annotations

import math
from functools import cache, reduce
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from lawfit.formula import Floats
from lawfit.kernels import EXACT
from lawfit.search.auto.model import ONE, Sum, Term, bracket
from lawfit.search.subsets import Limits, Subsets, shrink

MOST_TERMS, MOST_EXCHANGED = 32, 10
TERM_PRICE, LETTER_PRICE = 6.0, 2.5
DEPENDENT = 1e-13  # Lengths are kept up by subtraction, which cannot resolve less.
UNUSABLE = 1e9  # as a price
PATIENCE = 4  # steps in a row that gain no more than noise would
# A long enough series fits any smooth curve. Past this share of the squares, only a sum counts
# that would be worse by a cliff without any one of its terms.
SERIES, CLIFF = 1e-4, 3e3
EVIDENCE = 30  # rows' worth of fit to weigh against a price, while errors are systematic


class Regression:
    """With `steady`, an estimate of y, it may find P/Q: that is linear as y = P + y*(1 - Q)."""

    def __init__(
        self, letters: dict[Term, Floats], degree: int, y: Floats, weights: Floats,
        steady: Floats | None,
    ) -> None:  # fmt: skip
        sizes = [float(np.abs(values).mean()) or 1.0 for values in letters.values()]
        self.letters = [ONE, *(term.scaled(1 / s) for term, s in zip(letters, sizes, strict=True))]
        table = np.vstack([np.ones(len(y)), *map(np.divide, letters.values(), sizes)])
        self.words = _words(len(letters), degree)
        vectors = reduce(np.multiply, (table[places] for places in self.words.T))
        self.means = vectors.mean(axis=1)
        self.prices = TERM_PRICE + LETTER_PRICE * (self.words > 0).sum(axis=1)
        if steady is not None:  # Q is held to a mean of 1, or it would shrink to 0.
            centred = vectors - self.means[:, None]
            centred[np.abs(centred).max(axis=1) < 1e-9] = 0
            vectors, self.prices = np.vstack([vectors, steady * centred]), np.tile(self.prices, 2)
        vectors *= weights
        self.whole = float(np.linalg.norm(y * weights))
        self.lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        usable = (self.lengths > 0) & (self.lengths < np.inf)
        self.vectors = np.where(usable[:, None], vectors / self.lengths[:, None], 0.0)
        self.target, self.prices = y * weights / self.whole, np.where(usable, self.prices, UNUSABLE)

    def solutions(self, rival: float) -> list[Sum]:
        """The likeliest few, if they come near the mean squared error `rival`."""
        rows, path = len(self.target), list[tuple[list[int], Floats, float]]()
        most = min(MOST_TERMS, rows // 2)
        for _ in range(2):  # The second round keeps the best of the first.
            grown = self._grown(path[len(path) * 2 // 3][0] if path else [], most)
            path = list(shrink(self.vectors, self.target, grown))
            if len(path) < most or path[0][2] < EXACT:
                break
        if not path:
            return []
        subsets, squares = [s for s, *_ in path], np.array([left for *_, left in path]) + EXACT
        prices = np.array([self.prices[subset].sum() for subset in subsets])
        steps = [
            int(np.argmin(prices + evidence / 2 * np.log(squares + SERIES)))
            for evidence in (min(EVIDENCE, rows), rows)
        ]
        steps += np.flatnonzero(squares[1:] > CLIFF * squares[:-1]).tolist()
        found = [subsets[k] for k in steps if squares[k] * self.whole**2 / rows < 3 * rival]
        if found and len(found[0]) <= MOST_EXCHANGED and squares[steps[0]] > SERIES / 100:
            found.append(self._exchanged(found[0]))
        return [self._formula(subset) for subset in dict.fromkeys(map(tuple, found)) if subset]

    def _grown(self, start: list[int], most: int) -> list[int]:
        """Orthogonal least squares (Chen, Billings and Luo 1989)."""
        vectors, residual, chosen, idle = self.vectors, self.target, list[int](), 0
        basis, lengths = np.zeros((most, len(residual))), np.einsum("ij,ij->i", vectors, vectors)
        while len(chosen) < most and idle < PATIENCE and residual @ residual > EXACT / 100:
            left = np.maximum(1 - (vectors @ residual) ** 2 / lengths / (residual @ residual), 1e-9)
            costs = np.where(lengths > DEPENDENT, EVIDENCE / 2 * np.log(left) + self.prices, np.inf)
            k = start[len(chosen)] if len(chosen) < len(start) else int(costs.argmin())
            if not costs[k] < np.inf:
                break
            direction = vectors[k] - basis @ vectors[k] @ basis
            direction -= basis @ direction @ basis  # Once is not enough in floating point.
            basis[len(chosen)] = direction = direction / np.sqrt(direction @ direction)
            residual = residual - (residual @ direction) * direction
            lengths -= (vectors @ direction) ** 2
            idle = idle + 1 if left[k] > 1 - 6 / len(residual) and k not in start else 0
            chosen.append(k)
        return chosen

    def _exchanged(self, subset: list[int]) -> list[int]:
        """Under noise, growth may settle for a term that only resembles the true one."""
        sizes = np.zeros(len(self.prices))
        subsets = Subsets(self.vectors.T, self.target, self.prices, sizes, len(self.target))
        return subsets.best(subset, self.prices < UNUSABLE, Limits(len(subset) + 1))

    def _formula(self, subset: tuple[int, ...]) -> Sum:
        _, amounts, squares = next(shrink(self.vectors, self.target, subset))
        above, below, constant = [], [], 1.0
        for k, amount in zip(subset, amounts * self.whole / self.lengths[[*subset]], strict=True):
            letters = [self.letters[j] for j in self.words[k % len(self.words)]]
            term = reduce(Term.product, letters, ONE.scaled(float(amount)))
            if k < len(self.words):
                above.append(term)
            else:
                below.append(term.scaled(-1))
                constant += float(amount * self.means[k % len(self.words)])
        if not (above and below):
            return tuple(above) or (ONE,)
        below += [ONE.scaled(constant)] * (abs(constant) > 3 * math.sqrt(squares) + 1e-9)
        return (bracket(*above).times(bracket(*below), -1),)


@cache
def _words(letters: int, degree: int) -> NDArray[np.intp]:
    """Every choice of up to `degree` letters, counted from 1 and filled up with 0."""
    return np.array(list(combinations_with_replacement(range(letters + 1), degree)))
