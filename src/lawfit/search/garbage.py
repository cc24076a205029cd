"""Python's garbage collector, which at its usual pace takes a tenth of a search's time."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

NEW_OBJECTS = 50_000  # between collections


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Formulas are many small tuples with no cycles. Of searches that overlap, the first acts."""
    usual = gc.get_threshold()
    with ExitStack() as stack:
        if 0 < usual[0] < NEW_OBJECTS:
            gc.set_threshold(NEW_OBJECTS)
            stack.callback(gc.set_threshold, *usual)
        yield
