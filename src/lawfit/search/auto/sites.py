"""A parent formula, run once, so that moves can see its values and aim at its residual."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lawfit.kernels.descent import TYPICAL_ROWS
from lawfit.kernels.screening import linearise
from lawfit.kernels.tape import Batch, Reals
from lawfit.kernels.workspace import Workspace
from lawfit.search.auto.encoding import Encoded, Freedom, SumPlace, TermPlace
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import BRACKETS, Call, Path, Sum, Term, bracket, columns_of, replace
from lawfit.search.auto.prices import EXPONENTS

Brood = tuple[list[Sum], int]  # children, and the effort that making them took


class Site(NamedTuple):
    """One term of a sum, or a whole sum of several, taken as one term."""

    path: Path
    start: int
    stop: int
    term: Term  # made fresh, at its present size
    terms: Sum  # as they stand
    register: int
    place: TermPlace | None

    @property
    def doubt(self) -> float:
        """How much an edit here is worth trying. A fitted exponent often stands in for a shape."""
        if self.place is None or self.term.is_constant:
            return 0.4
        factors = (*self.term.powers, *self.term.calls)
        return 1 + len(self.term.calls) + sum([abs(power) not in EXPONENTS for _, power in factors])


class Parent:
    def __init__(
        self,
        model: Sum,
        language: Language,
        freedom: Freedom,
        work: Workspace,
        rows: int,
        part: int | None = None,
        steady: bool = False,  # whether its values are nearer the truth than the noisy rows are
    ) -> None:
        self.model, self.work, self.rows, self.steady = model, work, rows, steady
        encoded = Encoded(model, language, freedom)
        if not encoded.tape.fits:
            encoded = Encoded(model, language, Freedom())
        batch = Batch.of([encoded.tape])
        self.directions, self.loss = linearise(batch, work, rows)
        self._typical: list[float] = batch.constants.tolist()
        self.residual = work.jacobian[self.directions, :rows]
        self.root = encoded.place.register
        self.sums: list[Site] = []  # every sum, whole
        self.bases: list[tuple[Call, int]] = []  # every call, with its register
        if part is None:
            self.sites = list(self._sites(model, encoded.place, (), None))
        else:  # Only this part of the template may change.
            total, place = (
                model[0].calls[0][0].args[part],
                encoded.place.terms[0].calls[0].args[part],
            )
            self.sites = list(self._sites(total, place, ((0, 0, part),), None))

    def _sites(self, total: Sum, place: SumPlace, path: Path, within: str | None) -> Iterator[Site]:
        size = float(np.abs(self.values(place.register)[:TYPICAL_ROWS]).mean())
        whole = Site(path, 0, len(total), bracket(*total).sized(size), total, place.register, None)
        self.sums.append(whole)
        if len(total) > 1 and within != BRACKETS:
            yield whole
        for t, (term, at) in enumerate(zip(total, place.terms, strict=True)):
            typical = self._typical[at.start + len(at.columns) + len(at.calls)]
            yield Site(path, t, t + 1, term.sized(typical), (term,), at.register, at)
            for c, ((base, _), inside) in enumerate(zip(term.calls, at.calls, strict=True)):
                self.bases.append((base, inside.register))
                for a, (arg, arg_place) in enumerate(zip(base.args, inside.args, strict=True)):
                    yield from self._sites(arg, arg_place, (*path, (t, c, a)), base.name)

    def with_kin(self, site: Site) -> list[Site]:
        """A term and its neighbours in the same columns: together they may be one function."""
        if site.place is None:
            return [site]
        terms = [other for other in self.sites if other.place and other.path == site.path]
        return [other for other in terms if columns_of(other.terms) == columns_of(site.terms)]

    def put_for(self, sites: list[Site], term: Term) -> Sum:
        model = self.model
        for site in sites[:0:-1]:
            model = replace(model, site.path, site.start, site.stop, ())
        return replace(model, sites[0].path, sites[0].start, sites[0].stop, (term,))

    def values(self, register: int) -> Reals:
        return self.work.registers[register, : self.rows]

    @property
    def columns(self) -> Reals:
        return self.work.registers[1 : 1 + self.work.first // 2, : self.rows]

    def wish(self, sites: list[Site], rows: int) -> tuple[Reals, Reals]:
        """What the sites should add up to, to first order, and how much each row matters."""
        values = np.sum([self.values(site.register)[:rows] for site in sites], axis=0)
        pull = self.pull(sites[0].register)[:rows]
        return values if self.steady else values + self._errors(len(values)) / pull, np.abs(pull)

    def pull(self, register: int) -> Reals:
        """How much each weighted row's value moves for a unit change in this register."""
        return self.work.adjoints[register - self.work.first, : self.rows]

    def loss_on(self, rows: int) -> float:
        errors = self._errors(rows)
        return float(errors @ errors) / rows

    def _errors(self, rows: int) -> Reals:
        misses = self.work.y[:rows] - self.values(self.root)[:rows]
        return np.asarray(misses * self.work.weights[:rows])

    def put(self, site: Site, *terms: Term) -> Sum:
        return replace(self.model, site.path, site.start, site.stop, terms)
