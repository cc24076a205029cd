"""SymTree (de França 2018): grow IT expressions from linear regression, round by round."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from lawfit.errors import InputError
from lawfit.formula import Floats
from lawfit.search.classical import settings
from lawfit.search.classical.leaders import Leaders
from lawfit.search.classical.scribe import Scribe
from lawfit.search.classical.terms import (
    Lexicon,
    Span,
    Terms,
    distinct,
    interactions,
    transformations,
    untransformed,
)  # fmt: skip
from lawfit.search.method import Budget, Problem, Round
from lawfit.search.subsets import Limits, Subsets, nats

if TYPE_CHECKING:
    from lawfit.search.pools import Pool

FUNCTIONS = ("id", "sqrt", "sin", "log")
MOST_NEW = 12_000  # terms scored for one leaf in one round, simplest first
HELPFUL, SIMPLE = 200, 80  # how many of each kind go on to the choice of a subset
SPARE = 400  # left-over exponent vectors, which the next round transforms
MATES_A_ROUND, MOST_MATES = 16, 64  # how many of those it also lets interact
RESTARTED = 16  # terms; a longer expression is only ever amended
PATIENCE = 4  # rounds without a better expression
_CELLS_A_JOB = 100_000


@dataclass(frozen=True, kw_only=True)
class SymTree:
    """Settings for `find(..., method=SymTree(...))`. docs/classical.md describes each."""

    functions: Sequence[str] = FUNCTIONS
    rounds: int = 20
    leaves: int = 3
    max_terms: int = 64

    honours: ClassVar = frozenset({"operators", "max_size", "define", "guesses", "resume"})
    most_rows: ClassVar = 5000
    prepare_process: ClassVar = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "functions", settings.check_functions(self.functions, unary=True))
        settings.check_whole("rounds", self.rounds, 0, 10**6)
        settings.check_whole("leaves", self.leaves, 1, 1000)
        settings.check_whole("max_terms", self.max_terms, 1, 200)

    def compile(self) -> None:
        """Nothing to do: it runs on NumPy alone."""

    def search(self, problem: Problem, budget: Budget, pool: Pool) -> Iterator[Round]:
        if not settings.allows(problem.knowledge, settings.LINE):
            raise InputError("SymTree writes weighted sums. Add '+' and '*' to the operators.")
        leaders = Leaders(problem, budget)
        return leaders.reports(_Tree(self, leaders, pool).grow())


class _Leaf(NamedTuple):
    """An expression that the next round expands."""

    terms: Terms
    length: float
    spare: Terms


class _Tree:
    def __init__(self, method: SymTree, leaders: Leaders, pool: Pool) -> None:
        self.method, self.leaders, self.pool = method, leaders, pool
        problem = self.problem = leaders.problem
        functions = settings.functions_for(method.functions, FUNCTIONS, problem.knowledge, 1)
        self.lexicon = Lexicon(problem, leaders.weights, functions)
        size = self.lexicon.max_size - 2  # less the sum and the intercept
        self.limits = Limits(min(method.max_terms, len(problem.y) // 3), size)
        self.scribe = Scribe(self.lexicon, leaders, self.limits)

    def grow(self) -> Iterator[None]:
        columns = self.lexicon.columns
        guessed = [self.lexicon.read(start.formula) for start in self.problem.starts]
        leaves = yield from self._children(columns[:0], np.concatenate([columns, *guessed]))
        yield from self.scribe.abridge()
        record, idle = math.inf, 0
        for age in range(self.method.rounds):
            if self.leaders.is_over or idle == PATIENCE:
                return
            children: list[_Leaf] = []
            for leaf in leaves:
                if not self.leaders.is_over:
                    children += yield from self._children(leaf.terms, self._new_terms(leaf, age))
            yield from self.scribe.abridge()
            different = {round(child.length, 3): child for child in children}
            leaves = [different[length] for length in sorted(different)[: self.method.leaves]]
            idle = 0 if leaves[0].length < record - 1 else idle + 1
            record = min(record, leaves[0].length)

    def _new_terms(self, leaf: _Leaf, age: int) -> Terms:
        terms = np.concatenate([leaf.terms, self.lexicon.columns])
        mates = np.concatenate([terms, leaf.spare[: min(MATES_A_ROUND * age, MOST_MATES)]])
        insides, functions = np.concatenate([terms, leaf.spare]), len(self.lexicon.functions)
        return np.concatenate([interactions(mates), transformations(insides, functions)])

    def _children(self, old: Terms, new: Terms) -> Generator[None, None, list[_Leaf]]:
        """The best subset of old and new terms, and siblings made of the terms left over."""
        lexicon = self.lexicon
        new = distinct(np.concatenate([old, lexicon.allowed(new)]))[len(old) :]
        count = self.leaders.spend(min(len(new), MOST_NEW))
        new = new[np.argsort(lexicon.prices(new), kind="stable")[:count]]

        gains = yield from self._gains(old, new)
        lengths = lexicon.prices(new) + nats(1 - gains, len(self.problem.y), len(old) + 1)
        ranking = np.argsort(lengths, kind="stable")
        helpful, simple = new[ranking[gains[ranking] > 0]], new[gains > 0]
        pool = distinct(np.concatenate([old, helpful[:HELPFUL], simple[:SIMPLE]]))
        # Simple and helpful vectors take turns: x*y may be of no use but as a step to sin(x*y).
        spare = untransformed(np.hstack([new, new[ranking]]).reshape(-1, new.shape[1]))[:SPARE]

        subsets = Subsets.of(
            lexicon.vectors(pool), lexicon.target, lexicon.prices(pool), lexicon.sizes(pool)
        )
        among = np.ones(len(pool), bool)
        # A fresh start can undo the early mistakes that hide a short law.
        chosen = [subsets.best([], among, self.limits)] if 0 < len(old) <= RESTARTED else []
        for _ in range(self.method.leaves):
            yield
            chosen.append(subsets.best(range(len(old)), among, self.limits))
            if not (added := [j for j in chosen[-1] if j >= len(old)]):
                break
            among[added] = False
        self.scribe.note(pool, subsets, min(chosen, key=subsets.length))
        return [_Leaf(pool[subset], subsets.length(subset), spare) for subset in chosen]

    def _gains(self, old: Terms, new: Terms) -> Generator[None, None, Floats]:
        span, step = self.lexicon.span(old), _CELLS_A_JOB // len(self.problem.y)
        jobs = [(self.lexicon, span, new[k : k + step]) for k in range(0, len(new), step)]
        gains, together = [np.zeros(0)], 8 * self.pool.workers
        for first in range(0, len(jobs), together):
            waiting = [self.pool.submit(_score, job) for job in jobs[first : first + together]]
            gains += [result() for result in waiting]
            yield
        return np.concatenate(gains)


@np.errstate(all="ignore")
def _score(_: Problem, job: tuple[Lexicon, Span, Terms]) -> Floats:
    lexicon, span, terms = job
    return lexicon.gains(span, terms)
