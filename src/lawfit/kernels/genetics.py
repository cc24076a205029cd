"""Genetic operators on whole populations of trees, and their errors.

A tree is a row of symbols in postfix order. Randomness comes in as uniform draws from [0, 1).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import intp, uintp

from lawfit.kernels.compiling import entry, inner, summing
from lawfit.kernels.interpreter import TILE, copy, forward
from lawfit.kernels.tape import (
    ADD,
    COEFFICIENT,
    FREE,
    KIND,
    LINEAR,
    MUL,
    ONES,
    REGISTER,
    RELATIVE,
    SCALE,
    Batch,
    Integers,
    Reals,
)  # fmt: skip

NUMBER = 0  # Symbol j is column j, which is register j; the functions follow the columns.
LEAF_SHARE = 0.3  # of the nodes that growing is free to choose
NUMBER_SHARE = 0.25  # of leaves
LEAF_CUTS = 0.1  # of crossover points (Koza 1992): most nodes are leaves, and move little
ORIGIN, TOTAL, SQUARES, PRODUCTS = range(4)  # what `accumulate` keeps for a tree


class Trees(NamedTuple):
    symbols: Integers
    numbers: Reals  # the value of each NUMBER
    lengths: Integers


class Alphabet(NamedTuple):
    columns: int
    arities: Integers  # of every symbol
    functions: Integers  # the symbols that random choices draw on
    bodies: Batch  # each function's steps, with its arguments in registers 1 and 2


@inner
def _leaf(trees: Trees, t: int, at: int, columns: int, draw: float) -> None:
    if draw < NUMBER_SHARE:
        trees.symbols[t, at], trees.numbers[t, at] = NUMBER, 2 * draw / NUMBER_SHARE - 1
    else:
        column = int((draw - NUMBER_SHARE) / (1 - NUMBER_SHARE) * columns)
        trees.symbols[t, at] = 1 + min(column, columns - 1)


@entry
def sprout(
    trees: Trees, alphabet: Alphabet, heights: Integers, draws: Reals, waiting: Integers
) -> None:
    """Even trees are full to their height and odd ones grow to at most it, as room allows."""
    room, functions = trees.symbols.shape[1], alphabet.functions
    for t in range(len(heights)):
        waiting[0], pending, at = heights[t], 1, room
        while pending:  # From the root down, so from the end of the row backwards.
            pending, at = pending - 1, at - 1
            height = waiting[pending]
            symbol = functions[int(draws[t, at, 0] * len(functions))]
            stops = t % 2 == 1 and at < room - 1 and draws[t, at, 1] < LEAF_SHARE
            if height == 0 or stops or pending + alphabet.arities[symbol] > at:
                _leaf(trees, t, at, alphabet.columns, draws[t, at, 0])
                continue
            trees.symbols[t, at] = symbol
            for _ in range(alphabet.arities[symbol]):
                waiting[pending], pending = height - 1, pending + 1
        trees.lengths[t] = 0
        _append(trees, t, trees, t, at, room)


@inner
def _append(to: Trees, t: int, source: Trees, s: int, start: int, end: int) -> None:
    for k in range(start, end):
        at = to.lengths[t] + k - start
        to.symbols[t, at], to.numbers[t, at] = source.symbols[s, k], source.numbers[s, k]
    to.lengths[t] += end - start


@inner
def _subtree(trees: Trees, t: int, arities: Integers, draw: float) -> tuple[int, int]:
    """Where a random subtree starts and ends."""
    symbols, total = trees.symbols[t, : trees.lengths[t]], 0.0
    for symbol in symbols:
        total += 1 - LEAF_CUTS if arities[symbol] else LEAF_CUTS
    end, left = 0, draw * total
    while end < len(symbols) and left >= 0:
        left -= 1 - LEAF_CUTS if arities[symbols[end]] else LEAF_CUTS
        end += 1
    start, missing = end, 1
    while missing:
        start -= 1
        missing += arities[symbols[start]] - 1
    return start, end


@entry
def cross(children: Trees, parents: Trees, alphabet: Alphabet, rate: float, draws: Reals) -> None:
    """Child t is parent t, with a subtree replaced by one of a random mate if there is room."""
    for t in range(len(children.lengths)):
        length, mate = parents.lengths[t], int(draws[t, 0] * len(parents.lengths))
        cut, resume = _subtree(parents, t, alphabet.arities, draws[t, 1])
        start, end = _subtree(parents, mate, alphabet.arities, draws[t, 2])
        if draws[t, 3] >= rate or length - (resume - cut) + end - start > parents.symbols.shape[1]:
            cut = resume = start = end = 0
        children.lengths[t] = 0
        _append(children, t, parents, t, intp(0), cut)
        _append(children, t, parents, mate, start, end)
        _append(children, t, parents, t, resume, intp(length))


@entry
def mutate(trees: Trees, alphabet: Alphabet, rate: float, draws: Reals) -> None:
    """In a share `rate` of the trees, one node becomes another of the same arity."""
    arities = alphabet.arities
    for t in range(len(trees.lengths)):
        if draws[t, 0] >= rate:
            continue
        at = int(draws[t, 1] * trees.lengths[t])
        old, seen = trees.symbols[t, at], 0
        if arities[old] == 0:
            _leaf(trees, t, at, alphabet.columns, draws[t, 2])
        for symbol in alphabet.functions:
            seen += symbol != old and arities[symbol] == arities[old]
        chosen = int(draws[t, 2] * seen)
        for symbol in alphabet.functions:
            if symbol != old and arities[symbol] == arities[old]:
                if chosen == 0:
                    trees.symbols[t, at] = symbol
                chosen -= 1


@inner
def _step(out: Batch, t: int, instruction: int, a: int, b: int) -> int:
    """Add a step to tape t, and return its place there."""
    at = out.step_ends[t + 1]
    out.steps[at, 0], out.steps[at, 1], out.steps[at, 2] = instruction, a, b
    out.step_ends[t + 1] += 1
    return int(at - out.step_ends[t])


@inner
def _scale(out: Batch, t: int, register: int, value: float, kind: int, free: bool) -> int:
    at = out.constant_ends[t + 1]
    out.constants[at], out.roles[at, REGISTER] = value, register
    out.roles[at, KIND], out.roles[at, FREE], out.roles[at, RELATIVE] = kind, free, False
    out.constant_ends[t + 1] += 1
    return _step(out, t, SCALE, register, at - out.constant_ends[t])


@entry
def assemble(trees: Trees, alphabet: Alphabet, scaled: bool, stack: Integers, out: Batch) -> None:
    """Write the trees' tapes into a batch whose ends start at 0; `scaled` makes each a*tree + b."""
    first, bodies = 1 + 2 * alphabet.columns, alphabet.bodies
    for t in range(len(trees.lengths)):
        out.step_ends[t + 1], out.constant_ends[t + 1] = out.step_ends[t], out.constant_ends[t]
        top = 0
        for k in range(trees.lengths[t]):
            symbol = register = intp(trees.symbols[t, k])
            top -= alphabet.arities[symbol]
            if symbol == NUMBER:
                register = first + _scale(out, t, ONES, trees.numbers[t, k], COEFFICIENT, True)
            elif symbol > alphabet.columns:
                body = symbol - alphabet.columns - 1
                # Register r of the body is stack[top - 1 + r]: its arguments are there already.
                for s in range(bodies.step_ends[body], bodies.step_ends[body + 1]):
                    instruction, a, b = bodies.steps[s, 0], bodies.steps[s, 1], bodies.steps[s, 2]
                    if instruction == SCALE:
                        value = bodies.constants[bodies.constant_ends[body] + b]
                        register = first + _scale(out, t, ONES, value, COEFFICIENT, False)
                    else:
                        left, right = stack[top - 1 + a], stack[top - 1 + b] if b else ONES
                        register = first + _step(out, t, instruction, left, right)
                    stack[top + 2 + s - bodies.step_ends[body]] = register
            stack[top], top = register, top + 1
        if scaled:
            product = first + _scale(out, t, stack[0], 1.0, LINEAR, True)
            _step(out, t, ADD, product, first + _scale(out, t, ONES, 0.0, LINEAR, True))
        elif stack[0] < first:
            _step(out, t, MUL, stack[0], ONES)


@summing
def _moments(sums: Reals, f: Reals, y: Reals, shares: Reals, scaled: bool, n: int) -> None:
    origin, total, squares, products = sums[ORIGIN], 0.0, 0.0, 0.0
    for r in range(uintp(n)):
        value = f[r] - (origin if scaled else y[r])
        part = shares[r] * value
        total, squares, products = total + part, squares + part * value, products + part * y[r]
    sums[TOTAL] += total
    sums[SQUARES] += squares
    sums[PRODUCTS] += products


@entry
def accumulate(
    batch: Batch, columns: Reals, y: Reals, shares: Reals, scaled: bool,
    v: Reals, order: Integers, sums: Reals,
) -> None:  # fmt: skip
    """Weighted sums of each tape's errors or, if `scaled`, of its values less the first."""
    first = 1 + 2 * len(columns)
    for start in range(0, len(y), TILE):
        n = min(TILE, len(y) - start)
        for j in range(len(columns)):
            copy(v[1 + j], columns[j, start:], n)
        for t in range(len(sums)):
            if not sums[t, SQUARES] < np.inf:
                continue
            steps = batch.steps[batch.step_ends[t] : batch.step_ends[t + 1]]
            constants = batch.constants[batch.constant_ends[t] :]
            forward(steps, order[: len(steps)], constants, batch.roles, constants, v, first, n)
            values = v[first + len(steps) - 1]
            if start == 0:
                sums[t, ORIGIN] = values[0]
            _moments(sums[t], values, y[start:], shares[start:], scaled, n)
