"""The default search's private form keeps a formula's value through every translation."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from lawfit.formula import call, name, number, parse
from lawfit.kernels.workspace import Workspace
from lawfit.search.auto.encoding import Freedom
from lawfit.search.auto.rewriting import tied
from lawfit.search.auto.sites import Parent
from lawfit.search.auto.tidying import tidy
from lawfit.search.auto.views import ground_of
from lawfit.search.auto.writing import read, write
from lawfit.search.method import Problem

ROWS = 24
COLUMNS = np.random.default_rng(0).uniform([[0.5], [1], [-2]], [[2], [3], [2]], (3, ROWS))
PROBLEM = Problem(("x", "y", "s"), COLUMNS, np.ones(ROWS), np.ones(ROWS))
LANGUAGE = ground_of(PROBLEM).language

formulas = st.recursive(
    st.sampled_from([*map(name, PROBLEM.names), *map(number, (1, 2, -1, 0.5, 0.37, -2.9))]),
    lambda inner: (
        st.builds(call, st.sampled_from(["add", "sub", "mul", "div"]), inner, inner)
        | st.builds(call, st.sampled_from(["exp", "log", "sin", "cos", "tanh", "sqrt"]), inner)
        | st.builds(call, st.just("pow"), inner, st.sampled_from([2, -1, 3, 1.5, 0.73]))
    ),
    max_leaves=8,
)


def tidied(formula):
    return tidy(read(formula, PROBLEM.names), LANGUAGE)


def text_of(model):
    return str(write(model, 0.0, LANGUAGE, PROBLEM).formula)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(formulas)
@np.errstate(all="ignore")
def test_tidying_writing_and_the_kernels_keep_the_value(formula):
    values = PROBLEM.predict(formula)
    assume(np.abs(values).max() < 1e4 and (model := tidied(formula)))
    same = pytest.approx(values, rel=1e-7, abs=1e-7)
    for form in (model, tied(model)):
        assert PROBLEM.predict(write(form, 0.0, LANGUAGE, PROBLEM).formula) == same
    parent = Parent(model, LANGUAGE, Freedom(), Workspace.of(COLUMNS, values, values), ROWS)
    assert parent.values(parent.root) == same


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("x*(1 + y/x)", "y + x"),
        ("x^2*y*s + x^2*y", "(s + 1)*y*x^2"),
        ("1/(1/x + 1/y)", "x*y/(x + y)"),
        ("exp(x)*exp(2*log(y) - s)", "y^2*exp(x - s)"),
        ("sin(pi/2 - x)", "cos(-x)"),
        ("sqrt((1 + x)^2*y^4)", "y^2*(x + 1)"),
    ],
)
def test_equal_formulas_meet(one, other):
    assert text_of(tidied(parse(one))) == text_of(tidied(parse(other)))


def test_a_fraction_is_not_stacked_where_it_need_not_be():
    assert text_of(tidied(parse("4.3/(1 + 0.62/x)"))) == "4.3*x/(x + 0.62)"
    assert text_of(tidied(parse("s/(1 + x*s/y^2)"))) == "s/(1 + x*s/y^2)"


def test_a_root_of_a_square_keeps_its_sign():
    assert text_of(tidied(parse("sqrt(s^2)"))) == "sqrt(s^2)"
