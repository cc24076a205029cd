"""An island between its turns, in the form that is handed to a worker."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lawfit.search.auto.archive import Archive
from lawfit.search.auto.island import Island
from lawfit.search.auto.memory import SECOND, Memory
from lawfit.search.auto.model import Sum
from lawfit.search.auto.views import View
from lawfit.search.garbage import seldom_collecting
from lawfit.search.method import Problem

LEG = 0.02 * SECOND  # between looks at whether a voyage still makes progress


@dataclass
class Voyage:
    """It is sent without its island, which holds the rows and is built again on arrival."""

    view: View
    memory: Memory
    length: float = math.inf  # the effort without progress after which it ends
    inbox: list[Sum] = field(default_factory=list)
    sent: set[Sum] = field(default_factory=set)
    effort: float = 0.0  # allowed in the next turn
    evaluations: float = math.inf  # likewise
    island: Island | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"island": None}

    @property
    def archive(self) -> Archive:
        return self.memory.archive

    @property
    def is_home(self) -> bool:
        return self.length == math.inf

    @np.errstate(all="ignore")
    def take_turn(self, problem: Problem) -> int:
        """Search until an allowance is spent or the voyage is over, and count the evaluations."""
        memory, before = self.memory, self.memory.evaluations
        if self.island is None:
            self.island = self.view.island(problem, memory, self.is_home)
        last_effort, last_evaluation = memory.effort + self.effort, before + self.evaluations
        while True:
            self.island.run(self.inbox, min(last_effort, memory.effort + LEG), last_evaluation)
            self.inbox = []
            spent = memory.effort >= last_effort or memory.evaluations >= last_evaluation
            if spent or self.is_over:
                return memory.evaluations - before

    def news(self) -> list[Sum]:
        """The best formulas that it has not sent home yet."""
        leaders = sorted(self.archive.front(), key=lambda entry: entry.length)
        models = [entry.model for entry in leaders[: None if self.is_over else 3]]
        models = [model for model in models if model not in self.sent]
        self.sent.update(models)
        return [self.view.undo(model) for model in models]

    @property
    def is_over(self) -> bool:
        idle = self.memory.effort - self.memory.improved_at
        done = self.memory.is_settled if self.is_home else self.memory.is_exact
        return done or idle > self.length or not self.archive.entries


class Log(NamedTuple):
    """What comes back from a turn."""

    news: list[Sum]
    evaluations: int
    effort: float
    length: float
    voyage: Voyage | None  # unless it is over


@seldom_collecting()
def sail(problem: Problem, voyage: Voyage) -> Log:
    began = voyage.memory.effort
    evaluations = voyage.take_turn(problem)
    effort, left = voyage.memory.effort - began, None if voyage.is_over else voyage
    return Log(voyage.news(), evaluations, effort, voyage.length, left)
