"""The one reader."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from lawfit.errors import InputError
from lawfit.table.column import Column
from lawfit.table.dates import date_column
from lawfit.table.table import Table


def read(
    source: Any,
    *,
    name: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    missing: Any = None,
    dates: str | None = None,
) -> Table:
    """Read a path, bytes, a dict of arrays or a data frame."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike | bytes):
        import polars as pl

        if not isinstance(source, bytes) and not os.path.isfile(source):
            raise InputError(f"There is no file {source}. Check the path.")
        source = pl.read_csv(source, infer_schema_length=None)  # type: ignore[arg-type]
    if not isinstance(source, Mapping):
        import narwhals as nw

        source = {s.name: s.to_numpy() for s in nw.from_native(source).iter_columns()}
    arrays = {str(key): np.atleast_1d(value) for key, value in source.items()}
    columns = {key: _column(value) for key, value in arrays.items()}
    return Table(columns, max(map(len, arrays.values()), default=0))


def _column(array: Any) -> Column:
    if array.dtype.kind in "fiub":
        return Column("number", array.astype(np.float64, copy=False))
    if array.dtype.kind == "M":
        return date_column(array)
    return Column("text", problem="holds text. Choose a column of numbers.")
