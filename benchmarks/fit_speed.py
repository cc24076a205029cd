"""Time lawfit.fit, error bars included, beside the tools that people use for the same job.

python benchmarks/fit_speed.py        # needs statsmodels, lmfit and pandas
"""

import argparse
import time

import lmfit
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy.optimize import curve_fit

import lawfit

rng = np.random.default_rng(0)


def decay(x, a, k, c):
    return a * np.exp(-k * x) + c


def peak(x, a, m, w, c):
    return a * np.exp(-(((x - m) / w) ** 2)) + c


CURVES = {
    "decay": (decay, "y = a*exp(-k*x) + c", (3, 0.7, 1), {"a": 1, "k": 1, "c": 0}),
    "peak": (peak, "y = a*exp(-((x-m)/w)^2) + c", (3, 2, 0.7, 1), dict(a=2, m=2.3, w=1, c=0.5)),
}


def matrix(rows, width, order):
    X = np.asarray(rng.normal(size=(rows, width)), order=order)
    y = X @ np.arange(1.0, width + 1) + rng.normal(size=rows)
    data = {f"x{i}": X[:, i] for i in range(width)} | {"y": y}
    formula = "y = " + " + ".join(f"b{i}*x{i}" for i in range(width))
    return formula, data, None, lambda: np.linalg.lstsq(X, y)[0]


def frame(rows, formula, theirs):
    data = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["x", "z", "y"])

    def statsmodels():
        result = smf.ols(theirs, data).fit()
        return result.params, result.bse

    return formula, data, None, lambda: statsmodels()[0]


def curve(rows, name, peer):
    function, formula, truth, start = CURVES[name]
    x = np.linspace(0, 5, rows)
    y = function(x, *truth) + rng.normal(0, 0.05, rows)
    model = lmfit.Model(function)
    peers = {
        "curve_fit": lambda: curve_fit(function, x, y, list(start.values()))[0],
        "lmfit": lambda: list(model.fit(y, x=x, **start).best_values.values()),
    }
    return formula, {"x": x, "y": y}, start, peers[peer]


CASES = [
    ("linear, 10^6 x 20 by rows", "lstsq", matrix, (10**6, 20, "C")),
    ("linear, 10^6 x 20 by columns", "lstsq", matrix, (10**6, 20, "F")),
    ("line, 100 rows", "statsmodels", frame, (100, "y = a + b*x", "y ~ x")),
    ("plane, 100 rows", "statsmodels", frame, (100, "y = a + b*x + c*z", "y ~ x + z")),
    *((f"{name}, 10^6 rows", "curve_fit", curve, (10**6, name, "curve_fit")) for name in CURVES),
    *((f"{name}, 100 rows", "lmfit", curve, (100, name, "lmfit")) for name in CURVES),
]


def race(clock, formula, data, start, peer):
    """The median seconds of lawfit and the peer, run in turn, once they are seen to agree."""

    def ours():
        fit = lawfit.fit(formula, data, start=start)
        return fit.values, fit.errors

    values = ours()[0]
    np.testing.assert_allclose([values[name] for name in start or values], peer(), rtol=1e-4)
    times = []
    for _ in range(200 if len(data["y"]) < 10**4 else 3):
        for contestant in (ours, peer):
            began = clock()
            contestant()
            times.append(clock() - began)
    return np.median(np.reshape(times, (-1, 2)), axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    clock = time.process_time if parser.parse_args().cpu else time.perf_counter
    print(f"{'':30}{'lawfit, ms':>11}{'peer, ms':>11}{'ratio':>7}  peer")
    for title, peer, make, arguments in CASES:
        ours, theirs = 1e3 * race(clock, *make(*arguments))
        print(f"{title:30}{ours:11.2f}{theirs:11.2f}{theirs / ours:7.1f}  {peer}")


if __name__ == "__main__":
    main()
