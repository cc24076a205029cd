"""Dates as numbers: a count of days or seconds since a stated origin."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lawfit.errors import InputError
from lawfit.table.column import Column

_STEPS = {"days": np.timedelta64(86_400_000_000, "us"), "seconds": np.timedelta64(1_000_000, "us")}


def date_column(moments: NDArray[Any], notes: tuple[str, ...] = ()) -> Column:
    """Count from the earliest moment: in seconds for a run of under two days, else in days."""
    moments = moments.astype("datetime64[us]")
    known = moments[~np.isnat(moments)]
    if not known.size:
        return Column("empty", np.full(len(moments), np.nan))
    first = known.min()
    whole_days = (known == known.astype("datetime64[D]")).all()
    step = "days" if whole_days or known.max() - first >= 2 * _STEPS["days"] else "seconds"
    unit = f"{step} since {_text(first)}"
    return Column("date", (moments - first) / _STEPS[step], unit, notes=notes)


def recount(column: Column, origin: str) -> Column:
    """The same dates, counted as `origin` says: "days since 2024-01-31", for example."""
    old_step, old_start = _parse(column.unit or "")
    step, start = _parse(origin)
    values = column.values * (old_step / step) + (old_start - start) / step
    return replace(column, values=values, unit=origin)


def date_text(value: float, origin: str) -> str:
    step, start = _parse(origin)
    return _text(start + np.timedelta64(round(value * step.astype(float) / 1000), "ms"))


def _text(moment: np.datetime64[Any]) -> str:
    return str(np.datetime_as_string(moment, unit="auto")).replace("T", " ")


def _parse(origin: str) -> tuple[Any, Any]:
    step, _, start = origin.partition(" since ")
    try:
        return _STEPS[step], np.datetime64(start or "?", "us")
    except (KeyError, ValueError):
        raise InputError(
            f"{origin!r} is not an origin. Write it as 'days since 2024-01-31' or "
            "'seconds since 2024-01-31 12:00'."
        ) from None
