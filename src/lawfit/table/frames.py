"""Tables that are already in memory: arrays, records and data frames."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lawfit.errors import InputError
from lawfit.table.cells import Context, as_cell, interpret
from lawfit.table.column import Column
from lawfit.table.dates import date_column
from lawfit.table.limits import check_cells
from lawfit.table.names import unique_names
from lawfit.table.numbers import proven_marks
from lawfit.table.options import Options
from lawfit.table.table import Table

_inherited_polars: list[bool] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _inherited_polars.append("polars" in sys.modules))


def polars_would_hang() -> bool:
    """Polars waits for ever on threads that a fork did not copy."""
    return any(_inherited_polars)


def memory_table(source: Any, options: Options) -> Table:
    if isinstance(source, Mapping):
        return _arrays_table(source.items(), options)
    if isinstance(source, list | tuple) and source and isinstance(source[0], Mapping):
        return _records_table(source, options)
    if isinstance(source, np.ndarray) and source.dtype.names:
        return _arrays_table(((name, source[name]) for name in source.dtype.names), options)
    if isinstance(source, np.ndarray | list | tuple):
        matrix = _array("data", source, dimensions=2)
        columns = matrix.T if matrix.ndim == 2 else [matrix]
        return _arrays_table(((f"x{i}", column) for i, column in enumerate(columns)), options)
    return _frame_table(source, options)


def series_column(series: Any, options: Options) -> Column:
    import narwhals as nw

    series = nw.from_native(series, series_only=True)
    if series.dtype.is_numeric() or series.dtype == nw.Boolean:
        if series.dtype != nw.Float64:
            series = series.cast(nw.Float64)
        return _array_column(series.to_numpy(), options)
    if series.dtype == nw.Datetime and series.dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if series.dtype in (nw.Datetime, nw.Duration):
        return _array_column(series.to_numpy(), options)
    return _objects_column(series.to_list(), options)


def _frame_table(source: Any, options: Options) -> Table:
    import narwhals as nw

    try:
        frame = nw.from_native(source)
    except TypeError:
        raise InputError(
            f"A {type(source).__name__} is not a table. Give a path, a URL, a dict of arrays, "
            "or a pandas, Polars or Arrow table."
        ) from None
    except nw.exceptions.DuplicateError:
        raise InputError("The data frame repeats a column name. Rename one of them.") from None
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    levels = getattr(nw.maybe_get_index(frame), "names", ())  # Where pandas' groupby puts its keys.
    if named := [level for level in levels if level is not None and level not in frame.columns]:
        frame = nw.from_native(source.reset_index(named), eager_only=True)
    names = unique_names(map(str, frame.columns))
    columns = {
        name: partial(series_column, series, options)
        for name, series in zip(names, frame.iter_columns(), strict=True)
    }
    dtypes = zip(names, frame.schema.values(), strict=True)
    return Table(columns, len(frame), numeric=[name for name, t in dtypes if t.is_numeric()])


def _records_table(records: Iterable[Any], options: Options) -> Table:
    records = list(records)
    if not all(isinstance(record, Mapping) for record in records):
        raise InputError("Only some of the records have names. Give each one as an object.")
    names = dict.fromkeys(name for record in records for name in record)
    check_cells(len(records), len(names))
    columns = {
        name: np.fromiter((record.get(name) for record in records), object, len(records))
        for name in names
    }
    return _arrays_table(columns.items(), options)


def _arrays_table(items: Iterable[tuple[Any, Any]], options: Options) -> Table:
    arrays = {str(name): _array(name, values) for name, values in items}
    lengths = {name: len(array) for name, array in arrays.items() if array.ndim}
    rows = max(lengths.values(), default=min(1, len(arrays)))
    for name, length in lengths.items():
        if length != rows:
            raise InputError(
                f"Column {name!r} has {length} values, but another has {rows}. "
                "Give every column the same length."
            )
    full = {name: a if a.ndim else np.full(rows, a) for name, a in arrays.items()}
    return Table({name: _array_column(array, options) for name, array in full.items()}, rows)


def _array(name: Any, values: Any, dimensions: int = 1) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        values = np.where(values.mask, np.nan, values.data)
    try:
        array = np.asarray(values)
        if array.dtype.kind == "U":  # NumPy would make text of the numbers among the words.
            array = np.asarray(values, dtype=object)
    except ValueError:
        raise InputError(f"{name!r} has rows of different lengths. Make them equal.") from None
    if array.ndim == 2 and dimensions == 1 == array.shape[1]:
        return array[:, 0]
    if array.ndim > dimensions:
        raise InputError(f"{name!r} has the shape {array.shape}. Give one value a row and column.")
    return array


def _array_column(array: NDArray[Any], options: Options) -> Column:
    if array.dtype.kind in "fiub":
        return Column("number", array.astype(np.float64, copy=False))
    if array.dtype.kind == "M":
        return date_column(array)
    if array.dtype.kind == "m":
        return Column("time", array / np.timedelta64(1, "s"), "s")
    return _objects_column(array.tolist(), options)


def _objects_column(values: list[Any], options: Options) -> Column:
    cells = [as_cell(value) for value in values]
    return interpret(cells, Context(options, proven_marks(cells)))
