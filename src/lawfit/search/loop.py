"""The one loop that every method runs in: budget, progress, history and checkpoints."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lawfit.search.found import Progress, Step
from lawfit.search.method import Budget, Candidate, Method, Problem, Round, Stop
from lawfit.search.pools import Pool

Listener = Callable[[Progress], bool | None]
CHECKPOINT_SECONDS = 3.0
_SECONDS_A_NODE = 1.5e-8
_PASSES = {"squared": 1, "relative": 2.5, "robust": 4}
_LOADING_SECONDS = 2.5  # Kernels that take longer than this are being compiled, not loaded.


def prepare(method: Method, listener: Listener | None) -> None:
    """Compile the method's kernels, and say so if that takes a while."""
    notice = threading.Timer(_LOADING_SECONDS, listener or id, [Progress(compiling=True)])
    if listener:
        notice.start()
    try:
        method.compile()
    finally:
        notice.cancel()


@dataclass
class Run:
    problem: Problem
    budget: Budget
    rows: int  # of the whole table
    listener: Listener | None
    save: Callable[[list[Candidate], int], None]
    last: Round = field(default_factory=lambda: Round([], 0))
    history: list[Step] = field(default_factory=list)
    _steps: dict[Candidate, Step] = field(default_factory=dict)

    def until_stopped(self, method: Method, pool: Pool) -> Stop:
        budget, saved, before = self.budget, -CHECKPOINT_SECONDS, self.budget.elapsed
        try:
            for report in method.search(self.problem, budget, pool):
                self._record(report)
                interrupted = self.listener is not None and self.listener(self._progress())
                if budget.elapsed > saved + CHECKPOINT_SECONDS:
                    self.save(report.candidates, budget.evaluations)
                    saved = budget.elapsed
                took, before = budget.elapsed - before, budget.elapsed
                if report.stop or interrupted:
                    return report.stop or "interrupted"
                if budget.evaluations_left <= 0:
                    return "evaluations"
                if budget.seconds_left < took + self._final_fit_seconds():
                    return "time"
        except KeyboardInterrupt:
            return "interrupted"
        return "finished"

    def _final_fit_seconds(self) -> float:
        """A generous guess at how long the favourite will take to fit on all rows."""
        nodes = max((candidate.form.nodes for candidate in self.last.candidates[:1]), default=0)
        return _SECONDS_A_NODE * nodes * self.rows * _PASSES[self.last.loss]

    def settled(self, stopped: Stop) -> bool:
        """Whether the error had long stopped falling."""
        earlier = [step for step in self.history if 2 * step.evaluations < self.budget.evaluations]
        stalled = bool(earlier) and self.history[-1].mse > 0.9 * earlier[-1].mse
        return stalled or stopped in ("exact", "noise", "finished")

    def _record(self, report: Round) -> None:
        self.last = report
        self.budget.evaluations += report.evaluations
        if report.candidates:
            step = self._step(report.candidates[0])
            if not self.history or step.formula != self.history[-1].formula:
                now = self.budget
                self.history.append(step._replace(seconds=now.elapsed, evaluations=now.evaluations))
        self._steps = {each: self._steps[each] for each in report.candidates if each in self._steps}

    def _step(self, candidate: Candidate) -> Step:
        if candidate not in self._steps:
            with np.errstate(all="ignore"):
                mse = np.mean((self.problem.y - self.problem.predict(candidate.formula)) ** 2)
            now = self.budget
            self._steps[candidate] = Step(
                candidate.formula, float(mse), now.elapsed, now.evaluations
            )
        return self._steps[candidate]

    def _progress(self) -> Progress:
        front: list[Step] = []
        for candidate in sorted(self.last.candidates, key=lambda c: (c.size, self._step(c).mse)):
            if not front or self._step(candidate).mse < front[-1].mse:
                front.append(self._step(candidate))
        best = self.history[-1] if self.history else None
        return Progress(self.budget.elapsed, self.budget.evaluations, front, best)
