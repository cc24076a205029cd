"""The default search, which docs/search.md describes. This is its main loop."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import ClassVar

from lawfit.search.auto.fleet import Fleet
from lawfit.search.auto.voyages import Log, sail
from lawfit.search.auto.warming import warm_up
from lawfit.search.method import Budget, Problem, Round
from lawfit.search.pools import Pool

BRISK = 8000  # evaluations a second, which a voyage seldom reaches
LANDING = 20  # evaluations kept back for home to fit what a voyage has found


class Auto:
    honours: ClassVar = frozenset({
        "loss", "operators", "max_size", "define", "units", "template", "guesses", "monotonic",
        "resume", "client",
    })  # fmt: skip
    most_rows: ClassVar = 2048
    prepare_process: ClassVar = partial(warm_up, backwards=True)

    def compile(self) -> None:
        warm_up(backwards=False)

    def search(self, problem: Problem, budget: Budget, pool: Pool) -> Iterator[Round]:
        """Voyages report in the order they left, so the result is the same whoever ran them."""
        fleet = Fleet(problem, pool.job_seconds)
        away: deque[tuple[Callable[[], Log], int]] = deque()  # with the evaluations set aside

        def spare() -> float:
            return budget.evaluations_left - sum(allowance for _, allowance in away)

        def has_room() -> bool:
            back_in_time = budget.seconds_left > 2.5 * fleet.turn
            return len(away) < pool.depth and spare() > 2 * LANDING and back_in_time

        while True:
            while fleet.may_sail and has_room():
                share = max(budget.evaluations_left / pool.depth, 3 * LANDING)
                allowance = math.ceil(min(BRISK * fleet.turn, share, spare() / 2))
                voyage = fleet.next_voyage(allowance)
                away.append((pool.submit(sail, voyage), allowance + LANDING))
            if fleet.home.memory.is_exact:
                away.clear()
            log = away.popleft()[0]() if away else None
            yield fleet.turn_at_home(log, spare(), pool.own_share)
