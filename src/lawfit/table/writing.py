"""Columns as CSV that a spreadsheet will not run."""

from __future__ import annotations

import csv
import io
from collections.abc import Mapping

from lawfit.formula import Floats
from lawfit.table.frames import polars_would_hang

_BULK_CELLS = 100_000  # Fewer take Python less time to write than Polars takes to import.


def csv_text(columns: Mapping[str, Floats]) -> str:
    """Every digit is kept, NaN is an empty cell, and a name such as `=A1` gets an apostrophe."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(
        "'" + name if name.lstrip().startswith(tuple("=+-@")) else name for name in columns
    )
    if sum(map(len, columns.values())) > _BULK_CELLS and not polars_would_hang():
        import polars as pl

        frame = pl.DataFrame(list(columns.values()), orient="col", nan_to_null=True)
        return file.getvalue() + frame.write_csv(include_header=False)
    cells = ((v if v == v else "" for v in values.tolist()) for values in columns.values())
    writer.writerows(zip(*cells, strict=True))
    return file.getvalue()
