"""`find`: check the request, run the method, and choose."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from lawfit.errors import InputError
from lawfit.files import check_writable
from lawfit.fitting import Observations, check_loss, observe
from lawfit.formula import Expr, name, parse, quote
from lawfit.search import checkpoints, starts
from lawfit.search.choice import Choice
from lawfit.search.found import Found
from lawfit.search.garbage import seldom_collecting
from lawfit.search.knowledge import Knowledge
from lawfit.search.loop import Listener, Run, prepare
from lawfit.search.method import Budget, Candidate, Method, Problem
from lawfit.search.pools import pool_for
from lawfit.search.rating import Rater
from lawfit.search.sampling import Sample
from lawfit.table import Table, read

METHODS = {"auto": "Auto", "gp": "GP", "symtree": "SymTree"}  # each in the module of its name
FEWEST_ROWS, MOST_INPUTS = 3, 1000


def find(
    target: str,
    data: Any,
    *,
    inputs: Sequence[str] | None = None,
    method: str | Method = "auto",
    time_limit: float | None = 30,
    max_evaluations: int | None = None,
    n_jobs: int = -1,
    random_state: int | None = 0,
    where: str | None = None,
    sigma: Any = None,
    weights: Any = None,
    loss: str | None = None,
    operators: Sequence[str] | None = None,
    max_size: int | None = None,
    define: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    template: str | None = None,
    guesses: Sequence[str] | None = None,
    monotonic: Mapping[str, int] | None = None,
    resume: Found | str | os.PathLike[str] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    client: Any = None,
    progress: Listener | None = None,
) -> Found:
    """Discover a formula for `target`, a column or a formula of columns such as "log(y)".

    The search ends at `time_limit` seconds or `max_evaluations` fitted candidates, or sooner when
    its pick is exact or leaves only noise. `progress` is called about ten times a second, and
    stops the search by returning True. docs/finding.md describes every option.
    """
    began = time.perf_counter()
    _check_limits(time_limit, max_evaluations, n_jobs, random_state)
    if checkpoint is not None:
        check_writable(checkpoint, inputs=[data])
    steering = {
        "loss": loss, "operators": operators, "max_size": max_size, "define": define,
        "units": units, "template": template, "guesses": guesses, "monotonic": monotonic,
        "resume": resume, "client": client,
    }  # fmt: skip
    options = {option: value for option, value in steering.items() if value is not None}
    chosen = _method(method, options)
    table = read(data)
    left = (
        name(target)
        if isinstance(target, str) and target in table
        else _target(target, table, define)
    )
    observations = _observe(table, left, inputs, sigma, weights, where)
    knowledge = Knowledge.checked(observations, options)
    if knowledge.dimensions:
        observations = replace(observations, units=observations.units | knowledge.dimensions.units)
    if observations.absolute and loss == "relative":
        raise InputError("sigma already says how large each error is. Drop it or the loss.")

    seed = int(np.random.SeedSequence(random_state).generate_state(1)[0])
    sample = Sample.of(observations, chosen.most_rows, seed)
    guessed = starts.guessed(options, sample.rows, table, knowledge)
    resumed = [] if resume is None else starts.resumed(resume, observations, knowledge)
    rows = sample.rows.select(slice(sample.searched))
    problem = Problem(
        tuple(rows.columns), np.array(list(rows.columns.values())), rows.y,
        np.ones(len(rows.y)) if rows.sigma is None else 1 / rows.sigma, seed, rows.absolute,
        check_loss(loss or "squared") if loss or rows.sigma is not None else None,
        knowledge, (*guessed, *resumed),
    )  # fmt: skip

    spent = time.perf_counter() - began
    seconds = math.inf if time_limit is None else time_limit
    reserve = min(0.05 + 0.02 * seconds, 0.4)  # for the pick

    def save(candidates: list[Candidate], evaluations: int) -> None:
        if checkpoint is not None:
            checkpoints.write(checkpoint, left, [*candidates, *resumed[:1]], evaluations)

    with pool_for(problem, chosen, n_jobs, client) as pool:
        prepare(chosen, progress)
        budget = Budget(seconds - spent - reserve, max_evaluations or math.inf)
        run = Run(problem, budget, len(observations.y), progress, save)
        with threadpool_limits(1), seldom_collecting():
            stopped = run.until_stopped(chosen, pool) if np.ptp(rows.y) or template else "exact"

    candidates = [
        *run.last.candidates,
        *resumed,
        *guessed,
        *starts.constant(rows, table, knowledge),
    ]
    budget.seconds += reserve
    rater = Rater(candidates, sample, observations, run.last.loss, knowledge)
    choice = Choice(rater, [*guessed, *resumed[:1]], run.last.trim, budget, define)
    kept = choice.candidates()
    save(kept, budget.evaluations)
    return Found(
        best=choice.best,
        verdict=choice.verdict(run.settled(stopped)),
        stopped=stopped,
        loss=run.last.loss,
        seconds=spent + budget.elapsed,
        evaluations=budget.evaluations,
        history=run.history,
        notes=observations.notes,
        candidates=kept,
        _others=choice.others,
    )


def _method(method: Any, options: Mapping[str, Any]) -> Method:
    if isinstance(method, str) and method in METHODS:
        method = getattr(import_module(f"lawfit.search.{method}"), METHODS[method])()
    if isinstance(method, str | type) or not hasattr(method, "honours"):
        raise InputError(
            f"There is no method {method!r}. Choose from {', '.join(map(repr, METHODS))}, "
            "or give settings such as lawfit.GP(population=500)."
        )
    chosen: Method = method
    if refused := [option for option in options if option not in chosen.honours]:
        raise InputError(
            f"{type(chosen).__name__} cannot honour {refused[0]}. Drop it, or use method='auto'."
        )
    return chosen


def _check_limits(time_limit: Any, max_evaluations: Any, n_jobs: Any, random_state: Any) -> None:
    if time_limit is not None and not (
        isinstance(time_limit, int | float | np.number) and time_limit > 0
    ):
        raise InputError(f"The time limit is {time_limit!r}. Give a number of seconds above 0.")
    for option, value, least in (
        ("max_evaluations", max_evaluations, 1),
        ("random_state", random_state, 0),
    ):
        if value is not None and not (isinstance(value, int | np.integer) and value >= least):
            raise InputError(f"{option} is {value!r}. Give a whole number, {least} or more.")
    if not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise InputError(f"n_jobs is {n_jobs!r}. Give a number of cores, or -1 for every core.")


def _target(target: Any, table: Table, define: Mapping[str, str] | None) -> Expr:
    if not isinstance(target, str):
        raise InputError(f"The target is {type(target).__name__}. Give a column's name first.")
    try:
        return parse(target, columns=table.names, define=define)
    except InputError:
        if "(" not in target:
            table[target]  # More likely a mistyped name, and this error suggests the right one.
        raise


def _observe(
    table: Table, left: Expr, inputs: Any, sigma: Any, weights: Any, where: str | None
) -> Observations:
    for label in left.names:
        table[label]
    notes: list[str] = []
    if inputs is None:
        errors = [*(sigma.values() if isinstance(sigma, Mapping) else [sigma]), weights]
        texts = [error for error in errors if isinstance(error, str)]
        named = [text for text in texts if text in table]
        inputs, notes = table.usable_inputs([*left.names, *named])
    inputs = list(dict.fromkeys([inputs] if isinstance(inputs, str) else inputs))
    if left.op == "name" and left.leaf in inputs:
        raise InputError(f"{quote(str(left.leaf))} is the target. Take it out of the inputs.")
    if not inputs:
        raise InputError(" ".join(["No column is left to be an input. Add one.", *notes]))
    if len(inputs) > MOST_INPUTS:
        raise InputError(
            f"There are {len(inputs):,} inputs; the limit is {MOST_INPUTS:,}. Name those to use."
        )
    found = observe(table, left, inputs, sigma=sigma, weights=weights, where=where)
    if (count := len(found.y)) < FEWEST_ROWS:
        raise InputError(
            f"Finding a formula takes at least {FEWEST_ROWS} complete rows, and there "
            f"{'is 1' if count == 1 else f'are {count}'}. Add rows, or fit a known form."
        )
    return replace(found, notes=(*notes, *found.notes))
