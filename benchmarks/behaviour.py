"""How the default search behaves where there is no law, or where the user knows something.

python benchmarks/behaviour.py noise               how often pure noise gives a constant
python benchmarks/behaviour.py empirical FOLDER    the pick for each table of observations
python benchmarks/behaviour.py units LAWS.csv      recovery with units (the table has that column)
python benchmarks/behaviour.py robust LAWS.csv     recovery with 10% wild outliers
python benchmarks/behaviour.py size LOG.jsonl LAWS.csv    recovered size over true size
"""

import argparse
import csv
import json
import sys
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "referee"))

import judge
import numpy as np
import referee

import lawfit


def noise(args):
    constant = total = 0
    for rows, columns in product((12, 50, 1000), (2, 20)):
        picks = []
        for trial in range(args.trials):
            values = np.random.default_rng([args.seed, rows, columns, trial]).normal(
                3 * (trial % 2), 1, (columns + 1, rows)
            )
            data = {f"x{j}": column for j, column in enumerate(values)}
            picks.append(lawfit.find("x0", data, time_limit=args.seconds, n_jobs=1).best)
        invented = [fit.formula.text(2) for fit in picks if fit.inputs]
        print(f"{rows:5} rows {columns:3} columns: invented {invented}", flush=True)
        constant, total = constant + len(picks) - len(invented), total + len(picks)
    print(f"a constant on {constant}/{total} tables of pure noise")


def empirical(args):
    for path in sorted(args.paths[0].glob("*.csv")):
        found = lawfit.find(
            "target", path, time_limit=args.seconds, random_state=args.seed, n_jobs=1
        )
        rivals = "; ".join(fit.formula.text(3) for fit in found.rivals)
        print(f"{path.stem:14}{found.seconds:5.1f} s  {found.best.formula.text(4)}   [{rivals}]")


def recover(args, steer):
    """The referee's problems and judge, with `steer(law, X, y, names)` giving y and options."""
    args.laws = args.paths[0]
    with args.laws.open() as table:
        laws = list(csv.DictReader(table))[:: args.every]
    missed = []
    for law in laws:
        expr, X, y, fresh = referee.problem(law, args)
        names = [f"x{j}" for j in range(X.shape[1])]
        y, options = steer(law, X, y, names)
        data = dict(zip(names, X.T, strict=True)) | {"y": y}
        found = lawfit.find("y", data, time_limit=args.seconds, n_jobs=1, **options)
        pick = judge.parse(str(found.best.formula.to_sympy()), names)
        if judge.verdict(pick, expr, fresh) not in referee.RECOVERED:
            missed.append(law["name"])
            print(f"{law['name']:24}{found.best.formula.text(3)[:90]}", flush=True)
    print(f"{args.check}, noise {args.noise:g}: {len(laws) - len(missed)}/{len(laws)} recovered")


def units(args):
    def steer(law, X, y, names):
        inputs, target = law["units"].split(" -> ")
        # The referee shuffles the columns with the first draw of this generator.
        rng = np.random.default_rng([args.seed, referee.zlib.crc32(law["name"].encode())])
        shuffled = [inputs.split()[j] for j in rng.permutation(len(names))]
        return y, {"units": dict(zip(names, shuffled, strict=True)) | {"y": target}}

    recover(args, steer)


def robust(args):
    def steer(law, X, y, names):
        rng = np.random.default_rng(args.seed)
        wild = rng.normal(0, 10 * np.sqrt(np.mean(y**2)), len(y))
        return y + wild * (rng.random(len(y)) < 0.1), {"loss": "robust"}

    recover(args, steer)


def size(args):
    with args.paths[1].open() as table:
        laws = {law["name"]: law for law in csv.DictReader(table)}
    ratios = []
    for result in map(json.loads, args.paths[0].read_text().splitlines()):
        if result["verdict"] in referee.RECOVERED:
            law = laws[result["law"]]
            names = [spec.split(":")[0] for spec in law.get("variables", "x y").split()]
            ratios.append(result["size"] / judge.size(judge.parse(law["formula"], names)))
    print(f"median size {np.median(ratios):.2f} times the true law's")


if __name__ == "__main__":
    checks = {check.__name__: check for check in (noise, empirical, units, robust, size)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("paths", type=Path, nargs="*")
    for option, default in (
        ("seconds", 10.0),
        ("noise", 0.0),
        ("every", 1),
        ("seed", 0),
        ("trials", 10),
    ):
        parser.add_argument(f"--{option}", type=type(default), default=default)
    parser.set_defaults(rows=1000, decoys=0)
    arguments = parser.parse_args()
    checks[arguments.check](arguments)
