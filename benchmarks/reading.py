"""Check the reader on untidy files, and time it on a clean one beside polars.read_csv.

    python benchmarks/reading.py [FOLDER]

FOLDER holds tables and an expected.json that gives each one's rows, columns and units.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import lawfit


def check(folder):
    files = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    right = 0
    for name, expected in files.items():
        table = lawfit.read(folder / name)
        units = [unit.strip("()") for unit in expected.get("units", [])]
        checks = {
            "rows": table.rows == expected["rows"],
            "columns": list(table.names) == expected["columns"],
            "units": not units or list(table.units.values()) == units,
        }
        wrong = [what for what, same in checks.items() if not same]
        right += not wrong
        asks = [column for column, kind in table.kinds.items() if kind == "unclear"]
        verdict = f"wrong {', '.join(wrong)}" if wrong else "right"
        print(f"{name:28}{verdict}{f', and asks about {asks}' if asks else ''}")
    print(f"{right} of {len(files)} match\n")


def with_lawfit(path):
    table = lawfit.read(path)
    return [table[name] for name in table.names]


def race(megabytes=100, repeats=7):
    rows = megabytes * 10**6 // 85
    values = np.random.default_rng(0).normal(0, 100, (10, rows)).round(4)
    readers = {"polars.read_csv": pl.read_csv, "lawfit.read": lawfit.read}
    readers["lawfit.read, and every column as an array"] = with_lawfit
    seconds = dict.fromkeys(readers, np.inf)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clean.csv")
        pl.DataFrame({f"x{i}": column for i, column in enumerate(values)}).write_csv(path)
        np.testing.assert_array_equal(with_lawfit(path), values)
        print(f"{path.stat().st_size / 1e6:.0f} MB, {rows:,} rows, best of {repeats}")
        for _ in range(repeats):
            for name, reader in readers.items():
                start = time.perf_counter()
                reader(path)
                seconds[name] = min(seconds[name], time.perf_counter() - start)
    for name, taken in seconds.items():
        print(f"{name:44}{taken:7.3f} s{taken / seconds['polars.read_csv']:7.2f}x")


if __name__ == "__main__":
    if sys.argv[1:]:
        check(Path(sys.argv[1]))
    race()
