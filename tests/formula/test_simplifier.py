import numpy as np
import pytest

from lawfit.formula import evaluate, parse, simplify


@pytest.mark.parametrize(
    ("text", "tidy"),
    [
        ("1.0*G*m1^1*m2*r^-2 + 0.0", "G*m1*m2/r^2"),
        ("a + (-1)*b", "a - b"),
        ("-(a - b)", "b - a"),
        ("x*x/x + x/2 - y + y", "3*x/2"),
        ("x^0.5", "sqrt(x)"),
        ("x^1.5*x^(1/3)/x^(7/6)", "x^(2/3)"),
        ("2*pi*L^0.5*g^-0.5", "2*pi*sqrt(L/g)"),
        ("(4/3)*r^3*pi", "4*pi*r^3/3"),
        ("exp(-1/2*x^2)*(2*pi)^-0.5", "exp(-x^2/2)/sqrt(2*pi)"),
        ("m*(1 - v^2*c^-2)^(-1/2)", "m/sqrt(1 - v^2/c^2)"),
        ("log(2)/k", "log(2)/k"),
        ("1/2*x*2.5", "1.25*x"),
        ("0.5*pi*x", "1.5707963267948966*x"),
        ("0.5 + pi", "3.641592653589793"),
        ("sqrt(8)*x/sqrt(2)*cos(0)", "2*x"),
        ("sqrt(x*y)^2*x", "x^2*y"),
        ("2.5*(1.2*x + 3.5)", "3*x + 8.75"),
        ("3.3*(t - 1.7e9)", "3.3*(t - 1.7e9)"),
        ("exp(a)*exp(-b)/exp(c)", "exp(a - b - c)"),
        ("log(exp(x)) + exp(2*log(x))", "x + x^2"),
        ("cos(-x) - sin(-x)", "cos(x) + sin(x)"),
        ("sqrt(x^2) + abs(x)", "sqrt(x^2) + abs(x)"),
        ("sqrt(L^2) + abs(L)", "2*L"),
        ("x/0", "x/0"),
        ("1e-200*x*1e-200", "1e-200*x*1e-200"),
    ],
)
def test_tidy_forms(text, tidy):
    assert str(simplify(parse(text), positive=["L", "g"])) == tidy


@pytest.mark.parametrize("positive", [(), ("x",)])
def test_the_value_is_kept(positive, formulas, rows, steady):
    for expr in formulas:
        expected, sound = steady(expr, rows)
        tidy = simplify(expr, positive)
        got = evaluate(tidy, rows)
        np.testing.assert_allclose(got[sound], expected[sound], 1e-8, 1e-12, err_msg=str(expr))
