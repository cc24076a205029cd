"""Interaction-Transformation expressions (de França 2018): w0 + sum of wi*ti(prod of xj^kij)."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from lawfit.errors import InputError
from lawfit.fitting import fit
from lawfit.formula import Expr, evaluate, fold, join, name, number, parse, quote
from lawfit.search.classical.settings import U, body_of, check_functions, name_of
from lawfit.search.method import constant_names
from lawfit.table import read


class Term(NamedTuple):
    exponents: tuple[int, ...]
    function: str

    def to_expr(self, names: Sequence[str], weight: Expr | None = None) -> Expr:
        """The term in the columns `names`, times `weight`."""
        above = [] if weight is None else [weight]
        if self.function != "id":
            inside = Term(self.exponents, "id").to_expr(names)
            return join("mul", [*above, body_of(self.function).substitute({"u": inside})])
        below: list[Expr] = []
        for label, power in zip(names, self.exponents, strict=True):
            if power:
                factor = name(label) if abs(power) == 1 else name(label) ** abs(power)
                (above if power > 0 else below).append(factor)
        return join("mul", above) / join("mul", below) if below else join("mul", above)


def weighted_sum(
    terms: Iterable[Term], names: Sequence[str], weights: Iterable[Expr], intercept: Expr | None
) -> Expr:
    total = None
    for term, weight in zip(terms, weights, strict=True):
        part = term.to_expr(names, None if weight.value in (1, -1) else weight)
        if weight.value == -1:
            total = -part if total is None else total - part
        else:
            total = part if total is None else total + part
    return join("add", [part for part in (total, intercept) if part is not None])


@dataclass(frozen=True, init=False)
class IT:
    """A weighted sum of terms, each a pair (whole exponents, function).

    `IT([([2, 1], "sin"), ([-1, 3], "log")], ["x1", "x2"], weights=[3.5, 5])` is
    3.5*sin(x1^2*x2) + 5*log(x2^3/x1). Names default to x0, x1, ..., and weights to 1.
    """

    terms: tuple[Term, ...]
    names: tuple[str, ...]
    weights: tuple[float, ...]
    intercept: float

    def __init__(
        self,
        terms: Iterable[tuple[Sequence[int], str]],
        names: Sequence[str] | None = None,
        weights: Iterable[float] | None = None,
        intercept: float = 0.0,
    ) -> None:
        checked = tuple(map(_check_term, terms))
        if names is None:
            names = [f"x{j}" for j in range(len(checked[0].exponents) if checked else 0)]
        names = (names,) if isinstance(names, str) else tuple(names)
        if not all(isinstance(label, str) for label in names) or len(set(names)) < len(names):
            raise InputError(f"names is {list(names)}. Give each column's name once.")
        for exponents, _ in checked:
            if len(exponents) != len(names):
                raise InputError(
                    f"The exponents {list(exponents)} do not match the columns {list(names)}. "
                    "Give one for each column, with 0 for a column that plays no part."
                )
        weights = (1.0,) * len(checked) if weights is None else tuple(weights)
        if len(weights) != len(checked) or not all(map(_is_finite, (*weights, intercept))):
            raise InputError(
                f"The weights are {list(weights)} and the intercept is {intercept!r}. "
                f"Give a number for each of the {len(checked)} terms, and one for the intercept."
            )
        object.__setattr__(self, "terms", checked)
        object.__setattr__(self, "names", names)
        object.__setattr__(self, "weights", tuple(map(float, weights)))
        object.__setattr__(self, "intercept", float(intercept))

    @classmethod
    def from_expr(cls, formula: Expr | str, names: Sequence[str] | None = None) -> IT:
        """Read the terms of a formula. Exponents follow `names`: by default its own, sorted."""
        formula = parse(formula) if isinstance(formula, str) else formula
        names = sorted(formula.names, key=_alphabetical) if names is None else list(names)
        if missing := [quote(label) for label in formula.names if label not in names]:
            raise InputError(f"The formula also uses {', '.join(missing)}. Add that to the names.")
        weights: dict[Term, float] = {}
        intercept = 0.0
        for weight, part in _summands(formula):
            if part.value is not None:
                intercept += weight * part.value
            else:
                term = _read_term(part, names)
                weights[term] = weights.get(term, 0.0) + weight
        return cls(weights, names, weights.values(), intercept)

    def fit(self, target: str, data: Any, *, sigma: Any = None, weights: Any = None) -> IT:
        """The same terms, with the least-squares weights and intercept for the column `target`."""
        table = read(data)
        for label in (target, *self.names):
            table[label]  # Or a mistyped name would be fitted as a parameter.
        unused = constant_names(table.names)
        labels = [next(unused) for _ in range(len(self.terms) + 1)]
        form = weighted_sum(self.terms, self.names, map(name, labels[:-1]), name(labels[-1]))
        values = fit(f"{quote(target)} = {form}", table, sigma=sigma, weights=weights).values
        return IT(self.terms, self.names, [values[w] for w in labels[:-1]], values[labels[-1]])

    def to_expr(self) -> Expr:
        intercept = number(self.intercept) if self.intercept else None
        return weighted_sum(self.terms, self.names, map(number, self.weights), intercept)

    def __str__(self) -> str:
        return self.to_expr().text(6)


def _is_finite(value: Any) -> bool:
    return isinstance(value, numbers.Real) and math.isfinite(value)


def _check_term(term: Any) -> Term:
    try:
        exponents, function = term
        whole = all(_is_finite(power) and power % 1 == 0 for power in exponents)
    except (TypeError, ValueError):
        whole = False
    if not whole or not isinstance(function, str):
        raise InputError(
            f"{term!r} is not a term. Give whole exponents and a function, as ([2, 1], 'sin')."
        )
    return Term(tuple(map(int, exponents)), check_functions([function], unary=True)[0])


def _alphabetical(label: str) -> list[str]:
    """With x2 before x10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", label)]


def _summands(formula: Expr) -> list[tuple[float, Expr]]:
    """The parts of a sum, each with the number that multiplies it taken out."""

    def leaf(node: Expr) -> list[tuple[float, Expr]]:
        return [(1.0, node) if node.value is None else (node.value, one)]

    def branch(node: Expr, args: list[list[tuple[float, Expr]]]) -> list[tuple[float, Expr]]:
        left, right = args[0], args[-1]
        if node.op in ("add", "sub", "neg"):
            sign = 1 if node.op == "add" else -1
            return [*(left if len(args) == 2 else []), *((sign * w, part) for w, part in right)]
        if node.op == "mul":
            if min(len(left), len(right)) == 1:
                return [
                    (a * b, v if u is one else u if v is one else u * v)
                    for a, u in left
                    for b, v in right
                ]
        elif node.op == "div" and len(right) == 1 and right[0][0]:
            ((b, v),) = right
            return [(a / b, u if v is one else u / v) for a, u in left]
        return [(1.0, node) if node.names else (float(evaluate(node, {})), one)]

    one = number(1)
    return fold(formula, leaf, branch)


class _Product(NamedTuple):
    coefficient: float
    exponents: tuple[int, ...]


def _read_term(part: Expr, names: Sequence[str]) -> Term:
    """Find the one product of whole powers that `part` is a function of."""
    found: set[tuple[int, ...]] = set()

    def leaf(node: Expr) -> _Product | Expr:
        exponents = tuple(int(node.leaf == label) for label in names)
        return _Product(1.0 if node.value is None else node.value, exponents)

    def body(piece: _Product | Expr) -> Expr:
        if isinstance(piece, Expr):
            return piece
        coefficient, exponents = piece
        if not any(exponents):
            return number(coefficient)
        found.add(exponents)
        return U if coefficient == 1 else -U if coefficient == -1 else coefficient * U

    def branch(node: Expr, args: list[_Product | Expr]) -> _Product | Expr:
        u, v = args[0], args[-1]
        if isinstance(u, _Product) and isinstance(v, _Product):
            if node.op == "neg":
                return _Product(-u.coefficient, u.exponents)
            if node.op == "mul" or (node.op == "div" and v.coefficient):
                sign = 1 if node.op == "mul" else -1
                exponents = (a + sign * b for a, b in zip(u.exponents, v.exponents, strict=True))
                return _Product(u.coefficient * v.coefficient**sign, tuple(exponents))
            whole = not any(v.exponents) and v.coefficient.is_integer()
            if node.op == "pow" and whole and u.coefficient == 1:
                return _Product(1.0, tuple(a * int(v.coefficient) for a in u.exponents))
        return Expr(node.op, tuple(map(body, args)))

    function = name_of(body(fold(part, leaf, branch)))
    if len(found) != 1:
        raise InputError(
            f"{part.text(6)} is not a function of one product of whole powers, so the formula is "
            "not an IT expression. Those of method='symtree' are."
        )
    return Term(found.pop(), function)
