"""Where the table lies among a file's rows: titles, header, units and data."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from lawfit.errors import InputError
from lawfit.table.cells import is_value
from lawfit.table.names import as_name, looks_like_units
from lawfit.table.numbers import has_unit
from lawfit.table.options import Options
from lawfit.table.rows import Row, cell_kinds, is_comment, lines_text

NO_HEADER = "There is no header, so the columns are named x0, x1, ..."

_SAMPLE_CELLS = 6000
_FEWEST_SAMPLED = 40


@dataclass
class Layout:
    """`start` counts the rows above the data, and `valued` lists the columns that hold values."""

    start: int
    valued: list[int]
    header: Row | None = None
    units: Row | None = None
    notes: list[str] = field(default_factory=list)


def _uncommented(row: Row) -> Row:
    """A header may be written as a comment. A lone `#` is the name of a column of row numbers."""
    first = row.cells[0]
    if isinstance(first, str) and first.startswith(("#", "//")):
        return Row(row.line, [first.lstrip("#/ ") or first, *row.cells[1:]])
    return row


def find_layout(rows: Sequence[Row], options: Options, place: str) -> Layout:
    """Read the top of a file. `rows` has no blank ones."""
    kinds = _top_kinds(rows, options)
    valued = _valued_columns(kinds)
    if not valued:
        raise InputError(
            f"There are no rows of numbers; {place} {rows[0].line} starts with "
            f"{str(rows[0].cells[0])[:40]!r}. Check that this is the table you meant."
        )
    start = _first_data_row(["".join(kind[i : i + 1] or " " for i in valued) for kind in kinds])
    header, units = _header_and_units(rows[: start + 1], valued)
    if not header and rows[start + 1 : start + 2] and _is_numbered_header(rows[start]):
        header, start = rows[start], start + 1
    layout = Layout(start, valued, header, units)
    if not header:
        layout.notes.append(NO_HEADER)
        return layout
    between = (row for row in rows[:start] if row.line > header.line and row != units)
    if skipped := [row.line for row in between if not is_comment(row)]:
        layout.notes.append(f"Skipped {lines_text(skipped, place)}, between header and data.")
    return layout


def _top_kinds(rows: Sequence[Row], options: Options) -> list[str]:
    """The kinds in enough rows to judge by. Numbers in what is plainly a heading count as text."""
    kinds, cells = list[str](), 0
    for row in rows:
        if cells > _SAMPLE_CELLS and len(kinds) > _FEWEST_SAMPLED:
            break
        no_units = all(cell in ("", "-") for cell in row.cells)
        kind = "" if is_comment(row) or no_units else cell_kinds(row, options)
        units = kind.count("t") > kind.count("v") > 0 and looks_like_units(row.cells, 0.99)
        kinds.append(kind.replace("v", "t") if units else kind)
        cells += len(kind) if "v" in kind else 0
    first = next((i for i, kind in enumerate(kinds[:-1]) if "v" in kind), None)
    if first is not None and not (first and kinds[first - 1].count("t") > 1):
        suffixed = [
            [isinstance(c, str) and has_unit(c) for c in rows[first + i].cells] for i in (0, 1)
        ]
        values = [unit for unit, kind in zip(suffixed[0], kinds[first], strict=True) if kind == "v"]
        if all(values) and not any(suffixed[1]):
            kinds[first] = kinds[first].replace("v", "t")
    return kinds


def _valued_columns(kinds: list[str]) -> list[int]:
    """The columns that hold values, in the largest unbroken block of rows that have any."""
    blocks: list[list[str]] = [[]]
    for kind in kinds:
        if "v" in kind:
            blocks[-1].append(kind)
        elif "t" in kind:
            blocks.append([])
    block = max(reversed(blocks), key=_weight)
    counts = Counter(pair for row in block for pair in enumerate(row))
    width = max(map(len, block), default=0)
    valued = [i for i in range(width) if counts[i, "v"] and counts[i, "v"] >= counts[i, "t"]]
    return valued or [i for i in range(width) if counts[i, "v"]]


def _weight(block: list[str]) -> float:
    """A list of settings, each a name and a value, may be longer than the table below it."""
    return sum(0.02 if row.rstrip() == "tv" else row.count("v") for row in block)


def _first_data_row(seen: list[str]) -> int:
    """`seen` has each row's kinds in the columns that hold values."""
    clean = [i for i, row in enumerate(seen) if "t" not in row and "v" in row]
    fullest = max((seen[i].count("v") for i in clean), default=0)
    full = (i for i in clean if seen[i].count("v") > fullest / 2)
    start = next(full, None)
    if start is None:
        start = max(1, next(i for i, row in enumerate(seen) if "v" in row))
    # Flawed rows straight below a heading are data too: their stray words must be reported.
    above = start
    while above and ("v" in seen[above - 1] or seen[above - 1].strip() == "m" * len(seen[0])):
        above -= 1
    if above and seen[above - 1].count("t") > len(seen[above - 1]) / 2:
        return above
    while start > above and "t" not in seen[start - 1] and "v" in seen[start - 1]:
        start -= 1
    return min(start, len(seen) - 1)


def _header_and_units(rows: Sequence[Row], valued: list[int]) -> tuple[Row | None, Row | None]:
    """`rows` ends with the first row of data."""
    *top, data = rows
    headings = _headings([row for row in top if not is_comment(row)], valued)
    if not any(_names(row, valued) for row in headings):
        headings = _headings([_uncommented(row) for row in top], valued)
    for above, below in pairwise(headings):
        named = [i for i, cell in enumerate(above.cells) if cell != "" and i in valued]
        # Below a full row of three or more different names, a few known units are proof enough.
        full = len({above.cells[i] for i in named}) == len(valued) > 2
        cells = [below.cells[i] for i in named if i < len(below.cells)]
        if looks_like_units(cells, 0.3 if full else 0.5):
            return above, below
    header = next((row for row in reversed(headings) if _names(row, valued)), None)
    return header or (top[-1] if top and _is_short_header(top[-1], data) else None), None


def _is_numbered_header(row: Row) -> bool:
    """Years in a row, or the 0, 1, 2, ... that pandas writes after an empty corner."""
    numbers = [name for name in map(as_name, row.cells) if is_value(name)]
    if not 1 < len(numbers) < len(row.cells) or is_value(row.cells[0]):
        return False
    first = int(numbers[0]) if re.fullmatch(r"(18|19|20)\d\d", numbers[0]) else 0
    counted = numbers == [str(first + i) for i in range(len(numbers))]
    return counted and bool(first or row.cells[0] == "")


def _headings(rows: Sequence[Row], valued: list[int]) -> list[Row]:
    """The last adjacent rows above the data that could name columns or give their units."""
    headings: list[Row] = []
    for row in reversed(rows):
        partial_units = not headings and looks_like_units(row.cells)
        if _names(row, valued) or partial_units:
            if headings and headings[0].line - row.line > 1 and _names(headings[0], valued):
                break
            headings.insert(0, row)
        elif headings:
            break
    return headings


def _is_short_header(row: Row, below: Row) -> bool:
    """Names for too few columns are no title: the rows below were split in the wrong places."""
    adjacent = below.line - row.line == 1 and not is_comment(row)
    return adjacent and len(row.cells) > 1 and all(str(cell).isidentifier() for cell in row.cells)


def _names(row: Row, valued: list[int]) -> bool:
    """Whether the row is wide enough to be a header. A title fills the first cell only."""
    columns = [i for i in valued if i] or valued
    filled = sum(i < len(row.cells) and row.cells[i] != "" for i in columns)
    return filled >= len(columns) / 2 and not str(row.cells[0]).startswith("```")
