"""From a form and observations to a `Fit`: globally for `fit`, and locally for the search."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting.centring import centre
from lawfit.fitting.descent import Optimum, descend
from lawfit.fitting.linear import solve_linear
from lawfit.fitting.local import Local
from lawfit.fitting.losses import (
    Loss,
    has_fixed_weights,
    relative_weight,
    robust_scale,
    settle,
    temper,
)
from lawfit.fitting.model import Model
from lawfit.fitting.observations import Observations, counted
from lawfit.fitting.result import Fit
from lawfit.fitting.rows import EPS, Rows, sample_index
from lawfit.fitting.scores import score
from lawfit.fitting.solution import Solution
from lawfit.fitting.starts import find_minimum
from lawfit.formula import Expr, Floats, decimal, evaluate, quote, walk

_POLISH_STEPS = 16  # The search has a time limit, and starts close to the answer.


@np.errstate(all="ignore")
def polish(
    form: Expr, start: Mapping[str, float], observations: Observations, *, loss: Loss = "squared"
) -> Fit:
    """Descend from `start`, whose names are the parameters. It takes a bounded number of steps."""
    model = Model(form, [name for name in form.names if name in start])
    tolerance, steps = 0.01, _POLISH_STEPS  # The tolerance is in standard errors.
    if (count := len(observations.y)) > 100_000:  # Passes are dear: get close on a sample.
        sample = observations.select(sample_index(count, 20_000))
        start, tolerance, steps = polish(form, start, sample, loss=loss).values, 0.1, 3
    theta = np.array([start[name] for name in model.names], dtype=float)
    optimum = settle(model, observations, loss, theta, tolerance, steps) if len(theta) else None
    if optimum is None:
        ones = np.ones(len(theta))
        optimum = Optimum(theta, Local(np.diag(0 * ones), 0 * ones, 0.0, ones), "stalled")
    fit = _result(Solution.at(model, optimum), observations, loss)
    if len(theta) and not has_fixed_weights(observations, loss):
        unmoved = replace(fit.solution, values={n: float(start[n]) for n in model.names})
        before = _result(unmoved, observations, loss)
        return fit if fit.scores.log_likelihood >= before.scores.log_likelihood else before
    return fit


@np.errstate(all="ignore")
def estimate(
    form: Expr,
    observations: Observations,
    loss: Loss,
    start: Mapping[str, float],
    fixed: Mapping[str, float],
    bounds: Mapping[str, tuple[float, float]],
) -> Fit:
    """The best parameters of a form, or an InputError that says why there are none."""
    parameters = [name for name in form.names if name not in observations.columns]
    free = [name for name in parameters if name not in fixed]
    model = _model(form.substitute(fixed) if fixed else form, tuple(free), tuple(bounds.items()))
    linear = bool(model.linear.all())
    centring = centre(model, observations.rows) if linear and not bounds else None
    working = Model(centring.form, free) if centring else model
    optimum = _minimise(working, observations, loss, np.array([start.get(n, np.nan) for n in free]))
    if optimum is None:
        raise InputError(_why_undefined(model, observations.rows))
    if reason := _why_unconverged(optimum, loss):
        raise InputError(f"The fit of {form} did not converge: {reason}")

    solution = shifted = Solution.at(working, optimum)
    solution = centring.undo(shifted) if centring else solution
    solution = solution.shortest() if linear and not bounds else solution
    values = solution.values | dict(fixed)
    solution = replace(solution, form=form, values={name: values[name] for name in parameters})
    rounds_away = centring and _rounds_away(model, solution, shifted, observations.rows)
    fit = _result(solution, observations, loss, shifted if rounds_away else None)
    if not math.isfinite(fit.mse):
        raise InputError(_why_undefined(model, observations.rows))
    if centring and not rounds_away:  # The last digits of the errors are in the centred residuals.
        noise = score(shifted.formula, observations, loss, shifted.rank)[1]
        fit = replace(fit, solution=replace(fit.solution, noise=noise))
    cautions = tuple(_cautions(fit, model, optimum))
    return replace(fit, notes=fit.notes + cautions) if cautions else fit


@lru_cache(maxsize=16)
def _model(
    form: Expr, free: tuple[str, ...], bounds: tuple[tuple[str, tuple[float, float]], ...]
) -> Model:
    """Kept, because one form is often fitted to many small tables."""
    return Model(form, free, dict(bounds))


def _minimise(
    model: Model, observations: Observations, loss: Loss, start: Floats
) -> Optimum | None:
    def solve(rows: Rows, theta: Floats) -> Optimum | None:
        return solve_linear(model, rows) if model.linear.all() else find_minimum(model, rows, theta)

    rows = observations.rows
    first = solve(
        replace(rows, weight=relative_weight(rows.y, rows)) if loss == "relative" else rows, start
    )
    if first is None or has_fixed_weights(observations, loss) or not len(start):
        return first
    theta = first.theta
    if loss == "robust":
        # Wild rows can drag least squares into another valley, so also begin without the extremes.
        middle = np.median(rows.y)
        spread = robust_scale(lambda part: part.y - middle, Rows({}, rows.y), 0)
        calm = 1 / (1 + ((rows.y - middle) / (3 * spread)) ** 2)
        second = solve(replace(rows, weight=rows.weighted(calm)), start)
        sample = rows.sample(20_000)
        ends = [_shed_outliers(model, sample, end.theta) for end in (first, second) if end]
        theta = min(ends, key=lambda end: end[0])[1]
        if again := solve(temper(model, theta, sample, gently=True), start):
            theta = min([*ends, _shed_outliers(model, sample, again.theta)], key=lambda e: e[0])[1]
    return settle(model, observations, loss, theta, 1e-6)


def _shed_outliers(model: Model, rows: Rows, theta: Floats) -> tuple[float, Floats]:
    """The scale of the residuals and the parameters, after weighing outliers down gently."""
    for _ in range(20):
        tempered = temper(model, theta, rows, gently=True)
        optimum = descend(model, tempered, theta, tolerance=0.1, most_steps=20)
        if optimum is None or optimum.theta is theta:
            break
        theta = optimum.theta
    return robust_scale(partial(model.residuals, theta), rows, len(theta)), theta


def _result(
    solution: Solution, observations: Observations, loss: Loss, centred: Solution | None = None
) -> Fit:
    scores, noise = score((centred or solution).formula, observations, loss, solution.rank)
    inputs = [name for name in solution.form.names if name not in solution.values]
    used = {*inputs, *observations.target.names}
    return Fit(
        target=observations.target,
        solution=replace(solution, noise=noise),
        centred=centred and replace(centred, noise=noise),
        scores=scores,
        ranges={name: observations.ranges[name] for name in inputs},
        loss=loss,
        units={name: unit for name, unit in observations.units.items() if name in used},
        origins={name: origin for name, origin in observations.origins.items() if name in used},
        notes=observations.notes,
        observations=observations,
    )


def _rounds_away(model: Model, raw: Solution, shifted: Solution, rows: Rows) -> bool:
    """Whether adding up raw powers would lose digits that the fit has."""
    rows = Rows(rows.columns, rows.y).sample(1000)
    rounding = EPS * (np.abs(raw.theta) @ np.abs(model.linear_system(raw.theta, rows)[:-1])).max()
    noise = np.sort(np.abs(rows.y - evaluate(shifted.formula, rows.columns)))[len(rows) // 2]
    return not rounding <= max(1e-9 * rows.y.std(), 1e-5 * noise)


def _why_unconverged(optimum: Optimum, loss: Loss) -> str | None:
    if optimum.state == "unfinished" and loss == "relative":
        return "its weights did not settle. Relative error suits curves that stay clear of zero."
    if optimum.state == "unfinished":
        return (
            "its error was still falling when the steps ran out. "
            "Give start= or bounds=, fix a parameter, or choose a simpler form."
        )
    if max([*np.abs(optimum.theta).tolist(), *optimum.local.norms.tolist()], default=0) > 1e280:
        return (
            "a parameter outgrew the range of numbers. "
            "Count the inputs from a nearer origin, as in exp(-k*(t - 2000))."
        )
    return None


def _why_undefined(model: Model, rows: Rows) -> str:
    """Point at the innermost part that fails whatever the parameters are, if there is one."""
    for node in walk(model.form):
        if node.args and all(name in rows.columns for name in node.names):
            values = np.broadcast_to(evaluate(node, rows.columns), len(rows))
            if count := np.count_nonzero(~np.isfinite(values)):
                return (
                    f"{node} is undefined on {counted(count, 'row')}. "
                    "Change the formula, or select the other rows with where=."
                )
    return (
        f"The fit did not converge: no parameters were found for which {model.form} is finite on "
        "every row. Give start=, widen bounds=, or select rows with where=."
    )


def _cautions(fit: Fit, model: Model, optimum: Optimum) -> Iterator[str]:
    if loose := ", ".join(map(quote, fit.undetermined)):
        cause = "the best fit lies at no finite value" if optimum.state == "adrift" else None
        yield (
            f"The data cannot determine {loose}: {cause or 'other values fit just as well'}. "
            "For error bars, fix a parameter or simplify the form."
        )
    if "e" in model.names and any(n.op == "pow" and n.args[0].leaf == "e" for n in walk(fit.form)):
        yield "e was fitted as a parameter. For the exponential function, write exp(...)."
    for name, low, high in zip(model.names, model.low, model.high, strict=True):
        if (value := fit.solution.values[name]) in (low, high):
            yield f"{quote(name)} is at its bound, {decimal(value)}; the errors ignore the bound."
    if optimum.state == "stalled" and not loose:
        yield "The best fit is at a kink or an edge of the formula's domain: errors are rough."
    if fit.dof == 0 and fit.scores.chi2 is None:
        yield "With as many parameters as rows, nothing is left to estimate errors from."
    if fit.scores.outliers:
        yield f"Gave no weight to {counted(fit.scores.outliers, 'row')} far from the curve."
    if fit.centred:
        yield "The formula is shifted because raw powers would round it away. Compute with it."
