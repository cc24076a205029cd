"""Columns of float64, and where NumPy's own way with long ones is slow."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_HUGE_PAGE = 2**21
_LONG = 20_000
_NEAR_ZERO = 1 / 16  # Further out, adding or taking away 1 costs under 5 of the 53 bits.


def allocate(*shape: int) -> Floats:
    """As `np.empty`. A large array lies on whole huge pages, which Linux hands over faster."""
    size = 8 * math.prod(shape)
    if size < 16 * _HUGE_PAGE:
        return np.empty(shape)
    memory = np.empty(size + 2 * _HUGE_PAGE, np.uint8)
    return np.ndarray(shape, np.float64, memory, -memory.ctypes.data % _HUGE_PAGE)


def expm1(u: Any, out: Any = None) -> Any:
    return _careful_near_zero(np.expm1, lambda: np.subtract(v := np.exp(u, out), 1, v), u, out)


def log1p(u: Any, out: Any = None) -> Any:
    return _careful_near_zero(np.log1p, lambda: np.log(v := np.add(u, 1, out), v), u, out)


def _careful_near_zero(careful: np.ufunc, plain: Callable[[], Any], u: Any, out: Any) -> Any:
    """`careful` takes twice as long as `plain`, so a long column gets it only where it matters."""
    if u.size < _LONG or u.ndim > 1:
        return careful(u, out=out)
    near = np.flatnonzero((u > -_NEAR_ZERO) & (u < _NEAR_ZERO))
    if 3 * len(near) > len(u):
        return careful(u, out=out)
    exact = careful(u[near])  # First, since `out` may be `u`.
    values = plain()
    values[..., near] = exact
    return values
