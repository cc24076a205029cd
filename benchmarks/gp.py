"""Genetic programming beside gplearn's: population 1,000, 20 generations, 1,000 rows, one thread.

python benchmarks/gp.py    (needs gplearn, which takes over a minute)

Both use + - * /, sin, cos, log and sqrt, and otherwise their defaults. lawfit's time is that of
the whole of `find`. Times are CPU seconds.
"""

import argparse
import time

import numpy as np
from gplearn.genetic import SymbolicRegressor
from threadpoolctl import threadpool_limits

import lawfit
from lawfit.formula import evaluate

ROWS, POPULATION, GENERATIONS = 1000, 1000, 20
PROBLEMS = {  # formula, columns, and their range
    "Friedman 1": ("10*sin(pi*x0*x1) + 20*(x2 - 0.5)^2 + 10*x3 + 5*x4", 5, (0, 1)),
    "Pagie 1": ("1/(1 + x0^-4) + 1/(1 + x1^-4)", 2, (-5, 5)),
    "Keijzer 12": ("x0^4 - x0^3 + x1^2/2 - x1", 2, (-3, 3)),
    "Kotanchek": ("exp(-(x0 - 1)^2)/(1.2 + (x1 - 2.5)^2)", 2, (0.3, 4)),
    "Two waves": ("sqrt(x0^2 + x1^2 - 2*x0*x1*cos(x2 - x3))", 4, (1, 5)),
}


def columns(X):
    return {f"x{j}": column for j, column in enumerate(X.T)}


def ours(X, y, seed, **settings):
    method = lawfit.GP(population=POPULATION, generations=GENERATIONS, **settings)
    data = columns(X) | {"y": y}
    best = lawfit.find("y", data, method=method, n_jobs=1, random_state=seed).best
    return lambda X: best.predict(columns(X), warn=False)


def unscaled(X, y, seed):
    return ours(X, y, seed, linear_scaling=False)


def theirs(X, y, seed):
    functions = ["add", "sub", "mul", "div", "sin", "cos", "log", "sqrt"]
    model = SymbolicRegressor(
        population_size=POPULATION, generations=GENERATIONS, function_set=functions,
        random_state=seed,
    )  # fmt: skip
    return model.fit(X, y).predict


def play(contestant, problem, seed):
    text, count, (low, high) = PROBLEMS[problem]
    train, test = np.random.default_rng(seed).uniform(low, high, (2, ROWS, count))
    y, wanted = (evaluate(lawfit.parse(text), columns(X)) for X in (train, test))
    began = time.process_time()
    predict = contestant(train, y, seed)
    seconds = time.process_time() - began
    return seconds, 1 - np.mean((predict(test) - wanted) ** 2) / wanted.var()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    play(ours, "Pagie 1", seed)  # Loads the kernels.
    print(f"{'':12}{'gplearn':>16}{'lawfit':>24}{'without linear scaling':>24}")
    print(f"{'':12}{'s':>8}{'test R2':>8}" + f"{'s':>8}{'test R2':>8}{'faster':>8}" * 2)
    rows = []
    for problem in PROBLEMS:
        row = list(play(theirs, problem, seed))
        for contestant in (ours, unscaled):
            seconds, r2 = play(contestant, problem, seed)
            row += [seconds, r2, row[0] / seconds]
        rows.append(row)
        print(f"{problem:12}" + "".join(f"{value:8.3f}" for value in row), flush=True)
    print(f"{'median':12}" + "".join(f"{value:8.3f}" for value in np.median(rows, axis=0)))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
