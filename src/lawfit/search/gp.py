"""Genetic programming on expression trees (Koza 1992), with linear scaling (Keijzer 2003)."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from lawfit.errors import InputError
from lawfit.formula import Floats
from lawfit.search.classical import settings
from lawfit.search.classical.leaders import Leaders
from lawfit.search.method import Budget, Problem, Round

if TYPE_CHECKING:
    from lawfit.search.pools import Pool

FUNCTIONS = ("add", "sub", "mul", "div", "sin", "cos", "log", "sqrt")


@dataclass(frozen=True, kw_only=True)
class GP:
    """Settings for `find(..., method=GP(...))`. docs/classical.md describes each."""

    population: int = 1000
    generations: int | None = 200  # None goes on until the budget ends
    heights: tuple[int, int] = (2, 6)  # of the first trees; a lone leaf has height 0
    crossover: float = 0.9
    mutation: float = 0.25
    tournament: int = 5
    max_nodes: int = 50
    functions: Sequence[str] = FUNCTIONS
    linear_scaling: bool = True
    fit_constants: bool = False

    honours: ClassVar = frozenset({"operators", "max_size", "define", "guesses", "resume"})
    most_rows: ClassVar = 10_000
    prepare_process: ClassVar = None

    def __post_init__(self) -> None:
        settings.check_whole("population", self.population, 2, 100_000)
        if self.generations is not None:
            settings.check_whole("generations", self.generations, 0, 10**9)
        if not isinstance(self.heights, tuple | list) or len(self.heights) != 2:
            raise InputError(f"heights is {self.heights!r}. Give the least and most, as (2, 6).")
        settings.check_whole("The least of heights", self.heights[0], 0, 50)
        settings.check_whole("The most of heights", self.heights[1], self.heights[0], 50)
        settings.check_share("crossover", self.crossover)
        settings.check_share("mutation", self.mutation)
        settings.check_whole("tournament", self.tournament, 1, 200)
        settings.check_whole("max_nodes", self.max_nodes, 1, 250)
        settings.check_switch("linear_scaling", self.linear_scaling)
        settings.check_switch("fit_constants", self.fit_constants)
        functions = settings.check_functions(self.functions)
        if "id" in functions:
            raise InputError("'id' does nothing in a tree. Take it out of the functions.")
        object.__setattr__(self, "functions", functions)
        object.__setattr__(self, "heights", tuple(self.heights))

    def compile(self) -> None:
        _warm_up(self.fit_constants)

    def search(self, problem: Problem, budget: Budget, pool: Pool) -> Iterator[Round]:
        leaders = Leaders(problem, budget)
        return leaders.reports(self._evolve(problem, leaders, pool))

    def _evolve(self, problem: Problem, leaders: Leaders, pool: Pool) -> Iterator[None]:
        from lawfit.search.classical.fitness import Fitness
        from lawfit.search.classical.population import Species, select, together

        rng, knowledge = np.random.default_rng(problem.seed), problem.knowledge
        functions = settings.functions_for(self.functions, FUNCTIONS, knowledge, 2)
        room = min(self.max_nodes, knowledge.max_size or self.max_nodes)
        species = Species(problem.names, functions, room)
        fitness = Fitness(species, leaders, pool, self.linear_scaling, self.fit_constants)

        parents = species.ramped(self.population, self.heights, rng)
        for t, start in enumerate(problem.starts[: self.population]):
            species.write(parents, t, start.formula)
        errors = yield from fitness.of(parents)
        generation = 0
        while generation != self.generations and not leaders.is_over:
            children = species.crossed(parents, self.crossover, rng)
            species.mutate(children, self.mutation, rng)
            everyone = together(parents, children)
            errors = np.concatenate([errors, (yield from fitness.of(children))])
            winners = tournaments(errors, everyone.lengths, self.population, self.tournament, rng)
            parents, errors, generation = select(everyone, winners), errors[winners], generation + 1


def tournaments(
    errors: Floats, lengths: NDArray[np.int32], count: int, size: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """The winners of `count` tournaments: the least error wins, and then the shorter tree."""
    ranking = np.lexsort((lengths, errors.astype(np.float32)))  # Rounding error decides nothing.
    places: NDArray[np.int64] = rng.integers(len(errors), size=(size, count)).min(axis=0)
    return ranking[places]


@cache
def _warm_up(fit_constants: bool) -> None:
    from lawfit.search.pools import Cores

    x = np.linspace(1, 2, 8)
    problem = Problem(("x",), x[None], np.sin(7 * x), np.ones(8))
    method = GP(population=4, generations=1, fit_constants=fit_constants)
    list(method.search(problem, Budget(math.inf, math.inf), Cores(problem)))
