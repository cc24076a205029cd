"""A search as a file: the formulas that it had, to start from again."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lawfit.errors import InputError
from lawfit.files import write_atomically
from lawfit.formula import Expr, parse
from lawfit.search.method import Candidate

FORMAT, VERSION = "lawfit search", 1


def document(target: Expr, candidates: Iterable[Candidate], evaluations: int) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "target": str(target),
        "evaluations": evaluations,
        "candidates": [
            {"form": str(each.form), "constants": each.constants, "price": each.price}
            for each in candidates
        ],
    }


def write(
    path: str | os.PathLike[str], target: Expr, candidates: Iterable[Candidate], evaluations: int
) -> None:
    write_atomically(path, json.dumps(document(target, candidates, evaluations), indent=1))


def read(path: str | os.PathLike[str]) -> tuple[Expr, list[Candidate]]:
    """The target and the candidates of a saved search."""
    try:
        saved = json.loads(Path(path).expanduser().read_bytes())
        if saved["format"] != FORMAT:
            raise ValueError("it is another kind of file")
        if saved["version"] > VERSION:
            raise ValueError("a newer lawfit wrote it, so upgrade to read it")
        return parse(saved["target"]), [_candidate(**entry) for entry in saved["candidates"]]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise InputError(
            f"Cannot resume from {path} ({error}). Give a checkpoint, or a saved search."
        ) from None


def _candidate(form: str, constants: dict[str, float], price: float) -> Candidate:
    values = {label: float(value) for label, value in constants.items()}
    if not all(map(math.isfinite, [*values.values(), price])):
        raise ValueError("a number is not finite")
    return Candidate(parse(form), values, float(price))
