"""What the user knows about the formula, checked before the search starts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting import Observations
from lawfit.formula import OPERATORS, Expr, bounds, derivative, parse_definitions, quote
from lawfit.search.dimensions import Dimensions
from lawfit.search.templates import Template, match

Box = dict[str, tuple[float, float]]
_SPELLINGS = {
    spelling: op.name
    for op in OPERATORS.values()
    if op.name != "neg"
    for spelling in (op.symbol or op.name, *op.aliases)
} | {"**": "pow"}
_MOST_BOXES = 64


@dataclass(frozen=True)
class Knowledge:
    operators: frozenset[str] | None = None  # keys of OPERATORS, and defined functions
    max_size: int | None = None
    definitions: Mapping[str, tuple[tuple[str, ...], Expr]] = field(default_factory=dict)
    monotonic: Mapping[str, int] = field(default_factory=dict)
    ranges: Box = field(default_factory=dict)  # of the whole table
    template: Template | None = None
    dimensions: Dimensions | None = None

    @classmethod
    def checked(cls, observations: Observations, options: Mapping[str, Any]) -> Knowledge:
        """From the steering options of `find` that were given."""
        define, size = options.get("define"), options.get("max_size")
        definitions, columns = parse_definitions(define), list(observations.columns)
        if size is not None and not (isinstance(size, int | np.integer) and size >= 1):
            raise InputError(f"max_size is {size!r}. Give a whole number, 1 or more.")
        template, units = options.get("template"), options.get("units")
        knowledge = cls(
            _operators(options["operators"], definitions) if "operators" in options else None,
            None if size is None else int(size),
            definitions,
            _directions(options.get("monotonic", {}), columns),
            observations.ranges,
            None if template is None else Template.read(template, columns, define),
            None if units is None else Dimensions.read(units, columns, observations.target),
        )
        if knowledge.template and size and (least := knowledge.template.least_size) > size:
            raise InputError(f"The template alone has size {least}. Raise max_size, or drop it.")
        if knowledge.template and knowledge.dimensions:
            raise InputError("Units cannot be traced through a template. Give one or the other.")
        return knowledge

    @property
    def constrains(self) -> bool:
        return self.operators is not None or bool(self.max_size or self.monotonic)

    def admits(self, formula: Expr) -> bool:
        """Whether a formula, with its numbers in, breaks nothing that the user asked for."""
        parts = [formula] if self.template is None else self.template.parts_of(formula)
        return (
            parts is not None
            and (self.max_size is None or formula.size <= self.max_size)
            and (self.operators is None or self._keeps_to_operators(parts))
            and all(self._is_monotonic(formula, *item) for item in self.monotonic.items())
        )

    def _keeps_to_operators(self, formulas: Iterable[Expr]) -> bool:
        assert self.operators is not None
        bodies = [self.definitions[label] for label in self.operators & self.definitions.keys()]
        waiting = list(formulas)
        while waiting:
            node = waiting.pop()
            calls = (match(body, node, arguments) for arguments, body in bodies if node.args)
            if (arguments := next(filter(None, calls), None)) is not None:
                waiting += arguments.values()
            elif not node.args or node.op.replace("neg", "sub") in self.operators:
                waiting += node.args
            elif node.names:  # Otherwise it is a way to write a number, such as 1/2.
                return False
        return True

    def _is_monotonic(self, formula: Expr, column: str, direction: int) -> bool:
        """Proved by interval bounds on the slope, halving the data's range where they are loose."""
        if column not in formula.names:
            return True
        slope = derivative(formula, column) * direction
        boxes = [{label: self.ranges[label] for label in formula.names}]
        for _ in range(_MOST_BOXES):
            box = boxes.pop(0)
            low, high = bounds(slope, box)
            if high < 0:
                return False
            if not (low >= 0 and np.isfinite(bounds(formula, box)).all()):
                widest = max(box, key=lambda j: np.ptp(box[j]) / (np.ptp(self.ranges[j]) or 1))
                start, end = box[widest]
                middle = (start + end) / 2
                boxes += [box | {widest: half} for half in ((start, middle), (middle, end))]
            if not boxes:
                return True
        return False


def _operators(given: Any, definitions: Mapping[str, object]) -> frozenset[str]:
    known = _SPELLINGS | {label: label for label in definitions}
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError('operators is a list, as in ["+", "*", "exp"].')
    given = list(given)
    for spelling in given:
        if not isinstance(spelling, str) or spelling not in known:
            raise InputError(f"There is no operator {spelling!r}. Choose from {' '.join(known)}.")
    if not given:
        raise InputError('operators is empty. List some, as in ["+", "*", "exp"].')
    if unused := [label for label in definitions if label not in given]:
        raise InputError(f"{unused[0]} is defined but is not among the operators. List it there.")
    return frozenset(known[spelling] for spelling in given)


def _directions(given: Any, columns: list[str]) -> dict[str, int]:
    if not isinstance(given, Mapping):
        raise InputError('monotonic maps inputs to 1 (rising) or -1, as in {"dose": 1}.')
    for column, direction in given.items():
        if column not in columns:
            listed = ", ".join(map(quote, columns))
            raise InputError(
                f"monotonic names {column!r}, which is not an input. They are: {listed}."
            )
        if direction not in (1, -1):
            raise InputError(f"monotonic[{column!r}] is {direction!r}. Give 1 (rising) or -1.")
    return dict(given)
