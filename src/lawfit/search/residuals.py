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


def misfit(errors: Floats, weights: Floats) -> float:
    """Nats a row for Gaussian errors whose sizes are in proportion to 1/weights."""
    return float(np.log(unit_size(errors * weights)) - np.log(weights).mean())


def suitable_loss(y: Floats, predicted: Floats, current: Loss, noisy: bool) -> Loss:
    """Relative error where errors grow with the target, and it spans decades or fits closely."""
    if not (y.min() > 0 or y.max() < 0):
        return "squared"
    errors, weights = y - predicted, 1 / np.abs(y)
    decades = float(np.ptp(np.quantile(np.log10(weights), [0.02, 0.98])))
    share = unit_size(errors * weights)
    if share > 0.3:  # Too poor a fit to tell by; squares would see only the top decade.
        return "relative" if decades > (1.5 if len(y) < 20 else 4) else "squared"
    gain = misfit(errors, np.ones(len(y))) - misfit(errors, weights)
    gain += 0.15 * (current == "relative")  # so that the choice does not flicker
    if decades > 1.5:  # A few rows fitted by squares understate the gain.
        return "relative" if gain > 0.3 - 6 / len(y) else "squared"
    close = (noisy or current == "relative") and unit_size(errors) < 0.15 * y.std()
    return "relative" if close and gain > 0.1 + 2 / len(y) else "squared"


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
    return (ranks / values.shape[1] - 0.5) * np.sqrt(12)
