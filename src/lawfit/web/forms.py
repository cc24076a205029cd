"""From the page's fields to library keywords. Only those named here can be set by a request."""

from __future__ import annotations

import math
import re
from typing import Any

from starlette.datastructures import QueryParams

from lawfit.errors import InputError

LONGEST_SEARCH = 3600
MOST_FORMS = 12


def reading_options(fields: QueryParams) -> dict[str, Any]:
    options = _texts(fields, "sheet", "decimal", "thousands", "dates", "encoding")
    if missing := fields.get("missing", "").split():
        options["missing"] = missing
    return options


def find_options(fields: QueryParams) -> tuple[str, dict[str, Any]]:
    """The target, and the keywords of `find`."""
    if "target" not in fields:
        raise InputError("No target is chosen. Mark the column to explain.")
    options: dict[str, Any] = {"inputs": fields.getlist("inputs")}
    options |= _texts(fields, "method", "where", "sigma", "loss")
    for name, kind in (("time_limit", float), ("max_size", int), ("random_state", int)):
        if text := fields.get(name, "").strip():
            options[name] = _number(text, kind, name.replace("_", " "))
    if options.get("time_limit", 0) > LONGEST_SEARCH:
        raise InputError(f"The page searches for up to {LONGEST_SEARCH} s. Give a shorter time.")
    if operators := re.findall(r"[^\s,]+", fields.get("operators", "")):
        options["operators"] = operators
    options["inputs"] = [name for name in options["inputs"] if name != options.get("sigma")]
    return fields["target"], options


def fit_options(fields: QueryParams) -> tuple[list[str], dict[str, Any]]:
    """The forms, one a line, and the keywords of `fit` or `compare`."""
    forms = [line.strip() for line in fields.get("forms", "").splitlines() if line.strip()]
    if not 0 < len(forms) <= MOST_FORMS:
        raise InputError(f"Type from 1 to {MOST_FORMS} forms, one a line, such as y = a*x + b.")
    options = _texts(fields, "where", "sigma", "loss")
    for name in ("start", "fixed"):
        pairs = [pair.rpartition("=") for pair in fields.get(name, "").split(",") if pair.strip()]
        if pairs:
            options[name] = {key.strip(): _number(value, float, name) for key, _, value in pairs}
    return forms, options


def _texts(fields: QueryParams, *names: str) -> dict[str, Any]:
    return {name: text for name in names if (text := fields.get(name, "").strip())}


def _number(text: str, kind: type[float] | type[int], label: str) -> float:
    try:
        if math.isfinite(value := kind(text)):
            return value
    except (ValueError, OverflowError):
        pass
    wanted = "a whole number" if kind is int else "a number"
    raise InputError(f"The {label} has {text.strip()!r}. Give {wanted} there.")
