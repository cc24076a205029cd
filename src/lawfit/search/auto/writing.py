"""Write the search's form of a formula as a person would, and read a formula into that form."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

from lawfit.formula import Expr, call, fold, join, name, number
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import BRACKETS, ONE, Call, Sum, Term, apply, bracket, column, scale
from lawfit.search.auto.prices import EXPONENTS, SPELLINGS
from lawfit.search.method import Candidate, constant_names


def write(model: Sum, price: float, language: Language, names: Sequence[str]) -> Candidate:
    writer = _Writer(language, names)
    return Candidate(writer.total(model), writer.constants, price)


class _Writer:
    def __init__(self, language: Language, names: Sequence[str]) -> None:
        self.language, self.names = language, names
        self.labels = constant_names(names)
        self.constants: dict[str, float] = {}

    def constant(self, value: float) -> Expr:
        self.constants[label := next(self.labels)] = value
        return name(label)

    def total(self, terms: Sum) -> Expr:
        def place(term: Term) -> tuple[bool, bool]:
            return term.coefficient < 0, term.is_constant and abs(term.coefficient) != 1

        first, *others = sorted(map(_sign_inside, terms), key=place) or [ONE.scaled(0)]
        result = self.term(first)
        for term in others:
            size = self.term(term._replace(coefficient=abs(term.coefficient)))
            result = result + size if term.coefficient > 0 else result - size
        return result

    def term(self, term: Term) -> Expr:
        above: list[Expr] = []
        below: list[Expr] = []
        spelling = SPELLINGS.get(abs(term.coefficient))
        if spelling:
            ratio, power = spelling
            above += [number(ratio.numerator)] * (ratio.numerator != 1) + [number(math.pi)] * (
                power > 0
            )
            below += [number(ratio.denominator)] * (ratio.denominator != 1) + [number(math.pi)] * (
                power < 0
            )
        else:
            above.append(self.constant(term.coefficient))

        factors: list[tuple[int | Call, float]] = [*term.powers, *term.calls]
        roots = [(base, power) for base, power in factors if abs(power) == 0.5]
        for base, power in factors:
            if abs(power) != 0.5:
                (above if power > 0 or abs(power) not in EXPONENTS else below).append(
                    self.raised(base, abs(power) if abs(power) in EXPONENTS else power)
                )
        if roots:
            over = [self.base(base) for base, power in roots if power > 0]
            under = [self.base(base) for base, power in roots if power < 0]
            if over:
                above.append(call("sqrt", _fraction(over, under)))
            else:
                below.append(call("sqrt", join("mul", under)))
        if spelling and term.coefficient < 0:
            lead = above[0] if above else number(1)
            above[:1] = [-lead if lead.value is None else number(-lead.value)]
        return _fraction(above, below)

    def raised(self, base: int | Call, power: float) -> Expr:
        written = self.base(base)
        if power == 1:
            return written
        if power not in EXPONENTS:
            return written ** self.constant(power)
        ratio = Fraction(power).limit_denominator(12)
        return written ** (
            number(power) if power.is_integer() else number(ratio.numerator) / ratio.denominator
        )

    def base(self, base: int | Call) -> Expr:
        if isinstance(base, int):
            return name(self.names[base])
        if base.name == BRACKETS:
            return self.total(base.args[0])
        if base.name == "exp" and len(base.args[0]) == 1:  # exp(u*log(v)) is v^u.
            (term,) = base.args[0]
            for inner, power in term.calls:
                if inner.name == "log" and power == 1:
                    exponent = term.times(Term((), ((inner, 1.0),)), -1)
                    return self.total(inner.args[0]) ** self.total(_opened(exponent))
        function = self.language.functions[base.name]
        args = dict(zip(function.arguments, map(self.total, base.args), strict=True))
        return function.shown.substitute(args)


def _fraction(above: list[Expr], below: list[Expr]) -> Expr:
    return join("mul", above) / join("mul", below) if below else join("mul", above)


def _opened(term: Term) -> Sum:
    if not term.powers and len(term.calls) == 1 and term.calls[0][1] == 1:
        (label, args), _ = term.calls[0]
        if label == BRACKETS and abs(term.coefficient) == 1:
            return scale(args[0], term.coefficient)
    return (term,)


def _sign_inside(term: Term) -> Term:
    """-(a - b) becomes (b - a), and (-a - b) becomes -(a + b)."""
    calls, coefficient = list(term.calls), term.coefficient
    for mixed in (False, True):
        for k, ((label, args), power) in enumerate(calls):
            if label == BRACKETS and power.is_integer():
                signs = {inner.coefficient > 0 for inner in args[0]}
                odd = power % 2 == 1
                if (len(signs) == 2 and odd and coefficient < 0) if mixed else signs == {False}:
                    calls[k] = Call(label, (scale(args[0], -1),)), power
                    coefficient = -coefficient if odd else coefficient
    return Term(term.powers, tuple(calls), coefficient)


def read(formula: Expr, names: Sequence[str]) -> Sum:
    """A formula with its numbers in. The result wants tidying."""

    def leaf(node: Expr) -> Sum:
        return (
            column(names.index(str(node.leaf))) if node.value is None else ONE.scaled(node.value),
        )

    def single(total: Sum) -> Term:
        return total[0] if len(total) == 1 else bracket(*total)

    def product(left: Sum, right: Sum) -> Sum:
        return (single(left).times(single(right)).scaled(single(right).coefficient),)

    def branch(node: Expr, args: list[Sum]) -> Sum:
        u, v = args[0], args[-1]
        match node.op:
            case "add":
                return u + v
            case "sub":
                return u + scale(v, -1)
            case "neg":
                return scale(u, -1)
            case "mul":
                return product(u, v)
            case "div" if single(v).is_constant and single(v).coefficient:
                return scale(u, 1 / single(v).coefficient)
            case "div":
                return product(u, (bracket(*v, power=-1.0),))
            case "sqrt":
                return (bracket(*u, power=0.5),)
            case "pow" if single(v).is_constant:
                return (bracket(*u, power=single(v).coefficient),)
            case "pow":
                return (apply("exp", *product(v, (apply("log", *u),))),)
        return (apply(node.op, *u),)

    return fold(formula, leaf, branch)
