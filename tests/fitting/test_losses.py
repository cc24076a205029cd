import numpy as np
import pytest
from pytest import approx

import lawfit


def test_relative_error_is_unbiased_and_sees_the_small_rows():
    x = np.geomspace(1, 1e4, 4000)
    y = 3 * x**1.5 * (1 + np.random.default_rng(0).normal(0, 0.2, len(x)))
    fit = lawfit.fit("y = a*x^b", {"x": x, "y": y}, loss="relative")
    assert abs(fit.values["a"] - 3) < 3 * fit.errors["a"] < 0.07
    low, high = fit.band({"x": x}, kind="prediction")
    assert np.mean((low < y) & (y < high)) == approx(0.95, abs=0.01)


def test_relative_error_on_tiny_values_far_from_the_origin():
    k = np.arange(50.0)
    y = 1e-30 * (100 + k**2) * (1 + np.random.default_rng(0).normal(0, 0.01, 50))
    far, near = (
        lawfit.fit("y = poly(t, 2)", {"t": t, "y": y}, loss="relative") for t in (1.7e9 + k, k)
    )
    assert far.residuals == approx(near.residuals, abs=1e-34)


@pytest.mark.parametrize("form", ["a + b*exp(-0.7*x)", "a + b*exp(-k*x)"])
@pytest.mark.parametrize("noise", [0, 0.02])
def test_wild_outliers_get_no_weight(form, noise):
    rng = np.random.default_rng(0)
    x = np.linspace(0, 6, 100)
    y = 1 + 4 * np.exp(-0.7 * x) + rng.normal(0, noise, 100)
    y[3::10] += rng.uniform(1, 1e4, 10)
    fit = lawfit.fit(f"y = {form}", {"x": x, "y": y}, loss="robust")
    assert fit.values["b"] == approx(4, abs=2 * noise + 1e-9)
    assert fit.errors["b"] < noise + 1e-9
    assert "no weight to 10 rows" in str(fit)
    assert fit.mse == approx(np.mean(fit.residuals**2))


def test_errors_in_x_give_the_deming_line():
    rng = np.random.default_rng(0)
    x, y = np.array([[1], [2]]) * np.linspace(0, 5, 40) + rng.normal(0, [[0.5], [0.25]], (2, 40))
    fit = lawfit.fit("y = a*x + b", {"x": x, "y": y}, sigma={"x": 0.5, "y": 0.25})
    _, vectors = np.linalg.eigh(np.cov(x / 0.5, y / 0.25))
    assert fit.values["a"] == approx(vectors[1, 1] / vectors[0, 1] / 2, rel=1e-6)
    assert fit.mse == approx(np.mean(fit.residuals**2))


def test_errors_in_x_match_a_fit_of_every_true_x():
    from scipy.optimize import least_squares

    rng = np.random.default_rng(0)
    true = np.linspace(0, 3, 25)
    x, y = true + rng.normal(0, 0.1, 25), 2 * np.exp(0.8 * true) + rng.normal(0, 0.2, 25)
    fit = lawfit.fit("y = a*exp(k*x)", {"x": x, "y": y}, sigma={"x": 0.1, "y": 0.2})
    full = least_squares(
        lambda p: np.append((p[0] * np.exp(p[1] * p[2:]) - y) / 0.2, (p[2:] - x) / 0.1),
        [2, 0.8, *x],
        ftol=1e-14,
    )
    errors = np.sqrt(np.linalg.inv(full.jac.T @ full.jac).diagonal())
    assert list(fit.values.values()) == approx(full.x[:2], rel=1e-5)
    assert list(fit.errors.values()) == approx(errors[:2], rel=1e-4)
    assert fit.reduced_chi2 == approx(2 * full.cost / 23, rel=1e-6)
