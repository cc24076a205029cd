"""Large files, through Polars: Parquet, and regular text whose top shows its layout."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lawfit.errors import InputError
from lawfit.table.cells import Context, interpret
from lawfit.table.column import Column
from lawfit.table.delimited import decode, find_separator, split_rows
from lawfit.table.frames import polars_would_hang, series_column
from lawfit.table.grid import check_widths, data_rows, filled_rows, named_table, table_marks
from lawfit.table.layout import Layout, find_layout
from lawfit.table.limits import check_bytes
from lawfit.table.options import Options
from lawfit.table.rows import Row, footer_length, is_blank
from lawfit.table.table import Table

if TYPE_CHECKING:
    import polars as pl

_TOP = 1 << 16


def parquet_table(source: Path | bytes, options: Options) -> Table:
    """Each column is read when it is first asked for."""
    import polars as pl

    schema = _parquet(source, lambda frame: frame.head(0)).schema
    rows = _parquet(source, lambda frame: frame.select(pl.len())).item()
    if isinstance(source, bytes):
        check_bytes(8 * rows * len(schema), "The unpacked table")
    columns = {name: partial(_parquet_column, source, name, options) for name in schema}
    return Table(columns, rows, numeric=[n for n, dtype in schema.items() if dtype.is_numeric()])


def bulk_table(source: Path | bytes, options: Options) -> Table | None:
    """The table that `grid_table` would give, or None if the text is too irregular for Polars."""
    top, bottom = _ends(source)
    if polars_would_hang() or b"\0" in top or b"\r" in top.replace(b"\r\n", b"") or not top:
        return None
    text = decode(top, options)
    separator = find_separator(text)
    try:
        rows = filled_rows(split_rows(text, separator))
        last = [row for row in split_rows(decode(bottom, options), separator) if not is_blank(row)]
        layout = find_layout(rows, options, "line")
        body = data_rows(rows, layout, options, "line")
        check_widths(body, layout, separator)
    except InputError:  # The cut may have fallen inside quotes.
        return None
    regular = len(body) == len(rows) - layout.start and not footer_length(
        last, layout.valued, options
    )
    if not regular or (separator == " " and "  " in text):
        return None
    parsed = _parse(source, body, separator, options)
    if parsed is None:
        return None
    frame, lines = parsed
    if _has_interruptions(frame.to_series(0), layout):
        return None
    context = Context(options, table_marks(body), lines, "line")
    loaders = [
        partial(_text_column, series, context) if series.null_count() < len(series) else None
        for series in frame
    ]
    return named_table(loaders, frame.height, layout)


def _parse(
    source: Path | bytes, body: list[Row], separator: str, options: Options
) -> tuple[pl.DataFrame, range | list[int]] | None:
    """The data, as floats where a column is plainly that and as text elsewhere, and its lines."""
    import polars as pl

    points = "," not in table_marks(body) and options.decimal_mark != ","
    schema = {
        f"column_{i}": pl.Float64 if points and _all_plain(body, i) else pl.String
        for i in range(len(body[0].cells))
    }
    start = body[0].line
    scan = partial(
        pl.scan_csv, source, has_header=False, separator=separator, skip_lines=start - 1, glob=False
    )
    try:
        try:
            frame = scan(schema=schema).collect()
        except pl.exceptions.ComputeError:  # A word further down: its column will say where.
            frame = scan(schema=dict.fromkeys(schema, pl.String)).collect()
    except pl.exceptions.PolarsError:
        return None
    lines = range(start, start + frame.height)
    if not all(frame.null_count().row(0)):
        return frame, lines
    filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return frame.filter(filled), (filled.arg_true() + start).to_list()


def _has_interruptions(first: pl.Series, layout: Layout) -> bool:
    """Whether a comment or a repeat of the header may lie among the data."""
    if first.dtype.is_float():
        return False
    repeated = layout.header is not None and layout.header.cells[0] in first
    return repeated or first.str.contains(r"^\s*(#|//|% )").any()


def _all_plain(body: list[Row], column: int) -> bool:
    cells = [cell for row in body for cell in row.cells[column : column + 1] if cell != ""]
    try:
        return bool(np.array(cells, dtype=np.float64).size)
    except ValueError:
        return False


def _text_column(series: pl.Series, context: Context) -> Column:
    import polars as pl

    if series.dtype == pl.Float64:
        return Column("number", series.to_numpy())
    series = series.str.strip_chars()
    marks = context.marks | {context.options.decimal_mark or ""} - {""}
    if (
        marks != {".", ","}
        and not series.str.contains("." if "," in marks else ",", literal=True).any()
    ):
        # Only the few cells that are not plain numbers need a closer look.
        numbers = series.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        others = series.filter(numbers.is_null()).drop_nulls().unique().head(100).to_list()
        if len(others) < 100 and (
            not others or interpret(others, Context(context.options)).kind == "empty"
        ):
            return Column("number", numbers.to_numpy())
    return interpret(series.fill_null("").to_list(), context)


def _parquet_column(source: Path | bytes, name: str, options: Options) -> Column:
    import polars as pl

    index = _parquet(source, lambda frame: frame.head(0)).columns.index(name)
    return series_column(_parquet(source, lambda f: f.select(pl.nth(index))).to_series(), options)


def _parquet(source: Path | bytes, query: Callable[[pl.LazyFrame], pl.LazyFrame]) -> pl.DataFrame:
    import polars as pl

    if polars_would_hang():
        raise InputError(
            "Parquet cannot be read in a process forked after Polars was loaded. "
            "Use multiprocessing's 'spawn' start method, or pass arrays."
        )
    try:
        return query(pl.scan_parquet(source, glob=False)).collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"The Parquet file is damaged ({error}). Export it again.") from None


def _ends(source: Path | bytes) -> tuple[bytes, bytes]:
    """The first and the last whole lines."""
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        top = file.read(_TOP)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TOP // 4))
        return top[: top.rfind(b"\n") + 1], file.read().partition(b"\n")[2]
