"""Time and peak memory of `lawfit fit`, whole process, for a linear form on a Parquet file.

python benchmarks/fit_memory.py       # writes up to 0.8 GB to a temporary folder
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WIDTH = 20
WRITE = """
import sys, numpy as np, polars as pl
rng, rows = np.random.default_rng(0), int(sys.argv[2])
columns = {f"x{i}": rng.uniform(size=rows) for i in range(1, int(sys.argv[3]))}
columns["y"] = sum(columns.values()) + rng.normal(size=rows)
pl.DataFrame(columns).write_parquet(sys.argv[1])
"""


def measure(path, inputs):
    formula = "y = b0 + " + " + ".join(f"b{i}*x{i}" for i in range(1, inputs + 1))
    command = [Path(sys.executable).with_name("lawfit"), "fit", path, formula]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss * 1024


def main():
    print(
        f"{'cells':>7}{'columns used':>14}{'seconds':>9}{'their MB':>10}{'peak MB':>9}{'ratio':>7}"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.parquet")
        for cells in (10**7, 10**8):
            rows = cells // WIDTH
            # In a process of its own, since a child starts from its parent's peak.
            subprocess.run([sys.executable, "-c", WRITE, path, str(rows), str(WIDTH)], check=True)
            for used in (5, WIDTH):
                seconds, peak = measure(path, used - 1)
                size = 8 * rows * used
                figures = f"{seconds:9.2f}{size / 1e6:10.0f}{peak / 1e6:9.0f}{peak / size:7.2f}"
                print(f"{cells:7.0e}{used:14}{figures}")


if __name__ == "__main__":
    main()
