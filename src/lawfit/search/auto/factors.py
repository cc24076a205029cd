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
        self,
        given: Sequence[Term],
        language: Language,
        columns: Reals,
        wanted: Reals,
        weights: Reals,
    ) -> None:
        self.given, self.language, self.columns = list(dict.fromkeys(given)), language, columns
        values = np.array([language.values(factor, columns) for factor in self.given] + [wanted])
        logs = np.log(np.abs(values))
        usable = np.isfinite(logs).all(axis=0)
        self.weights = np.where(usable, weights * np.abs(wanted), 0.0)
        self.weights /= self.weights.max()
        self.wanted, self.signs = np.where(usable, logs[-1], 0.0), np.sign(wanted) * usable
        self.crossing = values[:-1].min(axis=1) < 0
        self.logs = np.where(usable, logs[:-1], 0.0)
        self.design = np.nan_to_num(np.vstack([self.logs, np.ones(len(wanted))]) * self.weights)
        self.solver = np.linalg.pinv(self.design, rcond=1e-10)
        self.residual = self.unexplained(self.wanted * self.weights)

    def unexplained(self, weighted: Reals) -> Reals:
        return np.asarray(weighted - weighted @ self.solver @ self.design)

    def features(self, values: Reals) -> Reals:
        """For each row of values, what its logarithm adds to those of the given factors."""
        return self.unexplained(np.log(np.abs(values) + 1e-300) * self.weights)

    def closest(self, values: Reals, powers: Sequence[float]) -> tuple[float, int, float]:
        """The squared miss of the row of values and the power that serve best, and those two."""
        features, tried = self.features(values), np.array(powers)[:, None]
        squares = np.einsum("ij,ij->i", features, features)
        misses = tried * (tried * squares - 2 * (features @ self.residual))
        misses[(tried % 1 > 0) & (values.min(axis=1) < 0) | np.isnan(misses)] = math.inf
        p, k = divmod(int(misses.argmin()), len(values))
        return float(misses[p, k]), k, powers[p]

    def completed(self, shape: Term) -> Term:
        """The shape times the powers of the given factors, and a coefficient, that serve best."""
        rest = self.wanted - np.log(np.abs(self.language.values(shape, self.columns)) + 1e-300)
        powers = ((rest * self.weights) @ self.solver).tolist()
        product = ONE.times(shape)
        for factor, power, crossing in zip(self.given, powers, self.crossing, strict=False):
            whole = crossing or self.language.style.whole or abs(power - round(power)) < NEAR
            product = product.times(factor, float(round(power)) if whole else power)
        ratios = self.signs * np.exp(self.wanted) / self.language.values(product, self.columns)
        return product.scaled(float(np.nansum(ratios * self.weights) / self.weights.sum()))
