"""What each part of the default search is worth: how much slower exact laws come without it.

python benchmarks/ablation.py LAWS.csv... [--runs 1000] [--seconds 3] [--slower-than 0.3]

Every run leaves out each part with a chance of one in five, and the logarithm of its time is
regressed on what was left out. A miss counts as twice the limit. Laws that the whole search finds
at once say little, and are left out.
"""

import argparse
import csv
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import numpy as np

import lawfit
from lawfit.search.auto import breeding, edits, lenses, views

sys.path.insert(0, str(Path(__file__).parent / "referee"))
import referee


def parts():
    """For each name, a patch that takes the part away."""
    empty = {
        "recast": None,
        "pursued": ([], 0),
        "multiplied": ([], 0),
        "unanchored": [],
        "waved": ([], 0),
        "pruned": [],
        "rewritten": [],
    }
    patches = {
        name: mock.patch.object(breeding, name, lambda *_, result=result: result)
        for name, result in empty.items()
    }
    for edit in edits.EDITS:
        patches[edit.__name__] = mock.patch.dict(edits.EDITS, {edit: 0})
    for style in views.STYLES:
        patches[f"style {tuple(style)}"] = mock.patch.dict(views.STYLES, {style: 1e-9})
    for label, lens in list(lenses.LENSES.items())[1:]:
        unfit = lens._replace(domain=(0, 0))
        patches[f"lens {label}"] = mock.patch.dict(lenses.LENSES, {label: unfit})
    return patches


def seconds_to_solve(path, law, seed, limit):
    settings = argparse.Namespace(laws=path, seed=seed, rows=1000, decoys=0, noise=0.0)
    _, X, y, _ = referee.problem(law, settings)
    data = {f"x{j}": column for j, column in enumerate(X.T)} | {"y": y}
    found = lawfit.find("y", data, time_limit=limit, n_jobs=1, random_state=seed)
    return found.seconds if found.stopped == "exact" else 2 * limit


def main(args):
    laws = [(path, law) for path in args.tables for law in csv.DictReader(path.open())]
    quick = args.slower_than
    laws = [each for each in laws if seconds_to_solve(*each, 1, quick + 0.06) > quick]
    patches, rng = parts(), np.random.default_rng(0)
    without, times = rng.random((args.runs, len(patches))) < 0.2, []
    for run, absent in enumerate(without):
        with ExitStack() as stack:
            for patch in np.array(list(patches.values()))[absent]:
                stack.enter_context(patch)
            times.append(seconds_to_solve(*laws[run % len(laws)], run, args.seconds))
    report(list(patches), without, np.arange(args.runs) % len(laws), np.log(times))


def report(names, without, laws, logs):
    design = np.hstack([without, laws[:, None] == np.unique(laws)]).astype(float)
    effects = np.linalg.lstsq(design, logs)[0]
    variance = np.sum((logs - design @ effects) ** 2) / (len(logs) - design.shape[1])
    errors = np.sqrt(variance * np.diag(np.linalg.pinv(design.T @ design)))
    for effect, error, name in sorted(zip(effects, errors, names, strict=False), reverse=True):
        print(f"{np.expm1(effect):+6.1%} ± {error:.1%}  without {name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--slower-than", type=float, default=0.3)
    main(parser.parse_args())
