"""The rows that a fit or a search uses: selected, complete, and with their errors."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting.rows import Rows
from lawfit.formula import (
    Expr,
    Floats,
    derivative,
    evaluate,
    evaluate_condition,
    parse,
    parse_condition,
    quote,
)
from lawfit.table import Table

_MOST_ROWS_COPIED = 100_000
_LARGEST = 1e120


@dataclass(frozen=True, eq=False)
class Observations:
    """`y` is the value of `target` on each row, and `sigma` its standard deviation.

    Unless `absolute`, only the ratios of the sigmas count. `input_sigma` holds errors in inputs.
    """

    target: Expr
    y: Floats
    columns: dict[str, Floats]
    sigma: Floats | None = None
    absolute: bool = False
    input_sigma: dict[str, Floats] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    origins: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.columns, self.y, None if self.sigma is None else 1 / self.sigma)

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        return _ranges(self.columns, self.y)

    @cached_property
    def variance(self) -> float:
        mean = self.y.sum() / len(self.y)
        parts = (block.y - mean for block in Rows({}, self.y).blocks())
        return sum(float(part @ part) for part in parts) / len(self.y)

    def of(self, names: Collection[str]) -> Observations:
        """The same rows, with only these inputs."""
        return replace(
            self,
            columns={name: values for name, values in self.columns.items() if name in names},
            input_sigma={name: v for name, v in self.input_sigma.items() if name in names},
        )

    def select(self, index: Any, **changes: Any) -> Observations:
        """The rows at `index`, a mask or positions."""
        return replace(
            self,
            y=self.y[index],
            columns={name: values[index] for name, values in self.columns.items()},
            sigma=None if self.sigma is None else self.sigma[index],
            input_sigma={name: values[index] for name, values in self.input_sigma.items()},
            **changes,
        )


def observe(
    table: Table,
    target: Expr,
    inputs: Iterable[str],
    *,
    sigma: Any = None,
    weights: Any = None,
    where: str | None = None,
) -> Observations:
    """Take the rows that meet `where` and lack nothing that is in use."""
    # A result reads its rows later, when the caller may have reused the arrays.
    own = np.array if table.rows <= _MOST_ROWS_COPIED else np.asarray
    columns = {name: own(table[name]) for name in inputs}
    measured = {name: own(table[name]) for name in target.names}
    if not measured:
        raise InputError(f"The left side, {target}, has no column. Put what was measured there.")
    if not table.rows:
        raise InputError("The table has no rows. Check the source.")
    if sigma is not None and weights is not None:
        raise InputError("Give sigma or weights, not both: a weight is 1/sigma², up to a factor.")
    errors = _errors(table, target, columns, sigma)
    weight = None if weights is None else per_row(table, weights, "weights")

    y = measured[str(target.leaf)] if target.op == "name" else evaluate(target, measured)
    ranges = _ranges(columns, y)
    used, units, origins = [*measured, *columns], table.units, table.origins
    found = Observations(
        target,
        y,
        columns,
        _target_sigma(target, measured, errors) if weight is None else _inverse_root(weight),
        absolute=sigma is not None,
        input_sigma={name: errors[name] for name in errors if name in columns},
        units={name: units[name] for name in used if name in units},
        origins={name: origins[name] for name in used if name in origins},
        notes=table.notes_on(dict.fromkeys(used), ranges),
    )
    vars(found)["ranges"] = ranges  # Fills the cache.
    gaps = not np.isfinite(list(ranges.values())).all()
    needed = {quote(name): v for name, v in (measured | columns if gaps else measured).items()}
    needed |= {f"the error of {quote(name)}": values for name, values in errors.items()}
    needed |= {} if weight is None else {"the weight": weight}
    finite = all(np.isfinite(values).all() for values in needed.values())
    if where is not None or weight is not None or not finite:
        chosen = np.ones(table.rows, dtype=bool) if where is None else _meeting(table, where)
        found = _complete(found, chosen if weight is None else chosen & (weight != 0), needed)
    _check(found, weighted=weight is not None)
    return found


def per_row(table: Table, given: Any, option: str) -> Floats:
    """A column's name, a formula of columns, a number or an array, as a value for each row."""
    if isinstance(given, str):
        if given in table:
            return table[given]
        expr = parse(given, columns=table.names)
        given = evaluate(expr, {name: table[name] for name in expr.names})
    try:
        return np.broadcast_to(np.asarray(given, dtype=np.float64), (table.rows,))
    except (TypeError, ValueError):
        raise InputError(
            f"{option} must be a column's name, a formula, a number, "
            f"or one number for each of the {table.rows} rows."
        ) from None


def _ranges(columns: dict[str, Floats], y: Floats) -> dict[str, tuple[float, float]]:
    """Each column's least and greatest value; NaN if any is missing."""
    if not columns:
        return {}
    # By blocks, so that the columns of a row-major matrix are read from memory only once.
    blocks = Rows(columns, y).blocks(len(columns))
    stacks = (np.array(list(block.columns.values())) for block in blocks)
    ends = np.array([(stack.min(axis=1), stack.max(axis=1)) for stack in stacks])
    pairs = zip(ends[:, 0].min(axis=0).tolist(), ends[:, 1].max(axis=0).tolist(), strict=True)
    return dict(zip(columns, pairs, strict=True))


def _errors(
    table: Table, target: Expr, inputs: Mapping[str, Floats], sigma: Any
) -> dict[str, Floats]:
    """The standard deviation of each column that has one."""
    if sigma is None:
        return {}
    example = f"sigma={{{target.names[0]!r}: ...}}"
    if not isinstance(sigma, Mapping):
        if len(target.names) > 1:
            raise InputError(f"{target} has several columns. Say whose error it is: {example}.")
        sigma = {target.names[0]: sigma}
    for name in sigma:
        if name not in inputs and name not in target.names:
            raise InputError(f"sigma names {name!r}, which is not a column of the formula.")
        if name in inputs and name in target.names:
            raise InputError(
                f"{quote(name)} has an error and is on both sides. Move it to one side."
            )
    if not any(name in sigma for name in target.names):
        raise InputError(f"Give the error of the left side too, however small: {example}.")
    return {name: per_row(table, given, "sigma") for name, given in sigma.items()}


def _target_sigma(
    target: Expr, measured: dict[str, Floats], errors: dict[str, Floats]
) -> Floats | None:
    """Errors belong to columns, and are carried through a left side such as `log(y)`."""
    names = [name for name in measured if name in errors]
    if not names or target.op == "name":
        return errors.get(str(target.leaf))
    with np.errstate(all="ignore"):
        parts = [evaluate(derivative(target, name), measured) * errors[name] for name in names]
    negative = np.any([errors[name] < 0 for name in names], axis=0)
    return np.where(negative, -1.0, np.hypot.reduce(parts, axis=0, initial=0.0))


def _inverse_root(weight: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return 1 / np.sqrt(weight)


def _meeting(table: Table, where: str) -> Any:
    condition = parse_condition(where, table.names)
    met = evaluate_condition(condition, {name: table[name] for name in condition.names})
    if not met.any():
        raise InputError(f"No row meets where={where!r}. Widen the condition.")
    return np.broadcast_to(met, table.rows)


def _complete(found: Observations, chosen: Any, needed: dict[str, Floats]) -> Observations:
    """`needed` is keyed by what a message calls each column."""
    if not chosen.any():
        raise InputError("No row in use has a weight above zero. Check the weights.")
    keep = chosen.copy()
    for values in needed.values():
        keep &= np.isfinite(values)
    if not keep.any():
        counts = {key: np.count_nonzero(chosen & np.isfinite(v)) for key, v in needed.items()}
        emptiest = min(counts, key=counts.__getitem__)
        raise InputError(
            f"No row has a value in every column in use: {emptiest} has one on "
            f"{counted(counts[emptiest], 'row')}. Leave it out, or fill it in."
        )
    dropped = int(np.count_nonzero(chosen) - np.count_nonzero(keep))
    note = [f"Left out {counted(dropped, 'row')} with a missing value."] if dropped else []
    return found.select(keep, notes=(*found.notes, *note))


def _check(found: Observations, weighted: bool) -> None:
    if found.target.op != "name" and (undefined := np.count_nonzero(~np.isfinite(found.y))):
        raise InputError(
            f"{found.target} is undefined on {counted(undefined, 'row')}. "
            "Change the left side, or select the other rows with where=."
        )
    size = max(found.y.max(), -found.y.min())
    if size and not 1 / _LARGEST <= size <= _LARGEST:
        raise InputError(
            f"{found.target} reaches {size:.3g}; squared errors need it between 1e-120 and 1e120. "
            "Change its unit, or fit its logarithm."
        )
    if found.sigma is not None:
        wrong = ~((found.sigma > 0) & (found.sigma < np.inf))
        for values in found.input_sigma.values():
            wrong |= values < 0
        if count := np.count_nonzero(wrong):
            fault = "A weight is negative" if weighted else "sigma is zero or negative"
            raise InputError(
                f"{fault} on {counted(count, 'row')}. Correct it, or select rows with where=."
            )


def counted(count: int | np.integer[Any], noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
