"""A formula on new rows, with a count of those where it should not be trusted."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from lawfit.fitting.observations import counted
from lawfit.fitting.rows import Floats
from lawfit.formula import Expr, Program, decimal, quote

_BLOCK = 65_536


def predict_rows(
    formula: Expr,
    columns: Mapping[str, Floats],
    count: int,
    ranges: Mapping[str, tuple[float, float]],
) -> tuple[Floats, list[str]]:
    """Predictions and cautions. Each block is checked while it is still in the cache."""
    program, predicted = Program([formula]), np.empty((1, count))

    def fill(first: int) -> Counter[str | None]:
        """Counts rows outside each input's range, and under None those that are undefined."""
        block = {name: values[first : first + _BLOCK] for name, values in columns.items()}
        program(block, result := predicted[:, first : first + _BLOCK])
        counts = Counter[str | None](
            {None: result.size - int(np.count_nonzero(np.isfinite(result)))}
        )
        for name, values in block.items():
            low, high = ranges[name]
            slack = 1e-9 * (high - low)
            if not low - slack <= values.min() <= values.max() <= high + slack:
                counts[name] = int(
                    np.count_nonzero((values < low - slack) | (values > high + slack))
                )
        return counts

    firsts = range(0, count, _BLOCK)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = min(cores or 1, len(firsts) // 8, 4)  # More would only wait for memory.
    if threads < 2:
        outside = sum(map(fill, firsts), Counter[str | None]())
    else:
        with ThreadPoolExecutor(threads) as pool:
            outside = sum(pool.map(fill, firsts), Counter[str | None]())
    undefined = outside[None]
    cautions = [
        f"Extrapolating: {quote(name)} is outside the fitted range, {decimal(ranges[name][0], 10)} "
        f"to {decimal(ranges[name][1], 10)}, on {counted(outside[name], 'row')} of {count:,}."
        for name in columns
        if outside[name]
    ]
    if undefined:
        reason = "an input is missing, or outside the formula's domain"
        rows = counted(undefined, "row")
        cautions.insert(0, f"The prediction is NaN or infinite on {rows} of {count:,}: {reason}.")
    return predicted[0], cautions
