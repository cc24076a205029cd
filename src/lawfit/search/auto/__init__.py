"""The default search, which docs/search.md describes. This is its main loop."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from random import Random
from typing import ClassVar

import numpy as np

from lawfit.search.auto.aimed import grown, waved
from lawfit.search.auto.archive import Archive
from lawfit.search.auto.encoding import Freedom
from lawfit.search.auto.fleet import SECOND, Fleet
from lawfit.search.auto.island import Memory
from lawfit.search.auto.model import ONE
from lawfit.search.auto.sites import Parent
from lawfit.search.auto.views import View
from lawfit.search.auto.voyages import sail
from lawfit.search.method import Budget, Problem, Round
from lawfit.search.pools import Pool, Threads

# On fewer rows, most of the time is Python's, and threads that share its lock are slower than one.
THREADED_ROWS = 1500


class Auto:
    honours: ClassVar = frozenset({
        "loss", "operators", "max_size", "define", "units", "template", "guesses", "monotonic",
        "resume", "client",
    })  # fmt: skip
    most_rows: ClassVar = 2048

    def compile(self) -> None:
        _warm_up()

    def search(self, problem: Problem, budget: Budget, pool: Pool) -> Iterator[Round]:
        fleet = Fleet(problem)
        if isinstance(pool, Threads) and len(problem.y) < THREADED_ROWS:
            pool = pool.alone()
        effort = 0.002 * SECOND  # Short rounds at first, since most laws are found in them.
        while True:
            voyages = fleet.ready(pool.jobs, effort, budget.evaluations_left)
            before = sum(voyage.memory.evaluations for voyage in voyages)
            back = [new or old for new, old in zip(pool.map(sail, voyages), voyages, strict=True)]
            evaluations = sum(voyage.memory.evaluations for voyage in back) - before
            with np.errstate(all="ignore"):
                report = fleet.gather(back, evaluations)
            yield report
            effort = min(1.25 * effort, pool.job_seconds * SECOND)


@cache
def _warm_up() -> None:
    """Call every kernel once."""
    x = np.linspace(1, 2, 8)
    problem = Problem(("x",), x[None], np.sin(7 * x), np.ones(8))
    with np.errstate(all="ignore"):
        island = View("squared").island(problem, Memory(Archive(8), Random(0)), home=False)
        island.adopt([(ONE,)])
        parent = Parent((ONE,), island.language, Freedom(), island.work, 8)
        menu, screen = island.menus[0], island.breeder.screen
        waved(parent, menu, island.ground.phases, screen, island.rng)
        grown(parent, menu, screen, island.language, 8, 1, island.rng)
