"""Run the R and spreadsheet exports in the real programs, and compare them with `evaluate`.

python benchmarks/exports.py      # needs Rscript and soffice
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import openpyxl

from lawfit.formula import OPERATORS, call, evaluate, export, join, name, parse

AWKWARD = ["T", "c", "E", "function", "pi", "NA", "exp", "T (°C)", '=1+"a")', "a\nb", "温度", "A1"]
ROW = {"x": 1.7, "y": -2.25, "z": 0.3} | {name: 1 + i / 7 for i, name in enumerate(AWKWARD)}
TEXTS = [
    "-x^2 + 1/2*x^(2/3) - 2^-x*pi",
    "exp(-(y - z)^2/2) - -x^z^2 + 1.2345678901234567e-7*(-x)^3",
    "relu(y - z)^2 + logistic(-y^2) + logistic(1000*y) + x*-z^2",
]
FORMULAS = [
    *(call(op.name, *[name("x"), name("z")][-op.arity :]) for op in OPERATORS.values()),
    *map(parse, TEXTS),
    join("add", (name(column) ** (i + 1) * parse("exp(pi)") for i, column in enumerate(AWKWARD))),
]


def in_r(folder):
    arguments = ", ".join(map(repr, ROW.values()))
    show = f'cat(sprintf("%.17g\\n", predict_formula({arguments})))\n'
    (folder / "all.R").write_text("".join(export(f, "r", list(ROW)) + show for f in FORMULAS))
    return subprocess.check_output(["Rscript", folder / "all.R"], text=True).split()


def in_a_spreadsheet(folder):
    book = openpyxl.Workbook()
    book.active.append(["inputs"])
    book.active.append(list(ROW.values()))
    for formula in FORMULAS:
        book.active.append([export(formula, "spreadsheet", list(ROW))])
    book.save(folder / "all.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "csv", "all.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return [row[0] for row in csv.reader((folder / "all.csv").read_text().splitlines())][2:]


def main():
    expected, failed = np.array([evaluate(formula, ROW) for formula in FORMULAS]), False
    with tempfile.TemporaryDirectory() as folder:
        for label, run in (("R", in_r), ("LibreOffice", in_a_spreadsheet)):
            worst = np.abs(np.array(run(Path(folder)), float) / expected - 1).max()
            print(f"{label:12}{len(FORMULAS)} formulas, worst relative error {worst:.1e}")
            failed |= not worst < 1e-13
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
