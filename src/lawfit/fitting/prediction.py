"""A formula on new rows, with a count of those where it should not be trusted."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from lawfit.fitting.observations import counted
from lawfit.formula import Expr, Floats, Program, allocate, decimal, quote

_ROWS_A_THREAD = 500_000

Ranges = Mapping[str, tuple[float, float]]


def predict_rows(
    formula: Expr, columns: Mapping[str, Floats], count: int, ranges: Ranges | None
) -> tuple[Floats, list[str]]:
    """Predictions and, if the fitted `ranges` are given, cautions about them."""
    program, predicted = Program([formula]), allocate(1, count)
    watch = None if ranges is None else _Watch(ranges, count)

    def fill(rows: slice) -> None:
        own = {name: values[rows] for name, values in columns.items()}
        program.by_blocks(own, predicted[:, rows], watch.inspect if watch else None)

    threads = min(usable_cores(), count // _ROWS_A_THREAD, 4)  # More would only wait for memory.
    if threads < 2:
        fill(slice(None))
    else:
        parts = [slice(count * i // threads, count * (i + 1) // threads) for i in range(threads)]
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, parts))
    return predicted[0], list(watch.cautions()) if watch else []


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Watch:
    """Counts the rows that lie outside an input's range, and those with no finite prediction."""

    def __init__(self, ranges: Ranges, count: int):
        self.ranges, self.count = ranges, count
        self.limits = {
            name: (low - 1e-9 * (high - low), high + 1e-9 * (high - low))
            for name, (low, high) in ranges.items()
        }
        # An entry a block, since threads may append but not add.
        self.outside: dict[str, list[Any]] = {name: [] for name in ranges}
        self.undefined: list[Any] = []

    def inspect(self, block: Mapping[str, Floats], predicted: Floats, alarmed: bool) -> None:
        for name, values in block.items():
            low, high = self.limits[name]
            least, most = np.minimum.reduce(values), np.maximum.reduce(values)
            if not least >= low:
                self.outside[name].append(np.count_nonzero(values < low))
            if not most <= high:
                self.outside[name].append(np.count_nonzero(values > high))
            alarmed = alarmed or not -np.inf < least <= most < np.inf
        if alarmed:  # Finite inputs cannot give NaN or infinity unnoticed.
            self.undefined.append(predicted.size - np.count_nonzero(np.isfinite(predicted)))

    def cautions(self) -> Iterator[str]:
        if rows := sum(self.undefined):
            yield (
                f"The prediction is NaN or infinite on {counted(rows, 'row')} of {self.count:,}: "
                "an input is missing, or outside the formula's domain."
            )
        for name, (low, high) in self.ranges.items():
            if rows := sum(self.outside[name]):
                yield (
                    f"Extrapolating: {quote(name)} is outside the fitted range, {decimal(low, 10)} "
                    f"to {decimal(high, 10)}, on {counted(rows, 'row')} of {self.count:,}."
                )
