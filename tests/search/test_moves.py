"""Each of the default search's aimed moves, from a parent that only approximates the law."""

from random import Random

import numpy as np
import pytest

from lawfit.formula import evaluate, parse
from lawfit.kernels import EXACT
from lawfit.search.auto.aimed import waved
from lawfit.search.auto.archive import Archive
from lawfit.search.auto.encoding import Encoded, Freedom
from lawfit.search.auto.memory import Memory
from lawfit.search.auto.model import column
from lawfit.search.auto.products import multiplied
from lawfit.search.auto.pursuit import pursued
from lawfit.search.auto.recasting import recast
from lawfit.search.auto.rewriting import rewritten
from lawfit.search.auto.sites import Parent
from lawfit.search.auto.sparse import Regression
from lawfit.search.auto.tidying import tidy
from lawfit.search.auto.views import View
from lawfit.search.auto.writing import read, write
from lawfit.search.method import Problem

ROWS = 96


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def best_after(move, law, start, tries, **ranges):
    """The best formula, once the children of `start` are fitted to the law, if it is exact."""
    rng = np.random.default_rng(0)
    columns = {label: rng.uniform(*span, ROWS) for label, span in ranges.items()}
    y = evaluate(parse(law), columns)
    problem = Problem(tuple(columns), np.array(list(columns.values())), y, np.ones(ROWS))
    island = View("squared").island(problem, Memory(Archive(ROWS), Random(0)), home=False)
    language = island.language
    island.adopt([tidy(read(parse(start), problem.names), language)])
    model = island.archive.best.model
    for _ in range(tries):
        children = move(Parent(model, language, Freedom(), island.work, ROWS), island)
        island.fit([Encoded(child, language, Freedom()) for child in children], ROWS)
    best = island.archive.best
    assert best.loss < EXACT
    return write(best.model, best.price, language, problem).formula


def recasts(parent, island):
    return (recast(parent, parent.sites[0], island.language, island.memory) or [[]])[0]


def quests(parent, island):
    return pursued(parent, island.menus[0], island.language, island.memory)[0]


def products(parent, island):
    return multiplied(parent, island.menus[0], island.language, island.memory)[0]


def waves(parent, island):
    menu, screen = island.menus[0], island.breeder.screen
    return waved(parent, menu, island.ground.phases, screen, island.rng)[0]


def test_a_curve_is_found_for_the_quantity_inside_an_approximation():
    ranges = {"a": (1, 5), "b": (1, 5), "c": (1, 5)}
    found = best_after(recasts, "c*tanh(0.37*a/b)", "c*a/b/(1 + 0.2*a^2/b^2)^0.4", 3, **ranges)
    assert found.text(2) == "c*tanh(0.37*a/b)"


def test_a_ratio_of_sums_is_found_at_once():
    law = "k*(a - 2*b)/(1 + a*b + 3*b^2)"
    found = best_after(quests, law, "k*(a - 1.9*b)*a^-0.5*b^-1.4", 12, a=(1, 5), b=(1, 5), k=(1, 5))
    assert found.size <= parse(law).size + 6


def test_a_product_of_atoms_is_found_though_none_helps_alone():
    found = best_after(products, "(a - b)/log(a/b)", "a^0.6*b^0.4", 1, a=(5, 9), b=(1, 4))
    assert str(found) == "(a - b)/log(a/b)"


def test_a_wave_is_found_whose_frequency_changes():
    found = best_after(waves, "0.3 + sin(1.3*t^2 + 2.1*t)", "0.3", 12, t=(-3, 3))
    assert found.names == ("t",)


@pytest.mark.parametrize(
    ("tangle", "shorter"),
    [
        ("1/(a^2 - 2*a*b + b^2 + c)", "1/((a - b)^2 + c)"),
        ("1/(a*c + a*b + b*c + b^2)", "1/((a + b)*(b + c))"),
        ("1 - b/(a + b)", "a/(a + b)"),
    ],
)
def test_algebra_shortens_an_exact_formula(tangle, shorter):
    ranges = dict.fromkeys("abc", (1, 5))
    assert (
        str(best_after(lambda parent, _: rewritten(parent), tangle, tangle, 1, **ranges)) == shorter
    )


def test_a_long_series_does_not_pass_for_a_law():
    x = np.linspace(-1, 1, ROWS)

    def longest(y):
        found = Regression({column(0): x}, 16, y, np.ones(ROWS), None).solutions(1.0)
        return max(map(len, found))

    assert longest(np.exp(x)) <= 6
    assert longest(1 + x + 1e-3 * x**9) == 3
