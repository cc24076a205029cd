"""One archive, improved a parent at a time. Islands run apart, on threads or on workers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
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
from lawfit.search.auto.atoms import Atoms, Menu, Phases
from lawfit.search.auto.edits import EDITS, Bench, pruned
from lawfit.search.auto.encoding import Encoded, Freedom
from lawfit.search.auto.language import Language, Style
from lawfit.search.auto.model import ONE, Sum, column, columns_of
from lawfit.search.auto.shapes import recast
from lawfit.search.auto.sites import Parent
from lawfit.search.auto.tidying import tidy, tied
from lawfit.search.residuals import spread

FEW_ROWS = 96
AIMED_CHILDREN, EDITED_CHILDREN = 9, 6
WIDE_COLUMNS = 9  # offered to a term at once
# Effort is counted, not timed, so that a seed repeats. A unit takes about a nanosecond.
PYTHON_EFFORT = 60_000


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
    def __init__(
        self, ground: Ground, y: Reals, weights: Reals, memory: Memory, style: Style
    ) -> None:
        self.ground, self.language, self.rows = ground, ground.language.in_style(style), len(y)
        self.menu = Menu.of(ground.atoms, self.language)
        self.memory, self.archive, self.rng = memory, memory.archive, memory.rng
        self.work = Workspace.of(ground.columns, y, weights / spread(y, weights))
        self.screen = Screen.of(self.rows)
        self.last_evaluation = math.inf
        self.most_constants = max(1, min(self.rows - 2, 0.6 * self.rows))

    def run(self, inbox: Sequence[Sum], effort: float, evaluations: float) -> None:
        """Take in formulas from elsewhere, then expand parents until an allowance is spent."""
        memory, archive = self.memory, self.archive
        last_effort, self.last_evaluation = memory.effort + effort, memory.evaluations + evaluations
        record = self._score()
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
            dive = self.language.style.flat and self.rng.random() < 0.5
            self.expand(archive.best if dive else archive.parent(self.rng, self.reach))
        if self._score() < record - 1:
            memory.improved_at = memory.effort

    def _score(self) -> float:
        scores = [
            e.length if self.memory.noisy else e.promise for e in self.archive.entries.values()
        ]
        return min(scores, default=math.inf)

    @property
    def reach(self) -> float:
        """The price up to which formulas get a full share of effort."""
        return (60 if self.language.style.flat else 32) + 6 * math.log2(1 + self.memory.effort / 1e8)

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
        waved(parent, self.menu, ground.phases, self.screen, self.rng)
        grown(parent, self.menu, self.screen, self.language, self.rows, 1, self.rng)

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
                law = law.times(
                    column(index), float(round(slope)) if self.language.style.whole else slope
                )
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

        children, spent = self._proposals(parent, entry, evidence)
        self.memory.effort += spent
        donor = rng.choice(list(self.archive.entries.values())).model
        doubts = [site.doubt for site in parent.sites]
        wanted = len(children) + (2 if self.language.style.flat else EDITED_CHILDREN)
        for edit in rng.choices(list(EDITS), list(EDITS.values()), k=3 * EDITED_CHILDREN):
            child = edit(
                Bench(
                    parent,
                    rng.choices(parent.sites, doubts)[0],
                    donor,
                    self.language,
                    self.menu,
                    rng,
                )
            )
            children += [child] if child and self.language.allows(child) else []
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
                bar = 1.1 * self.archive.bar(min(price - 10, entry.price + 6))
                if price > entry.price + 12:
                    bar = min(bar, entry.loss)
                bars.append(bar * max(handicap, 0.2) + 100 * FLOOR)
        if len(self.memory.tried) > 200_000:
            self.memory.tried.clear()
        self.fit(candidates, evidence, bars)
        self.archive.charge(entry, self.memory.effort - began)

    def _proposals(self, parent: Parent, entry: Entry, evidence: float) -> tuple[list[Sum], int]:
        language, rng, offered = self.language, self.rng, self.language.offered
        if entry.price > 30 and not entry.beaten and rng.random() < (0.1 if entry.effort else 0.3):
            children = pruned(parent)
            return rng.sample(children, min(len(children), 16)), 0
        if entry.loss < FLOOR or (not language.style.flat and rng.random() < 0.2):
            return recast(parent, language, rng), 0
        if "sin" in offered and rng.random() < 0.1 + 0.5 / len(offered) ** 1.5:
            return waved(parent, self.menu, self.ground.phases, self.screen, rng)
        return grown(parent, self.menu, self.screen, language, evidence, AIMED_CHILDREN, rng)

    def _evidence(self, entry: Entry) -> float:
        """How many rows' worth of fit to weigh against price.

        While errors are systematic, many rows say little more than a few, and would make every
        digit of a wrong formula look significant.
        """
        near_best = entry.loss < 2 * self.archive.best.loss
        if near_best and self.rng.random() < (0.7 if self.memory.noisy else 0.05):
            return self.rows
        return min(self.rows, 8 * 15 ** self.rng.random())

    def _freedom(self, model: Sum) -> Freedom:
        rng, positive = self.rng, self.language.positive
        columns: list[int] = []
        if self.language.style.whole:
            return Freedom(False, rng.random() < 0.5)
        if rng.random() < 0.5:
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
        ends = batch.constant_ends.tolist()
        for k, loss in enumerate(losses.tolist()):
            if not loss < math.inf:
                continue
            constants = batch.constants[ends[k] : ends[k + 1]].tolist()
            if (
                bars
                and loss > FLOOR
                and not self._is_news(candidates[k].hoped_price(constants), loss)
            ):
                continue
            self.memory.effort += 3 * PYTHON_EFFORT
            if model := tidy(candidates[k].decode(constants), self.language):
                survey = self.language.survey(model)
                affordable = not bars or survey.price < 2 * self.reach or loss < FLOOR
                if affordable and survey.constants <= self.most_constants:
                    yield self.archive.entry(model, survey, loss)

    def _is_news(self, price: float, loss: float) -> bool:
        """Whether a fit may compete, and is not one that some earlier candidate fell into."""
        outcome = hash((round(price), round(math.log(loss) * 3000)))
        if price > 1.7 * self.reach or outcome in self.memory.tried:
            return False
        self.memory.tried.add(outcome)
        return loss < self.archive.bar(price)
