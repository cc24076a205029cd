"""IT terms in bulk. A term is a row of integers: its function's index, then its exponents."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lawfit.errors import InputError
from lawfit.formula import Expr, Floats, Program
from lawfit.search.classical import settings
from lawfit.search.classical.settings import U, V
from lawfit.search.it import IT, Term
from lawfit.search.method import Problem
from lawfit.search.subsets import DEPENDENT

Terms = NDArray[np.int16]

ID = 0
MOST_COLUMNS = 128
MOST_POWER = 12
_MANY_ROWS = 100
TERM_PRICE = 5.0  # nats
# A term is built from parts that the search has already, so it costs less than naming it afresh.
REUSE = 0.5


def distinct(terms: Terms) -> Terms:
    """Each term once, in order of first appearance."""
    rows = np.ascontiguousarray(terms).view(f"V{terms.itemsize * terms.shape[1]}").ravel()
    return terms[np.sort(np.unique(rows, return_index=True)[1])]


def untransformed(terms: Terms) -> Terms:
    plain = terms.copy()
    plain[:, 0] = ID
    return distinct(plain)


def interactions(terms: Terms) -> Terms:
    """The sum and the difference of every two exponent vectors, a vector with itself too."""
    plain = untransformed(terms)
    first, second = (plain[index] for index in np.triu_indices(len(plain)))
    return np.concatenate([first + second, first - second, second - first])


def transformations(terms: Terms, functions: int) -> Terms:
    """Each exponent vector under every function."""
    plain = untransformed(terms)
    new = np.tile(plain, (functions, 1))
    new[:, 0] = np.repeat(np.arange(functions), len(plain))
    return new


class Lexicon:
    """What terms mean in one problem: their values on its rows, their prices and their sizes."""

    def __init__(self, problem: Problem, weights: Floats, functions: Sequence[str]) -> None:
        self.functions = list(dict.fromkeys(["id", *functions]))
        bodies = [settings.body_of(function) for function in self.functions]
        self._programs = [Program([body]) for body in bodies]
        self._function_sizes = np.array([body.size - 1 for body in bodies])
        self.weights = weights / math.sqrt(len(weights))  # The centred target has length 1.
        self._level = self.weights / np.hypot.reduce(self.weights)
        self.target = self._centre(self.weights * problem.y)

        kept = _most_telling(problem)
        self.names, self._columns = [problem.names[j] for j in kept], problem.columns[kept]
        self._powers: dict[tuple[int, int], Floats] = {}
        self.max_size = problem.knowledge.max_size or math.inf
        self._least = -MOST_POWER if settings.allows(problem.knowledge, U / V) else 0
        self.columns: Terms = np.eye(len(kept), len(kept) + 1, 1, np.int16)

    def term(self, row: Terms) -> Term:
        return Term(tuple(row[1:].tolist()), self.functions[row[0]])

    def read(self, formula: Expr) -> Terms:
        """Those terms of a formula that this lexicon has; none unless it is an IT expression."""
        try:
            terms = IT.from_expr(formula, self.names).terms
        except InputError:
            terms = ()
        rows = [
            [self.functions.index(function), *exponents]
            for exponents, function in terms
            if function in self.functions and max(map(abs, exponents)) <= MOST_POWER
        ]
        return np.array(rows, np.int16).reshape(-1, 1 + len(self.names))

    def with_one_logarithm(self, terms: Terms, weights: Floats) -> Terms | None:
        """With 15*log(b) - 5*log(a) as log(b^3/a), if the weights are in a simple ratio."""
        logs = np.array([self.functions[index] == "log" for index in terms[:, 0]])
        if logs.sum() < 2:
            return None
        total = weights[:-1][logs] @ terms[logs, 1:]
        for largest in range(1, 5):
            exponents = total * largest / np.abs(total).max()
            if np.abs(exponents - exponents.round()).max() < 0.02:
                joined = np.append(terms[logs][0, 0], exponents.round()).astype(np.int16)[None]
                usable = len(self.allowed(joined)) and self.vectors(joined).any()
                return np.concatenate([terms[~logs], joined]) if usable else None
        return None

    def allowed(self, terms: Terms) -> Terms:
        powers = terms[:, 1:]
        inside = ((powers >= self._least) & (powers <= MOST_POWER)).all(axis=1)
        return terms[inside & powers.any(axis=1) & (self.sizes(terms) <= self.max_size)]

    def prices(self, terms: Terms) -> Floats:
        """Nats to name each term's function, columns and exponents, and for its weight."""
        powers = terms[:, 1:]
        factors = (powers != 0).sum(axis=1)
        exponents = np.log(np.arange(MOST_POWER + 1).clip(1))[np.abs(powers)].sum(axis=1)
        function = (terms[:, 0] != ID) * math.log(2 * len(self.functions))
        columns = factors * math.log(len(self.names) + 1) + 0.7 * (powers < 0).sum(axis=1)
        prices: Floats = TERM_PRICE + REUSE * (function + columns + 1.5 * exponents)
        return prices

    def sizes(self, terms: Terms) -> Floats:
        """`Expr.size` of each term with its weight."""
        powers = terms[:, 1:]
        factors = (powers != 0).sum(axis=1)
        inside = 3 * factors - 2 * (powers == 1).sum(axis=1)
        around = self._function_sizes[terms[:, 0]] + (factors > 1)
        sizes: Floats = 2.0 + inside + (terms[:, 0] != ID) * around
        return sizes

    def values(self, terms: Terms) -> Floats:
        """One row a term, weighted. NaN marks a term whose value rounding would change."""
        values = np.empty((len(terms), len(self.weights)))
        rows, columns = np.nonzero(terms[:, 1:])
        last = -1
        for row, column, power in np.array([rows, columns, terms[rows, columns + 1]]).T.tolist():
            if (factor := self._powers.get((column, power))) is None:
                factor = self._powers[column, power] = self._columns[column] ** power
            if row == last:
                values[row] *= factor
            else:
                values[row], last = factor, row
        for index, program in enumerate(self._programs):
            if index != ID and len(chosen := np.flatnonzero(terms[:, 0] == index)):
                inside = values[chosen]
                largest = np.abs(inside).max(axis=1)
                there, nearby = (program({"u": largest * nudge})[0] for nudge in (1, 1 + 1e-13))
                unsteady = np.abs(there - nearby) > 1e-7 * np.abs(there).clip(1)
                values[chosen[unsteady]] = np.nan
                values[chosen[~unsteady]] = program({"u": inside[~unsteady]})[0]
        values *= self.weights
        return values

    def vectors(self, terms: Terms) -> Floats:
        """The values scaled to length 1 and then centred; zeros for a term that is not finite."""
        values = self.values(terms)
        squares = np.einsum("ij,ij->i", values, values)
        usable = (squares > 1e-290) & (squares < np.inf)
        values[~usable] = 0
        values *= np.where(usable, squares, 1)[:, None] ** -0.5
        return self._centre(values)

    def _centre(self, values: Floats) -> Floats:
        values -= (values @ self._level)[..., None] * self._level
        return values

    def span(self, terms: Terms) -> Span:
        basis = np.linalg.qr(np.vstack([self._level, self.vectors(terms)]).T)[0]
        return Span(basis, self.target - basis @ (self.target @ basis))

    def gains(self, span: Span, terms: Terms) -> Floats:
        """The share of the squared residual that each term would remove, if added alone."""
        values = self.values(terms)
        squares = np.einsum("ij,ij->i", values, values)
        values -= (values @ span.basis) @ span.basis.T
        norms = np.einsum("ij,ij->i", values, values)
        usable = (squares > 1e-290) & (norms > DEPENDENT * squares)
        residual = span.residual / np.linalg.norm(span.residual)
        gains = (values @ residual) ** 2 / norms
        if len(residual) >= _MANY_ROWS:  # A term that mostly fits one row predicts others wildly.
            peaks = np.maximum(values.max(axis=1), -values.min(axis=1))
            usable &= (peaks**2 < norms / 2) | (gains > 0.9)
        return np.where(usable, gains, 0.0)


class Span(NamedTuple):
    """What an expression's terms can fit, and what they leave."""

    basis: Floats  # orthonormal columns
    residual: Floats


def _most_telling(problem: Problem) -> NDArray[np.intp]:
    """The columns to use: of a very wide table, those best correlated in rank with the target."""
    if len(problem.names) <= MOST_COLUMNS:
        return np.arange(len(problem.names))
    ranks = np.vstack([problem.columns, problem.y]).argsort(kind="stable").argsort()
    centred = ranks - (len(problem.y) - 1) / 2
    return np.sort(np.argsort(-np.abs(centred[:-1] @ centred[-1]), kind="stable")[:MOST_COLUMNS])
