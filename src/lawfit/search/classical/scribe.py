"""Turn SymTree's subsets of terms into formulas with weights."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from lawfit.formula import Expr, fold, join, name, number
from lawfit.search.classical.leaders import Leaders
from lawfit.search.classical.settings import U, V, allows
from lawfit.search.classical.subsets import Limits, Subsets, order_nats
from lawfit.search.classical.terms import MOST_POWER, Lexicon, Terms
from lawfit.search.it import weighted_sum
from lawfit.search.method import EXACT, Candidate, Floats, constant_names

INTERCEPT_PRICE = 2.0  # nats
_ALL_COUNTS, _EVERY = 8, 4  # The front has each count of terms up to the first, then fewer.
_SEARCHED_COUNTS = 3  # The shortest expressions are searched for; longer ones are pruned down to.


class Scribe:
    def __init__(self, lexicon: Lexicon, leaders: Leaders, limits: Limits) -> None:
        self.lexicon, self.leaders, self.limits = lexicon, leaders, limits
        self.y = lexicon.weights * leaders.problem.y
        self.raises, self.subtracts = (allows(leaders.problem.knowledge, f) for f in (U**2, U - V))
        self.records: dict[int, float] = {}  # the least description length for a count of terms

    def note(self, pool: Terms, subsets: Subsets, best: list[int]) -> Iterator[None]:
        """Offer the best subset of a pool, and shorter ones for the front."""
        length = subsets.length(best)
        if length > min(self.records.values(), default=math.inf) - 1e-3:
            return
        among = np.ones(len(pool), bool)
        shortest = [
            subsets.best([], among, self.limits._replace(terms=count))
            for count in range(1, min(_SEARCHED_COUNTS + 1, len(best)))
        ]
        for subset in (*subsets.shrinking(best), *shortest):
            count = len(subset)
            if count == len(best) or count <= _ALL_COUNTS or count % _EVERY == 0:
                length = subsets.length(subset)
                if length < self.records.get(count, math.inf) - 1e-3:
                    self.records[count] = length
                    if subset:
                        self._write(pool[subset])
                    yield

    def _write(self, terms: Terms) -> None:
        terms = terms[np.argsort(self.lexicon.prices(terms), kind="stable")]
        values = np.vstack([self.lexicon.values(terms), self.lexicon.weights])
        scales = np.hypot.reduce(values, axis=1)
        triangle = np.linalg.qr(np.vstack([values / scales[:, None], self.y]).T, mode="r")
        for used in (len(values) - 1, len(values)):  # without the intercept, and with it
            weights = np.zeros(len(values))
            weights[:used] = np.linalg.solve(triangle[:used, :used], triangle[:used, -1])
            weights /= scales
            rounded = np.array([float(f"{weight:.9g}") for weight in weights])
            if self._unexplained(rounded, values) < EXACT:
                weights = rounded
            unexplained = self._unexplained(weights, values)
            if (
                self.leaders.offer(self._candidate(terms, weights), unexplained)
                and unexplained < EXACT
            ):
                break
        if (joined := self.lexicon.with_one_logarithm(terms, weights)) is not None:
            self._write(joined)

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
