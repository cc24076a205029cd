"""Matplotlib figures of fits, fronts and trees. None of them touches pyplot or its settings."""

from lawfit.plots.fits import plot_fit, plot_fits
from lawfit.plots.searches import plot_front, plot_history
from lawfit.plots.trees import plot_tree

__all__ = ["plot_fit", "plot_fits", "plot_front", "plot_history", "plot_tree"]
