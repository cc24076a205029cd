"""A search's front, and its progress."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lawfit.formula import Expr, Floats
from lawfit.plots import style
from lawfit.plots.style import BLUE, GREY, ORANGE
from lawfit.search import Step

_ERROR = "Mean squared error"


class Scored(Protocol):
    @property
    def formula(self) -> Expr: ...

    @property
    def mse(self) -> float: ...


def plot_front(front: Sequence[Scored], best: Scored | None = None) -> Figure:
    """Error against size, with the pick ringed and written above."""
    figure = style.sheet(3.7)
    axes = style.dress(figure.subplots(), "Size (operators, variables and numbers)", _ERROR)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    sizes = [member.formula.size for member in front]
    held_out = np.array([getattr(member, "validation_mse", None) for member in front], float)
    errors = np.array([member.mse for member in front])
    floor = _error_scale(axes, np.concatenate([errors, held_out]))
    keys: dict[str, Any] = {"Best of each size": _stairs(axes, sizes, np.maximum(errors, floor))}
    if np.isfinite(held_out).any():
        marks = axes.plot(sizes, np.maximum(held_out, floor), "x", color=GREY, markersize=5)
        keys["On rows held out"] = marks[0]
    if best is not None:
        keys["Pick"] = axes.plot(
            best.formula.size, max(best.mse, floor), "o",
            color=ORANGE, markersize=11, fillstyle="none", markeredgewidth=1.5,
        )[0]  # fmt: skip
        style.title(axes, best.formula.latex(4), best.formula.text(4))
    style.legend(axes, keys)
    return figure


def plot_history(history: Sequence[Step]) -> Figure:
    """The best error against the number of candidates tried, with the last formula above."""
    figure = style.sheet(3.7)
    axes = style.dress(figure.subplots(), "Evaluations", _ERROR)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    errors = np.array([step.mse for step in history])
    floor = _error_scale(axes, errors)
    _stairs(axes, [step.evaluations for step in history], np.maximum(errors, floor))
    axes.set_xlim(left=0)
    if history:
        style.title(axes, history[-1].formula.latex(4), history[-1].formula.text(4))
    return figure


def _stairs(axes: Axes, x: list[int], y: Floats) -> Any:
    axes.margins(0.06, 0.08)
    return axes.plot(x, y, "o-", drawstyle="steps-post", color=BLUE, linewidth=1.2, markersize=4)[0]


def _error_scale(axes: Axes, errors: Floats) -> float:
    """Use a log scale if errors differ widely. Returns the height at which to draw a zero."""
    positive = errors[np.isfinite(errors) & (errors > 0)]
    if not positive.size or positive.max() < 10 * positive.min():
        return 0.0
    low, high = positive.min(), positive.max()
    floor = min(low, high * 1e-32) if (errors == 0).any() else low  # The size of rounding error.
    style.logarithmic(axes, "y", floor, high)
    return float(floor)
