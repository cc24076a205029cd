"""How one island sees the problem: through which lens, and with which weights on the rows."""

from __future__ import annotations

from random import Random
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from lawfit.fitting import Loss
from lawfit.formula import Expr
from lawfit.search.auto.island import Ground
from lawfit.search.auto.language import BUILT_IN, DEFAULT_FUNCTIONS, Language
from lawfit.search.auto.lenses import LENSES, PLAIN
from lawfit.search.auto.model import Sum, scale
from lawfit.search.method import Floats, Problem
from lawfit.search.residuals import row_weights

_GROUNDS: WeakKeyDictionary[Problem, Ground] = WeakKeyDictionary()


def ground_of(problem: Problem) -> Ground:
    """Prepared once in each process."""
    if problem not in _GROUNDS:
        language = Language.of(problem.columns, BUILT_IN, DEFAULT_FUNCTIONS)
        _GROUNDS[problem] = Ground.of(problem.columns, language)
    return _GROUNDS[problem]


class View(NamedTuple):
    loss: Loss
    guide: Expr | None = None  # the best formula when the view was chosen
    lens: str = PLAIN
    sign: float = 1.0  # of the target, where the lens needs a positive one
    floor: float | None = None  # errors are relative, for values above this share of the median
    noisy: bool = False  # whether the guide is a steadier estimate of the truth than the target

    @classmethod
    def at_random(cls, problem: Problem, home: View, guide: Expr, noisy: bool, rng: Random) -> View:
        values = problem.predict(guide) if noisy else problem.y
        sign, offered = float(np.sign(np.median(values)) or 1), ground_of(problem).language.offered
        lenses = {
            label: lens.weight
            for label, lens in LENSES.items()
            if lens.needs in ("", *offered) and lens.suits(values * _sign_for(label, sign))
        }
        lens = rng.choices(list(lenses), list(lenses.values()))[0]
        floor = rng.choice((None, None, None, 1.0) if noisy else (None, 1.0, 0.1, 0.01))
        floor = floor if home.loss != "relative" else None
        return cls(home.loss, guide, lens, _sign_for(lens, sign), floor, noisy)

    def target(self, problem: Problem) -> tuple[Floats, Floats]:
        """The transformed target, and weights that keep its errors those of the original."""
        lens, y = LENSES[self.lens], problem.y
        predicted = y if self.guide is None else problem.predict(self.guide)
        weights = row_weights(self.loss, y, predicted, problem.weights)
        around = predicted if self.noisy else y
        if self.floor is not None:
            weights = weights / np.hypot(around, self.floor * (np.median(np.abs(around)) or 1.0))
        if self.lens == PLAIN:
            return y, weights
        slope = lens.slope(self.sign * around)
        transformed = lens.transform(self.sign * around) + slope * self.sign * (y - around)
        return transformed, weights / np.maximum(np.abs(slope), np.quantile(np.abs(slope), 0.02))

    def undo(self, model: Sum) -> Sum:
        return scale(LENSES[self.lens].undo(model), self.sign)


def _sign_for(lens: str, sign: float) -> float:
    return sign if lens != PLAIN and LENSES[lens].needs in ("", "exp") else 1.0
