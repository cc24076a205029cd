"""What a classical method has found so far, and its reports to the search loop."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from lawfit.kernels import EXACT
from lawfit.search.method import Budget, Candidate, Problem, Round, Stop, description_length
from lawfit.search.residuals import spread

REPORT_SECONDS = 0.08


class Leader(NamedTuple):
    candidate: Candidate
    unexplained: float
    length: float


class Leaders:
    """The best formula of each size, and the count of evaluations."""

    def __init__(self, problem: Problem, budget: Budget) -> None:
        self.problem = problem
        # Under these weights, the best constant has a mean squared error of 1.
        self.weights = problem.weights / spread(problem.y, problem.weights)
        self.evaluations_left, self._unreported = budget.evaluations_left, 0
        self._by_size: dict[int, Leader] = {}
        self.best: Leader | None = None

    @property
    def is_over(self) -> bool:
        return self._stop() != "finished"

    def spend(self, wanted: int) -> int:
        """Take up to `wanted` evaluations from the budget, and say how many there were."""
        granted = int(min(wanted, self.evaluations_left))
        self.evaluations_left -= granted
        self._unreported += granted
        return granted

    def offer(self, candidate: Candidate, unexplained: float) -> bool:
        """Keep the candidate if it leads its size. False if it may not be shown at all."""
        if not (unexplained < math.inf and self.problem.knowledge.admits(candidate.formula)):
            return False
        rows, constants = len(self.weights), len(candidate.constants)
        length = description_length(candidate.price, unexplained, rows, constants)
        new, old = Leader(candidate, unexplained, length), self._by_size.get(candidate.size)
        if old is None or length < old.length - 1e-9:
            self._by_size[candidate.size] = new
            if self.best is None or length < self.best.length - 1e-9:
                self.best = new
        return True

    def reports(self, steps: Iterable[object]) -> Iterator[Round]:
        """Run a method's short steps; report when the favourite changes, or a report is due."""
        shown, due, steps = None, time.perf_counter() + REPORT_SECONDS, iter(steps)
        while True:
            with np.errstate(all="ignore"):
                if next(steps, self) is self:
                    break
            if not self.is_over and (self.best is not shown or time.perf_counter() > due):
                yield self._round(None)
                shown, due = self.best, time.perf_counter() + REPORT_SECONDS
        yield self._round(self._stop())

    def _stop(self) -> Stop:
        if self.best and self.best.unexplained < EXACT:
            return "exact"
        return "finished" if self.evaluations_left > 0 else "evaluations"

    def _round(self, stop: Stop | None) -> Round:
        front, least = [], math.inf
        for _, leader in sorted(self._by_size.items()):
            if leader.unexplained < least or leader is self.best:
                front.append(leader)
                least = min(least, leader.unexplained)
        front.sort(key=lambda leader: leader is not self.best)
        evaluations, self._unreported = self._unreported, 0
        return Round([leader.candidate for leader in front], evaluations, "squared", stop)
