"""The default search, which docs/search.md describes. This is its main loop."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from random import Random
from typing import ClassVar

import numpy as np

from lawfit.search.auto.aimed import grown, waved
from lawfit.search.auto.archive import Archive
from lawfit.search.auto.encoding import Freedom
from lawfit.search.auto.fleet import Fleet
from lawfit.search.auto.memory import Memory
from lawfit.search.auto.model import ONE
from lawfit.search.auto.sites import Parent
from lawfit.search.auto.views import View
from lawfit.search.auto.voyages import Log, sail
from lawfit.search.method import Budget, Problem, Round
from lawfit.search.pools import Pool

BRISK = 8000  # evaluations a second, which a voyage seldom reaches


class Auto:
    honours: ClassVar = frozenset({
        "loss", "operators", "max_size", "define", "units", "template", "guesses", "monotonic",
        "resume", "client",
    })  # fmt: skip
    most_rows: ClassVar = 2048
    releases_lock: ClassVar = False

    def compile(self) -> None:
        _warm_up()

    def search(self, problem: Problem, budget: Budget, pool: Pool) -> Iterator[Round]:
        """Voyages report in the order they left, so the result is the same whoever ran them."""
        fleet, most = Fleet(problem), BRISK * pool.job_seconds
        away: deque[tuple[Callable[[], Log], int]] = deque()  # with the evaluations set aside

        def spare() -> float:
            return budget.evaluations_left - sum(allowance for _, allowance in away)

        while True:
            depth = pool.depth
            while fleet.may_sail and len(away) < depth and spare() > 0:
                allowance = math.ceil(min(most, spare() / 2))
                voyage = fleet.next_voyage(pool.job_seconds, allowance)
                away.append((pool.submit(sail, voyage), allowance))
            if not fleet.may_sail:
                away.clear()
            log = away.popleft()[0]() if away else None
            yield fleet.turn_at_home(log, spare(), 1 / (depth - 1))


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
