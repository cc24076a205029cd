import numpy as np
import pytest

from lawfit import GP, InputError, find, parse
from lawfit.formula import OPERATORS, fold, walk
from lawfit.search.classical.population import Brood, Species, blank, score
from lawfit.search.gp import FUNCTIONS, tournaments
from lawfit.search.residuals import spread


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def formulas(species, trees):
    return [species.read(trees, t) for t in range(len(trees.lengths))]


def depths(formula):
    """Of the shallowest leaf and of the deepest."""
    return fold(formula, lambda _: (0, 0), lambda _, d: (1 + min(d)[0], 1 + max(e[1] for e in d)))


def test_half_the_first_trees_are_full_and_half_are_grown(rng):
    species = Species("ab", FUNCTIONS, 63)
    found = [depths(tree) for tree in formulas(species, species.ramped(240, (2, 5), rng))]
    heights = [2, 3, 4, 5] * 30
    assert found[::2] == [(height, height) for height in heights]
    assert all(1 <= most <= height for (_, most), height in zip(found[1::2], heights, strict=True))
    assert sum(least < most for least, most in found[1::2]) > 40


def test_crossover_grafts_a_subtree_of_a_mate(rng):
    species = Species("ab", FUNCTIONS, 20)
    parents = blank(400, 20)
    for t in range(400):
        species.write(parents, t, parse("sin(a)*a" if t % 2 else "cos(b) + b"))
    children = formulas(species, species.crossed(parents, 1.0, rng))
    assert {parse("cos(b)*a"), parse("sin(a) + b")} <= set(children)
    assert formulas(species, species.crossed(parents, 0.0, rng)) == formulas(species, parents)


def test_trees_stay_whole_and_within_the_limit(rng):
    species = Species("ab", FUNCTIONS, 12)
    trees = species.ramped(200, (2, 6), rng)
    for _ in range(10):
        trees = species.crossed(trees, 1.0, rng)
    assert [tree.nodes for tree in formulas(species, trees)] == trees.lengths.tolist()
    assert trees.lengths.max() == 12


def test_mutation_changes_one_node_and_keeps_its_arity(rng):
    species = Species("abc", FUNCTIONS, 30)
    trees = species.ramped(200, (2, 4), rng)
    before = formulas(species, trees)
    species.mutate(trees, 1.0, rng)
    changes = []
    for old, new in zip(before, formulas(species, trees), strict=True):
        pairs = list(zip(walk(old), walk(new), strict=True))
        assert all(len(a.args) == len(b.args) for a, b in pairs)
        changes.append(sum((a.op, a.leaf) != (b.op, b.leaf) for a, b in pairs))
    assert max(changes) == 1
    assert np.mean(changes) > 0.8


def test_tournaments_prefer_low_errors_and_then_short_trees(rng):
    errors, lengths = np.array([np.inf, 0.5, 0.5 + 1e-15, 0.7]), np.array([1, 9, 3, 1])
    assert set(tournaments(errors, lengths, 20, 100, rng)) == {2}
    assert set(tournaments(errors, lengths, 100, 1, rng)) == {0, 1, 2, 3}


@pytest.mark.parametrize("scaled", [False, True])
def test_errors_agree_with_numpy_for_every_function(table, problem, rng, scaled):
    given = problem(table("a*b + c", rows=300, high=0.9), rng.uniform(0.5, 2, 300))
    weights = given.weights / spread(given.y, given.weights)
    species = Species(given.names, [*OPERATORS, "exp(-u^2)/2"], 7)
    trees = species.ramped(300, (0, 2), rng)
    errors = score(given, Brood(trees, species.alphabet, weights, scaled, False))
    for tree, error in zip(formulas(species, trees), errors, strict=True):
        values = given.predict(tree)
        if not np.isfinite(values).all():
            assert error == np.inf, tree
            continue
        if scaled:
            basis = np.column_stack([values - values[0], np.ones(300)])
            values = basis @ np.linalg.lstsq(basis * weights[:, None], given.y * weights, 1e-12)[0]
        assert error == pytest.approx(np.mean((weights * (given.y - values)) ** 2), rel=1e-6), tree


def test_finds_a_law_and_stops(table):
    found = find("y", table("a*b + sin(c)", low=-3, high=3), method="gp")
    assert found.stopped == "exact"
    assert found.best.formula.size == 6
    assert found.history[0].mse > found.history[-1].mse


def test_linear_scaling_is_an_option(table):
    data = table("6.6e-34*a*b + 1e-33")
    assert find("y", data, method=GP(generations=5)).stopped == "exact"
    assert find("y", data, method=GP(generations=5, linear_scaling=False)).stopped == "finished"


@pytest.mark.parametrize("scaled", [False, True])
def test_constant_fitting_is_an_option(table, scaled):
    data, settings = (
        table("log(a + 2.345)", names="a"),
        {"generations": 8, "linear_scaling": scaled},
    )
    assert find("y", data, method=GP(fit_constants=True, **settings)).stopped == "exact"
    assert find("y", data, method=GP(**settings)).stopped == "finished"


def test_a_half_power_stays_exact(table):
    found = find("y", table("2.5*a*sqrt(a)", noise=0.01, names="a"), method=GP(generations=5))
    assert "a^(3/2)" in str(found.best.formula)


def test_counts_a_population_a_generation(table):
    found = find("y", table("a", noise=1), method=GP(population=50, generations=3))
    assert (found.evaluations, found.stopped) == (200, "finished")


@pytest.mark.parametrize(
    "settings",
    [
        {"population": 1}, {"population": 10.5}, {"generations": -1}, {"heights": 4},
        {"heights": (5, 2)}, {"crossover": 1.5}, {"mutation": float("nan")}, {"tournament": 0},
        {"max_nodes": 10**6}, {"functions": []}, {"functions": ["sine"]}, {"functions": ["id"]},
        {"linear_scaling": "no"},
    ],
)  # fmt: skip
def test_refuses_bad_settings(settings):
    with pytest.raises(InputError):
        GP(**settings)
