"""Which of a few given candidates is picked, where the best fit is not the safest."""

import numpy as np
import pytest

import lawfit
from lawfit.formula import evaluate, parse
from lawfit.search.method import Candidate, Round
from lawfit.search.surroundings import Surroundings


class Offer:
    """A search method that finds just these formulas, each at its price."""

    honours, most_rows, prepare_process = frozenset(), 1000, None

    def __init__(self, prices):
        self.prices = prices

    def compile(self):
        pass

    def search(self, problem, budget, pool):
        offers = self.prices.items()
        yield Round([Candidate.of(parse(text), problem.names, price) for text, price in offers], 1)


def pick(prices, data, **options):
    return lawfit.find("y", data, method=Offer(prices), n_jobs=1, **options).best


def test_a_pole_between_the_rows_loses_to_a_slightly_worse_fit():
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(0, 4, 300), rng.uniform(6, 10, 300)]
    data = {"x": x, "y": 2 * x + 0.9 / (x - 5) + rng.normal(0, 1, 600)}
    assert str(pick({"2*x + 0.9/(x - 5)": 30, "2*x": 10}, data).form) == "c0*x"


def test_a_pole_that_serves_as_a_look_up_table_is_refused():
    rng = np.random.default_rng(0)
    x, k = rng.uniform(0, 10, 300), rng.integers(1, 7, 300)
    data = {"x": x, "k": k, "y": 2 * x + 0.3 / np.sin(0.84 * k) + rng.normal(0, 0.3, 300)}
    assert pick({"2*x + 0.3/sin(0.84*k)": 28, "2*x": 10}, data).inputs == ("x",)


@pytest.mark.parametrize("law", ["3/(x - 0.7)", "2*(1 - cos(x))/x"])
def test_a_law_keeps_a_pole_that_the_rows_show_and_a_hole(law):
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(-9, 0.5, 150), rng.uniform(0.9, 9, 150)]
    data = {"x": x, "y": evaluate(parse(law), {"x": x}) + rng.normal(0, 0.15, 300)}
    assert pick({law: 22, "0.1*x": 10}, data).r2 > 0.9


@pytest.mark.parametrize("time_limit", [None, 1e-9])
def test_a_formula_that_hangs_on_a_few_rows_loses_even_when_time_is_up(time_limit):
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(0, 1, 398), 1.5, 1.5]
    y = 4 * x + rng.normal(0, 1, 400) + np.r_[np.zeros(398), 5, 25]
    offers = {"4*x + 15*logistic(99*(x - 5/4))": 25, "4*x": 10}
    assert str(pick(offers, {"x": x, "y": y}, time_limit=time_limit).form) == "c0*x"


def test_a_pole_that_the_last_fit_brings_is_noticed():
    rng = np.random.default_rng(0)
    a = rng.uniform(1, 9, 400)
    b = a * rng.uniform(0.1, 0.8, 400)
    data = {"a": a, "b": b, "y": 3 / (a - 0.5 * b) + rng.normal(0, 0.4, 400)}
    best = pick({"3.5/(a + 0.01*b)": 30, "4/a": 12}, data)
    assert best.inputs == ("a",)


def test_a_law_keeps_a_pole_that_its_rows_never_reach():
    rng = np.random.default_rng(0)
    a = rng.uniform(1, 9, 400)
    b = a * rng.uniform(0.1, 0.8, 400)
    data = {"a": a, "b": b, "y": 3 / (a - b) + rng.normal(0, 0.1, 400)}
    assert str(pick({"3/(a - b)": 20, "6/a": 12}, data).form) == "c0/(a - b)"


def around(ranges=None, **columns):
    columns = {label: np.asarray(values, float) for label, values in columns.items()}
    return Surroundings(columns, next(iter(columns.values())), ranges or {})


@pytest.mark.parametrize(
    ("formula", "may", "does"),
    [
        ("1/(a + b)", False, False),
        ("1/(a - b)", True, True),
        ("(a - b)^-2", True, True),
        ("a/(b*(a - b)^2)", True, True),
        ("tan(a)", True, True),
        ("sqrt(a - 1.5)", True, True),
        ("1/(a - 3.05)", True, False),
    ],
)
def test_a_pole_is_inside_the_ranges_or_only_near_them(formula, may, does):
    near = around(a=np.linspace(1, 3, 50), b=np.linspace(2, 4, 50))
    with np.errstate(all="ignore"):
        assert (near.may_have_pole(parse(formula)), near.has_pole(parse(formula))) == (may, does)


def test_poles_are_sought_in_the_whole_tables_range_not_the_samples():
    x, formula = np.linspace(1, 3, 50), parse("1/(x - 5)")
    assert not around(x=x).may_have_pole(formula)
    assert around({"x": (1, 8)}, x=x).has_pole(formula)


def test_a_wave_that_skips_cycles_between_levels_is_a_look_up_table():
    near = around(day=np.arange(140) % 7, t=np.linspace(0, 300, 140))
    assert near.skips_cycles(parse("sin(41.3*day)"))
    assert not near.skips_cycles(parse("sin(2*pi*day/7)"))
    assert not near.skips_cycles(parse("sin(41.3*t)"))


@pytest.mark.parametrize("count", [np.arange(100) % 5 + 1, np.arange(2, 102)])
def test_a_count_may_next_be_zero(count):
    formula = parse("3 + 1/n")
    with np.errstate(all="ignore"):
        assert around(n=count).risk(formula) > 0.01
        assert around(n=count + 0.5).risk(formula) == 0
