"""Any source of measurements as named float64 columns, with units and what was left out."""

from lawfit.table.column import Description
from lawfit.table.sources import read
from lawfit.table.table import Table
from lawfit.table.writing import csv_text

__all__ = ["Description", "Table", "csv_text", "read"]
