"""Faults that users have reported against other tools."""

import numpy as np
import pytest
from pytest import approx

import lawfit
from lawfit.formula import evaluate, parse, parse_equation

pytestmark = pytest.mark.filterwarnings("ignore:Extrapolating")


def printed(fit, **columns):
    """What a reader gets by typing in the first line of the report."""
    return evaluate(parse_equation(str(fit).splitlines()[0])[1], columns)


def test_coefficients_belong_to_the_users_variable():
    x = np.arange(5)
    assert lawfit.fit("y = poly(x, 2)", {"x": x, "y": x**2}).values == {"c0": 0, "c1": 0, "c2": 1}


def test_far_from_the_origin():
    t = np.arange(2000, 2021)
    fit = lawfit.fit("y = poly(t, 3)", {"t": t, "y": (t - 2010) ** 3})
    assert fit.predict({"t": [2025]}) == approx([3375], rel=1e-12)
    assert list(fit.values.values()) == [-(2010**3), 3 * 2010**2, -3 * 2010, 1]


@pytest.mark.parametrize("form", ["poly(t, 2)", "s + v*t + a*t^2/2", "a + t*(b - c*t)"])
@pytest.mark.parametrize("noise", [0, 1e-3])
def test_where_raw_powers_cannot_hold_the_answer(form, noise, tmp_path):
    k = np.arange(51.0)
    y = k**2 + np.random.default_rng(0).normal(0, noise, 51)
    fit = lawfit.fit(f"y = {form}", {"t": 1.7e9 + k, "y": y})
    fit.save(tmp_path / "model.json")
    later, expected = {"t": [1.7e9 + 60]}, approx([3600], abs=1e-9 + 3 * noise)
    assert fit.predict(later) == expected
    assert lawfit.load(tmp_path / "model.json").predict(later) == expected
    assert evaluate(parse(str(fit.formula)), later) == expected
    assert printed(fit, **later) == expected
    assert not fit.undetermined
    near = lawfit.fit("y = poly(t, 2)", {"t": k, "y": y})
    assert np.ravel(fit.band(later)) == approx(np.ravel(near.band({"t": [60]})), rel=1e-12)


def test_a_repeated_constant_does_not_stop_the_shift():
    k = np.arange(51.0)
    fit = lawfit.fit("y = poly(t, 2) + poly(z, 1)", {"t": 1.7e9 + k, "z": np.sin(k), "y": k**2})
    assert fit.predict({"t": [1.7e9 + 60], "z": [0]}) == approx([3600])
    assert fit.undetermined == ("c0", "c3")


def test_integer_overflow():
    x = np.arange(1, 7, dtype=np.int64) * 10**5
    fit = lawfit.fit("y = a*x^4", {"x": x, "y": x.astype(float) ** 4})
    assert fit.values["a"] == approx(1, rel=1e-14)


def test_narrow_floats():
    x = np.arange(1, 21, dtype=np.float32)
    fit = lawfit.fit("y = a*exp(-k*x)", {"x": x, "y": 3 * np.exp(-np.float32(0.2) * x)})
    assert fit.values == approx({"a": 3, "k": 0.2}, rel=1e-6)


def test_errors_of_a_line():
    fit = lawfit.fit("y = a*x + b", {"x": [0, 1, 2, 3], "y": [1, 3, 2, 5]})
    assert (fit.values["a"], fit.errors["a"]) == approx((1.1, 0.519615), rel=1e-6)


def test_errors_at_a_zero_estimate():
    x = np.linspace(-1, 1, 5)
    fit = lawfit.fit("y = a + b*x^2", {"x": x, "y": x**2 + 0.01 * x**3})
    assert fit.values == approx({"a": 0, "b": 1}, abs=1e-15)
    assert fit.errors == approx({"a": 0.005735, "b": 0.008797}, abs=1e-6)


def test_sigma_is_an_absolute_standard_deviation():
    fit = lawfit.fit("y = a", {"y": [0, 10], "dy": [1, 2]}, sigma="dy")
    assert (fit.values["a"], fit.errors["a"]) == approx((2, 0.894427), rel=1e-6)
    assert fit.reduced_chi2 == approx(20)
    assert fit.mse == approx(34)


def test_parameters_that_the_data_cannot_separate():
    x = np.arange(1.0, 11)
    d = (x <= 5) * 1.0
    data = {"x": x, "d": d, "e": 1 - d, "y": [1, 2, 1, 4, 6, 1, 7, 8, 1, 10]}
    fit = lawfit.fit("y = c + a*x + p*d + q*e", data)
    assert fit.predict(data) == approx(-4.2 + 1.2 * x + 3.4 * d)
    assert fit.undetermined == ("c", "p", "q")
    assert [name for name, error in fit.errors.items() if np.isfinite(error)] == ["a"]
    assert "cannot determine c, p, q" in str(fit)
    shortest = np.linalg.pinv(np.column_stack([x**0, x, d, 1 - d])) @ data["y"]
    assert list(fit.values.values()) == approx(shortest)

    plain = lawfit.fit("y = c + a*x + p*d", data)
    assert fit.derive("p - q").error == approx(plain.errors["p"])
    assert fit.derive("p + q").error == np.inf
    assert np.ravel(fit.band(data)) == approx(np.ravel(plain.band(data)))


@pytest.mark.parametrize("typo", ["Yeers", "years", "Year"])
@pytest.mark.parametrize("form", ["a*{} + b", "a*exp(k*{})", "a*{} + b*Age + c"])
def test_a_mistyped_column(form, typo):
    years = np.arange(8.0)
    data = {"Years": years, "Age": years**2, "Salary": 30 + 9 * years}
    with pytest.raises(lawfit.InputError, match=f"no column {typo}.*Did you mean Years"):
        lawfit.fit("Salary = " + form.format(typo), data)


def test_a_parameter_that_the_data_determine_may_resemble_a_column():
    data = {"x": [1, 2, 3], "rates": [0, 1, 0], "y": [2, 4, 6]}
    assert lawfit.fit("y = rate*x", data).values == {"rate": 2}


def test_tiny_and_huge_values():
    f = np.arange(1, 10) * 1e14
    fit = lawfit.fit("y = h*f", {"f": f, "y": 6.62607015e-34 * f})
    assert fit.values["h"] == approx(6.62607015e-34, rel=1e-14, abs=0)
    assert fit.equation() == "y = 6.62607015e-34*f"


def test_the_text_is_the_model():
    data = {"x": np.arange(1.0, 9), "y": 1.23456789e-7 * np.arange(1, 9)}
    fit = lawfit.fit("y = a*x", data)
    exported = {}
    exec(fit.export("python"), exported)
    for other in exported["predict"](data["x"]), evaluate(parse(fit.to_dict()["formula"]), data):
        assert np.array_equal(other, fit.predict(data))
    assert printed(fit, x=data["x"]) == approx(data["y"], rel=1e-12, abs=0)


def test_no_hidden_guards():
    fit = lawfit.fit("y = a*sqrt(x)", {"x": [1, 4, 9], "y": [1, 2, 3]})
    with pytest.warns(UserWarning, match="NaN or infinite on 2 rows of 3"):
        predicted = fit.predict({"x": [-1, 4, -2]})
    assert predicted == approx([np.nan, 2, np.nan], nan_ok=True)


def test_names_and_column_order():
    names = ["E", "I", "N", "S", "lambda", "T (°C)", "pi"]
    X = np.random.default_rng(0).normal(size=(20, 7))
    data = dict(zip(names, X.T, strict=True)) | {"U [V]": X @ np.arange(1, 8)}
    terms = " + ".join(f"b{i}*`{name}`" for i, name in enumerate(names))
    fit = lawfit.Fit.from_dict(lawfit.fit(f"`U [V]` = {terms}", data).to_dict())
    assert fit.inputs == tuple(names)
    assert fit.units == {"U [V]": "V", "T (°C)": "°C"}
    assert fit.predict(dict(reversed(data.items()))) == approx(data["U [V]"])
    assert "`T (°C)`" in str(fit)
