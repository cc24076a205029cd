import math
import pickle

import numpy as np
import pytest

from lawfit import InputError
from lawfit.formula import (
    FormulaError,
    evaluate,
    evaluate_condition,
    name,
    number,
    parse,
    parse_condition,
    parse_definitions,
    parse_equation,
    parse_terms,
)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2*3", 7),
        ("-2^2", -4),
        ("2^-1", 0.5),
        ("2**3^2", 512),
        ("8/4/2", 1),
        ("1 - 2 - 3", -4),
        ("+.5e1 − 2×3", -1),
        ("2*pi", math.tau),
        ("ln(exp(2)) + log10(1000) + log2(8) + pow(2, 3)", 16),
    ],
)
def test_arithmetic_reads_as_in_mathematics(text, value):
    assert evaluate(parse(text), {}) == pytest.approx(value)


def test_only_pi_is_reserved():
    names = ("E", "I", "e", "gamma", "lambda", "exp", "poly", "θ", "inf")
    assert parse(" + ".join(names)).names == names


def test_a_column_called_pi_stays_apart_from_the_constant():
    assert parse("2*pi", columns=["pi"]).names == ("pi",)
    both = name("pi") * number(math.pi)
    assert parse(str(both)) == parse(str(both), columns=["pi"]) == both


@pytest.mark.parametrize("awkward", ["T (°C)", "a`b", "=1+1", "x²", "2", "", "a\nb", "-x", "{}"])
def test_any_name_can_be_written(awkward):
    expr = 1 - name(awkward) * 2
    assert parse(str(expr)) == expr


def test_a_lone_column_needs_no_backticks():
    assert parse("T (°C)", columns=["T (°C)"]) == name("T (°C)")
    assert parse_equation("T (°C) = a*x", columns=["T (°C)"]) == (name("T (°C)"), parse("a*x"))


def test_equations_have_two_sides():
    assert parse_equation("log(y) = a + b/T") == (parse("log(y)"), parse("a + b/T"))
    assert parse_equation("a*x") == (None, parse("a*x"))


@pytest.mark.parametrize(
    ("text", "position", "advice"),
    [
        ("y = a*x +", 9, "ends too soon"),
        ("y = 2x", 5, "product with *"),
        ("y = a(x + 1)", 4, "a*(...)"),
        ("y = sqr(x)", 4, "Did you mean sqrt?"),
        ("y = a*(x + 1", 6, "never closed"),
        ("y = a*x)", 7, "closes nothing"),
        ("y = a*`x", 6, "backtick"),
        ("y = a*x²", 7, "x^2"),
        ("y = a*T (°C) + b", 6, "`T (°C)`"),
        ("y = a = b", 6, "'='"),
        ("y = sin(x, 2)", 4, "sin(u)"),
        ("y = 1e999", 4, "too large"),
        ("y = poly(x, n)", 4, "whole degree"),
        ("y = softmax(x)", 4, "2 to 100"),
        ("y = __import__('os')", 4, "no function"),
    ],
)
def test_an_error_points_at_its_token(text, position, advice):
    with pytest.raises(FormulaError) as caught:
        parse_equation(text, columns=["y", "x", "T (°C)"])
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.position == position
    assert advice in error.reason
    assert str(error).splitlines()[-1].index("^") == 2 + position


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("poly(a, b, c, d, e, f, g, h, i, j, 10)", "184,756 terms"),
        ("poly(x, 1e300)", "the limit is 5,000"),
        ("x+" * 500_001, "the limit is 1,000,000"),
        ("(" * 5000 + "x" + ")" * 5000, "100 deep"),
        ("sin(" * 5000, "100 deep"),
        ("-" * 5000 + "x", "100 deep"),
        ("x^" * 5000 + "x", "100 deep"),
        ("poly(poly(poly(x, 99), 99), 99)", "200,000 nodes"),
        ("f(" * 60 + "x" + ")" * 60, "200,000 nodes"),
    ],
    ids=lambda value: value[:16],
)
def test_limits_are_stated(text, stated):
    with pytest.raises(FormulaError, match=stated):
        parse(text, define={"f(u)": "u*u"})


def test_poly_has_every_monomial_once():
    assert str(parse("poly(x, y, 2)")) == "c0 + c1*x + c2*y + c3*x^2 + c4*x*y + c5*y^2"
    assert list(map(str, parse_terms("poly(log(x), 2)"))) == ["1", "log(x)", "log(x)^2"]


def test_weights_avoid_names_in_use():
    _, form = parse_equation("c2 = poly(x, 1) + c3*poly(z, 0)", columns=["c0"])
    assert str(form) == "c1 + c4*x + c3*c5"


def test_softmax_shares_add_to_one_at_any_scale():
    values = {"x": np.array([0.0, 1, 5000]), "y": np.array([0.0, 2, 5000]), "z": -1.0}
    shares = np.array([evaluate(term, values) for term in parse_terms("softmax(x, y, z)")])
    np.testing.assert_allclose(shares.sum(0), 1)
    np.testing.assert_allclose(shares[:, 1], np.exp([1, 2, -1]) / np.exp([1, 2, -1]).sum())


def test_definitions_are_inlined_and_may_use_earlier_ones():
    define = {"gauss(u)": "exp(-u^2)", "peak(u, w)": "gauss(u/w)"}
    assert parse("peak(w, u)", define=define) == parse("exp(-(w/u)^2)")
    assert parse_definitions(define)["gauss"] == (("u",), parse("exp(-u^2)"))


@pytest.mark.parametrize(
    "define",
    [
        {"f(u)": "f(u)"},
        {"sin(u)": "u"},
        {"f": "1"},
        {"f(u, u)": "u"},
        {"f(u)": "u*k"},
        ["f"],
        {1: 2},
    ],
)
def test_bad_definitions_are_refused(define):
    with pytest.raises(InputError):
        parse_definitions(define)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("t < 2", [0, 1]),
        ("0 < t <= 2", [1, 2]),
        ("t != 1", [0, 2, 3]),
        ("not t == 1", [0, 2, 3]),
        ("t = 0 or t > 1 and t < 3", [0, 2]),
        ("((t + 1)*2 > 2) & ((t < 2) | (t >= 3))", [1, 3]),
    ],
)
def test_conditions_select_rows_and_never_a_missing_one(text, kept):
    condition = parse_condition(text, ["t"])
    assert condition.names == ("t",)
    assert list(np.flatnonzero(evaluate_condition(condition, {"t": [0, 1, 2, 3, np.nan]}))) == kept


@pytest.mark.parametrize(("text", "advice"), [("time", "comparison"), ("tine < 5", "mean time")])
def test_bad_conditions_are_refused(text, advice):
    with pytest.raises(FormulaError, match=advice):
        parse_condition(text, ["time"])
