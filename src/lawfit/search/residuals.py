"""What a formula's residuals say: how to weigh the rows, and whether anything is left to find."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from lawfit.fitting import Loss
from lawfit.formula import Floats

_MOST_ROWS = 1000
_NEIGHBOURS = 6
_SIGNIFICANT = 4.0  # standard deviations


def unit_size(values: Floats) -> float:
    """The root mean square, without overflow; 1 if all are 0."""
    largest = float(np.abs(values).max())
    return largest * float(np.sqrt(np.mean((values / largest) ** 2))) if largest else 1.0


def spread(y: Floats, weights: Floats) -> float:
    """The weighted residual that the best constant leaves."""
    shares = (weights / weights.max()) ** 2
    return unit_size(weights * (y - shares @ y / shares.sum()))


def row_weights(loss: Loss, y: Floats, predicted: Floats, given: Floats) -> Floats:
    """The weights under which least squares is `loss`, near this prediction."""
    if loss == "relative":
        size = np.where(np.abs(predicted / y - 1) < 0.7, np.abs(predicted), np.abs(y))
        return given / np.where(size > 0, size, np.abs(y).max())
    if loss == "robust":
        misses = np.abs(given * (y - predicted))
        scale = 5 * max(float(np.median(misses)), 1e-14 * unit_size(given * y))
        return given / (1 + (misses / scale) ** 2)  # Gentler than a cut-off: the fit may be poor.
    return given


def standardised(loss: Loss, y: Floats, predicted: Floats, given: Floats) -> Floats:
    """The errors, scaled so that noise would be of one size on every row."""
    return (y - predicted) * given / (np.abs(predicted) + 1e-300 if loss == "relative" else 1.0)


def decades(y: Floats) -> float:
    """How many powers of ten the target spans; 0 if it changes sign: then no error is relative."""
    if not (y.min() > 0 or y.max() < 0):
        return 0.0
    return float(np.ptp(np.quantile(np.log10(np.abs(y)), [0.02, 0.98])))


def constant_length(y: Floats, weights: Floats) -> float:
    """Nats for the rows given the best constant: with it, lengths under two weightings compare."""
    return len(y) * float(np.log(spread(y, weights)) - np.log(weights).mean())


def has_structure(errors: Floats, used: Floats, others: Floats) -> bool:
    """Whether rows that are close in any one column, or in the formula's inputs, err alike."""
    ranks = _ranks(errors[None, :_MOST_ROWS])[0]
    return any(_drifts(ranks, column[:_MOST_ROWS]) for column in (*used, *others)) or (
        len(used) > 1 and _neighbours_agree(ranks, used[:, :_MOST_ROWS])
    )


def _drifts(ranks: Floats, column: Floats) -> bool:
    ordered, count = ranks[np.argsort(column, kind="stable")], len(ranks)
    for width in {1, max(1, count // 24)}:
        sums = ordered[: count // width * width].reshape(-1, width).sum(axis=1)
        bar = _SIGNIFICANT * (1.5 if width > 1 else 1) * width * np.sqrt(len(sums))
        if sums[1:] @ sums[:-1] > bar:
            return True
    return False


def _neighbours_agree(ranks: Floats, columns: Floats) -> bool:
    points, wanted = _ranks(columns).astype(np.float32), min(_NEIGHBOURS, len(ranks) - 1)
    distances = (points**2).sum(axis=0) - 2 * points.T @ points
    np.fill_diagonal(distances, np.inf)

    def agree(near: NDArray[np.intp]) -> bool:
        # Most pairs are counted from both ends, which nearly doubles the variance.
        return bool((ranks[:, None] * ranks[near]).sum() > 3.2 * np.sqrt(1.8 * near.size))

    return agree(distances.argmin(axis=1)[:, None]) or agree(
        np.argpartition(distances, wanted - 1, axis=1)[:, :wanted]
    )


def _ranks(values: Floats) -> Floats:
    """Each row's ranks, with a mean of 0 and a variance of 1."""
    ranks = values.argsort(axis=1, kind="stable").argsort(axis=1) + 0.5
    return np.asarray((ranks / values.shape[1] - 0.5) * np.sqrt(12))
