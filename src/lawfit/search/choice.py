"""From a method's rough candidates to the pick, the front and the rivals, fitted on all rows."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting import Fit, Loss, Observations, polish
from lawfit.formula import derivative, evaluate, evaluate_all
from lawfit.search.found import Verdict
from lawfit.search.knowledge import Knowledge
from lawfit.search.method import EXACT, Candidate, Floats, description_length
from lawfit.search.poles import has_pole, may_be_law, surroundings
from lawfit.search.residuals import has_structure, row_weights, spread, standardised, unit_size
from lawfit.search.sampling import Sample

CONTENDERS = 3  # refitted before the pick is made
LUCK = 3.0  # nats by which the best of many tried formulas beats a constant on pure noise
# Where a real effect leaves this much unexplained, many small ones are likelier than one law,
# and prices are cut by this share.
LAWLESS, LENIENCE = 0.08, 0.2
RIVAL = 4.6  # nats: odds of 100 to 1
MOST_RIVALS = 3


class Rated(NamedTuple):
    candidate: Candidate
    errors: Floats  # weighted, on the sample, as shares of the target's spread
    unexplained: float
    length: float
    held_out_mse: float | None


class Choice:
    def __init__(
        self, candidates: Sequence[Candidate], guesses: Sequence[Candidate], sample: Sample,
        observations: Observations, loss: Loss, knowledge: Knowledge,
        define: Mapping[str, str] | None,
    ) -> None:  # fmt: skip
        self.sample, self.observations, self.define = sample, observations, define
        self.loss, self.knowledge, rows = loss, knowledge, sample.rows
        self.given = given = np.ones(len(rows.y)) if rows.sigma is None else 1 / rows.sigma
        with np.errstate(all="ignore"):
            favourite = np.nan_to_num(self._predict(candidates[0])) if candidates else rows.y
            weights = row_weights(loss, rows.y, favourite, given)
            self.weights = weights / spread(rows.y, weights)
            rated = [self._rate(each) for each in candidates if knowledge.admits(each.formula)]
            self.rated = self._ranked([each for each in rated if each.length < math.inf], guesses)
        self.best = self._finish(self.rated[0])

    def _ranked(self, rated: list[Rated], guesses: Sequence[Candidate]) -> list[Rated]:
        """The pick first, then the others by description length."""
        if not rated:
            raise InputError(
                "No formula was found that obeys the template and the other options. "
                "Loosen them, or allow more time."
            )
        rated.sort(key=lambda each: each.length)
        box = surroundings(self.sample.rows.columns)
        safe = [
            each
            for each in rated
            if each.candidate in guesses
            or may_be_law(each.candidate.price, each.unexplained)
            or not has_pole(each.candidate.formula, box)
        ] or rated
        ranked = [
            self._refit(each) if k < CONTENDERS and each.length < safe[0].length + 10 else each
            for k, each in enumerate(safe)
        ]
        bar = min((r.unexplained for r in rated if r.candidate in guesses), default=math.inf)
        first = min(ranked, key=lambda each: each.length)
        lawless = first.unexplained > LAWLESS and bool(first.candidate.formula.names)
        return sorted(
            (r._replace(length=r.length - lawless * LENIENCE * r.candidate.price) for r in ranked),
            key=lambda each: (each.unexplained > bar + EXACT, each.length),
        )

    def _predict(self, candidate: Candidate) -> Floats:
        rows = self.sample.rows
        return np.broadcast_to(evaluate(candidate.formula, rows.columns), len(rows.y))

    def _rate(self, candidate: Candidate) -> Rated:
        """By description length on the whole sample, held-out rows included."""
        misses = self.sample.rows.y - self._predict(candidate)
        errors, held = misses * self.weights, misses[self.sample.searched :]
        unexplained = float(np.mean(errors**2))
        varies = len(candidate.form.names) > len(candidate.constants)
        length = LUCK * varies + description_length(
            candidate.price, unexplained, len(errors), len(candidate.constants)
        )
        mse = float(np.mean(held**2)) if len(held) else None
        return Rated(candidate, errors, unexplained, length if length < math.inf else math.inf, mse)

    def _refit(self, rated: Rated) -> Rated:
        """With constants from the whole sample. Half of what that gains is not counted."""
        fit = self._polish(rated.candidate, self.sample.rows)
        better = self._rate(replace(rated.candidate, constants=fit.values))
        length = min(rated.length, (better.length + rated.length) / 2)
        return better._replace(length=length, held_out_mse=rated.held_out_mse)

    def _polish(self, candidate: Candidate, rows: Observations) -> Fit:
        form, rows = candidate.form, rows.of(candidate.form.names)
        fit = polish(form, candidate.constants, rows, loss=self.loss)
        if self.knowledge.admits(fit.formula):
            return fit
        return polish(candidate.formula, {}, rows, loss=self.loss)

    def _finish(self, rated: Rated) -> Fit:
        fit = self._polish(rated.candidate, self.observations)
        held_out = rated.held_out_mse
        units = [f"{label} is in {unit}." for label, unit in rated.candidate.units.items()]
        return replace(
            fit,
            validation_mse=_leave_one_out(fit) if held_out is None else held_out,
            define=self.define,
            notes=(*fit.notes, *units),
        )

    def verdict(self, settled: bool) -> Verdict:
        pick, rows = self.rated[0], self.sample.rows
        if pick.unexplained < 100 * EXACT and len(rows.y) > len(pick.candidate.constants) + 1:
            return "exact"
        if not settled:  # The search was still improving, so there was more to find.
            return "approximation"
        if (chi2 := self.best.reduced_chi2) and chi2 > 1 + 5 * math.sqrt(2 / self.best.dof):
            return "approximation"
        errors = standardised(self.loss, rows.y, self._predict(pick.candidate), self.given)
        columns = np.array(list(rows.columns.values()))
        used = np.array([label in self.best.inputs for label in rows.columns])
        return (
            "approximation"
            if has_structure(errors, columns[used], columns[~used])
            else "noise"
        )

    def others(self) -> tuple[list[Fit], list[Fit]]:
        """The front and the rivals."""
        pick, shown, least = self.rated[0], [], math.inf
        for rated in sorted(self.rated, key=lambda r: (r.candidate.size, r.unexplained)):
            same_size = rated.candidate.size == pick.candidate.size
            if rated is pick or (rated.unexplained < least and not same_size):
                shown.append(self.best if rated is pick else self._finish(rated))
                least = 0.0 if rated.unexplained < EXACT else min(least, rated.unexplained)
        near = [r for r in self.rated[1:] if r.length < pick.length + RIVAL and _differ(r, pick)]
        return shown, [self._finish(rated) for rated in near[:MOST_RIVALS]]


def _differ(one: Rated, other: Rated) -> bool:
    return unit_size(one.errors - other.errors) > 1e-9 and bool((one.errors != other.errors).any())


def _leave_one_out(fit: Fit) -> float | None:
    """The error on each row of constants fitted without it, to first order."""
    assert fit.observations is not None
    if not fit.values:
        return fit.mse
    slopes = [derivative(fit.form, label).substitute(fit.values) for label in fit.values]
    with np.errstate(all="ignore"):
        columns = fit.observations.columns or {"": fit.observations.y}
        jacobian = np.nan_to_num(evaluate_all(slopes, columns)).T
        jacobian = jacobian / np.maximum(np.abs(jacobian).max(axis=0), 1e-300)
        leverage = (np.linalg.qr(np.broadcast_to(jacobian, (fit.rows, len(slopes))))[0] ** 2).sum(1)
        mse = float(np.mean((fit.residuals / (1 - leverage)) ** 2))
    return mse if math.isfinite(mse) else None
