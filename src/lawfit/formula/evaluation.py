"""Formulas on NumPy columns: shared parts are computed once, long columns a block at a time."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lawfit.errors import InputError
from lawfit.formula.arrays import Floats, allocate, expm1, log1p
from lawfit.formula.expr import Expr, fold
from lawfit.formula.operators import OPERATORS
from lawfit.formula.overflow import EXPONENTIALS, LOG_RANGE, evaluate_wide
from lawfit.formula.tokens import quote

_BLOCK = 131_072  # Rows whose temporaries stay in the processor's cache.

Columns = dict[str, Floats]


def evaluate(expr: Expr, values: Mapping[str, ArrayLike]) -> Floats:
    """The formula's value in a new float64 array: NaN outside its domain, with no warning.

    Values broadcast together. A formula that uses no column still gives one value a row.
    """
    return evaluate_all((expr,), values)[0, ...]


def evaluate_all(exprs: Sequence[Expr], values: Mapping[str, ArrayLike]) -> Floats:
    """Several formulas at once, one to a row of the result, sharing their common parts."""
    program = _compile(tuple(exprs))
    try:
        inputs = {name: np.asarray(values[name]) for name in program.names}
    except KeyError as missing:
        raise InputError(f"The formula needs a value for {quote(missing.args[0])}.") from None
    shapes = {array.shape for array in inputs.values()} - {()}
    shapes = shapes or {np.shape(value) for value in values.values()}
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    result = allocate(len(exprs), *shape)
    if len(shape) != 1 or shape[0] <= _BLOCK:
        program(inputs, result)
    else:
        program.by_blocks(inputs, result)
    return result


@dataclass(slots=True)
class _Step:
    function: Callable[..., Any]
    args: tuple[int, ...]
    slot: int
    output: int | None = None  # The row of the result that this step fills.
    fragile: Expr | None = None  # The formula to compute again where it may have overflowed.
    spare: int | None = None  # A temporary that this step is last to read, and may overwrite.
    buffer: int = 0  # Where it writes when run by blocks.
    finished: list[int] = field(default_factory=list)  # Slots that no later step reads.


class Program:
    """Formulas as a straight line of NumPy calls on numbered slots, to be run many times."""

    def __init__(self, exprs: Sequence[Expr]):
        self.slots: list[Any] = []
        self.names: dict[str, int] = {}
        self.steps: dict[int, _Step] = {}
        self.known: dict[object, int] = {}
        self.exponential: set[int] = set()
        self.outputs = [fold(expr, self.leaf, self.branch) for expr in exprs]
        for row, (expr, slot) in enumerate(zip(exprs, self.outputs, strict=True)):
            if slot in self.steps:
                self.steps[slot].output = row
                if slot in self.exponential:
                    self.steps[slot].fragile = expr
        self.order = self.schedule()
        self.buffers = self.share_buffers()

    def __call__(self, values: Mapping[str, ArrayLike], out: Floats | None = None) -> list[Any]:
        """Each formula's value, also written to the rows of `out` if that is given.

        A value has only the shape that its own names give it, and may be one of the inputs.
        """
        inputs = {name: np.asarray(values[name], np.float64) for name in self.names}
        alarms: dict[str, int] = {}
        with _listening(alarms):
            return self.run(inputs, out, None, alarms)

    def by_blocks(
        self,
        values: Mapping[str, NDArray[Any]],
        out: Floats,
        inspect: Callable[[Columns, Floats, bool], None] | None = None,
    ) -> None:
        """Fill `out` from long columns. `inspect` sees each block while it is still in the cache.

        It is also told whether any step left the range of numbers or its own domain.
        Blocks share their temporaries, since fresh memory costs more than the arithmetic.
        """
        scratch = np.empty((self.buffers, min(_BLOCK, out.shape[1])))
        alarms: dict[str, int] = {}
        with _listening(alarms):
            for first in range(0, out.shape[1], _BLOCK):
                rows = slice(first, first + _BLOCK)
                inputs = {
                    name: np.asarray(column[rows] if column.size > 1 else column, np.float64)
                    for name, column in values.items()
                }
                block = out[:, rows]
                buffers = list(scratch[:, : block.shape[1]])
                if len(block) == 1:  # Only the last step fills it, so the others may work there.
                    buffers[:1] = block
                self.run(inputs, block, buffers, alarms)
                if inspect:
                    inspect(inputs, block, bool(alarms))
                alarms.clear()

    def run(self, inputs: Columns, out: Any, scratch: Any, alarms: dict[str, int]) -> list[Any]:
        slots = self.slots.copy()
        for name, slot in self.names.items():
            slots[slot] = inputs[name]
        for step in self.order:
            args = [slots[arg] for arg in step.args]
            target = None
            if out is not None and step.output is not None:
                target = out[step.output, ...]
            elif scratch is not None:
                target = scratch[step.buffer]
            elif step.spare is not None:
                target = _reusable(slots[step.spare], args)
            value = step.function(*args, out=target)
            if step.fragile and ("overflow" in alarms or "underflow" in alarms):
                value = _rescue(step.fragile, value, inputs)
            slots[step.slot] = value
            for arg in step.finished:
                slots[arg] = None
        for row, slot in enumerate(self.outputs):
            if out is not None and (slot not in self.steps or self.steps[slot].output != row):
                out[row] = slots[slot]
        return [slots[slot] for slot in self.outputs]

    def leaf(self, node: Expr) -> int:
        if node.value is not None:
            return self.constant(node.value)
        slot = self.names[str(node.leaf)] = self.slot(node.leaf)
        return slot

    def branch(self, node: Expr, args: list[int]) -> int:
        slot = self.shortcut(node.op, args)
        if slot is None:
            slot = self.step(OPERATORS[node.op].value, *args)
        if node.op in EXPONENTIALS or not self.exponential.isdisjoint(args):
            self.exponential.add(slot)
            if node.op == "log" and slot in self.steps:
                self.steps[slot].fragile = node
        return slot

    def shortcut(self, op: str, args: list[int]) -> int | None:
        """A faster or more accurate way to the same value, if there is one."""
        u, v = args[0], args[-1]
        exponent = self.slots[v] if op == "pow" else None
        if exponent in (2, 3, 4):
            square = self.step(np.square, u)
            if exponent == 2:
                return square
            return self.step(np.multiply, square, u if exponent == 3 else square)
        if exponent in (0.5, -1):
            return self.step(np.sqrt if exponent == 0.5 else np.reciprocal, u)
        if op in ("add", "sub"):
            one = 1 if op == "sub" else -1
            if self.slots[v] == one and (inner := self.made_by(np.exp, u)):
                return self.step(expm1, *inner)
            if self.slots[u] == one and (inner := self.made_by(np.exp, v)):
                change = self.step(expm1, *inner)
                return self.step(np.negative, change) if op == "sub" else change
        if op == "log":
            for a, b in (terms, terms[::-1]) if (terms := self.made_by(np.add, u)) else ():
                if self.slots[a] == 1:
                    return self.step(log1p, b)
        return None

    def made_by(self, function: Callable[..., Any], slot: int) -> tuple[int, ...]:
        step = self.steps.get(slot)
        return step.args if step and step.function is function else ()

    def slot(self, key: object) -> int:
        if key not in self.known:
            self.known[key] = len(self.slots)
            self.slots.append(None)
        return self.known[key]

    def constant(self, value: float) -> int:
        slot = self.slot(value)
        self.slots[slot] = np.float64(value)
        return slot

    def step(self, function: Callable[..., Any], *args: int) -> int:
        if all(self.slots[arg] is not None for arg in args):
            with np.errstate(all="ignore"):
                value = function(*(self.slots[arg] for arg in args))
            if np.isfinite(value) and value != 0:
                return self.constant(value)
        slot = self.slot((function, args))
        self.steps.setdefault(slot, _Step(function, args, slot))
        return slot

    def schedule(self) -> list[_Step]:
        """The steps that some output needs, each marked with the slots it is last to read."""
        needed = set(self.outputs)
        order = []
        for step in reversed(self.steps.values()):
            if step.slot in needed:
                step.finished = [arg for arg in step.args if arg not in needed]
                step.spare = next((arg for arg in step.finished if arg in self.steps), None)
                needed.update(step.args)
                order.append(step)
        return order[::-1]

    def share_buffers(self) -> int:
        """Give each step a buffer that no later step still reads, and count the buffers."""
        free: list[int] = []
        count = 0
        for step in self.order:
            free += {self.steps[arg].buffer for arg in step.finished if arg in self.steps}
            if step.output is None:
                step.buffer, count = (free.pop(), count) if free else (count, count + 1)
        return count


def _listening(alarms: dict[str, int]) -> np.errstate:
    """The processor reports each new NaN, infinity and underflow at no cost."""
    return np.errstate(all="call", call=alarms.__setitem__)


def _reusable(array: Any, args: list[Any]) -> Any:
    """The array, if it has the shape of the result."""
    shapes = (args[0].shape, args[-1].shape)
    return array if array.ndim and (shapes[0] == shapes[1] or () in shapes) else None


def _rescue(expr: Expr, value: Any, inputs: dict[str, NDArray[Any]]) -> Any:
    sound = np.abs(value) < LOG_RANGE if expr.op == "log" else np.isfinite(value)
    if not sound.all():
        value, lost = np.asarray(value), ~sound
        rows = {name: np.broadcast_to(inputs[name], value.shape)[lost] for name in expr.names}
        value[lost] = evaluate_wide(expr, rows)
    return value


@lru_cache(maxsize=256)
def _compile(exprs: tuple[Expr, ...]) -> Program:
    return Program(exprs)
