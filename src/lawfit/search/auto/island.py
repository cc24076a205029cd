"""One archive, improved a parent at a time. Islands run apart, on threads or on workers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

import numpy as np

from lawfit.kernels.fitting import FLOOR, Plan, fit_batch
from lawfit.kernels.screening import Screen
from lawfit.kernels.tape import FREE, Batch, Reals
from lawfit.kernels.workspace import Workspace
from lawfit.search.auto.aimed import grown, waved
from lawfit.search.auto.archive import Archive, Entry
from lawfit.search.auto.atoms import Atoms, Menu, Phases
from lawfit.search.auto.edits import EDITS, Bench, pruned
from lawfit.search.auto.encoding import Encoded, Freedom
from lawfit.search.auto.language import Language, Style, Survey
from lawfit.search.auto.model import Sum, columns_of
from lawfit.search.auto.seeds import seeds
from lawfit.search.auto.shapes import recast
from lawfit.search.auto.sites import Parent
from lawfit.search.auto.tidying import tidy, tied
from lawfit.search.residuals import spread

FEW_ROWS = 96
AIMED_CHILDREN, EDITED_CHILDREN = 9, 6
WIDE_COLUMNS = 9  # offered to a term at once
# Effort is counted, not timed, so that a seed repeats. A unit takes about a nanosecond.
PYTHON_EFFORT = 90_000
ROUGH = 3e-3  # share of the variance
LONGEST_REACH = 130.0


class Ground(NamedTuple):
    """The columns that islands search, with what is prepared from them once."""

    columns: Reals
    language: Language
    atoms: Atoms
    phases: Phases

    @classmethod
    def of(cls, columns: Reals, language: Language) -> Ground:
        return cls(columns, language, Atoms.of(columns, language), Phases.of(columns, language))


@dataclass
class Memory:
    """All that an island has learned."""

    archive: Archive
    rng: Random
    tried: set[int] = field(default_factory=set)
    noisy: bool = False  # whether the best formulas seem to leave only noise
    effort: float = 0.0
    improved_at: float = 0.0
    evaluations: int = 0


Vet = Callable[[Sum, Survey, float], tuple[Survey, float]]


class Island:
    def __init__(
        self,
        ground: Ground,
        y: Reals,
        weights: Reals,
        memory: Memory,
        style: Style,
        vet: Vet | None,
    ) -> None:
        self.ground, self.language, self.rows = ground, ground.language.in_style(style), len(y)
        parts = self.language.parts or (None,)
        self.menus = [Menu.of(ground.atoms, self.language, part) for part in parts]
        self.memory, self.archive, self.rng, self.vet = memory, memory.archive, memory.rng, vet
        self.work = Workspace.of(ground.columns, y, weights / spread(y, weights))
        self.screen = Screen.of(self.rows)
        self.last_evaluation = math.inf
        self.most_constants = max(1, len(self.language.parts), min(self.rows - 2, 0.6 * self.rows))

    def run(self, inbox: Sequence[Sum], effort: float, evaluations: float) -> None:
        """Take in formulas from elsewhere, then expand parents until an allowance is spent."""
        memory, archive = self.memory, self.archive
        last_effort, self.last_evaluation = memory.effort + effort, memory.evaluations + evaluations
        record = self._score()
        new = not memory.effort
        self.adopt(inbox)
        if not archive.entries or (new and self.vet):
            self.sow()
        while archive.entries and memory.evaluations < self.last_evaluation:
            if archive.best.loss < FLOOR:
                self.simplify()
                break
            if memory.effort >= last_effort:
                break
            dive = self.rng.random() < (
                0.5 if self.language.style.flat else 0.3 * (archive.best.loss > ROUGH)
            )
            self.expand(
                archive.best if dive else archive.parent(self.rng, self.reach, memory.noisy)
            )
        if self._score() < record - 1:
            memory.improved_at = memory.effort

    def _score(self) -> float:
        noisy = self.memory.noisy
        return min((e.promise(noisy) for e in self.archive.entries.values()), default=math.inf)

    @property
    def reach(self) -> float:
        """The price up to which formulas get a full share of effort."""
        reach = (60 if self.language.style.flat else 32) + 6 * math.log2(
            1 + self.memory.effort / 1e8
        )
        best = self.archive.best  # While much is unexplained, a longer formula is what is wanted.
        return max(reach, min(best.price, LONGEST_REACH)) if best.loss > ROUGH else reach

    def simplify(self) -> None:
        """Look for a cheaper way to write an exact formula."""
        failures = 0
        while self.archive.entries and failures < (best := self.archive.best).price / 2 - 8:
            self.expand(best)
            better = any(e.length < best.length - 0.1 for e in self.archive.entries.values())
            failures = 0 if better else failures + 1

    def exercise(self) -> None:
        """Call every kernel once."""
        ground = self.ground
        parent = Parent(self.archive.best.model, self.language, Freedom(), self.work, self.rows)
        waved(parent, self.menus[0], ground.phases, self.screen, self.rng)
        grown(parent, self.menus[0], self.screen, self.language, self.rows, 1, self.rng)

    def sow(self) -> None:
        plain, loose = seeds(self.ground.columns, self.work.y, self.language, self.rng)
        self.adopt(plain)
        positive = [j for j in columns_of(sum(loose + plain, ())) if self.language.positive[j]]
        freedom = Freedom(
            columns=tuple(
                positive if positive or not self.language.parts else self._freedom((), 1).columns
            )
        )
        for evidence in sorted({min(30, self.rows), self.rows}):
            self.fit([Encoded(model, self.language, freedom) for model in loose], evidence)

    def adopt(self, models: Iterable[Sum]) -> None:
        """Fit formulas from elsewhere as they stand, and keep those that compete."""
        self.fit(
            [
                Encoded(model, self.language, Freedom())
                for model in models
                if self.language.keeps_template(model)
            ],
            self.rows,
        )

    def expand(self, entry: Entry) -> None:
        """Make children of one formula, fit them, and keep the good ones."""
        rng, began = self.rng, self.memory.effort
        evidence = self._evidence(entry)
        rows = min(self.rows, max(FEW_ROWS, int(evidence)))
        freedom = self._freedom(entry.model)
        part = rng.randrange(len(self.menus)) if self.language.parts else None
        parent = Parent(entry.model, self.language, freedom, self.work, rows, part)
        menu, self._reach = self.menus[part or 0], self.reach
        self.memory.effort += 8 * PYTHON_EFFORT
        handicap = parent.loss_on(min(rows, FEW_ROWS)) / (entry.loss + FLOOR)
        if not parent.loss < 100 * (entry.loss + FLOOR):  # Tidying lost it too many digits.
            self.archive.remove(entry)
            return

        children: list[Sum] = []
        with suppress(ArithmeticError, ValueError):  # A move's start may leave the range of floats.
            children, spent = self._proposals(parent, menu, entry, evidence)
            self.memory.effort += spent
            children += self._edited(parent, menu)

        candidates, bars = [], []
        for child in filter(self.language.keeps_template, children):
            price, _, skeleton, _ = self.language.survey(child)
            chosen = freedom if rng.random() < 0.6 else self._freedom(child)
            attempt = hash((skeleton, chosen, rows > FEW_ROWS, rng.randrange(2)))
            if attempt not in self.memory.tried:
                self.memory.tried.add(attempt)
                candidates.append(Encoded(child, self.language, chosen))
                bar = 1.1 * self.archive.bar(min(price - 10, entry.price + 6))
                if price > entry.price + 12:
                    bar = min(bar, entry.loss)
                bars.append(bar * max(handicap, 0.2) + 100 * FLOOR)
        if len(self.memory.tried) > 200_000:
            self.memory.tried.clear()
        self.fit(candidates, evidence, bars)
        self.archive.charge(entry, self.memory.effort - began)

    def _proposals(
        self, parent: Parent, menu: Menu, entry: Entry, evidence: float
    ) -> tuple[list[Sum], int]:
        language, rng, offered = self.language, self.rng, self.language.offered
        if entry.price > 30 and not entry.beaten and rng.random() < (0.1 if entry.effort else 0.3):
            children = pruned(parent)
            return rng.sample(children, min(len(children), 16)), 0
        if entry.loss < FLOOR or (
            not language.style.flat and rng.random() < (0.35 if self.memory.noisy else 0.2)
        ):
            return recast(parent, language, rng), 0
        if "sin" in offered and rng.random() < 0.1 + 0.5 / len(offered) ** 1.5:
            return waved(parent, menu, self.ground.phases, self.screen, rng)
        return grown(parent, menu, self.screen, language, evidence, AIMED_CHILDREN, rng)

    def _edited(self, parent: Parent, menu: Menu) -> Iterator[Sum]:
        rng, language = self.rng, self.language
        donor = rng.choice(list(self.archive.entries.values())).model
        doubts = [site.doubt for site in parent.sites]
        children = (
            edit(Bench(parent, rng.choices(parent.sites, doubts)[0], donor, language, menu, rng))
            for edit in rng.choices(list(EDITS), list(EDITS.values()), k=3 * EDITED_CHILDREN)
        )
        allowed = (child for child in children if child and language.allows(child))
        return islice(allowed, 2 if language.style.flat else EDITED_CHILDREN)

    def _evidence(self, entry: Entry) -> float:
        """How many rows' worth of fit to weigh against price.

        While errors are systematic, many rows say little more than a few, and would make every
        digit of a wrong formula look significant.
        """
        near_best = entry.loss < 2 * self.archive.best.loss
        if near_best and self.rng.random() < (0.7 if self.memory.noisy else 0.05):
            return self.rows
        return min(self.rows, 8 * 15 ** self.rng.random())

    def _freedom(self, model: Sum, wide: float = 0.5) -> Freedom:
        rng, positive = self.rng, self.language.positive
        columns: list[int] = []
        if self.language.style.whole:
            return Freedom(False, rng.random() < 0.5)
        if rng.random() < wide:
            few = len(positive) <= WIDE_COLUMNS
            columns = [
                j for j in (range(len(positive)) if few else columns_of(model)) if positive[j]
            ]
            columns = sorted(rng.sample(columns, min(len(columns), WIDE_COLUMNS)))
        return Freedom(rng.random() < 0.5, rng.random() < 0.6, tuple(columns))

    def fit(
        self, candidates: Sequence[Encoded], evidence: float, bars: Sequence[float] = ()
    ) -> None:
        """Fit and round exponents; then, for those that may compete, round coefficients too."""
        archive, memory, hopeful = self.archive, self.memory, []
        candidates = candidates[
            : int(min(len(candidates), self.last_evaluation - memory.evaluations))
        ]
        if not candidates:
            return
        memory.evaluations += len(candidates)
        plan = Plan(min(self.rows, FEW_ROWS), 20, float(evidence), False)
        for entry in self._fitted(candidates, plan, bars):
            if entry.loss < archive.bar(entry.price * 0.85) + FLOOR and archive.is_new(entry):
                archive.add(entry)
                if entry.loss < archive.bar(entry.price * 0.85, 3) + FLOOR:
                    hopeful += dict.fromkeys((entry.model, tied(entry.model)))
        if hopeful:
            plan = Plan(self.rows, 8, float(self.rows), True)
            freedom = Freedom(coefficients=True)
            encoded = [Encoded(model, self.language, freedom) for model in hopeful]
            for entry in self._fitted(encoded, plan, ()):
                archive.add(entry)
        archive.rank()

    def _fitted(
        self, candidates: Sequence[Encoded], plan: Plan, bars: Sequence[float]
    ) -> Iterator[Entry]:
        limits = [(bars[k] if bars else math.inf) for k, c in enumerate(candidates) if c.tape.fits]
        candidates = [candidate for candidate in candidates if candidate.tape.fits]
        batch = Batch.of([candidate.tape for candidate in candidates])
        losses, spent = fit_batch(batch, self.work, plan, self.language.snapping, np.array(limits))
        self.memory.effort += spent + PYTHON_EFFORT * len(candidates)
        ends, free = batch.constant_ends.tolist(), (batch.roles[:, FREE] > 0).tolist()
        for k, loss in enumerate(losses.tolist()):
            if not loss < math.inf:
                continue
            constants = batch.constants[ends[k] : ends[k + 1]].tolist()
            if (
                plan.simple_coefficients
                and free[ends[k] : ends[k + 1]] == candidates[k].tape.roles[FREE::4]
                and loss > FLOOR
            ):
                continue  # Nothing was rounded.
            if (
                bars
                and loss > FLOOR
                and not self._is_news(candidates[k].hoped_price(constants), loss)
            ):
                continue
            self.memory.effort += 3 * PYTHON_EFFORT
            if model := tidy(candidates[k].decode(constants), self.language):
                survey = self.language.survey(model)
                affordable = not bars or survey.price < 2 * self._reach or loss < FLOOR
                affordable &= (
                    survey.price < 100 or Encoded(model, self.language, Freedom()).tape.fits
                )
                if affordable and survey.constants <= self.most_constants:
                    entry = self.archive.entry(model, survey, loss)
                    if self.vet and loss < self.archive.bar(survey.price * 0.85) + FLOOR:
                        self.memory.effort += 4 * PYTHON_EFFORT
                        entry = self.archive.entry(model, *self.vet(model, survey, loss))
                    elif self.vet:
                        continue
                    if entry.loss < math.inf:
                        yield entry

    def _is_news(self, price: float, loss: float) -> bool:
        """Whether a fit may compete, and is not one that some earlier candidate fell into."""
        outcome = hash((round(price), round(math.log(loss) * 3000)))
        if price > 1.7 * self._reach or outcome in self.memory.tried:
            return False
        self.memory.tried.add(outcome)
        return loss < self.archive.bar(price)
