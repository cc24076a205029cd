"""How well a candidate can be expected to do on new rows, as a description length."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lawfit.fitting import Fit, Loss, Observations, polish
from lawfit.formula import Floats, evaluate
from lawfit.search.knowledge import Knowledge
from lawfit.search.method import Candidate, description_length
from lawfit.search.residuals import has_structure, row_weights, spread, standardised
from lawfit.search.sampling import Sample, leave_one_out
from lawfit.search.surroundings import CLOSE, WILD, Surroundings, may_be_law

# Where this much is unexplained, many small effects are likelier than one law, and prices are cut.
LAWLESS, LENIENCE = 0.08, 0.2
POLE_PRICE = 10.0


class Rated(NamedTuple):
    candidate: Candidate
    errors: Floats  # weighted, on the sample, as shares of the target's spread
    unexplained: float
    expected: float  # the same on new rows, as far as there is reason to fear more
    length: float  # infinite for a formula that is not safe to use
    held_out_mse: float | None
    fit: Fit | None = None  # once its constants have been fitted again


class Rater:
    """It judges on the whole sample, held-out rows included."""

    @np.errstate(all="ignore")
    def __init__(
        self, candidates: Sequence[Candidate], sample: Sample, observations: Observations,
        loss: Loss, knowledge: Knowledge,
    ) -> None:  # fmt: skip
        self.sample, self.observations = sample, observations
        self.rows, self.loss, self.knowledge = sample.rows, loss, knowledge
        y, sigma = self.rows.y, self.rows.sigma
        self.around = Surroundings(self.rows.columns, y, knowledge.ranges)
        self.given = np.ones(len(y)) if sigma is None else 1 / sigma
        favourite = np.nan_to_num(self._predict(candidates[0])) if candidates else y
        weights = row_weights(loss, y, favourite, self.given)
        self.weights = weights / spread(y, weights)
        self.measured = ranked(self.measure(c) for c in candidates if knowledge.admits(c.formula))
        lawless = self.measured and self.measured[0].unexplained > LAWLESS
        self.lenience = LENIENCE if lawless else 0.0

    def _predict(self, candidate: Candidate) -> Floats:
        return np.broadcast_to(evaluate(candidate.formula, self.rows.columns), len(self.rows.y))

    def measure(self, candidate: Candidate) -> Rated:
        """At face value."""
        misses = self.rows.y - self._predict(candidate)
        errors, held = misses * self.weights, misses[self.sample.searched :]
        unexplained, constants = float(np.mean(errors**2)), len(candidate.constants)
        length = description_length(candidate.price, unexplained, len(errors), constants)
        mse = float(np.mean(held**2)) if len(held) else None
        return Rated(candidate, errors, unexplained, unexplained, length, mse)

    def judge(self, rated: Rated, exempt: bool) -> Rated:
        """With the doubts that a formula deserves. One that is `exempt` may be wild."""
        candidate, expected, price = rated.candidate, rated.unexplained, rated.candidate.price
        if not exempt and 1e-10 < expected < math.inf:
            expected, price = self._with_dangers(candidate, expected, rated.fit)
        rows, constants = len(rated.errors), len(candidate.constants)
        length = description_length(price, expected, rows, constants) - self.lenience * price
        return rated._replace(expected=expected, length=length)

    def _with_dangers(
        self, candidate: Candidate, unexplained: float, fit: Fit | None
    ) -> tuple[float, float]:
        """The error and the price, raised for what the formula may do away from the rows."""
        formula, price = candidate.formula, candidate.price
        lawlike = may_be_law(price, unexplained)
        if self.around.may_have_pole(formula):
            if not lawlike:
                return math.inf, price
            rough, hidden = unexplained > CLOSE, self.around.hides_pole(formula)
            if (rough and hidden) or self.leaves_structure(candidate):
                return math.inf, price
            if hidden or (rough and self.around.has_pole(formula)):
                return unexplained * WILD, price + POLE_PRICE
        if lawlike:
            return unexplained, price
        doubt = (_fragility(fit) if fit else 1) * (WILD if self.around.skips_cycles(formula) else 1)
        return unexplained * doubt + self.around.risk(formula), price

    def refit(self, rated: Rated, exempt: bool) -> Rated:
        """With constants from the whole sample. Half of what that gains is not counted."""
        whole = len(self.rows.y) == len(self.observations.y)
        fit = self.polish(rated.candidate, self.observations if whole else self.rows)
        constants = rated.candidate.constants | fit.values
        new = self.measure(replace(rated.candidate, constants=constants))
        new = self.judge(new._replace(fit=fit), exempt)
        length = max(new.length, (new.length + rated.length) / 2)
        return new._replace(length=length, held_out_mse=rated.held_out_mse)

    def polish(self, candidate: Candidate, rows: Observations) -> Fit:
        form, rows = candidate.form, rows.of(candidate.form.names)
        fit = polish(form, candidate.constants, rows, loss=self.loss)
        if self.knowledge.admits(fit.formula):
            return fit
        return polish(candidate.formula, {}, rows, loss=self.loss)

    def leaves_structure(self, candidate: Candidate) -> bool:
        errors = standardised(self.loss, self.rows.y, self._predict(candidate), self.given)
        columns = np.array(list(self.rows.columns.values()))
        used = np.array([label in candidate.formula.names for label in self.rows.columns])
        return has_structure(errors, columns[used], columns[~used])


def ranked(rated: Iterable[Rated]) -> list[Rated]:
    """Those that can be used, shortest first."""
    return sorted((each for each in rated if each.length < math.inf), key=lambda each: each.length)


def _fragility(fit: Fit) -> float:
    """How far the error of rows left out exceeds what so many constants would make it anyway.

    It counts twice, since those rows chose the form too. The leverage is capped because one row
    alone sets the steepness of a sharp step, which is harmless.
    """
    left_out = leave_one_out(fit, most_leverage=0.5) or fit.mse
    return max(left_out / fit.mse / (1 + 2 * len(fit.values) / fit.rows), 1.0) ** 2
