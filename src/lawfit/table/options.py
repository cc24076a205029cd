"""What a file cannot say about itself."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from lawfit.errors import InputError

Codes = str | float | Iterable[str | float] | None


@dataclass(frozen=True)
class Options:
    sheet: str | int | None = None
    decimal: str | None = None
    thousands: str | None = None
    missing: tuple[str, ...] = ()
    dates: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        _choose("decimal", self.decimal, (".", ","))
        _choose("thousands", self.thousands, (".", ",", " ", "'", ""))
        _choose("dates", self.dates, ("dmy", "mdy", "ymd"))
        if self.decimal and self.decimal == self.thousands:
            raise InputError(f"decimal and thousands are both {self.decimal!r}. Make them differ.")

    @property
    def decimal_mark(self) -> str | None:
        return self.decimal or {".": ",", ",": "."}.get(self.thousands or "")

    @cached_property
    def missing_numbers(self) -> list[float]:
        """Codes that are numbers match by value, so -200 also matches `-200,0`."""
        numbers = []
        for code in self.missing:
            try:
                numbers.append(float(code.replace(",", ".").replace("−", "-")))
            except ValueError:
                continue
        return numbers


def as_codes(missing: Codes) -> tuple[str, ...]:
    if missing is None:
        return ()
    codes = missing if isinstance(missing, Iterable) and not isinstance(missing, str) else [missing]
    return tuple(str(code).strip() for code in codes)


def spelled(option: str, value: str) -> str:
    """An option as it is written in Python and on the command line, for a message."""
    return f'{option}="{value}" (--{option} "{value}")'


def _choose(option: str, value: str | None, allowed: tuple[str, ...]) -> None:
    if value is not None and value not in allowed:
        raise InputError(f"{option} cannot be {value!r}. Use {' or '.join(map(repr, allowed))}.")
