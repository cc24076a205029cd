"""From a method's rough candidates to the pick, the front and the rivals, fitted on all rows."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting import Fit
from lawfit.kernels import EXACT
from lawfit.search.found import Verdict
from lawfit.search.method import Budget, Candidate
from lawfit.search.rating import Rated, Rater, ranked
from lawfit.search.residuals import unit_size
from lawfit.search.rounding import shortened
from lawfit.search.sampling import leave_one_out

CONTENDERS, CLOSE_CALL = 3, 10.0  # So many, within so many nats, are refitted before any pick.
LUCK = 2.0  # nats of margin before anything but a constant is picked
READABLE, NODE_WORTH = 22, 4e-4  # Past that size, a node must explain this share of the variance.
MOST_GIVEN_UP = 0.01  # of the variance, to be readable
RIVAL = 4.6  # nats: odds of 100 to 1
MOST_RIVALS = 4


class Choice:
    @np.errstate(all="ignore")
    def __init__(
        self,
        rater: Rater,
        guesses: Sequence[Candidate],  # The pick fits at least as well as these.
        trim: bool,
        budget: Budget,
        define: Mapping[str, str] | None,
    ) -> None:
        self.rater, self.guesses, self.trim, self.define = rater, guesses, trim, define
        self.bar = min((rater.measure(each).unexplained for each in guesses), default=math.inf)
        self.rated = ranked(rater.judge(each, each.candidate in guesses) for each in rater.measured)
        self.wild = not self.rated  # If the options allow nothing safe, something is still shown.
        self.rated = self.rated or ranked(rater.judge(each, True) for each in rater.measured)
        if not self.rated:
            raise InputError(
                "No formula was found that obeys the template and the other options. "
                "Loosen them, or allow more time."
            )
        shortest = self.rated[0].length
        for each in self.rated[:CONTENDERS]:
            if each.length < shortest + CLOSE_CALL and budget.seconds_left > 0:
                self._refit(each)
        # New constants may bring a pole, or show that the formula hangs on a few rows.
        while (pick := self._pick(self._eligible(budget))).fit is None:
            self._refit(pick)
        self.pick, self.best = pick, self._finish(pick)

    def _refit(self, rated: Rated) -> None:
        others = [each for each in self.rated if each is not rated]
        exempt = self.wild or not others or rated.candidate in self.guesses
        self.rated = ranked([self.rater.refit(rated, exempt), *others])

    def _eligible(self, budget: Budget) -> list[Rated]:
        """Those as good as any guess. Once time is up, those refitted or quick to refit."""
        bar = self.bar * (1 + 1e-9) + EXACT
        fair = [each for each in self.rated if each.unexplained <= bar] or self.rated
        if budget.seconds_left < 0 and any(each.fit for each in fair):
            return [each for each in fair if each.fit or each.candidate.size <= READABLE]
        return fair

    def _pick(self, fair: list[Rated]) -> Rated:
        """The shortest description that is not luck, and is readable."""
        constants = [each for each in fair if not each.candidate.formula.names]
        pick = next((each for each in fair if each.candidate.formula.names), fair[0])
        if constants and (constants[0].unexplained < EXACT or not self._is_real(pick)):
            return constants[0]
        candidate = pick.candidate
        lengthy = self.trim and candidate.size > READABLE and pick.unexplained > 100 * EXACT
        if not lengthy or (candidate.price < 75 and not self.rater.leaves_structure(candidate)):
            return pick
        worth, worst = min(NODE_WORTH, pick.unexplained / 4), pick.expected + MOST_GIVEN_UP
        shorter = [e for e in fair if e.candidate.size < candidate.size and e.expected < worst]
        return min(
            [pick, *shorter],
            key=lambda each: each.expected + worth * max(each.candidate.size, READABLE),
        )

    def _is_real(self, rated: Rated) -> bool:
        """Whether it explains more than the luckiest of all forms like it would of pure noise."""
        candidate, rows = rated.candidate, self.rater.rows
        fitted, used = len(candidate.constants), len(candidate.formula.names)
        evidence = -(len(rows.y) - max(fitted, 1)) / 2 * math.log(rated.unexplained + EXACT)
        forms = max(candidate.price - 5 * fitted, math.log(math.comb(len(rows.columns), used)))
        return evidence > forms + 1.2 * fitted + LUCK

    def _finish(self, rated: Rated) -> Fit:
        fit, observations = rated.fit, self.rater.observations
        if fit is None or fit.rows < len(observations.y):
            fit = self.rater.polish(rated.candidate, observations)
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
        return (
            "approximation"
            if unfinished or self.rater.leaves_structure(pick.candidate)
            else "noise"
        )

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
