"""The default search, as users call it. Budgets are in evaluations, so results repeat."""

from pathlib import Path

import numpy as np
import pytest

import lawfit
from lawfit.formula import LANGUAGES, bounds, evaluate, parse

EXAMPLES = Path(__file__).parents[2] / "examples"


def find(target, data, evaluations=4000, **options):
    options = {"time_limit": None, "max_evaluations": evaluations, "n_jobs": 1} | options
    return lawfit.find(target, data, **options)


def table(formula, rows=200, noise=0.0, seed=0, **ranges):
    rng = np.random.default_rng(seed)
    columns = {label: rng.uniform(*span, rows) for label, span in ranges.items()}
    return columns | {"y": evaluate(parse(formula), columns) + rng.normal(0, noise, rows)}


def rough(rows=300):
    rng = np.random.default_rng(0)
    a, b, c = rng.uniform(-1, 2, (3, rows))
    return {"a": a, "b": b, "c": c, "y": np.floor(2 * a) + b * c**2 + rng.normal(0, 0.02, rows)}


def test_planets_give_keplers_third_law():
    found = find("period", EXAMPLES / "planets.csv")
    assert str(found.best.formula).endswith("distance^(3/2)")
    assert found.best in found.front


@pytest.mark.parametrize(
    ("formula", "ranges"),
    [
        ("G*m1*m2/r^2", {"G": (1, 2), "m1": (1, 5), "m2": (1, 5), "r": (1, 5)}),
        ("m*v^2/2", {"m": (1, 5), "v": (-3, 3)}),
        ("m/sqrt(1 - v^2/c^2)", {"m": (1, 5), "v": (1, 2), "c": (3, 9)}),
        ("q/(4*pi*r^2)", {"q": (1, 5), "r": (1, 5)}),
        ("a*exp(-t/tau)", {"a": (1, 5), "t": (0, 5), "tau": (1, 3)}),
        ("sin(x)", {"x": (-3, 3)}),
    ],
)
def test_an_exact_law_is_written_as_a_person_would(formula, ranges):
    found = find("y", table(formula, **ranges))
    assert (found.verdict, found.stopped) == ("exact", "exact")
    assert str(found.best.formula) == formula


def test_a_noisy_law_in_raw_units_among_decoys():
    ranges = {"T": (280, 400), "E": (2e4, 3e4), "u": (1, 5), "v": (1, 5)}
    data = table("7.3e5*exp(-E/(8.314*T))", rows=500, noise=2, **ranges)
    found = find("y", data, 30_000)
    assert (found.verdict, found.stopped) == ("noise", "noise")
    assert str(found.best.form) == "c0*exp(c1*E/T)"
    assert abs(found.best.values["c1"] + 1 / 8.314) < 4 * found.best.errors["c1"]


@pytest.mark.parametrize("factor", [1e-25, 1e25])
def test_units_of_measure_change_only_the_constants(factor):
    data = table("4.3*s*w^2/(0.62 + s)", s=(0.05, 6), w=(1, 3))
    plain = find("y", data)
    for column in data:
        scaled = find("y", data | {column: data[column] * factor})
        assert scaled.verdict == "exact"
        assert abs(scaled.best.formula.size - plain.best.formula.size) <= 2


def test_a_target_of_many_decades_is_fitted_at_both_ends():
    rng = np.random.default_rng(0)
    x = 10 ** rng.uniform(-3, 3, 200)
    truth = 2.2 * x**2 / (1 + 0.3 * x)
    found = find("y", {"x": x, "y": truth * rng.lognormal(0, 0.02, 200)})
    assert found.loss == "relative"
    assert found.best.predict({"x": x}) == pytest.approx(truth, rel=0.02)


@pytest.mark.parametrize(("rows", "columns"), [(12, 2), (12, 20), (100, 8)])
def test_pure_noise_gives_a_constant(rows, columns):
    values = np.random.default_rng(rows + columns).normal(3, 1, (columns + 1, rows))
    found = find("x0", {f"x{j}": column for j, column in enumerate(values)}, 2000)
    assert not found.best.inputs


def test_a_constant_target():
    found = find("y", {"x": [1, 2, 3, 4], "y": [2.5] * 4})
    assert (str(found.best.formula), found.verdict) == ("2.5", "exact")


def test_tiny_and_huge_values():
    f = np.arange(1, 10) * 1e14
    found = find("y", {"f": f, "y": 6.62607015e-34 * f})
    assert list(found.best.values.values()) == [pytest.approx(6.62607015e-34, rel=1e-9, abs=0)]


def test_the_text_is_the_model(tmp_path):
    x = np.arange(1.0, 10)
    best = find("y", {"x": x, "y": 1.23456789e-7 * x}).best
    best.save(tmp_path / "model.json")
    assert (lawfit.load(tmp_path / "model.json").predict({"x": x}) == best.predict({"x": x})).all()
    assert (evaluate(parse(str(best.formula)), {"x": x}) == best.predict({"x": x})).all()


def test_an_approximation_has_honest_scores_and_no_pole():
    data = rough()
    found = find("y", data, 1500)
    assert (found.verdict, found.stopped) == ("approximation", "evaluations")
    assert found.evaluations == 1500
    sizes = [fit.formula.size for fit in found.front]
    assert sizes == sorted(set(sizes))
    for fit in found.front:
        assert fit.mse == pytest.approx(np.mean((evaluate(fit.formula, data) - data["y"]) ** 2))
        assert fit.validation_mse > 0
    assert np.isfinite(bounds(found.best.formula, found.best.ranges)).all()
    assert found.history[-1].mse < found.history[0].mse


def test_many_small_effects_are_fitted_as_well_as_by_a_line():
    rng = np.random.default_rng(0)
    x, slopes = rng.normal(size=(30, 2000)), rng.uniform(0.5, 1, 30)
    data = {f"x{j}": column for j, column in enumerate(x)}
    data["y"] = slopes @ x + rng.normal(0, 3, 2000)
    line = lawfit.fit("y = b + " + " + ".join(f"a{j}*x{j}" for j in range(30)), data)
    assert find("y", data, 300).best.r2 > line.r2 - 0.01


def test_slopes_too_weak_for_the_searched_rows_are_kept_on_a_long_table():
    rng = np.random.default_rng(0)
    x, slopes = rng.normal(size=(7, 12_000)), np.array([1, *[0.06] * 6])
    data = {f"x{j}": column for j, column in enumerate(x)}
    found = find("y", data | {"y": slopes @ x + rng.normal(0, 1, 12_000)}, 2000)
    assert len(found.best.inputs) == 7


def test_no_hidden_guards():
    best = find("y", table("sqrt(x)", x=(0.1, 9))).best
    with pytest.warns(UserWarning) as caught:
        assert np.isnan(best.predict({"x": [-1, 4]})[0])
    assert any("1 row" in str(warning.message) for warning in caught)


def test_awkward_names_and_column_order():
    rng = np.random.default_rng(0)
    data = {label: rng.uniform(1, 3, 60) for label in ("E", "I", "N", "S", "lambda", "T (°C)")}
    c0 = 1.7 * data["E"] * data["I"] ** 2 * data["N"] * data["T (°C)"] / data["S"] / data["lambda"]
    best = find("c0", data | {"c0": c0}).best
    assert list(best.values) == ["c1"] or best.target.names == ("c0",)
    assert best.predict(dict(reversed(data.items()))) == pytest.approx(c0)
    assert {str(symbol) for symbol in best.formula.to_sympy().free_symbols} == set(data)
    assert all(best.export(language) for language in LANGUAGES)


def test_an_expression_as_the_target_on_chosen_rows():
    data = table("exp(2.5 - 310/T)", T=(200, 400))
    data["y"][data["T"] > 350] = 1.0
    found = find("log(y)", data, where="T < 350")
    assert found.verdict == "exact"
    assert found.best.predict({"T": [310]})[0] == pytest.approx(1.5)


def test_an_interrupt_returns_the_best_so_far():
    seen = []

    def interrupt(progress):
        seen.append(progress)
        if progress.evaluations > 200:
            raise KeyboardInterrupt

    found = find("y", rough(), 10**6, progress=interrupt)
    assert found.stopped == "interrupted"
    assert found.best.r2 > 0.5
    assert seen[-1].best.mse <= seen[-1].front[0].mse
    assert find("y", rough(), 10**6, progress=lambda _: True).stopped == "interrupted"


def test_a_time_limit_ends_the_search():
    assert find("y", rough(), None, time_limit=0.3).stopped == "time"


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("perod", {}, "period"),
        ("period", {"inputs": ["distanse"]}, "distance"),
        ("period", {"inputs": ["period"]}, "is the target"),
        ("period", {"where": "distance < 0.8"}, "at least 3"),
        ("period", {"method": "magic"}, "no method"),
        ("period", {"time_limit": -1}, "time limit"),
        ("period", {"n_jobs": 0}, "n_jobs"),
        ("period", {"max_evaluations": 0.5}, "max_evaluations"),
    ],
)
def test_a_mistake_names_its_cause(target, options, message):
    with pytest.raises(lawfit.InputError, match=message):
        find(target, EXAMPLES / "planets.csv", **options)


@pytest.mark.parametrize("seed", range(3))
def test_a_series_that_matches_every_row_does_not_end_the_search(seed):
    law = "m*(sqrt(1 + 8*p^2) - 1)/2"
    found = find("y", table(law, seed=seed, m=(1, 3), p=(1.5, 4)), 30_000)
    far = {"m": np.array([2.0, 2.0]), "p": np.array([0.01, 300.0])}
    with pytest.warns(UserWarning, match="outside"):
        assert found.best.predict(far) == pytest.approx(evaluate(parse(law), far))


@pytest.mark.parametrize("seed", range(4))
def test_a_polynomial_is_not_written_as_a_ratio_with_a_hole(seed):
    found = find("y", table("x + x^2 + x^3 + x^4 + x^5 + x^6", seed=seed, x=(-5, 5)))
    assert found.best.predict({"x": [1.0]})[0] == pytest.approx(6)
