import numpy as np
import pytest

from lawfit import IT, InputError, parse
from lawfit.formula import evaluate

TERMS = [([2, 1], "sin"), ([-1, 3], "log")]


def test_writes_its_terms():
    assert str(IT(TERMS, ["x1", "x2"], [3.5, 5])) == "3.5*sin(x1^2*x2) + 5*log(x2^3/x1)"
    model = IT([([1, -2], "id"), ([0, -1], "ln"), ([1, 0], "log1p")], None, [2, -1, 1], 7)
    assert str(model) == "2*x0/x1^2 - log(1/x1) + log(1 + x0) + 7"


def test_fits_its_weights(table):
    data = table("3.5*sin(a^2*b) + 5*log(b^3/a) - 2")
    model = IT(TERMS, ["a", "b"]).fit("y", data)
    assert (*model.weights, model.intercept) == pytest.approx((3.5, 5, -2))
    assert evaluate(model.to_expr(), data) == pytest.approx(data["y"])


def test_fit_takes_awkward_names_and_errors():
    data = {"c0": np.arange(4.0), "T (°C)": [1, 3, 5, 100], "dy": [1, 1, 1, 1e9]}
    model = IT([([1], "id")], ["c0"]).fit("T (°C)", data, sigma="dy")
    assert (*model.weights, model.intercept) == pytest.approx((2, 1))


def test_fit_refuses_an_unknown_column(table):
    with pytest.raises(InputError, match="x0"):
        IT(TERMS).fit("y", table("a"))


@pytest.mark.parametrize("function", ["id", "sqrt", "tan", "log1p", "sqrt(abs(u))", "exp(-u)"])
@pytest.mark.parametrize("exponents", [(1, 0), (0, -1), (2, -3), (-1, -1)])
@pytest.mark.parametrize("weight", [1, -1, -2.5])
def test_reads_back_what_it_writes(function, exponents, weight):
    model = IT([(exponents, function), ((1, 1), "cos")], ["a", "b"], [weight, weight], 0.5)
    assert IT.from_expr(model.to_expr(), ["a", "b"]) == model
    assert IT.from_expr(str(model.to_expr())) == model


def test_reads_other_spellings():
    model = IT.from_expr("2*(x10*x2*x2 - 1) - sin(x2^-1)/4 + x2^2*x10")
    assert model == IT([([2, 1], "id"), ([-1, 0], "sin")], ["x2", "x10"], [3, -0.25], -2)
    assert IT.from_expr(parse("3")).intercept == 3


@pytest.mark.parametrize("text", ["sin(a + b)", "a*sin(b)", "a^b", "(a + 1)*(b + 1)"])
def test_refuses_a_formula_that_is_not_one(text):
    with pytest.raises(InputError, match="not an IT expression"):
        IT.from_expr(text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([([0.5], "id")],), "whole exponents"),
        ((["sin"],), "not a term"),
        (([([1], "sine")],), "no function 'sine'"),
        (([([1], "+")],), "two arguments"),
        ((TERMS, ["a"]), "do not match"),
        ((TERMS, ["a", "a"]), "once"),
        ((TERMS, None, [1.0]), "a number for each"),
    ],
)
def test_refuses_bad_terms(arguments, message):
    with pytest.raises(InputError, match=message):
        IT(*arguments)
