"""From a column's cells to its numbers, or to the reason why it has none."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from numbers import Number
from typing import Any

import numpy as np

from lawfit.formula import Floats
from lawfit.table.column import Column
from lawfit.table.dates import date_column
from lawfit.table.moments import ORDERS, is_moment, possible_orders, read_date, read_time
from lawfit.table.numbers import ambiguous_cells, choose_mark, is_number, read_number
from lawfit.table.options import Options, spelled

Cell = str | float  # Text is stripped. A float is a number that the source itself had typed.

_MISSING = re.compile(
    r"[-–—−?*._/]*|n[./]?[ad]\.?|[-+]?nan|nat|null|none|nil|missing|<na>|\\n"
    r"|#(n/a|nv|div/0!|value!|ref!|num!|name\?|null!)|#{2,}",
    re.IGNORECASE,
)
_SAMPLE = 200


@dataclass(frozen=True)
class Context:
    """What the cells of one column need to know about the rest of their table."""

    options: Options
    marks: frozenset[str] = frozenset()
    lines: Sequence[int] | None = None
    place: str = "line"

    def locate(self, cell: str, cells: Sequence[Cell]) -> str:
        row = cells.index(cell)
        where = f"row {row + 1}" if self.lines is None else f"{self.place} {self.lines[row]}"
        return f"{cell[:40]!r} in {where}"


def as_cell(value: Any) -> Cell:
    """A typed value from a workbook, JSON or an array of objects."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, date | time):
        return value.isoformat() if value == value else ""
    if isinstance(value, Number | np.bool_):
        with suppress(TypeError, OverflowError):
            return float(value)  # type: ignore[arg-type]
    return "" if value is None else str(value)


def is_missing(cell: Cell, options: Options) -> bool:
    return isinstance(cell, str) and (cell in options.missing or bool(_MISSING.fullmatch(cell)))


def is_value(cell: Cell) -> bool:
    return not isinstance(cell, str) or is_number(cell) or is_moment(cell)


def interpret(cells: Sequence[Cell], context: Context) -> Column:
    if "," not in context.marks and context.options.decimal_mark != ",":
        with suppress(ValueError):
            values = np.array(cells, dtype=np.float64)
            # Python would read the label 2024_01 as a number.
            if not any(isinstance(cell, str) and "_" in cell for cell in cells):
                return Column("number", values)
    present = [cell for cell in dict.fromkeys(cells) if not is_missing(cell, context.options)]
    if not present:
        return Column("empty", np.full(len(cells), np.nan))
    texts = [cell for cell in present if isinstance(cell, str)]
    sample = present[:: len(present) // _SAMPLE + 1]
    kinds = Counter(map(_kind, sample))
    if kinds["text"] > len(sample) / 2:
        word = next(cell for cell in texts if _kind(cell) == "text")
        problem = f"holds text, such as {context.locate(word, cells)}. Use a column of numbers."
        return Column("text", problem=problem)
    if kinds["number"] >= kinds["date"] + kinds["time"]:
        return _numbers(cells, texts, context)
    return (_dates if kinds["date"] >= kinds["time"] else _times)(cells, texts, context)


def _kind(cell: Cell) -> str:
    if not isinstance(cell, str) or is_number(cell):
        return "number"
    if any(read_date(cell, order) for order in ORDERS):
        return "date"
    return "text" if read_time(cell) is None else "time"


def _numbers(cells: Sequence[Cell], texts: list[str], context: Context) -> Column:
    readings = {mark: {cell: read_number(cell, mark) for cell in texts} for mark in ".,"}
    mark = choose_mark(readings, context.marks, context.options)
    if mark is None:
        return _ambiguous_mark(cells, readings, context)
    read = {cell: reading for cell, reading in readings[mark].items() if reading}
    units = Counter(r.unit for cell in cells if (r := read.get(str(cell))) and r.value)
    units[""] += sum(not isinstance(cell, str) for cell in cells)
    unit, count = units.most_common(1)[0]
    if unit and count <= units.total() / 2:
        return Column("text", problem=f"holds labels, such as {context.locate(texts[0], cells)}.")
    for cell in texts:
        if cell not in read or (read[cell].unit != unit and (read[cell].value or read[cell].unit)):
            return _stray(cell, f"numbers in {unit}" if unit else "numbers", cells, context)
    notes = ["holds percentages, read as fractions: 50% is 0.5."] if unit == "%" else []
    example = next((c for c in texts if read[c].group in (".", ",")), None)
    if example and not context.options.decimal_mark:
        notes.append(f"has thousands marks: {example} is read as {read[example].value:.12g}.")
    values = _spread(cells, {cell: reading.value for cell, reading in read.items()})
    return Column("number", values, None if unit == "%" else unit or None, notes=tuple(notes))


def _ambiguous_mark(
    cells: Sequence[Cell], readings: dict[str, dict[str, Any]], context: Context
) -> Column:
    point, comma = readings["."], readings[","]
    cell = ambiguous_cells(readings)[0]
    mark = "." if comma[cell].group == "." else ","
    small, large = sorted((point[cell].value, comma[cell].value), key=abs)
    problem = (
        f"has {context.locate(cell, cells)}, which may be {large:.12g} or {small:.12g}. "
        f"Say {spelled('thousands', mark)} or {spelled('decimal', mark)}."
    )
    return Column("unclear", problem=problem)


def _dates(cells: Sequence[Cell], texts: list[str], context: Context) -> Column:
    asked = context.options.dates
    orders = {asked: {c: read_date(c, asked) for c in texts}} if asked else possible_orders(texts)
    (order, moments), *rivals = orders.items()
    for cell in cells:
        if not is_missing(cell, context.options) and not moments.get(str(cell)):
            return _stray(cell, f"dates ({ORDERS[order]})", cells, context)
    if rivals:
        other_order, other = rivals[0]
        cell = next(cell for cell in texts if moments[cell] != other[cell])
        problem = (
            f"has {context.locate(cell, cells)}, which may be {moments[cell]:%d %B %Y} or "
            f"{other[cell]:%d %B %Y}. "
            f"Say {spelled('dates', order)} or {spelled('dates', other_order)}."
        )
        return Column("unclear", problem=problem)
    notes = () if asked or order == "ymd" else (f"is read as {ORDERS[order]}.",)
    spread: list[datetime | None] = [moments.get(str(cell)) for cell in cells]
    return date_column(np.array(spread, dtype="datetime64[us]"), notes)


def _times(cells: Sequence[Cell], texts: list[str], context: Context) -> Column:
    seconds = {cell: value for cell in texts if (value := read_time(cell)) is not None}
    for cell in cells:
        if cell not in seconds and not is_missing(cell, context.options):
            return _stray(cell, "times", cells, context)
    note = f"is counted in seconds: {texts[0]} is {seconds[texts[0]]:g}."
    return Column("time", _spread(cells, seconds), "s", notes=(note,))


def _spread(cells: Sequence[Cell], values: Mapping[str, float]) -> Floats:
    numbers = [values.get(cell, np.nan) if isinstance(cell, str) else cell for cell in cells]
    return np.array(numbers, dtype=np.float64)


def _stray(cell: Cell, expected: str, cells: Sequence[Cell], context: Context) -> Column:
    found = context.locate(str(cell), [str(each) for each in cells])
    problem = (
        f"holds {expected}, but has {found}. "
        f"Correct it, or mark it as missing with {spelled('missing', str(cell)[:40])}."
    )
    return Column("unclear", problem=problem)
