"""Run a tape over many rows at once: forward for values, backward for the Jacobian."""

from __future__ import annotations

import numpy as np
from numba import uintp

from lawfit.kernels.compiling import entry, inner
from lawfit.kernels.elementary import atan, cos, exp, log, sin, tanh
from lawfit.kernels.tape import (
    ABS,
    ADD,
    ATAN,
    COS,
    DIV,
    EXP,
    LOG,
    MONOMIAL,
    MUL,
    NEG,
    ONES,
    POW,
    RAISE,
    REGISTER,
    RELU,
    SCALE,
    SIN,
    SQRT,
    SUB,
    TANH,
    Batch,
    Integers,
    Reals,
    register_table,
)  # fmt: skip

TILE = 1024  # rows a pass: enough to hide each step's dispatch, few enough to stay in cache


@inner
def forward(
    steps: Integers, live: Integers, constants: Reals, roles: Integers, sizes: Reals,
    v: Reals, first: int, n: int,
) -> None:  # fmt: skip
    """Compute the `live` steps into the registers `v`, on the first `n` rows.

    `sizes` holds the typical size of what each RAISE step raises.
    """
    real = v.dtype.type
    zero = real(0)
    rows = uintp(n)  # Unsigned indices need no wrap-around, which would stop vectorisation.
    for step in live:
        op, a, b, i = steps[step, 0], uintp(steps[step, 1]), uintp(steps[step, 2]), first + step
        out, x = v[i], v[ONES if op == MONOMIAL else steps[step, 1]]
        if op == SCALE:
            factor = real(constants[b])
            for r in range(rows):
                out[r] = factor * x[r]
        elif op == ADD:
            for r in range(rows):
                out[r] = x[r] + v[b, r]
        elif op == SUB:
            for r in range(rows):
                out[r] = x[r] - v[b, r]
        elif op == MUL:
            for r in range(rows):
                out[r] = x[r] * v[b, r]
        elif op == DIV:
            for r in range(rows):
                out[r] = x[r] / v[b, r]
        elif op == NEG:
            for r in range(rows):
                out[r] = -x[r]
        elif op == ABS:
            for r in range(rows):
                out[r] = abs(x[r])
        elif op == RELU:
            for r in range(rows):
                out[r] = zero if x[r] < zero else x[r]
        elif op == SQRT:
            for r in range(rows):
                out[r] = np.sqrt(x[r])
        elif op == EXP:
            _exp_of(out, x, rows)
        elif op == LOG:
            for r in range(rows):
                out[r] = log(x[r])
        elif SIN <= op <= COS:
            wave(out, x, op == COS, rows)
        elif op == ATAN:
            for r in range(rows):
                out[r] = atan(x[r])
        elif op == TANH:
            for r in range(rows):
                out[r] = tanh(x[r])
        elif op == MONOMIAL:
            for r in range(rows):
                out[r] = zero
            for p in range(a, b):
                power, logs = real(constants[p]), v[roles[p, REGISTER]]
                if power != zero:
                    for r in range(rows):
                        out[r] += power * logs[r]
            _exp_of(out, out, rows)
        elif op == RAISE:
            _raise(out, x, real(1 / sizes[b]), real(constants[b]), rows)
        else:
            _power(out, x, v[b], rows)


@inner
def _exp_of(out: Reals, x: Reals, rows: int) -> None:
    if out.ctypes.data == x.ctypes.data:  # The vector loop below would refuse the overlap.
        for r in range(rows):
            out[r] = exp(out[r])
    else:
        for r in range(rows):
            out[r] = exp(x[r])


@inner
def log_of_size(out: Reals, x: Reals, scale: float, rows: int) -> None:
    for r in range(rows):
        out[r] = log(abs(x[r] * scale))


@inner
def wave(out: Reals, x: Reals, cosine: bool, rows: int) -> None:
    if cosine:
        for r in range(rows):
            out[r] = cos(x[r])
    else:
        for r in range(rows):
            out[r] = sin(x[r])


@inner
def _raise(out: Reals, x: Reals, scale: float, power: float, rows: int) -> None:
    """out = (scale * x)^power; small whole and half powers need no logarithm."""
    one = out.dtype.type(1)
    whole = np.floor(abs(power))
    if whole > 8 or (whole != abs(power) and whole + 0.5 != abs(power)):
        log_of_size(out, x, scale, rows)
        negative = _sign_of_power(out.dtype.type(power))
        for r in range(rows):
            out[r] *= power
        _exp_of(out, out, rows)
        for r in range(rows):
            out[r] *= negative if x[r] < 0 else one
        return
    if whole == abs(power):
        for r in range(rows):
            out[r] = one
    else:
        for r in range(rows):
            out[r] = np.sqrt(x[r] * scale)
    for _ in range(int(whole)):
        for r in range(rows):
            out[r] *= x[r] * scale
    if power < 0:
        for r in range(rows):
            out[r] = one / out[r]


@inner
def _sign_of_power(power: float) -> float:
    """(-1)^power."""
    real = type(power)
    half = power * real(0.5)
    odd = real(-1) if np.rint(power) == power else real(np.nan)
    return real(1) if np.rint(half) == half else odd


@inner
def _power(out: Reals, x: Reals, power: Reals, rows: int) -> None:
    zero, one = out.dtype.type(0), out.dtype.type(1)
    log_of_size(out, x, one, rows)
    for r in range(rows):
        out[r] = zero if (power[r] == zero) | (out[r] == zero) else out[r] * power[r]
    _exp_of(out, out, rows)
    for r in range(rows):
        sign = _sign_of_power(power[r])
        out[r] *= sign if (x[r] < zero) & ((x[r] > -np.inf) | (sign < zero)) else one


@inner
def backward(
    steps: Integers, live: Integers, constants: Reals, roles: Integers, sizes: Reals,
    v: Reals, first: int, n: int, weights: Reals, adjoints: Reals, slots: Integers, jacobian: Reals,
) -> None:  # fmt: skip
    """After `forward`, fill jacobian[slots[p]] with weights * d(value)/d(constant p).

    adjoints[step] is left holding the same for each live step. A slot of -1 is skipped.
    """
    rows = uintp(n)
    slope, unwanted = adjoints[-1], len(adjoints) - 2
    for step in live:
        for r in range(rows):
            adjoints[step, r] = 0.0
    for r in range(rows):
        adjoints[len(steps) - 1, r] = weights[r]

    for k in range(len(live) - 1, -1, -1):
        step = live[k]
        op, a, b = steps[step, 0], steps[step, 1], steps[step, 2]
        pull, out = adjoints[step], v[first + step]
        if op == MONOMIAL:
            for p in range(a, b):
                if slots[p] >= 0:
                    _product(jacobian[slots[p]], pull, out, v[roles[p, REGISTER]], rows)
            continue
        x, to_a = v[a], adjoints[a - first if a >= first else unwanted]
        if op == SCALE:
            if slots[b] >= 0:
                _product(jacobian[slots[b]], pull, x, v[ONES], rows)
            _accumulate(to_a, constants[b], pull, v[ONES], rows)
        elif op == RAISE:
            if slots[b] >= 0:
                _finite_log(slope, x, 1 / sizes[b], rows)
                _product(jacobian[slots[b]], pull, out, slope, rows)
            at_zero = 1 / sizes[b] if constants[b] == 1 else 0.0
            for r in range(rows):
                slope[r] = out[r] / x[r] if x[r] != 0 else at_zero
            _accumulate(to_a, constants[b], pull, slope, rows)
        elif op <= POW:
            y, to_b = v[b], adjoints[b - first if b >= first else unwanted]
            if op <= SUB:
                _accumulate(to_a, 1.0, pull, v[ONES], rows)
                _accumulate(to_b, 1.0 if op == ADD else -1.0, pull, v[ONES], rows)
            elif op == MUL:
                _accumulate(to_a, 1.0, pull, y, rows)
                _accumulate(to_b, 1.0, pull, x, rows)
            elif op == DIV:
                for r in range(rows):
                    slope[r] = pull[r] / y[r]
                _accumulate(to_a, 1.0, slope, v[ONES], rows)
                _accumulate(to_b, -1.0, slope, out, rows)
            else:
                for r in range(rows):
                    slope[r] = y[r] * out[r] / x[r] if x[r] != 0 else 0.0
                _accumulate(to_a, 1.0, pull, slope, rows)
                _finite_log(slope, x, 1.0, rows)
                _product(jacobian[-1], slope, out, v[ONES], rows)
                _accumulate(to_b, 1.0, pull, jacobian[-1], rows)
        elif SIN <= op <= COS:
            wave(slope, x, op == SIN, rows)
            _accumulate(to_a, 1.0 if op == SIN else -1.0, pull, slope, rows)
        elif op == EXP:
            _accumulate(to_a, 1.0, pull, out, rows)
        else:
            for r in range(rows):  # The slope of each is a ratio.
                above = 1 - out[r] * out[r] if op == TANH else -1.0 if op == NEG else 1.0
                above = -1.0 if (op == ABS) & (x[r] < 0) else above
                above = 0.0 if (op == RELU) & (x[r] < 0) else above
                below = x[r] if op == LOG else 2 * out[r] if op == SQRT else 1.0
                slope[r] = above / (1 + x[r] * x[r] if op == ATAN else below)
            _accumulate(to_a, 1.0, pull, slope, rows)


@inner
def _accumulate(out: Reals, factor: float, x: Reals, y: Reals, rows: int) -> None:
    for r in range(rows):
        out[r] += factor * x[r] * y[r]


@inner
def _product(out: Reals, x: Reals, y: Reals, z: Reals, rows: int) -> None:
    for r in range(rows):
        out[r] = x[r] * y[r] * z[r]


@inner
def _finite_log(out: Reals, x: Reals, scale: float, rows: int) -> None:
    """log|scale * x|, or 0 where x is: 0^p does not change with p."""
    log_of_size(out, x, scale, rows)
    for r in range(rows):
        out[r] = out[r] if x[r] != 0 else 0.0


@entry
def _evaluate(batch: Batch, columns: Reals, v: Reals, order: Integers, out: Reals) -> None:
    first = 1 + 2 * len(columns)
    for start in range(0, columns.shape[1], TILE):
        n = min(TILE, columns.shape[1] - start)
        for j in range(len(columns)):
            copy(v[1 + j], columns[j, start:], n)
        for c in range(len(out)):
            steps = batch.steps[batch.step_ends[c] : batch.step_ends[c + 1]]
            constants = batch.constants[batch.constant_ends[c] :]
            forward(steps, order[: len(steps)], constants, batch.roles, constants, v, first, n)
            copy(out[c, start:], v[first + len(steps) - 1], n)


@inner
def copy(out: Reals, x: Reals, n: int) -> None:
    for r in range(uintp(n)):
        out[r] = x[r]


def evaluate(batch: Batch, columns: Reals, out: Reals | None = None) -> Reals:
    """The values of formulas, one row each, in the precision of `columns` (one row a column)."""
    longest = int(np.diff(batch.step_ends).max())
    registers = register_table(1 + 2 * len(columns) + longest, TILE, columns.dtype)
    registers[ONES] = 1
    if out is None:
        out = np.empty((len(batch.step_ends) - 1, columns.shape[1]), columns.dtype)
    _evaluate(batch, columns, registers, np.arange(longest, dtype=np.int32), out)
    return out
