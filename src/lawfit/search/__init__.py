"""Discover a formula: one budget, front and result for every method.

Importing this package does not import numba; starting a search does.
"""

from lawfit.search.found import Found, Progress, Step
from lawfit.search.gp import GP
from lawfit.search.it import IT
from lawfit.search.request import find
from lawfit.search.symtree import SymTree

__all__ = ["GP", "IT", "Found", "Progress", "Step", "SymTree", "find"]
