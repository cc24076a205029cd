"""Compiled inner loops: evaluate, differentiate, fit and screen batches of candidates.

Importing the modules of this package imports numba.
"""
