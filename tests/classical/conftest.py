import math

import numpy as np
import pytest

from lawfit.formula import evaluate, parse
from lawfit.search.method import Budget, Problem
from lawfit.search.pools import Cores


@pytest.fixture
def table():
    """table("a*b"): columns a, b and c, and the formula's values as y."""

    def make(law, rows=200, low=0.5, high=2.0, noise=0.0, names="abc"):
        rng = np.random.default_rng(0)
        columns = {name: rng.uniform(low, high, rows) for name in names}
        return columns | {"y": evaluate(parse(law), columns) + rng.normal(0, noise, rows)}

    return make


@pytest.fixture
def problem():
    def make(data, weights=None, **options):
        names = tuple(name for name in data if name != "y")
        weights = np.ones(len(data["y"])) if weights is None else weights
        return Problem(names, np.array([data[n] for n in names]), data["y"], weights, **options)

    return make


@pytest.fixture
def reports():
    def run(method, problem, evaluations=math.inf):
        return list(method.search(problem, Budget(math.inf, evaluations), Cores(problem)))

    return run
