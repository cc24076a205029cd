"""Discover a formula: one budget, front and result for every method.

Importing this package does not import numba; starting a search does.
"""

from lawfit.search.found import Found, Progress, Step
from lawfit.search.request import find

__all__ = ["Found", "Progress", "Step", "find"]
