import numpy as np
import pytest
from pytest import approx
from scipy import stats

import lawfit
from lawfit.fitting.report import with_error

X = np.linspace(1, 10, 12)
NOISE = np.random.default_rng(0).normal(0, 0.3, 12)
LINE = {"x": X, "y": 2 * X + 1 + NOISE}
T = stats.t.ppf(0.975, 10)


@pytest.fixture(scope="module")
def line():
    return lawfit.fit("y = a*x + b", LINE)


def test_intervals_bands_and_criteria_match_the_textbook(line):
    peer, s = stats.linregress(X, LINE["y"]), np.sqrt(line.mse * 12 / 10)
    assert line.intervals()["a"] == approx(peer.slope + T * peer.stderr * np.array([-1, 1]))
    leverage = 1 / 12 + (X - X.mean()) ** 2 / (12 * X.var())
    for kind, extra in ("confidence", 0), ("prediction", 1):
        low, high = line.band(LINE, kind=kind)
        assert (high - low) / 2 == approx(T * s * np.sqrt(extra + leverage))
    deviance = -2 * stats.norm.logpdf(line.residuals, scale=line.rmse).sum()
    assert (line.aicc, line.bic) == approx((deviance + 6 + 24 / 8, deviance + 3 * np.log(12)))


def test_intervals_cover():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        y = 5 * np.exp(-0.3 * X) + rng.normal(0, 0.1, 12)
        fit = lawfit.fit("y = a*exp(-k*x)", {"x": X, "y": y}, start={"a": 5, "k": 0.3})
        low, high = fit.intervals()["k"]
        covered += low < 0.3 < high
    assert 0.93 <= covered / 400 <= 0.97


def test_a_derived_quantity_uses_the_covariance(line):
    root = line.derive("-b/a")
    direct = lawfit.fit("y = a*(x - r)", LINE)
    assert (root.value, root.error) == approx((direct.values["r"], direct.errors["r"]), rel=1e-5)
    assert (root.low, root.high) == approx(direct.intervals()["r"], rel=1e-5)
    with pytest.raises(lawfit.InputError, match="x is not a parameter"):
        line.derive("a*x")


def test_reading_a_line_backwards(line):
    found, a, s = line.invert(9.0, readings=3), line.values["a"], np.sqrt(line.mse * 12 / 10)
    assert line.predict({"x": [found.value]}) == approx([9], rel=1e-14)
    spread = 1 / 3 + 1 / 12 + (found.value - X.mean()) ** 2 / (12 * X.var())
    assert found.error == approx(s / a * np.sqrt(spread))
    single = line.invert(9.0)
    low, high = line.band({"x": [single.low, single.high]}, kind="prediction")
    assert (high[0], low[1]) == approx((9, 9))
    with pytest.warns(UserWarning, match="Extrapolating"):
        assert line.invert(100).value == approx((100 - line.values["b"]) / a)


def test_reading_curves_backwards():
    bowl = lawfit.fit("y = poly(x, 2)", {"x": X, "y": (X - 5) ** 2})
    with pytest.raises(lawfit.InputError, match="more than once: at x = 3, 7"):
        bowl.invert(4)
    assert bowl.invert(4, within=(5, 10)).value == approx(7)
    with pytest.raises(lawfit.InputError, match="does not reach -1"):
        bowl.invert(-1)
    plateau = lawfit.fit("y = a*(1 - exp(-k*x))", {"x": X, "y": 9 * (1 - np.exp(-X / 2)) + NOISE})
    assert plateau.invert(8.7).high == np.inf


def test_several_inputs():
    u, v = np.random.default_rng(0).uniform(size=(2, 500))
    fit = lawfit.fit("y = a*u + b*v", {"u": u, "v": v, "y": u + 3 * v})
    assert fit.importance() == approx({"v": 0.9, "u": 0.1}, abs=0.02)
    assert fit.invert(2, given={"v": 0.5}).value == approx(0.5)
    with pytest.raises(lawfit.InputError, match="given="):
        fit.invert(2)


@pytest.mark.filterwarnings("error")
def test_predict_warns_only_outside_the_range(line):
    line.predict(LINE)
    line.predict({"x": [99]}, warn=False)
    with pytest.warns(UserWarning, match="x is outside the fitted range, 1 to 10, on 2 rows of 3"):
        line.predict({"x": [0, 5, 11]})
    assert lawfit.fit("y = c", LINE).predict(LINE) == approx([LINE["y"].mean()] * 12)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (1.23456, 0.0123, ("1.235", "0.012")),
        (25792.2, 2273.05, ("25800", "2300")),
        (0.5, 0.0996, ("0.50", "0.10")),
        (-1e-9, 0.0057, ("0.0000", "0.0057")),
        (6.6261e-34, 1.2e-37, ("6.6261e-34", "0.0012e-34")),
        (3.0, np.inf, ("3", "inf")),
        (2.0000000000000004, 3e-16, ("2", "3e-16")),
    ],
)
def test_digits_match_the_error(value, error, text):
    assert with_error(value, error) == text


def test_names_stay_text_in_reports():
    column = "\x1b[2J<b>$x"
    fit = lawfit.fit(f"y = a*`{column}`", {column: X, "y": X})
    assert "\x1b" not in str(fit)
    equation, _, *details = fit._repr_markdown_().splitlines()
    assert equation.startswith("$$y = ")
    assert "<" not in equation
    assert all(line.startswith("    ") for line in details)


def test_compare_charges_for_parameters_and_admits_a_tie():
    forms = ["y = a*exp(x) + b", "y = poly(x, 2)", "y = a*x + b"]
    ranked = lawfit.compare(forms, LINE)
    assert [str(fit.form) for fit in ranked] == ["a*x + b", "c0 + c1*x + c2*x^2", "a*exp(x) + b"]
    assert ranked[1].mse < ranked[0].mse < ranked[0].validation_mse
    assert ranked.rivals == [ranked[1]]
    assert "cannot tell form 1 from form 2" in str(ranked)
    assert "favour form 1" in str(lawfit.compare(forms[::2], LINE))


def test_cross_validation_of_ten_rows_is_leave_one_out():
    x, y = X[:10], LINE["y"][:10]
    (fit,) = lawfit.compare(["y = a*x + b"], {"x": x, "y": y})
    leverage = 1 / 10 + (x - x.mean()) ** 2 / (10 * x.var())
    assert fit.validation_mse == approx(np.mean((fit.residuals / (1 - leverage)) ** 2))


def test_compare_is_fair():
    exact = {"x": X, "z": [np.nan, *NOISE[1:]], "y": X / 3 + 0.1}
    ranked = lawfit.compare(["y = poly(x, 4)", "y = a*x + b + c*z", "y = a*x + b"], exact)
    assert [(len(fit.values), fit.rows) for fit in ranked] == [(2, 11), (3, 11), (5, 11)]
    with pytest.raises(lawfit.InputError, match="same left side"):
        lawfit.compare(["y = a*x", "log(y) = a*x"], LINE)
    with pytest.raises(lawfit.InputError, match="list of formulas"):
        lawfit.compare("y = a*x", LINE)


def test_bare_numbers_are_asked_for_a_name(line):
    with pytest.raises(lawfit.InputError, match=r"as in \{'x': values\}"):
        line.predict([1, 2, 3])


def test_a_long_prediction_counts_the_rows_not_to_trust():
    fit = lawfit.fit("y = a*sqrt(x)", {"x": X, "y": 2 * np.sqrt(X) + NOISE})
    x = np.full(1_200_000, 4.0)
    x[[5, 700_000, -1]] = np.nan, -1, 99
    with pytest.warns(UserWarning) as caught:
        predicted = fit.predict({"x": x})
    undefined, outside = (str(warning.message) for warning in caught)
    assert "NaN or infinite on 2 rows" in undefined and "on 2 rows of 1,200,000" in outside
    np.testing.assert_array_equal(predicted, fit.predict({"x": x}, warn=False))
    assert predicted[-1] == approx(fit.values["a"] * 99**0.5)
