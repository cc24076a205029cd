"""Choose the subset of a pool of terms that describes the target in the fewest nats.

One QR factorisation of the pool replaces its rows by as many as it has terms. Adding, dropping or
exchanging a term is then scored by what it would do to the factors, with no fit.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lawfit.formula import Floats
from lawfit.kernels import EXACT

EXHAUSTIVE = 12  # terms; every subset of a pool this small is tried
DEPENDENT = 1e-18  # a term with less of its squares outside the others' span adds only rounding
_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(256)])


class Limits(NamedTuple):
    terms: int
    size: float = math.inf


def order_nats(terms: Any) -> Any:
    """What is saved because the order of a sum's terms need not be told."""
    return _LOG_FACTORIALS[np.asarray(terms, int)]


def nats(squares: Any, rows: int, terms: Any) -> Any:
    """`description_length` but for the terms' own prices, on arrays."""
    return np.maximum(rows - terms - 1, 0) / 2 * np.log(
        np.maximum(squares, 0) + EXACT
    ) - order_nats(terms)


def triangle_of(values: Floats, target: Floats) -> Floats:
    """R of the QR factorisation whose columns are the rows of `values`, and then the target."""
    return np.asarray(np.linalg.qr(np.vstack([values, target]).T, mode="r"))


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


@dataclass(frozen=True, eq=False)
class Subsets:
    vectors: Floats  # one column a term; they and the target have lengths up to 1
    target: Floats
    prices: Floats
    sizes: Floats
    rows: int

    @classmethod
    def of(cls, values: Floats, target: Floats, prices: Floats, sizes: Floats) -> Subsets:
        """`values` has one row a term."""
        factor = triangle_of(values, target)
        return cls(factor[:, :-1], factor[:, -1], prices, sizes, len(target))

    def length(self, subset: Sequence[int]) -> float:
        basis = np.linalg.qr(self.vectors[:, subset])[0]
        residual = self.target - basis @ (self.target @ basis)
        return float(self.prices[subset].sum() + nats(residual @ residual, self.rows, len(subset)))

    def best(self, start: Sequence[int], among: NDArray[np.bool_], limits: Limits) -> list[int]:
        """The best subset of the terms `among`: for certain if they are few."""
        if among.sum() <= EXHAUSTIVE:
            return self._exhaustive(np.flatnonzero(among), limits)
        subset, seen = list(start), set()
        while (key := frozenset(subset)) not in seen:
            seen.add(key)
            subset = self._step(subset, among, limits)
        return subset

    def independent(self, subset: Sequence[int]) -> list[int]:
        """Without the terms that earlier ones add up to."""
        diagonal = np.diag(np.linalg.qr(self.vectors[:, subset], mode="r"))
        return [k for k, size in zip(subset, diagonal, strict=False) if size**2 > DEPENDENT]

    def shrinking(self, subset: Sequence[int]) -> list[list[int]]:
        """The subset, then what is left as the least useful term goes, again and again."""
        return [kept for kept, *_ in shrink(self.vectors.T, self.target, subset)]

    def _factors(self, subset: list[int]) -> tuple[Floats, Floats]:
        """An orthonormal basis and, in it, the direction that each term alone provides."""
        basis, triangle = np.linalg.qr(self.vectors[:, subset])
        inverse = np.linalg.inv(triangle)
        return basis, inverse / np.linalg.norm(inverse, axis=1, keepdims=True)

    def _step(self, subset: list[int], among: NDArray[np.bool_], limits: Limits) -> list[int]:
        """The subset after the best single drop, addition or exchange, if any pays."""
        basis, duals = self._factors(subset)
        inside, explained = basis.T @ self.vectors, self.target @ basis
        outside, residual = self.vectors - basis @ inside, self.target - basis @ explained

        # Entry [i, j] is for dropping term i and adding term j. The last i and j are for neither.
        freed = np.pad(duals @ inside, (0, 1))
        lost = np.append(duals @ explained, 0)[:, None]
        norms = np.append(np.einsum("ij,ij->j", outside, outside), 1) + freed**2
        products = np.append(residual @ outside, 0) + freed * lost
        before = residual @ residual + lost**2
        squares = np.maximum(before - products**2 / norms, 1e-15 * before)

        def change(amounts: Floats) -> Any:
            return np.append(amounts, 0) - np.append(amounts[subset], 0)[:, None]

        terms = len(subset) + change(np.ones(len(among)))
        lengths = change(self.prices) + nats(squares, self.rows, terms)
        possible = np.append(among, True) & (norms > DEPENDENT) & (terms <= limits.terms)
        possible &= (self.sizes[subset].sum() + change(self.sizes) <= limits.size) | (terms <= 1)
        possible[:, subset] = False
        lengths[-1, -1] -= 1e-6
        drop, add = divmod(int(np.where(possible, lengths, np.inf).argmin()), len(among) + 1)
        return subset[:drop] + subset[drop + 1 :] + [add] * (add < len(among))

    def _exhaustive(self, pool: NDArray[np.intp], limits: Limits) -> list[int]:
        """Double the subsets term by term: each without it, and with it projected out."""
        rests = triangle_of(self.vectors[:, pool].T, self.target).T[None]
        for _ in pool:
            term, others = rests[:, :1], rests[:, 1:]
            norms = (term**2).sum(axis=2, keepdims=True)
            shares = (others * term).sum(axis=2, keepdims=True) / norms
            joined = np.where(norms > DEPENDENT, others - shares * term, np.nan)
            rests = np.concatenate([others, joined])
        members = np.arange(len(rests))[:, None] >> np.arange(len(pool)) & 1
        terms = members.sum(axis=1)
        lengths = members @ self.prices[pool] + nats((rests**2).sum(axis=(1, 2)), self.rows, terms)
        possible = (terms <= limits.terms) & (
            (members @ self.sizes[pool] <= limits.size) | (terms <= 1)
        )
        chosen: list[int] = pool[
            members[np.nanargmin(np.where(possible, lengths, np.inf))] == 1
        ].tolist()
        return chosen
