"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from typing import TYPE_CHECKING

from lawfit.errors import InputError
from lawfit.table.cells import as_cell
from lawfit.table.grid import filled_rows, grid_table
from lawfit.table.layout import NO_HEADER
from lawfit.table.limits import check_bytes, check_cells
from lawfit.table.options import Options
from lawfit.table.rows import Row
from lawfit.table.table import Table

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(|-row|-cell)(?=[\s/>])([^>]*)>")
_ODS_REPEAT = re.compile(rb'-repeated="(\d{1,18})"')


def workbook_table(data: bytes, options: Options) -> Table:
    import python_calamine as calamine

    try:
        if data.startswith(b"PK"):
            _check_size(data)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        if options.sheet is not None:
            return _sheet_table(book, _sheet_name(book.sheet_names, options.sheet), options)
        visible = calamine.SheetVisibleEnum.Visible
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
        return _likeliest_table(book, names, options)
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"This is not a readable workbook ({error}). Save it again as .xlsx or CSV."
        ) from None


def _likeliest_table(book: CalamineWorkbook, names: list[str], options: Options) -> Table:
    """The first sheet that holds one table with named columns, or else the first with any."""
    tables, errors = {}, []
    for name in names:
        try:
            tables[name] = table = _sheet_table(book, name, options)
        except InputError as error:
            errors.append(error)
            continue
        if NO_HEADER not in table.notes_on([]) and all(table.names[1:]) and ".1" not in table:
            break
    else:
        if not tables:
            raise errors[0] if errors else InputError("Every sheet is hidden. Name one to read.")
        name = next(iter(tables))
    others = [other for other in names if other != name and _sheet(book, other).height]
    if not others:
        return tables[name]
    listed = ", ".join(map(repr, others))
    return tables[name].noting(f"Read sheet {name!r}. Choose {listed} with sheet= (--sheet).")


def _sheet_table(book: CalamineWorkbook, name: str, options: Options) -> Table:
    sheet = _sheet(book, name)
    top = sheet.start[0] if sheet.start else 0
    values = enumerate(sheet.to_python(), start=top + 1)
    rows = (Row(line, [as_cell(value) for value in row]) for line, row in values)
    return grid_table(filled_rows(rows), options)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _sheet_name(names: list[str], sheet: str | int) -> str:
    for number, name in enumerate(names):
        if sheet in (name, number) or (sheet == str(number) and sheet not in names):
            return name
    raise InputError(
        f"There is no sheet {sheet!r}. Give one of {', '.join(map(repr, names))}, "
        "or its position, counting from 0."
    )


def _check_size(data: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could ask for terabytes."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(entry.file_size for entry in archive.infolist()), "The unpacked workbook")
        for entry in archive.infolist():
            if "worksheets/" in entry.filename:
                _check_excel_sheet(archive.read(entry))
            elif entry.filename == "content.xml":
                _check_ods_sheets(archive.read(entry))


def _check_excel_sheet(xml: bytes) -> None:
    rows, letters = 0, {b""}
    for cell in _FILLED_CELL.finditer(xml):
        rows = max(rows, int(cell[2]))
        letters.add(cell[1])
    widest = max(letters, key=lambda column: (len(column), column))
    check_cells(rows, sum((c - 64) * 26**i for i, c in enumerate(reversed(widest))))


def _check_ods_sheets(xml: bytes) -> None:
    """Cells have no addresses here, and empty ones may be repeated to the sheet's very end."""
    row = column = width = 0
    for tag in _ODS_TAG.finditer(xml):
        count = int(repeat[1]) if (repeat := _ODS_REPEAT.search(tag[2])) else 1
        if tag[1] == b"-cell":
            column += count
            if b"value-type" in tag[2]:
                check_cells(row, width := max(width, column))
        elif tag[1] == b"-row":
            row, column = row + count, 0
        else:
            row = width = 0
