"""The default search's private form of a formula: sums of terms, nested.

A term is a coefficient times powers of columns times powers of calls, and a call is a function of
sums, or a sum in brackets. Most laws are a few terms. All parts are tuples, so they hash and sort.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

BRACKETS = ""
TEMPLATE = "the template"  # the user's outer form, as a function of its unknown parts


class Call(NamedTuple):
    name: str
    args: tuple[Sum, ...]


class Term(NamedTuple):
    powers: tuple[tuple[int, float], ...] = ()  # (column, exponent)
    calls: tuple[tuple[Call, float], ...] = ()
    coefficient: float = 1.0
    fresh: bool = False  # Not fitted yet: the coefficient is the term's typical size.

    @property
    def is_constant(self) -> bool:
        return not (self.powers or self.calls)

    @property
    def factors(self) -> list[Term]:
        return [Term((power,)) for power in self.powers] + [raised(*call) for call in self.calls]

    def sized(self, typical: float) -> Term:
        return Term(self.powers, self.calls, typical, True)

    def scaled(self, factor: float) -> Term:
        return Term(self.powers, self.calls, self.coefficient * factor, self.fresh)

    def product(self, other: Term) -> Term:
        return self.times(other).scaled(other.coefficient)

    def times(self, other: Term, power: float = 1.0) -> Term:
        """With the factors of `other`, but not its coefficient, multiplied in."""
        powers, calls = dict(self.powers), dict(self.calls)
        for column, exponent in other.powers:
            powers[column] = powers.get(column, 0.0) + exponent * power
        for base, exponent in other.calls:
            calls[base] = calls.get(base, 0.0) + exponent * power
        return Term(
            tuple(sorted(item for item in powers.items() if item[1])),
            tuple(item for item in calls.items() if item[1]),
            self.coefficient,
            self.fresh,
        )


Sum = tuple[Term, ...]
Path = tuple[tuple[int, int, int], ...]  # (term, call, argument) at each level down
ONE = Term()


def column(index: int, power: float = 1.0) -> Term:
    return Term(((index, power),))


def raised(base: Call, power: float = 1.0) -> Term:
    return Term((), ((base, power),))


def apply(name: str, *terms: Term, power: float = 1.0) -> Term:
    """name(sum of terms)^power."""
    return raised(Call(name, (terms,)), power)


def bracket(*terms: Term, power: float = 1.0) -> Term:
    return apply(BRACKETS, *terms, power=power)


def scale(total: Sum, factor: float) -> Sum:
    return tuple([term.scaled(factor) for term in total])


def replace(total: Sum, path: Path, start: int, stop: int, terms: Sum) -> Sum:
    """Put `terms` in place of [start:stop] of the sum at `path`."""
    if not path:
        return total[:start] + terms + total[stop:]
    t, c, a = path[0]
    powers, calls, coefficient, fresh = total[t]
    (name, args), power = calls[c]
    args = (*args[:a], replace(args[a], path[1:], start, stop, terms), *args[a + 1 :])
    calls = (*calls[:c], (Call(name, args), power), *calls[c + 1 :])
    return (*total[:t], Term(powers, calls, coefficient, fresh), *total[t + 1 :])


def all_terms(total: Sum) -> Iterator[Term]:
    for term in total:
        yield term
        for base, _ in term.calls:
            for arg in base.args:
                yield from all_terms(arg)


def columns_of(total: Sum) -> list[int]:
    return sorted({index for term in all_terms(total) for index, _ in term.powers})


def map_sums(total: Sum, change: Callable[[Sum], Sum]) -> Sum:
    """Apply `change` to every sum, innermost first."""

    def inside(term: Term) -> Term:
        calls = [
            (Call(base.name, tuple([map_sums(arg, change) for arg in base.args])), power)
            for base, power in term.calls
        ]
        return Term(term.powers, tuple(calls), term.coefficient, term.fresh)

    return change(tuple([inside(term) if term.calls else term for term in total]))


def substitute(total: Sum, meanings: dict[int, Term]) -> Sum:
    """Replace columns by terms, all at once."""

    def in_term(term: Term) -> Term:
        kept = term._replace(powers=tuple(item for item in term.powers if item[0] not in meanings))
        for index, power in term.powers:
            if index in meanings:
                meaning = meanings[index]
                kept = kept.times(meaning, power).scaled(math.pow(meaning.coefficient, power))
                kept = kept._replace(fresh=kept.fresh or meaning.fresh)
        return kept

    return map_sums(total, lambda terms: tuple(map(in_term, terms)))
