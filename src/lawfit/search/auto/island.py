"""One archive, improved a parent at a time. Islands run apart, here or on workers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lawfit.kernels import EXACT
from lawfit.kernels.fitting import Plan, fit_batch
from lawfit.kernels.tape import FREE, Batch, Reals
from lawfit.kernels.workspace import Workspace
from lawfit.search.auto.archive import NEARLY_EXACT, ROUGH, Entry
from lawfit.search.auto.atoms import Atoms, Menu, Phases
from lawfit.search.auto.breeding import Breeder
from lawfit.search.auto.encoding import Encoded, Freedom
from lawfit.search.auto.language import Language, Style, Survey
from lawfit.search.auto.memory import Memory
from lawfit.search.auto.model import Sum
from lawfit.search.auto.rewriting import tied
from lawfit.search.auto.seeds import seeds
from lawfit.search.auto.sites import Brood, Parent
from lawfit.search.auto.stepwise import extended, lines
from lawfit.search.auto.tidying import tidy
from lawfit.search.residuals import spread

FEW_ROWS = 96
MANY_ROWS = 2 * FEW_ROWS  # With more, a formula that leaves only noise is steadier than a row.
LONGEST_REACH = 130.0
HOPE = 0.85  # the share of its price that a formula may come down to once coefficients are rounded
PYTHON_EFFORT = 90_000  # on a candidate, outside the kernels

Vet = Callable[[Sum, Survey, float], tuple[Survey, float]]


class Ground(NamedTuple):
    """The columns that islands search, with what is prepared from them once."""

    columns: Reals
    language: Language
    atoms: Atoms
    phases: Phases

    @classmethod
    def of(cls, columns: Reals, language: Language) -> Ground:
        return cls(columns, language, Atoms.of(columns, language), Phases.of(columns, language))


class Island:
    def __init__(
        self,
        ground: Ground,
        y: Reals,
        weights: Reals,
        memory: Memory,
        style: Style,
        vet: Vet | None,
        direct: bool,
        home: bool,
    ) -> None:
        self.home, self.columns = home, ground.columns[:, : len(y)]
        self.ground, self.language, self.rows = ground, ground.language.in_style(style), len(y)
        self.memory, self.archive, self.rng, self.vet = memory, memory.archive, memory.rng, vet
        parts = self.language.parts or (None,)
        self.menus = [Menu.of(ground.atoms, self.language, part) for part in parts]
        self.breeder = Breeder(self.language, ground.phases, self.rows, memory, direct)
        self.work = Workspace.of(self.columns, y, weights / spread(y, weights))
        self.most_constants = max(len(parts), min(self.rows - 2, 0.6 * self.rows))
        self.last_evaluation = self.reach = math.inf

    def run(self, inbox: Sequence[Sum], last_effort: float, last_evaluation: float) -> None:
        """Take in formulas from elsewhere, then expand parents until an allowance is spent."""
        memory, archive = self.memory, self.archive
        self.last_evaluation = last_evaluation
        record, new = memory.promise, not memory.effort
        self.adopt(inbox)
        if not archive.entries or (new and self.home):
            self.sow()
        while (
            archive.entries and memory.evaluations < last_evaluation and memory.effort < last_effort
        ):
            if not memory.is_exact:
                parent = self._next_parent()
                (self.extend if self._wants_more_terms(parent) else self.expand)(parent)
            elif memory.is_settled:
                break
            else:  # Look for a cheaper way to write it.
                best, self.reach = archive.best, math.inf
                self.expand(best)
                better = any(entry.length < best.length - 0.1 for entry in archive.entries.values())
                memory.rewrites = 0 if better else memory.rewrites + 1
        if memory.promise < record - 1:
            memory.improved_at = memory.effort

    def _next_parent(self) -> Entry:
        """Also sets `reach`: the price up to which formulas get a full share of effort."""
        best = self.archive.best
        self.reach = 32 + 6 * math.log2(1 + self.memory.effort / 1e8)
        if best.loss > ROUGH:
            self.reach = max(self.reach, min(best.price, LONGEST_REACH))
        if best.loss < NEARLY_EXACT and not best.effort:
            return best
        if self.rng.random() < 0.3 * (best.loss > ROUGH):
            return best
        return self.archive.parent(self.rng, self.reach, self.memory.noisy)

    def sow(self) -> None:
        plain, loose = seeds(self.columns, self.work.y, self.language, self.rng)
        self.adopt(plain)
        if self.home and not self.language.parts:
            self._take(lines(self.columns, self.work, self.language))
        freedom = Freedom(columns=self.breeder.offer(sum(loose, ())))
        for evidence in sorted({min(30, self.rows), self.rows}):
            self.fit([Encoded(model, self.language, freedom) for model in loose], evidence)

    def _wants_more_terms(self, entry: Entry) -> bool:
        suits = entry.beaten < 2 and entry.price > 25 and not self.language.parts
        wanted = suits and self.archive.seems_lawless and self.rng.random() < 0.3
        return wanted and self.memory.is_new(entry.survey.skeleton, self.rng.randrange(2))

    def extend(self, entry: Entry) -> None:
        """Add many terms to one formula at once."""
        began, menu = self.memory.effort, self.menus[0]
        self._take(extended(entry.model, self.columns, self.work, menu, self.language, self.rng))
        self.archive.charge(entry, self.memory.effort - began)

    def _take(self, brood: Brood) -> None:
        self.memory.effort += brood[1]
        self.adopt(brood[0])

    def adopt(self, models: Iterable[Sum]) -> None:
        """Fit formulas from elsewhere as they stand, and keep those that compete."""
        allowed = filter(self.language.keeps_template, models)
        self.fit([Encoded(model, self.language, Freedom()) for model in allowed], self.rows)

    def expand(self, entry: Entry) -> None:
        """Make children of one formula, fit them, and keep the good ones."""
        memory, archive, rng, began = self.memory, self.archive, self.rng, self.memory.effort
        evidence, freedom = self._evidence(entry), self.breeder.freedom(entry.model)
        rows = min(self.rows, max(FEW_ROWS, int(evidence)))
        part = rng.randrange(len(self.menus)) if self.language.parts else None
        steady = memory.noisy and self.rows > MANY_ROWS and entry.loss < 1.2 * archive.best.loss
        parent = Parent(entry.model, self.language, freedom, self.work, rows, part, steady)
        if not parent.loss < 100 * (entry.loss + EXACT):  # Tidying has lost it too many digits.
            archive.remove(entry)
            return
        # Children are first judged on a few rows, which may be easier or harder than the rest.
        handicap = max(parent.loss_on(min(rows, FEW_ROWS)) / (entry.loss + EXACT), 0.2)
        children, spent = self.breeder.children(parent, entry, self.menus[part or 0], evidence)
        memory.effort += spent + 8 * PYTHON_EFFORT

        candidates, bars = [], []
        for child in children:
            price, _, skeleton, *_ = self.language.survey(child)
            chosen = freedom if rng.random() < 0.6 else self.breeder.freedom(child)
            if memory.is_new(skeleton, chosen, rows > FEW_ROWS, rng.randrange(2)):
                candidates.append(Encoded(child, self.language, chosen))
                bar = 1.1 * archive.bar(min(price - 10, entry.price + 6))
                bar = min(bar, entry.loss) if price > entry.price + 12 else bar
                bars.append(bar * handicap + 100 * EXACT)
        self.fit(candidates, evidence, bars)
        archive.charge(entry, memory.effort - began)

    def _evidence(self, entry: Entry) -> float:
        """How many rows' worth of fit to weigh against price.

        While errors are systematic, many rows say little more than a few, and would make every
        digit of a wrong formula look significant.
        """
        near_best = entry.loss < 2 * self.archive.best.loss
        chance = 0.7 if self.memory.noisy else 0.5 if self.archive.seems_lawless else 0.05
        if near_best and self.rng.random() < chance:
            return self.rows
        return min(self.rows, 8 * 15 ** self.rng.random())

    def fit(self, candidates: list[Encoded], evidence: float, bars: Sequence[float] = ()) -> None:
        """Fit and round exponents; then, for those that may compete, round coefficients too."""
        archive, memory = self.archive, self.memory
        count = int(min(len(candidates), self.last_evaluation - memory.evaluations))
        memory.evaluations += count
        hopeful: list[Sum] = []
        plan = Plan(min(self.rows, FEW_ROWS), 20, float(evidence), False)
        for candidate, constants, loss, _ in self._fitted(candidates[:count], plan, bars):
            if bars and loss > EXACT and not self._is_news(candidate.hoped_price(constants), loss):
                continue
            entry = self._entry(candidate.decode(constants), loss, capped=bool(bars))
            if entry and archive.is_new(entry):
                archive.add(entry)
                if entry.loss < archive.bar(entry.price * HOPE, 2) + EXACT:
                    hopeful += dict.fromkeys((entry.model, tied(entry.model)))

        plan, freedom = Plan(self.rows, 8, float(self.rows), True), Freedom(coefficients=True)
        candidates = [Encoded(model, self.language, freedom) for model in hopeful]
        for candidate, constants, loss, rounded in self._fitted(candidates, plan, ()):
            if rounded and (entry := self._entry(candidate.decode(constants), loss, capped=False)):
                archive.add(entry)
        archive.rank()

    def _fitted(
        self, candidates: list[Encoded], plan: Plan, bars: Sequence[float]
    ) -> Iterator[tuple[Encoded, list[float], float, bool]]:
        """Those that pass their bars, with their constants, their loss, and whether it changed."""
        kept = [k for k, candidate in enumerate(candidates) if candidate.tape.fits]
        if not kept:
            return
        batch = Batch.of([candidates[k].tape for k in kept])
        limits = np.array([bars[k] if bars else math.inf for k in kept])
        losses, spent = fit_batch(batch, self.work, plan, self.language.snapping, limits)
        self.memory.effort += spent + PYTHON_EFFORT * len(kept)
        ends, free = batch.constant_ends.tolist(), (batch.roles[:, FREE] > 0).tolist()
        for k, loss, start, end in zip(kept, losses.tolist(), ends, ends[1:], strict=False):
            if loss < math.inf:
                rounded = free[start:end] != candidates[k].tape.roles[FREE::4] or loss < EXACT
                yield candidates[k], batch.constants[start:end].tolist(), loss, rounded

    def _is_news(self, price: float, loss: float) -> bool:
        """Whether a fit may compete, and is not one that some earlier candidate fell into."""
        new = price < 1.7 * self.reach and self.memory.is_new(
            round(price), round(3e3 * math.log(loss))
        )
        return new and loss < self.archive.bar(price, 6)

    def _entry(self, fitted: Sum, loss: float, *, capped: bool) -> Entry | None:
        """The fitted formula, tidied and priced, unless it cannot compete or breaks a rule."""
        self.memory.effort += 3 * PYTHON_EFFORT
        if not (model := tidy(fitted, self.language)):
            return None
        survey = self.language.survey(model)
        may_be_long = survey.price > 100 or self.language.parts or self.language.extras
        if (
            survey.constants > self.most_constants
            or (capped and survey.price > 2 * self.reach and loss > EXACT)
            or loss >= self.archive.bar(survey.price * HOPE) + EXACT
            or (may_be_long and not Encoded(model, self.language, Freedom()).tape.fits)
        ):
            return None
        if self.vet:
            self.memory.effort += (3 + survey.price / 10) * PYTHON_EFFORT
            survey, loss = self.vet(model, survey, loss)
        return self.archive.entry(model, survey, loss) if loss < math.inf else None
