"""Formulas as one line of text, in our own notation or a programming language's, and as a tree.

Brackets follow the tree, so what is printed rounds exactly as the formula does.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from lawfit.formula.expr import Expr, fold
from lawfit.formula.operators import OPERATORS, Op
from lawfit.formula.tokens import quote

SUM, PRODUCT, POWER, ATOM = range(4)


class Piece(NamedTuple):
    """Printed text and how tightly it binds. A leading minus binds like a product."""

    text: str
    binding: int = ATOM

    @property
    def negative(self) -> bool:
        return self.text.startswith("-")


def decimal(value: float, digits: int | None = None) -> str:
    """The shortest text that reads back as `value`, or its first `digits` digits."""
    if digits is not None and math.isfinite(rounded := float(f"{value:.{max(digits, 1)}g}")):
        value = rounded
    text = repr(float(value)).removesuffix(".0")
    if 1e6 <= abs(value) < 1e16 and text.endswith("000" if digits else "000000"):
        text = f"{value:.{len(text.strip('-0')) - 1}e}"
    mantissa, _, exponent = text.partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else mantissa


def as_fraction(value: float) -> Fraction | None:
    """The simple fraction, such as 2/3, whose nearest float is `value`."""
    if abs(value) < 1e6:
        for denominator in range(1, 13):
            if (numerator := round(value * denominator)) / denominator == value:
                return Fraction(numerator, denominator)
    return None


def recurring(value: float) -> Fraction | None:
    """The simple fraction that is `value`, if its decimals never end."""
    fraction = as_fraction(value)
    short = fraction and abs(fraction.numerator) < 100  # 2556/7 is more likely a mean of seven.
    return fraction if fraction and short and 1000 % fraction.denominator else None


@dataclass(frozen=True)
class Notation:
    """How one language writes a formula."""

    name: Callable[[str], str] = quote
    number: Callable[[float], str] = decimal
    function: Callable[[Op], str] = lambda op: op.name + "({})"
    pi: str = "pi"
    power: str | None = "^"  # None: a call of pow.
    minus_before_power: bool = False  # A spreadsheet reads -x^2 as (-x)^2.
    brackets: str = "({})"

    def write(self, expr: Expr) -> str:
        return fold(expr, self.leaf, self.branch).text

    def leaf(self, node: Expr) -> Piece:
        if (value := node.value) is None:
            return Piece(self.name(str(node.leaf)))
        if value < 0:
            return self.negate(self.magnitude(-value))
        return self.magnitude(abs(value))

    def magnitude(self, value: float) -> Piece:
        if value == math.pi:
            return Piece(self.pi)
        if fraction := recurring(value):
            return self.divide(*(Piece(self.number(n)) for n in fraction.as_integer_ratio()))
        if not math.isfinite(value):
            return self.divide(Piece(self.number(float(value > 0))), Piece(self.number(0.0)))
        return Piece(self.number(value))

    def branch(self, node: Expr, args: list[Piece]) -> Piece:
        match node.op:
            case "add" | "sub":
                return self.add(args[0], args[1], subtract=node.op == "sub")
            case "mul":
                return self.multiply(*args)
            case "div":
                return self.divide(*args)
            case "pow":
                return self.raise_to(*args)
            case "neg":
                return self.negate(args[0])
        return Piece(self.function(OPERATORS[node.op]).format(args[0].text))

    def add(self, left: Piece, right: Piece, subtract: bool) -> Piece:
        if right.negative and right.binding == PRODUCT:
            right, subtract = Piece(right.text[1:], PRODUCT), not subtract
        return Piece(f"{left.text} {'-' if subtract else '+'} {self.wrap(right, PRODUCT)}", SUM)

    def multiply(self, left: Piece, right: Piece) -> Piece:
        return Piece(f"{self.wrap(left, PRODUCT)}*{self.wrap(right, POWER)}", PRODUCT)

    def divide(self, left: Piece, right: Piece) -> Piece:
        return Piece(f"{self.wrap(left, PRODUCT)}/{self.wrap(right, POWER)}", PRODUCT)

    def raise_to(self, base: Piece, exponent: Piece) -> Piece:
        if self.power is None:
            return Piece(f"pow({base.text}, {exponent.text})")
        return Piece(self.wrap(base, ATOM) + self.power + self.wrap(exponent, ATOM), POWER)

    def negate(self, operand: Piece) -> Piece:
        tight = operand.negative or self.minus_before_power
        return Piece("-" + self.wrap(operand, ATOM if tight else PRODUCT), PRODUCT)

    def wrap(self, piece: Piece, binding: int) -> str:
        return piece.text if piece.binding >= binding else self.brackets.format(piece.text)


def text(expr: Expr, digits: int | None = None) -> str:
    return Notation(number=lambda value: decimal(value, digits)).write(expr)


def label(node: Expr, digits: int | None = 6) -> str:
    """What a drawing of the tree shows at one node."""
    return OPERATORS[node.op].symbol or node.op if node.args else text(node, digits)


def tree(expr: Expr, digits: int | None = 6) -> str:
    lines, waiting = [], [(expr, "", "")]
    while waiting:
        node, first, later = waiting.pop()
        lines.append(first + label(node, digits))
        for i, arg in enumerate(reversed(operands(node))):
            twig, stem = ("├─ ", "│  ") if i else ("└─ ", "   ")
            waiting.append((arg, later + twig, later + stem))
    return "\n".join(lines)


def operands(node: Expr) -> list[Expr]:
    """A node's arguments, with a run such as a + b + c under one sign."""
    op, later = node.op, []
    while op in ("add", "mul") and node.args[0].op == op:
        later.append(node.args[1])
        node = node.args[0]
    return [*node.args, *reversed(later)]
