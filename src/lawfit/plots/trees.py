"""A formula drawn as a tree."""

from __future__ import annotations

from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from lawfit.errors import InputError
from lawfit.formula import Expr, label, operands
from lawfit.plots import style
from lawfit.plots.style import BLUE, GREY, INK, ORANGE

MOST_NODES = 400
_SIGNS = {"*": "×", "/": "÷", "-": "−"}
_LETTER, _PADDING, _LEVEL = 0.085, 0.3, 0.55  # Inches.


def plot_tree(expr: Expr) -> Figure:
    """Operators are white, names blue and numbers orange."""
    if expr.nodes > MOST_NODES:
        raise InputError(
            f"The formula has {expr.nodes:,} nodes, and a figure holds {MOST_NODES}. "
            "Print its tree() instead."
        )
    places: list[tuple[Expr, float, int]] = []
    edges: list[list[tuple[float, float]]] = []

    def place(node: Expr, left: float, depth: int) -> tuple[float, float]:
        """Lay out a subtree from `left`; return where its root is and where it ends."""
        right, below = left, []
        for child in operands(node):
            middle, right = place(child, right, depth + 1)
            below.append(middle)
        right = max(right, left + _LETTER * len(_text(node)) + _PADDING)
        x = (below[0] + below[-1]) / 2 if below else (left + right) / 2
        places.append((node, x, depth))
        edges.extend([(x, depth), (middle, depth + 1)] for middle in below)
        return x, right

    width = place(expr, 0.0, 0)[1] + _PADDING
    levels = 1 + max(depth for *_, depth in places)
    figure = style.sheet(levels * _LEVEL, width)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-_PADDING / 2, width - _PADDING / 2))
    axes.set_ylim(levels - 0.5, -0.5)
    axes.set_axis_off()
    axes.add_collection(LineCollection(edges, colors=GREY, linewidths=0.9))
    for node, x, depth in places:
        edge, face = {"name": (BLUE, "#e3f0f8"), "number": (ORANGE, "#fbeee3")}.get(
            node.op, (GREY, "white")
        )
        box = {"boxstyle": "round,pad=0.4,rounding_size=0.7", "ec": edge, "fc": face, "lw": 0.9}
        axes.text(
            x, depth, _text(node), ha="center", va="center", fontsize=10, color=INK, bbox=box,
            **style.LITERAL,
        )  # fmt: skip
    return figure


def _text(node: Expr) -> str:
    if isinstance(node.leaf, str):
        return style.shortened(node.leaf, 24)
    text = label(node, 4)
    return _SIGNS.get(text, text)
