"""A formula on new rows, with a count of those where it should not be trusted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

import numpy as np

from lawfit.fitting.observations import counted
from lawfit.fitting.rows import Floats
from lawfit.formula import Expr, Program, decimal, quote

_BLOCK = 24_576


def predict_rows(
    formula: Expr,
    columns: Mapping[str, Floats],
    count: int,
    ranges: Mapping[str, tuple[float, float]],
) -> tuple[Floats, list[str]]:
    """Predictions and cautions. Each block is checked while it is still in the cache."""
    program, predicted = Program([formula]), np.empty((1, count))
    outside, undefined = Counter[str](), 0
    for first in range(0, count, _BLOCK):
        block = {name: values[first : first + _BLOCK] for name, values in columns.items()}
        program(block, result := predicted[:, first : first + _BLOCK])
        if not (finite := np.isfinite(result)).all():
            undefined += int(np.count_nonzero(~finite))
        for name, values in block.items():
            low, high = ranges[name]
            slack = 1e-9 * (high - low)
            if not low - slack <= values.min() <= values.max() <= high + slack:
                beyond = (values < low - slack) | (values > high + slack)
                outside[name] += int(np.count_nonzero(beyond))
    cautions = [
        f"Extrapolating: {quote(name)} is outside the fitted range, {decimal(ranges[name][0], 10)} "
        f"to {decimal(ranges[name][1], 10)}, on {counted(rows, 'row')} of {count:,}."
        for name, rows in (+outside).items()
    ]
    if undefined:
        reason = "an input is missing, or outside the formula's domain"
        rows = counted(undefined, "row")
        cautions.insert(0, f"The prediction is NaN or infinite on {rows} of {count:,}: {reason}.")
    return predicted[0], cautions
