import inspect
import pickle
import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import parametrize_with_checks

import lawfit
from lawfit import FormulaFeatures, FormulaRegressor, InputError, SymbolicRegressor

X = np.random.default_rng(0).uniform(1, 3, (60, 2))
Y = 2.71 * X[:, 0] ** 2 / X[:, 1]
QUICK = {"max_evaluations": 40, "n_jobs": 1}


def excused(estimator):
    reason = "a weight is a relative 1/sigma², not a count of repeats"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@parametrize_with_checks(
    [SymbolicRegressor(**QUICK), FormulaRegressor("a*x0 + b"), FormulaFeatures(["poly(x0, 2)"])],
    expected_failed_checks=excused,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "function"), [(SymbolicRegressor, lawfit.find), (FormulaRegressor, lawfit.fit)]
)
def test_keywords_are_the_librarys(estimator, function):
    def defaults(callable_):
        parameters = inspect.signature(callable_).parameters.values()
        return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}

    assert defaults(estimator) | {"weights": None} == defaults(function)


def test_a_law_is_found_and_survives_pickling():
    model = pickle.loads(pickle.dumps(SymbolicRegressor(n_jobs=1).fit(X, Y)))
    assert model.formula_.text(6) == "2.71*x0^2/x1"
    assert model.formula_ in [fit.formula for fit in model.front_]
    np.testing.assert_allclose(model.predict(X), Y)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_columns_are_matched_by_name(frame):
    model = SymbolicRegressor(n_jobs=1).fit(frame({"y": X[:, 0], "T (°C)": X[:, 1]}), Y)
    assert set(model.formula_.names) == {"y", "T (°C)"}
    np.testing.assert_allclose(model.predict(frame({"T (°C)": X[:, 1], "y": X[:, 0]})), Y)


def test_clones_share_what_cannot_be_copied():
    client = threading.Lock()
    copy = clone(SymbolicRegressor(client=client, time_limit=3))
    assert (copy.client, copy.time_limit) == (client, 3)


def test_a_grid_search_chooses_the_right_form():
    grid = {"formula": ["a*x0 + b*x1", "y = a*x0^k/x1"]}
    best = GridSearchCV(FormulaRegressor("a"), grid, cv=3).fit(X, Y).best_estimator_
    assert best.fit_.values == pytest.approx({"a": 2.71, "k": 2})


def test_weights_are_inverse_variances():
    model = FormulaRegressor("a").fit([[0], [1]], [0, 10], sample_weight=[1, 1 / 4])
    assert model.predict([[5]]) == pytest.approx([2])


def test_only_an_undefined_prediction_warns(recwarn):
    model = FormulaRegressor("a*sqrt(x0)").fit(X, Y)
    assert np.isfinite(model.predict([[100, 1]])).all() and not recwarn
    assert np.isnan(model.predict([[-1, 1]])).all() and "1 row" in str(recwarn[0].message)


def test_a_transformed_left_side_is_refused():
    with pytest.raises(InputError, match="TransformedTargetRegressor"):
        FormulaRegressor("log(y) = a*x0").fit(X, Y)


def test_poly_gives_the_columns_of_polynomial_features():
    ours, theirs = FormulaFeatures("poly(x0, x1, 3)").fit(X), PolynomialFeatures(3).fit(X)
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X))
    names = [name.replace(" ", "*") for name in theirs.get_feature_names_out(["a", "b"])]
    assert list(ours.get_feature_names_out(["a", "b"])) == names


def test_features_are_named_once_each_in_a_pipeline():
    frame = pd.DataFrame(X, columns=["t", "T (°C)"])
    features = FormulaFeatures(["poly(t, 1)", "t", "T (°C)", "t^2/`T (°C)`"])
    pipeline = make_pipeline(features, LinearRegression()).set_output(transform="pandas")
    assert pipeline.fit(frame, Y).score(frame, Y) == pytest.approx(1)
    assert list(pipeline[-1].feature_names_in_) == ["1", "t", "T (°C)", "t^2/`T (°C)`"]


def test_a_term_may_use_only_columns():
    with pytest.raises(InputError, match="no column x2"):
        FormulaFeatures(["log(x2)"]).fit(X)
