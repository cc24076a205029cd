"""Text files: their encoding, their separator and their rows."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator

from lawfit.errors import InputError
from lawfit.table.aligned import aligned_rows, has_number
from lawfit.table.options import Options
from lawfit.table.rows import Row

# Short tables hold too little text to tell legacy code pages apart: `°C` passes for Chinese.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SEPARATORS = {
    "\t": re.compile(r"\t"),
    ";": re.compile(r";"),
    "|": re.compile(r"\|"),
    ",": re.compile(r","),
    " ": re.compile(r"[^\s,;|] +[-+−.]?\d(?!\d?:)"),
}
_SNIFFED_LINES = 40
_SAMPLE = 200_000


def decode(data: bytes, options: Options) -> str:
    import chardet

    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    try:
        return data.decode(options.encoding or found["encoding"] or "utf-8")
    except LookupError:
        raise InputError(f"{options.encoding!r} is not an encoding. Try 'cp1251'.") from None
    except UnicodeError as error:
        raise InputError(
            f"This is not a text table, a workbook, Parquet or JSON ({error}). If it is text, "
            "name its encoding with encoding= (--encoding)."
        ) from None


def find_separator(text: str) -> str:
    """Judge by the lines that hold numbers: titles and names hold any punctuation."""
    lines = [line[:2000] for line in text[:_SAMPLE].splitlines() if line.strip(" \t,;")]
    numeric = [line for line in lines[:1000] if has_number(line)]
    sample = (numeric or lines)[-_SNIFFED_LINES:]
    candidates = [
        separator
        for separator, pattern in _SEPARATORS.items()
        if sum(bool(pattern.search(line)) for line in sample) >= len(sample) / 2
    ]
    if "," in candidates and _is_one_column(lines, sample):
        return "\t"
    if len(candidates) < 2:
        return candidates[0] if candidates else _rarer_separator(lines)
    from clevercsv import Detector

    body = re.sub(r" +", " ", "\n".join(line.strip(" ") for line in sample)).replace("\0", "")
    # A space may also group thousands, or lie in text, so it separates only in want of these.
    allowed = [c for c in candidates if c in "\t;|"] or candidates
    dialect = Detector().detect(body + "\n", delimiters=allowed)
    return dialect.delimiter if dialect and dialect.delimiter in allowed else allowed[0]


def split_rows(text: str, separator: str) -> Iterator[Row]:
    file = io.StringIO(text, newline=None)
    if separator == " ":
        yield from aligned_rows([line.rstrip().expandtabs() for line in file])
        return
    # A spreadsheet that saves such a file again pads its lines with commas.
    lines = file if separator == "," else (line.rstrip(",\n") + "\n" for line in file)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num - line > 1 and _swallowed_rows(cells, separator):
                raise csv.Error("a quotation mark is not closed")
            yield Row(line, [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {line} cannot be read: {error}. Check its quotes.") from None


def _is_one_column(lines: list[str], sample: list[str]) -> bool:
    """One name above numbers with decimal commas."""
    named = bool(lines) and not re.search(r"[,;\t|]|^[-\d]", lines[0]) and lines[0].count(" ") < 2
    return named and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines[1:200] + sample)


def _rarer_separator(lines: list[str]) -> str:
    """Most rows have a single cell: the first line tells whether there are more columns."""
    return next((s for s in "\t;," if lines and s in lines[0]), "\t")


def _swallowed_rows(cells: list[str], separator: str) -> bool:
    inner = [line for cell in cells for line in cell.splitlines()[1:]]
    return sum(separator in line and has_number(line) for line in inner) > 1
