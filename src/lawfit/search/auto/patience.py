"""When the search should stop of its own accord."""

from __future__ import annotations

import math
from dataclasses import dataclass

from lawfit.search.auto.archive import Entry
from lawfit.search.auto.memory import SECOND, Memory
from lawfit.search.auto.model import all_terms
from lawfit.search.method import Stop

# So few new candidates for so much effort mean that the options leave nothing else to try.
EXHAUSTED_EVALUATIONS, EXHAUSTED = 300, 1.5 * SECOND


@dataclass
class Patience:
    absolute: bool  # whether the user gave the size of the noise
    effort: float = 0.0  # of all islands
    record: float = math.inf  # the shortest description so far
    improved_at: float = 0.0
    evaluations: int = 0  # since the effort below
    counted_from: float = 0.0

    def spend(self, effort: float, evaluations: int) -> None:
        self.effort += effort
        self.evaluations += evaluations

    def reason_to_stop(self, home: Memory) -> Stop | None:
        best = home.archive.best
        if best.length < self.record - 1:
            self.record, self.improved_at = best.length, self.effort
        if home.is_exact:
            return "exact" if home.is_settled else None
        if home.noisy and self.effort - self.improved_at > self._wait(best):
            return "noise"
        if self.effort > self.counted_from + EXHAUSTED:
            if self.evaluations < EXHAUSTED_EVALUATIONS and self.improved_at < self.counted_from:
                return "finished"
            self.evaluations, self.counted_from = 0, self.effort
        return None

    def _wait(self, best: Entry) -> float:
        """A long formula has more rivals yet to be tried, and fitted numbers may hide a law."""
        terms = sum(1 for _ in all_terms(best.model))
        numbers = max(0.5 + 0.4 * min(best.survey.constants, 4), 1.3)
        doubt = best.price * math.sqrt(terms) / 45 * numbers
        return SECOND * (0.3 + doubt + (best.loss > 0.5)) / (1 + self.absolute)
