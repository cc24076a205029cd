"""Which rows shape the formulas, and which are held out to judge them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lawfit.fitting import Observations

FEWEST_TO_HOLD_OUT = 100  # A smaller table needs every row, and is judged by leaving one out.
HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 10_000


class Sample(NamedTuple):
    rows: Observations  # in random order: those searched, then those held out
    searched: int

    @classmethod
    def of(cls, observations: Observations, most: int, seed: int) -> Sample:
        total = len(observations.y)
        held = int(total * HELD_OUT_SHARE) if total >= FEWEST_TO_HOLD_OUT else 0
        searched = min(most, total - held)
        size = min(total, searched + MOST_HELD_OUT)
        index = np.random.default_rng(seed).choice(total, size, replace=False)
        return cls(observations.select(index), searched)
