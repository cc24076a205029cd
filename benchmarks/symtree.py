"""SymTree's median test RMSE over five folds, beside the figures published for the method.

python benchmarks/symtree.py FOLDER [SET ...] [--paper]

FOLDER holds the sets as CSV files whose last column is the target. The published folds differ
from these. A fit has one thread and 10 s, so a set takes under a minute.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import lawfit

PUBLISHED = {
    "airfoil": 2.216, "concrete": 5.439, "energyCooling": 1.629, "energyHeating": 0.656,
    "towerData": 18.12, "wineRed": 0.627, "wineWhite": 0.712, "yacht": 1.640,
}  # fmt: skip
PAPER = ["sin", "cos", "tan", "sqrt(abs(u))", "log", "log1p"]
FOLDS = 5


def columns(rows):
    return {f"x{j}": column for j, column in enumerate(rows[:, :-1].T)} | {"y": rows[:, -1]}


def play(train, test, method, seconds):
    began = time.perf_counter()
    best = lawfit.find("y", columns(train), method=method, time_limit=seconds, n_jobs=1).best
    took = time.perf_counter() - began
    errors = best.predict(columns(test), warn=False) - test[:, -1]
    rmse = np.nan_to_num(np.sqrt(np.mean(errors**2)), nan=np.inf)
    return rmse, len(lawfit.IT.from_expr(best.formula).terms), took


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=list(PUBLISHED))
    parser.add_argument("--paper", action="store_true", help="use the functions of the paper")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0, help="of the folds")
    args = parser.parse_args()
    method = lawfit.SymTree(functions=PAPER) if args.paper else lawfit.SymTree()

    print("set            published    median  ratio     worst  terms  longest s")
    for label in args.sets:
        rows = np.loadtxt(args.folder / f"{label}.csv", delimiter=",", skiprows=1)
        rows = np.random.default_rng(args.seed).permutation(rows)
        tested = [np.arange(len(rows)) % FOLDS == fold for fold in range(FOLDS)]
        runs = np.array([play(rows[~test], rows[test], method, args.seconds) for test in tested])
        (rmse, terms, _), (worst, _, longest) = np.median(runs, axis=0), runs.max(axis=0)
        print(
            f"{label:14}{PUBLISHED[label]:10.3f}{rmse:10.3f}{rmse / PUBLISHED[label]:7.2f}"
            f"{worst:10.3f}{terms:7.0f}{longest:11.1f}",
            flush=True,
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
