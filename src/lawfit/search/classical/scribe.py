"""Turn SymTree's subsets of terms into formulas with weights."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lawfit.formula import Expr, Floats, fold, join, name, number
from lawfit.kernels import EXACT
from lawfit.search.classical.leaders import Leaders
from lawfit.search.classical.settings import U, V, allows
from lawfit.search.classical.terms import MOST_POWER, Lexicon, Terms
from lawfit.search.it import weighted_sum
from lawfit.search.method import Candidate, constant_names, description_length
from lawfit.search.subsets import Limits, Subsets, order_nats, triangle_of

INTERCEPT_PRICE = 2.0  # nats
_FRONT_COUNTS = frozenset({1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32, 40, 50, 64, 100, 150})
_SEARCHED_COUNTS = 3  # The shortest expressions are searched for; longer ones are pruned down to.


class _Fit(NamedTuple):
    length: float
    weights: Floats
    unexplained: float


class Scribe:
    def __init__(self, lexicon: Lexicon, leaders: Leaders, limits: Limits) -> None:
        self.lexicon, self.leaders, self.limits = lexicon, leaders, limits
        self.y = lexicon.weights * leaders.problem.y
        self.raises, self.subtracts = (allows(leaders.problem.knowledge, f) for f in (U**2, U - V))
        self._records: dict[int, float] = {}  # the least description length for a count of terms
        self._least = math.inf
        self._unabridged: tuple[Terms, Subsets, list[int]] | None = None

    def note(self, pool: Terms, subsets: Subsets, subset: list[int]) -> None:
        """Offer this subset of a pool, if it is the best so far."""
        if (length := subsets.length(subset)) < self._least - 1e-3:
            self._least, self._unabridged = length, (pool, subsets, subset)
            self._record(pool, subsets, subset)

    def abridge(self) -> Iterator[None]:
        """Offer expressions shorter than the best, for the front."""
        if self._unabridged is None:
            return
        (pool, subsets, best), self._unabridged = self._unabridged, None
        among = np.ones(len(pool), bool)
        shortest = [
            subsets.best([], among, self.limits._replace(terms=count))
            for count in range(1, min(_SEARCHED_COUNTS + 1, len(best)))
        ]
        for subset in (*shortest, *subsets.shrinking(best)):
            if len(subset) in _FRONT_COUNTS:
                self._record(pool, subsets, subset)
                yield

    def _record(self, pool: Terms, subsets: Subsets, subset: list[int]) -> None:
        length = subsets.length(subset)
        if subset and length < self._records.get(len(subset), math.inf) - 1e-3:
            self._records[len(subset)] = length
            self._write(pool[subset])

    def _write(self, terms: Terms) -> None:
        terms = terms[np.argsort(self.lexicon.prices(terms), kind="stable")]
        values = np.vstack([self.lexicon.values(terms), self.lexicon.weights])
        fits = sorted(self._fits(values), key=lambda fit: fit.length)
        for _, weights, unexplained in fits:
            if self.leaders.offer(self._candidate(terms, weights), unexplained):
                break
        if (joined := self.lexicon.with_one_logarithm(terms, fits[0].weights)) is not None:
            self._write(joined)

    def _fits(self, values: Floats) -> Iterator[_Fit]:
        """Least squares without the intercept, which is the last row of `values`, and with it."""
        scales = np.linalg.norm(values, axis=1)
        triangle = triangle_of(values / scales[:, None], self.y)
        for used in (len(values) - 1, len(values)):
            weights = np.zeros(len(values))
            weights[:used] = np.linalg.solve(triangle[:used, :used], triangle[:used, -1])
            weights /= scales
            rounded = np.array([float(f"{weight:.9g}") for weight in weights])
            weights = rounded if self._unexplained(rounded, values) < EXACT else weights
            unexplained, price = self._unexplained(weights, values), INTERCEPT_PRICE * used
            yield _Fit(
                description_length(price, unexplained, len(self.y), used), weights, unexplained
            )

    def _unexplained(self, weights: Floats, values: Floats) -> float:
        errors = self.y - weights @ values
        return float(errors @ errors)

    def _candidate(self, terms: Terms, weights: Floats) -> Candidate:
        labels, constants = constant_names(self.leaders.problem.names), {}

        def constant(value: float) -> Expr:
            constants[label := next(labels)] = value
            return name(label)

        *others, intercept = weights.tolist()
        plain = (1, -1) if self.subtracts else (1,)
        factors = [number(weight) if weight in plain else constant(weight) for weight in others]
        form = weighted_sum(
            map(self.lexicon.term, terms), self.lexicon.names, factors,
            constant(intercept) if intercept else None,
        )  # fmt: skip
        form = form if self.raises else fold(form, lambda leaf: leaf, _multiplied_out)
        price = self.lexicon.prices(terms).sum() - order_nats(len(terms))
        return Candidate(form, constants, float(price) + INTERCEPT_PRICE * bool(intercept))


def _multiplied_out(node: Expr, args: list[Expr]) -> Expr:
    """x^3 as x*x*x, for a user whose operators have no power."""
    times = args[-1].value or 0
    if node.op == "pow" and args[0].op == "name" and times in range(2, MOST_POWER + 1):
        return join("mul", args[:1] * int(times))
    return Expr(node.op, tuple(args))
