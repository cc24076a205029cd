"""Write outputs so that a failure never costs the user a file."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from lawfit.errors import InputError


def check_writable(path: str | os.PathLike[str], *, inputs: Iterable[object] = ()) -> None:
    """Refuse an output that cannot be written, or that is one of the `inputs` (paths)."""
    target = _resolved(path)
    if os.path.isdir(target):
        raise InputError(f"Cannot write {path}: it is a folder. Give a file name.")
    if not os.path.isdir(target.parent):
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Create it.")
    exists = os.path.exists(target)
    if not os.access(target.parent, os.W_OK) or (exists and not os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: permission denied. Choose another place.")
    for source in inputs:
        if exists and isinstance(source, str | os.PathLike):
            original = _resolved(source)
            if os.path.exists(original) and target.samefile(original):
                raise InputError(f"Writing {path} would overwrite an input. Choose another name.")


def write_atomically(path: str | os.PathLike[str], content: bytes | str) -> None:
    """Replace the file in one step: a failed or interrupted write leaves the old one whole."""
    data = content.encode() if isinstance(content, str) else content
    given = Path(os.path.expanduser(path))
    try:
        if given.is_char_device() or given.is_fifo():  # These are written to, never replaced.
            given.write_bytes(data)
        else:
            check_writable(path)
            _replace(_resolved(path), data)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".lawfit-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _resolved(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))
