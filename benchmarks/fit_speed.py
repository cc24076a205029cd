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
    "peak": (
        peak,
        "y = a*exp(-((x-m)/w)^2) + c",
        (3, 2, 0.7, 1),
        {"a": 2, "m": 2.3, "w": 1, "c": 0.5},
    ),
}


def fitting(formula, data, start, peer):
    """Both contestants, once they are seen to agree."""

    def ours():
        fit = lawfit.fit(formula, data, start=start)
        return fit.values, fit.errors

    values = ours()[0]
    np.testing.assert_allclose([values[name] for name in start or values], peer(), rtol=1e-4)
    return ours, peer


def matrix(rows, width, order):
    X = np.asarray(rng.normal(size=(rows, width)), order=order)
    y = X @ np.arange(1.0, width + 1) + rng.normal(size=rows)
    data = {f"x{i}": X[:, i] for i in range(width)} | {"y": y}
    formula = "y = " + " + ".join(f"b{i}*x{i}" for i in range(width))
    return fitting(formula, data, None, lambda: np.linalg.lstsq(X, y)[0])


def frame(rows, formula, theirs):
    data = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["x", "z", "y"])

    def statsmodels():
        result = smf.ols(theirs, data).fit()
        return result.params, result.bse

    return fitting(formula, data, None, lambda: statsmodels()[0])


def curve(rows, name, peer):
    function, formula, truth, start = CURVES[name]
    x = np.linspace(0, 5, rows)
    y = function(x, *truth) + rng.normal(0, 0.05, rows)
    model = lmfit.Model(function)
    peers = {
        "curve_fit": lambda: curve_fit(function, x, y, list(start.values()))[0],
        "lmfit": lambda: list(model.fit(y, x=x, **start).best_values.values()),
    }
    return fitting(formula, {"x": x, "y": y}, start, peers[peer])


def prediction(formula, function):
    x, z = rng.uniform(1, 2, (2, 10**7))
    data = {"x": x, "z": z}
    ends = {"x": np.append(x[:99], [1, 2]), "z": np.append(z[:99], [1, 2])}
    fit = lawfit.fit(f"y = {formula}", ends | {"y": function(**ends)})
    return lambda: fit.predict(data), lambda: function(x, z)


CASES = [
    ("linear, 10^6 x 20 by rows", "lstsq", matrix, (10**6, 20, "C")),
    ("linear, 10^6 x 20 by columns", "lstsq", matrix, (10**6, 20, "F")),
    ("line, 100 rows", "statsmodels", frame, (100, "y = a + b*x", "y ~ x")),
    ("plane, 100 rows", "statsmodels", frame, (100, "y = a + b*x + c*z", "y ~ x + z")),
    *((f"{name}, 10^6 rows", "curve_fit", curve, (10**6, name, "curve_fit")) for name in CURVES),
    *((f"{name}, 100 rows", "lmfit", curve, (100, name, "lmfit")) for name in CURVES),
    ("predict a line, 10^7 rows", "NumPy", prediction, ("a*x + b", lambda x, z: 2 * x + 1)),
    (
        "predict a decay, 10^7 rows",
        "NumPy",
        prediction,
        ("a*z*exp(-k*x)", lambda x, z: 2 * z * np.exp(-0.3 * x)),
    ),
]


def race(clock, ours, peer):
    """The median seconds of each, run in turn for about two seconds."""
    times = []
    while len(times) < 6 or sum(times) < 2:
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
