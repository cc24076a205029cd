import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

import lawfit

DATA = {"x": [1.0, 2, 3, 4, 5, 6], "y": [2.1, 3.9, 6.2, 7.8, 10.1, 30], "dy": [1, 1, 2, 2, 1, 0]}


def test_rows_are_selected_and_gaps_are_counted():
    data = DATA | {"x": [1, np.nan, 3, 4, 5, 6], "unused": [np.nan] * 6}
    fit = lawfit.fit("y = a*x", data, where="y < 20", sigma=np.array(DATA["dy"]))
    same = lawfit.fit("y = a*x", {k: np.take(v, [0, 2, 3, 4]) for k, v in DATA.items()}, sigma="dy")
    assert (fit.rows, fit.values, fit.errors) == (4, same.values, same.errors)
    assert "Left out 1 row with a missing value." in fit.notes


def test_weights_are_relative_and_zero_drops_a_row():
    first, second = (lawfit.fit("y = a*x", DATA, weights=w) for w in ("dy", "100*dy"))
    assert first.rows == 5
    assert first.errors == approx(second.errors)
    assert first.aicc == approx(second.aicc)


def test_sigma_is_carried_through_the_left_side():
    fit = lawfit.fit("log(y) = a + b/x", DATA, sigma=0.1)
    plain = lawfit.fit("z = a + b/x", DATA | {"z": np.log(DATA["y"])}, sigma="0.1/y")
    assert fit.values == approx(plain.values)
    assert fit.errors == approx(plain.errors)
    assert fit.predict(DATA) == approx(plain.predict(DATA))


def test_a_result_is_unmoved_by_later_changes_to_the_arrays():
    y = np.array(DATA["y"])
    fit = lawfit.fit("y = a*x", DATA | {"y": y})
    y[:] = 0
    assert np.mean(fit.residuals**2) == approx(fit.mse)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("a*x", {}, "no left side"),
        ("z = a*x", {}, "no column 'z'"),
        ("2 = a*x", {}, "has no column"),
        ("y = a*time + b", {}, "uses no column"),
        ("y = poly(x, 6)", {}, "7 parameters cannot be fitted to 6 rows"),
        ("log(y - 5) = a*x", {}, "undefined on 2 rows"),
        ("y = a*x", {"start": {"x": 1}}, "not a parameter"),
        ("y = a*x", {"start": [1]}, "dict by parameter"),
        ("y = a*x", {"fixed": {"a": np.nan}}, "finite number"),
        ("y = a*x", {"fixed": {"a": 1}, "start": {"a": 2}}, "both start and fixed"),
        ("y = a*x", {"bounds": {"a": (2, 1)}}, r"Give \(low, high\)"),
        ("y = a*x", {"bounds": {"a": 3}}, r"Give \(low, high\)"),
        ("y = a*x", {"bounds": {"a": (0, 1)}, "start": {"a": 2}}, "outside its bounds"),
        ("y = a*x", {"loss": "huber"}, "no loss 'huber'"),
        ("y = a*x", {"loss": "relative", "sigma": 1}, "sigma already"),
        ("y = a*x", {"sigma": "dy"}, "zero or negative on 1 row"),
        ("y = a*x", {"sigma": "dz"}, "no column 'dz'"),
        ("y = a*x", {"sigma": [1, 2]}, "each of the 6 rows"),
        ("y = a*x", {"sigma": {"x": 1}}, "left side too"),
        ("y = a*x", {"sigma": {"y": 1, "dy": 1}}, "not a column of the formula"),
        ("y/x = a", {"sigma": 1}, "whose error"),
        ("y = a*x", {"sigma": 1, "weights": 1}, "not both"),
        ("y = a*x", {"weights": -1}, "weight is negative"),
        ("y*1e-200 = a*x", {}, "Change its unit"),
        ("y = a*x", {"where": "x > 9"}, "No row meets"),
    ],
)
def test_mistakes_are_named(formula, options, message):
    with pytest.raises(lawfit.InputError, match=message):
        lawfit.fit(formula, DATA, **options)


def test_fitting_and_printing_import_nothing_heavy():
    code = (
        f"import lawfit, sys; fit = lawfit.fit('y = a*x^b', {DATA}); str(fit); fit.to_dict();"
        "print(*{'scipy', 'numba', 'sympy', 'matplotlib'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", code]).strip()


def test_e_as_a_base_is_pointed_out():
    data = {"x": [0, 1, 2, 3], "y": [1, 2.1, 3.9, 8]}
    assert "write exp(" in lawfit.fit("y = a*e^x", data).notes[-1]
    assert not lawfit.fit("y = e*x + b", data).notes


def test_the_column_that_empties_a_table_is_named():
    data = {"x": [1, 2, 3], "y": [2, 4, 7], "dy": [float("nan")] * 3}
    with pytest.raises(lawfit.InputError, match="the error of y has one on 0 rows"):
        lawfit.fit("y = a*x", data, sigma="dy")
    with pytest.raises(lawfit.InputError, match="use: dy has one on 0 rows"):
        lawfit.fit("y = a*x + b*dy", data)


def test_rows_go_only_for_columns_in_use():
    data = {"x": [1, 2, np.nan, 4], "y": [1, np.inf, 3, 4], "z": [np.nan] * 4}
    assert lawfit.fit("y = a*x", data).observations.columns["x"].tolist() == [1, 4]
    with pytest.raises(lawfit.InputError, match="z has one on 0 rows"):
        lawfit.fit("y = a*x + b*z", data)
