"""What a formula's residuals say: how to weigh the rows, and whether anything is left to find."""

from __future__ import annotations

import numpy as np

from lawfit.fitting import Loss
from lawfit.search.method import Floats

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
    """Whether rows that are close in the formula's inputs, or in any one column, err alike."""
    errors, used, others = errors[:_MOST_ROWS], used[:, :_MOST_ROWS], others[:, :_MOST_ROWS]
    count = len(errors)
    ranks = _ranks(errors[None])[0]
    if len(used) > 1:
        points = _ranks(used).astype(np.float32)
        distances = (points**2).sum(axis=0) - 2 * points.T @ points
        np.fill_diagonal(distances, np.inf)
        wanted = min(_NEIGHBOURS, count - 1)
        nearest = np.argpartition(distances, wanted - 1, axis=1)[:, :wanted]
        for others_of in (distances.argmin(axis=1)[:, None], nearest):
            # Most pairs are counted from both ends, which nearly doubles the variance.
            if (ranks[:, None] * ranks[others_of]).sum() > 3.2 * np.sqrt(1.8 * others_of.size):
                return True
    for values in (*used, *others):
        ordered = ranks[np.argsort(values, kind="stable")]
        for width in {1, max(1, count // 24)}:
            sums = ordered[: count // width * width].reshape(-1, width).sum(axis=1)
            if sums[1:] @ sums[:-1] > _SIGNIFICANT * width * np.sqrt(len(sums)) * (
                1 + (width > 1) / 2
            ):
                return True
    return False


def _ranks(values: Floats) -> Floats:
    """Each row's ranks, with a mean of 0 and a variance of 1."""
    ranks = values.argsort(axis=1, kind="stable").argsort(axis=1) + 0.5
    return np.asarray((ranks / values.shape[1] - 0.5) * np.sqrt(12))
