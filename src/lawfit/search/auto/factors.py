"""Match a product of factors to wanted values. In logarithms, their powers are linear."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from lawfit.kernels.tape import Reals
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import ONE, Term

NEAR = 0.15  # a power this near a whole number starts from it


class Factors:
    """The given factors are always there, each to whatever power serves best."""

    def __init__(
        self, given: Sequence[Term], language: Language, columns: Reals, wanted: Reals,
        weights: Reals,
    ) -> None:  # fmt: skip
        self.given, self.language, self.columns = list(dict.fromkeys(given)), language, columns
        self.values = np.array([language.values(each, columns) for each in self.given] + [wanted])
        usable = np.isfinite(np.log(np.abs(self.values))).all(axis=0)
        self.weights = np.nan_to_num(usable * weights * np.abs(wanted), posinf=0)
        *logs, self.wanted = np.nan_to_num(self.logs_of(self.values))
        self.design = np.array([*logs, self.weights])
        self.solver = np.linalg.pinv(self.design, rcond=1e-10)
        self.residual = self.unexplained(self.wanted)

    def logs_of(self, values: Reals) -> Reals:
        """Weighted so that their errors are those of the values themselves."""
        return np.asarray(np.log(np.abs(values) + 1e-300) * self.weights)

    def unexplained(self, logs: Reals) -> Reals:
        return np.asarray(logs - logs @ self.solver @ self.design)

    def closest(self, values: Reals, powers: Sequence[float]) -> tuple[float, int, float]:
        """How the miss changes for the row of values and power that serve best, and those two."""
        features, tried = self.unexplained(self.logs_of(values)), np.array(powers)[:, None]
        squares = np.einsum("ij,ij->i", features, features)
        misses = tried * (tried * squares - 2 * (features @ self.residual))
        misses[(tried % 1 > 0) & (values.min(axis=1) < 0) | np.isnan(misses)] = math.inf
        p, k = divmod(int(misses.argmin()), len(values))
        return float(misses[p, k]), k, powers[p]

    def completed(self, shape: Term) -> Term:
        """The shape times the powers of the given factors, and a coefficient, that serve best."""
        rest = self.wanted - self.logs_of(self.language.values(shape, self.columns))
        powers = np.nan_to_num(rest @ self.solver, posinf=0, neginf=0).tolist()
        product = ONE.times(shape)
        for factor, power, values in zip(self.given, powers, self.values, strict=False):
            whole = (
                self.language.style.whole or abs(power - round(power)) < NEAR or values.min() < 0
            )
            product = product.times(factor, float(round(power)) if whole else power)
        ratios = self.values[-1] / self.language.values(product, self.columns)
        return product.scaled(float(np.nansum(ratios * self.weights) / self.weights.sum()))
