"""Fit a batch of candidates: a few rows first, and all of them for those that show promise."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import intp

from lawfit.kernels import EXACT
from lawfit.kernels.compiling import entry, inner
from lawfit.kernels.descent import calibrate, descend, unit
from lawfit.kernels.interpreter import copy
from lawfit.kernels.snapping import STUBBORN, Prices, propose
from lawfit.kernels.tape import EXPONENT, FREE, KIND, Batch, Integers, Reals
from lawfit.kernels.workspace import BEFORE, SIZES, SNAPPED, Workspace

_BLUR = 1e-11  # a fit with spare constants stalls near this error, short of the simple values
HOPE = 30.0  # a candidate this far above its bar after a few steps is given up


class Plan(NamedTuple):
    """How to fit a batch."""

    few: int  # rows of the first fit
    iterations: int
    evidence: float  # how many rows' worth of fit to weigh against simplicity; 0 never rounds
    simple_coefficients: bool


@entry
def _fit(
    batch: Batch, work: Workspace, plan: Plan, prices: Prices, bars: Reals, losses: Reals
) -> int:
    rows, before, snapped = len(work.y), work.vectors[BEFORE], work.indices[SNAPPED]
    enough = min(rows, max(plan.few, int(plan.evidence)))
    close = 0.2 / max(plan.evidence, 50.0)
    effort = 0
    for c in range(len(bars)):
        steps = batch.steps[batch.step_ends[c] : batch.step_ends[c + 1]]
        constants = batch.constants[batch.constant_ends[c] : batch.constant_ends[c + 1]]
        roles = batch.roles[batch.constant_ends[c] : batch.constant_ends[c + 1]]
        losses[c] = np.inf
        calibrate(steps, constants, roles, work)
        loss, free, spent = descend(steps, constants, roles, work, plan.few, intp(6), 0.01)
        effort += spent
        if loss < HOPE * bars[c]:
            loss, free, spent = descend(
                steps, constants, roles, work, plan.few, plan.iterations, min(close * 5, 0.005)
            )
            effort += spent
        if not loss < bars[c]:
            continue
        if enough > plan.few:
            loss, free, spent = descend(steps, constants, roles, work, enough, intp(10), close)
            effort += spent

        most = free if plan.evidence > 0 and loss < np.inf else 0
        while most > 0:
            copy(before, constants, len(constants))
            variance = (loss + _BLUR) * enough * enough / (plan.evidence * max(enough - free, 1))
            count, saved = propose(
                constants, roles, work, prices, free, variance, plan.simple_coefficients, most
            )
            if count == 0:
                break
            rounded, left, spent = descend(steps, constants, roles, work, enough, intp(8), close)
            effort += spent + free**3
            if 0.5 * plan.evidence * np.log((rounded + EXACT) / (loss + EXACT)) < saved:
                loss, free = rounded, left
                continue
            for k in range(count):
                roles[snapped[k], FREE] = STUBBORN if count == 1 else 1
            most = count // 2 if count > 1 else most if most > 1 else _another_try(roles)
            copy(constants, before, len(constants))
            loss, free, spent = descend(steps, constants, roles, work, enough, intp(0), close)
            effort += spent

        if enough < rows:
            loss, free, spent = descend(steps, constants, roles, work, rows, intp(2), 0.02)
            effort += spent
        losses[c] = loss
        for p in range(len(constants)):
            if roles[p, KIND] != EXPONENT and constants[p] != 0:
                constants[p] /= unit(p, constants, roles, work.vectors[SIZES])
                if not 1e-250 < abs(constants[p]) < 1e250:
                    losses[c] = np.inf
    return effort


@inner
def _another_try(roles: Integers) -> int:
    """1 until two constants have proved stubborn: by then the covariance is no guide."""
    stubborn = 0
    for p in range(len(roles)):
        stubborn += roles[p, FREE] == STUBBORN
    return int(stubborn < 2)


def fit_batch(
    batch: Batch, work: Workspace, plan: Plan, prices: Prices, bars: Reals
) -> tuple[Reals, int]:
    """Fit the batch's constants in place, leaving raw values.

    Returns each candidate's weighted mean squared error on all rows, and the effort spent, which
    grows like time but repeats exactly. The error is infinite for a candidate that is undefined
    on some row, or does not get under its bar on the first rows.
    """
    losses = np.empty(len(bars))
    return losses, _fit(batch, work, plan, prices, bars, losses)
