"""Formula text as tokens, and errors that point at one of them."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from lawfit.errors import InputError

MAX_LENGTH = 1_000_000

# Superscripts count as letters in Python's patterns, but `x²` must not pass for a new name.
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
PLAIN_NAME = re.compile(rf"[^\W\d{_SUPERSCRIPTS}][^\W{_SUPERSCRIPTS}]*")
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<name>{PLAIN_NAME.pattern})
    |(?P<quoted>`(?:[^`]|``)*+`)
    |(?P<sign>\*\*|[<>=!]=|[-+*/^(),=<>&|−×·÷≤≥≠])
    |(?P<stray>\S)""",
    re.VERBOSE,
)
_SAME_SIGN = {"**": "^", "−": "-", "×": "*", "·": "*", "÷": "/", "≤": "<=", "≥": ">=", "≠": "!="}


class FormulaError(InputError):
    """A mistake in formula text: `reason` applies at character `position`, counted from 0."""

    def __init__(self, reason: str, text: str = "", position: int = 0, length: int = 1):
        super().__init__(reason, text, position, length)
        self.reason, self.text, self.position, self.length = reason, text, position, length

    def __str__(self) -> str:
        start, end = max(0, self.position - 50), self.position + 25
        before = "..." * (start > 0) + self.text[start : self.position]
        shown = before + self.text[self.position : end] + "..." * (end < len(self.text))
        pointer = " " * len(before) + "^" * min(max(self.length, 1), 25)
        return f"{self.reason}\n  {blanked(shown)}\n  {pointer}" if self.text else self.reason


class Token(NamedTuple):
    kind: str  # "number", "name", "quoted", "stray", "end", or the sign itself.
    text: str
    position: int


class Tokens:
    """A cursor over the tokens of one text."""

    def __init__(self, text: str, columns: Collection[str]):
        if not isinstance(text, str):
            raise InputError(f"A formula is text, such as 'a*x + b', not {type(text).__name__}.")
        if len(text) > MAX_LENGTH:
            raise FormulaError(
                f"The formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}. "
                "Use fewer terms."
            )
        self.text, self.columns, self.index = text, columns, 0
        self.all = [*map(_token, _TOKEN.finditer(text)), Token("end", "", len(text))]

    @property
    def next(self) -> Token:
        return self.all[self.index]

    def take(self) -> Token:
        token = self.next
        self.index += token.kind != "end"
        return token

    def accept(self, *kinds: str) -> Token | None:
        return self.take() if self.next.kind in kinds else None

    def expect(self, kind: str, wanted: str) -> Token:
        if self.next.kind != kind:
            raise self.unexpected(wanted)
        return self.take()

    def unexpected(self, wanted: str) -> FormulaError:
        token = self.next
        if token.kind == "end":
            return self.error(f"The formula ends too soon: expected {wanted}.", token)
        if token.text == "`":
            return self.error("This backtick is never closed: put another after the name.", token)
        if token.text in _SUPERSCRIPTS:
            return self.error("Write a power with ^, as in x^2.", token)
        if token.kind in ("number", "name", "quoted", "("):
            wanted += " (write a product with *, as in 2*x)"
        return self.error(f"Found {token.text[:40]!r} but expected {wanted}.", token)

    def error(self, reason: str, token: Token) -> FormulaError:
        """The error at `token`, unless an awkward column name around it is the real cause."""
        for column in sorted(self.columns, key=len, reverse=True):
            start = self.text.find(column, max(0, token.position - len(column) + 1))
            covers = 0 <= start <= token.position and token.kind != "quoted"
            if covers and column and not PLAIN_NAME.fullmatch(column):
                reason = f"Put this column's name in backticks: {quote(column)}."
                return FormulaError(reason, self.text, start, len(column))
        return FormulaError(reason, self.text, token.position, len(token.text))


def quote(name: str) -> str:
    """A name as formula text: in backticks unless it is a plain word."""
    plain = PLAIN_NAME.fullmatch(name) and name != "pi"
    return name if plain else "`" + name.replace("`", "``") + "`"


def blanked(text: str) -> str:
    """Text with a space for each character that would steer a terminal or break a line."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def unquote(token: Token) -> str:
    return token.text[1:-1].replace("``", "`") if token.kind == "quoted" else token.text


def _token(match: re.Match[str]) -> Token:
    kind, text = str(match.lastgroup), match.group()
    return Token(_SAME_SIGN.get(text, text) if kind == "sign" else kind, text, match.start())
