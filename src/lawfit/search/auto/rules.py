"""Hold fitted formulas to what the user knows, and keep approximations tame."""

from __future__ import annotations

import math

from lawfit.formula import Expr
from lawfit.search.auto.archive import NEARLY_EXACT
from lawfit.search.auto.language import Language, Survey
from lawfit.search.auto.model import Sum, all_terms
from lawfit.search.auto.units import coefficient_units, target_unit
from lawfit.search.auto.writing import write
from lawfit.search.method import Problem
from lawfit.search.surroundings import CLOSE, WILD, Surroundings, may_be_law

UNIT_PRICE = 6.0  # more, for a constant that carries a unit, when the user gave units
HOLE_PRICE = 40.0


class Rules:
    def __init__(self, problem: Problem, language: Language) -> None:
        self.problem, self.language, self.knowledge = problem, language, problem.knowledge
        columns = dict(zip(problem.names, problem.columns, strict=True))
        self.surroundings = Surroundings(columns, problem.y, self.knowledge.ranges)

    def apply(self, model: Sum, survey: Survey, loss: float) -> tuple[Survey, float]:
        """The survey and the loss by which to rank the formula; an infinite loss refuses it."""
        if dimensions := self.knowledge.dimensions:
            units = coefficient_units(model, target_unit(dimensions))
            carried = sum(not dimensions.cancel(unit) for unit in units)
            survey = survey._replace(price=survey.price + UNIT_PRICE * carried)
        if loss < NEARLY_EXACT and self._has_hole(model, survey):
            survey = survey._replace(price=survey.price + HOLE_PRICE)
        if loss < CLOSE and not self.knowledge.constrains:
            return survey, loss
        formula = self._written(model, survey)
        if self.knowledge.constrains and not self.knowledge.admits(formula):
            return survey, math.inf
        survey = survey._replace(
            has_pole=loss >= CLOSE and self.surroundings.may_have_pole(formula)
        )
        if may_be_law(survey.price, loss):
            return survey, loss
        if survey.has_pole or self.surroundings.skips_cycles(formula):
            return survey, loss * WILD
        return survey, min(loss + self.surroundings.risk(formula), loss * WILD)

    def _has_hole(self, model: Sum, survey: Survey) -> bool:
        """Whether it is a ratio like (x^6 - 1)/(x - 1), which can be written with no divisor."""
        calls = [base for term in all_terms(model) for base, _ in term.calls]
        if not calls or any(base.name for base in calls):
            return False
        return any(self.surroundings.tame_crossings(self._written(model, survey)))

    def _written(self, model: Sum, survey: Survey) -> Expr:
        return write(model, survey.price, self.language, self.problem).formula
