"""Dates and times of day, from text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

_CLOCK = (
    r"(?P<hour>\d{1,4})(?::|\.(?=\d\d\.))(?P<minute>[0-5]\d)"
    r"(?:[:.](?P<second>[0-5]\d(?:[.,]\d+)?))?(?: ?(?P<half>[ap])m)?"
)
_TIME = re.compile(_CLOCK, re.IGNORECASE)
_LAP = re.compile(r"(\d+):([0-5]\d[.,]\d+)")
_DAYS = re.compile(r"(-?\d{1,9}) days?,? \+?(\d\d?):(\d\d):(\d\d(?:\.\d+)?)")  # Python, pandas
_PERIOD = re.compile(r"(-?)PT(\d{1,9})H(\d\d?)M(\d\d?(?:\.\d+)?)S")  # OpenDocument
_DATE = re.compile(
    r"(?:[a-z]{3,9},? )??"  # A weekday
    r"(?P<day>\d{1,4}(?P<mark>[-/.])\d{1,2}(?P=mark)\d{1,4}|\d{4}[-/]\d\d"
    r"|(?:\d{1,4}[-/. ]+)?[a-z]{3,9}[-/. ]+(?:\d{1,2}[-/, ]+)?\d{2,4})"
    rf"(?:[T, _]+(?P<clock>{_CLOCK})(?: ?(?:Z|UTC|GMT)?(?P<zone>[-+]\d\d(?::?\d\d)?)?))?",
    re.IGNORECASE,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_IN_ANY_ORDER = (
    "%Y %m %d",
    "%Y %m",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%Y %b %d",
    "%d %b %y",
    "%b %Y",
    "%B %Y",
)
_FORMATS = {
    "dmy": (*_IN_ANY_ORDER, "%d %m %Y", "%d %m %y"),
    "mdy": (*_IN_ANY_ORDER, "%m %d %Y", "%m %d %y"),
    "ymd": (*_IN_ANY_ORDER, "%y %m %d"),
}
ORDERS = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}


def read_time(cell: str) -> float | None:
    """Seconds since midnight, or on a stopwatch."""
    if lap := _LAP.fullmatch(cell):
        return 60 * int(lap[1]) + float(lap[2].replace(",", "."))
    if span := _DAYS.fullmatch(cell):
        return 86_400 * int(span[1]) + 3600 * int(span[2]) + 60 * int(span[3]) + float(span[4])
    if span := _PERIOD.fullmatch(cell):
        return (-1 if span[1] else 1) * (3600 * int(span[2]) + 60 * int(span[3]) + float(span[4]))
    if not (clock := _TIME.fullmatch(cell)):
        return None
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] in "pP" else 0)
    return (
        3600 * hour + 60 * int(clock["minute"]) + float((clock["second"] or "0").replace(",", "."))
    )


def read_date(cell: str, order: str) -> datetime | None:
    """The moment that a cell names; in UTC if it has a time zone."""
    if _ISO.match(cell):
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(cell)
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    parts = _DATE.fullmatch(cell) if len(cell) < 60 else None
    day = parts and _read_day(parts["day"], order)
    if not parts or not day:
        return None
    seconds = read_time(parts["clock"] or "") or 0.0
    if zone := parts["zone"]:
        minutes = int(zone[-2:]) if len(zone) > 3 else 0
        seconds -= (-1 if zone[0] == "-" else 1) * (3600 * int(zone[1:3]) + 60 * minutes)
    with suppress(OverflowError):
        return day + timedelta(seconds=seconds)
    return None


def is_moment(cell: str) -> bool:
    return read_time(cell) is not None or any(read_date(cell, order) for order in ORDERS)


def possible_orders(cells: Iterable[str]) -> dict[str, dict[str, datetime | None]]:
    """The orders of day, month and year that read the most cells, each with its own result."""
    cells = list(cells)
    first = {cell: read_date(cell, "ymd") for cell in cells}
    if all(_ISO.match(cell) for cell in cells):
        return {"ymd": first}
    readings = {order: {c: read_date(c, order) for c in cells} for order in ("dmy", "mdy")}
    if any(cell.partition(" ")[0].count(".") == 2 for cell in cells):
        # Where dates are written with points, the day comes before the month.
        readings = {"dmy": readings["dmy"]} if all(readings["dmy"].values()) else readings
    # 24/01/05 is nearly always a valid year-first date: it counts if it makes the record shorter.
    if all(_rank(first) > _rank(other) for other in readings.values()):
        readings["ymd"] = first
    most = max(_rank(reading)[0] for reading in readings.values())
    best = {order: reading for order, reading in readings.items() if _rank(reading)[0] == most}
    return {"ymd": first} if all(reading == first for reading in best.values()) else _distinct(best)


def _distinct(
    readings: dict[str, dict[str, datetime | None]],
) -> dict[str, dict[str, datetime | None]]:
    order, reading = next(iter(readings.items()))
    return {order: reading} if all(other == reading for other in readings.values()) else readings


def _rank(reading: dict[str, datetime | None]) -> tuple[int, timedelta]:
    known = [moment for moment in reading.values() if moment]
    return len(known), min(known) - max(known) if known else timedelta()


@lru_cache(maxsize=4096)
def _read_day(text: str, order: str) -> datetime | None:
    words = re.sub(r"[-/., ]+", " ", text)
    for pattern in _FORMATS[order]:
        with suppress(ValueError):
            return datetime.strptime(words, pattern)
    return None
