"""What happens at home: voyages set out and report, and the loss is chosen.

A home island keeps the formulas that may be picked. The others are short voyages: each sees the
target in its own way, starts afresh or from the home front, and sends its finds home.
"""

from __future__ import annotations

import math
from collections import Counter
from random import Random

import numpy as np

from lawfit.fitting import Loss
from lawfit.formula import Expr, number
from lawfit.search.auto.archive import ROUGH, Archive, Entry
from lawfit.search.auto.lenses import PLAIN
from lawfit.search.auto.memory import SECOND, Memory
from lawfit.search.auto.model import TEMPLATE, Call, Sum, columns_of, raised
from lawfit.search.auto.patience import Patience
from lawfit.search.auto.stepwise import fallback_lines
from lawfit.search.auto.tidying import tidy
from lawfit.search.auto.units import Groups
from lawfit.search.auto.views import View, ground_of
from lawfit.search.auto.voyages import Log, Voyage
from lawfit.search.auto.writing import read, write
from lawfit.search.method import Candidate, Problem, Round
from lawfit.search.residuals import constant_length, decades, has_structure, spread, standardised
from lawfit.search.templates import match

MANY_DECADES = 4  # Squared error would see only the largest rows of such a target.
HEAD_START = 0.1 * SECOND  # Home alone finds most simple laws sooner.
GROUPED_VOYAGE = SECOND
# Most laws are found in home's first few turns alone, so they start short.
SHORTEST_ALONE, LONGEST_ALONE = 0.002 * SECOND, 0.05 * SECOND
MOST_DEBT = 0.4 * SECOND  # Home overruns its turns, and pays back this much at most.
STRETCH, MOST_STRETCH = 0.015, 0.08  # of a voyage's turn: a share of the search so far; seconds


class Fleet:
    def __init__(self, problem: Problem, first_turn: float) -> None:
        self.problem, self.rng = problem, Random(problem.seed)
        self.language = ground_of(problem).language
        loss = problem.loss or ("relative" if decades(problem.y) > MANY_DECADES else "squared")
        guide = number(np.median(problem.y)) if loss == "robust" else None
        self.home = self._voyage(
            View(loss, guide), [*filter(None, map(self._read, problem.starts))]
        )
        self.scatter = math.inf  # of the residuals when the robust weights were set
        self.in_port: list[Voyage] = []  # back between two turns
        self.grouped = False  # whether the long voyage among dimensionless groups is under way
        self.lines: list[Candidate] | None = None  # found once for each loss
        self.written: dict[Sum, Candidate] = {}
        self.examined: Sum | None = None  # the best formula when residuals were last looked at
        self.tries: Counter[object] = Counter()  # of each lens and style
        self.noisy = False
        self.owed = 0.0  # to home; it is negative after a turn that overran
        self.patience, self.first_turn = Patience(problem.absolute), first_turn

    def _voyage(self, view: View, inbox: list[Sum], length: float = math.inf) -> Voyage:
        memory = Memory(Archive(view.rows(self.problem)), Random(self.rng.getrandbits(64)))
        return Voyage(view, memory, length, inbox)

    @property
    def may_sail(self) -> bool:
        started = self.patience.effort >= HEAD_START or self.problem.knowledge.dimensions
        return bool(started and self.home.archive.entries) and not self.home.memory.is_exact

    @property
    def turn(self) -> float:
        """A voyage's, in seconds. The queue must outlast a turn at home, and those grow long."""
        return self.first_turn + min(STRETCH * self.patience.effort / SECOND, MOST_STRETCH)

    def next_voyage(self, evaluations: int) -> Voyage:
        voyage = self.in_port.pop(0) if self.in_port else self._launch()
        voyage.effort, voyage.evaluations = self.turn * SECOND, evaluations
        voyage.memory.noisy = self.noisy
        return voyage

    def _launch(self) -> Voyage:
        rng, archive = self.rng, self.home.archive
        guide = self._candidate(archive.best).formula
        loss = self.home.view.loss
        length = (self.first_turn * SECOND + 0.012 * self.patience.effort) * rng.choice((0.6, 1, 2))
        dimensions = self.problem.knowledge.dimensions
        if dimensions and not self.grouped:
            # One long voyage at a time is to the groups what home is to the columns.
            groups, self.grouped = Groups.at_random(dimensions, self.problem.columns, rng), True
            return self._voyage(View(loss, guide, groups=groups), [], GROUPED_VOYAGE)
        if archive.seems_lawless and rng.random() < 0.75:
            # Build on the good approximations.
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
            return tidy((raised(Call(TEMPLATE, args)),), self.language)
        return tidy(read(start.formula, names), self.language)

    @np.errstate(all="ignore")
    def turn_at_home(self, log: Log | None, evaluations: float, share: float) -> Round:
        """Take in a voyage's news, then search for a share of the effort that it spent."""
        home, spent, began = self.home, log.evaluations if log else 0, self.home.memory.effort
        if log:
            self._land(log)
            self.owed = max(self.owed, -MOST_DEBT) + share * log.effort
        else:
            self.owed = min(SHORTEST_ALONE + self.patience.effort / 4, LONGEST_ALONE)
        home.effort, home.evaluations = self.owed, evaluations - spent
        home.memory.noisy = self.noisy
        spent += home.take_turn(self.problem)
        self.owed -= home.memory.effort - began
        self.patience.spend(home.memory.effort - began + (log.effort if log else 0), spent)
        return self._report(spent)

    def _land(self, log: Log) -> None:
        self.home.inbox += log.news
        if log.voyage:
            self.in_port.append(log.voyage)
        elif log.length == GROUPED_VOYAGE:
            self.grouped = False

    def _report(self, evaluations: int) -> Round:
        archive, loss = self.home.archive, self.home.view.loss
        if not archive.entries:  # No start obeys the template and the constraints: sow again.
            return Round([], evaluations, loss)
        best = archive.best
        entries = [
            best,
            *(entry for entry in archive.front(3) if entry is not best and columns_of(entry.model)),
        ]
        candidates = [self._candidate(entry) for entry in entries]
        self.written = {e.model: c for e, c in zip(entries, candidates, strict=True)}
        if best.loss > ROUGH and self.may_sail:
            self.lines = self._fallback_lines() if self.lines is None else self.lines
            forms = [candidate.form for candidate in candidates]
            candidates += [line for line in self.lines if line.form not in forms]
        stop = self.patience.reason_to_stop(self.home.memory)
        if not stop and best.model != self.examined and not self.home.memory.is_exact:
            self._examine(best)
        return Round(candidates, evaluations, loss, stop, trim=True)

    def _fallback_lines(self) -> list[Candidate]:
        """The pick trusts long formulas less than the archive does, and may prefer a line."""
        island, language, knowledge = self.home.island, self.language, self.problem.knowledge
        if island is None or knowledge.dimensions:
            return []
        lines = fallback_lines(island.columns, island.work, language)
        models = [model for line in lines if (model := tidy(line, language)) and columns_of(model)]
        written = (write(m, language.survey(m).price, language, self.problem) for m in models)
        return [candidate for candidate in written if knowledge.admits(candidate.formula)]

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
        wanted = View(problem.loss or self._likelier_loss(formula), formula)
        errors = standardised(wanted.loss, problem.y, predicted, problem.weights)
        scatter = float(np.median(np.abs(errors)))
        if wanted.loss != view.loss or (view.loss == "robust" and scatter < 0.85 * self.scatter):
            inbox = self.home.inbox + [entry.model for entry in self.home.archive.front(4)]
            self.home, self.scatter, self.lines = self._voyage(wanted, inbox), scatter, None
            self.patience.record = math.inf
        if problem.absolute and view.loss == "squared":
            self.noisy = float(np.mean(errors**2)) < 1 + 4 * math.sqrt(2 / len(errors))
        else:
            used = np.isin(np.arange(len(problem.names)), columns_of(best.model))
            self.noisy = not has_structure(errors, problem.columns[used], problem.columns[~used])

    def _likelier_loss(self, guide: Expr) -> Loss:
        """Squared or relative error: whichever gives the home front the shorter description."""
        problem, home, rows = self.problem, self.home, len(self.problem.y)
        span, best = decades(problem.y), home.archive.best
        if span > MANY_DECADES and best.loss > 0.03:
            return "relative"
        if span < (0.5 if self.noisy and best.loss < 0.03 else 1.5) and home.view.loss == "squared":
            return "squared"
        other = View("squared" if home.view.loss == "relative" else "relative", guide)
        trial = other.island(problem, Memory(Archive(rows), self.rng), home=False)
        trial.adopt(e.model for e in sorted(home.archive.front(), key=lambda e: e.length)[:6])
        lengths = {}
        for view, archive in ((home.view, home.archive), (other, trial.archive)):
            y, weights = view.target(problem)
            # Weights of 1/y describe relative error only while the fit is close.
            if archive.entries and (
                view.loss == "squared" or archive.best.loss * spread(y, weights) ** 2 < 0.1
            ):
                lengths[view.loss] = archive.best.length + constant_length(y, weights)
        # Users judge by squares, so relative error must win clearly, and more so without a law.
        margin = 1 + rows * (0.08 if self.noisy else 0.3) / (1 if other.loss == "relative" else 2)
        gain = lengths.get("squared", math.inf) - lengths.get("relative", math.inf)
        return "relative" if gain > margin else "squared"
