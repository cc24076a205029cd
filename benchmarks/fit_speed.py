"""Time lawfit.fit, error bars included, beside the tools that people use for the same job.

python benchmarks/fit_speed.py [WORDS]        # needs statsmodels, lmfit and pandas

Predictions are of 10^7 rows.
"""

import argparse
import time
import warnings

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


PREDICTIONS = {
    "2*x": lambda x, z: 2 * x,
    "2*x + 1": lambda x, z: 2 * x + 1,
    "2*x + 3*z + 1": lambda x, z: 2 * x + 3 * z + 1,
    "2*x^2 + 3*x + 1": lambda x, z: 2 * x**2 + 3 * x + 1,
    "2*x/(3 + x)": lambda x, z: 2 * x / (3 + x),
    "2*x^0.5": lambda x, z: 2 * x**0.5,
    "2*x^1.7": lambda x, z: 2 * x**1.7,
    "2*z*exp(-0.3*x)": lambda x, z: 2 * z * np.exp(-0.3 * x),
    "2*(1 - exp(-0.3*x))": lambda x, z: 2 * (1 - np.exp(-0.3 * x)),
    "log(1 + exp(x))": lambda x, z: np.log(1 + np.exp(x)),
    "2*logistic(3*x)": lambda x, z: 2 / (1 + np.exp(-3 * x)),
    "2.7*x*z/(1.9 + x^2) + 0.8*z": lambda x, z: 2.7 * x * z / (1.9 + x**2) + 0.8 * z,
    "sqrt(x/z)*sin(2*z)": lambda x, z: np.sqrt(x / z) * np.sin(2 * z),
}


def prediction(formula, low=0.01, high=5.0):
    """`low` and `high` are the fitted range: a narrower one makes `predict` count the rest."""
    function = PREDICTIONS[formula]
    x, z = rng.uniform(0.01, 5, (2, 10**7))
    ends = dict.fromkeys("xz", np.linspace(low, high, 10))
    fit = lawfit.fit(f"y = {formula}", ends | {"y": function(**ends)})
    ours, peer = lambda: fit.predict({"x": x, "z": z}), lambda: function(x, z)
    np.testing.assert_allclose(ours()[::101], peer()[::101], 1e-12)
    return ours, peer


CASES = [
    ("linear, 10^6 x 20 by rows", "lstsq", matrix, (10**6, 20, "C")),
    ("linear, 10^6 x 20 by columns", "lstsq", matrix, (10**6, 20, "F")),
    ("line, 100 rows", "statsmodels", frame, (100, "y = a + b*x", "y ~ x")),
    ("plane, 100 rows", "statsmodels", frame, (100, "y = a + b*x + c*z", "y ~ x + z")),
    *((f"{name}, 10^6 rows", "curve_fit", curve, (10**6, name, "curve_fit")) for name in CURVES),
    *((f"{name}, 100 rows", "lmfit", curve, (100, name, "lmfit")) for name in CURVES),
    *((f"predict {formula}", "NumPy", prediction, (formula,)) for formula in PREDICTIONS),
    ("predict 2*x + 1, extrapolating", "NumPy", prediction, ("2*x + 1", 1, 4)),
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
    parser.add_argument("words", nargs="?", default="", help="only the jobs with these in the name")
    given = parser.parse_args()
    clock = time.process_time if given.cpu else time.perf_counter
    warnings.filterwarnings("ignore", "Extrapolating")
    print(f"{'':30}{'lawfit, ms':>11}{'peer, ms':>11}{'ratio':>7}  peer")
    for title, peer, make, arguments in (case for case in CASES if given.words in case[0]):
        ours, theirs = 1e3 * race(clock, *make(*arguments))
        print(f"{title:30}{ours:11.2f}{theirs:11.2f}{theirs / ours:7.2f}  {peer}")


if __name__ == "__main__":
    main()
