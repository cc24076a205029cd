"""Column names and units."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

_UNIT_IN_NAME = re.compile(r"\S\s*(?:\(([^()]+)\)|\[([^\[\]]+)\]| / (\S+))$")
_BRACKETED = re.compile(r"[(\[](.*)[)\]]")
_SYMBOLS = (
    r"[GMkhcdmµμunp]?(?:m|g|s|A|K|mol|Hz|N|Pa|J|W|V|F|Ω|[oO]hm|S|T|H|[lL]|M|eV|bar|Wh|Ah|rad|cal"
    r"|Bq|Gy|Sv|pc|Nm|C)[23²³]?|AU|au|h|hr|min|sec|d|yr|deg[CF]?|dB[mA]?|pp[mb]|rpm|psi|atm|Torr|mmHg"
    r"|in|ft|lbs?|mph|px|lx|lux|Å|USD|EUR|GBP|a\.u\.|arb\..*|sccm|kgf"
)
_WORDS = (
    r"(?:kilo|centi|milli|micro|nano)?(?:second|minute|hour|day|year|met(?:er|re)|gram|volt|amp"
    r"|ampere|watt|newton|joule|pascal|lit(?:er|re)|degree|count|unit|percent|kelvin|celsius|hertz)s?"
)
_UNIT = re.compile(
    rf"[(\[].*[)\]]|[-–—%‰$€£1]|°.{{0,6}}|(?i:{_WORDS}|[dmyhs]{{2,4}}[-/.:][dmyhs/.: -]+)"
    rf"|(?:{_SYMBOLS}|1|%)(?:[/*·^ -]\S{{1,12}})?"
)


def as_name(cell: str | float) -> str:
    """A heading on one line, without control characters, and with accents as they are typed."""
    text = cell if isinstance(cell, str) else f"{cell:.15g}"
    text = re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text).replace("\ufeff", "").replace("\u200b", "")
    return unicodedata.normalize("NFC", text).strip()


def as_unit(cell: str) -> str | None:
    unit = as_name(match[1] if (match := _BRACKETED.fullmatch(cell)) else cell)
    return unit if unit.strip("-–—") else None


def looks_like_units(cells: Sequence[str | float], share: float = 0.5) -> bool:
    """Whether more than this share of the filled cells are units that we know."""
    filled = [str(cell) for cell in cells if cell != ""]
    return sum(bool(_UNIT.fullmatch(cell)) for cell in filled) > share * len(filled)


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


def likely_meant(name: str, columns: Iterable[str], likeness: float = 0.6) -> str | None:
    """The column that is this name with a unit, or else the one spelled most like it."""
    wanted, folded = name.casefold(), {column.casefold(): column for column in columns}
    with_unit = [key for key in folded if re.match(rf"{re.escape(wanted)}\s*[(\[/]", key)]
    close = with_unit or difflib.get_close_matches(wanted, folded, 1, likeness)
    return folded[close[0]] if close else None


def unit_in_name(name: str) -> str | None:
    """The unit in `T (°C)`, `T [K]` or `U / V`."""
    match = _UNIT_IN_NAME.search(name.replace("（", "(").replace("）", ")"))
    return match[match.lastindex or 0].strip() if match else None
