"""Rows that are not data: blanks, comments, totals and remarks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lawfit.table.cells import Cell, is_missing, is_value
from lawfit.table.options import Options

_COMMENT = re.compile(r"(#(?![#\w/]+[!?]$|N/A$|NV$|#+$)|%(?!\S)|//|```)[#\s]*")
_RULE = re.compile(r"[-=+:|_ ]*")
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|avg|median"
    r"|summe|gesamt|mittelwert|somme|moyenne|totale|totaal|suma):?",
    re.IGNORECASE,
)
# These may also be a person or a state, so they count only below one of the above.
_STATISTIC = re.compile(r"(std?\.? ?(dev\.?)?|sd|sem|min|max|count|n):?", re.IGNORECASE)


class Row(NamedTuple):
    line: int
    cells: Sequence[Cell]


def is_blank(row: Row) -> bool:
    """An empty row, or a ruled line."""
    filled = [cell for cell in row.cells if cell != ""]
    return all(isinstance(c, str) and _RULE.fullmatch(c) and len(c) > 2 for c in filled)


def is_comment(row: Row) -> bool:
    first = row.cells[0]
    if not isinstance(first, str) or not _COMMENT.match(first):
        return False
    return not re.fullmatch(r"#\w+", first) or not any(map(is_value, row.cells))  # `#3` is a label.


def footer_length(rows: Sequence[Row], valued: list[int], options: Options) -> int:
    """How many of the last rows are totals or remarks, not data."""
    count = 0
    for index in range(len(rows) - 1, 0, -1):
        row, kinds = rows[index], cell_kinds(rows[index], options)
        label = str(row.cells[kinds.index("t")]) if kinds.lstrip().startswith("t") else ""
        alone = kinds.rstrip() == "t" and len(valued) > 1
        apart = row.line > rows[index - 1].line + 1 or len(row.cells) > len(rows[0].cells)
        prose = valued[0] == 0 and kinds[0] == "t" and kinds.count("t") > kinds.count("v")
        if is_comment(row) or _SUMMARY.fullmatch(label) or alone or (apart and prose):
            count = len(rows) - index
        elif not _STATISTIC.fullmatch(label):
            break
    return count


def lines_text(lines: Iterable[int], place: str) -> str:
    numbers = [str(line) for line in lines]
    more = ", ..." if numbers[5:] else ""
    return f"{place}{'s' if numbers[1:] else ''} {', '.join(numbers[:5])}{more}"


def cell_kinds(row: Row, options: Options) -> str:
    """One letter a cell: v for a value, t for text, m for missing, a space for nothing."""
    return "".join(
        " " if cell == "" else "m" if is_missing(cell, options) else "v" if is_value(cell) else "t"
        for cell in row.cells
    )
