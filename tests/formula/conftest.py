import math
import random

import numpy as np
import pytest

from lawfit.formula import OPERATORS, call, name, number

NUMBERS = [0, 1, -1, 2, -2, 3, 4, 0.5, 1 / 3, math.pi, 1.7, -0.3125, 2.5e-3, 0.1 + 0.2]


def random_formula(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return name(rng.choice("xyz")) if rng.random() < 0.6 else number(rng.choice(NUMBERS))
    op = rng.choice([*OPERATORS, *["add", "sub", "mul", "mul", "div", "pow", "sqrt", "exp"] * 3])
    args = [random_formula(rng, depth - 1) for _ in range(OPERATORS[op].arity)]
    if op == "pow" and rng.random() < 0.8:
        args[1] = number(rng.choice([2, 3, -1, -2, 0.5, 1.5, -0.5, 1 / 3, 1.7]))
    return call(op, *args)


@pytest.fixture(scope="session")
def formulas():
    rng = random.Random(0)
    return [random_formula(rng, rng.randint(1, 5)) for _ in range(600)]


@pytest.fixture(scope="session")
def rows():
    """x is positive; y and z take both signs."""
    rng = np.random.default_rng(0)
    return {"x": rng.uniform(0.1, 3, 24), "y": rng.uniform(-3, 3, 24), "z": rng.uniform(-1, 1, 24)}


@pytest.fixture(scope="session")
def steady():
    """Gives a formula's values, and the rows where rounding inside it cannot change them much."""
    from lawfit.formula import fold

    def values(expr, rows):
        rng = np.random.default_rng(0)
        count = len(rows["x"])
        sound = np.ones(count, bool)

        def jitter(value):
            sound[:] &= np.isfinite(value).all(0) & (np.abs(value) < 1e100).all(0)
            return value * (1 + 1e-13 * rng.normal(size=(5, count)) * (np.arange(5) > 0)[:, None])

        with np.errstate(all="ignore"):
            tries = fold(
                expr,
                lambda node: np.broadcast_to(rows.get(node.leaf, node.leaf), (5, count)),
                lambda node, args: jitter(OPERATORS[node.op].value(*args)),
            )
            return tries[0], sound & (np.ptp(tries, axis=0) <= 1e-9 * np.abs(tries[0]))

    return values
