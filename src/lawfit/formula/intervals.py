"""Interval rules for the operator table.

Each takes finite (low, high) pairs. It answers UNBOUNDED where a pole may lie inside, and NaN
where an argument may leave the domain.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Interval = tuple[float, float]
Rule = Callable[..., Interval]
UNBOUNDED = (-math.inf, math.inf)
UNDEFINED = (math.nan, math.nan)


def _hull(*values: float) -> Interval:
    return UNDEFINED if any(map(math.isnan, values)) else (float(min(values)), float(max(values)))


def _reaches(u: Interval, point: float, period: float) -> bool:
    return math.ceil((u[0] - point) / period) <= (u[1] - point) / period


def monotone(function: Callable[..., Any]) -> Rule:
    return lambda u: _hull(function(u[0]), function(u[1]))


def valley(function: Callable[..., Any]) -> Rule:
    """For a function that falls until zero and then rises."""
    return lambda u: _hull(function(u[0]), function(u[1]), function(min(max(0.0, u[0]), u[1])))


def wave(function: Callable[..., Any], crest: float) -> Rule:
    def rule(u: Interval) -> Interval:
        low, high = monotone(function)(u)
        return (
            -1.0 if _reaches(u, crest + math.pi, math.tau) else low,
            1.0 if _reaches(u, crest, math.tau) else high,
        )

    return rule


def tangent(u: Interval) -> Interval:
    return UNBOUNDED if _reaches(u, math.pi / 2, math.pi) else monotone(np.tan)(u)


def add(u: Interval, v: Interval) -> Interval:
    return u[0] + v[0], u[1] + v[1]


def subtract(u: Interval, v: Interval) -> Interval:
    return u[0] - v[1], u[1] - v[0]


def multiply(u: Interval, v: Interval) -> Interval:
    return _hull(*(a * b for a in u for b in v))


def divide(u: Interval, v: Interval) -> Interval:
    return UNBOUNDED if v[0] <= 0 <= v[1] else _hull(*(a / b for a in u for b in v))


def power(u: Interval, v: Interval) -> Interval:
    whole = v[0] == v[1] and v[0].is_integer()
    if u[0] < 0 and not whole:
        return UNDEFINED
    bases = u if not u[0] < 0 < u[1] else (*u, 0.0)
    if 0 in bases and v[0] < 0:
        return UNBOUNDED
    return _hull(*(np.power(a, b) for a in bases for b in v))
