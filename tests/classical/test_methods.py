"""What every method promises the search loop."""

import pickle

import numpy as np
import pytest

from lawfit import GP, InputError, SymTree, find, parse
from lawfit.formula import walk
from lawfit.search.method import Candidate

HARD = "exp(a*b - c)/(1 + a)"


@pytest.fixture(
    params=[GP(population=300, generations=8), SymTree(rounds=3)], ids=["gp", "symtree"]
)
def method(request):
    return request.param


def test_settings_pickle_and_hash(method):
    assert {pickle.loads(pickle.dumps(method))} == {method}


def test_one_and_two_threads_give_the_same_front(method, table):
    one, two = (
        find("y", table(HARD, rows=1000), method=method, max_evaluations=1111, n_jobs=jobs)
        for jobs in (1, 2)
    )
    assert [fit.formula for fit in one.front] == [fit.formula for fit in two.front]
    assert (one.evaluations, one.stopped) == (1111, "evaluations")


def test_rows_are_weighted(method, table):
    data = table("a*b") | {"dy": np.ones(200)}
    data["y"][:40], data["dy"][:40] = 100 * data["c"][:40], 1e9
    assert find("y", data, method=method, sigma="dy").best.formula.names in (("a", "b"), ("b", "a"))


@pytest.mark.parametrize("scale", [1e-34, 1e30])
def test_units_do_not_matter(method, table, scale):
    data = table("a/b")
    data["a"], data["y"] = data["a"] * 1e14, data["y"] * scale
    assert find("y", data, method=method).verdict == "exact"


def test_three_rows_are_enough(method):
    assert find("y", {"x": [1, 2, 4], "y": [2.5, 5, 10]}, method=method).best.mse < 1e-20


def test_operators_and_max_size_steer_it(method, table):
    found = find("y", table(HARD), method=method, operators=["+", "*", "exp"], max_size=12)
    used = {node.op for fit in found.front for node in walk(fit.formula)}
    assert "exp" in used
    assert not used & {"sin", "cos", "log", "sqrt", "div"}
    assert max(fit.formula.size for fit in found.front) <= 12
    assert found.best.r2 > 0.6


@pytest.mark.parametrize("method", [GP(functions=["+", "tan"]), SymTree(functions=["tan"])])
def test_functions_must_be_among_the_operators(method, table):
    with pytest.raises(InputError, match="'tan' is not among the operators"):
        find("y", table(HARD), method=method, operators=["+", "*"])


def test_powers_are_products_where_the_operators_have_none(method, table):
    found = find("y", table("2 - a*a*b"), method=method, operators=["+", "*"])
    assert found.verdict == "exact"
    assert {node.op for node in walk(found.best.formula) if node.args} == {"add", "mul"}


def test_uses_defined_functions(method, table):
    found = find("y", table("3*exp(-(a*b)^2)"), method=method, define={"gauss(z)": "exp(-z^2)"})
    assert found.verdict == "exact"
    with pytest.raises(InputError, match="cannot use f"):
        find("y", table("a"), method=method, define={"f(p, q, r)": "p*q + r"})


def test_a_resumed_search_is_never_worse(method, table):
    first = find("y", table(HARD), method=method)
    second = find("y", table(HARD), method=method, resume=first, max_evaluations=100)
    assert second.best.mse <= first.best.mse * 1.0001


def test_a_guess_is_built_upon(method, table, problem, reports):
    guess = Candidate.of(parse("sin(a^5*b^3/c^4)"), "abc", 20)
    given = problem(table("3*sin(a^5*b^3/c^4) + 2"), starts=(guess,))
    assert reports(method, given)[-1].stop == "exact"
