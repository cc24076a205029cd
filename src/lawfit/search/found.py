"""The result of a search, and its progress on the way."""

from __future__ import annotations

import json
import os
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any, Literal, NamedTuple

from lawfit.files import write_atomically
from lawfit.fitting import Fit, Loss
from lawfit.fitting.report import printable
from lawfit.formula import Expr, decimal
from lawfit.search import checkpoints
from lawfit.search.method import Candidate, Stop
from lawfit.search.sampling import FEWEST_TO_HOLD_OUT

Verdict = Literal["exact", "noise", "approximation"]

_VERDICTS = {
    "exact": "The formula is exact: it matches every row to rounding.",
    "noise": "The formula leaves only noise: no pattern was found in its residuals.",
    "approximation": "The formula is an approximation: it may not be the law behind the data.",
}
_STOPS = {
    "exact": "when it fitted exactly",
    "noise": "when nothing better had turned up for a while",
    "time": "at its time limit",
    "evaluations": "at its limit on evaluations",
    "interrupted": "when it was interrupted",
    "finished": "when the method had run its course",
}
_LOSSES = {
    "squared": "squared error",
    "relative": "relative error",
    "robust": "squared error with outliers set aside",
}


class Step(NamedTuple):
    """A formula as the search had it, with its error on the rows being searched."""

    formula: Expr
    mse: float
    seconds: float
    evaluations: int


@dataclass(frozen=True)
class Progress:
    seconds: float = 0.0
    evaluations: int = 0
    front: list[Step] = field(default_factory=list)
    best: Step | None = None
    compiling: bool = False  # the first search on a machine compiles the kernels


@dataclass(frozen=True, eq=False)
class Found:
    """`best` is the pick. `front` and `rivals` are fitted on all rows when first asked for."""

    best: Fit
    verdict: Verdict
    stopped: Stop
    loss: Loss
    seconds: float
    evaluations: int
    history: list[Step]
    notes: tuple[str, ...]
    candidates: list[Candidate]  # what a resumed search starts from
    _others: Callable[[], tuple[list[Fit], list[Fit]]]

    @cached_property
    def _fitted(self) -> tuple[list[Fit], list[Fit]]:
        return self._others()

    @property
    def front(self) -> list[Fit]:
        """The best formula of each size that beats all smaller ones, smallest first."""
        return self._fitted[0]

    @property
    def rivals(self) -> list[Fit]:
        """Other forms that the data cannot rule out, likeliest first."""
        return self._fitted[1]

    @property
    def summary(self) -> str:
        return (
            f"{_VERDICTS[self.verdict]} The search minimised {_LOSSES[self.loss]}, and stopped "
            f"{_STOPS[self.stopped]}, after {self.seconds:.2g} s and "
            f"{self.evaluations:,} evaluations."
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values: the file that `save` writes and `resume=` reads."""
        return checkpoints.document(self.best.target, self.candidates, self.evaluations) | {
            "best": self.best.to_dict(),
            "front": [fit.to_dict() for fit in self.front],
            "rivals": [fit.to_dict() for fit in self.rivals],
            "importance": self.best.importance(),
            "verdict": self.verdict,
            "stopped": self.stopped,
            "loss": self.loss,
            "seconds": self.seconds,
            "notes": list(self.notes),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, json.dumps(self.to_dict(), indent=1))

    def plot(self) -> Any:
        """A Matplotlib figure of error against size."""
        return import_module("lawfit.plots").plot_front(self.front, self.best)

    def plot_history(self) -> Any:
        """A Matplotlib figure of the best error as the search went on."""
        return import_module("lawfit.plots").plot_history(self.history)

    def __repr__(self) -> str:
        return f"{self._table()}\n\n{self.best}\n\n{self._remarks()}"

    def _repr_markdown_(self) -> str:
        plain = textwrap.indent(f"{self._table()}\n\n{self._remarks()}", "    ")
        return f"{self.best._repr_markdown_()}\n\n<!-- -->\n\n{plain}"

    def _table(self) -> str:
        checked = "held out" if self.best.rows >= FEWEST_TO_HOLD_OUT else "left out"
        lines = [f"  size        MSE {checked:>10}  formula"]
        for fit in self.front:
            held = "" if fit.validation_mse is None else decimal(fit.validation_mse, 4)
            lines.append(
                f"{'*' if fit is self.best else ' '} {fit.formula.size:4} "
                f"{decimal(fit.mse, 4):>10} {held:>10}  {fit.formula.text(4)}"
            )
        return printable(lines)

    def _remarks(self) -> str:
        lines = self.summary.replace(". ", ".\n").splitlines()
        if len(shares := self.best.importance()) > 1:
            listed = ", ".join(f"{name} {share:.0%}" for name, share in shares.items())
            lines.append(f"Share of each input in the variation: {listed}.")
        if self.rivals:
            lines.append("The data cannot rule out:")
            lines += [f"  {fit.target} = {fit.formula.text(4)}" for fit in self.rivals]
        return printable(lines)
