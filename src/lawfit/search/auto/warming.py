"""Load or compile the default search's kernels, by calling each once."""

from __future__ import annotations

from functools import cache
from random import Random

import numpy as np

from lawfit.search.auto.aimed import grown, waved
from lawfit.search.auto.archive import Archive
from lawfit.search.auto.encoding import Freedom
from lawfit.search.auto.island import Island
from lawfit.search.auto.memory import Memory
from lawfit.search.auto.model import ONE
from lawfit.search.auto.sites import Parent
from lawfit.search.auto.views import View
from lawfit.search.method import Problem

ROWS = 8


@cache
@np.errstate(all="ignore")
def warm_up(backwards: bool) -> None:
    """Two processes that start at either end share the compiling, through the cache on disk."""
    x = np.linspace(1, 2, ROWS)
    problem = Problem(("x",), x[None], np.sin(7 * x), np.ones(ROWS))
    island = View("squared").island(problem, Memory(Archive(ROWS), Random(0)), home=False)
    for step in (_screen, _fit) if backwards else (_fit, _screen):
        step(island)


def _fit(island: Island) -> None:
    island.adopt([(ONE,)])


def _screen(island: Island) -> None:
    parent = Parent((ONE,), island.language, Freedom(), island.work, ROWS)
    menu, screen = island.menus[0], island.breeder.screen
    waved(parent, menu, island.ground.phases, screen, island.rng)
    grown(parent, menu, screen, island.language, ROWS, 1, island.rng)
