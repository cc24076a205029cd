"""What formulas may be made of in one search, and what each costs there."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from lawfit.formula import OPERATORS, Expr, call, evaluate, name, parse
from lawfit.kernels.snapping import Prices
from lawfit.kernels.tape import Reals
from lawfit.search.auto import prices
from lawfit.search.auto.model import BRACKETS, TEMPLATE, Call, Sum, Term, column, columns_of, raised
from lawfit.search.auto.prices import (
    ANY_COEFFICIENT,
    ANY_EXPONENT,
    COEFFICIENTS,
    EXPONENTS,
    fitted_exponent_price,
)
from lawfit.search.auto.units import values_of
from lawfit.search.knowledge import Knowledge


class Function(NamedTuple):
    arguments: tuple[str, ...]
    shown: Expr
    computed: Expr  # the same function, written so that it does not overflow
    price: float
    parity: int = 0


def _built_in() -> dict[str, Function]:
    functions = {}
    for op in OPERATORS.values():
        if op.symbol is None:
            body, price = call(op.name, name("u")), prices.FUNCTIONS.get(op.name)
            functions[op.name] = Function(
                ("u",), body, body, price or prices.OTHER_FUNCTION, op.parity
            )
    for label, shown, computed in (
        ("log_expm1", "log(exp(u) - 1)", "u + log(1 - exp(-u))"),
        ("softplus", "log(1 + exp(u))", "relu(u) + log(1 + exp(-abs(u)))"),
    ):
        functions[label] = Function(("u",), parse(shown), parse(computed), 7.0)
    return functions


_BUILT_IN = _built_in()
_END_OF_TERM = -1
DEFAULT_FUNCTIONS = (*prices.FUNCTIONS, "log_expm1", "softplus")


class Survey(NamedTuple):
    price: float
    constants: int  # fitted numbers, as against simple ones
    skeleton: int  # a hash of the formula but for its fitted numbers
    shape: int  # the same, but for the values of its exponents too
    has_pole: bool = False  # as far as anyone has looked


def _is_slope(term: Term) -> bool:
    return not term.calls and len(term.powers) == 1 and term.powers[0][1] == 1


def _is_log(term: Term) -> bool:
    return not term.powers and [(base.name, power) for base, power in term.calls] == [("log", 1)]


class Style(NamedTuple):
    """A narrow way to write. In it, the steps towards a law do not drown among better fits."""

    functions: tuple[str, ...] | None = None  # None for all that are offered
    depth: int = 9  # of calls within calls
    whole: bool = False  # exponents are never fitted


@dataclass(frozen=True)
class Language:
    names: tuple[str, ...]
    positive: tuple[bool, ...]  # for each column
    signed: tuple[bool, ...]
    functions: Mapping[str, Function]  # all that can be computed
    offered: tuple[str, ...]  # those that moves bring in
    parts: tuple[frozenset[int], ...]  # with a template, the columns of each unknown part
    style: Style

    @classmethod
    def of(cls, columns: Reals, names: Sequence[str], knowledge: Knowledge) -> Language:
        functions, offered, parts = dict(_BUILT_IN), DEFAULT_FUNCTIONS, []
        for label, (arguments, body) in knowledge.definitions.items():
            functions[label] = Function(arguments, body, body, prices.DEFINED)
            offered += (label,)
        if (allowed := knowledge.operators) is not None:
            offered = (BRACKETS,) * bool(allowed & {"div", "pow", "sqrt"})
            offered += tuple(label for label in functions if label in allowed and label != "sqrt")
        if template := knowledge.template:
            body = template.body
            functions[TEMPLATE] = Function(tuple(template.parts), body, body, 0.0)
            parts = [frozenset(map(names.index, inputs)) for inputs in template.parts.values()]
        lowest = columns.min(axis=1)
        signs = tuple((lowest > 0).tolist()), tuple((lowest < 0).tolist())
        style = Style(whole=allowed is not None and "pow" not in allowed)
        return cls(tuple(names), *signs, functions, offered, tuple(parts), style)

    def in_style(self, style: Style) -> Language:
        kept = self.offered if style.functions is None else style.functions
        return replace(
            self,
            offered=tuple(f for f in self.offered if f in kept),
            style=style._replace(whole=style.whole or self.style.whole),
        )

    @cached_property
    def extras(self) -> tuple[str, ...]:
        """The offered functions that no move names."""
        return tuple(label for label in self.offered if label not in DEFAULT_FUNCTIONS)

    def keeps_template(self, model: Sum) -> bool:
        """Whether each part of the template, if there is one, has only its own columns."""
        if not self.parts:
            return True
        if len(model) > 1 or model[0].powers or [f.name for f, _ in model[0].calls] != [TEMPLATE]:
            return False
        args = model[0].calls[0][0].args
        return all(map(frozenset.issuperset, self.parts, map(columns_of, args)))

    def call(self, label: str, first: Sum, rng: Random) -> Term:
        """An offered function of `first`, and of single columns if it takes more arguments."""
        count = len(self.functions[label].arguments) if label else 1
        args = [(column(rng.randrange(len(self.names))),) for _ in range(count - 1)]
        args.insert(rng.randrange(count), first)  # type: ignore[arg-type]
        return raised(Call(label, tuple(args)))

    def values(self, term: Term, columns: Reals) -> Reals:
        """Of a term that is not fresh."""
        values = term.coefficient * values_of(term, columns)
        for (label, args), power in term.calls:
            inside = [sum([self.values(each, columns) for each in arg]) for arg in args]
            if label:
                function = self.functions[label]
                named = dict(zip(function.arguments, inside, strict=True))
                inside = [evaluate(function.computed, named)]
            values = values * np.asarray(inside[0]) ** power
        return values

    def allows(self, total: Sum, depth: int = 0) -> bool:
        """Whether it keeps to the offered functions. Plain brackets and squares always may."""
        for term in total:
            for (label, args), power in term.calls:
                plain = label == TEMPLATE or (label == BRACKETS and power in (1, 2))
                below = depth + (not plain)
                if not (plain or label in self.offered) or below > self.style.depth:
                    return False
                for arg in args:
                    if not self.allows(arg, below):
                        return False
        return True

    @cached_property
    def column_price(self) -> float:
        return math.log(len(self.positive) + 1)

    @cached_property
    def _calls(self) -> dict[str, tuple[int, float]]:
        """A number and a price for each name. A name's own hash differs between processes."""
        own = {label: function.price for label, function in self.functions.items()}
        own[BRACKETS] = prices.FUNCTIONS[BRACKETS]
        return {label: (len(self.names) + k, price) for k, (label, price) in enumerate(own.items())}

    @cached_property
    def snapping(self) -> Prices:
        """The prices as kernels take them. Zero removes a factor or a term, and so earns."""
        exponents = [(0.0, -self.column_price), *EXPONENTS.items(), (np.nan, ANY_EXPONENT)]
        coefficients = [(0.0, -2.0), *COEFFICIENTS.items(), (np.nan, ANY_COEFFICIENT)]
        return Prices(np.array(exponents), np.array(coefficients))

    def power_price(self, exponent: float) -> float:
        return self.column_price + EXPONENTS.get(abs(exponent), ANY_EXPONENT) if exponent else 0.0

    def _company(self, total: Sum) -> float:
        """What the outermost terms add to each other's prices, or take off."""
        fitted = [term for term in total if abs(term.coefficient) not in COEFFICIENTS]
        slopes = sum(map(_is_slope, fitted))
        offset = bool(fitted) and fitted[0].is_constant and (slopes or any(map(_is_log, fitted)))
        return (
            prices.COINCIDENCE * bool(fitted) * (len(fitted) < len(total))
            - sum(map(self._slope_discount, range(1, slopes)))
            - prices.OFFSET_DISCOUNT * bool(offset)
        )

    def _slope_discount(self, earlier: int) -> float:
        """Slopes pay together for the choice of so many columns among all."""
        choice = math.log(max((len(self.names) - earlier) / (earlier + 1), 1))
        return self.column_price + prices.SLOPE_DISCOUNT - choice

    def added_price(self, term: Term) -> float:
        """Of a term with a fitted coefficient, in a sum that has slopes already."""
        alone = self.survey((term._replace(coefficient=math.e),)).price
        offset = prices.OFFSET_DISCOUNT * term.is_constant
        return alone - (offset + prices.SLOPE_DISCOUNT * _is_slope(term))

    def survey(self, total: Sum) -> Survey:
        price, constants, skeleton, shape = self._survey(total, [])
        if len(total) > 1:
            price += self._company(total)
        return Survey(price, constants, skeleton, shape)

    def _survey(self, total: Sum, seen: list[Call]) -> tuple[float, int, int, int]:
        price, constants = 0.0, 0
        skeleton: list[float] = []  # with exponents in twelfths, since -1 and -2 hash alike
        shape: list[float] = []
        for powers, calls, coefficient, _ in total:
            simple = COEFFICIENTS.get(abs(coefficient))
            price += prices.TERM + (simple or ANY_COEFFICIENT)
            constants += not simple
            for index, exponent in powers:
                simple = EXPONENTS.get(abs(exponent))
                price += self.column_price + (simple or fitted_exponent_price(exponent))
                constants += not simple
                skeleton += index, 12 * exponent if simple else 0
                shape.append(index)
            for base, exponent in calls:
                code, own = self._calls[base.name]
                for arg in base.args:
                    nats, count, bones, outline = self._survey(arg, seen)
                    own, constants = own + nats, constants + count
                    skeleton.append(bones)
                    shape.append(outline)
                simple = EXPONENTS.get(abs(exponent))
                price += prices.REPEAT if base in seen else own
                price += simple or fitted_exponent_price(exponent)
                constants += not simple
                if base.name and abs(exponent) not in (1.0, 2.0 * (base.name in ("sin", "cos"))):
                    price += prices.ODD_POWER
                seen.append(base)
                skeleton += code, 12 * exponent if simple else 0
                shape += code, exponent > 0
            skeleton.append(_END_OF_TERM)
            shape.append(_END_OF_TERM)
        return price, constants, hash(tuple(skeleton)), hash(tuple(shape))
