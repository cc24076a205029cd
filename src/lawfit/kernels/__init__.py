"""Compiled inner loops: evaluate, differentiate, fit and screen batches of candidates.

Importing the modules of this package imports numba.
"""

EXACT = 1e-22  # a formula that leaves less than this share of the variance is exact
