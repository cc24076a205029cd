"""The physical dimensions of the inputs and the target."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lawfit.errors import InputError
from lawfit.formula import Expr, quote

Powers = NDArray[np.float64]  # of each input's unit, then of the target's


class Dimensions(NamedTuple):
    units: dict[str, str]  # the inputs', then the target's
    matrix: NDArray[np.float64]  # a row for each of those, a column for each base dimension

    @classmethod
    def read(cls, given: Any, inputs: Sequence[str], target: Expr) -> Dimensions:
        if not isinstance(given, Mapping):
            raise InputError('units maps columns to Pint units, as in {"L": "m", "y": "s"}.')
        if target.op != "name":
            raise InputError(f"{target} has no unit of its own. Make a plain column the target.")
        columns = [*inputs, str(target.leaf)]
        if strangers := [label for label in given if label not in columns]:
            raise InputError(f"units names {strangers[0]!r}, which is not an input or the target.")
        if missing := [label for label in columns if label not in given]:
            raise InputError(
                f"units lacks {', '.join(map(quote, missing))}. "
                'Give every input and the target a unit, or "dimensionless".'
            )
        kinds = [_unit(label, given[label]).dimensionality for label in columns]
        bases = sorted({base for kind in kinds for base in kind})
        matrix = np.array([[float(kind.get(base, 0)) for base in bases] for kind in kinds])
        return cls({label: given[label] for label in columns}, matrix)

    def cancel(self, powers: Powers) -> bool:
        return not (np.abs(powers @ self.matrix) > 1e-9).any()

    def text(self, powers: Powers) -> str:
        """The product of the columns' units, each raised to its power."""
        product = _registry().dimensionless
        for (label, unit), power in zip(self.units.items(), powers.tolist(), strict=True):
            product *= _unit(label, unit) ** round(power, 4)
        return f"{product:~C}".replace("**", "^")


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def _unit(column: str, text: Any) -> Any:
    try:
        return _registry().parse_units(text)
    except Exception:  # Pint lets through whatever its tokenizer and evaluator raise.
        raise InputError(
            f"Pint knows no unit {text!r}, given for {quote(column)}. "
            'Spell it as in "m", "kg/m^3" or "dimensionless".'
        ) from None
