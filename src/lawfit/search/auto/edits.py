"""Moves that rearrange a formula without looking at its residual."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from lawfit.kernels.tape import Reals
from lawfit.search.auto.atoms import Menu
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import (
    BRACKETS,
    ONE,
    Call,
    Sum,
    Term,
    apply,
    bracket,
    column,
    columns_of,
    raised,
    scale,
    substitute,
)  # fmt: skip
from lawfit.search.auto.sites import Parent, Site


class Bench(NamedTuple):
    """What an edit works with."""

    parent: Parent
    site: Site
    language: Language
    menu: Menu
    rng: Random

    def put(self, *terms: Term) -> Sum:
        return self.parent.put(self.site, *terms)

    def column_values(self, index: int) -> Reals:
        return self.parent.values(1 + index)


Edit = Callable[[Bench], Sum | None]


def drop_factor(bench: Bench) -> Sum | None:
    factors = bench.site.term.factors
    return bench.put(bench.site.term.times(bench.rng.choice(factors), -1)) if factors else None


def pruned(parent: Parent) -> list[Sum]:
    """Every child with one term, one call or one function fewer."""
    children = []
    for site in parent.sites:
        if site.place is None:
            continue
        if len(next(whole for whole in parent.sums if whole.path == site.path).terms) > 1:
            children.append(parent.put(site))
        for base, power in site.term.calls:
            rest = site.term.times(raised(base, power), -1)
            children.append(parent.put(site, rest))
            if base.name != BRACKETS:
                inside = (ONE,) * (base.name == "exp") + base.args[0]
                children.append(parent.put(site, rest.times(bracket(*inside, power=power))))
            elif len(base.args[0]) == 1:  # sqrt(u^2) is u, if u happens to keep its sign.
                for inner in dict.fromkeys((base.args[0][0], _turned(base.args[0][0]))):
                    children.append(parent.put(site, rest.times(inner, power)))
    return children


def _turned(term: Term) -> Term:
    """With the sign changed inside each bracket."""
    calls = [
        (base if base.name else Call(BRACKETS, (scale(base.args[0], -1),)), power)
        for base, power in term.calls
    ]
    return term._replace(calls=tuple(calls))


def unanchored(parent: Parent) -> Iterator[Sum]:
    """Without the 1 of a bracket such as 1 + 5000*x. It sets the scale, so no fit can drop it."""
    for whole in parent.sums[1:]:
        sites = [site for site in parent.sites if site.path == whole.path and site.place]
        for site in sites:
            faint = abs(site.term.coefficient) < 0.03 * whole.term.coefficient
            if faint and abs(site.terms[0].coefficient) == 1 and sites[1:]:
                yield parent.put(site)


def change_power(bench: Bench) -> Sum | None:
    """Descent cannot move the power of what changes sign, nor cross from one whole to the next."""
    term, rng = bench.site.term, bench.rng
    factors = [(column(index), power) for index, power in term.powers]
    factors += [(raised(base), power) for base, power in term.calls]
    factors.append((column(rng.randrange(len(bench.language.positive))), 0.0))
    factor, power = rng.choice(factors)
    wanted = rng.choice((round(power) + 1, round(power) - 1, -power, round(2 * power) / 2))
    return bench.put(term.times(factor, wanted - power)) if wanted != power else None


def recognise(bench: Bench) -> Sum | None:
    """All that a term does with one column becomes the atom, times a power, most like it."""
    site, parent, atoms = bench.site, bench.parent, bench.menu.atoms
    if not site.place or not columns_of(site.terms):
        return None
    odd = [index for index, power in site.term.powers if not power.is_integer()]
    index = bench.rng.choice(3 * odd + columns_of(site.terms))
    x, exponent = bench.column_values(index), dict(site.term.powers).get(index, 0.0)
    part, values = column(index, exponent), (x / np.abs(x).max()) ** exponent
    for call, place in zip(site.term.calls, site.place.calls, strict=True):
        if columns_of((raised(*call),)) == [index]:
            part = part.times(raised(*call))
            values = values * parent.values(place.register) ** call[1]
    options = [k for family in bench.menu.families.values() for k in family[index]]
    if not options or part == column(index, 0.0):
        return None
    extra = bench.rng.choice((None, bench.rng.choice([*bench.menu.plain[index], *options])))
    shapes = atoms.values[options, : parent.rows]
    shapes = shapes if extra is None else shapes * atoms.values[extra, : parent.rows]
    likeness = np.nan_to_num((shapes @ values) ** 2 / (shapes**2).sum(axis=1))
    term = site.term.times(part, -1).times(atoms.terms[options[int(likeness.argmax())]])
    return bench.put(term if extra is None else term.times(atoms.terms[extra]))


def shift_column(bench: Bench) -> Sum | None:
    """x becomes x + c or x +- y, here or everywhere."""
    term, rng = bench.site.term, bench.rng
    if not term.powers:
        return None
    index, power = rng.choice(term.powers)
    x, other = bench.column_values(index), rng.randrange(len(bench.language.positive))
    if other == index or rng.random() < 0.4:
        shift = ONE.sized(
            rng.choice((float(np.abs(x).mean()), -0.5 * float(x.min()), -float(x.mean())))
        )
    else:
        shift = column(other).scaled(rng.choice((1, -1, -1)))
    shifted = bracket(column(index), shift)
    if rng.random() < 0.3:
        return substitute(bench.parent.model, {index: shifted})
    whole = float(round(power) or math.copysign(1, power))
    return bench.put(term.times(column(index), -power).times(shifted, whole))


def round_off(bench: Bench) -> Sum | None:
    """x^p becomes (x + c)^p or (x^2 + c)^(p/2), which tend to it."""
    term, rng = bench.site.term, bench.rng
    powers = [item for item in term.powers if bench.language.positive[item[0]]]
    if not powers:
        return None
    (index, power), inner = rng.choice(powers), rng.choice((1.0, 2.0, 2.0))
    rounded = bracket(column(index, inner).sized(1.0), ONE.scaled(0.1))
    return bench.put(term.times(column(index), -power).times(rounded, power / inner))


def wrap(bench: Bench) -> Sum | None:
    """S becomes a*f(S/a), for an f that starts out straight."""
    site, rng = bench.site, bench.rng
    values = bench.parent.values(site.register)
    reach = float(values[np.abs(values).argmax()]) / rng.choice((0.5, 0.9))
    name = rng.choice(bench.language.offered or (BRACKETS,))
    if not reach or not name or site.term.is_constant:
        return None
    inside = scale(site.terms, 1 / reach)
    if name == "log":
        return bench.put(apply(name, ONE, *inside).scaled(reach))
    if name == "exp":
        return bench.put(apply(name, *inside).scaled(reach), ONE.scaled(-reach))
    if name in ("cos", "acos"):
        return bench.put(
            apply(name, ONE.scaled(math.pi / 2 * (name == "cos")), *scale(inside, -1)).scaled(reach)
        )
    return bench.put(bench.language.call(name, inside, rng).scaled(reach))


def soften(bench: Bench) -> Sum | None:
    """A term that grows large becomes a logarithm that tends to it: u ~ log(exp(u) -+ 1)."""
    values = bench.parent.values(bench.site.register)
    sign = math.copysign(1, values[0])
    if (sign * values).min() <= 0 or np.ptp(values) < 5 or np.abs(values).min() > 1:
        return None
    label = bench.rng.choice(("log_expm1", "log_expm1", "softplus"))
    softened = apply(label, *scale(bench.site.terms, sign)).scaled(sign)
    return bench.put(softened)


def power_mean(bench: Bench) -> Sum | None:
    """a + b becomes (a^q + b^q)^(1/q), with q free."""
    whole = bench.rng.choice(bench.parent.sums)
    siblings = [s for s in bench.parent.sites if s.path == whole.path and s.place]
    if len(siblings) < 2:
        return None
    bench.rng.shuffle(siblings)
    count = bench.rng.choice((2, len(siblings)))
    q = bench.rng.choice((1.0, 1.0, 2.0, -1.0, 0.5))
    sign = math.copysign(1, sum(site.term.coefficient for site in siblings[:count]))
    size = sum(abs(site.term.coefficient) for site in siblings[:count]) or 1.0
    parts = [site.term.scaled(sign / size) for site in siblings[:count]]
    if q != 1:
        if min(part.coefficient for part in parts) <= 0:
            return None
        parts = [ONE.times(part, q).sized(part.coefficient**q) for part in parts]
    mean = bracket(*parts, power=1 / q).sized(sign * size)
    return bench.parent.put(whole, mean, *(site.terms[0] for site in siblings[count:]))


def take_limit(bench: Bench) -> Sum | None:
    """(1 + u)^p becomes exp(p*u), and x^p becomes 1 + p*log(x). Fits only drift towards these."""
    term, language = bench.site.terms[0], bench.language
    for base, power in term.calls if bench.site.place and "exp" in language.offered else ():
        first, *others = base.args[0]
        if base.name == BRACKETS and abs(power) > 2.5 and first.is_constant and first.coefficient:
            growth = apply("exp", *scale(tuple(others), power / first.coefficient))
            return bench.put(bench.site.term.times(raised(base, power), -1).times(growth))
    faint = Term(
        tuple(
            [(j, power) for j, power in term.powers if abs(power) < 0.3 and language.positive[j]]
        ),
        tuple([(base, power) for base, power in term.calls if abs(power) < 0.7]),
    )
    if faint.is_constant or not bench.site.place:
        return None
    rest = bench.site.term.times(faint, -1)
    steepest = max((power for _, power in (*faint.powers, *faint.calls)), key=abs)
    logarithm = apply("log", ONE.times(faint, 1 / steepest).sized(1.0))
    return bench.put(rest, rest.times(logarithm).scaled(0.5 * steepest))


def multiply_out(bench: Bench) -> Sum | None:
    if not bench.site.place or not bench.site.term.calls:
        return None
    base, power = bench.rng.choice(bench.site.term.calls)
    if base.name != BRACKETS or power < 0.9:
        return None
    rest = bench.site.terms[0].times(raised(base), -1)
    return bench.put(*map(rest.product, base.args[0]))


def bump(bench: Bench) -> Sum | None:
    """A peak, a step or a kink on one column, placed where the residual is large."""
    parent, rng = bench.parent, bench.rng
    used = columns_of(parent.model)
    index = (
        rng.choice(used)
        if used and rng.random() < 0.6
        else rng.randrange(len(bench.language.positive))
    )
    x = bench.column_values(index)
    row = max(
        rng.sample(range(parent.rows), min(parent.rows, 12)), key=lambda r: abs(parent.residual[r])
    )
    width = float(x.std()) * rng.choice((0.15, 0.4, 1.0))
    if not width:
        return None
    offset = column(index).scaled(1 / width), ONE.scaled(-float(x[row]) / width)
    square = bracket(column(index), ONE.scaled(-float(x[row])), power=2.0).scaled(width**-2)
    shape = rng.choice((
        apply("exp", square.scaled(-1)), bracket(ONE, square, power=-1.0), apply("tanh", *offset),
        bracket(ONE, apply("exp", *scale(offset, rng.choice((2, -2)))), power=-1.0),
        apply("abs", *offset),
        *(bench.language.call(label, offset, rng) for label in bench.language.extras),
    ))  # fmt: skip
    if rng.random() < 0.4:
        return bench.put(bench.site.term.times(shape))
    return parent.put(
        parent.sums[0],
        *parent.sums[0].terms,
        shape.sized(float(parent.values(parent.sums[0].register).std()) * 0.1 + 1e-9),
    )


EDITS: dict[Edit, float] = {  # with how often to try each
    drop_factor: 3,
    change_power: 2,
    recognise: 3.5,
    shift_column: 1.5,
    round_off: 1,
    wrap: 0.5,
    soften: 0.4,
    power_mean: 1.5,
    take_limit: 3,
    multiply_out: 1.5,
    bump: 1,
}
