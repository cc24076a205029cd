"""How often 95% intervals hold the truth, in simulated experiments.

python benchmarks/intervals.py
"""

import argparse

import numpy as np

import lawfit
from lawfit.formula import evaluate, parse

DECAY = ("a*exp(-k*x) + c", {"a": 5, "k": 0.6, "c": 1})
LINE = ("a*x + b", {"a": 2, "b": 1})
CASES = {
    "line, 6 rows": (*LINE, 6, {}),
    "cubic": ("poly(x, 3)", {"c0": 1, "c1": -2, "c2": 0.5, "c3": 0.1}, 25, {}),
    "decay": (*DECAY, 20, {}),
    "saturation, sigma": ("v*x/(k + x)", {"v": 6, "k": 2}, 12, {"sigma": 0.1}),
    "decay, relative": (*DECAY, 30, {"loss": "relative"}),
    "line, 10% outliers": (*LINE, 50, {"loss": "robust"}),
    "line, errors in x": (*LINE, 20, {"sigma": {"x": 0.3, "y": 0.1}}),
}


def experiment(form, truth, rows, options, rng):
    """Whether it covers: each parameter on average, the curve at 3, and a new reading there."""
    x = np.linspace(0.2, 8, rows)
    clean = evaluate(parse(form), truth | {"x": np.append(x, 3)})
    y = clean + rng.normal(0, 0.1, rows + 1) * (clean if options.get("loss") == "relative" else 1)
    if options.get("loss") == "robust":
        y[rng.choice(rows, rows // 10, replace=False)] += rng.uniform(5, 100, rows // 10)
    if isinstance(options.get("sigma"), dict):
        x += rng.normal(0, options["sigma"]["x"], rows)
    fit = lawfit.fit(f"y = {form}", {"x": x, "y": y[:-1]}, start=truth, **options)
    held = [low <= truth[name] <= high for name, (low, high) in fit.intervals().items()]
    (low,), (high,) = fit.band({"x": [3]})
    (least,), (most,) = fit.band({"x": [3]}, kind="prediction")
    return np.mean(held), low <= clean[-1] <= high, least <= y[-1] <= most


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs, rng = parser.parse_args().runs, np.random.default_rng(0)
    print(f"{f'{runs} runs':22}{'parameters':>12}{'curve':>12}{'new reading':>12}")
    for title, case in CASES.items():
        shares = np.mean([experiment(*case, rng) for _ in range(runs)], axis=0)
        print(f"{title:22}" + "".join(f"{share:12.1%}" for share in shares))


if __name__ == "__main__":
    main()
