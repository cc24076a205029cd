"""Bytes from a URL, a stream or a gzip file, within limits."""

from __future__ import annotations

import gzip
import tempfile
import time
import zlib
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

from lawfit.errors import InputError
from lawfit.table import limits

_CHUNK = 1 << 20


def download(url: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    deadline = time.monotonic() + limits.DEADLINE

    def next_chunk(size: int) -> bytes:
        if time.monotonic() > deadline:
            raise TimeoutError(f"not finished after {limits.DEADLINE:g} s")
        return bytes(response.read1(size))

    try:
        request = Request(url, headers={"User-Agent": "lawfit"})
        with urlopen(request, timeout=limits.TIMEOUT) as response:
            size = int(response.headers.get("Content-Length") or 0)
            limits.check_bytes(size, "The download")
            data = drain(next_chunk, "The download")
            if len(data) < size:
                raise HTTPException("the connection closed early")
            return data
    except InputError:
        raise
    except (OSError, HTTPException, ValueError) as error:
        raise InputError(
            f"The download failed ({error}). Check the address, or save the file and give its path."
        ) from None


def unpack(source: Path | bytes) -> bytes:
    try:
        with gzip.open(BytesIO(source) if isinstance(source, bytes) else source) as file:
            return drain(file.read, "The unpacked file")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"The gzip file is damaged ({error}). Get it again.") from None


def drain(read: Callable[[int], bytes | str], what: str) -> bytes:
    """Everything that `read` gives. It waits on disk until it is known to be within the limit."""
    with tempfile.SpooledTemporaryFile(32 * _CHUNK) as spool:
        while chunk := read(_CHUNK):
            spool.write(chunk.encode() if isinstance(chunk, str) else chunk)
            limits.check_bytes(spool.tell(), what)
        spool.seek(0)
        return spool.read()
