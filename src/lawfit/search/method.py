"""What a search method is given, and what it gives back."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, Protocol

import numpy as np

from lawfit.fitting import Loss
from lawfit.formula import Expr, Floats, evaluate, name, walk
from lawfit.kernels import EXACT
from lawfit.search.knowledge import Knowledge

if TYPE_CHECKING:
    from lawfit.search.pools import Pool

Stop = Literal["exact", "noise", "time", "evaluations", "interrupted", "finished"]


@dataclass(frozen=True, eq=False)
class Candidate:
    """A form with rough constants. Its price is the nats that describing it takes."""

    form: Expr
    constants: dict[str, float]
    price: float
    units: dict[str, str] = field(default_factory=dict)  # of the constants that carry one

    @classmethod
    def of(cls, formula: Expr, columns: Collection[str], price: float) -> Candidate:
        """From a formula with its numbers in: all but exponents, 1 and -1 become constants."""
        labels, constants = constant_names(columns), {}
        stack: list[Expr] = []

        def freed(node: Expr) -> Expr:
            if node.value is None or (abs(node.value) == 1 and node is not formula):
                return node
            constants[label := next(labels)] = node.value
            return name(label)

        for node in walk(formula):
            args = stack[len(stack) - len(node.args) :]
            del stack[len(stack) - len(node.args) :]
            if any(arg.value is None for arg in args):  # A fraction or sqrt(2) stays exact.
                args = [arg if node.op == "pow" and k else freed(arg) for k, arg in enumerate(args)]
            stack.append(Expr(node.op, tuple(args), node.leaf))
        return cls(freed(stack[0]) if stack[0].args == () else stack[0], constants, price)

    @cached_property
    def formula(self) -> Expr:
        return self.form.substitute(self.constants)

    @cached_property
    def size(self) -> int:
        return self.formula.size


def constant_names(columns: Collection[str]) -> Iterator[str]:
    return (label for k in count() if (label := f"c{k}") not in columns)


def description_length(price: float, unexplained: float, rows: int, constants: int) -> float:
    """Nats for a formula and the data given it, when it leaves this share of the variance.

    Each fitted constant must be stated as precisely as the fit, which undoes one row's saving.
    Prices assume the digits that a thousand rows call for; fewer rows call for fewer. On a handful
    of rows, one form among so many fits by luck, and structure counts for more.
    """
    price += (price - 5 * constants) * min(5 / rows, 1.0) ** 2
    price -= constants * max(math.log(1000 / rows) / 2, 0.0) * 0.8
    return price + max(rows - constants, 0) / 2 * math.log(unexplained + EXACT)


@dataclass(frozen=True, eq=False)
class Problem:
    """The rows that a method may see, in random order, with what the user knows."""

    names: tuple[str, ...]
    columns: Floats  # one row a column
    y: Floats
    weights: Floats  # 1/sigma, or ones
    seed: int = 0
    absolute: bool = False  # whether the sigmas are true errors, not just in proportion
    loss: Loss | None = None  # None leaves the choice to the method
    knowledge: Knowledge = field(default_factory=Knowledge)
    starts: tuple[Candidate, ...] = ()  # guesses, and the front of a search being resumed

    def predict(self, formula: Expr) -> Floats:
        values = evaluate(formula, dict(zip(self.names, self.columns, strict=True)))
        return np.broadcast_to(values, len(self.y))


class Budget:
    """The time and the evaluations that a search has left."""

    def __init__(self, seconds: float, evaluations: float) -> None:
        self.began, self.seconds = time.perf_counter(), seconds
        self.limit, self.evaluations = evaluations, 0

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.began

    @property
    def seconds_left(self) -> float:
        return self.seconds - self.elapsed

    @property
    def evaluations_left(self) -> float:
        return self.limit - self.evaluations


class Round(NamedTuple):
    """A method's report, due about every 100 ms."""

    candidates: list[Candidate]  # all that are worth showing so far, its favourite first
    evaluations: int  # since the last report
    loss: Loss = "squared"
    stop: Stop | None = None  # why this is the last report, if the method knows that it is
    trim: bool = False  # whether the pick may give up a little accuracy to be readable


class Method(Protocol):
    honours: ClassVar[frozenset[str]]  # the steering options of `find` that it takes
    most_rows: ClassVar[int]  # it searches a sample of a longer table
    # Jobs that hold Python's lock go to processes, which call this first. None means threads.
    prepare_process: ClassVar[Callable[[], None] | None]

    def search(self, problem: Problem, budget: Budget, pool: Pool) -> Iterator[Round]:
        """Search until done; the caller stops asking when the budget runs out."""

    def compile(self) -> None:
        """Load or compile the kernels, off the clock."""
