"""Whether a formula blows up, or is undefined, between or just beyond the rows."""

from __future__ import annotations

import math
from collections.abc import Mapping

from lawfit.formula import Expr, bounds
from lawfit.search.knowledge import Box
from lawfit.search.method import Floats

MARGIN = 0.05  # of each column's range: where the next row may well fall


def surroundings(columns: Mapping[str, Floats]) -> Box:
    """The data's range with a margin, which does not cross zero."""
    box = {}
    for label, values in columns.items():
        low, high = float(values.min()), float(values.max())
        below, above = low - MARGIN * (high - low), high + MARGIN * (high - low)
        box[label] = (
            max(below, low / 2) if low >= 0 else below,
            min(above, high / 2) if high <= 0 else above,
        )
    return box


def has_pole(formula: Expr, box: Box) -> bool:
    return not all(map(math.isfinite, bounds(formula, box)))


def may_be_law(price: float, unexplained: float) -> bool:
    """A law may have a pole that no row comes near, as 1/(a - b) has where always a > b.

    The benefit of that doubt goes to formulas that are short for how much they explain.
    """
    return unexplained < 0.15 and price < 24 - 3.5 * math.log(unexplained + 1e-30)
