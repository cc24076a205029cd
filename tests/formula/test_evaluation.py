import math

import numpy as np
import pytest
import sympy as sp

from lawfit import InputError
from lawfit.formula import Program, bounds, derivative, evaluate, evaluate_all, parse

pytestmark = pytest.mark.filterwarnings("error")


def test_shortcuts_agree_with_plain_numpy(formulas, rows, steady):
    for expr in formulas:
        expected, sound = steady(expr, rows)
        np.testing.assert_allclose(evaluate(expr, rows)[sound], expected[sound], 1e-9, 1e-15)


def test_outside_a_domain_is_nan():
    for text in (
        "sqrt(x)",
        "log(x)",
        "x^(1/3)",
        "asin(x)",
        "log(exp(x) - 1)",
        "log(x*exp(-999*x))",
    ):
        assert np.isnan(evaluate(parse(text), {"x": [-2.0, np.nan]})).all()


def test_integers_and_narrow_floats_are_widened():
    assert evaluate(parse("x^4"), {"x": np.array([600_000])})[0] == 6e5**4
    assert evaluate(parse("x/3"), {"x": np.float32([1])})[0] == 1 / 3


def test_the_result_is_new_and_has_a_value_for_every_row():
    x = np.arange(3.0)
    assert not np.shares_memory(evaluate(parse("x"), {"x": x}), x)
    assert list(evaluate(parse("2*a"), {"x": x, "a": 4})) == [8, 8, 8]
    assert evaluate(parse("a*x"), {"x": x, "a": np.ones((2, 1))}).shape == (2, 3)


def test_a_missing_value_is_named():
    with pytest.raises(InputError, match="value for k"):
        evaluate(parse("k*x"), {"x": 1})


def test_long_columns_and_several_formulas():
    x = np.linspace(0, 2000, 150_001)
    exprs = [parse(text) for text in ("a*x", "a*x + 1", "a*x", "x", "a", "log(1 + exp(x))")]
    expected = [2 * x, 2 * x + 1, 2 * x, x, 2 + 0 * x, np.logaddexp(0, x)]
    np.testing.assert_allclose(evaluate_all(exprs, {"x": x, "a": 2}), expected, 1e-14)
    for value, wanted in zip(Program(exprs)({"x": x, "a": 2}), expected, strict=True):
        np.testing.assert_allclose(value, wanted, 1e-14)


@pytest.mark.parametrize("share_near_zero", [0.1, 0.9])
def test_long_columns_keep_the_digits_near_zero(share_near_zero):
    rng = np.random.default_rng(0)
    u = rng.uniform(-1, 3, 200_000)
    u[rng.random(len(u)) < share_near_zero] *= 1e-12
    for text, exact in (("1 - exp(u)", -np.expm1(u)), ("2*log(1 + u)", 2 * np.log1p(u))):
        np.testing.assert_allclose(evaluate(parse(text), {"u": u}), exact, 4e-15)
        np.testing.assert_allclose(Program([parse(text)])({"u": u})[0], exact, 4e-15)


def test_a_result_on_huge_pages_is_whole():
    x = np.arange(5e6)
    np.testing.assert_array_equal(evaluate(parse("2*x + 1"), {"x": x}), 2 * x + 1)


def test_no_step_makes_a_nan_or_an_infinity_without_an_alarm(formulas, rows):
    seen = []
    for expr in formulas:
        out = np.empty((1, len(next(iter(rows.values())))))
        Program([expr]).by_blocks(rows, out, lambda _, __, alarmed: seen.append(alarmed))
        assert seen[-1] or np.isfinite(out).all(), expr
    assert any(seen) and not all(seen)


def test_blocks_give_what_whole_columns_do(formulas, rows, monkeypatch):
    groups = [[expr] for expr in formulas] + [formulas[i : i + 6] for i in range(0, 600, 6)]
    whole = [evaluate_all(group, rows) for group in groups]
    monkeypatch.setattr("lawfit.formula.evaluation._BLOCK", 7)
    for group, expected in zip(groups, whole, strict=True):
        np.testing.assert_allclose(evaluate_all(group, rows), expected, 1e-12, 1e-300)


@pytest.mark.parametrize(
    "text",
    [
        "log(exp(u) - 1)",
        "log(1 + exp(u))",
        "log(1 + exp(-u))",
        "log(1e-30*u^3/(exp(u) - 1))",
        "log(-2/(1 - exp(u)))",
        "1/log(exp(u) + exp(2*u))",
        "exp(u)/(exp(u) + exp(u + 1))",
        "log(logistic(-u))",
        "log(sqrt(cosh(u))*abs(sinh(-u))^3)",
    ],
)
def test_small_and_huge_exponentials_keep_their_digits(text):
    points = [1e-12, 0.5, 40, 690, 720, 1e4]
    exact = [parse(text).to_sympy().subs("u", sp.Float(u, 400)) for u in points]
    got = evaluate(parse(text), {"u": points})
    np.testing.assert_allclose(got, np.array(exact, float), 1e-11, 1e-300)


def test_slopes_are_finite_where_the_formula_is_smooth():
    assert evaluate(derivative(parse("log(1 + exp(u))"), "u"), {"u": 1e4}) == 1
    assert evaluate(derivative(parse("x^b"), "b"), {"x": 0, "b": 2}) == 0
    assert evaluate(derivative(parse("x^2 + x^1 + x^0"), "x"), {"x": 0}) == 1
    assert derivative(parse("a*x + b"), "a") == parse("x")
    assert derivative(parse("a*x"), "b") == parse("0")


def test_bounds_contain_every_value(formulas, rows):
    ranges = {name: (column.min(), column.max()) for name, column in rows.items()}
    for expr in formulas:
        low, high = bounds(expr, ranges)
        if math.isfinite(low + high):
            values, slack = evaluate(expr, rows), 1e-9 * (1 + abs(low) + abs(high))
            assert low - slack <= values.min() <= values.max() <= high + slack, expr


def test_bounds_reveal_a_pole_under_a_bounded_function():
    assert bounds(parse("sin(1/x)"), {"x": (-1, 1)}) == (-math.inf, math.inf)
    assert bounds(parse("1/(1 + x*x)"), {"x": (-1, 1)}) == (0.5, 1)
