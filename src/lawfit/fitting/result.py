"""`Fit`: a formula with its constants, their errors, and how well it describes the data."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from itertools import compress
from typing import Any, Literal

import numpy as np

from lawfit import formula as formulas
from lawfit.errors import InputError
from lawfit.files import write_atomically
from lawfit.fitting import inference, inversion, report, saving
from lawfit.fitting.inference import Estimate
from lawfit.fitting.losses import Loss
from lawfit.fitting.observations import Observations
from lawfit.fitting.prediction import predict_rows
from lawfit.fitting.scores import Scores
from lawfit.fitting.solution import Solution
from lawfit.formula import Expr, Floats, evaluate, quote
from lawfit.table import read


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The result of `fit`, `load` and `find`. Predictions are of `target`, the left side.

    Where raw powers of a column would round the answer away, `centred` holds the same polynomial in
    powers of `x - x0`, and gives `formula` and all predictions.
    """

    target: Expr
    solution: Solution
    scores: Scores
    ranges: dict[str, tuple[float, float]]
    loss: Loss = "squared"
    centred: Solution | None = None
    units: dict[str, str] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    validation_mse: float | None = None
    define: Mapping[str, str] | None = None
    notes: tuple[str, ...] = ()
    observations: Observations | None = None

    @property
    def form(self) -> Expr:
        """The right side with its parameters as names."""
        return self.solution.form

    @property
    def formula(self) -> Expr:
        """The right side with the numbers in: exactly what `predict` computes."""
        return (self.centred or self.solution).formula

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self.ranges)

    @property
    def values(self) -> dict[str, float]:
        return dict(self.solution.values)

    @property
    def errors(self) -> dict[str, float]:
        """Standard errors: 0 for a fixed parameter, infinite where the data give none."""
        free = self.solution.free
        errors = dict(zip(free, self.solution.error_along(np.eye(len(free))).tolist(), strict=True))
        return {name: errors.get(name, 0.0) for name in self.solution.values}

    @property
    def fixed(self) -> tuple[str, ...]:
        return tuple(name for name in self.solution.values if name not in self.solution.free)

    @property
    def undetermined(self) -> tuple[str, ...]:
        """Parameters that can change without changing the fit."""
        null = self.solution.null
        return tuple(compress(self.solution.free, map(np.any, null))) if null.size else ()

    @property
    def covariance(self) -> Floats:
        """In the order of `values`. Without an error bar: infinite variance and NaN covariances."""
        names, errors = list(self.solution.values), np.array(list(self.errors.values()))
        root = np.zeros((len(names), self.solution.rank))
        with np.errstate(all="ignore"):
            scaled = self.solution.root * self.solution.noise
            root[[names.index(name) for name in self.solution.free]] = scaled
            root[np.isinf(errors)] = np.nan
            covariance = root @ root.T
            np.fill_diagonal(covariance, errors**2)
        return covariance

    @property
    def rows(self) -> int:
        return self.scores.rows

    @property
    def dof(self) -> int:
        """Rows, less the parameters that they determine."""
        return self.rows - self.solution.rank

    @property
    def mse(self) -> float:
        """The plain mean of squared residuals, whatever the weights and the loss."""
        return self.scores.mse

    @property
    def rmse(self) -> float:
        return math.sqrt(self.mse)

    @property
    def r2(self) -> float:
        return self.scores.r2

    @property
    def reduced_chi2(self) -> float | None:
        chi2 = self.scores.chi2
        return None if chi2 is None or self.dof <= 0 else chi2 / self.dof

    @property
    def aicc(self) -> float:
        """Akaike's criterion corrected for few rows; lower is better."""
        k, n = self._estimated, self.rows
        return 2 * k * n / (n - k - 1) - 2 * self.scores.log_likelihood if n > k + 1 else math.inf

    @property
    def bic(self) -> float:
        return self._estimated * math.log(self.rows) - 2 * self.scores.log_likelihood

    @property
    def residuals(self) -> Floats:
        """Observed less predicted, on the rows that were used."""
        seen = self._seen("residuals")
        return seen.y - evaluate(self.formula, seen.columns)

    def importance(self) -> dict[str, float]:
        """Each input's share of the variation in the prediction, largest first. They add to 1."""
        return inference.importance(self.formula, self._seen("importance").rows)

    def intervals(self, level: float = 0.95) -> dict[str, tuple[float, float]]:
        """A confidence interval for each parameter."""
        reach, errors = inference.coverage_factor(self, level), self.errors
        halves = {name: error and reach * error for name, error in errors.items()}
        return {name: (v - halves[name], v + halves[name]) for name, v in self.values.items()}

    def predict(self, data: Any, *, warn: bool = True) -> Floats:
        """The formula on new rows, whose columns are matched by name."""
        return self._predict(data, warn)[1]

    def band(
        self,
        data: Any,
        level: float = 0.95,
        kind: Literal["confidence", "prediction"] = "confidence",
        *,
        sigma: float | None = None,
        warn: bool = True,
    ) -> tuple[Floats, Floats]:
        """Low and high limits for the curve ("confidence") or a new measurement ("prediction").

        `sigma` is the new measurement's error; by default it is typical of the fitted rows.
        """
        if kind not in ("confidence", "prediction"):
            raise InputError(f"There is no band {kind!r}. Choose 'confidence' or 'prediction'.")
        columns, predicted = self._predict(data, warn)
        error = inference.curve_error(self, columns, len(predicted))
        if kind == "prediction":
            error = np.hypot(error, inference.scatter(self, predicted, sigma))
        half = np.multiply(
            error, inference.coverage_factor(self, level), out=error, where=error > 0
        )
        return predicted - half, predicted + half

    def derive(self, text: str, level: float = 0.95) -> Estimate:
        """A quantity computed from the parameters, such as "log(2)/k", with its error."""
        return inference.derive(self, text, level)

    def invert(
        self,
        y: float,
        level: float = 0.95,
        *,
        given: Mapping[str, float] | None = None,
        within: tuple[float, float] | None = None,
        sigma: float | None = None,
        readings: int = 1,
    ) -> Estimate:
        """The input at which the curve gives `y`, the mean of `readings` new measurements.

        `given` holds the other inputs, and `within` chooses among several answers.
        """
        return inversion.invert(self, y, level, dict(given or {}), within, sigma, readings)

    def equation(self, latex: bool = False) -> str:
        """`target = formula`, with as few digits as still predict like the full formula."""
        digits = report.enough_digits(self)
        if latex:
            return f"{self.target.latex()} = {self.formula.latex(digits)}"
        return f"{self.target} = {self.formula.text(digits)}"

    def plot(self) -> Any:
        """A Matplotlib figure of the data, the curve with its band, and the residuals."""
        return import_module("lawfit.plots").plot_fit(self)

    def export(self, to: str) -> str:
        """The formula, with every digit, in another language: see `lawfit.formula.export`."""
        return formulas.export(self.formula, to, self.inputs, self.target)

    def to_dict(self) -> dict[str, Any]:
        """The saved format: plain JSON values, and no rows of the data."""
        return saving.to_document(self)

    @classmethod
    def from_dict(cls, document: Any) -> Fit:
        return cls(**saving.from_document(document))

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, saving.to_text(self.to_dict()))

    def __repr__(self) -> str:
        return report.as_text(self)

    def _repr_latex_(self) -> str:
        return f"${self.equation(latex=True)}$"

    def _repr_markdown_(self) -> str:
        return report.as_markdown(self)

    @property
    def _estimated(self) -> int:
        """The noise counts as a parameter unless sigmas state it."""
        return self.solution.rank + (self.scores.chi2 is None)

    def _seen(self, wanted: str) -> Observations:
        if self.observations is None:
            raise InputError(f"A saved model holds no data, so no {wanted}. Fit it to a table.")
        return self.observations

    def _predict(self, data: Any, warn: bool) -> tuple[dict[str, Floats], Floats]:
        table = read(data).with_origins(self.origins)
        columns = {name: table[name] for name in self.ranges}
        for name in columns.keys() & table.origins.keys() - self.origins.keys():
            raise InputError(f"{quote(name)} holds dates, but was fitted as numbers. Give numbers.")
        ranges = self.ranges if warn else None
        predicted, cautions = predict_rows(self.formula, columns, table.rows, ranges)
        for caution in cautions:
            warnings.warn(caution, stacklevel=3)
        return columns, predicted


def load(path: str | os.PathLike[str]) -> Fit:
    """Read a model that `Fit.save` wrote. Nothing in the file is executed."""
    return Fit.from_dict(saving.read_document(path))
