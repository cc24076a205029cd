"""Numbers that stand for "no reading", such as -200 or 9999."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from lawfit.formula import Floats
from lawfit.table.column import Column
from lawfit.table.options import spelled

_CODE = re.compile(r"-?9{3,}(\.9+)?|-99(\.9+)?|-[1-9]00+|-([1-8])\3{2,}|-3276[78]|-?9\.91?e\+37")


def without_codes(column: Column, codes: list[float]) -> Column:
    if column.kind != "number":
        return column
    return replace(column, values=np.where(np.isin(column.values, codes), np.nan, column.values))


def likely_code(values: Floats, extremes: tuple[float, float] | None = None) -> tuple[str, ...]:
    """A note on an extreme that is spelled like a code and stands apart from the readings."""
    if len(values) < 5:
        return ()
    if extremes is None or np.isnan(extremes[0]):
        extremes = np.fmin.reduce(values), np.fmax.reduce(values)
    for extreme in extremes:
        code = f"{extreme:.12g}"
        if not _CODE.fullmatch(code):
            continue
        count = np.count_nonzero(values == extreme)
        rest = values[np.isfinite(values) & (values != extreme)]
        if len(np.unique(rest[:1000])) < 3:
            continue
        gap, span = np.abs(rest - extreme).min(), np.ptp(rest)
        if gap > span or (count > 1 and extreme < 0 <= rest.min() and gap > 0.05 * span):
            return (
                f"has {code} in {count} of {len(values)} rows, far from its other values. "
                f"If that is a code for missing, say {spelled('missing', code)}.",
            )
    return ()
