"""The kernels against NumPy, for every row of the operator table."""

import numpy as np
import pytest

from lawfit.formula import OPERATORS, call, derivative, evaluate, name, parse
from lawfit.kernels import interpreter
from lawfit.kernels.fitting import Plan, fit_batch
from lawfit.kernels.screening import linearise
from lawfit.kernels.snapping import Prices
from lawfit.kernels.tape import Batch, Tape
from lawfit.kernels.workspace import Workspace

ULPS = 16  # in the argument and in the result


def hard_arguments(dtype):
    info = np.finfo(dtype)
    sizes = np.concatenate([
        np.geomspace(float(info.tiny) * 4, float(info.max) / 4, 150),
        np.linspace(0.01, 12, 150),
        [0, 0.5, 1, 2, 3, 80, 88, 700, np.inf, np.nan],
    ])  # fmt: skip
    return np.concatenate([sizes, -sizes]).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("op", OPERATORS.values(), ids=OPERATORS)
@np.errstate(all="ignore")
def test_values_match_numpy(op, dtype):
    values, info = hard_arguments(dtype), np.finfo(dtype)
    columns = np.array([grid.ravel() for grid in np.meshgrid(*[values] * op.arity)])
    names = "uv"[: op.arity]
    tape = Tape.of(call(op.name, *map(name, names)), names)
    (ours,) = interpreter.evaluate(Batch.of([tape]), columns)
    theirs = op.value(*columns)
    assert (np.isnan(ours) == np.isnan(theirs)).all()

    nudge = dtype(ULPS * info.eps)
    nearby = np.array([op.value(*(columns * (1 + sign * nudge))) for sign in (-1, 0, 1)])
    slack = nudge * np.abs(theirs) + 4 * info.tiny + (nudge if op.expansion else 0)
    if op.name == "pow":  # exp(v*log(u)) magnifies the rounding of its argument.
        slack += nudge * np.abs(theirs * np.log(np.abs(theirs)))
    low, high = np.fmin.reduce(nearby) - slack, np.fmax.reduce(nearby) + slack
    right = (ours == theirs) | np.isnan(theirs) | ((low <= ours) & (ours <= high))
    if op.name in ("sin", "cos", "tan"):  # A huge argument has no digits of phase.
        right |= (np.abs(columns[0]) * nudge > 0.01) & (
            (np.abs(ours) <= 1.001) | (op.name == "tan")
        )
    assert right.all(), columns[:, ~right][:, :5]


@pytest.mark.parametrize("op", OPERATORS.values(), ids=OPERATORS)
def test_slopes_match_the_operator_table(op):
    x = np.linspace(0.1, 0.9, 40)
    form = call(op.name, *(parse("a*x"), parse("b*x"))[: op.arity])
    values = {"a": 0.8, "b": 1.3}
    work = Workspace.of(x[None], np.zeros(40), np.ones(40))
    tape = Tape.of(form.substitute(values), ["x"], free=True)
    linearise(Batch.of([tape]), work, 40)
    for step, label in zip((0, 2), "ab"[: op.arity], strict=False):
        exact = evaluate(derivative(form, label), values | {"x": x})
        assert work.adjoints[step, :40] == pytest.approx(exact, rel=1e-9)


def test_a_batch_is_fitted_and_an_undefined_candidate_is_dropped():
    x = np.linspace(0.1, 4, 100)
    work = Workspace.of(x[None], 3 * np.exp(-0.7 * x) + 0.2, np.ones(100))
    texts = ["1.5*exp(-0.3*x) + 0.5", "log(x - 2.5)"]
    batch = Batch.of([Tape.of(parse(text), ["x"], free=True) for text in texts])
    prices = Prices(np.zeros((1, 2)), np.zeros((1, 2)))
    losses, _ = fit_batch(batch, work, Plan(50, 30, 0.0, False), prices, np.full(2, np.inf))
    assert losses[0] < 1e-20
    assert np.abs(batch.constants[:3]) == pytest.approx([3, 0.7, 0.2])
    assert losses[1] == np.inf
