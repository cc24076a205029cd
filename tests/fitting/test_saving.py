import json
import os
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import lawfit
from lawfit.formula import quote

MODELS = Path(__file__).parent / "models"  # Never rewrite these: they stand for users' files.


@pytest.fixture
def document():
    return json.loads((MODELS / "version1.json").read_text())


def test_version_1_still_loads_and_remembers_its_date_origin():
    fit = lawfit.load(MODELS / "version1.json")
    days = np.array(["2024-03-10", "2024-03-05"], dtype="datetime64[D]")
    assert fit.predict({"day": days})[0] == approx(2.85337318)
    assert fit.predict({"day": days}) == approx(fit.predict({"day": [9, 4]}))
    assert np.ravel(fit.band({"day": [9]})) == approx([2.80329356, 2.90345279])
    assert fit.errors == approx({"a": 0.0323673357560047, "w": 0.07316880413674808, "c": 0})
    assert (fit.rows, fit.fixed, fit.units["mass (g)"]) == (12, ("c",), "g")
    assert (fit.aicc, fit.reduced_chi2) == approx((-38.87050685, 0.56392096))
    assert fit.derive("a*gauss(9/w) + c").value == approx(2.85337318)
    with pytest.raises(lawfit.InputError, match="holds no data"):
        _ = fit.residuals


def test_version_1_with_a_shifted_formula_still_loads():
    fit = lawfit.load(MODELS / "version1_centred.json")
    assert fit.predict({"t": [1.7e9 + 5]}) == approx([0.5], abs=1e-3)
    assert 0 < np.ptp(fit.band({"t": [1.7e9 + 5]})) < 1e-3
    assert (str(fit.target), fit.loss, fit.undetermined) == ("log(y)", "robust", ("c0", "d"))


def test_dates_are_refused_where_numbers_were_fitted():
    fit = lawfit.fit("y = a*t", {"t": [1, 2], "y": [2, 4]})
    with pytest.raises(lawfit.InputError, match="fitted as numbers"):
        fit.predict({"t": np.array(["2024-03-10"], dtype="datetime64[D]")})


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    column=st.text(min_size=1).map(lambda text: f"_{text}_"),
    form=st.sampled_from(["a", "a*X + b", "poly(X, 3)", "a + b + c/X", "a*X^b", "X/3 - a*sin(X)"]),
    origin=st.sampled_from([0, 1e9]),
    unit=st.floats(1e-40, 1e40),
    options=st.sampled_from([{}, {"sigma": 0.5}, {"loss": "relative"}, {"loss": "robust"}]),
    rows=st.integers(4, 12),
)
def test_save_then_load_changes_nothing(
    tmp_path_factory, column, form, origin, unit, options, rows
):
    x = np.arange(1.0, rows + 1)
    data = {column: x + origin * ("^" not in form), "y": unit * (x + np.sin(3 * x))}
    fit = lawfit.fit("y = " + form.replace("X", quote(column)), data, **options)
    fit = replace(fit, validation_mse=unit)
    path = tmp_path_factory.getbasetemp() / "property.json"
    fit.save(path)
    for copy in lawfit.load(path), pickle.loads(pickle.dumps(fit)):
        assert (copy.to_dict(), str(copy)) == (fit.to_dict(), str(fit))
        np.testing.assert_array_equal(copy.predict(data), fit.predict(data))
        np.testing.assert_allclose(copy.covariance, fit.covariance, rtol=1e-12)


def test_a_custom_function_predicts_in_a_new_process(tmp_path):
    data = {"x": [0, 1, 2], "y": [3, 1.1, 0.05]}
    fit = lawfit.fit("y = a*gauss(x)", data, define={"gauss(u)": "exp(-u^2)"})
    fit.save(tmp_path / "first.json")
    moved = (tmp_path / "first.json").rename(tmp_path / "second.json")
    code = "import lawfit, sys; print(lawfit.load(sys.argv[1]).predict({'x': [0.5]})[0])"
    output = subprocess.check_output([sys.executable, "-c", code, moved])
    assert float(output) == fit.predict({"x": [0.5]})[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "newer lawfit"),
        ({"version": "1"}, "damaged"),
        ({"format": "other"}, "not a saved model"),
        ({"formula": "5.1*exp(-(day/9.030608252728548)^2) + 1"}, "not its form"),
        ({"form": "__import__('os').system('true')"}, "cannot be read"),
        ({"values": {"a": 1}}, "names in its form"),
        ({"values": {"a": float("nan"), "w": 1, "c": 1}}, "not a possible number"),
        ({"covariance": {"free": ["a"], "noise": 1, "root": [[1, 2]], "null": []}}, "damaged"),
        ({"rows": 0}, "not a possible count"),
        ({"origins": {"day": "last week"}}, "not an origin"),
        ({"notes": [1]}, "not text"),
    ],
)
def test_damage_is_named(document, change, message):
    with pytest.raises(lawfit.InputError, match=message):
        lawfit.Fit.from_dict(document | change)


def test_unknown_fields_are_passed_over(document):
    assert lawfit.Fit.from_dict(document | {"comment": "mine"}).rows == 12


@pytest.mark.parametrize("content", [b"", b"x,y\n1,2", b'{"format": "lawf', b"\xff{", b"{" * 10**5])
def test_other_files_are_refused(content, tmp_path):
    (path := tmp_path / "model.json").write_bytes(content)
    with pytest.raises(lawfit.InputError, match="damaged, or is not a saved model"):
        lawfit.load(path)
    with pytest.raises(lawfit.InputError, match="Cannot read"):
        lawfit.load(tmp_path / "absent.json")


def test_a_failed_save_leaves_the_old_file(document, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "model.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(lawfit.InputError, match="No space"):
        lawfit.Fit.from_dict(document).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
