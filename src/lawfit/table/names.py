"""Column names: made unique, and searched for a unit."""

from __future__ import annotations

import re
from collections.abc import Iterable

_UNIT_IN_NAME = re.compile(r"\S\s*(?:\(([^()]+)\)|\[([^\[\]]+)\]| / (\S+))$")


def unique_names(headings: Iterable[str]) -> list[str]:
    """Repeats become `x.1`, `x.2`, ... and never take the name of a later column."""
    given = list(headings)
    taken, counts, names = set(given), dict[str, int](), []
    for heading in given:
        name = heading
        while heading in counts and name in taken:
            counts[heading] += 1
            name = f"{heading}.{counts[heading]}"
        counts.setdefault(heading, 0)
        taken.add(name)
        names.append(name)
    return names


def unit_in_name(name: str) -> str | None:
    """The unit in `T (°C)`, `T [K]` or `U / V`."""
    match = _UNIT_IN_NAME.search(name)
    return match[match.lastindex or 0].strip() if match else None
