"""Checks that every row of the operator table gets by being there."""

import math

import numpy as np
import pytest

from lawfit.formula import OPERATORS, bounds, call, derivative, evaluate, name, parse, walk

pytestmark = pytest.mark.parametrize("op", OPERATORS.values(), ids=lambda op: op.name)
U = np.linspace(-3.05, 3, 41)


def applied(op):
    return call(op.name, *map(name, "uv"[: op.arity]))


def test_slopes_match_finite_differences(op):
    expr, values = applied(op), {"u": U, "v": U[::-1] + 0.01}
    for variable in expr.names:
        up, down = (
            evaluate(expr, values | {variable: values[variable] + h}) for h in (1e-6, -1e-6)
        )
        inside = np.isfinite(up - down)
        slope = evaluate(derivative(expr, variable), values)
        assert inside.sum() > 10
        np.testing.assert_allclose(slope[inside], (up - down)[inside] / 2e-6, 1e-6, 1e-8)


def test_bounds_hold_and_are_tight(op):
    rng, finite = np.random.default_rng(0), 0
    for trial in range(150):
        u, v = np.sort(rng.normal(size=(2, 2)) * rng.choice([0.5, 4]))
        v = np.round(v[[0, 0]]) if trial % 2 else v
        low, high = bounds(applied(op), {"u": u, "v": v})
        grid = {"u": np.linspace(*u, 2001), "v": np.linspace(*v, 3)[:, None]}
        values = evaluate(applied(op), grid)
        assert math.isnan(low) == np.isnan(values).any() or math.isinf(low)
        if math.isfinite(low + high):
            finite += 1
            assert low - 1e-12 * abs(low) <= values.min() <= low + 0.01 * (high - low + 1e-9)
            assert high + 1e-12 * abs(high) >= values.max() >= high - 0.01 * (high - low + 1e-9)
    assert finite > 10


def test_other_spellings_have_the_same_value(op):
    values = {"u": np.append(U, [-1, 0, 1]), "v": 2.0}
    expected = evaluate(applied(op), values)
    texts = [str(applied(op)), *(f"{alias}(u)" for alias in op.aliases)]
    texts += [f"{op.parity}*({applied(op).substitute({'u': -name('u')})})"] * abs(op.parity)
    if op.expansion:
        texts.append(op.expansion)
        assert not any(OPERATORS[n.op].expansion for n in walk(parse(op.expansion)) if n.args)
    for text in texts:
        np.testing.assert_allclose(evaluate(parse(text), values), expected, 1e-12, 1e-15)
