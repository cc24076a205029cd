"""The default search. docs/search.md describes it; `voyages.py` holds its main loop."""

from lawfit.search.auto.voyages import Auto

__all__ = ["Auto"]
