"""Among parameters that give the very same curve, those that a person would write."""

from __future__ import annotations

from itertools import combinations, combinations_with_replacement, islice

import numpy as np

from lawfit.fitting.descent import descend
from lawfit.fitting.model import Model, signed_terms
from lawfit.fitting.rows import Indices, Mask, Rows
from lawfit.fitting.trials import Trials
from lawfit.formula import Floats, name

_MOST_MOVES = 200


def plainest_twin(model: Model, rows: Rows, theta: Floats, start: Floats) -> Floats:
    """The twin nearest to `start`. Where that is NaN: widths, frequencies and amplitudes positive,
    phases within ±π, and terms of the same shape in rising order."""
    sample = rows.sample(500)
    curve = Rows(sample.columns, -model.residuals(theta, Rows(sample.columns, 0 * sample.y)))
    trials, units = Trials(model), np.eye(len(theta))[~model.linear]
    unseen = 1e-18 * (curve.y @ curve.y) + 1e-4 * np.mean((sample.y - curve.y) ** 2)

    def same(candidates: Floats) -> Mask:
        change = model.residuals(candidates.T[..., None], curve)
        alike: Mask = np.vecdot(change, change) <= unseen
        return alike

    phases = units[same(theta + 2 * np.pi * units) & ~same(theta + units)]
    is_phase, origin = phases.any(axis=0), np.nan_to_num(start)
    pairs = islice(combinations_with_replacement(units, 2), _MOST_MOVES)
    flips = 1 - 2 * np.array([0 * theta, units.sum(axis=0), *(np.maximum(*pair) for pair in pairs)])
    swaps = _swaps(model)
    # Of two that cannot both be positive, the earlier one is.
    minus = np.select([is_phase, model.linear], [0.25, 1.0], 2.0) - 1e-4 * np.arange(len(theta))

    def oddness(twins: Floats) -> Floats:
        distance = 10 * np.abs(twins - start) / (np.abs(twins) + np.abs(start) + 1e-300)
        unwrapped = is_phase & (np.abs(twins - origin) > np.pi)
        faults = np.where(np.isnan(start), (twins < 0) * minus, distance) + unwrapped
        total: Floats = faults.sum(axis=1)
        for swap in swaps:
            for first in np.flatnonzero((swap != np.arange(len(swap))) & ~model.linear)[:1]:
                lead = start[first] - start[swap[first]]
                falling = twins[:, first] > twins[:, swap[first]]
                total += (falling != (lead > 0)) * (100 if abs(lead) > 0 else 1e-6)
        return total

    for _ in range(10 * len(theta)):
        candidates = np.vstack([theta * flips, theta + np.pi * phases, *(theta[s] for s in swaps)])
        wrapped = (candidates - origin + np.pi) % (2 * np.pi) - np.pi + origin
        candidates = model.clip(np.where(is_phase, wrapped, candidates))
        solved = trials.solve_linear(candidates.T[..., None], curve)[0][..., 0].T
        candidates = np.vstack([candidates, solved])
        twins = np.vstack([theta, candidates[same(candidates)]])
        odd = oddness(twins)
        if not odd.min() < odd[0] - 1e-7:
            break
        theta = twins[odd.argmin()]

    # Some twins are no mere change of sign: a pulse's rise and fall times can trade places.
    if (negative := (theta < 0) & np.isnan(start) & ~model.linear & ~is_phase).sum() > 1:
        end = descend(model, curve, model.clip(np.where(negative, -theta, theta)), most_steps=30)
        if end and same(end.theta[None])[0]:
            twins = np.array([theta, end.theta])
            theta = twins[int(np.diff(oddness(twins))[0] < -0.5)]
    return theta


def _swaps(model: Model) -> list[Indices]:
    """Orders of the parameters that exchange two terms of the same shape."""
    position = {parameter: index for index, parameter in enumerate(model.names)}
    by_shape: dict[object, list[list[int]]] = {}
    for _, term in signed_terms(model.form):
        own = [position[used] for used in term.names if used in position]
        shape = term.substitute({model.names[index]: name(f"\0{k}") for k, index in enumerate(own)})
        by_shape.setdefault(shape, []).append(own)
    swaps = []
    for first, second in (pair for terms in by_shape.values() for pair in combinations(terms, 2)):
        swap = np.arange(len(position))
        swap[first], swap[second] = second, first
        swaps.append(swap)
    return swaps[:_MOST_MOVES]
