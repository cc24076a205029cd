"""Least squares for a known form, the uncertainty of the result, and the choice among forms."""

from lawfit.fitting.comparison import Comparison, compare
from lawfit.fitting.estimation import polish
from lawfit.fitting.inference import Estimate
from lawfit.fitting.losses import Loss, check_loss
from lawfit.fitting.observations import Observations, observe
from lawfit.fitting.request import fit
from lawfit.fitting.result import Fit, load

__all__ = [
    "Comparison",
    "Estimate",
    "Fit",
    "Loss",
    "Observations",
    "check_loss",
    "compare",
    "fit",
    "load",
    "observe",
    "polish",
]
