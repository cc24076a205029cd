"""Columns separated or aligned with spaces."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from lawfit.table.rows import Row

# A quoted cell, a date with its time, or a word with the bracketed unit that follows it.
_WORD = re.compile(
    r'"([^"]*)"|(\d+[-/.]\d+[-/.]\d+ \d+:\d\S*(?: [AP]M)?'
    r"|[(\[][^()\[\]]{1,20}[)\]](?!\S)|\S+(?: [(\[][^\d\s][^()\[\]]{0,20}[)\]])?)"
)


def has_number(line: str) -> bool:
    return not line.startswith("#") and bool(re.search(r"(?:^|[\s,;|\"])[-+−.]?\d", line))


def aligned_rows(lines: list[str]) -> Iterator[Row]:
    words = [list(_WORD.finditer(line)) for line in lines]
    numeric = [found for found in words if found and has_number(found[0].string)]
    counts = Counter(map(len, numeric))
    width = max(counts, key=lambda count: (count * counts[count], count), default=0)
    full = [found for found in numeric if len(found) == width]
    spans = [
        (min(row[i].start() for row in full), max(row[i].end() for row in full))
        for i in range(width)
    ]
    for number, (line, found) in enumerate(zip(lines, words, strict=True), start=1):
        cells = [word[1] or word[2] or "" for word in found]
        if cells[1:] and cells[0] in ("#", "%", "//") and len(cells) != width:
            cells = ["# " + cells[1], *cells[2:]]
        if len(cells) > width and len(wide := re.split(r" {2,}", line.strip())) == width:
            cells = wide
        elif 0 < len(cells) < width:
            cells = _by_position(found, spans) or cells
        yield Row(number, cells)


def _by_position(words: list[re.Match[str]], spans: list[tuple[int, int]]) -> list[str] | None:
    """Cells of a row with gaps, if each word lies under one column. Single spaces show no gap."""
    if words[0].start() == 0 and "  " not in words[0].string:
        return None
    cells = [""] * len(spans)
    for word in words:
        under = [
            i for i, (start, end) in enumerate(spans) if start < word.end() and word.start() < end
        ]
        if len(under) != 1 or cells[under[0]]:
            return None
        cells[under[0]] = word[1] or word[2] or ""
    return cells
