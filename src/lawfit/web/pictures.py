"""Figures and typeset formulas as SVG. Matplotlib draws both, so no font need be installed."""

from __future__ import annotations

import base64
import io
import re
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DRAWING = threading.Lock()  # Matplotlib's fonts and its parser of mathematics are shared.
_TOKEN = re.compile(r"\\left|\\right|\\.|[{}]| [-+=] ")
_DEPTH = {"{": 1, r"\left": 1, "}": -1, r"\right": -1}
_DRAWABLE = re.compile(r"[ -~À-ž]{1,1500}")
_EM = 100


def picture(draw: Callable[[], Figure], kind: str = "svg") -> bytes:
    file = io.BytesIO()
    with _DRAWING:
        draw().savefig(file, format=kind, dpi=200)
    return file.getvalue()


def on_screen(figure: Figure, scale: float = 1.0) -> Figure:
    """The page has the formula in its headline, and a narrow column needs larger lettering."""
    figure.axes[0].set_title("")
    figure.set_size_inches(scale * figure.get_figwidth(), figure.get_figheight())
    return figure


def data_url(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def typeset(latex: str, text: str) -> Markup:
    """The equation as outlines in the page's colour, one piece a term so that it can wrap.

    `text` is what a screen reader says, and what is shown if the equation cannot be drawn.
    """
    try:
        if _DRAWABLE.fullmatch(latex):
            pieces = Markup().join(map(_outline, _terms(latex)))
            return Markup('<span role="math" aria-label="{}">{}</span>').format(text, pieces)
    except (ValueError, RecursionError):
        pass
    return plain(text)


def plain(text: str) -> Markup:
    return Markup("<code>{}</code>").format(text)


def is_drawing() -> bool:
    return _DRAWING.locked()


def _terms(latex: str) -> list[str]:
    depth, cuts = 0, [0]
    for token in _TOKEN.finditer(latex):
        depth += _DEPTH.get(token[0], 0)
        if not depth and token[0].startswith(" "):
            cuts.append(token.start())
    terms = [latex[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]
    return [terms[0], *(rf"{{{term[1]}}}\ {term[3:]}" for term in terms[1:])]


@lru_cache(maxsize=512)
def _outline(latex: str) -> Markup:
    from matplotlib.font_manager import FontProperties
    from matplotlib.path import Path
    from matplotlib.textpath import TextPath

    font = FontProperties(math_fontfamily="stix")
    with _DRAWING:
        path = TextPath((0, 0), f"${latex}$", size=_EM, prop=font)
    letters: dict[Any, str] = {
        Path.MOVETO: "M",
        Path.LINETO: "L",
        Path.CURVE3: "Q",
        Path.CURVE4: "C",
    }
    steps, xs, ys = [], [0.0], [0.0]
    for points, code in path.iter_segments(simplify=False):
        if code in letters:
            xs += list(points[::2])
            ys += list(points[1::2])
            pairs = zip(points[::2], points[1::2], strict=True)
            steps.append(letters[code] + " ".join(f"{x:.1f} {-y:.1f}" for x, y in pairs))
    # A box that is even about the axis of fractions lets the pieces line up by their middles.
    axis = _EM / 4
    width, half = max(xs) + 2, max(max(ys) - axis, axis - min(ys)) + 2
    return Markup(
        '<svg viewBox="0 {:.1f} {:.1f} {:.1f}" width="{:.3f}em" aria-hidden="true">'
        '<path d="{}"/></svg>'
    ).format(-axis - half, width, 2 * half, width / _EM, "".join(steps))
