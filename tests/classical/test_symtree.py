import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest

from lawfit import IT, InputError, SymTree, find
from lawfit.search.classical.terms import interactions
from lawfit.search.subsets import Limits, Subsets

PAPER = SymTree(functions=["sin", "cos", "tan", "sqrt(abs(u))", "log", "log1p"])


def terms_of(found):
    return set(IT.from_expr(found.best.formula, ["a", "b", "c"]).terms)


def test_finds_the_example_of_the_lectures(table):
    found = find("y", table("3.5*sin(a^2*b) + 5*log(b^3/a)"), method="symtree")
    assert found.best.formula.text(9) == "3.5*sin(a^2*b) + 5*log(b^3/a)"
    assert found.stopped == "exact"


@pytest.mark.parametrize(
    "law",
    [
        "a + a^2 + a^3 + a^4 + a^5",
        "sin(a) - sin(b^2)",
        "5*sqrt(abs(a)) + log(a^2) + 100",
        "a*b*c*d*e",
    ],
)
def test_finds_laws_on_columns_that_change_sign(table, law):
    data = table(law, low=-5, high=5, names="abcde")
    assert find("y", data, method=PAPER).best.formula.text(9) == law


def test_noise_earns_no_terms(table):
    found = find("y", table("2*a*b/c + a^2 + 1", noise=0.05), method=SymTree(rounds=4))
    assert terms_of(found) == {((1, 1, -1), "id"), ((2, 0, 0), "id")}
    assert len(found.front) >= 3


def test_no_rounds_is_linear_regression(table):
    found = find("y", table("a*b"), method=SymTree(rounds=0))
    assert terms_of(found) == {((1, 0, 0), "id"), ((0, 1, 0), "id")}


def test_keeps_to_max_terms(table):
    found = find("y", table("exp(a*b - c)"), method=SymTree(rounds=3, max_terms=4))
    assert len(terms_of(found)) == 4


def test_a_term_that_fits_one_wild_row_is_dropped(table):
    data = table("a", noise=0.1, low=-2)
    data["b"][0], data["y"][0] = 1e-5, data["y"][0] + 2
    terms = terms_of(find("y", data, method=SymTree(rounds=1, functions=["id"])))
    assert terms == {((1, 0, 0), "id")}


def test_a_very_wide_table_is_narrowed(table):
    data = table("2*x150 + x7", rows=120, names=[f"x{j}" for j in range(200)])
    assert set(find("y", data, method="symtree").best.inputs) == {"x150", "x7"}


def test_interactions_are_sums_and_differences():
    new = interactions(np.array([[0, 1, 0], [2, 1, 1]], np.int16))
    assert {tuple(row[1:]) for row in new.tolist()} == {
        (2, 0), (2, 1), (2, 2), (0, 1), (0, -1), (0, 0),
    }  # fmt: skip


def random_subsets(count, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(count, 3)) @ rng.normal(size=(3, 40)) + rng.normal(size=(count, 40))
    target = values[:4].sum(axis=0) + rng.normal(size=40)
    prices = rng.uniform(1, 4, count)
    return Subsets.of(values / 20, target / 50, prices, np.ones(count))


@pytest.mark.parametrize("seed", range(3))
def test_a_small_pool_gets_its_very_best_subset(seed):
    subsets = random_subsets(8, seed)
    every = [list(subset) for k in range(9) for subset in combinations(range(8), k)]
    assert subsets.best([], np.ones(8, bool), Limits(8)) == min(every, key=subsets.length)


@pytest.mark.parametrize("seed", range(3))
def test_no_single_change_improves_the_subset_of_a_large_pool(seed):
    subsets = random_subsets(20, seed)
    best = set(subsets.best([19, 18], np.ones(20, bool), Limits(20)))
    changes = [best ^ {j} for j in range(20)] + [best ^ {i, j} for i in best for j in range(20)]
    refitted = [subsets.length(list(each)) for each in changes if len(each) >= len(best) - 1]
    assert subsets.length(list(best)) <= min(refitted) + 1e-5


@pytest.mark.parametrize(
    "settings", [{"rounds": -1}, {"leaves": 0}, {"functions": "sin"}, {"functions": ["*"]}]
)
def test_refuses_bad_settings(settings):
    with pytest.raises(InputError):
        SymTree(**settings)


def test_needs_no_compiler():
    code = (
        "import sys, lawfit; lawfit.GP();"
        "lawfit.find('y', {'x': [1, 2, 3, 4, 5], 'y': [1, 4, 9, 16, 25]}, method='symtree');"
        "sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
