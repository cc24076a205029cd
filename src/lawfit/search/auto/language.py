"""What formulas may be made of in one search, and what each costs there."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lawfit.formula import OPERATORS, Expr, call, name, parse
from lawfit.kernels.snapping import Prices
from lawfit.kernels.tape import Reals
from lawfit.search.auto import prices
from lawfit.search.auto.model import BRACKETS, Call, Sum, Term, all_terms
from lawfit.search.auto.prices import ANY_COEFFICIENT, ANY_EXPONENT, COEFFICIENTS, EXPONENTS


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


BUILT_IN = _built_in()
DEFAULT_FUNCTIONS = (*(label for label in prices.FUNCTIONS if label), "log_expm1", "softplus")


class Survey(NamedTuple):
    price: float
    constants: int  # fitted numbers, as against simple ones
    skeleton: Hashable  # the formula but for its fitted numbers
    shape: Hashable  # the same, but for the values of its exponents too


@dataclass(frozen=True)
class Language:
    positive: tuple[bool, ...]  # for each column
    signed: tuple[bool, ...]
    functions: Mapping[str, Function]  # all that can be computed
    offered: tuple[str, ...]  # those that moves bring in

    @classmethod
    def of(
        cls, columns: Reals, functions: Mapping[str, Function], offered: tuple[str, ...]
    ) -> Language:
        lowest = columns.min(axis=1)
        return cls(tuple((lowest > 0).tolist()), tuple((lowest < 0).tolist()), functions, offered)

    @cached_property
    def extras(self) -> tuple[str, ...]:
        """The offered functions that no move names."""
        return tuple(label for label in self.offered if label not in DEFAULT_FUNCTIONS)

    def offers(self, term: Term) -> bool:
        """Whether moves may bring in every function that `term` calls."""
        names = {base.name for inner in all_terms((term,)) for base, _ in inner.calls}
        return names <= {BRACKETS, *self.offered}

    @cached_property
    def column_price(self) -> float:
        return math.log(len(self.positive) + 1)

    @cached_property
    def snapping(self) -> Prices:
        """The prices as kernels take them. Zero removes a factor or a term, and so earns."""
        exponents = [(0.0, -self.column_price), *EXPONENTS.items(), (np.nan, ANY_EXPONENT)]
        coefficients = [(0.0, -2.0), *COEFFICIENTS.items(), (np.nan, ANY_COEFFICIENT)]
        return Prices(np.array(exponents), np.array(coefficients))

    def power_price(self, exponent: float) -> float:
        return self.column_price + EXPONENTS.get(abs(exponent), ANY_EXPONENT) if exponent else 0.0

    def survey(self, total: Sum, seen: set[Call] | None = None) -> Survey:
        seen = set() if seen is None else seen
        price, constants, skeleton, shape = 0.0, 0, [], []
        for powers, calls, coefficient, _ in total:
            price += prices.TERM + COEFFICIENTS.get(abs(coefficient), ANY_COEFFICIENT)
            constants += abs(coefficient) not in COEFFICIENTS
            bones: list[Hashable] = []
            outline: list[Hashable] = []
            for index, exponent in powers:
                simple = EXPONENTS.get(abs(exponent))
                price += self.column_price + (simple or ANY_EXPONENT)
                constants += simple is None
                bones.append((index, simple and 12 * exponent))
                outline.append(index)
            for base, exponent in calls:
                inside = [self.survey(arg, seen) for arg in base.args]
                own = (
                    prices.FUNCTIONS[BRACKETS] if not base.name else self.functions[base.name].price
                )
                own += sum([arg.price for arg in inside])
                simple = EXPONENTS.get(abs(exponent))
                price += (prices.REPEAT if base in seen else own) + (simple or ANY_EXPONENT)
                constants += (simple is None) + sum([arg.constants for arg in inside])
                seen.add(base)
                bones.append((base.name, simple and 12 * exponent, *[a.skeleton for a in inside]))
                outline.append((base.name, exponent > 0, *[arg.shape for arg in inside]))
            skeleton.append(tuple(bones))
            shape.append(tuple(outline))
        return Survey(price, constants, tuple(skeleton), tuple(shape))
