import math

import numpy as np
import pytest
import sympy as sp
from matplotlib.mathtext import MathTextParser

from lawfit.formula import OPERATORS, call, evaluate, name, number, parse


@pytest.mark.parametrize(
    "text",
    [
        "G*m1*m2/r^2",
        "4/3*pi*x^(2/3)",
        "a - (b - c) - 2*x",
        "-x^2 + (-x)^2 + (x^y)^z + x^(y^z)",
        "a/(b*c)*(-d)",
        "6.62607015e-34*f + 1.7e9 + 299792458 + 0.30000000000000004",
        "log(`T (°C)`)",
    ],
)
def test_text_is_what_a_person_would_write(text):
    assert str(parse(text)) == text


def test_signs_and_fractions_are_tidied():
    x = name("x")
    assert str(1 + number(-2) * x ** (2 / 3) - number(-math.pi)) == "1 - 2*x^(2/3) + pi"


def test_rounding_is_for_display():
    assert parse("9449.9623*x + 1.23456e-7 + 123456789").text(3) == "9450*x + 1.23e-7 + 1.23e8"


def test_printing_then_parsing_keeps_the_value(formulas, rows):
    for expr in formulas:
        again = parse(str(expr))
        np.testing.assert_allclose(evaluate(again, rows), evaluate(expr, rows), 1e-9, 1e-14)
        assert parse(str(again)) == parse(str(parse(str(again))))


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("-G*m1/r^2", r"-\frac{G \, m_{1}}{r^{2}}"),
        ("2*pi*sqrt(theta_max)", r"2 \, \pi \, \sqrt{\theta_{\mathrm{max}}}"),
        ("(a/b)^(2/3)*2", r"\left(\frac{a}{b}\right)^{2/3} \cdot 2"),
        ("1.5e-7^x", r"\left(1.5 \times 10^{-7}\right)^{x}"),
        (r"`\input{$}`", r"\mathrm{{\backslash}input\{\$\}}"),
    ],
)
def test_latex(text, latex):
    assert parse(text).latex() == latex


def test_matplotlib_can_draw_every_operator_and_awkward_name():
    exprs = [call(op.name, *[name("x")] * op.arity) for op in OPERATORS.values()]
    exprs += [
        name(n) ** 2 for n in ("T (°C)", "$a_b^c$", "50% #1 & {~\\", "it's \"µ\" m²'", "λ0", "")
    ]
    for expr in exprs:
        assert MathTextParser("path").parse(f"${expr.latex()}$").width > 0


def test_tree():
    assert parse("a*x + sin(x) + 2").tree().splitlines() == [
        "+",
        "├─ *",
        "│  ├─ a",
        "│  └─ x",
        "├─ sin",
        "│  └─ x",
        "└─ 2",
    ]


def test_sympy_text_keeps_digits_and_exact_exponents():
    expr = parse("0.30000000000000004*x^(1/3)*y^1.5/z^2 + pi/2 + 6.62607015e-34*x^0.2")
    assert str(expr.to_sympy()) == (
        "6.62607015e-34*x**(1/5) + 0.30000000000000004*x**(1/3)*y**(3/2)/z**2 + pi/2"
    )
    assert (name("E") ** (1 / 3)).to_sympy() == sp.Symbol("E") ** sp.Rational(1, 3)


def test_sympy_does_not_work_out_enormous_powers():
    assert parse("9^9^9").to_sympy() == sp.oo
    assert parse("(2*x)^1e12").to_sympy().is_Mul


@pytest.mark.parametrize("op", OPERATORS.values(), ids=lambda op: op.name)
def test_sympy_reads_back_every_operator(op, rows):
    expr = call(op.name, *[name("x"), name("z")][-op.arity :])
    function = sp.lambdify(sp.symbols("x z"), sp.sympify(str(expr.to_sympy())), "numpy")
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(function(rows["x"], rows["z"]), evaluate(expr, rows), 1e-13)


@pytest.mark.parametrize(
    "text",
    [
        "x",
        "2*pi/3",
        "a*x + b - c",
        "6.674e-11*m*M/r^2",
        "2*pi*sqrt(L/g)",
        "a/(b*c^2)*a",
        "exp(-x^2/2)/sqrt(2*pi)",
        "m/sqrt(1 - v^2/c^2)",
        "2.5*(x + y)",
        "a/exp(x + 1.5)",
        "sqrt(2.5*x*y) + x^y",
        "logistic(x - 1) + relu(x)*cos(-x)",
    ],
)
def test_size_counts_the_nodes_of_sympys_tree(text):
    def count(node):
        return 1 if node.is_number or node.is_Atom else 1 + sum(map(count, node.args))

    expr = parse(text)
    assert expr.size == count(expr.to_sympy().xreplace({sp.pi: math.pi}))


def test_every_formula_has_a_size(formulas):
    assert all(expr.size >= 1 for expr in formulas)
