"""Each option that tells the search what the user knows."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import lawfit
from lawfit.formula import walk


def find(target, data, evaluations=1500, **options):
    options = {"time_limit": None, "max_evaluations": evaluations, "n_jobs": 1} | options
    return lawfit.find(target, data, **options)


def table(law, rows=120, noise=0.0, **ranges):
    rng = np.random.default_rng(0)
    columns = {label: rng.uniform(*span, rows) for label, span in ranges.items()}
    return columns | {"y": law(**columns) + rng.normal(0, noise, rows)}


AWKWARD = table(lambda a, b: np.sin(2 * a) / b + a**1.3 - b, a=(0.5, 4), b=(1, 3))


@pytest.mark.parametrize(
    ("operators", "allowed"),
    [
        (["+", "*", "exp"], {"add", "mul", "exp"}),
        (["-", "*", "/"], {"sub", "neg", "mul", "div"}),
        (["+", "*", "^", "tan"], {"add", "mul", "pow", "tan"}),
        (["+"], {"add"}),
    ],
)
def test_the_front_keeps_to_the_operators(operators, allowed):
    found = find("y", AWKWARD, 600, operators=operators)
    used = {n.op for fit in found.front for n in walk(fit.formula) if n.args and n.names}
    assert used <= allowed
    assert found.best.r2 > 0.8 or operators == ["+"]


def test_the_front_keeps_to_the_size():
    found = find("y", AWKWARD, 600, max_size=9)
    assert 5 < max(fit.formula.size for fit in found.front) <= 9


def test_a_defined_operator_is_used_and_travels_with_the_model(tmp_path):
    data = table(lambda x: 3 * np.exp(-((1.7 * x) ** 2)) + x, x=(-2, 2))
    found = find("y", data, define={"gauss(u)": "exp(-u^2)"}, operators=["+", "*", "gauss"])
    assert found.verdict == "exact"
    found.best.save(tmp_path / "a.json")
    moved = (tmp_path / "a.json").rename(tmp_path / "b.json")
    code = "import lawfit, sys; print(lawfit.load(sys.argv[1]).predict({'x': [0.5]})[0])"
    printed = subprocess.run([sys.executable, "-c", code, moved], capture_output=True, check=True)
    assert float(printed.stdout) == found.best.predict({"x": [0.5]})[0]


def test_a_defined_operator_may_take_two_arguments():
    data = table(lambda a, b: 2 * np.hypot(a, b) + 1, a=(1, 4), b=(1, 3))
    define = {"hypot(u, v)": "sqrt(u^2 + v^2)"}
    assert find("y", data, 4000, define=define).verdict == "exact"


def test_a_search_with_nothing_left_to_try_ends():
    found = find("y", table(lambda x: np.sin(2 * x), x=(0, 4)), 10**6, template="f()*x")
    assert found.stopped == "finished"


def test_sigma_beats_the_unweighted_search():
    rng = np.random.default_rng(1)
    x, dy = rng.uniform(0.5, 6, 200), 10 ** rng.uniform(-2, 0, 200)
    truth = 5 * x / (1.3 + x)
    data = {"x": x, "y": truth + dy * rng.normal(size=200), "dy": dy}
    weighted, plain = find("y", data, 4000, sigma="dy"), find("y", data, inputs=["x"])
    errors = [np.std(found.best.predict(data) - truth) for found in (weighted, plain)]
    assert errors[0] < errors[1] / 3
    assert weighted.best.inputs == ("x",)
    assert weighted.verdict == "noise"


def test_the_robust_loss_sets_outliers_aside():
    data = table(lambda a, b: 2.5 * a**2 / b, rows=200, noise=0.02, a=(1, 4), b=(1, 4))
    data["y"][::10] += np.random.default_rng(2).normal(0, 200, 20)
    found = find("y", data, loss="robust")
    assert found.loss == "robust"
    assert found.best.predict({"a": [2], "b": [2]})[0] == pytest.approx(5, rel=0.005)
    assert found.best.formula.size == 8


def test_units_give_a_dimensionless_constant_where_they_can():
    data = table(lambda L, g, m: 2 * np.pi * np.sqrt(L / g), L=(0.1, 2), g=(1, 20), m=(1, 5))
    found = find("y", data, units={"L": "m", "g": "m/s^2", "m": "kg", "y": "s"})
    assert str(found.best.formula) == "2*pi*sqrt(L/g)"


def test_a_constant_is_printed_with_the_unit_that_it_must_carry():
    found = find("y", table(lambda t: 4.905 * t**2, t=(0.1, 3)), units={"t": "s", "y": "m"})
    assert "c0 is in m/s^2." in str(found)


def test_a_template_shapes_every_formula():
    data = table(lambda m, L, g: m * np.sqrt(L / g) + 3 * g**2, m=(1, 5), L=(1, 5), g=(1, 5))
    found = find("y", data, 4000, template="m*f(L, g) + h(g)")
    assert found.verdict == "exact"
    for fit in found.front:
        product, rest = fit.formula.args
        assert (fit.formula.op, product.op, str(product.args[0])) == ("add", "mul", "m")
        assert set(product.args[1].names) <= {"L", "g"}
        assert set(rest.names) <= {"g"}


def test_the_result_is_never_worse_than_a_guess():
    data = table(lambda t: 3 * np.exp(-0.4 * t) * np.cos(5 * t), noise=0.05, t=(0, 6))
    guess = "a*exp(-k*t)*cos(w*t)"
    found = find("y", data, 20, guesses=[guess, "a*t"])
    assert found.best.mse <= lawfit.fit(f"y = {guess}", data).mse * (1 + 1e-6)


def test_a_monotonic_formula_never_falls():
    data = table(lambda dose: dose + 1.5 * np.sin(2 * dose), noise=0.1, dose=(0.1, 9))
    grid = {"dose": np.linspace(data["dose"].min(), data["dose"].max(), 5000)}
    found = find("y", data, 800, monotonic={"dose": 1})
    assert all((np.diff(fit.predict(grid)) >= 0).all() for fit in found.front)
    assert found.best.r2 > 0.8


def test_resuming_is_never_worse(tmp_path):
    first = find("y", AWKWARD, 300)
    first.save(tmp_path / "search.json")
    for source in (first, tmp_path / "search.json"):
        again = find("y", AWKWARD, 50, resume=source, random_state=5)
        assert again.best.mse <= first.best.mse * (1 + 1e-6)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs kill -9")
def test_a_checkpoint_survives_kill(tmp_path):
    path = tmp_path / "checkpoint.json"
    code = (
        "import lawfit, numpy, sys; x = numpy.linspace(1, 9, 300); "
        "lawfit.find('y', {'x': x, 'y': x**2 + x % 1}, time_limit=100, checkpoint=sys.argv[1])"
    )
    with subprocess.Popen([sys.executable, "-c", code, path]) as process:
        while not path.exists() and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    x = np.linspace(1, 9, 300)
    assert find("y", {"x": x, "y": x**2 + x % 1}, 1, resume=path).best.r2 > 0.99


def test_a_version_1_checkpoint_opens(tmp_path):
    candidate = {"form": "c0*sin(c1*a)/b + a^c2 - b", "constants": {"c0": 1, "c1": 2, "c2": 1.3}}
    saved = {"format": "lawfit search", "version": 1, "target": "y", "evaluations": 9}
    path = tmp_path / "saved.json"
    path.write_text(json.dumps(saved | {"candidates": [candidate | {"price": 40.0}]}))
    assert find("y", AWKWARD, 1, resume=path).verdict == "exact"
    path.write_text(json.dumps(saved | {"version": 2}))
    with pytest.raises(lawfit.InputError, match="newer"):
        find("y", AWKWARD, resume=path)
    path.write_text(json.dumps(saved)[:-9])
    with pytest.raises(lawfit.InputError, match="Cannot resume"):
        find("y", AWKWARD, resume=path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"operators": ["+", "erf"]}, "no operator 'erf'"),
        ({"operators": "+*"}, "is a list"),
        ({"operators": ["+"], "define": {"f(u)": "u^2"}}, "not among the operators"),
        ({"max_size": 0}, "max_size"),
        ({"units": {"a": "m", "b": "blorp", "y": "s"}}, "no unit 'blorp'"),
        ({"units": {"a": "m", "y": "s"}}, "lacks b"),
        ({"template": "a*f(c)"}, "'c', which is not an input"),
        ({"template": "q*f(a)"}, "uses q"),
        ({"template": "f(a) + f(b)"}, "two ways"),
        ({"template": "a*f(b) + g(a)", "max_size": 3}, "template alone"),
        ({"template": "a*f(b)", "guesses": ["k*b"]}, "breaks"),
        ({"monotonic": {"z": 1}}, "not an input"),
        ({"monotonic": {"a": 2}}, "rising"),
        ({"loss": "absolute"}, "no loss"),
        ({"loss": "relative", "sigma": 0.1}, "sigma already"),
        ({"method": "symtree", "template": "f(a)"}, "cannot honour template"),
        ({"checkpoint": "no/such/folder/file.json"}, "no folder"),
    ],
)
def test_impossible_options_are_refused(options, message):
    with pytest.raises(lawfit.InputError, match=message):
        find("y", AWKWARD, **options)
