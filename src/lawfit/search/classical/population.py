"""A population of trees in flat arrays: breeding it, scoring it, and reading formulas from it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lawfit.formula import OPERATORS, Expr, Floats, name, number, walk
from lawfit.kernels import genetics
from lawfit.kernels.fitting import Plan, fit_batch
from lawfit.kernels.genetics import NUMBER, Alphabet, Trees
from lawfit.kernels.interpreter import TILE
from lawfit.kernels.snapping import Prices
from lawfit.kernels.tape import (
    COEFFICIENT,
    FREE,
    KIND,
    MAX_CONSTANTS,
    MAX_STEPS,
    ONES,
    Batch,
    Tape,
    register_table,
)  # fmt: skip
from lawfit.kernels.workspace import Workspace
from lawfit.search.classical.settings import U, V, body_of
from lawfit.search.method import Problem

BLUR = 1e-13  # Sums of squares cannot tell smaller errors apart.
_FITTING = Plan(few=128, iterations=8, evidence=0.0, simple_coefficients=False)
_NO_ROUNDING = Prices(np.zeros((1, 2)), np.zeros((1, 2)))


def blank(count: int, room: int) -> Trees:
    shape = count, room
    return Trees(np.zeros(shape, np.int32), np.zeros(shape), np.zeros(count, np.int32))


def select(trees: Trees, index: Any) -> Trees:
    return Trees(*(part[index] for part in trees))


def together(*populations: Trees) -> Trees:
    return Trees(*map(np.concatenate, zip(*populations, strict=True)))


class Species:
    """The trees that some columns and functions can make, up to `room` nodes."""

    def __init__(self, names: Sequence[str], functions: Sequence[str], room: int) -> None:
        self.room, self.leaves = room, [number(0), *map(name, names)]
        # Every operator has a symbol, so that any guess can join the population.
        labels = list(dict.fromkeys([*functions, *OPERATORS]))
        self.bodies = [body_of(label) for label in labels]
        self.symbols = {label: len(self.leaves) + k for k, label in enumerate(labels)}
        tapes = [Tape(1) for _ in labels]
        for tape, body in zip(tapes, self.bodies, strict=True):
            tape.lower(body, {"u": 1, "v": 2})
        arities = [0] * len(self.leaves) + [len(body.names) for body in self.bodies]
        drawn = [self.symbols[label] for label in functions]
        self.alphabet = Alphabet(
            len(names), np.array(arities, np.int32), np.array(drawn, np.int32), Batch.of(tapes)
        )

    def ramped(self, count: int, heights: tuple[int, int], rng: np.random.Generator) -> Trees:
        """Half full and half grown, spread evenly over the heights."""
        trees, (low, high) = blank(count, self.room), heights
        ramp = (low + np.arange(count) // 2 % (high - low + 1)).astype(np.int32)
        draws, waiting = rng.random((count, self.room, 2)), np.zeros(self.room + 1, np.int32)
        genetics.sprout(trees, self.alphabet, ramp, draws, waiting)
        return trees

    def crossed(self, parents: Trees, rate: float, rng: np.random.Generator) -> Trees:
        children = blank(len(parents.lengths), self.room)
        draws = rng.random((len(parents.lengths), 4))
        genetics.cross(children, parents, self.alphabet, float(rate), draws)
        return children

    def mutate(self, trees: Trees, rate: float, rng: np.random.Generator) -> None:
        genetics.mutate(trees, self.alphabet, float(rate), rng.random((len(trees.lengths), 3)))

    def write(self, trees: Trees, t: int, formula: Expr) -> None:
        """Make tree t this formula, if there is room for it."""
        if formula.nodes > self.room:
            return
        trees.lengths[t] = formula.nodes
        for k, node in enumerate(walk(formula)):
            if node.value is not None:
                trees.symbols[t, k], trees.numbers[t, k] = NUMBER, node.value
            else:
                trees.symbols[t, k] = (
                    self.symbols[node.op] if node.args else self.leaves.index(node)
                )

    def read(self, trees: Trees, t: int) -> Expr:
        stack: list[Expr] = []
        for k, symbol in enumerate(trees.symbols[t, : trees.lengths[t]].tolist()):
            if symbol < len(self.leaves):
                stack.append(self.leaves[symbol] if symbol else number(trees.numbers[t, k]))
                continue
            body, arity = self.bodies[symbol - len(self.leaves)], self.alphabet.arities[symbol]
            args = stack[-arity:]
            if body.args == (U, V)[:arity]:
                stack[-arity:] = [Expr(body.op, tuple(args))]
            else:
                stack[-arity:] = [body.substitute({"u": args[0], "v": args[-1]})]
        return stack[0]


class Brood(NamedTuple):
    """Trees to score in one go."""

    trees: Trees
    alphabet: Alphabet
    weights: Floats  # under which the best constant has an error of 1
    scaled: bool
    fitted: bool

    def tapes(self, *, scaled: bool) -> Batch:
        count, longest = len(self.trees.lengths), int(np.diff(self.alphabet.bodies.step_ends).max())
        most = longest * int(self.trees.lengths.sum()) + 3 * count
        batch = Batch(
            np.empty((most, 3), np.int32), np.zeros(count + 1, np.int32), np.empty(most),
            np.empty((most, 4), np.int32), np.zeros(count + 1, np.int32),
        )  # fmt: skip
        stack = np.empty(self.trees.symbols.shape[1] + longest + 3, np.int32)
        genetics.assemble(self.trees, self.alphabet, scaled, stack, batch)
        return batch


@np.errstate(all="ignore")
def score(problem: Problem, brood: Brood) -> Floats:
    """Each tree's share of the variance left unexplained; infinite if it is undefined on a row."""
    if brood.fitted:
        _fit_numbers(problem, brood)
    batch, total = brood.tapes(scaled=False), np.hypot.reduce(brood.weights)
    shares = (brood.weights / total) ** 2
    y = problem.y - shares @ problem.y if brood.scaled else problem.y
    unit = total / np.sqrt(len(y))
    longest = int(np.diff(batch.step_ends).max())
    registers = register_table(1 + 2 * len(problem.names) + longest, TILE)
    registers[ONES] = 1
    sums, order = np.zeros((len(brood.trees.lengths), 4)), np.arange(longest, dtype=np.int32)
    genetics.accumulate(batch, problem.columns, y, shares, brood.scaled, registers, order, sums)
    origin, mean, squares, products = sums.T
    errors = squares * unit**2
    if brood.scaled:
        variance = squares - mean**2
        # Scaling must not blow rounding error up into a signal.
        varies = (variance > (1e-10 * origin) ** 2) & (variance > 1e-290)
        errors = 1 - np.where(varies, products * unit / np.sqrt(variance), 0) ** 2
    return np.where((squares < np.inf) & (errors < np.inf), np.maximum(errors, BLUR), np.inf)


def _fit_numbers(problem: Problem, brood: Brood) -> None:
    """Improve the numbers of the trees in place, so that children inherit them."""
    trees, batch = brood.trees, brood.tapes(scaled=brood.scaled)
    numbers = trees.symbols == NUMBER
    numbers &= np.arange(numbers.shape[1]) < trees.lengths[:, None]
    fits = (np.diff(batch.step_ends) <= MAX_STEPS) & (np.diff(batch.constant_ends) <= MAX_CONSTANTS)
    chosen = fits & numbers.any(axis=1)
    batch = brood._replace(trees=select(trees, chosen)).tapes(scaled=brood.scaled)
    work = Workspace.of(problem.columns, problem.y, brood.weights)
    fit_batch(batch, work, _FITTING, _NO_ROUNDING, np.full(chosen.sum(), np.inf))
    roles = batch.roles[: batch.constant_ends[-1]]
    free = np.flatnonzero((roles[:, KIND] == COEFFICIENT) & (roles[:, FREE] != 0))
    trees.numbers[numbers & chosen[:, None]] = np.nan_to_num(batch.constants[free])
