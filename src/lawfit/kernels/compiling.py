"""How kernels are compiled and cached."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

# No "nnan" or "ninf": NaN is how an invalid candidate shows. Kernels allocate nothing, so
# reference counting (_nrt) is off, which shortens both compilation and calls.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}
INNER_OPTIONS = {**_OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def _cache_folder() -> Path:
    """Numba misses edits to the other files that a kernel calls, so key on them all."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("lawfit")
    return Path(root, hashlib.sha256(sources).hexdigest()[:16])


_CACHE_FOLDER = _cache_folder()


def entry(function: Function) -> Function:
    """A kernel that Python calls: it releases the GIL, and is cached on disk where possible."""
    kernel = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE_FOLDER)
    try:
        kernel.enable_caching()
    except RuntimeError:  # No folder is writable: compile in every process.
        pass
    finally:
        numba.config.CACHE_DIR = usual
    return cast(Function, kernel)


def inner(function: Function) -> Function:
    """A kernel that only other kernels call."""
    return cast(Function, numba.njit(**INNER_OPTIONS)(function))


def summing(function: Function) -> Function:
    """An inner kernel whose sums may be reordered, so that they vectorise."""
    options = {**INNER_OPTIONS, "fastmath": {"contract", "reassoc"}}
    return cast(Function, numba.njit(**options)(function))
