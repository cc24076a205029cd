"""Conditions that select rows, such as `0 < t <= 5 and not run == 2`."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lawfit.formula.evaluation import evaluate
from lawfit.formula.expr import Expr
from lawfit.formula.parser import Parser
from lawfit.formula.tokens import quote, unquote

_COMPARISONS: dict[str, np.ufunc] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "=": np.equal,
    "!=": np.not_equal,
}
_WORDS = {"and": "&", "or": "|", "not": "not"}


@dataclass(frozen=True)
class Condition:
    """A comparison of two formulas, or "&", "|" or "not" over other conditions."""

    op: str
    sides: tuple[Expr, ...] = ()
    parts: tuple[Condition, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        children: list[Expr | Condition] = [*self.sides, *self.parts]
        return tuple({name: None for child in children for name in child.names})


def parse_condition(text: str, columns: Collection[str] = ()) -> Condition:
    """Read a condition. If `columns` are given, any other name is refused."""
    parser = _ConditionParser(text, columns)
    condition = parser.either()
    parser.expect("end", "'and', 'or' or the end of the condition")
    strangers = set(condition.names) - set(columns) if columns else set()
    for token in parser.all:
        if (stranger := unquote(token)) in strangers:
            close = get_close_matches(stranger[:100], list(columns), 1)
            remedy = f"Did you mean {quote(close[0])}?" if close else "Compare columns of numbers."
            raise parser.error(f"There is no column {quote(stranger)}. {remedy}", token)
    return condition


def evaluate_condition(condition: Condition, values: Mapping[str, ArrayLike]) -> NDArray[np.bool_]:
    """True for the rows that are known to meet the condition. A missing value decides nothing."""
    return np.asarray(_decide(condition, values)[0])


def _decide(condition: Condition, values: Mapping[str, ArrayLike]) -> tuple[Any, Any]:
    """Where the condition surely holds, and where it surely fails."""
    if condition.sides:
        left, right = (evaluate(side, values) for side in condition.sides)
        known = ~(np.isnan(left) | np.isnan(right))
        met = _COMPARISONS[condition.op](left, right)
        return known & met, known & ~met
    holds, fails = zip(*(_decide(part, values) for part in condition.parts), strict=True)
    if condition.op == "not":
        return fails[0], holds[0]
    if condition.op == "&":
        return reduce(np.logical_and, holds), reduce(np.logical_or, fails)
    return reduce(np.logical_or, holds), reduce(np.logical_and, fails)


class _ConditionParser(Parser):
    def __init__(self, text: str, columns: Collection[str]):
        super().__init__(text, columns, {})
        self.all = [token._replace(kind=_WORDS.get(token.text, token.kind)) for token in self.all]
        # A bracket holds a condition, not a formula, if there is a comparison inside it.
        self.groups: set[int] = set()
        opened: list[int] = []
        for index, token in enumerate(self.all):
            if token.kind == "(":
                opened.append(index)
            elif opened and token.kind in _COMPARISONS:
                self.groups.add(opened[-1])
            elif opened and token.kind == ")" and opened.pop() in self.groups:
                self.groups.update(opened[-1:])

    def either(self) -> Condition:
        parts = [self.both()]
        while self.accept("|"):
            parts.append(self.both())
        return _combine("|", parts)

    def both(self) -> Condition:
        parts = [self.single()]
        while self.accept("&"):
            parts.append(self.single())
        return _combine("&", parts)

    def single(self) -> Condition:
        with self.nested():
            if self.accept("not"):
                return Condition("not", parts=(self.single(),))
            if self.index not in self.groups:
                return self.comparison()
            opening = self.take()
            inner = self.either()
            self.close(opening, "'and', 'or' or ')'")
            return inner

    def comparison(self) -> Condition:
        parts, left = [], self.sum()
        while sign := self.accept(*_COMPARISONS):
            right = self.sum()
            parts.append(Condition(sign.kind, (left, right)))
            left = right
        if not parts:
            raise self.unexpected("a comparison, as in t < 5")
        return _combine("&", parts)


def _combine(op: str, parts: list[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else Condition(op, parts=tuple(parts))
