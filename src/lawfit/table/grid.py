"""From rows of cells, whether from text or a sheet, to a table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, zip_longest

from lawfit.errors import InputError
from lawfit.table.cells import Cell, Context, interpret, is_value
from lawfit.table.column import Column
from lawfit.table.layout import Layout, find_layout
from lawfit.table.limits import check_cells
from lawfit.table.names import as_name, as_unit, unique_names
from lawfit.table.numbers import proven_marks
from lawfit.table.options import Options
from lawfit.table.rows import Row, footer_length, is_blank, is_comment, lines_text
from lawfit.table.table import Table

_SAMPLED_FOR_MARKS = 200_000


def filled_rows(rows: Iterable[Row]) -> list[Row]:
    kept, width = [], 0
    for row in rows:
        if not is_blank(row):
            kept.append(row)
            width = max(width, len(row.cells))
            check_cells(len(kept), width)
    if not kept:
        raise InputError("The table is empty. Check that it was saved with its data.")
    return kept


def grid_table(rows: list[Row], options: Options, separator: str | None = None) -> Table:
    """`separator` split the rows of a text file. A sheet has none, and its cells cannot slip."""
    place = "line" if separator else "row"
    layout = find_layout(rows, options, place)
    body = data_rows(rows, layout, options, place)
    if separator:
        check_widths(body, layout, separator)
    context = Context(options, table_marks(body), [row.line for row in body], place)
    columns = list(zip_longest(*(row.cells for row in body), fillvalue=""))
    loaders = [
        partial(interpret, cells, context) if any(cell != "" for cell in cells) else None
        for cells in columns
    ]
    return named_table(loaders, len(body), layout)


def data_rows(rows: list[Row], layout: Layout, options: Options, place: str) -> list[Row]:
    """The rows below the header, less comments, repeats of the header and a footer."""
    body = rows[layout.start :]
    if count := footer_length(body, layout.valued, options):
        body, footer = body[:-count], [row.line for row in body[-count:] if not is_comment(row)]
        if footer:
            layout.notes.append(f"Skipped {lines_text(footer, place)} as totals or remarks.")
    headings = [row.cells for row in (layout.header, layout.units) if row]
    return [row for row in body if row.cells not in headings and not is_comment(row)]


def table_marks(body: list[Row]) -> frozenset[str]:
    return proven_marks(islice(chain.from_iterable(r.cells for r in body), _SAMPLED_FOR_MARKS))


def check_widths(body: list[Row], layout: Layout, separator: str) -> None:
    """Refuse rows whose cells may have slipped into the wrong columns."""
    if layout.header and _has_row_names(body, layout.header, separator):
        layout.header = Row(layout.header.line, ["", *layout.header.cells])
    width = len((layout.header or body[0]).cells)
    for row in body:
        if separator == " " and len(row.cells) != width and any(map(is_value, row.cells)):
            remedy = "Write NA in empty cells, and put quotes around text with spaces."
        elif layout.header and any(map(is_value, row.cells[width:])):
            remedy = "Name every column, and put quotes around numbers and text with commas."
        else:
            continue
        raise InputError(
            f"Line {row.line} has {len(row.cells)} cells, but the table has {width} columns. "
            + remedy
        )


def named_table(loaders: Sequence[Callable[[], Column] | None], rows: int, layout: Layout) -> Table:
    """Name the columns. None stands for one with no cells, which goes unless it has a name."""
    headings = [as_name(cell) for cell in layout.header.cells] if layout.header else []
    units = [as_unit(str(cell)) for cell in layout.units.cells] if layout.units else []
    kept = [
        (heading or "", unit, load or partial(interpret, [""] * rows, Context(Options())))
        for heading, unit, load in zip_longest(headings, units, loaders)
        if heading or load
    ]
    names = unique_names(name if headings else f"x{i}" for i, (name, _, _) in enumerate(kept))
    columns = {
        name: partial(_with_unit, load, unit)
        for name, (_, unit, load) in zip(names, kept, strict=True)
    }
    renamed = [new for new, (old, _, _) in zip(names, kept, strict=True) if old and old != new]
    notes = [f"Repeated names are numbered: {', '.join(map(repr, renamed))}."] if renamed else []
    return Table(columns, rows, notes=layout.notes + notes)


def _with_unit(load: Callable[[], Column], unit: str | None) -> Column:
    column = load()
    return replace(column, unit=unit) if unit and column.kind == "number" else column


def _has_row_names(body: list[Row], header: Row, separator: str) -> bool:
    """R leaves the column of row names out of the header."""
    if separator == "," or any(len(row.cells) != len(header.cells) + 1 for row in body):
        return False
    first: list[Cell] = [row.cells[0] for row in body]
    counted = any(first == [str(i + start) for i in range(len(body))] for start in (0, 1))
    labelled = len(set(first)) == len(first) and not any(map(is_value, first))
    return (counted or labelled) and all(row.cells[-1] != "" for row in body)
