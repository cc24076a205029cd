"""The global search for a nonlinear form's parameters."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting.descent import Optimum, descend, slide_along_edges
from lawfit.fitting.draws import Draws
from lawfit.fitting.model import Model
from lawfit.fitting.rows import Indices, Rows, sample_index
from lawfit.fitting.trials import Trials
from lawfit.fitting.twins import plainest_twin
from lawfit.fitting.waves import Waves
from lawfit.formula import Floats, fold

_SEARCH_ROWS = 10_000
_PERIODOGRAM_ROWS = 250_000
_RACE_ROWS = 256
_ANCHORS = 48
_MOST_ROUNDS = 40
_MOST_NONLINEAR = 40
_MOST_DEPTH = 150
_MANY_STEPS = 25  # After so long a descent, the start says little about the valley it ended in.


def find_minimum(model: Model, rows: Rows, start: Floats) -> Optimum | None:
    """Descend from `start`, which is NaN where nothing is known; search if that is not enough."""
    near = None
    if not np.isnan(start[~model.linear]).any():
        theta = start
        if np.isnan(start).any():
            solved, _ = Trials(model).solve_linear(start[:, None, None], rows.sample(_SEARCH_ROWS))
            theta = solved[:, 0, 0]
        near = descend(model, rows, theta)
        if near and _is_convincing(near):
            crossed = (near.theta * start < 0) & ~model.linear
            return _finish(model, rows, near, start) if crossed.any() else near
    depth = fold(model.form, lambda _: 1, lambda _, depths: 1 + max(depths))
    if depth > _MOST_DEPTH or np.count_nonzero(~model.linear) > _MOST_NONLINEAR:
        if near:
            return near
        raise InputError(
            f"Starting values are found for up to {_MOST_NONLINEAR} nonlinear parameters and about "
            f"{_MOST_DEPTH} terms. Give start= for every nonlinear parameter."
        )
    far = _search_all_rows(model, rows, start)
    if near and near.state != "unfinished" and not _improves(far, near, len(rows), 0.01):
        return _finish(model, rows, near, start)
    return far or near


def _is_convincing(end: Optimum) -> bool:
    return end.state == "converged" and end.steps <= _MANY_STEPS and end.local.full_rank


def _search_all_rows(model: Model, rows: Rows, start: Floats) -> Optimum | None:
    """Search a sample, widened by any rows on which its answer turns out to be undefined."""
    index = sample_index(len(rows), _SEARCH_ROWS)
    if len(index) < len(rows):
        index = np.union1d(index, _extremes(rows))
    waves = Waves(model, rows.sample(_PERIODOGRAM_ROWS))
    for _ in range(5):
        if (best := _search(model, rows[index], start, waves)) is None:
            break
        if final := _finish(model, rows, best, start):
            return final
        undefined = np.flatnonzero(~np.isfinite(model.residuals(best.theta, rows)))
        index = np.union1d(index, undefined[:_SEARCH_ROWS])
    return None


def _finish(model: Model, rows: Rows, rough: Optimum, start: Floats) -> Optimum | None:
    final = descend(model, rows, plainest_twin(model, rows, rough.theta, start))
    return final and slide_along_edges(model, rows, final)


def _search(model: Model, rows: Rows, start: Floats, waves: Waves) -> Optimum | None:
    """The best minimum found in rounds of random trials.

    After the first round, half of the trials redraw only a few parameters of the best so far, aimed
    at what it leaves unexplained. That places a second peak or frequency beside the first.
    """
    rng, trials = np.random.default_rng(0), Trials(model, waves.aliased)
    nonlinear = int(np.count_nonzero(~model.linear))
    count = 300 * min(nonlinear, 4)
    exact = 1e-26 * float(np.square(rows.weighted(rows.y)).sum())
    unexplained = rows.weighted(rows.y - np.sort(rows.y)[len(rows) // 2])
    best, idle, tones = None, 0, waves.tones(None)
    for turn in range(_MOST_ROUNDS):
        kept = np.full((len(start), count, 1), np.nan)
        if turn == 0:
            kept[:] = start[:, None, None]
        elif best:
            kept[:, ::2] = _partly(best.theta, model, count // 2, rng)
        anchors = rows[_telling_rows(unexplained, _ANCHORS, rng)[0]]
        theta = Draws(model, anchors, kept, tones, rng).theta
        idle += 1
        for end in trials.race(theta, _race_rows(rows, unexplained, rng))[:2]:
            found = descend(model, rows, end, tolerance=1e-3, most_steps=60)
            if found and _improves(found, best, len(rows), 1e-3):
                if found.state == "unfinished":
                    found = descend(model, rows, found.theta, tolerance=1e-3) or found
                idle = 0 if _improves(found, best, len(rows), 0.1) else idle
                best, unexplained = found, model.residuals(found.theta, rows)
                tones = waves.tones(found.theta)
        if best and (best.local.rss <= exact or idle >= _patience(nonlinear, best)):
            break
    return best


def _improves(new: Optimum | None, old: Optimum | None, count: int, chi2: float) -> bool:
    if new is None or old is None:
        return new is not None
    return (old.local.rss - new.local.rss) * count > chi2 * old.local.rss


def _patience(nonlinear: int, best: Optimum) -> int:
    """How many rounds may bring nothing better. A doubtful minimum earns a longer look."""
    return min(nonlinear + 1, 8) * (1 if best.state == "converged" else 2)


def _partly(theta: Floats, model: Model, count: int, rng: np.random.Generator) -> Floats:
    """Copies of `theta`, each with a run of one to three nonlinear parameters missing."""
    nonlinear = np.flatnonzero(~model.linear)
    kept = np.repeat(theta[:, None], count, axis=1)
    first, length = rng.integers(len(nonlinear), size=count), rng.integers(1, 4, size=count)
    missing = (np.arange(len(nonlinear))[:, None] - first) % len(nonlinear) < length
    kept[nonlinear] = np.where(missing, np.nan, kept[nonlinear])
    return kept[..., None]


def _telling_rows(
    unexplained: Floats, count: int, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    """Rows drawn half evenly and half by their error, so a narrow peak is seen; their chances."""
    share = np.nan_to_num(unexplained**2 / (unexplained @ unexplained))
    chance = share + 1 / len(share)
    chance /= chance.sum()
    index = rng.choice(len(chance), count, p=chance)
    return index, chance[index]


def _race_rows(sample: Rows, unexplained: Floats, rng: np.random.Generator) -> Rows:
    if len(sample) <= _RACE_ROWS:
        return sample
    index, chance = _telling_rows(unexplained, _RACE_ROWS, rng)
    ends = _extremes(sample)
    rows = sample[np.append(index, ends)]
    weight = np.append(1 / np.sqrt(chance * _RACE_ROWS), np.ones(len(ends)))
    return replace(rows, weight=rows.weighted(weight))


def _extremes(rows: Rows) -> Indices:
    """The ends of each column, which decide where a root or a logarithm is defined."""
    ends = [(values.argmin(), values.argmax()) for values in rows.columns.values()]
    return np.array(ends, dtype=np.intp).ravel()
