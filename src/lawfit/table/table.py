"""The table that every function takes its data from."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

import numpy as np

from lawfit.errors import InputError
from lawfit.formula import Floats
from lawfit.table.codes import likely_code, without_codes
from lawfit.table.column import Column, Description, Kind
from lawfit.table.dates import date_text, recount
from lawfit.table.names import likely_meant, unit_in_name

# What spreadsheets and data frame libraries call the row numbers that they write out.
_UNNAMED = re.compile(r"(\.\d+)?|Unnamed: \d+|__index_level_\d+__")
_MOST_ROWS_LOST = 0.5


class Table:
    """Named columns of equal length. Get one from `lawfit.read`.

    A column may be given as a function, which is called when the column is first needed. `numeric`
    names those known to hold plain numbers, so that asking for units or kinds does not load them.
    """

    def __init__(
        self,
        columns: Mapping[str, Column | Callable[[], Column]],
        rows: int,
        *,
        notes: Iterable[str] = (),
        numeric: Iterable[str] = (),
    ) -> None:
        self._columns = dict(columns)
        self._numeric = frozenset(numeric)
        self._notes = tuple(notes)
        self.names = tuple(columns)
        self.rows = rows

    def __getitem__(self, name: str) -> Floats:
        """The column as float64, with NaN for missing cells."""
        column = self._column(name)
        if column.problem:
            raise InputError(f"Column {name!r} {column.problem}")
        return column.values

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __repr__(self) -> str:
        return f"<Table of {self.rows} rows: {_listed(self.names)}>"

    @property
    def kinds(self) -> dict[str, Kind]:
        known = self._known()
        return {name: known[name].kind if name in known else "number" for name in self.names}

    @property
    def units(self) -> dict[str, str]:
        """Units of the columns that state one, in their name, a units row or their cells."""
        stated = {name: column.unit for name, column in self._known().items()}
        units = {name: stated.get(name) or unit_in_name(name) for name in self.names}
        return {name: unit for name, unit in units.items() if unit}

    @property
    def origins(self) -> dict[str, str]:
        """How each column of dates is counted, such as "days since 2024-01-31"."""
        return {name: c.unit for name, c in self._known().items() if c.kind == "date" and c.unit}

    @property
    def notes(self) -> tuple[str, ...]:
        """What a person should know about how the table was read."""
        return self.notes_on(self._known())

    def notes_on(
        self, names: Iterable[str], ranges: Mapping[str, tuple[float, float]] | None = None
    ) -> tuple[str, ...]:
        """The notes on the whole table and on these columns. Known `ranges` save reading them."""
        notes = list(self._notes)
        for name in names:
            column = self._column(name)
            code = (
                likely_code(column.values, (ranges or {}).get(name))
                if column.kind == "number"
                else ()
            )
            notes += [f"Column {name!r} {note}" for note in column.notes + code]
        return tuple(notes)

    def noting(self, *notes: str) -> Table:
        return Table(self._columns, self.rows, notes=notes + self._notes, numeric=self._numeric)

    def without_codes(self, codes: list[float]) -> Table:
        """The same table with these numbers taken as missing."""
        columns = {name: partial(self._without_codes, name, codes) for name in self.names}
        return Table(columns, self.rows, notes=self._notes, numeric=self._numeric)

    def with_origins(self, origins: Mapping[str, str]) -> Table:
        """The same table with its dates counted from a model's origins, ready for prediction."""
        columns = dict(self._columns)
        for name, origin in origins.items():
            if name in self and self._column(name).kind == "date":
                columns[name] = recount(self._column(name), origin)
        return Table(columns, self.rows, notes=self._notes, numeric=self._numeric)

    def usable_inputs(self, excluded: Iterable[str] = ()) -> tuple[list[str], list[str]]:
        """The columns that a search takes by default, and notes on those left out.

        A column of numbers that could not be read is an error: leaving it out would hide the law.
        """
        skipped = set(excluded)
        left_out: dict[str, list[str]] = {}
        present = {}
        for name in (name for name in self.names if name not in skipped):
            column = self._column(name)
            if column.kind == "unclear":
                raise InputError(
                    f"Column {name!r} {column.problem} Or name the inputs, and leave it out."
                )
            if reason := _useless(name, column):
                left_out.setdefault(reason, []).append(name)
            else:
                present[name] = int(np.count_nonzero(np.isfinite(column.values)))
        if sparse := self._sparse(present, [name for name in skipped if name in self]):
            left_out["too often missing"] = sparse
        notes = [f"Left out as {why}: {_listed(names)}." for why, names in left_out.items()]
        return [name for name in present if name not in sparse], notes

    def describe(self) -> list[Description]:
        """Each column's kind, unit, range and count of missing cells."""
        units = self.units
        return [_describe(name, self._column(name), units.get(name)) for name in self.names]

    def _sparse(self, present: dict[str, int], required: list[str]) -> list[str]:
        """Taking the fullest columns first, those that would cost over half of the rows."""
        gappy = sorted((n for n in present if present[n] < self.rows), key=lambda n: -present[n])
        keep = np.ones(self.rows if gappy else 0, dtype=bool)
        for name in required if gappy else ():
            if not self._column(name).problem:
                keep &= np.isfinite(self[name])
        fewest, sparse = (1 - _MOST_ROWS_LOST) * keep.sum(), []
        for name in gappy:
            narrowed = keep & np.isfinite(self[name])
            if narrowed.sum() < fewest:
                sparse.append(name)
            else:
                keep = narrowed
        return sparse

    def _column(self, name: str) -> Column:
        if name not in self:
            raise InputError(self._unknown(str(name)))
        column = self._columns[name]
        if not isinstance(column, Column):
            column = self._columns[name] = column()
        return column

    def _without_codes(self, name: str, codes: list[float]) -> Column:
        return without_codes(self._column(name), codes)

    def _known(self) -> dict[str, Column]:
        """Every column but the plain numbers that are still on disk."""
        return {
            name: self._column(name)
            for name in self.names
            if name not in self._numeric or isinstance(self._columns[name], Column)
        }

    def _unknown(self, name: str) -> str:
        close = likely_meant(name, self.names)
        hint = "" if close is None else f" Did you mean {close!r}?"
        if self.names == tuple(f"x{i}" for i in range(len(self.names))) and not name[1:].isdigit():
            hint = f" Name the columns, in a header or as in {{{name!r}: values}}."
        return f"There is no column {name!r}.{hint} The columns are {_listed(self.names)}."


def _useless(name: str, column: Column) -> str | None:
    if column.kind in ("text", "empty"):
        return column.kind
    low, high = _range(column.values)
    if low is None:
        return "empty"
    if low == high:
        return "constant"
    if _UNNAMED.fullmatch(name) and (column.values % 1 == 0).all():
        return "an unnamed index"
    return None


def _range(values: Floats) -> tuple[float | None, float | None]:
    finite = np.isfinite(values)
    known = values if finite.all() else values[finite]
    return (float(known.min()), float(known.max())) if known.size else (None, None)


def _describe(name: str, column: Column, unit: str | None) -> Description:
    low, high = _range(column.values)
    show = partial(date_text, origin=unit or "") if column.kind == "date" else "{:.6g}".format
    span = "" if low is None or high is None else f"{show(low)} to {show(high)}"
    missing = None if column.problem else int(np.count_nonzero(~np.isfinite(column.values)))
    problem = f"Column {name!r} {column.problem}" if column.kind == "unclear" else None
    return Description(name, column.kind, unit, span, low, high, missing, problem)


def _listed(names: Iterable[str], most: int = 20) -> str:
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if quoted[most:] else "")
