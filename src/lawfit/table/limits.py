"""Sizes past which a table is refused rather than allowed to exhaust memory."""

from __future__ import annotations

from lawfit.errors import InputError

MAX_BYTES = 500_000_000  # Downloaded, piped or unpacked. A plain file on disk has no limit.
MAX_CELLS = 50_000_000  # Read one by one: sheets, JSON and irregular text.
MAX_COLUMNS = 20_000
TIMEOUT = 30.0  # Seconds of silence from a server
DEADLINE = 600.0  # Seconds for a whole download


def check_bytes(size: float, what: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{what} is larger than the limit of {MAX_BYTES // 10**6} MB. "
            "Save it on disk as plain CSV or Parquet, and give that path."
        )


def check_cells(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"The table reaches {rows:,} rows by {columns:,} columns, past the limit of "
            f"{MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. Remove stray cells, or save it "
            "as Parquet or as a CSV file with the same number of cells in every row."
        )
