"""Candidates as flat programs, and the buffers that kernels run them in.

A kernel works on a table of *registers*, each holding one value a data row: a register of ones,
the columns, their centred logarithms, then one register for each step of the candidate.
A step is (instruction, a, b), where a and b name earlier registers or the candidate's constants.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lawfit.formula import OPERATORS, Expr, parse

Reals = NDArray[Any]
Integers = NDArray[np.int32]

ONES = 0
# Steps on two registers, and on one.
ADD, SUB, MUL, DIV, POW, NEG, ABS, RELU, SQRT, EXP, LOG, SIN, COS, ATAN, TANH = range(15)
SCALE = 15  # register a times constant b
RAISE = 16  # register a, over its typical size, to the power of constant b
MONOMIAL = 17  # a product of columns, each over its typical size, with exponents a to b - 1

_INSTRUCTIONS = {
    "add": ADD, "sub": SUB, "mul": MUL, "div": DIV, "pow": POW, "neg": NEG, "abs": ABS,
    "relu": RELU,
    "sqrt": SQRT, "exp": EXP, "log": LOG, "sin": SIN, "cos": COS, "atan": ATAN, "tanh": TANH,
}  # fmt: skip
_EXPANSIONS = {name: parse(op.expansion) for name, op in OPERATORS.items() if op.expansion}

# A constant's role is (kind, free, relative, register). A relative coefficient is given as its
# term's typical size, not as a raw value.
KIND, FREE, RELATIVE, REGISTER = range(4)
LINEAR = 0  # multiplies REGISTER in the outermost sum, so it is solved for and never searched
COEFFICIENT = 1
EXPONENT = 2  # listed just before its term's coefficient; REGISTER has its column's log, if any

MAX_STEPS = 256
MAX_CONSTANTS = 128


class Tape:
    """One candidate. Its value is its last step's."""

    def __init__(self, columns: int) -> None:
        self.first = 1 + 2 * columns
        self.steps: list[int] = []
        self.constants: list[float] = []
        self.roles: list[int] = []

    @classmethod
    def of(cls, expr: Expr, names: Sequence[str], *, free: bool = False) -> Tape:
        """The tape of a formula in the columns `names`; `free` lets a fit move its numbers."""
        tape = cls(len(names))
        root = tape.lower(expr, {name: 1 + j for j, name in enumerate(names)}, free=free)
        if root < tape.first:
            tape.step(MUL, root, ONES)
        return tape

    @property
    def fits(self) -> bool:
        """Whether a `Workspace` has room for it."""
        return len(self.steps) <= 3 * MAX_STEPS and len(self.constants) <= MAX_CONSTANTS

    def step(self, instruction: int, a: int, b: int = 0) -> int:
        """Add a step and return its register."""
        self.steps += (instruction, a, b)
        return self.first + len(self.steps) // 3 - 1

    def constant(
        self, value: float, kind: int, free: bool, relative: bool = False, register: int = 0
    ) -> int:
        """Add a constant and return its index."""
        self.constants.append(value)
        self.roles += (kind, free, relative, register)
        return len(self.constants) - 1

    def lower(self, expr: Expr, registers: Mapping[str, int], *, free: bool = False) -> int:
        """Add the steps of `expr`, whose names stand for `registers`, and return its register."""
        if isinstance(expr.leaf, str):
            return registers[expr.leaf]
        if expr.leaf is not None:
            return self.step(SCALE, ONES, self.constant(expr.leaf, COEFFICIENT, free))
        operands = [self.lower(arg, registers, free=free) for arg in expr.args]
        if expr.op in _INSTRUCTIONS:
            return self.step(_INSTRUCTIONS[expr.op], *operands)
        return self.lower(_EXPANSIONS[expr.op], {"u": operands[0]})


class Batch(NamedTuple):
    """Tapes end to end: candidate i owns steps[step_ends[i]:step_ends[i + 1]], and so on."""

    steps: Integers
    step_ends: Integers
    constants: Reals
    roles: Integers
    constant_ends: Integers

    @classmethod
    def of(cls, tapes: Sequence[Tape]) -> Batch:
        def joined(lists: Any, dtype: DTypeLike = np.int32) -> Any:
            return np.fromiter(chain.from_iterable(lists), dtype)

        def ends(lengths: list[int]) -> Integers:
            return np.fromiter(accumulate(lengths, initial=0), np.int32)

        return cls(
            joined([tape.steps for tape in tapes]).reshape(-1, 3),
            ends([len(tape.steps) // 3 for tape in tapes]),
            joined([tape.constants for tape in tapes], np.float64),
            joined([tape.roles for tape in tapes]).reshape(-1, 4),
            ends([len(tape.constants) for tape in tapes]),
        )


def register_table(count: int, rows: int, dtype: DTypeLike = np.float64) -> Reals:
    """Zeroed registers that start on cache lines and do not crowd the same cache sets."""
    line = 64 // np.dtype(dtype).itemsize
    lines = -(-rows // line)
    width = line * (lines + (17 - lines) % 64)
    memory = np.zeros(count * width + line, dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + count * width].reshape(count, width)
