"""Tables with no known law: lawfit beside its peers in one run, and an audit of its picks.

python benchmarks/measured.py FOLDER [--peers operon_long forest] [--seeds 0 1 2]

The splits and scores are the referee's. Poles are sought by sampling, not by lawfit's own bounds.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parent / "referee"))

import accuracy
import contestants
import judge
import numpy as np
import sympy as sp

SHORTFALL, MANY_TEST_ROWS = 0.02, 100


def has_pole(formula, X):
    """Whether a divisor or a logarithm's argument reaches 0, or a root's passes it, in X's box."""
    rng = np.random.default_rng(0)
    shares = np.clip(rng.uniform(-0.5, 1.5, (50_000, X.shape[1])), 0, 1)  # Half lie on a face.
    points = np.vstack([X, X.min(0) + shares * np.ptp(X, axis=0)])
    divisors = [each.base for each in formula.atoms(sp.Pow) if each.exp.is_negative]
    divisors += [each.args[0] for each in formula.atoms(sp.log)]
    divisors += [sp.cos(each.args[0]) for each in formula.atoms(sp.tan)]
    values = (judge.evaluate(divisor, points) for divisor in divisors)
    crosses = any(each.min() <= 0 <= each.max() for each in values)
    return bool(crosses or not np.isfinite(judge.evaluate(formula, points)).all())


def play(contestant, path, seed, seconds):
    args = argparse.Namespace(contestant=contestant, seconds=seconds)
    texts, search = [], contestants.lawfit

    def recorded(*arguments):
        texts.extend(search(*arguments))
        return texts

    with patch.object(contestants, "lawfit", recorded):
        result = accuracy.play(path, seed, args)
    train, test = (rows[:, :-1] for rows in accuracy.split(path, seed))
    if texts:
        formula = judge.parse(texts[0], [f"x{j}" for j in range(train.shape[1])])
        result |= {"formula": str(formula.n(3)), "pole": has_pole(formula, train)}
    return result | {"test rows": len(test)}


def warm_up():
    values = np.random.default_rng(0).uniform(1, 2, (100, 3))
    contestants.lawfit(values[:, :2], values[:, 2], 1, 0)


def main(args):
    names = list(dict.fromkeys(["lawfit", "linear", *args.peers]))
    splits = list(product(sorted(args.folder.glob("*.csv")), args.seeds))
    results = {name: [] for name in names}
    with ProcessPoolExecutor(args.jobs, initializer=warm_up) as pool:
        pending = [
            {name: pool.submit(play, name, *split, args.seconds) for name in names}
            for split in splits
        ]
        for runs in pending:
            for name, run in runs.items():
                results[name].append(run.result())
            own = results["lawfit"][-1]
            scores = "  ".join(f"{name} {results[name][-1]['r2']:6.3f}" for name in names)
            pole = "POLE " * own["pole"]
            print(f"{own['set'][:16]:17}{own['seed']}  {scores}  {own['size']:3}  {pole}", end="")
            print(own["formula"], flush=True)

    for name, runs in results.items():
        r2, sizes = ([run[key] for run in runs] for key in ("r2", "size"))
        print(f"{name}: mean R2 {np.mean(r2):.3f}, median {np.median(r2):.3f}, ", end="")
        print(f"median size {np.median(sizes):g}, longest {max(r['seconds'] for r in runs):.1f} s")
    gaps = [
        own["r2"] - line["r2"]
        for own, line in zip(results["lawfit"], results["linear"], strict=True)
        if own["test rows"] >= MANY_TEST_ROWS
    ]
    behind = sum(gap < -SHORTFALL for gap in gaps)
    print(f"against a line: worst {min(gaps, default=0):+.3f}, {behind}/{len(gaps)} too far behind")
    print(f"picks with a pole: {sum(own['pole'] for own in results['lawfit'])}/{len(splits)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peers", nargs="*", default=["operon_long", "forest"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time, at most one a core")
    main(parser.parse_args())
