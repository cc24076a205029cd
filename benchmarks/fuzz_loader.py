"""Damage saved models at random. Loading and using one may raise InputError, and nothing else.

nice -n 19 python benchmarks/fuzz_loader.py --seconds 600
"""

import argparse
import contextlib
import copy
import json
import random
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import lawfit

MODELS = Path(__file__).parents[1] / "tests" / "fitting" / "models"
ODD = [
    *(None, True, 0, -1, 2, 10**400, 2**63 - 1, 0.5, -0.0, 1e308, -1e308, 5e-324),
    *(float("nan"), float("inf"), [], [[]], [1], [[1e308] * 3] * 3, ["a", "a"], {}, {"": ""}),
    *("", "a", "x", "t", "pi", "1/0", "`", "``", "\0", "\ud800", "\x1b[2J", "(" * 500, "$\\"),
    *("poly(x, 9)", "__import__('os')", "days since 99999-13-45", "days since NaT", "robust"),
]


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def damage(content, rng):
    if rng.random() < 0.3:
        start = rng.randrange(len(content))
        filler = rng.choice([b"", rng.randbytes(2), b"9", b"-", b"e9", b"[" * 5000, content[:50]])
        return content[:start] + filler + content[start + rng.choice([0, 1, 9, len(content)]) :]
    document = json.loads(content)
    for _ in range(rng.choice([1, 1, 2, 4])):
        (node, key), (other, other_key) = rng.choices(list(places(document)), k=2)
        kind = rng.random()
        if kind < 0.1:
            del node[key]
        elif kind < 0.2 and isinstance(node, dict):
            node[rng.choice([odd for odd in ODD if isinstance(odd, str)])] = node.pop(key)
        else:
            node[key] = copy.deepcopy(other[other_key] if kind < 0.4 else rng.choice(ODD))
    return json.dumps(document).encode()


def use(fit):
    rows = {name: [low, high] for name, (low, high) in fit.ranges.items()} or {"_": [0]}
    for action in (
        lambda: (str(fit).encode(), fit._repr_markdown_().encode(), fit.covariance),
        lambda: (fit.predict(rows), fit.band(rows, kind="prediction"), fit.intervals()),
        lambda: fit.derive(next(iter(fit.values), "1")),
        lambda: [fit.export(to).encode() for to in ("python", "latex", "c")],
        lambda: lawfit.Fit.from_dict(json.loads(json.dumps(fit.to_dict(), allow_nan=False))),
    ):
        with contextlib.suppress(lawfit.InputError):
            action()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    originals = [path.read_bytes() for path in sorted(MODELS.glob("*.json"))]
    rng, counts, end = random.Random(args.seed), Counter(), time.monotonic() + args.seconds
    faults = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        while time.monotonic() < end:
            path.write_bytes(damage(rng.choice(originals), rng))
            try:
                use(lawfit.load(path))
                counts["loaded"] += 1
            except lawfit.InputError:
                counts["refused"] += 1
            except Exception as error:
                counts["faults"] += 1
                faults[str(traceback.extract_tb(error.__traceback__)[-1])] = error
    for error in faults.values():
        traceback.print_exception(error, limit=-3)
    print(", ".join(f"{counts[key]:,} {key}" for key in ("loaded", "refused", "faults")))
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
