"""The search on long and wide tables, on two cores and on workers, and over a long run.

python benchmarks/scale.py [long] [wide] [cores] [workers] [memory]

Each table is searched in a new process, so that its peak memory is its own.
"""

import multiprocessing
import resource
import sys
import time
from itertools import product

import numpy as np
import psutil

import lawfit


def law_table(rows, columns):
    rng = np.random.default_rng(0)
    data = {f"x{j}": rng.uniform(1, 5, rows) for j in range(columns)}
    y = 2.7 * data["x0"] * data["x1"] / (1.9 + data["x2"] ** 2) + 0.8 * data["x3"]
    y += rng.normal(0, 0.05, rows)
    return data | {"y": y}


def lawless_table(rows=2000):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 2, (6, rows))
    y = np.floor(2 * x[0]) * x[1] + np.maximum(x[2], x[3]) ** 2 + np.sign(x[4]) + x[5] % 0.9
    return {f"x{j}": column for j, column in enumerate(x)} | {"y": y}


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def timed(data, **options):
    began = time.perf_counter()
    found = lawfit.find("y", data, **options)
    return found, time.perf_counter() - began


def search_law(rows, columns):
    lawfit.find("y", law_table(20, 4), max_evaluations=1, n_jobs=1)
    found, seconds = timed(law_table(rows, columns), time_limit=10, n_jobs=2)
    helpers = sum(child.memory_info().rss for child in psutil.Process().children()) / 1e6
    print(
        f"{rows:>10,} x {columns:<4}{seconds:5.1f} s  peak {peak_megabytes():5.0f} MB, "
        f"helper {helpers:3.0f} MB, "
        f"table {8e-6 * rows * (columns + 1):4.0f} MB  {found.best.formula.text(3)}"
    )


def alone(*sizes):
    for size in sizes:
        process = multiprocessing.get_context("spawn").Process(target=search_law, args=size)
        process.start()
        process.join()


def long():
    alone((10**6, 4), (10**7, 4))


def wide():
    alone((2000, 20), (2000, 200))


def cores():
    """The first search on two cores also starts a helper process."""
    lawfit.find("y", law_table(20, 4), max_evaluations=1, n_jobs=1)
    times = []
    for rows, seed in product((1000, 300, 3000), range(4)):
        budget = {"time_limit": None, "max_evaluations": 10_000, "random_state": seed}
        (one, slow), (two, fast) = (timed(lawless_table(rows), n_jobs=n, **budget) for n in (1, 2))
        same = [fit.formula for fit in one.front] == [fit.formula for fit in two.front]
        print(f"{rows:5} rows: {slow:.1f} s, {fast:.1f} s on two: {slow / fast:.2f}x; same: {same}")
        times.append((slow, fast))
    print(f"in all: {np.divide(*np.sum(times, axis=0)):.2f}x")


def workers():
    from distributed import LocalCluster

    def pace(client, **limits):
        """It falls as the formulas grow, and they grow differently with each seed."""
        runs = [
            timed(lawless_table(300), client=client, random_state=k, **limits) for k in range(4)
        ]
        return np.array([found.evaluations / seconds for found, seconds in runs])

    limits = ({"time_limit": None, "max_evaluations": 20_000}, {"time_limit": 10})
    paces = []
    for count in (1, 2):
        settings = {"n_workers": count, "threads_per_worker": 1, "dashboard_address": None}
        with LocalCluster(**settings) as cluster, cluster.get_client() as client:
            timed(lawless_table(300), client=client, time_limit=3)
            paces.append([pace(client, **limit) for limit in limits])
    for limit, one, two in zip(limits, *paces, strict=True):
        print(f"{limit}: {one.mean():.0f} evaluations a second, {two.mean():.0f} on two: ", end="")
        print(f"{two.mean() / one.mean():.2f}x; by seed {np.round(two / one, 2)}")


def memory(minutes=10):
    peaks = {}

    def note(progress):
        peaks[int(progress.seconds // 60)] = round(peak_megabytes())

    steps = {"x": (x := np.linspace(0, 9, 500)), "y": np.floor(x) ** 2 % 7 + x % 0.37}
    found = lawfit.find("y", steps, time_limit=60 * minutes, n_jobs=1, progress=note)
    print(f"peak MB by minute: {list(peaks.values())}; stopped by {found.stopped}")


if __name__ == "__main__":
    for check in sys.argv[1:] or ("long", "wide", "cores", "workers"):
        {f.__name__: f for f in (long, wide, cores, workers, memory)}[check]()
