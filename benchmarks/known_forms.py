"""Fit laws with every number unknown and no starting values, beside SciPy's curve_fit.

    python benchmarks/known_forms.py benchmarks/laws/textbook.csv benchmarks/laws/known_forms.csv

A fit counts if its error is no larger than that of the constants which made the data.
"""

import argparse
import csv
import time
import warnings
import zlib
from pathlib import Path

import numpy as np
from scipy.optimize import curve_fit

import lawfit
from lawfit.formula import Expr, evaluate, fold, name, parse


def with_parameters(law, keep_powers):
    """The law with a name for each number, and those names."""
    names = []

    def named(node):
        if node.value is None:
            return node
        names.append(f"p{len(names)}")
        return name(names[-1])

    def branch(node, args):
        if keep_powers and node.op == "pow" and args[1].value in range(-12, 13):
            return named(args[0]) ** args[1]
        return Expr(node.op, tuple(map(named, args)))

    return fold(law, lambda leaf: leaf, branch), names


def sample(variables, rows, rng):
    columns = {}
    for column, low, high, *kind in (spec.split(":") for spec in variables.split()):
        low, high = float(low), float(high)
        if kind == ["log"]:
            columns[column] = np.exp(rng.uniform(np.log(low), np.log(high), rows))
        elif kind == ["int"]:
            columns[column] = rng.integers(low, high + 1, rows).astype(float)
        else:
            columns[column] = rng.uniform(low, high, rows)
    return columns


def play(law, args):
    """Each contestant's error as a multiple of the true constants', and lawfit's CPU time."""
    rng = np.random.default_rng([args.seed, zlib.crc32(law["name"].encode())])
    columns, expr = sample(law["variables"], args.rows, rng), parse(law["formula"])
    form, names = with_parameters(expr, args.keep_powers)
    clean = evaluate(expr, columns)
    y = clean + rng.normal(0, args.noise * np.sqrt(np.mean(clean**2)), args.rows)
    truth = np.mean((y - clean) ** 2) + 1e-20 * np.mean(y**2)

    def curve(_, *theta):
        return evaluate(form, columns | dict(zip(names, theta, strict=True)))

    began = time.process_time()
    try:
        ours = lawfit.fit(f"measured = {form}", columns | {"measured": y}).mse
    except lawfit.InputError:
        ours = np.inf
    seconds = time.process_time() - began
    try:
        theta = curve_fit(curve, None, y, np.ones(len(names)))[0] if names else ()
        theirs = np.mean((y - curve(None, *theta)) ** 2)
    except (RuntimeError, ValueError):
        theirs = np.inf
    return ours / truth, theirs / truth, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("laws", type=Path, nargs="+")
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--noise", type=float, default=0.01, help="sigma as a share of RMS(y)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep-powers", action="store_true", help="leave whole exponents fixed")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", module="scipy|numpy|__main__")

    for path in args.laws:
        with path.open() as table:
            results = {law["name"]: play(law, args) for law in csv.DictReader(table)}
        ours, theirs, seconds = np.array(list(results.values())).T
        print(
            f"{path.name}: of {len(ours)}, lawfit {np.sum(ours <= 1 + 1e-6)}, curve_fit "
            f"{np.sum(theirs <= 1 + 1e-6)}; lawfit's median {np.median(seconds):.2f} s, "
            f"longest {seconds.max():.2f} s"
        )
        for law, (ratio, _, _) in results.items():
            if not ratio <= 1 + 1e-6:
                print(f"  missed {law}: {ratio:.3g} times the error of the true constants")


if __name__ == "__main__":
    main()
