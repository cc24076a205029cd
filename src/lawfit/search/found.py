"""The result of a search, and its progress on the way."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any, Literal, NamedTuple

from lawfit.files import write_atomically
from lawfit.fitting import Fit, Loss
from lawfit.formula import Expr
from lawfit.search import checkpoints
from lawfit.search.method import Candidate, Stop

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
    """`best` is the pick. On a large table, `front` and `rivals` are fitted when first asked for."""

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
        lines = ["  size        MSE   held out  formula"]
        for fit in self.front:
            held = "" if fit.validation_mse is None else f"{fit.validation_mse:.4g}"
            mark = "*" if fit is self.best else " "
            lines.append(
                f"{mark} {fit.formula.size:4} {fit.mse:10.4g} {held:>10}  {fit.formula.text(4)}"
            )
        lines += ["", str(self.best), "", self.summary]
        if len(shares := self.best.importance()) > 1:
            listed = ", ".join(f"{name} {share:.0%}" for name, share in shares.items())
            lines.append(f"Share of each input in the variation: {listed}.")
        if self.rivals:
            lines += ["The data cannot rule out:", *(f"  {fit.equation()}" for fit in self.rivals)]
        return "\n".join(lines)

    def _repr_latex_(self) -> str:
        return self.best._repr_latex_()
