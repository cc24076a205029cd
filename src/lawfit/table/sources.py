"""The one reader: it tells what a source is, and hands it to the module for that format."""

from __future__ import annotations

import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from lawfit.errors import InputError
from lawfit.table.bulk import bulk_table, parquet_table
from lawfit.table.delimited import decode, find_separator, split_rows
from lawfit.table.fetch import download, drain, unpack
from lawfit.table.frames import memory_table
from lawfit.table.grid import filled_rows, grid_table
from lawfit.table.options import Codes, Options, as_codes
from lawfit.table.table import Table
from lawfit.table.workbook import workbook_table

# Below this size, reading in Python takes less time than importing Polars.
_BULK_BYTES = 500_000
_HEAD = 1 << 20


def read(
    source: Any,
    *,
    sheet: str | int | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    missing: Codes = None,
    dates: str | None = None,
    encoding: str | None = None,
    name: str | None = None,
) -> Table:
    """Read a table of measurements.

    `source` is a path, an http(s) URL, "-" for standard input, an open file, a file's bytes
    (`name` then labels messages), a dict of arrays, a list of records, a data frame or a Table.
    The options settle what a file cannot say itself:

    - `sheet`: a workbook's sheet, by name or by position from 0.
    - `decimal`, `thousands`: the marks in numbers such as `25.461`.
    - `missing`: a code for a missing cell, such as -200 or "ERR", or a list of them.
    - `dates`: "dmy", "mdy" or "ymd", the order in dates such as `01/02/2024`.
    - `encoding`: for text that is neither Unicode nor Windows-1252.
    """
    options = Options(sheet, decimal, thousands, as_codes(missing), dates, encoding)
    if isinstance(source, Table):
        table = source
    elif isinstance(source, str | os.PathLike | bytes) or hasattr(type(source), "read"):
        try:
            table = _stored_table(_locate(source), options)
        except OSError as error:
            raise InputError(f"Cannot read {source}: {error.strerror}. Check the path.") from None
        except InputError as error:
            if name is None and isinstance(source, str | os.PathLike):
                name = "Standard input" if source == "-" else _label(os.fspath(source))
            raise InputError(f"{name}: {error}" if name else str(error)) from None
    else:
        table = memory_table(source, options)
    return table.without_codes(options.missing_numbers) if missing is not None else table


def _locate(source: Any) -> Path | bytes:
    """A file on disk, which may be read in parts, or else all the bytes."""
    if isinstance(source, bytes):
        return source
    if source == "-":
        source = getattr(sys.stdin, "buffer", sys.stdin)
    if not isinstance(source, str | os.PathLike):
        return drain(source.read, "The input")
    if isinstance(source, str) and source.lower().startswith(("http://", "https://")):
        return download(source)
    path = Path(os.path.expanduser(source))
    if os.path.isfile(path):
        return path.absolute()
    if not os.path.exists(path):
        raise InputError("There is no such file. Check the path.")
    with path.open("rb") as pipe:
        return drain(pipe.read, "The input")


def _label(source: str) -> str:
    """A URL's password and query may be secrets, and messages get shared."""
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", source) if "://" in source else source


def _stored_table(source: Path | bytes, options: Options) -> Table:
    if _head(source).startswith(b"\x1f\x8b"):
        source = unpack(source)
    head = _head(source)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return workbook_table(_whole(source), options)
    if options.sheet is not None:
        raise InputError("Only a workbook has sheets. Leave out the sheet.")
    if head.startswith(b"PAR1\x15"):
        return parquet_table(source, options)
    start = head[:200].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if re.match(rb'\{\s*"|\[\s*[\[{\]]', start):
        return _json_table(decode(_whole(source), options), options)
    if re.match(rb"(?i)<(!doctype|html|\?xml)", start):
        raise InputError("This is a web page or XML, not a table. Use the raw file or export CSV.")
    if len(head) == _HEAD and not re.search(rb"[\r\n]", head):
        raise InputError("Its first line is over a million characters long. Is it a table?")
    if len(head) > _BULK_BYTES and (table := bulk_table(source, options)):
        return table
    text = decode(_whole(source), options)
    separator = find_separator(text)
    return grid_table(filled_rows(split_rows(text, separator)), options, separator)


def _json_table(text: str, options: Options) -> Table:
    lines = [line for line in text.split("\n") if line.strip()]
    one_a_line = len(lines) > 1 and all(line.rstrip().endswith("}") for line in lines)
    try:
        data = json.loads(f"[{','.join(lines)}]" if one_a_line else text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not valid JSON ({error}). Export it again.") from None
    if isinstance(data, dict):
        records = [v for v in data.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(records) == 1:  # Like {"data": [...], "count": 3}
            data = records[0]
        elif all(isinstance(column, dict) for column in data.values()):  # As pandas writes it
            keys = dict.fromkeys(key for column in data.values() for key in column)
            data = [{name: column.get(key) for name, column in data.items()} for key in keys]
    if not data:
        raise InputError("The table is empty. Check that it was saved with its data.")
    return memory_table(data, options)


def _head(source: Path | bytes) -> bytes:
    if isinstance(source, bytes):
        return source[:_HEAD]
    with source.open("rb") as file:
        return file.read(_HEAD)


def _whole(source: Path | bytes) -> bytes:
    return source if isinstance(source, bytes) else source.read_bytes()
