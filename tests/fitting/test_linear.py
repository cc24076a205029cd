import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

import lawfit

rng = np.random.default_rng(0)


def exact_solution(design, y):
    """The normal equations in rational arithmetic."""
    A = np.array([[Fraction(cell) for cell in row] for row in np.column_stack([design, y])])
    system = A[:, :-1].T @ A
    for i in range(len(system)):
        system[i] /= system[i, i]
        for j in set(range(len(system))) - {i}:
            system[j] -= system[j, i] * system[i]
    return system[:, -1].astype(float)


@pytest.mark.parametrize(("low", "degree"), [(0, 6), (30, 8), (2000, 4)])
def test_ill_conditioned_polynomials_keep_their_digits(low, degree):
    x = np.arange(low, low + 25)
    y = np.random.default_rng(1).normal(size=25) * 1e6 + (x - low) ** 3
    design = np.array([[int(value) ** k for k in range(degree + 1)] for value in x], dtype=object)
    fit = lawfit.fit(f"y = poly(x, {degree})", {"x": x, "y": y})
    assert list(fit.values.values()) == approx(exact_solution(design, y), rel=1e-11, abs=0)


@pytest.mark.parametrize("rows", [40, 120_000])
@pytest.mark.parametrize("overlap", [1, 1e-4])
def test_any_basis_with_weights_matches_the_textbook(rows, overlap):
    x, w = rng.uniform(0, 5, rows), rng.uniform(0.1, 4, rows)
    z = x + overlap * rng.normal(size=rows)
    y = 2 * np.cos(x) + x - z + np.exp(-x) + rng.normal(size=rows) / np.sqrt(w)
    fit = lawfit.fit(
        "y = a*cos(x) + b*x - c*z/2 + d + exp(-x)", {"x": x, "y": y, "z": z}, weights=w
    )
    design = np.column_stack([np.cos(x), x, -z / 2, x**0]) * np.sqrt(w)[:, None]
    theta, (rss,), *_ = np.linalg.lstsq(design, (y - np.exp(-x)) * np.sqrt(w))
    inverse = np.linalg.pinv(design)
    assert list(fit.values.values()) == approx(theta, rel=1e-7)
    assert fit.covariance == approx(inverse @ inverse.T * rss / (rows - 4), rel=1e-6)
    assert fit.mse == approx(np.mean(fit.residuals**2))
    assert fit.r2 == approx(1 - fit.mse / y.var())
    assert fit.reduced_chi2 is None


def test_two_inputs_far_from_the_origin_beside_a_wave():
    u, v = rng.uniform(0, 9, (2, 60))
    data = {"s": 1e8 + u, "t": v - 3e7}
    u, v = data["s"] - 1e8, data["t"] + 3e7
    data["y"] = u * v - v**2 + 2 * np.sin(data["s"])
    fit = lawfit.fit("y = poly(s, t, 2) + a*sin(s)", data)
    assert fit.predict(data) == approx(data["y"], abs=1e-10)
    assert fit.values["a"] == approx(2)


def test_a_missing_lower_power_is_not_smuggled_in():
    t = np.arange(2000.0, 2020)
    fit = lawfit.fit("y = a + b*t^2", {"t": t, "y": t})
    assert list(fit.values.values()) == approx(exact_solution(np.column_stack([t**0, t**2]), t))


def test_bounds_give_the_constrained_optimum():
    from scipy.optimize import lsq_linear

    for seed in range(15):
        X = np.random.default_rng(seed).normal(size=(12, 5)).cumsum(axis=1)
        limits = {"a": (0, None), "b": (-0.1, 0.1), "c": (None, 0.2), "d": (0, 0.5)}
        data = dict(zip("pqrsy", X.T, strict=True))
        fit = lawfit.fit("y = a*p + b*q + c*r + d*s", data, bounds=limits)
        best = lsq_linear(
            X[:, :4], X[:, 4], ([0, -0.1, -np.inf, 0], [np.inf, 0.1, 0.2, 0.5]), "bvls"
        )
        assert list(fit.values.values()) == approx(best.x, abs=1e-8)
    assert "at its bound" in str(fit)


def test_as_many_parameters_as_rows():
    fit = lawfit.fit("y = a*x + b", {"x": [0, 1], "y": [1, 3]})
    assert fit.values == {"a": 2, "b": 1}
    assert fit.errors == {"a": np.inf, "b": np.inf}
    assert "nothing is left" in str(fit)


def test_a_long_table_is_never_copied():
    x, z, y = rng.normal(size=(3, 1_000_000))
    tracemalloc.start()
    fit = lawfit.fit("y = poly(x, z, 3)", {"x": x, "y": y, "z": z})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.rows == len(y)
    assert peak < y.nbytes / 2
