"""Numbers as people write them: decimal commas, thousands marks, percentages, units."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from lawfit.table.options import Options

_PLAIN_SIGNS = str.maketrans("−–‐‑－＋．，％’\xa0\u202f\u2009", "-----+.,%'   ")
_CURRENCY = "$€£¥₹"
_NUMBER = re.compile(
    rf"""(?P<open>\()? (?P<sign>[-+])?\ ? (?:(?P<currency>[{_CURRENCY}])\ ?(?P<inner>-)?)?
    (?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)
    (?:(?:[eEdD]|\ ?[x×*·]\ ?10\^)(?P<exponent>[-+]?\d{{1,4}}))?
    (?P<after>-)?
    (?:\ ?(?P<unit>[%{_CURRENCY}]|[°\w](?<!\d)[\w°/^·]{{0,9}}))? (?(open)\))""",
    re.VERBOSE,
)
_DIGITS = {
    mark: re.compile(
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?P<group>[{other}' ])(?:\d{{2,3}}(?P=group))*\d{{3}})"
        rf"(?:[{mark}](?P<fraction>\d*))?"
    )
    for mark, other in (".,", ",.")
}
# A cell in which the mark can only be a decimal mark: `1,5` or `0,125`, but not `1,500`.
_PROOF = {
    mark: re.compile(
        rf"^[-+−]?(?![1-9]\d{{0,2}}[{mark}]\d{{3}}%?$)(?:\d*|\d+(?:[{other} \xa0\u202f]\d{{3}})+)"
        rf"[{mark}]\d+(?:[eE][-+]?\d+| ?%)?$",
        re.MULTILINE,
    )
    for mark, other in (".,", ",.")
}
_WORDS = {"true": 1.0, "false": 0.0, "inf": float("inf"), "infinity": float("inf")}
_WORDS |= {"+inf": float("inf"), "-inf": -float("inf"), "-infinity": -float("inf")}
_LONGEST = 400


class Reading(NamedTuple):
    value: float
    unit: str = ""
    group: str = ""


def read_number(cell: str, mark: str) -> Reading | None:
    """The cell's value if `mark` is the decimal mark."""
    if (word := cell.lower()) in _WORDS:
        return Reading(_WORDS[word])
    parts = _NUMBER.fullmatch(cell.translate(_PLAIN_SIGNS)) if len(cell) < _LONGEST else None
    digits = parts and _DIGITS[mark].fullmatch(parts["digits"])
    if not parts or not digits:
        return None
    minuses = sum(map(bool, (parts["sign"] == "-", parts["open"], parts["inner"], parts["after"])))
    if minuses > 1:
        return None
    unit, group = parts["unit"] or parts["currency"] or "", digits["group"] or ""
    exponent = int(parts["exponent"] or 0) - (2 if unit == "%" else 0)
    value = float(f"{digits['whole'].replace(group, '')}.{digits['fraction'] or 0}e{exponent}")
    return Reading(-value if minuses else value, unit, group)


def is_number(cell: str) -> bool:
    return any(read_number(cell, mark) for mark in ".,")


def has_unit(cell: str) -> bool:
    """Like `330 nm`, which is a name unless the cells below it are alike."""
    return any((r := read_number(cell, mark)) and r.unit.isalpha() for mark in ".,")


def proven_marks(cells: Iterable[object]) -> frozenset[str]:
    """The decimal marks that some cell uses beyond doubt."""
    text = "\n".join(cell for cell in cells if isinstance(cell, str))
    return frozenset(mark for mark in ".," if mark in text and _PROOF[mark].search(text))


def choose_mark(
    readings: dict[str, dict[str, Reading | None]], marks: frozenset[str], options: Options
) -> str | None:
    """A column's decimal mark, or None when it cannot be told.

    `readings` has each cell under each mark, and `marks` are those proven anywhere in the table.
    """
    failures = {mark: sum(r is None for r in cells.values()) for mark, cells in readings.items()}
    best = [mark for mark in ".," if failures[mark] == min(failures.values())]
    if options.thousands == "":
        return next((m for m in best if not _groups(readings[m].values(), ".,")), best[0])
    if options.decimal_mark in best:
        return options.decimal_mark
    if len(best) == 1:
        # `1.250` beside `2,5` is 1250 or a slip of the finger, unless a cell shows both marks.
        other = "," if best[0] == "." else "."
        grouped = [cell for cell, r in readings[best[0]].items() if r and r.group == other]
        doubtful = grouped and all(readings[other][cell] for cell in grouped)
        return None if doubtful and (other == "." or other in marks) else best[0]
    if not ambiguous_cells(readings):
        return "."
    if _groups(readings[","].values(), "."):  # Like 25.461
        return None if "," in marks else "."
    return next(iter(marks)) if len(marks) == 1 else None  # Like 25,461


def ambiguous_cells(readings: dict[str, dict[str, Reading | None]]) -> list[str]:
    point, comma = readings["."], readings[","]
    return [cell for cell in point if point[cell] and comma[cell] and point[cell] != comma[cell]]


def _groups(readings: Iterable[Reading | None], marks: str) -> bool:
    return any(reading and reading.group and reading.group in marks for reading in readings)
