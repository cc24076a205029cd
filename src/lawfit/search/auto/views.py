"""How one island sees the problem: through which lens, and with which weights on the rows."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from lawfit.fitting import Loss
from lawfit.formula import Expr, Floats
from lawfit.search.auto.island import FEW_ROWS, MANY_ROWS, Ground, Island
from lawfit.search.auto.language import Language, Style
from lawfit.search.auto.lenses import LENSES, PLAIN, Lens, lens_weights
from lawfit.search.auto.memory import Memory
from lawfit.search.auto.model import BRACKETS, Sum, all_terms, scale
from lawfit.search.auto.rules import Rules
from lawfit.search.auto.units import Groups, values_of
from lawfit.search.method import Problem
from lawfit.search.residuals import row_weights

STYLES = {  # with how often to try each
    Style(): 2.5,
    Style(("",)): 1.5,
    Style(("",), whole=True): 2.0,
    Style(("exp",), depth=1, whole=True): 1.0,
    Style(("", "exp"), depth=2, whole=True): 1.0,
    Style(("log",), depth=1, whole=True): 1.0,
    Style(("", "exp", "log"), depth=3, whole=True): 1.0,
    Style(("", "sin", "cos"), depth=2, whole=True): 2.0,
    Style(("sin", "cos"), depth=1, whole=True): 1.0,
}
Choice = TypeVar("Choice")
_GROUNDS: WeakKeyDictionary[Problem, Ground] = WeakKeyDictionary()


def ground_of(problem: Problem) -> Ground:
    """Prepared once in each process."""
    if problem not in _GROUNDS:
        language = Language.of(problem.columns, problem.names, problem.knowledge)
        with np.errstate(all="ignore"):
            _GROUNDS[problem] = Ground.of(problem.columns, language)
    return _GROUNDS[problem]


class View(NamedTuple):
    loss: Loss
    guide: Expr | None = None  # the best formula when the view was chosen
    lens: str = PLAIN
    sign: float = 1.0  # of the target, where the lens needs a positive one
    floor: float | None = None  # errors are relative, for values above this share of the median
    noisy: bool = False  # whether the guide is a steadier estimate of the truth than the target
    style: Style = Style()
    groups: Groups | None = None

    @classmethod
    def at_random(
        cls, problem: Problem, loss: Loss, guide: Expr, noisy: bool, hints: Sequence[Sum],
        tries: Counter[object], rng: Random,
    ) -> View:  # fmt: skip
        """A view that is little tried, and that the formulas in `hints` speak for."""
        values, groups = problem.predict(guide) if noisy else problem.y, None
        if (dimensions := problem.knowledge.dimensions) and rng.random() < 0.8:
            groups = Groups.at_random(dimensions, problem.columns, rng)
        values = values / values_of(groups.scale, problem.columns) if groups else values
        language = ground_of(problem).language
        sign = float(np.sign(np.median(values)) or 1)
        lenses = lens_weights(values, sign, () if language.parts else language.offered, hints)
        if loss == "relative" and "log" in lenses:
            lenses["log"] = 3 * LENSES["log"].weight
        label = _least_tried(lenses, tries, rng)
        style = _least_tried(_style_weights(LENSES[label], hints), tries, rng)
        floor = rng.choice((None, None, None, 1.0) if noisy else (None, 1.0, 0.1))
        if loss == "relative":  # It is flat where a formula is far too small, so try squares too.
            loss, floor = ("squared", floor) if floor and label == PLAIN else (loss, None)
        return cls(
            loss, guide, label, sign if LENSES[label].even else 1.0, floor, noisy, style, groups
        )

    def rows(self, problem: Problem) -> int:
        """Once only noise is left, a few rows with less of it say as much as all the rows."""
        return FEW_ROWS if self.noisy and len(problem.y) > MANY_ROWS else len(problem.y)

    def target(self, problem: Problem) -> tuple[Floats, Floats]:
        """The transformed target, and weights that keep its errors those of the original."""
        lens, y = LENSES[self.lens], problem.y
        predicted = y if self.guide is None else problem.predict(self.guide)
        weights = row_weights(self.loss, y, predicted, problem.weights)
        around = predicted if self.noisy else y
        if self.rows(problem) < len(y):
            y = predicted + (y - predicted) * math.sqrt(self.rows(problem) / len(y))
        if self.floor is not None:
            weights = weights / np.hypot(around, self.floor * (np.median(np.abs(around)) or 1.0))
        if self.groups:
            size = values_of(self.groups.scale, problem.columns)
            y, around, weights = y / size, around / size, weights * size
        seen, trust = lens.applied(self.sign * y, self.sign * around)
        return seen, weights * trust

    def undo(self, model: Sum) -> Sum:
        model = scale(LENSES[self.lens].undo(model), self.sign)
        return self.groups.undo(model) if self.groups else model

    def island(self, problem: Problem, memory: Memory, home: bool) -> Island:
        ground, vet = ground_of(problem), None
        if home or (problem.knowledge.constrains and self.lens == PLAIN and not self.groups):
            vet = Rules(problem, ground.language).apply
        if self.groups:
            columns = np.array([values_of(ratio, problem.columns) for ratio in self.groups.ratios])
            names = [f"group {k}" for k in range(len(columns))]
            ground = Ground.of(columns, Language.of(columns, names, problem.knowledge))
        y, weights = (values[: self.rows(problem)] for values in self.target(problem))
        return Island(ground, y, weights, memory, self.style, vet, self.lens == PLAIN, home)


def _least_tried(weights: dict[Choice, float], tries: Counter[object], rng: Random) -> Choice:
    chosen = min(weights, key=lambda key: (tries[key] + rng.random()) / weights[key])
    tries[chosen] += 1
    return chosen


def _style_weights(lens: Lens, hints: Sequence[Sum]) -> dict[Style, float]:
    """Less for a style whose functions no hint calls; more for sines if the target is an angle."""
    called = {base.name for model in hints for term in all_terms(model) for base, _ in term.calls}
    weights = {}
    for style, weight in STYLES.items():
        wanted = set(style.functions or ()) - {BRACKETS}
        if "sin" in wanted and lens.needs in ("asin", "acos", "atan"):
            weight *= 3
        elif wanted and not wanted & called:
            weight *= 0.3
        weights[style] = weight
    return weights
