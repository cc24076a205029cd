import pickle

import numpy as np
import pytest

from lawfit.formula import call, derivative, evaluate, export, fold, name, number, parse, simplify


def test_equal_formulas_are_interchangeable():
    built = np.float64(2) * name("x") ** 2 - call("sin", 1 / -name("y"))
    assert built == parse("2*x^2 - sin(1/-y)")
    assert len({built, parse(str(built)), pickle.loads(pickle.dumps(built))}) == 1
    assert number(-1) != number(-2)  # Python gives these two the same hash.


def test_a_formula_cannot_be_changed():
    with pytest.raises(AttributeError):
        name("x").leaf = "y"


def test_names_come_in_order_of_first_use():
    assert parse("b*x + a*exp(x/b)").names == ("b", "x", "a")


def test_names_are_substituted_all_at_once():
    swapped = parse("a*x - y").substitute({"x": name("y"), "y": name("x"), "a": 2})
    assert str(swapped) == "2*y - x"


def test_fold_visits_every_use_from_left_to_right():
    shared, seen = parse("x + y"), []
    fold(shared * shared, lambda node: seen.append(node.leaf), lambda n, _: seen.append(n.op))
    assert seen == ["x", "y", "add", "x", "y", "add", "mul"]


def test_a_sum_of_thousands_of_terms_needs_no_recursion():
    form = parse("poly(x, y, z, 21)")
    weights = {weight: 1.0 for weight in form.names if weight[0] == "c"}
    assert len(weights) == 2024
    assert parse(str(form)) == form == pickle.loads(pickle.dumps(form))
    point = {"x": 0.1, "y": 0.1, "z": 0.1}
    formula = form.substitute(weights)
    assert evaluate(simplify(formula), point) == pytest.approx(1 / 0.9**3)
    assert evaluate(derivative(formula, "x"), point) == pytest.approx(1 / 0.9**4)
    assert form.size > 2024 < form.latex().count("+") + 2 < form.tree().count("\n")
    code = {}
    exec(export(formula, "python"), code)
    assert code["predict"](**point) == pytest.approx(1 / 0.9**3)
