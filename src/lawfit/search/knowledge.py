"""What the user knows about the formula, checked before the search starts."""

from __future__ import annotations

from dataclasses import dataclass

from lawfit.formula import Expr


@dataclass(frozen=True)
class Knowledge:
    operators: frozenset[str] | None = None  # keys of OPERATORS, and defined functions
    max_size: int | None = None

    def admits(self, formula: Expr) -> bool:
        return True
