"""Where the table lies among a file's rows: titles, header, units, data and totals."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from lawfit.errors import InputError
from lawfit.table.cells import Cell, is_missing, is_value
from lawfit.table.names import looks_like_units
from lawfit.table.options import Options

NO_HEADER = "There is no header, so the columns are named x0, x1, ..."

_COMMENT = re.compile(r"(#(?![#\w/]+[!?]$|N/A$|NV$|#+$)|%(?!\S)|//|```)[#\s]*")
_RULE = re.compile(r"[-=+:|_ ]*")
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|avg|median"
    r"|summe|gesamt|mittelwert|somme|moyenne|totale|totaal|suma):?",
    re.IGNORECASE,
)
# These may also be a person or a state, so they count only below one of the above.
_STATISTIC = re.compile(r"(std?\.? ?(dev\.?)?|sd|sem|min|max|count|n):?", re.IGNORECASE)
_SAMPLE_CELLS = 6000
_FEWEST_SAMPLED = 40


class Row(NamedTuple):
    line: int
    cells: Sequence[Cell]


@dataclass
class Layout:
    """`start` counts the rows above the data, and `valued` lists the columns that hold values."""

    start: int
    valued: list[int]
    header: Row | None = None
    units: Row | None = None
    notes: list[str] = field(default_factory=list)


def is_blank(row: Row) -> bool:
    """An empty row, or a ruled line."""
    filled = [cell for cell in row.cells if cell != ""]
    return all(isinstance(c, str) and _RULE.fullmatch(c) and len(c) > 2 for c in filled)


def is_comment(row: Row) -> bool:
    first = row.cells[0]
    if not isinstance(first, str) or not _COMMENT.match(first):
        return False
    return not re.fullmatch(r"#\w+", first) or not any(map(is_value, row.cells))  # `#3` is a label.


def _uncommented(row: Row) -> Row:
    """A header may be written as a comment. A lone `#` is the name of a column of row numbers."""
    first = row.cells[0]
    if isinstance(first, str) and first.startswith(("#", "//")):
        return Row(row.line, [first.lstrip("#/ ") or first, *row.cells[1:]])
    return row


def find_layout(rows: Sequence[Row], options: Options, place: str) -> Layout:
    """Read the top of a file. `rows` has no blank ones."""
    kinds: list[str] = []
    cells = 0
    for row in rows:
        if cells > _SAMPLE_CELLS and len(kinds) > _FEWEST_SAMPLED:
            break
        no_units = all(cell in ("", "-") for cell in row.cells)
        kinds.append("" if is_comment(row) or no_units else _kinds(row, options))
        cells += len(row.cells) if "v" in kinds[-1] else 0
    valued = _valued_columns(kinds)
    if not valued:
        raise InputError(
            f"There are no rows of numbers; {place} {rows[0].line} starts with "
            f"{str(rows[0].cells[0])[:40]!r}. Check that this is the table you meant."
        )
    seen = ["".join(kind[i : i + 1] or " " for i in valued) for kind in kinds]
    start = _first_data_row(seen)
    layout = Layout(start, valued)
    headings = _headings([row for row in rows[:start] if not is_comment(row)], valued)
    if not any(_names(row, valued) for row in headings):
        headings = _headings([_uncommented(row) for row in rows[:start]], valued)
    for above, below in pairwise(headings):
        named = [i for i, cell in enumerate(above.cells) if cell != "" and i in valued]
        if looks_like_units([str(below.cells[i]) for i in named if i < len(below.cells)]):
            layout.header, layout.units = above, below
            break
    else:
        layout.header = next((row for row in reversed(headings) if _names(row, valued)), None)
    if start and not layout.header and _is_short_header(rows[start - 1], rows[start]):
        layout.header = rows[start - 1]
    top = layout.header.line if layout.header else rows[start].line
    between = (row for row in rows[:start] if row.line > top and row != layout.units)
    if skipped := [row.line for row in between if not is_comment(row)]:
        layout.notes.append(f"Skipped {lines_text(skipped, place)}, between header and data.")
    if not layout.header:
        layout.notes.append(NO_HEADER)
    return layout


def footer_length(rows: Sequence[Row], valued: list[int], options: Options) -> int:
    """How many of the last rows are totals or remarks, not data."""
    count = 0
    for seen, row in enumerate(reversed(rows[1:]), start=1):
        kinds = _kinds(row, options)
        words = [str(cell) for cell, kind in zip(row.cells, kinds, strict=True) if kind == "t"]
        remark = "v" not in kinds and "m" not in kinds and len(words) == 1 and kinds[0] == "t"
        label = words[0] if kinds.lstrip().startswith("t") else ""
        if is_comment(row) or _SUMMARY.fullmatch(label) or (remark and len(valued) > 1):
            count = seen
        elif not _STATISTIC.fullmatch(label):
            break
    return count


def lines_text(lines: Iterable[int], place: str) -> str:
    numbers = [str(line) for line in lines]
    more = ", ..." if numbers[5:] else ""
    return f"{place}{'s' if numbers[1:] else ''} {', '.join(numbers[:5])}{more}"


def _kinds(row: Row, options: Options) -> str:
    """One letter a cell: v for a value, t for text, m for missing, a space for nothing."""
    return "".join(
        " " if cell == "" else "m" if is_missing(cell, options) else "v" if is_value(cell) else "t"
        for cell in row.cells
    )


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


def _headings(rows: Sequence[Row], valued: list[int]) -> list[Row]:
    """The last adjacent rows above the data that could name columns or give their units."""
    headings: list[Row] = []
    for row in reversed(rows):
        partial_units = not headings and looks_like_units([str(cell) for cell in row.cells])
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
