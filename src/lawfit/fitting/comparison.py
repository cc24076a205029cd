"""`compare`: several forms on the same rows, ranked with a charge for each parameter."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting.losses import Loss, settle
from lawfit.fitting.model import Model
from lawfit.fitting.observations import Observations, observe
from lawfit.fitting.report import aligned, printable
from lawfit.fitting.request import Bounds, Options, read_equation
from lawfit.fitting.result import Fit
from lawfit.fitting.rows import Rows, sample_index
from lawfit.formula import decimal
from lawfit.table import read

# Within this much of the best score, a form is over one seventh as likely (Burnham, Anderson 2002).
_TOO_CLOSE = 4.0
_FOLDS = 10
_MOST_VALIDATION_ROWS = 100_000


class Comparison(list[Fit]):
    """Fits, best first. Each one's `validation_mse` is its cross-validated error."""

    @property
    def criterion(self) -> str:
        """AICc, or BIC when the rows are too few for any form to have an AICc."""
        return "aicc" if any(math.isfinite(fit.aicc) for fit in self) else "bic"

    @property
    def gaps(self) -> list[float]:
        """How far each score is above the best."""
        scores = [float(getattr(fit, self.criterion)) for fit in self]
        return [score - min(scores) for score in scores]

    @property
    def rivals(self) -> list[Fit]:
        """The forms that the data cannot tell from the first."""
        return [fit for fit, gap in zip(self[1:], self.gaps[1:], strict=True) if gap < _TOO_CLOSE]

    @property
    def summary(self) -> str:
        if len(self) < 2:
            return "There is only one form."
        if rivals := self.rivals:
            ranks = ", ".join(str(self.index(fit) + 1) for fit in rivals)
            return f"The data cannot tell form 1 from form{'s' * (len(rivals) > 1)} {ranks}."
        return "The data favour form 1."

    def plot(self) -> Any:
        """A Matplotlib figure with every form over the data."""
        return import_module("lawfit.plots").plot_fits(self)

    def to_dict(self) -> dict[str, Any]:
        return {"summary": self.summary, "fits": [fit.to_dict() for fit in self]}

    def __repr__(self) -> str:
        score = {"aicc": "ΔAICc", "bic": "ΔBIC"}[self.criterion]
        table = [["", score, "MSE", "cross-validated", "parameters", "form"]]
        for rank, (fit, gap) in enumerate(zip(self, self.gaps, strict=True), 1):
            checked = "-" if fit.validation_mse is None else decimal(fit.validation_mse, 9)
            figures = [f"{gap:.1f}", decimal(fit.mse, 9), checked, str(len(fit.solution.free))]
            table.append([str(rank), *figures, f"{fit.target} = {fit.form}"])
        return printable([*aligned(table, ">>>>><"), "", self.summary])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def compare(
    forms: Iterable[str],
    data: Any,
    *,
    sigma: Any = None,
    weights: Any = None,
    where: str | None = None,
    start: Mapping[str, float] | None = None,
    fixed: Mapping[str, float] | None = None,
    bounds: Bounds | None = None,
    loss: Loss = "squared",
    define: Mapping[str, str] | None = None,
) -> Comparison:
    """Fit each form to the rows that all can use, and rank by AICc. Options are as in `fit`."""
    texts = list(forms) if isinstance(forms, Iterable) and not isinstance(forms, str) else []
    if not texts:
        raise InputError("compare takes a list of formulas: ['y = a*x + b', 'y = poly(x, 2)'].")
    table = read(data)
    targets, rights = zip(*(read_equation(text, table, define) for text in texts), strict=True)
    if other := next((target for target in targets if target != targets[0]), None):
        raise InputError(
            f"Errors in {targets[0]} and in {other} cannot be compared. "
            "Give every form the same left side."
        )
    names = dict.fromkeys(name for form in rights for name in form.names)
    inputs = [name for name in names if name in table]
    options = Options.checked(set(names) - set(inputs), start, fixed, bounds, loss, define)
    shared = observe(table, targets[0], inputs, sigma=sigma, weights=weights, where=where)
    fits = Comparison()
    for form in rights:
        result = options.fit(form, shared.of(form.names), table)
        fits.append(replace(result, validation_mse=_cross_validate(result, options)))
    criterion = fits.criterion
    fits.sort(key=lambda fit: (getattr(fit, criterion), fit.bic))
    return fits


@np.errstate(all="ignore")
def _cross_validate(fit: Fit, options: Options) -> float | None:
    """The mean squared error on each tenth of the rows, of the form refitted to the rest."""
    assert fit.observations is not None
    solution = fit.centred or fit.solution
    model = Model(solution.with_fixed(solution.form), solution.free, options.bounds)
    seen: Observations = fit.observations.select(sample_index(fit.rows, _MOST_VALIDATION_ROWS))
    count = len(seen.y)
    if count - math.ceil(count / _FOLDS) < max(solution.rank, 1):
        return None
    folds, total = np.random.default_rng(0).permutation(count) % _FOLDS, 0.0
    for fold in range(min(_FOLDS, count)):
        optimum = settle(model, seen.select(folds != fold), fit.loss, solution.theta, 1e-4)
        held_out = Rows(seen.columns, seen.y)[folds == fold]
        total += model.rss(optimum.theta, held_out) if optimum else math.inf
    return total / count
