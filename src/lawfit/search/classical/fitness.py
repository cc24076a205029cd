"""Score generations of trees, and turn the record holders into formulas."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from lawfit.formula import OPERATORS, Expr, Floats, number, simplify, walk
from lawfit.kernels import EXACT
from lawfit.kernels.genetics import Trees
from lawfit.search.classical import settings
from lawfit.search.classical.leaders import Leaders
from lawfit.search.classical.population import Brood, Species, score, select
from lawfit.search.method import Candidate, description_length
from lawfit.search.pools import Pool

# Nats, on the scale of the default search's, since guesses compete with the trees.
NUMBER_PRICE, WHOLE_PRICE, ARITHMETIC_PRICE, FUNCTION_PRICE = 5.5, 2.0, 1.0, 3.0
_NODE_ROWS_A_JOB = 6e7
_FITTING_PASSES = 20  # about how many evaluations' work it takes to fit a tree


class Fitness:
    def __init__(
        self, species: Species, leaders: Leaders, pool: Pool, scaled: bool, fitted: bool
    ) -> None:
        self.species, self.leaders, self.pool = species, leaders, pool
        self.problem, self.fitted = leaders.problem, bool(fitted)
        self.scaled = bool(scaled) and settings.allows(self.problem.knowledge, settings.LINE)
        self.records = np.full(species.room + 1, np.inf)  # the least error up to each length

    def of(self, trees: Trees) -> Generator[None, None, Floats]:
        """The trees' errors, pausing often. Those past the budget count as invalid."""
        errors, workers = np.full(len(trees.lengths), np.inf), self.pool.workers
        count = self.leaders.spend(len(errors))
        work = trees.lengths.mean() * len(self.problem.y) * (_FITTING_PASSES if self.fitted else 1)
        step = math.ceil(min(_NODE_ROWS_A_JOB / work, count / workers))
        parts = [slice(start, min(start + step, count)) for start in range(0, count, step)]
        for first in range(0, len(parts), workers):
            if first:
                yield
            jobs = parts[first : first + workers]
            waiting = [self.pool.submit(score, self._brood(select(trees, part))) for part in jobs]
            for part, scores in zip(jobs, waiting, strict=True):
                errors[part] = scores()
        self._keep_records(trees, errors)
        yield
        return errors

    def _brood(self, trees: Trees) -> Brood:
        return Brood(trees, self.species.alphabet, self.leaders.weights, self.scaled, self.fitted)

    def _keep_records(self, trees: Trees, errors: Floats) -> None:
        order = np.lexsort((errors, trees.lengths))
        firsts = order[np.unique(trees.lengths[order], return_index=True)[1]]
        for t in firsts.tolist():
            length, error = trees.lengths[t], errors[t]
            if error < 0.999 * self.records[length] and self._offer(self.species.read(trees, t)):
                self.records[length:] = np.minimum(self.records[length:], error)

    def _offer(self, tree: Expr) -> bool:
        for formula, unexplained in self._lines(tree):
            tidy = simplify(formula)
            for written in (self._rounded(tidy) if unexplained < EXACT else tidy, formula):
                price = sum(map(self._price, walk(written)))
                candidate = Candidate.of(written, self.problem.names, price)
                if self.leaders.offer(candidate, unexplained):
                    return True
        return False

    def _rounded(self, exact: Expr) -> Expr:
        """Without the like of `+ 2e-16`, which is left where numbers cancel."""
        candidate = Candidate.of(exact, self.problem.names, 0.0)
        constants = candidate.constants
        for label, value in candidate.constants.items():
            trial = constants | {label: round(value, 8)}
            errors = self.problem.y - self.problem.predict(candidate.form.substitute(trial))
            if np.mean((self.leaders.weights * errors) ** 2) < EXACT:
                constants = trial
        return simplify(candidate.form.substitute(constants))

    def _price(self, node: Expr) -> float:
        if node.value is not None:
            return WHOLE_PRICE if node.value in range(-9, 10) else NUMBER_PRICE
        if node.args:
            return ARITHMETIC_PRICE if OPERATORS[node.op].symbol else FUNCTION_PRICE
        return math.log(len(self.problem.names) + 1)

    def _lines(self, tree: Expr) -> Iterator[tuple[Expr, float]]:
        """a*tree + b, and the same without a or b, each with its error: the most concise first."""
        weights = self.leaders.weights
        y, f = weights * self.problem.y, weights * self.problem.predict(tree)
        lines: list[tuple[Any, Any]] = [(1.0, 0.0)]
        if self.scaled:
            mean = weights / (weights @ weights)
            centred = f - (mean @ f) * weights
            slope = centred @ (y - (mean @ y) * weights) / (centred @ centred)
            lines += [(-1.0, 0.0), (f @ y / (f @ f), 0.0), (1.0, mean @ (y - f))]
            lines.append((slope, mean @ (y - slope * f)))
        rated = []
        for a, b in lines:
            errors = y - a * f - b * weights
            if (unexplained := float(errors @ errors) / len(y)) < math.inf:
                price = NUMBER_PRICE * (int(abs(a) != 1) + int(b != 0))
                rated.append((description_length(price, unexplained, len(y), 0), a, b, unexplained))
        for _, a, b, unexplained in sorted(rated):
            product = tree if a == 1 else number(a) * tree
            yield product + b if b else product, unexplained
