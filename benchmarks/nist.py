"""Digits that agree with NIST's certified regressions (StRD), beside NumPy and SciPy.

python benchmarks/nist.py FOLDER     # which holds linear/*.dat and nonlinear/*.dat
"""

import argparse
import re
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.optimize import curve_fit

import lawfit
from lawfit.formula import derivative, evaluate, parse_equation

NUMBER = r"[-+]?[\d.]+(?:E[-+]?\d+)?"


def digits(found, certified):
    """The fewest matching significant digits; absolute where the certified value is 0."""
    found, certified = np.asarray(found, float), np.asarray(certified, float)
    error = np.abs(found - certified) / np.where(certified == 0, 1, np.abs(certified))
    return float(np.clip(-np.log10(np.nan_to_num(error, nan=1).max() + 1e-15), 0, 15))


def columns(text):
    lines = text[text.rindex("Data:") + 5 :].strip().splitlines()
    return dict(zip(lines[0].split(), np.loadtxt(lines[1:], ndmin=2).T, strict=True))


def linear(path):
    text = path.read_text()
    data = columns(text)
    certified = re.findall(rf"^\s+B(\d+)\s+({NUMBER})\s+({NUMBER})\s*$", text, re.M)
    term = "x^{}" if "x" in data else "x{}"
    names = [f"B{k}" for k, *_ in certified]
    terms = [f"B{k}*{term.format(k)}" if k != "0" else "B0" for k, *_ in certified]
    values, errors = np.array([row[1:] for row in certified], float).T
    fit = lawfit.fit("y = " + " + ".join(terms), data)
    design = np.array([evaluate(derivative(fit.form, name), data) for name in names]).T
    return (
        digits([fit.values[name] for name in names], values),
        digits([fit.errors[name] for name in names], errors),
        digits(np.linalg.lstsq(design, data["y"])[0], values),
    )


def nonlinear(path):
    text = path.read_text()
    data = columns(text)
    model = re.search(r"^\s+((?:log\[y\]|y)\s+=.*?)\+\s+e\s*$", text, re.M | re.S)[1]
    equation = " ".join(model.replace("[", "(").replace("]", ")").split())
    rows = re.findall(r"^\s+(b\d+) =(.*)$", text, re.M)
    names = [name for name, _ in rows]
    *starts, values, errors = np.array([numbers.split() for _, numbers in rows], float).T
    rss = float(re.search(rf"Residual Sum of Squares:\s+({NUMBER})", text)[1])
    left, right = parse_equation(equation)
    y = evaluate(left, data)

    def curve(_, *theta):
        return evaluate(right, data | dict(zip(names, theta, strict=True)))

    def ours(start):
        try:
            return lawfit.fit(equation, data, start=start)
        except lawfit.InputError:
            return None

    def theirs(start):
        try:
            return curve_fit(curve, None, y, start)[0]
        except (RuntimeError, ValueError):
            return np.full(len(names), np.nan)

    def reaches(found):
        # Lanczos1's certified residual is at the rounding of its own data.
        return bool(found <= rss * (1 + 1e-6) + 1e-26 * (y @ y))

    row = []
    for start in starts:
        fit = ours(dict(zip(names, start, strict=True)))
        row += [
            digits([fit.values[name] for name in names], values) if fit else 0,
            digits([fit.errors[name] for name in names], errors) if fit else 0,
            digits(theirs(start), values),
        ]
    began = time.process_time()
    fit = ours(None)
    seconds = time.process_time() - began
    peer = np.sum((y - curve(None, *theirs(np.ones(len(names))))) ** 2)
    return *row, reaches(fit.mse * fit.rows if fit else np.inf), reaches(peer), seconds


def table(measure, folder, headings):
    print(f"\n{folder.name:10}" + "".join(f"{heading:>11}" for heading in headings))
    results = {}
    for path in sorted(folder.glob("*.dat")):
        row = results[path.stem] = measure(path)
        cells = (str(cell) if isinstance(cell, bool) else f"{cell:.2f}" for cell in row)
        print(f"{path.stem:10}" + "".join(f"{cell:>11}" for cell in cells))
    return np.array(list(results.values()), float)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    warnings.filterwarnings("ignore", module="scipy|__main__")

    direct = table(linear, folder / "linear", ["values", "errors", "lstsq"])
    by_start = [f"{what} {start}" for start in "12" for what in ("values", "errors", "scipy")]
    rows = table(nonlinear, folder / "nonlinear", [*by_start, "no start", "scipy", "seconds"])
    print(f"\n{'':42}lawfit  peer    of")
    for title, ours, peer in [
        ("Linear, values to 10 digits", direct[:, 0] >= 10, direct[:, 2] >= 10),
        ("Nonlinear, values to 6 digits", rows[:, [0, 3]] >= 6, rows[:, [2, 5]] >= 6),
        ("Nonlinear, errors to 4 digits", rows[:, [1, 4]] >= 4, None),
        ("Nonlinear, certified residual, no start", rows[:, 6], rows[:, 7]),
    ]:
        print(
            f"{title:42}{ours.sum():6.0f}{'' if peer is None else int(peer.sum()):>6}{ours.size:6}"
        )


if __name__ == "__main__":
    main()
