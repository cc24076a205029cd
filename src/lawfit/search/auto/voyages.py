"""The default search's main loop.

A home island keeps the formulas that may be picked. Others are short voyages: each sees the
target in its own way, starts afresh or from the home front, and sends its finds home.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from random import Random
from typing import ClassVar

import numpy as np

from lawfit.formula import number
from lawfit.search.auto.archive import Archive, Entry
from lawfit.search.auto.island import ROUGH, Island, Memory
from lawfit.search.auto.lenses import PLAIN
from lawfit.search.auto.model import TEMPLATE, Call, Sum, Term, all_terms, columns_of
from lawfit.search.auto.tidying import tidy
from lawfit.search.auto.views import View, ground_of
from lawfit.search.auto.writing import read, write
from lawfit.search.method import EXACT, Budget, Candidate, Problem, Round, Stop
from lawfit.search.pools import Pool
from lawfit.search.residuals import has_structure, standardised, suitable_loss
from lawfit.search.templates import match

ISLANDS = 4  # whatever the number of threads, so that a seed repeats
SECOND = 1e9  # of effort
SHORTEST_VOYAGE = 0.03 * SECOND


@dataclass
class Voyage:
    """An island between rounds. It holds no rows, so it is cheap to send to a worker."""

    view: View
    memory: Memory
    length: float = math.inf  # the effort without progress after which it ends
    inbox: list[Sum] = field(default_factory=list)
    sent: set[Sum] = field(default_factory=set)
    effort: float = 0.0  # allowed in the next round
    evaluations: float = math.inf
    island: Island | None = None

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"island": None}

    @property
    def archive(self) -> Archive:
        return self.memory.archive

    def news(self) -> list[Sum]:
        """The best formulas that it has not sent home yet."""
        leaders = sorted(self.archive.front(), key=lambda entry: entry.length)
        models = [entry.model for entry in leaders[: None if self.is_over else 3]]
        models = [model for model in models if model not in self.sent]
        self.sent.update(models)
        return [self.view.undo(model) for model in models]

    @property
    def is_over(self) -> bool:
        idle = self.memory.effort - self.memory.improved_at
        return not self.archive.entries or idle > self.length or self.archive.best.loss < EXACT


@np.errstate(all="ignore")
def sail(problem: Problem, voyage: Voyage) -> Voyage:
    """One island's share of a round."""
    if voyage.island is None:
        voyage.island = voyage.view.island(problem, voyage.memory, home=voyage.length == math.inf)
    voyage.island.run(voyage.inbox, voyage.effort, voyage.evaluations)
    voyage.inbox = []
    return voyage


class Auto:
    honours: ClassVar = frozenset({
        "loss", "operators", "max_size", "define", "units", "template", "guesses", "monotonic",
        "resume", "client",
    })  # fmt: skip
    most_rows: ClassVar = 2048

    def compile(self) -> None:
        _warm_up()

    def search(self, problem: Problem, budget: Budget, pool: Pool) -> Iterator[Round]:
        fleet = Fleet(problem)
        islands = (
            ISLANDS
            if budget.limit < math.inf and pool.round_seconds < 0.5
            else max(ISLANDS, pool.workers)
        )
        effort, longest = 0.002 * SECOND, pool.round_seconds * SECOND / ISLANDS
        while True:
            voyages = fleet.ready(islands, effort, budget.evaluations_left)
            before = sum(voyage.memory.evaluations for voyage in voyages)
            back = [new or old for new, old in zip(pool.map(sail, voyages), voyages, strict=True)]
            evaluations = sum(voyage.memory.evaluations for voyage in back) - before
            with np.errstate(all="ignore"):
                report = fleet.gather(back, evaluations)
            yield report
            effort = min(1.5 * effort, longest)


class Fleet:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.rng = problem, Random(problem.seed)
        self.language = ground_of(problem).language
        loss = problem.loss or suitable_loss(problem.y, 0 * problem.y, "squared", False)
        guide = number(np.median(problem.y)) if loss == "robust" else None
        self.home = self._voyage(
            View(loss, guide), [*filter(None, map(self._read, problem.starts))]
        )
        self.scatter = math.inf  # of the residuals when the robust weights were set
        self.away: list[Voyage] = []
        self.written: dict[Sum, Candidate] = {}
        self.examined: Sum | None = None  # the best formula when residuals were last looked at
        self.tries: Counter[object] = Counter()  # of each lens and style
        self.noisy = self.urgent = False
        self.effort = self.improved_at = 0.0
        self.record = math.inf

    def _voyage(self, view: View, inbox: list[Sum], length: float = math.inf) -> Voyage:
        memory = Memory(Archive(len(self.problem.y)), Random(self.rng.getrandbits(64)))
        return Voyage(view, memory, length, inbox)

    def ready(self, islands: int, effort: float, evaluations: float) -> list[Voyage]:
        """The voyages of the next round, with their allowances."""
        voyages = [self.home]
        if self.home.archive.entries and not self.urgent:
            self.away += [self._launch() for _ in range(islands - 1 - len(self.away))]
            voyages += self.away
        voyages = voyages[: int(min(len(voyages), evaluations))]
        for voyage in voyages:
            voyage.effort, voyage.evaluations = (
                effort,
                evaluations // len(voyages) if evaluations < math.inf else evaluations,
            )
            voyage.memory.noisy = self.noisy
        self.effort += effort * len(voyages)
        return voyages

    def _launch(self) -> Voyage:
        rng, archive = self.rng, self.home.archive
        guide = self._candidate(archive.best).formula
        loss, best = self.home.view.loss, archive.best
        length = (SHORTEST_VOYAGE + 0.012 * self.effort) * rng.choice((0.6, 1, 2))
        if best.loss > ROUGH and best.price > 50 and rng.random() < 0.75:
            # There seems to be no short law, so build on the good approximations.
            leaders = sorted(archive.front(3), key=lambda entry: entry.length)
            start = leaders[int(len(leaders) * rng.random() ** 4)]
            return self._voyage(View(loss, guide), [start.model], length)
        hints = [entry.model for entry in archive.likeliest(8, self.noisy)]
        with np.errstate(all="ignore"):
            view = View.at_random(self.problem, loss, guide, self.noisy, hints, self.tries, rng)
        inbox = []
        if view.lens == PLAIN and not view.groups and rng.random() < 0.4:
            styled = self.language.in_style(view.style)
            pool = [e.model for e in archive.likeliest(30, self.noisy) if styled.allows(e.model)]
            inbox = rng.sample(pool, min(len(pool), rng.choice((1, 3))))
        return self._voyage(view, inbox, length)

    def _read(self, start: Candidate) -> Sum | None:
        names, template = self.problem.names, self.problem.knowledge.template
        if template and (found := match(template.body, start.formula, template.parts)):
            args = tuple(read(found[part], names) for part in template.parts)
            return tidy((Term((), ((Call(TEMPLATE, args), 1.0),)),), self.language)
        return tidy(read(start.formula, names), self.language)

    def gather(self, voyages: list[Voyage], evaluations: int) -> Round:
        self.home, self.away[: len(voyages) - 1] = voyages[0], voyages[1:]
        self.urgent = False
        for voyage in voyages[1:]:
            if voyage.archive.entries:
                self.home.inbox += voyage.news()
                self.urgent |= voyage.archive.best.loss < EXACT
        self.away = [voyage for voyage in self.away if not voyage.is_over]

        archive, loss = self.home.archive, self.home.view.loss
        if not archive.entries:  # No start obeys the template and the constraints: sow again.
            return Round([], evaluations, loss)
        best = archive.best
        if best.length < self.record - 1:
            self.record, self.improved_at = best.length, self.effort
        entries = [best, *(entry for entry in archive.front(3) if entry is not best)]
        candidates = [self._candidate(entry) for entry in entries]
        self.written = {e.model: c for e, c in zip(entries, candidates, strict=True)}
        stop = self._reason_to_stop(best)
        if not stop and best.model != self.examined:
            self._examine(best)
        return Round(candidates, evaluations, loss, stop)

    def _candidate(self, entry: Entry) -> Candidate:
        known = self.written.get(entry.model)
        return known or write(entry.model, entry.price, self.language, self.problem)

    def _examine(self, best: Entry) -> None:
        """Choose the loss, and see whether only noise is left."""
        problem, view, self.examined = self.problem, self.home.view, best.model
        formula = self._candidate(best).formula
        predicted = problem.predict(formula)
        if not np.isfinite(predicted).all():
            return
        wanted = View(
            problem.loss or suitable_loss(problem.y, predicted, view.loss, self.noisy), formula
        )
        errors = standardised(wanted.loss, problem.y, predicted, problem.weights)
        scatter = float(np.median(np.abs(errors)))
        if wanted.loss != view.loss or (view.loss == "robust" and scatter < 0.85 * self.scatter):
            inbox = self.home.inbox + [entry.model for entry in self.home.archive.front(4)]
            self.home, self.record, self.scatter = self._voyage(wanted, inbox), math.inf, scatter
        if problem.absolute and view.loss == "squared":
            self.noisy = float(np.mean(errors**2)) < 1 + 4 * math.sqrt(2 / len(errors))
        else:
            used = np.isin(np.arange(len(problem.names)), columns_of(best.model))
            self.noisy = not has_structure(errors, problem.columns[used], problem.columns[~used])

    def _reason_to_stop(self, best: Entry) -> Stop | None:
        if best.loss < EXACT:
            return "exact"
        # The more there is to a formula, the more rivals it has that are yet to be tried.
        terms = sum(1 for _ in all_terms(best.model))
        patience = (
            SECOND
            * (0.3 + best.price * terms**0.5 / 45 + (not columns_of(best.model)))
            / (1 + self.problem.absolute)
        )
        if self.noisy and self.effort - self.improved_at > patience:
            return "noise"
        return None


@cache
def _warm_up() -> None:
    x = np.linspace(1, 2, 8)
    problem = Problem(("x",), x[None], np.sin(7 * x), np.ones(8))
    voyage = Voyage(View("squared"), Memory(Archive(8), Random(0)), effort=0.0)
    island = sail(problem, voyage).island
    assert island is not None
    island.exercise()
