"""One column as it was understood."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from lawfit.formula import Floats

Kind = Literal["number", "date", "time", "text", "empty", "unclear"]


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers with NaN for missing cells or, for text and unclear columns, why there are none."""

    kind: Kind
    values: Floats = field(default_factory=lambda: np.empty(0))
    unit: str | None = None
    problem: str | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Description:
    """A column for a person to check. `range` is text, and shows dates as dates."""

    name: str
    kind: Kind
    unit: str | None
    range: str
    low: float | None
    high: float | None
    missing: int | None
    problem: str | None
