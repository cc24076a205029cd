"""A known outer form whose parts are unknown functions, each of its own inputs."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from lawfit.errors import InputError
from lawfit.formula import OPERATORS, Expr, parse, parse_definitions, quote

_CALL = re.compile(r"`[^`]*`|([^\W\d]\w*)\s*\(((?:`[^`]*`|[^()`])*)(\)?)")
_FUNCTIONS = {*OPERATORS, *(a for op in OPERATORS.values() for a in op.aliases), "poly", "softmax"}


class Template(NamedTuple):
    body: Expr  # in the columns, and a name for each part
    parts: dict[str, tuple[str, ...]]  # the inputs of each; a parameter is a part with none

    @classmethod
    def read(cls, text: Any, columns: Sequence[str], define: Mapping[str, str] | None) -> Template:
        if not isinstance(text, str):
            raise InputError('template is formula text, as in "m*f(L, g) + h(g)".')
        known = _FUNCTIONS | parse_definitions(define).keys()
        parts: dict[str, tuple[str, ...]] = {}
        position = 0
        while call := _CALL.search(text, position):
            function, position = call[1], call.end(1) if call[1] else call.end()
            if function is None or function in known:
                continue
            inputs = [
                item.strip().strip("`") for item in re.findall(r"(?:`[^`]*`|[^,`])+", call[2])
            ]
            if strangers := [item for item in inputs if item not in columns] or not call[3]:
                fault = repr(strangers[0]) if isinstance(strangers, list) else "a formula"
                raise InputError(
                    f"The template gives {function} {fault}, which is not an input. "
                    f"They are: {', '.join(map(quote, columns))}."
                )
            if parts.setdefault(label := f"{function}()", tuple(inputs)) != tuple(inputs):
                raise InputError(f"The template calls {function} in two ways. Use two names.")
            text, position = f"{text[: call.start()]}`{label}`{text[call.end() :]}", call.start()
        if not parts:
            raise InputError("The template has no unknown part, such as f(x). Use fit for it.")
        body = parse(text, columns=columns, define=define)
        if strangers := [label for label in body.names if label not in (*columns, *parts)]:
            raise InputError(
                f"The template uses {quote(strangers[0])}, which is not an input. "
                f"Correct it, or write an unknown constant as {strangers[0]}()."
            )
        return cls(body, parts)

    @property
    def least_size(self) -> int:
        return self.body.size

    def parts_of(self, formula: Expr) -> list[Expr] | None:
        """What stands for each part in `formula`, or None if it does not follow the template."""
        found = match(self.body, formula, self.parts)
        if found is None or any(set(found[p].names) - set(self.parts[p]) for p in self.parts):
            return None
        return list(found.values())


def match(pattern: Expr, formula: Expr, holes: Collection[str]) -> dict[str, Expr] | None:
    """What to put for the names `holes` so that `pattern` becomes `formula`, if anything will."""
    found: dict[str, Expr] = {}
    pairs = [(pattern, formula)]
    while pairs:
        wanted, node = pairs.pop()
        if isinstance(wanted.leaf, str) and wanted.leaf in holes:
            if found.setdefault(wanted.leaf, node) != node:
                return None
        elif (wanted.op, wanted.leaf) != (node.op, node.leaf):
            return None
        pairs += zip(wanted.args, node.args, strict=False)
    return found
