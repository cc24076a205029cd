"""Write the search's form of a formula as a person would, and read a formula into that form."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

from lawfit.formula import OPERATORS, Expr, call, fold, join, name, number
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import (
    BRACKETS,
    ONE,
    Call,
    Sum,
    Term,
    all_terms,
    apply,
    bracket,
    column,
    columns_of,
    raised,
    scale,
)
from lawfit.search.auto.prices import EXPONENTS, SPELLINGS
from lawfit.search.auto.units import inner_unit, target_unit, unit_of_factors
from lawfit.search.dimensions import Powers
from lawfit.search.method import Candidate, Problem, constant_names


def write(model: Sum, price: float, language: Language, problem: Problem) -> Candidate:
    writer, dimensions = _Writer(language, problem), problem.knowledge.dimensions
    form = writer.total(model, dimensions and target_unit(dimensions))
    return Candidate(form, writer.constants, price, writer.units)


class _Writer:
    """A `unit` is the one that the sum or term must have, or None where units are not known."""

    def __init__(self, language: Language, problem: Problem) -> None:
        self.language, self.names = language, problem.names
        self.dimensions = problem.knowledge.dimensions
        self.operators = problem.knowledge.operators or OPERATORS.keys()
        self.labels = constant_names(problem.names)
        self.constants: dict[str, float] = {}
        self.units: dict[str, str] = {}

    def constant(self, value: float) -> Expr:
        self.constants[label := next(self.labels)] = value
        return name(label)

    def total(self, terms: Sum, unit: Powers | None) -> Expr:
        neat = [_sign_inside(_unstacked(term)) for term in terms]
        first, *others = _in_reading_order(neat) or [ONE.scaled(0)]
        result = self.term(first, unit)
        for term in others:
            if "sub" in self.operators and (term.coefficient < 0 or "add" not in self.operators):
                result -= self.term(term.scaled(-1), unit)
            else:
                result += self.term(term, unit)
        return result

    def term(self, term: Term, unit: Powers | None) -> Expr:
        above, below = self.coefficient(term, unit)
        factors: list[tuple[int | Call, float]] = [*term.powers, *term.calls]
        rooted = [item for item in factors if abs(item[1]) == 0.5 and "sqrt" in self.operators]
        for base, power in factors:
            if (base, power) not in rooted:
                divides = -power in EXPONENTS and "div" in self.operators
                side = below if divides else above
                side += self.raised(self.base(base), -power if divides else power)
        over = [self.base(base) for base, power in rooted if power > 0]
        under = [self.base(base) for base, power in rooted if power < 0]
        if over:
            above.append(call("sqrt", _fraction(over, under)))
        elif under:
            below.append(call("sqrt", join("mul", under)))
        if above[0].value == -1 and len(above) > 1 and "sub" in self.operators:
            above[:2] = [-above[1]]
        return _fraction(above[above[0].value == 1 :], below)

    def coefficient(self, term: Term, unit: Powers | None) -> tuple[list[Expr], list[Expr]]:
        """As factors above the line, of which there is at least one, and below it."""
        value, spelling = term.coefficient, SPELLINGS.get(abs(term.coefficient))
        if self.dimensions and unit is not None:
            carried = unit - unit_of_factors(term, len(unit))
            if not self.dimensions.cancel(carried):
                constant = self.constant(value)
                self.units[str(constant.leaf)] = self.dimensions.text(carried)
                return [constant], []
        if spelling is None:
            return [self.constant(value)], []
        if "div" not in self.operators:
            return [number(value)], []
        (top, bottom), pi_power, pi = spelling[0].as_integer_ratio(), spelling[1], number(math.pi)
        above = [number(math.copysign(top, value))] + [pi] * (pi_power > 0)
        return above, [number(bottom)] * (bottom != 1) + [pi] * (pi_power < 0)

    def raised(self, base: Expr, power: float) -> list[Expr]:
        if power == 1 or (
            power in EXPONENTS and power.is_integer() and "pow" not in self.operators
        ):
            return [base] * int(power)
        if abs(power) not in EXPONENTS:
            return [base ** self.constant(power)]
        top, bottom = Fraction(power).limit_denominator(12).as_integer_ratio()
        return [base ** (number(top) if bottom == 1 else number(top) / bottom)]

    def base(self, base: int | Call) -> Expr:
        if isinstance(base, int):
            return name(self.names[base])
        label, args = base
        count = len(self.names) + 1
        units = [inner_unit(label, arg, count) if self.dimensions else None for arg in args]
        if label == BRACKETS:
            return self.total(args[0], units[0])
        if label == "exp" and len(args[0]) == 1 and "pow" in self.operators:
            for inner, power in args[0][0].calls:  # exp(u*log(v)) is v^u.
                if inner.name == "log" and power == 1:
                    exponent = _opened(args[0][0].times(raised(inner), -1))
                    return self.total(inner.args[0], units[0]) ** self.total(exponent, units[0])
        function = self.language.functions[label]
        written = map(self.total, args, units)
        return function.shown.substitute(dict(zip(function.arguments, written, strict=True)))


def _in_reading_order(terms: list[Term]) -> list[Term]:
    """By degree, as tidying left them; but a*x + b, and not -a + b."""
    if len(terms) > 1 and terms[0].is_constant and abs(terms[0].coefficient) != 1:
        columns = {index for term in terms for index, _ in term.powers}
        polynomial = len(terms) > 2 and len(columns) == 1 and not any(term.calls for term in terms)
        if polynomial:
            return terms
        terms = [*terms[1:], terms[0]]
    lead = next((k for k, term in enumerate(terms) if term.coefficient > 0), 0)
    return terms[lead : lead + 1] + terms[:lead] + terms[lead + 1 :]


def _fraction(above: list[Expr], below: list[Expr]) -> Expr:
    return join("mul", above) / join("mul", below) if below else join("mul", above)


def _opened(term: Term) -> Sum:
    if not term.powers and len(term.calls) == 1 and term.calls[0][1] == 1:
        (label, args), _ = term.calls[0]
        if label == BRACKETS and abs(term.coefficient) == 1:
            return scale(args[0], term.coefficient)
    return (term,)


def _unstacked(term: Term) -> Term:
    """1/(1 + c/x) becomes x/(x + c), wherever that is no longer."""
    for index in columns_of((Term((), term.calls),)):
        lifted = term._replace(calls=())
        for base, power in term.calls:
            exponents = [dict(each.powers).get(index, 0.0) for each in base.args[0]]
            lowest = min(exponents)
            whole = all(e.is_integer() and abs(e) < 4 for e in (*exponents, power))
            if not base.name and lowest < 0 and whole:
                inside = sorted(each.times(column(index), -lowest) for each in base.args[0])
                base, lifted = (
                    Call(BRACKETS, (tuple(inside),)),
                    lifted.times(column(index, lowest), power),
                )
            lifted = lifted.times(raised(base, power))
        if _clutter(lifted) <= _clutter(term) and dict(lifted.powers).get(index, 0.0).is_integer():
            term = lifted
    return term


def _clutter(term: Term) -> int:
    """About its nodes, but a fraction within a bracket counts for more."""
    nodes = 0
    for each in all_terms((term,)):
        powers = [power for _, power in (*each.powers, *each.calls)]
        nodes += sum(2 if abs(power) == 1 else 4 for power in powers)
        nodes += 2 * (abs(each.coefficient) != 1 or max(powers, default=0) <= 0)
        nodes += each is not term and min(powers, default=0) < 0
    return nodes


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
        return (single(left).product(single(right)),)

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
