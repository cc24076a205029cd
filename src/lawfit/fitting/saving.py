"""The saved format, which docs/fitting.md specifies. Every later version must still read it."""

from __future__ import annotations

import json
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting.losses import check_loss
from lawfit.fitting.rows import probes
from lawfit.fitting.scores import Scores
from lawfit.fitting.solution import Solution
from lawfit.formula import Expr, Floats, evaluate_all, parse, parse_definitions
from lawfit.table.dates import date_text

if TYPE_CHECKING:
    from lawfit.fitting.result import Fit

FORMAT = "lawfit-model"
VERSION = 1
MAX_BYTES = 1_000_000_000
T = TypeVar("T")


class _Damage(InputError):
    def __init__(self, fault: str = "") -> None:
        super().__init__(f"The model is damaged: {fault}. Restore it from a copy, or fit again.")


def to_document(fit: Fit) -> dict[str, Any]:
    scores = fit.scores
    return {
        "format": FORMAT,
        "version": VERSION,
        "target": str(fit.target),
        "formula": str(fit.formula),
        "inputs": {name: {"low": low, "high": high} for name, (low, high) in fit.ranges.items()},
        "units": dict(fit.units),
        "origins": dict(fit.origins),
        "define": dict(fit.define or {}),
        **_solution_fields(fit.solution),
        "errors": {name: _or_null(error) for name, error in fit.errors.items()},
        "undetermined": list(fit.undetermined),
        "centred": fit.centred and _solution_fields(fit.centred),
        "loss": fit.loss,
        "rows": scores.rows,
        "outliers": scores.outliers,
        **{key: _or_null(getattr(scores, key)) for key in ("log_likelihood", "scatter", "chi2")},
        **{key: _or_null(getattr(fit, key)) for key in _FIGURES},
        "notes": list(fit.notes),
    }


_FIGURES = ("mse", "rmse", "r2", "aicc", "bic", "reduced_chi2", "validation_mse")


def _solution_fields(solution: Solution) -> dict[str, Any]:
    return {
        "form": str(solution.form),
        "values": dict(solution.values),
        "covariance": {
            "free": list(solution.free),
            "noise": _or_null(solution.noise),
            "root": solution.root.T.tolist(),
            "null": solution.null.T.tolist(),
        },
    }


def _or_null(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def to_text(document: dict[str, Any]) -> str:
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def read_document(path: str | os.PathLike[str]) -> Any:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"load takes the path of a saved model, not {type(path).__name__}.")
    try:
        with Path(path).expanduser().open("rb") as file:
            # A glance at the start refuses a table or an endless device without reading it.
            content = file.read(4096)
            if b"{" in content:
                content += file.read(
                    MAX_BYTES if os.fstat(file.fileno()).st_size < MAX_BYTES else 0
                )
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"Cannot read {path}: {reason}. Check the path.") from None
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged, or is not a saved model ({error}). "
            "Give a JSON file that Fit.save or --save wrote."
        ) from None


def from_document(document: Any) -> dict[str, Any]:
    """The fields of a `Fit`, each checked. Figures that follow from others are not read."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("This is not a saved model. Give a file that Fit.save or --save wrote.")
    if (version := _count(document, "version", 1)) > VERSION:
        raise InputError(
            f"This model is in format {version}, from a newer lawfit; this one reads up to format "
            f"{VERSION}. Upgrade lawfit."
        )
    inputs = _field(document, "inputs", dict)
    ranges = {name: _range(_field(inputs, name, dict)) for name in _texts(list(inputs), "inputs")}
    solution = _solution(document, ranges)
    centred = None
    if document.get("centred") is not None:
        centred = _solution(_field(document, "centred", dict), ranges)
    if not _agree(_formula(document, "formula"), (centred or solution).formula, ranges):
        raise _Damage("its formula is not its form with its values put in")
    units, origins, define = (_text_map(document, key) for key in ("units", "origins", "define"))
    parse_definitions(define)
    for origin in origins.values():
        date_text(0.0, origin)  # Refuses what is not an origin.
    scores = Scores(
        rows=_count(document, "rows", max(solution.rank, 1)),
        mse=_number(document, "mse", least=0, null=math.inf),
        r2=_number(document, "r2", null=-math.inf),
        log_likelihood=_number(document, "log_likelihood", null=-math.inf),
        scatter=_number(document, "scatter", least=0, null=math.inf),
        chi2=_optional(document, "chi2"),
        outliers=_count(document, "outliers", 0),
    )
    return {
        "target": _formula(document, "target"),
        "solution": solution,
        "centred": centred,
        "scores": scores,
        "ranges": ranges,
        "loss": check_loss(_field(document, "loss", str)),
        "units": units,
        "origins": origins,
        "define": define or None,
        "validation_mse": _optional(document, "validation_mse"),
        "notes": tuple(_texts(_field(document, "notes", list), "notes")),
    }


def _solution(part: dict[str, Any], ranges: dict[str, tuple[float, float]]) -> Solution:
    form, given = _formula(part, "form"), _field(part, "values", dict)
    values = {name: _number(given, name) for name in _texts(list(given), "values")}
    if set(form.names) != values.keys() | ranges.keys() or values.keys() & ranges.keys():
        raise _Damage("the names in its form are not those of its inputs and values")
    covariance = _field(part, "covariance", dict)
    free = tuple(_texts(_field(covariance, "free", list), "free"))
    root, null = (_vectors(covariance, key, len(free)) for key in ("root", "null"))
    if len(values.keys() & free) != len(free) or root.shape[1] + null.shape[1] != len(free):
        raise _Damage("its covariance does not match its values")
    noise = _number(covariance, "noise", least=0, null=math.inf)
    return Solution(form, values, free, root, null, noise)


@np.errstate(all="ignore")
def _agree(stated: Expr, built: Expr, ranges: dict[str, tuple[float, float]]) -> bool:
    """By value, so that a change in how formulas are printed cannot break old files."""
    if not set(stated.names) <= ranges.keys():
        return False
    first, second = evaluate_all([stated, built], probes(ranges))
    size = np.abs(second[np.isfinite(second)]).max(initial=0.0)
    return bool(np.allclose(first, second, rtol=1e-9, atol=1e-9 * size, equal_nan=True))


def _formula(part: dict[str, Any], key: str) -> Expr:
    text = _field(part, key, str)
    try:
        return parse(text)
    except InputError as error:
        raise _Damage(f"its {key} cannot be read ({str(error).splitlines()[0]})") from None


def _field(part: dict[str, Any], key: str, kind: type[T]) -> T:
    if not isinstance(value := part.get(key), kind) or isinstance(value, bool):
        raise _Damage(f"{key[:40]!r} is missing or of the wrong kind")
    return value


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1.797e308


def _number(
    part: dict[str, Any], key: str, least: float = -math.inf, null: float | None = None
) -> float:
    if null is not None and part.get(key, "") is None:
        return null
    if not _is_number(value := part.get(key)) or part[key] < least:
        raise _Damage(f"{key[:40]!r} is missing or is not a possible number")
    return float(value or 0)


def _optional(part: dict[str, Any], key: str) -> float | None:
    return None if part.get(key, "") is None else _number(part, key, least=0)


def _count(part: dict[str, Any], key: str, least: int) -> int:
    if not least <= (value := _field(part, key, int)) < 2**63:
        raise _Damage(f"{key!r} is not a possible count")
    return value


def _range(part: dict[str, Any]) -> tuple[float, float]:
    low = _number(part, "low")
    return low, _number(part, "high", least=low)


def _texts(items: list[Any], key: str) -> list[str]:
    if not all(isinstance(item, str) for item in items):
        raise _Damage(f"{key!r} holds something that is not text")
    return items


def _text_map(part: dict[str, Any], key: str) -> dict[str, str]:
    mapping = _field(part, key, dict)
    _texts([*mapping, *mapping.values()], key)
    return dict(mapping)


def _vectors(part: dict[str, Any], key: str, length: int) -> Floats:
    vectors = _field(part, key, list)
    for vector in vectors:
        if (
            not isinstance(vector, list)
            or len(vector) != length
            or not all(map(_is_number, vector))
        ):
            raise _Damage(f"{key!r} does not hold a number for each free parameter")
    return np.array(vectors, dtype=np.float64).reshape(len(vectors), length).T
