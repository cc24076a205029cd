"""Turn a formula into a tape for the kernels, and read the fitted formula back."""

from __future__ import annotations

from typing import NamedTuple

from lawfit.kernels.tape import (
    ADD,
    COEFFICIENT,
    EXPONENT,
    LINEAR,
    MONOMIAL,
    MUL,
    ONES,
    RAISE,
    SCALE,
    Tape,
)  # fmt: skip
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import BRACKETS, TEMPLATE, Call, Sum, Term, all_terms
from lawfit.search.auto.prices import ANY_EXPONENT, COEFFICIENTS, EXPONENTS

MOST_OFFERS = 48  # columns times terms; past this, only fresh terms are offered columns


class Freedom(NamedTuple):
    """Which simple numbers of fitted terms a fit may move. All others always move."""

    exponents: bool = False
    coefficients: bool = False
    columns: tuple[int, ...] = ()  # offered, with an exponent of 0, to terms whose exponents move


class TermPlace(NamedTuple):
    """Where a term is on the tape."""

    start: int  # its constants: the exponents of `columns`, then of `calls`, then its coefficient
    columns: list[int]
    calls: list[CallPlace]
    register: int


class SumPlace(NamedTuple):
    terms: list[TermPlace]
    register: int


class CallPlace(NamedTuple):
    name: str
    args: list[SumPlace]
    register: int


def _decoded(place: SumPlace, constants: list[float]) -> Sum:
    terms = []
    for start, columns, calls, _ in place.terms:
        middle = start + len(columns)
        end = middle + len(calls)
        if constants[end]:
            powers = zip(columns, constants[start:middle], strict=True)
            factors = [
                (Call(name, tuple([_decoded(arg, constants) for arg in args])), power)
                for (name, args, _), power in zip(calls, constants[middle:end], strict=True)
                if power
            ]
            terms.append(Term(tuple([p for p in powers if p[1]]), tuple(factors), constants[end]))
    return tuple(terms)


def _hoped_price(place: SumPlace, constants: list[float], column_price: float) -> float:
    price = 0.0
    for start, columns, calls, _ in place.terms:
        middle = start + len(columns)
        if not constants[middle + len(calls)]:
            continue
        price += 3.3  # for the term, and a coefficient that may turn out simple
        for exponent in constants[start:middle]:
            if exponent:
                price += column_price + EXPONENTS.get(abs(exponent), ANY_EXPONENT)
        for (name, args, _), exponent in zip(calls, constants[middle:], strict=False):
            if exponent:
                price += 2 * bool(name) + EXPONENTS.get(abs(exponent), ANY_EXPONENT)
                price += sum([_hoped_price(arg, constants, column_price) for arg in args])
    return price


class Encoded:
    def __init__(self, total: Sum, language: Language, freedom: Freedom) -> None:
        self.language, self.freedom = language, freedom
        self.tape = Tape(len(language.positive))
        self._offered = () if language.parts else freedom.columns
        self._crowded = (
            len(freedom.columns) > 3
            and sum(1 for _ in all_terms(total)) * len(freedom.columns) > MOST_OFFERS
        )
        self.place = self._sum(total, None)

    def hoped_price(self, constants: list[float]) -> float:
        """Roughly the least that the fitted formula may cost, without the work of reading it."""
        return _hoped_price(self.place, constants, self.language.column_price)

    def decode(self, constants: list[float]) -> Sum:
        return _decoded(self.place, constants)

    def _sum(self, total: Sum, within: str | None) -> SumPlace:
        anchor = -1
        if within == BRACKETS:  # Its scale would trade against the coefficient outside.
            ones = [t for t, term in enumerate(total) if abs(term.coefficient) == 1]
            anchor = ones[0] if ones else 0
        places = [
            self._term(term, within, t == anchor, len(total) == 1) for t, term in enumerate(total)
        ]
        register = places[0].register
        for place in places[1:]:
            register = self.tape.step(ADD, register, place.register)
        return SumPlace(places, register)

    def _term(self, term: Term, within: str | None, anchor: bool, alone: bool) -> TermPlace:
        tape, language, freedom = self.tape, self.language, self.freedom
        calls = [self._call(base) for base, _ in term.calls]
        loose = (
            not language.style.whole
            and (term.fresh or freedom.exponents)
            and not (anchor and (freedom.columns or alone))
        )
        powers = dict(term.powers)
        if (
            loose
            and (term.fresh or not self._crowded)
            and not anchor
            and (within in (None, BRACKETS, TEMPLATE) or not term.is_constant)
        ):
            powers = dict.fromkeys(self._offered, 0.0) | powers

        start, logs = len(tape.constants), 1 + len(language.positive)
        columns = [index for index in powers if language.positive[index]]
        for index in columns:
            exponent = powers.pop(index)
            free = loose or abs(exponent) not in EXPONENTS
            tape.constant(exponent, EXPONENT, free, False, logs + index)
        register = tape.step(MONOMIAL, start, len(tape.constants)) if columns else ONES

        bases = [(1 + index, e, not language.signed[index]) for index, e in powers.items()]
        for place, (_, exponent) in zip(calls, term.calls, strict=True):
            bases.append((place.register, exponent, place.name not in ("exp", TEMPLATE)))
        for base, exponent, movable in bases:
            free = movable and (loose or abs(exponent) not in EXPONENTS)
            factor = tape.step(RAISE, base, tape.constant(exponent, EXPONENT, free))
            register = factor if register == ONES else tape.step(MUL, register, factor)

        simple = not term.fresh and abs(term.coefficient) in COEFFICIENTS
        free = not (anchor or (simple and not freedom.coefficients))
        free = free if within is not None else not language.parts
        kind = LINEAR if within is None else COEFFICIENT
        coefficient = tape.constant(term.coefficient, kind, free, term.fresh, register)
        return TermPlace(start, [*columns, *powers], calls, tape.step(SCALE, register, coefficient))

    def _call(self, base: Call) -> CallPlace:
        args, offered = [], self._offered
        for k, arg in enumerate(base.args):
            if base.name == TEMPLATE:
                self._offered = tuple(
                    j for j in self.freedom.columns if j in self.language.parts[k]
                )
            args.append(self._sum(arg, base.name))
        self._offered = offered
        if base.name == BRACKETS:
            return CallPlace(BRACKETS, args, args[0].register)
        function = self.language.functions[base.name]
        registers = {u: arg.register for u, arg in zip(function.arguments, args, strict=True)}
        if base.name == TEMPLATE:
            registers |= {label: 1 + j for j, label in enumerate(self.language.names)}
        return CallPlace(base.name, args, self.tape.lower(function.computed, registers))
