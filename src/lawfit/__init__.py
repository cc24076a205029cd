"""Turn a table of measurements into a formula."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lawfit.errors import InputError as InputError

if TYPE_CHECKING:
    from lawfit.estimators import FormulaFeatures as FormulaFeatures
    from lawfit.estimators import FormulaRegressor as FormulaRegressor
    from lawfit.estimators import SymbolicRegressor as SymbolicRegressor
    from lawfit.fitting import Fit as Fit
    from lawfit.fitting import compare as compare
    from lawfit.fitting import fit as fit
    from lawfit.fitting import load as load
    from lawfit.formula import Expr as Expr
    from lawfit.formula import parse as parse
    from lawfit.search import GP as GP
    from lawfit.search import IT as IT
    from lawfit.search import Found as Found
    from lawfit.search import SymTree as SymTree
    from lawfit.search import find as find
    from lawfit.table import Table as Table
    from lawfit.table import read as read

# Layers load on first use, so that `lawfit --help` and `fit` never wait for numba.
_LAYERS = {
    "estimators": ("FormulaFeatures", "FormulaRegressor", "SymbolicRegressor"),
    "fitting": ("Fit", "compare", "fit", "load"),
    "formula": ("Expr", "parse"),
    "search": ("GP", "IT", "Found", "SymTree", "find"),
    "table": ("Table", "read"),
}
_LAYER_OF = {name: layer for layer, names in _LAYERS.items() for name in names}
__all__ = ["InputError"]
__all__ += sorted(_LAYER_OF)


def __getattr__(name: str) -> Any:
    if name not in _LAYER_OF:
        raise AttributeError(f"module 'lawfit' has no attribute {name!r}")
    return getattr(import_module(f"lawfit.{_LAYER_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
