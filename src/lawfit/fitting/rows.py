"""The numbers of a weighted least-squares problem, whole, sampled or in blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lawfit.formula import Floats

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
EPS = float(np.finfo(np.float64).eps)

# A block of this many cells, with the temporaries of a formula, stays in the processor's cache.
_BLOCK_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class Rows:
    """Residuals are multiplied by `weight` before they are squared: it is 1/sigma."""

    columns: dict[str, Floats]
    y: Floats
    weight: Floats | None = None

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, index: Any) -> Rows:
        columns = {name: column[index] for name, column in self.columns.items()}
        return Rows(columns, self.y[index], None if self.weight is None else self.weight[index])

    def weighted(self, values: Floats) -> Floats:
        return values if self.weight is None else values * self.weight

    def sample(self, count: int) -> Rows:
        """At most `count` rows: always the same ones, and at random so that no period aliases."""
        return self if len(self) <= count else self[sample_index(len(self), count)]

    def blocks(self, width: int = 4) -> Iterator[Rows]:
        """Slices short enough for `width` columns of each to stay in cache."""
        length = max(_BLOCK_CELLS // max(width, 4), 4 * width, 4096)
        if len(self) <= length:
            yield self
        else:
            yield from (self[first : first + length] for first in range(0, len(self), length))

    def each(self, compute: Callable[[Rows], Floats]) -> Floats:
        """A value for each row, computed by blocks so that no temporary is as long as the table."""
        values, first = np.empty(len(self)), 0
        for block in self.blocks():
            values[first : (first := first + len(block))] = compute(block)
        return values


def probes(ranges: Mapping[str, tuple[float, float]]) -> dict[str, Floats]:
    """Points scattered over the inputs' ranges, to stand in for rows that a saved model lacks."""
    shares = np.random.default_rng(0).uniform(size=(len(ranges), 64))
    pairs = zip(ranges.items(), shares, strict=True)
    return {name: low * (1 - share) + high * share for (name, (low, high)), share in pairs}


def sample_index(total: int, count: int) -> Indices:
    """One row from each of `count` equal stretches of the table."""
    if total <= count:
        return np.arange(total)
    edges = np.arange(count + 1) * total // count
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])
