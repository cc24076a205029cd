"""What an island keeps between its turns."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from random import Random

from lawfit.kernels import EXACT
from lawfit.search.auto.archive import Archive

# Effort is counted, not timed, so that a seed repeats. A unit takes about a nanosecond.
SECOND = 1e9
DOUBT = 2 * SECOND


@dataclass
class Memory:
    archive: Archive
    rng: Random
    tried: set[int] = field(default_factory=set)
    noisy: bool = False  # whether the best formulas seem to leave only noise
    effort: float = 0.0
    improved_at: float = 0.0
    evaluations: int = 0
    rewrites: int = 0  # tries in a row that found no cheaper form of an exact formula

    def is_new(self, *facts: object) -> bool:
        if len(self.tried) > 50_000:
            self.tried.clear()
        before = len(self.tried)
        self.tried.add(hash(facts))
        return len(self.tried) > before

    @property
    def is_exact(self) -> bool:
        """Whether the best formula matches every row, and no shorter law is still being sought."""
        if not self.archive.entries or self.archive.best.loss >= EXACT:
            return False
        return not self.archive.seems_series or self.effort > self.improved_at + DOUBT

    @property
    def is_settled(self) -> bool:
        return self.is_exact and self.rewrites >= min(max(self.archive.best.price / 3 - 5, 1), 20)

    @property
    def promise(self) -> float:
        return min((e.promise(self.noisy) for e in self.archive.entries.values()), default=math.inf)
