"""One archive, improved a parent at a time. Islands run apart, on threads or on workers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

import numpy as np

from lawfit.kernels.fitting import FLOOR, Plan, fit_batch
from lawfit.kernels.screening import Screen
from lawfit.kernels.tape import Batch, Reals
from lawfit.kernels.workspace import Workspace
from lawfit.search.auto.aimed import grown, waved
from lawfit.search.auto.archive import Archive, Entry
from lawfit.search.auto.atoms import Atoms, Phases
from lawfit.search.auto.edits import EDITS, Bench
from lawfit.search.auto.encoding import Encoded, Freedom
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import ONE, Sum, column, columns_of
from lawfit.search.auto.sites import Parent
from lawfit.search.auto.tidying import tidy, tied
from lawfit.search.residuals import spread

FEW_ROWS = 96
AIMED_CHILDREN, EDITED_CHILDREN = 6, 5
WIDE_COLUMNS = 9  # offered to a term at once
MAX_PRICE = 220.0
# Effort is counted, not timed, so that a seed repeats. A unit takes about a nanosecond.
PYTHON_EFFORT = 60_000
TURN = 2e6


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


class Island:
    def __init__(self, ground: Ground, y: Reals, weights: Reals, memory: Memory) -> None:
        self.ground, self.language, self.rows = ground, ground.language, len(y)
        self.memory, self.archive, self.rng = memory, memory.archive, memory.rng
        self.work = Workspace.of(ground.columns, y, weights / spread(y, weights))
        self.screen = Screen.of(self.rows)
        self.last_evaluation = math.inf

    def run(self, inbox: Sequence[Sum], effort: float, evaluations: float) -> None:
        """Take in formulas from elsewhere, then expand parents until an allowance is spent."""
        memory, archive = self.memory, self.archive
        last_effort, self.last_evaluation = memory.effort + effort, memory.evaluations + evaluations
        record = archive.best.loss if archive.entries else math.inf
        new = not memory.effort
        self.adopt(inbox)
        if new and (not archive.entries or len(inbox) > 3):
            self.sow()
        while archive.entries and memory.evaluations < self.last_evaluation:
            if archive.best.loss < FLOOR:
                self.simplify()
                break
            if memory.effort >= last_effort:
                break
            self.expand(archive.parent(self.rng, TURN))
        if archive.entries and archive.best.loss < record * (
            1 - (4 / self.rows if memory.noisy else 0.3)
        ):
            memory.improved_at = memory.effort

    def simplify(self) -> None:
        """Look for a cheaper way to write an exact formula."""
        failures = 0
        while failures < (best := self.archive.best).price / 2 - 8:
            self.expand(best)
            failures = 0 if self.archive.best.length < best.length - 0.1 else failures + 1

    def exercise(self) -> None:
        """Call every kernel once."""
        ground = self.ground
        parent = Parent(self.archive.best.model, self.language, Freedom(), self.work, self.rows)
        waved(parent, ground.atoms, ground.phases, self.screen, self.rng)
        grown(parent, ground.atoms, self.screen, self.language, self.rows, 1, self.rng)

    def sow(self) -> None:
        """Start from a constant, a line and power laws."""
        count, signed = len(self.language.positive), self.language.signed
        y, columns = self.work.y, self.ground.columns
        scores = np.abs(np.nan_to_num([np.corrcoef(x / np.abs(x).max(), y)[0, 1] for x in columns]))
        chosen = np.argsort(-scores, kind="stable")[
            : min(count, 24, max(1, self.rows // 3))
        ].tolist()
        law = ONE.sized(1.0)
        usable, positive = y != 0, [j for j in chosen if self.language.positive[j]]
        if positive and usable.sum() > len(positive):
            logs = np.column_stack([*np.log(columns[positive]), np.ones(self.rows)])[usable]
            slopes = np.linalg.lstsq(logs, np.log(np.abs(y[usable])), rcond=1e-9)[0].tolist()
            for index, slope in zip(positive, slopes, strict=False):
                law = law.times(column(index), slope)
        line = (ONE, *(column(index) for index in chosen))
        odd = ONE
        for index in chosen:
            odd = odd.times(column(index)) if signed[index] else odd
        self.adopt([(ONE,), line])
        wide = Freedom(columns=tuple(positive))
        starts = [(law,), (law, ONE), (ONE.sized(1.0),), (law.times(odd),)]
        for evidence in {min(30, self.rows), self.rows}:
            self.fit([Encoded(model, self.language, wide) for model in starts], evidence)

    def adopt(self, models: Iterable[Sum]) -> None:
        """Fit formulas from elsewhere as they stand, and keep those that compete."""
        self.fit([Encoded(model, self.language, Freedom()) for model in models], self.rows)

    def expand(self, entry: Entry) -> None:
        """Make children of one formula, fit them, and keep the good ones."""
        rng, ground, began = self.rng, self.ground, self.memory.effort
        evidence = self._evidence(entry)
        rows = min(self.rows, max(FEW_ROWS, int(evidence)))
        freedom = self._freedom(entry.model)
        parent = Parent(entry.model, self.language, freedom, self.work, rows)
        self.memory.effort += 8 * PYTHON_EFFORT
        handicap = parent.loss_on(min(rows, FEW_ROWS)) / (entry.loss + FLOOR)

        children: list[Sum] = []
        if entry.loss > FLOOR and entry.price < MAX_PRICE:
            if rng.random() < 0.2 and "sin" in self.language.offered:
                children, spent = waved(parent, ground.atoms, ground.phases, self.screen, rng)
            else:
                children, spent = grown(
                    parent, ground.atoms, self.screen, self.language, evidence, AIMED_CHILDREN, rng
                )
            self.memory.effort += spent
        donor = rng.choice(list(self.archive.entries.values())).model
        wanted = len(children) + EDITED_CHILDREN
        for edit in rng.choices(list(EDITS), list(EDITS.values()), k=3 * EDITED_CHILDREN):
            child = edit(Bench(parent, rng.choice(parent.sites), donor, self.language, rng))
            children += [child] if child else []
            if len(children) == wanted:
                break

        candidates, bars = [], []
        for child in children:
            price, _, skeleton, _ = self.language.survey(child)
            chosen = freedom if rng.random() < 0.6 else self._freedom(child)
            attempt = hash((skeleton, chosen, rows > FEW_ROWS, rng.randrange(2)))
            if attempt not in self.memory.tried:
                self.memory.tried.add(attempt)
                candidates.append(Encoded(child, self.language, chosen))
                bar = self.archive.bar(min(price - 8, entry.price + 6))
                bars.append(1.15 * bar * max(handicap, 0.2) + 100 * FLOOR)
        if len(self.memory.tried) > 200_000:
            self.memory.tried.clear()
        self.fit(candidates, evidence, bars)
        entry.effort += self.memory.effort - began

    def _evidence(self, entry: Entry) -> float:
        """How many rows' worth of fit to weigh against price.

        While errors are systematic, many rows say little more than a few, and would make every
        digit of a wrong formula look significant.
        """
        if entry.loss < 2 * self.archive.best.loss and self.rng.random() < (
            0.7 if self.memory.noisy else 0.1
        ):
            return self.rows
        return min(self.rows, 20 * 10 ** self.rng.random())

    def _freedom(self, model: Sum) -> Freedom:
        rng, positive = self.rng, self.language.positive
        columns: list[int] = []
        if rng.random() < 0.6:
            columns = (
                list(range(len(positive))) if len(positive) <= WIDE_COLUMNS else columns_of(model)
            )
            columns = [index for index in columns if positive[index]]
            columns = sorted(rng.sample(columns, min(len(columns), WIDE_COLUMNS)))
        return Freedom(rng.random() < 0.55, rng.random() < 0.6, tuple(columns))

    def fit(
        self, candidates: Sequence[Encoded], evidence: float, bars: Sequence[float] = ()
    ) -> None:
        """Fit and round exponents; then, for those that may compete, round coefficients too."""
        archive, hopeful = self.archive, []
        candidates = candidates[
            : int(min(len(candidates), self.last_evaluation - self.memory.evaluations))
        ]
        if not candidates:
            return
        self.memory.evaluations += len(candidates)
        plan = Plan(min(self.rows, FEW_ROWS), 25, float(evidence), False)
        for entry in self._fitted(candidates, plan, bars):
            if entry.loss < archive.bar(entry.price * 0.85) + FLOOR and archive.is_new(entry):
                archive.add(entry)
                if entry.loss < archive.bar(entry.price * 0.85, 4) + FLOOR:
                    hopeful += dict.fromkeys((entry.model, tied(entry.model)))
        if hopeful:
            plan = Plan(self.rows, 12, float(self.rows), True)
            encoded = [
                Encoded(model, self.language, Freedom(coefficients=True)) for model in hopeful
            ]
            for entry in self._fitted(encoded, plan, ()):
                archive.add(entry)
        if archive.entries:
            archive.rank()

    def _fitted(
        self, candidates: Sequence[Encoded], plan: Plan, bars: Sequence[float]
    ) -> list[Entry]:
        limits = [(bars[k] if bars else math.inf) for k, c in enumerate(candidates) if c.tape.fits]
        candidates = [candidate for candidate in candidates if candidate.tape.fits]
        batch = Batch.of([candidate.tape for candidate in candidates])
        losses, spent = fit_batch(batch, self.work, plan, self.language.snapping, np.array(limits))
        self.memory.effort += spent + PYTHON_EFFORT * len(candidates)
        entries, ends = [], batch.constant_ends.tolist()
        for k, loss in enumerate(losses.tolist()):
            if loss < math.inf:
                self.memory.effort += 2 * PYTHON_EFFORT
                fitted = candidates[k].decode(batch.constants[ends[k] : ends[k + 1]].tolist())
                if model := tidy(fitted, self.language):
                    survey = self.language.survey(model)
                    if survey.constants <= max(1, min(self.rows - 2, 0.6 * self.rows)):
                        entries.append(self.archive.entry(model, survey, loss))
        return entries
