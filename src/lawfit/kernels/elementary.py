"""exp, log, sin, cos, atan and tanh for float32 and float64, written so that loops vectorise.

Numba's own call libm, one value at a time. These are branch-free range reductions and
Taylor series, good to a few units in the last place of the argument and of the result.
Subnormal numbers are not resolved: exp gives 0, and log takes them for the smallest normal one.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic, overload

from lawfit.kernels.compiling import INNER_OPTIONS

Scalar = Callable[[Any], Any]
FUSE = ["contract"]


def _layout(x: Any) -> tuple[Any, int, int]:
    """The integer type, mantissa width and exponent bias of a numba float type."""
    info = np.finfo(x.name)
    return ir.IntType(x.bitwidth), info.nmant, info.maxexp - 1


@intrinsic  # type: ignore[untyped-decorator]
def _series(_: Any, x: Any, coefficients: Any) -> Any:
    """The sum of coefficients[i] * x^i, by Estrin's scheme: pairs do not wait for each other."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        power, terms = args[0], cgutils.unpack_tuple(builder, args[1])
        while len(terms) > 1:
            paired = [
                builder.fadd(builder.fmul(high, power, flags=FUSE), low, flags=FUSE)
                for low, high in zip(terms[::2], terms[1::2], strict=False)
            ]
            power, terms = builder.fmul(power, power), paired + terms[2 * len(paired) :]
        return terms[0]

    return x(x, coefficients), emit


@intrinsic  # type: ignore[untyped-decorator]
def _two_to(_: Any, whole: Any) -> Any:
    """2^whole: adding 2^mantissa leaves the biased exponent in the lowest bits."""
    integer, mantissa, bias = _layout(whole)

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        shifted = builder.fadd(args[0], args[0].type(float(2**mantissa + bias)))
        bits = builder.shl(builder.bitcast(shifted, integer), integer(mantissa))
        return builder.bitcast(bits, args[0].type)

    return whole(whole), emit


@intrinsic  # type: ignore[untyped-decorator]
def _near_one(_: Any, x: Any) -> Any:
    """(m, k) with x = m * 2^k and m between sqrt(1/2) and sqrt(2), for a positive, normal x."""
    integer, mantissa, bias = _layout(x)
    one = bias << mantissa
    root_half = int(np.array(math.sqrt(0.5), x.name).view(f"int{x.bitwidth}"))
    pair = UniTuple(x, 2)

    def emit(context: Any, builder: Any, __: Any, args: Any) -> Any:
        real = args[0].type
        bits = builder.add(builder.bitcast(args[0], integer), integer(one - root_half))
        m = builder.add(builder.and_(bits, integer(2**mantissa - 1)), integer(root_half))
        biased = builder.lshr(bits, integer(mantissa))
        shifted = builder.or_(biased, integer((bias + mantissa) << mantissa))
        k = builder.fsub(builder.bitcast(shifted, real), real(float(2**mantissa + bias)))
        return context.make_tuple(builder, pair, [builder.bitcast(m, real), k])

    return pair(x), emit


@intrinsic  # type: ignore[untyped-decorator]
def _negated_if_odd(_: Any, x: Any, other: Any) -> Any:
    """x, or -x if the lowest bit of `other` is set."""
    integer = _layout(x)[0]

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        sign = builder.shl(builder.bitcast(args[1], integer), integer(x.bitwidth - 1))
        return builder.bitcast(builder.xor(builder.bitcast(args[0], integer), sign), args[0].type)

    return x(x, other), emit


@intrinsic  # type: ignore[untyped-decorator]
def _clip(_: Any, x: Any, low: Any, high: Any) -> Any:
    """Keeps NaN, in the form that compiles to one minimum and one maximum."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        value, least, most = args
        value = builder.select(builder.fcmp_ordered("<", most, value), most, value)
        return builder.select(builder.fcmp_ordered(">", least, value), least, value)

    return x(x, low, high), emit


def _in_both_widths(build: Callable[[Any], Scalar]) -> Scalar:
    """Turn `build(float type)` into one function that kernels call with either type."""

    def function(x: Any) -> Any:
        raise TypeError(f"{build.__name__} runs only inside kernels")

    function.__name__ = function.__qualname__ = build.__name__
    options = {**INNER_OPTIONS, "forceinline": True}
    overload(function, jit_options=options, strict=False)(lambda x: build(np.dtype(x.name).type))
    return function


def _terms(real: Any, counts: tuple[int, int], term: Callable[[int], float]) -> tuple[Any, ...]:
    """The start of a series: counts[0] terms for float32, counts[1] for float64."""
    return tuple(real(term(i)) for i in range(counts[real is np.float64]))


def _split(real: Any, value: float, remainder: float) -> tuple[Any, Any]:
    """value + remainder as a short head, whose small multiples are exact, and a tail."""
    scale = 2.0 ** (np.finfo(real).nmant // 2)
    head = math.floor(value * scale) / scale
    return real(head), real(value - head + remainder)


@_in_both_widths
def exp(real: Any) -> Scalar:
    # Twice the series times half the power of two, so that both ends saturate, to 0 and infinity.
    series = _terms(real, (7, 13), lambda i: 2 / math.factorial(i))
    head, tail = _split(real, math.log(2), 2.3190468138462996e-17)
    info = np.finfo(real)
    low, high = real(info.minexp * math.log(2)), real((info.maxexp + 1) * math.log(2))
    log2e, one = real(1 / math.log(2)), real(1)

    def exp(x: Any) -> Any:
        x = _clip(x, low, high)
        twos = np.rint(x * log2e)
        return _series(x - twos * head - twos * tail, series) * _two_to(twos - one)

    return exp


@_in_both_widths
def log(real: Any) -> Scalar:
    series = _terms(real, (4, 10), lambda i: 2 / (2 * i + 1))
    zero, one, ln2, inf, nan = map(real, (0, 1, math.log(2), np.inf, np.nan))

    def log(x: Any) -> Any:
        m, twos = _near_one(x)
        s = (m - one) / (m + one)
        result = twos * ln2 + s * _series(s * s, series)
        result = result if x < inf else x
        return result if x > zero else -inf if x == zero else nan

    return log


def _sine(real: Any, quarter_turns: int) -> Scalar:
    series = _terms(real, (6, 10), lambda i: (-1) ** i / math.factorial(2 * i + 1))
    head, tail = _split(real, math.pi, 1.2246467991473532e-16)
    per_pi, phase, edge = map(real, (1 / math.pi, quarter_turns / 2, 1.6))
    shift = real(1.5 * 2 ** np.finfo(real).nmant)  # Adding it rounds, into the lowest bits.

    def sine(x: Any) -> Any:
        shifted = (x * per_pi + phase if quarter_turns else x * per_pi) + shift
        halves = shifted - shift - phase if quarter_turns else shifted - shift
        r = _clip(x - halves * head - halves * tail, -edge, edge)  # Only a huge x is cut.
        return _negated_if_odd(r, shifted) * _series(r * r, series)

    return sine


@_in_both_widths
def sin(real: Any) -> Scalar:
    return _sine(real, 0)


@_in_both_widths
def cos(real: Any) -> Scalar:
    return _sine(real, 1)


@_in_both_widths
def atan(real: Any) -> Scalar:
    series = _terms(real, (8, 19), lambda i: (-1) ** i / (2 * i + 1))
    zero, one, near, far = map(real, (0, 1, math.sqrt(2) - 1, math.sqrt(2) + 1))
    eighth, quarter = real(math.pi / 4), real(math.pi / 2)

    def atan(x: Any) -> Any:
        size = abs(x)
        above = -one if size > far else size - one if size > near else size
        below = size if size > far else size + one if size > near else one
        turn = quarter if size > far else eighth if size > near else zero
        t = above / below
        angle = turn + t * _series(t * t, series)
        return -angle if x < zero else angle

    return atan


@_in_both_widths
def tanh(real: Any) -> Scalar:
    series = _terms(real, (6, 12), lambda i: 1 / math.factorial(i + 1))
    zero, one, two, near, far = map(real, (0, 1, 2, 0.3, 40))

    def tanh(x: Any) -> Any:
        twice = two * abs(x)
        twice = far if twice > far else twice
        by_series, by_exp = twice * _series(twice, series), exp(twice) - one
        growth = by_series if twice < near else by_exp
        size = growth / (growth + two)
        return -size if x < zero else size

    return tanh
