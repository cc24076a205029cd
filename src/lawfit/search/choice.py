"""From a method's rough candidates to the pick, the front and the rivals, fitted on all rows."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting import Fit, Observations, polish
from lawfit.formula import Floats, evaluate
from lawfit.kernels import EXACT
from lawfit.search.found import Verdict
from lawfit.search.knowledge import Knowledge
from lawfit.search.method import Candidate, Round, description_length
from lawfit.search.residuals import has_structure, row_weights, spread, standardised, unit_size
from lawfit.search.rounding import shortened
from lawfit.search.sampling import Sample, leave_one_out
from lawfit.search.surroundings import Surroundings, may_be_law

CONTENDERS = 3  # refitted before the pick is made
LUCK = 2.0  # nats of margin before anything but a constant is picked
# Where this much is unexplained, many small effects are likelier than one law, and prices are cut.
LAWLESS, LENIENCE = 0.08, 0.2
READABLE, NODE_WORTH = 25, 4e-4  # Past that size, a node must explain this share of the variance.
RIVAL = 4.6  # nats: odds of 100 to 1
MOST_RIVALS = 4


class Rated(NamedTuple):
    candidate: Candidate
    errors: Floats  # weighted, on the sample, as shares of the target's spread
    unexplained: float
    length: float
    held_out_mse: float | None


class Choice:
    def __init__(
        self,
        candidates: Sequence[Candidate],
        guesses: Sequence[Candidate],  # The pick fits at least as well as these.
        sample: Sample,
        observations: Observations,
        last: Round,
        knowledge: Knowledge,
        define: Mapping[str, str] | None,
    ) -> None:
        self.sample, self.observations, self.define = sample, observations, define
        self.loss, self.trim, self.knowledge, self.guesses = (
            last.loss,
            last.trim,
            knowledge,
            guesses,
        )
        rows = sample.rows
        self.given = np.ones(len(rows.y)) if rows.sigma is None else 1 / rows.sigma
        with np.errstate(all="ignore"):
            favourite = np.nan_to_num(self._predict(candidates[0])) if candidates else rows.y
            weights = row_weights(self.loss, rows.y, favourite, self.given)
            self.weights = weights / spread(rows.y, weights)
            rated = [self._rate(each) for each in candidates if knowledge.admits(each.formula)]
            self.rated = self._ranked([each for each in rated if each.length < math.inf])
            self.pick = self._pick()
        self.best = self._finish(self.pick)

    def _predict(self, candidate: Candidate) -> Floats:
        rows = self.sample.rows
        return np.broadcast_to(evaluate(candidate.formula, rows.columns), len(rows.y))

    def _rate(self, candidate: Candidate) -> Rated:
        """By description length on the whole sample, held-out rows included."""
        misses = self.sample.rows.y - self._predict(candidate)
        errors, held = misses * self.weights, misses[self.sample.searched :]
        unexplained, constants = float(np.mean(errors**2)), len(candidate.constants)
        length = description_length(candidate.price, unexplained, len(errors), constants)
        mse = float(np.mean(held**2)) if len(held) else None
        return Rated(candidate, errors, unexplained, length if length < math.inf else math.inf, mse)

    def _ranked(self, rated: list[Rated]) -> list[Rated]:
        """Those that are safe to use, shortest description first."""
        if not rated:
            raise InputError(
                "No formula was found that obeys the template and the other options. "
                "Loosen them, or allow more time."
            )
        rated = sorted(self._tamed(rated) or rated, key=lambda each: each.length)
        first = rated[0]
        rated[:CONTENDERS] = [
            self._refit(each) if each.length < first.length + 10 else each
            for each in rated[:CONTENDERS]
        ]
        cut = LENIENCE if first.unexplained > LAWLESS else 0.0
        rated = [each._replace(length=each.length - cut * each.candidate.price) for each in rated]
        return sorted(rated, key=lambda each: each.length)

    def _tamed(self, rated: list[Rated]) -> list[Rated]:
        """Approximations are dropped for a pole, and charged for wild values beyond the rows."""
        around, kept = Surroundings(self.sample.rows.columns, self.sample.rows.y), []
        shortest = min(each.length for each in rated)
        for each in rated:
            formula = each.candidate.formula
            lawlike = may_be_law(each.candidate.price, each.unexplained)
            if each.candidate in self.guesses or each.unexplained < 1e-10:
                kept.append(each)
            elif not around.has_pole(formula):
                risk = 0.0 if lawlike else around.risk(formula) / each.unexplained
                kept.append(
                    each._replace(length=each.length + len(each.errors) / 2 * math.log1p(risk))
                )
            elif lawlike and each.length < shortest + 10 and not self._leaves_structure(each):
                kept.append(each)
        return kept

    def _refit(self, rated: Rated) -> Rated:
        """With constants from the whole sample. Half of what that gains is not counted."""
        fit = self._polish(rated.candidate, self.sample.rows)
        better = self._rate(
            replace(rated.candidate, constants=rated.candidate.constants | fit.values)
        )
        gain = self._rate(rated.candidate).length - better.length
        if not gain > 0:
            return rated
        return better._replace(length=rated.length - gain / 2, held_out_mse=rated.held_out_mse)

    def _pick(self) -> Rated:
        """The shortest description that is as good as any guess, is not luck, and is readable."""
        bar = min((self._rate(guess).unexplained for guess in self.guesses), default=math.inf)
        fair = [
            each for each in self.rated if each.unexplained <= bar * (1 + 1e-9) + EXACT
        ] or self.rated
        constants = [each for each in fair if not each.candidate.formula.names]
        pick = next((each for each in fair if each.candidate.formula.names), fair[0])
        if constants and (constants[0].unexplained < EXACT or not self._is_real(pick)):
            return constants[0]
        lengthy = self.trim and pick.candidate.size > READABLE and pick.unexplained > 100 * EXACT
        if not lengthy or (pick.candidate.price < 75 and not self._leaves_structure(pick)):
            return pick
        worth = min(NODE_WORTH, pick.unexplained / 4)
        return min(
            (each for each in fair if each is pick or each.candidate.size < pick.candidate.size),
            key=lambda each: each.unexplained + worth * max(each.candidate.size, READABLE),
        )

    def _is_real(self, rated: Rated) -> bool:
        """Whether it explains more than the luckiest of all forms like it would of pure noise."""
        candidate, rows = rated.candidate, self.sample.rows
        fitted, used = len(candidate.constants), len(candidate.formula.names)
        evidence = -(len(rows.y) - max(fitted, 1)) / 2 * math.log(rated.unexplained + EXACT)
        forms = max(candidate.price - 5 * fitted, math.log(math.comb(len(rows.columns), used)))
        return evidence > forms + 1.2 * fitted + LUCK

    def _leaves_structure(self, rated: Rated) -> bool:
        rows, names = self.sample.rows, rated.candidate.formula.names
        errors = standardised(self.loss, rows.y, self._predict(rated.candidate), self.given)
        columns = np.array(list(rows.columns.values()))
        used = np.array([label in names for label in rows.columns])
        return has_structure(errors, columns[used], columns[~used])

    def _polish(self, candidate: Candidate, rows: Observations) -> Fit:
        form, rows = candidate.form, rows.of(candidate.form.names)
        fit = polish(form, candidate.constants, rows, loss=self.loss)
        if self.knowledge.admits(fit.formula):
            return fit
        return polish(candidate.formula, {}, rows, loss=self.loss)

    def _finish(self, rated: Rated) -> Fit:
        fit = self._polish(rated.candidate, self.observations)
        if rated.unexplained < EXACT:
            fit = shortened(fit)
        units = [f"{label} is in {unit}." for label, unit in rated.candidate.units.items()]
        return replace(
            fit,
            validation_mse=leave_one_out(fit) if rated.held_out_mse is None else rated.held_out_mse,
            define=self.define,
            notes=(*fit.notes, *units),
        )

    @np.errstate(all="ignore")
    def verdict(self, settled: bool) -> Verdict:
        """`settled` is False if the search was still improving, so that there was more to find."""
        pick, best = self.pick, self.best
        if pick.unexplained < 100 * EXACT and best.dof > 1:
            return "exact"
        beyond_sigma = (chi2 := best.reduced_chi2) and chi2 > 1 + 5 * math.sqrt(2 / best.dof)
        unfinished = beyond_sigma or (best.inputs and not settled)
        return "approximation" if unfinished or self._leaves_structure(pick) else "noise"

    def candidates(self) -> list[Candidate]:
        """What a later search may start from: the pick as it was finished, then the rest."""
        pick = replace(
            self.pick.candidate, constants=self.pick.candidate.constants | self.best.values
        )
        return [pick, *(rated.candidate for rated in self.rated if rated is not self.pick)]

    def others(self) -> tuple[list[Fit], list[Fit]]:
        """The front and the rivals."""
        pick, shown, least = self.pick, [], math.inf
        for rated in sorted(self.rated, key=lambda each: (each.candidate.size, each.unexplained)):
            room = rated.candidate.size != pick.candidate.size and _differ(rated, pick)
            if rated is pick or (room and rated.unexplained < least):
                shown.append(self.best if rated is pick else self._finish(rated))
                least = 0.0 if rated.unexplained < EXACT else min(least, rated.unexplained)
        near: list[Rated] = []
        for rated in self.rated:
            close = abs(rated.length - pick.length) < RIVAL and len(near) < MOST_RIVALS
            if close and all(_differ(rated, other) for other in (pick, *near)):
                near.append(rated)
        return shown, [self._finish(rated) for rated in near]


def _differ(one: Rated, other: Rated) -> bool:
    """Whether they are more than one function written in two ways."""
    gap = one.errors - other.errors
    return bool(gap.any()) and unit_size(gap) > 0.02 * math.sqrt(other.unexplained) + 1e-10
