import numpy as np
import pytest
from pytest import approx

import lawfit
from lawfit.fitting import descent, observe, polish
from lawfit.fitting.model import Model
from lawfit.fitting.trials import Trials
from lawfit.formula import evaluate, name, parse


def measured(form, truth, low, high, rows=120, noise=0.005):
    x = np.linspace(low, high, rows)
    y = evaluate(parse(form), truth | {"x": x})
    return {"x": x, "y": y + np.random.default_rng(0).normal(0, noise * y.std(), rows)}


LAWS = {
    "rate": ("a*exp(-x/tau) + c", {"a": 3e-9, "tau": 2e5, "c": 1e-10}, 0, 1e6),
    "power at zero": ("a*x^b", {"a": 5.67e-8, "b": 3.9}, 0, 900),
    "root at zero": ("sqrt(a*x) + b", {"a": 7, "b": 1}, 0, 9),
    "narrow peak": (
        "c + a*exp(-((x - m)/w)^2)",
        {"c": 1, "a": 9, "m": 4.7e14, "w": 2e12},
        4e14,
        6e14,
    ),
    "wave": ("a*sin(w*x + p)", {"a": 2, "w": 2400, "p": -1}, 0, 0.1),
    "two waves": ("a*cos(u*x) + b*cos(v*x)", {"a": 1, "u": 3, "b": 2, "v": 8}, 0, 30),
    "two rates": ("a*exp(-j*x) + b*exp(-k*x)", {"a": 1, "j": 0.2, "b": 3, "k": 2}, 0, 12),
    "steep step": ("a/(1 + exp(-k*(x - m)))", {"a": 5, "k": 2, "m": 1990}, 1950, 2020),
    "domain edge": ("a*log(x - m)", {"a": 2, "m": 299.5}, 300, 320),
    "kink": ("a*relu(x - m) + c", {"a": 2, "m": 13.02, "c": 1}, 10, 20),
    "base": ("a*r^x", {"a": 100, "r": 1.004}, 0, 700),
}


@pytest.mark.parametrize("law", LAWS)
def test_no_start_is_needed(law):
    form, truth, *_ = LAWS[law]
    fit = lawfit.fit(f"y = {form}", measured(*LAWS[law]))
    for parameter, value in truth.items():
        assert abs(fit.values[parameter] - value) < 4 * fit.errors[parameter] < abs(value) / 2


def test_matches_curve_fit_near_the_answer():
    from scipy.optimize import curve_fit

    data = measured("a*x/(k + x)", {"a": 8, "k": 2}, 0.1, 20, noise=0.1)
    sigma = np.linspace(0.1, 0.4, 120)
    fit = lawfit.fit("y = a*x/(k + x)", data, sigma=sigma, start={"a": 7, "k": 1})
    theta, covariance = curve_fit(
        lambda x, a, k: a * x / (k + x), *data.values(), [7, 1], sigma, True, ftol=1e-14
    )
    assert list(fit.values.values()) == approx(theta, rel=1e-6)
    assert fit.covariance == approx(covariance, rel=1e-4)


def test_a_start_chooses_among_twins_and_a_hopeless_one_is_survived():
    form, truth, *_ = LAWS["two rates"]
    swapped = {"a": 3, "j": 2, "b": 1, "k": 0.2}
    for start in {"j": 3, "k": 0.1}, {"a": 1, "b": 1, "j": 9e4, "k": 5e4}:
        fit = lawfit.fit(f"y = {form}", measured(form, truth, 0, 12, noise=0), start=start)
        assert fit.values == approx(swapped)


def test_a_long_table_with_a_narrow_peak():
    form, truth = "c + a/(1 + ((x - m)/w)^2)", {"c": 1, "a": 5, "m": 731, "w": 0.8}
    fit = lawfit.fit(f"y = {form}", measured(form, truth, 0, 1000, rows=100_000))
    assert fit.values == approx(truth, rel=1e-3)


def test_fixed_and_bounded_parameters():
    data = measured("a*exp(-k*x)", {"a": 3, "k": 0.5}, 0, 5)
    bounded = lawfit.fit("y = a*exp(-k*x)", data, bounds={"k": (0.6, None), "a": (0, 10)})
    held = lawfit.fit("y = a*exp(-k*x)", data, fixed={"k": 0.6})
    assert bounded.values == approx(held.values)
    assert (held.fixed, held.errors["k"], held.dof) == (("k",), 0, 119)
    assert "k is at its bound" in str(bounded)


def test_with_everything_fixed_the_guess_is_scored():
    fit = lawfit.fit("y = a*x^b", {"x": [1, 2], "y": [3, 10]}, fixed={"a": 2, "b": 2})
    assert (fit.mse, fit.errors, str(fit.formula)) == (2.5, {"a": 0, "b": 0}, "2*x^2")


def test_redundant_parameters_are_named_and_their_product_has_an_error():
    data = measured("a*exp(-k*x)", {"a": 3, "k": 0.5}, 0, 5)
    fit, plain = (lawfit.fit(f"y = a*exp(-{k}*x)", data) for k in ("j*k", "k"))
    assert fit.undetermined == ("j", "k")
    assert fit.errors["a"] == approx(plain.errors["a"], rel=1e-4)
    assert fit.derive("j*k").error == approx(plain.errors["k"], rel=1e-4)


def test_an_optimum_at_infinity_gets_no_trustworthy_looking_error():
    x = np.arange(1, 9)
    for y in 2 * x, x**1.1:
        fit = lawfit.fit("y = a*(1 - exp(-k*x))", {"x": x, "y": y}, bounds={"k": (0, None)})
        assert fit.errors["a"] > 10 * fit.values["a"]


@pytest.mark.parametrize("rate", [-0.5, 0.5])
def test_a_constant_beyond_float64_is_an_error(rate):
    t = np.arange(2000, 2021)
    with pytest.raises(lawfit.InputError, match="nearer origin"):
        lawfit.fit("y = a*exp(k*t)", {"t": t, "y": np.exp(rate * (t - 2000))})


def test_no_convergence_is_an_error(monkeypatch):
    data = measured("a*exp(-k*x)", {"a": 3, "k": 0.5}, 0, 5)
    with pytest.raises(lawfit.InputError, match="did not converge"):
        lawfit.fit("y = sqrt(-1 - (a*x)^2)", data)
    with pytest.raises(lawfit.InputError, match=r"log\(x\) is undefined on 1 row"):
        lawfit.fit("y = a*log(x) + b", data)
    original = descent._descend
    monkeypatch.setattr(Trials, "race", lambda *_: np.array([[1.0, 9.0]]))
    monkeypatch.setattr(descent, "_descend", lambda *a: original(*a[:3], 0.0, 1, a[5]))
    with pytest.raises(lawfit.InputError, match="still falling"):
        lawfit.fit("y = a*exp(-k*x)", data)


@pytest.mark.parametrize("loss", ["squared", "relative", "robust"])
def test_polish_is_bounded_and_never_worse_than_its_start(loss, monkeypatch):
    seen = observe(lawfit.read(measured("2 + sin(x)", {}, 0.1, 3)), name("y"), ["x"])
    form, rng = parse("a*x^b + c*exp(d*x) + e/(f + x)"), np.random.default_rng(0)
    passes, local = [], Model.local
    monkeypatch.setattr(Model, "local", lambda *a: passes.append(1) or local(*a))
    for _ in range(8):
        start = dict(zip("abcdef", rng.uniform(0.2, 2, 6), strict=True))
        before = polish(form.substitute(start), {}, seen, loss=loss)
        passes.clear()
        after = polish(form, start, seen, loss=loss)
        assert after.scores.log_likelihood >= before.scores.log_likelihood
        assert after.mse == approx(np.mean(after.residuals**2))
        assert len(passes) <= 40


@pytest.mark.parametrize("seed", range(4))
def test_a_pulse_has_positive_rise_and_fall_times(seed):
    t = np.linspace(-20, 100, 120)
    y = 2 * np.exp(-(t + 5) / 14) / (1 + np.exp(-(t + 5) / 3))
    y += np.random.default_rng(seed).normal(0, 0.01, len(t))
    fit = lawfit.fit("y = A*exp(-(t - t0)/fall)/(1 + exp(-(t - t0)/rise))", {"t": t, "y": y})
    assert fit.values == pytest.approx({"A": 2, "t0": -5, "fall": 14, "rise": 3}, rel=0.1)
