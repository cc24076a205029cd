"""Formulas as LaTeX, in the subset that Matplotlib's mathtext draws too."""

from __future__ import annotations

import re
from dataclasses import dataclass

from lawfit.formula.expr import Expr
from lawfit.formula.operators import Op
from lawfit.formula.printing import ATOM, POWER, PRODUCT, Notation, Piece, decimal
from lawfit.formula.tokens import blanked

_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ",
        re.findall(
            r"\w+",
            "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma "
            "tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi "
            "Omega",
        ),
        strict=True,
    )
)
_ESCAPES = {
    **{letter: f"{{\\{word}}}" for letter, word in _GREEK.items()},
    **{sign: "\\" + sign for sign in "#$%_{} "},
    "\\": r"{\backslash}",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "°": r"{}^{\circ}",
    "&": r"\text{\&}",
    "µ": r"{\mu}",
    "π": r"{\pi}",
    "²": "{}^{2}",
    "³": "{}^{3}",
    "'": r"{}^{\prime}",
    '"': r"{}^{\prime\prime}",
    "`": r"{}^{\prime}",
}
_SUBSCRIPTED = re.compile(r"([^\W\d_]+)(?:_([^\W_]+)|([0-9]+))")


def latex(expr: Expr, digits: int | None = None) -> str:
    return _Latex(
        name=_name,
        number=lambda value: _number(value, digits),
        function=_function,
        pi=r"\pi",
        brackets=r"\left({}\right)",
    ).write(expr)


def _name(name: str) -> str:
    match = _SUBSCRIPTED.fullmatch(name)
    if match and (len(match[1]) == 1 or match[1] in _GREEK.values()):
        return f"{_word(match[1])}_{{{_word(match[2] or match[3])}}}"
    return _word(name)


def _word(word: str) -> str:
    if word in _GREEK.values():
        return "\\" + word
    word = blanked(word).strip() or "_"
    escaped = "".join(_ESCAPES.get(c, c) for c in word)
    return escaped if len(word) == 1 and word.isalnum() else rf"\mathrm{{{escaped}}}"


def _number(value: float, digits: int | None) -> str:
    mantissa, _, exponent = decimal(value, digits).partition("e")
    if not exponent:
        return mantissa
    return f"10^{{{exponent}}}" if mantissa == "1" else rf"{mantissa} \times 10^{{{exponent}}}"


def _function(op: Op) -> str:
    return op.latex or "\\" + op.name + r"\left({}\right)"


@dataclass(frozen=True)
class _Latex(Notation):
    def magnitude(self, value: float) -> Piece:
        piece = super().magnitude(value)
        return Piece(piece.text, POWER) if "^" in piece.text else piece

    def branch(self, node: Expr, args: list[Piece]) -> Piece:
        if node.op == "pow" and node.args[1].op == "div":
            top, bottom = node.args[1].args
            if not top.args and not bottom.args:  # A stacked fraction is too small up there.
                args[1] = Piece(f"{self.leaf(top).text}/{self.leaf(bottom).text}")
        piece = super().branch(node, args)
        return Piece(piece.text, min(piece.binding, POWER))

    def multiply(self, left: Piece, right: Piece) -> Piece:
        later = self.wrap(right, POWER if right.negative else PRODUCT)
        gap = r" \cdot " if later[0].isdigit() else r" \, "
        return Piece(self.wrap(left, PRODUCT) + gap + later, PRODUCT)

    def divide(self, left: Piece, right: Piece) -> Piece:
        if left.negative and left.binding == PRODUCT:
            return self.negate(self.divide(Piece(left.text[1:], PRODUCT), right))
        return Piece(rf"\frac{{{left.text}}}{{{right.text}}}", POWER)

    def raise_to(self, base: Piece, exponent: Piece) -> Piece:
        return Piece(f"{self.wrap(base, ATOM)}^{{{exponent.text}}}", POWER)
