"""Bring a fitted formula to its cheapest equal form, so that equal formulas meet."""

from __future__ import annotations

import math

from lawfit.formula import evaluate
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import (
    BRACKETS,
    TEMPLATE,
    Call,
    Sum,
    Term,
    apply,
    raised,
    scale,
)
from lawfit.search.auto.prices import (
    COEFFICIENTS,
    EXPONENTS,
    clean_coefficient,
    clean_exponent,
    coefficient_price,
)  # fmt: skip


def tidy(total: Sum, language: Language) -> Sum | None:
    """None if the formula's numbers leave the range of floats."""
    try:
        return _factored(_collected(total, language), language) or (Term(coefficient=0.0),)
    except (ArithmeticError, ValueError):
        return None


def _collected(total: Sum, language: Language) -> Sum:
    """Tidy each term, open needless brackets, and add up like terms."""
    like: dict[tuple[tuple[tuple[int, float], ...], tuple[tuple[Call, float], ...]], float] = {}
    for term in total:
        if not term.coefficient:
            continue
        product = _Product(language)
        product.take(term, 1.0, tidied=False)
        for powers, calls, coefficient, _ in product.terms():
            like[powers, calls] = like.get((powers, calls), 0.0) + coefficient
    if not math.isfinite(sum(like.values())):
        raise OverflowError
    return tuple(sorted([Term(*key, clean_coefficient(c)) for key, c in like.items() if c]))


def _factored(total: Sum, language: Language) -> Sum:
    """With the factors that all terms share taken out."""
    if len(total) < 2:
        return total
    shared = {index for index, _ in total[0].powers}.union(total[0].calls)
    for term in total[1:]:
        shared &= {index for index, _ in term.powers}.union(term.calls)
    if not shared:
        return total
    product = _Product(language)
    product.take_bracket(total, 1.0)
    factored = product.terms()
    return min(total, factored, key=lambda form: language.survey(form).price)


class _Product:
    """A term being multiplied out."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.coefficient = 1.0
        self.powers: dict[int, float] = {}
        self.calls: dict[Call, float] = {}
        self.exponent: Sum = ()  # of the one exp that all others merge into

    def terms(self) -> Sum:
        if self.exponent:
            self.take_exp()
        powers = sorted([(j, e) for j, raw in self.powers.items() if (e := clean_exponent(raw))])
        calls = sorted([(f, e) for f, raw in self.calls.items() if (e := clean_exponent(raw))])
        coefficient = clean_coefficient(self.coefficient)
        if not powers and len(calls) == 1 and calls[0][1] == 1 and calls[0][0].name == BRACKETS:
            inside = calls[0][0].args[0]
            simple = sum([abs(term.coefficient) in COEFFICIENTS for term in inside])
            if simple < 2 or abs(coefficient) == 1:  # Otherwise c*(x - y) saves a constant.
                return scale(inside, coefficient)
        if not powers and [(f.name, power) for f, power in calls] == [("log", 1)]:
            first, *others = calls[0][0].args[0]
            if not others and len(first.powers) == 1 and first.coefficient > 0 and not first.calls:
                offset = coefficient * math.log(first.coefficient)  # log(c*x) is log(x) + log(c).
                return apply("log", Term(first.powers)).scaled(coefficient), Term(
                    coefficient=offset
                )
        return (Term(tuple(powers), tuple(calls), coefficient),)

    def take(self, term: Term, power: float, *, tidied: bool = True) -> None:
        self.multiply(term.coefficient, power)
        for index, exponent in term.powers:
            self.powers[index] = self.powers.get(index, 0.0) + exponent * power
        for (name, args), exponent in term.calls:
            exponent = clean_exponent(exponent * power)
            if not exponent:
                continue
            if not tidied:
                args = tuple([_collected(arg, self.language) for arg in args])
            if name == BRACKETS:
                self.take_bracket(args[0], exponent)
            elif name == "exp":
                self.exponent += scale(args[0], exponent)
            else:
                self.take_function(name, args, exponent)

    def multiply(self, base: float, power: float) -> None:
        vanishes = not (base and self.coefficient)
        self.coefficient *= math.pow(base, power)
        if not vanishes and not 1e-250 < abs(self.coefficient) < 1e250:
            raise OverflowError

    def keep(self, name: str, args: tuple[Sum, ...], power: float) -> None:
        if not all(args):
            raise OverflowError  # An argument has underflowed to nothing.
        base = Call(name, args)
        self.calls[base] = self.calls.get(base, 0.0) + power

    def take_exp(self) -> None:
        """Constants and logarithms leave the exponent."""
        terms, self.exponent, left = _collected(self.exponent, self.language), (), []
        for term in terms:
            lone = term.calls[0] if len(term.calls) == 1 and not term.powers else None
            if term.is_constant:
                self.multiply(math.e, term.coefficient)
            elif lone and lone[0].name == "log" and lone[1] == 1:
                self.take_bracket(lone[0].args[0], term.coefficient)
            else:
                left.append(term)
        if left or self.exponent:
            self.keep("exp", (_factored((*left, *self.exponent), self.language),), 1.0)

    def take_function(self, name: str, args: tuple[Sum, ...], power: float) -> None:
        function = self.language.functions[name]
        args = tuple([arg or (Term(coefficient=0.0),) for arg in args])
        if name != TEMPLATE and all(term.is_constant for arg in args for term in arg):
            values = [sum(term.coefficient for term in arg) for arg in args]
            value = evaluate(function.shown, dict(zip(function.arguments, values, strict=True)))
            self.multiply(float(value), power)
            return
        arg, sign = args[0], 1
        if name == "log" and len(arg) == 1:
            powers, calls, coefficient, _ = arg[0]
            if not powers and len(calls) == 1 and calls[0][0].name == "exp":
                self.take_bracket(
                    (Term(coefficient=math.log(coefficient)), *calls[0][0].args[0]), power
                )
                return
            exponents = [exponent for _, exponent in (*powers, *calls)]
            if self.opens(arg[0]) and (
                len(exponents) == 1 or not any(abs(e) in EXPONENTS for e in exponents)
            ):
                lead = max(exponents, key=abs)  # log(u^p) is p*log(u), with one constant fewer.
                if (lead > 0 or power.is_integer()) and (not calls or not lead.is_integer()):
                    self.multiply(lead, power)
                    root = Term().times(arg[0], 1 / lead).scaled(math.pow(coefficient, 1 / lead))
                    arg = _collected((root,), self.language)
        if function.parity and power.is_integer():
            if arg[-1].coefficient < 0:
                arg, sign = scale(arg, -1), function.parity
            if name in ("sin", "cos") and arg[0].is_constant:
                quarters = round(arg[0].coefficient / (math.pi / 2))
                phase = arg[0].coefficient - quarters * math.pi / 2
                arg = (Term(coefficient=phase), *arg[1:]) if abs(phase) > 1e-10 else arg[1:]
                quarters += name == "cos"
                name, sign = ("sin", "cos")[quarters % 2], -sign if quarters % 4 > 1 else sign
            self.multiply(sign, power)
        self.keep(name, tuple([_factored(a, self.language) for a in (arg, *args[1:])]), power)

    def take_bracket(self, total: Sum, power: float) -> None:
        if not total:
            self.multiply(0.0, power)
        elif len(total) > 1:
            total = self.rescaled(self.shifted(self.unshared(total, power), power), power)
            self.keep(BRACKETS, (tuple(sorted(total)),), power)
        elif abs(power) not in EXPONENTS and len(total[0].powers) > 1 and self.opens(total[0]):
            self.take_joint_power(total[0], power)
        elif power.is_integer() or self.opens(total[0]):
            self.take(total[0], power)
        else:
            self.take_root(total[0], power)

    def take_root(self, term: Term, power: float) -> None:
        """Only the factors that cannot be negative leave a fractional power."""
        powers = tuple([item for item in term.powers if not self.language.signed[item[0]]])
        calls = tuple([item for item in term.calls if self.is_positive(item[0])])
        outside = Term(powers, calls, abs(term.coefficient))
        inside = term.times(outside, -1)._replace(coefficient=math.copysign(1, term.coefficient))
        self.take(outside, power)
        self.keep(BRACKETS, ((inside,),), power)

    def take_joint_power(self, term: Term, power: float) -> None:
        """(x*y)^p has one fitted exponent where x^p * y^p has two."""
        joint = Term(tuple([item for item in term.powers if abs(item[1]) in EXPONENTS]))
        if len(joint.powers) < 2:
            joint = Term()
        else:
            sign = math.copysign(1, power)
            self.keep(BRACKETS, ((Term().times(joint, sign),),), abs(power))
        self.take(term.times(joint, -1), power)

    def opens(self, term: Term) -> bool:
        """Whether (a*b)^p is a^p * b^p for any p; that fails if a or b may be negative."""
        doubts = [e for j, e in term.powers if self.language.signed[j]]
        doubts += [e for base, e in term.calls if e.is_integer() and not self.is_positive(base)]
        return term.coefficient > 0 and (not doubts or (len(doubts) == 1 and doubts[0] % 2 == 1))

    def is_positive(self, base: Call) -> bool:
        return base.name == "exp" or (
            base.name == BRACKETS
            and all(
                term.coefficient > 0
                and not any(self.language.signed[j] and e % 2 for j, e in term.powers)
                and all(e % 2 != 1 or self.is_positive(inner) for inner, e in term.calls)
                for term in base.args[0]
            )
        )

    def unshared(self, total: Sum, power: float) -> Sum:
        """Without the calls that every term has."""
        for shared in total[0].calls:
            movable = power.is_integer() or shared[0].name == "exp"
            if movable and all(shared in term.calls for term in total):
                factor = raised(*shared)
                self.take(factor, power)
                total = tuple([term.times(factor, -1) for term in total])
        return total

    def shifted(self, total: Sum, power: float) -> Sum:
        """Move powers of each column across the bracket, to wherever they cost least."""
        price, tables = self.language.power_price, [dict(term.powers) for term in total]
        for index in {index for table in tables for index in table}:
            inside, outside = (
                [table.get(index, 0.0) for table in tables],
                self.powers.get(index, 0.0),
            )
            if not any(inside):
                continue
            if self.language.positive[index]:
                choices = {*inside, clean_exponent(-outside / power)}
            else:
                choices = {min(inside) if power.is_integer() else 0.0}
            shift = min(
                choices,
                key=lambda s: (
                    round(
                        price(clean_exponent(outside + s * power))
                        + sum([price(clean_exponent(e - s)) for e in inside]),
                        6,
                    ),
                    s,
                ),
            )
            self.powers[index] = outside + shift * power
            for table, exponent in zip(tables, inside, strict=True):
                table[index] = clean_exponent(exponent - shift)
        return tuple([
            Term(tuple(sorted([item for item in table.items() if item[1]])), *term[1:])
            for table, term in zip(tables, total, strict=True)
        ])  # fmt: skip

    def rescaled(self, total: Sum, power: float) -> Sum:
        """With one coefficient made 1 or -1: the one that leaves the others cheapest."""

        def price(anchor: Term) -> tuple[float, int]:
            size = abs(anchor.coefficient)
            values = [term.coefficient / size for term in total]
            values.append(self.coefficient * math.pow(size, power))
            nats = sum([coefficient_price(clean_coefficient(value)) for value in values])
            return round(nats, 6), len(anchor.powers) + len(anchor.calls)

        size = abs(min(total, key=price).coefficient)
        self.multiply(size, power)
        return tuple(
            [Term(t.powers, t.calls, clean_coefficient(t.coefficient / size)) for t in total]
        )
