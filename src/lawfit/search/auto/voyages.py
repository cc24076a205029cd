"""An island between rounds, in the form that is handed to a thread or a worker."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from lawfit.search.auto.archive import Archive
from lawfit.search.auto.island import Island, Memory
from lawfit.search.auto.model import Sum
from lawfit.search.auto.views import View
from lawfit.search.method import EXACT, Problem


@dataclass
class Voyage:
    """An island between rounds. It holds no rows, so it is cheap to send to a worker."""

    view: View
    memory: Memory
    length: float = math.inf  # the effort without progress after which it ends
    inbox: list[Sum] = field(default_factory=list)
    sent: set[Sum] = field(default_factory=set)
    effort: float = 0.0  # allowed in the next round
    evaluations: float = math.inf
    island: Island | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"island": None}

    @property
    def archive(self) -> Archive:
        return self.memory.archive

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
        return not self.archive.entries or idle > self.length or self.archive.best.loss < EXACT


@np.errstate(all="ignore")
def sail(problem: Problem, voyage: Voyage) -> Voyage:
    """One island's share of a round."""
    if voyage.island is None:
        voyage.island = voyage.view.island(problem, voyage.memory, home=voyage.length == math.inf)
    voyage.island.run(voyage.inbox, voyage.effort, voyage.evaluations)
    voyage.inbox = []
    return voyage
