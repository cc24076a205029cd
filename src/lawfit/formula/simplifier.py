"""Tidy a formula without changing its value wherever it was defined.

One fold turns it into a sum of products of powers, where like parts meet and merge. Products
of sums are not multiplied out, since that can lose digits.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from fractions import Fraction

import numpy as np

from lawfit.formula.coefficients import Number, exponent, magnitude, over, raised, read, tidy, times
from lawfit.formula.evaluation import Program
from lawfit.formula.expr import Expr, call, fold, number
from lawfit.formula.operators import OPERATORS
from lawfit.formula.terms import Powers, Sum, Term, single, write

_CONSTANT: frozenset[tuple[Expr, Number]] = frozenset()


def simplify(expr: Expr, positive: Collection[str] = ()) -> Expr:
    """Collect like factors and terms, and fold numbers. Names in `positive` are above zero.

    Fractions, `pi` and the like of `sqrt(2)` stay as they are unless they meet a decimal.
    """
    simplifier = _Simplifier(positive)
    try:
        with np.errstate(all="ignore"):
            return write(fold(expr, simplifier.leaf, simplifier.branch))
    except ArithmeticError:  # It divides by zero, or its numbers cannot be folded in float64.
        return expr


class _Simplifier:
    def __init__(self, positive: Collection[str]):
        self.positive_names = positive
        self.positive: set[Expr] = set()  # Bases known not to be negative.
        self.constants: dict[Expr, float] = {}  # Bases that use no name, with their values.
        self.products: set[Expr] = set()  # Bases that a fractional power could not be spread over.
        self.inside: dict[Expr, Sum] = {}  # What each compound base was made from.

    def leaf(self, node: Expr) -> Sum:
        if node.value is None:
            if node.leaf in self.positive_names:
                self.positive.add(node)
            return single(1, {node: 1})
        if abs(node.value) == math.pi:
            return single(1 if node.value > 0 else -1, {self.constant(math.pi): 1})
        return single(read(node.value), {})

    def branch(self, node: Expr, args: list[Sum]) -> Sum:
        u, v = args[0], args[-1]
        match node.op:
            case "add":
                return self.add(u, v)
            case "sub":
                return self.add(u, _scale(v, -1))
            case "neg":
                return _scale(u, -1)
            case "mul":
                return self.multiply(u, v)
            case "div":
                if isinstance(divisor := _number(v), float) and len(u) == 1:
                    coefficient, powers = self.term(u)
                    return self.product(over(coefficient, divisor), powers)
                return self.multiply(u, self.power(v, -1))
            case "sqrt":
                return self.power(u, Fraction(1, 2))
            case "pow":
                if (power := _number(v)) is not None:
                    return self.power(u, exponent(power))
                return u if _number(u) == 1 else self.opaque("pow", u, v)
        return self.function(node.op, u)

    def add(self, u: Sum, v: Sum) -> Sum:
        for key, term in v.items():
            coefficient = tidy(u[key].coefficient + term.coefficient) if key in u else None
            if coefficient is None:
                u[key] = term
            elif coefficient:
                u[key] = Term(coefficient, u[key].powers)
            else:
                del u[key]
        if self.constants and _CONSTANT in u and isinstance(u[_CONSTANT].coefficient, float):
            exact = [key for key in u if key and all(base in self.constants for base, _ in key)]
            if exact:
                return self.add(u, single(tidy(sum(self.value(u.pop(k)) for k in exact)), {}))
        return u

    def multiply(self, u: Sum, v: Sum) -> Sum:
        (a, left), (b, right) = self.term(u), self.term(v)
        powers = dict(left)
        for base, power in right.items():
            powers[base] = exponent(powers[base] + power) if base in powers else power
        return self.product(times(a, b), powers)

    def power(self, u: Sum, power: Number) -> Sum:
        if power == 0 or not u:
            return single(raised(0, power) if power >= 0 else over(1, 0), {})
        coefficient, powers = self.term(u)
        if isinstance(power, int):
            scaled = {base: exponent(times(p, power)) for base, p in powers.items()}
            return self.product(raised(coefficient, power), scaled)
        # A fractional power may act on each factor only where that factor cannot be negative.
        outside: Powers = {}
        doubtful = {b: p for b, p in powers.items() if b not in self.positive and p % 1 == 0}
        if coefficient > 0 and len(doubtful) == 1 and all(p % 2 for p in doubtful.values()):
            doubtful = {}  # The formula is defined only where this factor is positive too.
        if doubtful or coefficient < 0:
            outside[self.base(single(1 if coefficient > 0 else -1, doubtful))] = power
        for base, p in powers.items():
            if base not in doubtful:
                outside[base] = exponent(outside.get(base, 0) + times(p, power))
        if isinstance(coefficient, float) or isinstance(power, float):
            return self.product(raised(magnitude(coefficient), power), outside)
        for whole, sign in zip(magnitude(coefficient).as_integer_ratio(), (1, -1), strict=True):
            base = self.constant(whole)
            outside[base] = exponent(outside.get(base, 0) + sign * power)
        return self.product(1, outside)

    def product(self, coefficient: Number, powers: Powers) -> Sum:
        """One term, with its exponentials joined and its constants folded."""
        powers = {base: power for base, power in powers.items() if power}
        exponentials = [base for base in powers if base.op == "exp"]
        if len(exponentials) > 1 or any(powers[base] != 1 for base in exponentials):
            total: Sum = {}
            for base in exponentials:
                total = self.add(total, _scale(self.inside[base], powers.pop(base)))
            return self.multiply(single(coefficient, powers), self.function("exp", total))
        for base, power in powers.items():
            squared = base.op == "abs" and power % 2 == 0
            if squared or (base in self.products and isinstance(power, int)):
                del powers[base]
                opened = self.power(self.inside[base], power)
                return self.multiply(single(coefficient, powers), opened)
        if self.constants:
            coefficient = self.fold_constants(coefficient, powers)
        if len(powers) == 1:
            ((base, power),) = powers.items()
            if power == 1 and base.op in ("add", "sub") and base in self.inside:
                terms = self.inside[base]
                # Multiplying out is shorter when every term has a decimal to take the factor.
                decimals = all(isinstance(term.coefficient, float) for term in terms.values())
                if abs(coefficient) == 1 or decimals:
                    return _scale(terms, coefficient)
        return single(coefficient, powers)

    def fold_constants(self, coefficient: Number, powers: Powers) -> Number:
        """Move into the coefficient the constants that would be no more exact outside it."""
        wholes = {b: int(b.value) for b in powers if b.value and b.value > 0 and b.value != math.pi}
        squares = [base for base in wholes if abs(powers[base]) == 0.5]
        for group in (squares, *([base] for base in wholes)):
            if group and all(base in powers for base in group):
                power = magnitude(powers[group[0]])
                signed = (Fraction(wholes[b]) ** (1 if powers[b] > 0 else -1) for b in group)
                ratio = math.prod(signed, start=Fraction(1)).as_integer_ratio()
                top, bottom = (raised(whole, power) for whole in ratio)
                if isinstance(power, int) or (isinstance(top, int) and isinstance(bottom, int)):
                    coefficient = times(coefficient, over(top, bottom))
                    for base in group:
                        del powers[base]
        constants = [base for base in powers if base in self.constants]
        if any(isinstance(n, float) for n in (coefficient, *map(powers.get, constants))):
            value = self.value(Term(1, {base: powers.pop(base) for base in constants}))
            return times(coefficient, value)
        return coefficient

    def function(self, op: str, u: Sum) -> Sum:
        if (parity := OPERATORS[op].parity) and u and all(t.coefficient < 0 for t in u.values()):
            return _scale(self.function(op, _scale(u, -1)), parity)
        if op in ("abs", "relu") and self.is_positive(u):
            return u
        if len(u) == 1:
            coefficient, powers = self.term(u)
            base = next(iter(powers)) if list(powers.values()) == [1] else None
            if base and (op, base.op) == ("exp", "log"):
                return self.power(self.inside[base], exponent(coefficient))
            if base and (op, base.op, coefficient) == ("log", "exp", 1):
                return dict(self.inside[base])
        return self.opaque(op, u)

    def opaque(self, op: str, *args: Sum) -> Sum:
        """A call that cannot be opened up: a new base, or a number if its arguments are."""
        base = call(op, *map(write, args))
        self.inside[base] = args[0]
        if op in ("exp", "cosh", "abs", "logistic", "relu"):
            self.positive.add(base)
        if all(self.is_constant(arg) for arg in args):
            value = tidy(float(Program([base])({})[0]))
            decimal = any(isinstance(t.coefficient, float) for arg in args for t in arg.values())
            if decimal or isinstance(value, int):
                return single(value, {})
            self.constants[base] = float(value)
        return single(1, {base: 1})

    def term(self, u: Sum) -> Term:
        if len(u) > 1:
            return Term(1, {self.base(u): 1})
        return next(iter(u.values()), Term(0, {}))

    def base(self, u: Sum) -> Expr:
        """A whole sum or product as one factor."""
        base = write(u)
        if len(u) > 1:
            self.inside[base] = u
        elif base.op in ("mul", "div", "neg", "pow") and not self.is_constant(u):
            self.inside[base] = u
            self.products.add(base)
        if self.is_positive(u):
            self.positive.add(base)
        if self.is_constant(u):
            self.constants[base] = sum(map(self.value, u.values()))
        return base

    def constant(self, value: float) -> Expr:
        base = number(value)
        self.constants[base] = float(value)
        self.positive.add(base)
        return base

    def value(self, term: Term) -> float:
        factors = (np.power(self.constants[b], float(p)) for b, p in term.powers.items())
        return float(term.coefficient * math.prod(factors))

    def is_constant(self, u: Sum) -> bool:
        return all(base in self.constants for key in u for base, _ in key)

    def is_positive(self, u: Sum) -> bool:
        return all(
            coefficient > 0 and all(p % 2 != 1 or b in self.positive for b, p in powers.items())
            for coefficient, powers in u.values()
        )


def _number(u: Sum) -> Number | None:
    if not u:
        return 0
    return u[_CONSTANT].coefficient if len(u) == 1 and _CONSTANT in u else None


def _scale(u: Sum, factor: Number) -> Sum:
    if not factor:
        return {}
    return {key: Term(times(c, factor), powers) for key, (c, powers) in u.items()}
