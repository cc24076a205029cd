"""What all the figures share: size, colours, axes, and text that stays text."""

from __future__ import annotations

import io
import re
import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from lawfit.formula import blanked, decimal

INK, GREY = "#1f2328", "#6e7781"
# Okabe and Ito's colours, which readers with any colour vision can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
BLUE, ORANGE = COLOURS[:2]
WIDTH = 6.0  # Inches: the text width of a page.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # A name may hold $ signs.
_TITLE_SIZES = (8.5, 13.0)
_TITLE_WIDTH = 0.86 * 72 * WIDTH  # Points.


class Sheet(Figure):
    """A figure that shows itself in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=110)
        return file.getvalue()


def sheet(height: float, width: float = WIDTH) -> Figure:
    layout = ConstrainedLayoutEngine(h_pad=0.07, w_pad=0.08, hspace=0)
    return Sheet(figsize=(width, height), dpi=200, layout=layout, facecolor="white")


def dress(axes: Axes, x: str = "", y: str = "") -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_color(GREY)
    axes.tick_params(which="both", color=GREY, labelcolor=INK, labelsize=9)
    axes.ticklabel_format(useMathText=True, scilimits=(-3, 6))
    axes.set_xlabel(shortened(x, 70), color=INK, fontsize=10, **LITERAL)
    axes.set_ylabel(shortened(y, 40), color=INK, fontsize=10, **LITERAL)
    return axes


def logarithmic(axes: Axes, which: str, low: float, high: float) -> None:
    """Put an axis on a log scale, with plain numbers for ticks where they are short."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    if high < 300 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    if high < 300 * low or (low >= 1e-3 and high <= 1e5):
        axis.set_major_formatter(FuncFormatter(lambda value, _: decimal(value, 6)))
    axis.set_minor_formatter(NullFormatter())


def legend(
    axes: Axes, keys: dict[str, Any], place: str = "inside", heading: str | None = None
) -> None:
    """`keys` maps each label to what it explains. `place` is "inside", "below" or "right"."""
    style: dict[str, Any] = {"frameon": False, "fontsize": 8.5, "labelcolor": INK}
    style |= {"title": heading and shortened(heading, 18), "title_fontsize": 9}
    entries = list(keys.values()), [shortened(label, 85) for label in keys]
    if place == "below":
        box = axes.figure.legend(*entries, loc="outside lower left", **style)
    elif place == "right":
        box = axes.legend(*entries, loc="upper left", bbox_to_anchor=(1, 1), **style)
    else:
        box = axes.legend(*entries, loc="best", **style)
    for text in (box.get_title(), *box.get_texts()):
        text.set(**LITERAL)


def title(axes: Axes, latex: str, text: str) -> None:
    """A formula above the axes: typeset if it fits, and otherwise as a few lines of text."""
    if latex.count(r"\frac") == 1 and not re.search(r"\^\{[^}]*\\frac", latex):
        latex = latex.replace(r"\frac", r"\dfrac")  # There is room for it at full size.
    smallest, largest = _TITLE_SIZES
    font = FontProperties(size=largest, math_fontfamily="stix")
    size = min(largest, largest * _TITLE_WIDTH / _width(f"${latex}$", font))
    if size >= smallest:
        axes.set_title(f"${latex}$", fontproperties=font, fontsize=size, color=INK, va="bottom")
    else:
        lines = "\n".join(textwrap.wrap(shortened(text, 280), 78, break_on_hyphens=False))
        axes.set_title(lines, fontsize=smallest, color=INK, **LITERAL)


def _width(mathematics: str, font: FontProperties) -> float:
    try:
        if len(mathematics) < 600:
            return float(text_to_path.get_text_width_height_descent(mathematics, font, True)[0])
    except (ValueError, RecursionError):  # Matplotlib reads only shallow formulas.
        pass
    return float("inf")


def shortened(text: str, most: int) -> str:
    return blanked(text if len(text) <= most else text[: most - 1] + "…")
