"""The one expression type, and the one walk over it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

T = TypeVar("T")
_set = object.__setattr__


class Expr:
    """An immutable formula: a number, a name, or an operator of `OPERATORS` on its arguments.

    Nothing here recurses, so a sum of thousands of terms is as safe as a short one.
    """

    __slots__ = ("_hash", "args", "leaf", "nodes", "op")
    __match_args__ = ("op", "args", "leaf")
    __array_ufunc__ = None  # So that a NumPy scalar on the left defers to the operators below.

    op: str
    args: tuple[Expr, ...]
    leaf: float | str | None
    nodes: int  # Of this binary tree; `size` is what a reader would count.
    _hash: int

    def __init__(self, op: str, args: tuple[Expr, ...] = (), leaf: float | str | None = None):
        nodes = 1
        for arg in args:
            nodes += arg.nodes
        _set(self, "op", op)
        _set(self, "args", args)
        _set(self, "leaf", leaf)
        _set(self, "nodes", nodes)
        _set(self, "_hash", hash((op, args, leaf)))

    def __setattr__(self, attribute: str, value: object) -> None:
        raise AttributeError("an Expr is immutable")

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Expr):
            return NotImplemented
        if self._hash != other._hash:
            return False
        pairs = [(self, other)]
        for a, b in pairs:
            if a is not b:
                if (a.op, a.nodes, a.leaf) != (b.op, b.nodes, b.leaf):
                    return False
                pairs += zip(a.args, b.args, strict=True)
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_flat, ([(node.op, len(node.args), node.leaf) for node in walk(self)],)

    def __add__(self, other: Expr | float) -> Expr:
        return call("add", self, other)

    def __radd__(self, other: float) -> Expr:
        return call("add", other, self)

    def __sub__(self, other: Expr | float) -> Expr:
        return call("sub", self, other)

    def __rsub__(self, other: float) -> Expr:
        return call("sub", other, self)

    def __mul__(self, other: Expr | float) -> Expr:
        return call("mul", self, other)

    def __rmul__(self, other: float) -> Expr:
        return call("mul", other, self)

    def __truediv__(self, other: Expr | float) -> Expr:
        return call("div", self, other)

    def __rtruediv__(self, other: float) -> Expr:
        return call("div", other, self)

    def __pow__(self, other: Expr | float) -> Expr:
        return call("pow", self, other)

    def __rpow__(self, other: float) -> Expr:
        return call("pow", other, self)

    def __neg__(self) -> Expr:
        return Expr("neg", (self,))

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"Expr({self.text()!r})"

    def _repr_latex_(self) -> str:
        return f"${self.latex(6)}$"

    @property
    def value(self) -> float | None:
        """The number that this is, or None if it is anything else."""
        return None if isinstance(self.leaf, str) else self.leaf

    @property
    def names(self) -> tuple[str, ...]:
        """Every name, in order of first use."""
        return tuple({node.leaf: None for node in walk(self) if isinstance(node.leaf, str)})

    @property
    def size(self) -> int:
        """Operators, variables and numbers, counted on the tree that SymPy would build."""
        from lawfit.formula.size import size

        return size(self)

    def substitute(self, values: Mapping[str, Expr | float]) -> Expr:
        """Replace names by formulas or numbers, all at once."""

        def replace(node: Expr) -> Expr:
            return _wrap(values.get(node.leaf, node)) if isinstance(node.leaf, str) else node

        return fold(self, replace, lambda node, args: Expr(node.op, tuple(args)))

    def text(self, digits: int | None = None) -> str:
        """Formula text, rounded to `digits` significant digits; with None, it parses back."""
        from lawfit.formula.printing import text

        return text(self, digits)

    def latex(self, digits: int | None = None) -> str:
        """LaTeX for math mode, in the subset that Matplotlib draws too."""
        from lawfit.formula.latex import latex

        return latex(self, digits)

    def tree(self, digits: int | None = 6) -> str:
        """A drawing of the tree for a terminal."""
        from lawfit.formula.printing import tree

        return tree(self, digits)

    def to_sympy(self) -> Any:
        """The same formula in SymPy, with every digit, and with exact fractions and `pi`."""
        from lawfit.formula.symbolic import to_sympy

        return to_sympy(self)


def number(value: float) -> Expr:
    return Expr("number", (), float(value))


def name(text: str) -> Expr:
    return Expr("name", (), str(text))


def call(op: str, *args: Expr | float) -> Expr:
    return Expr(op, tuple(map(_wrap, args)))


def join(op: str, args: Iterable[Expr]) -> Expr:
    """The sum ("add") or product ("mul") of any number of formulas, from left to right."""
    joined = None
    for arg in args:
        joined = arg if joined is None else Expr(op, (joined, arg))
    return number(op == "mul") if joined is None else joined


def walk(expr: Expr) -> list[Expr]:
    """Every node, each after its arguments, from left to right."""
    nodes, waiting = [], [expr]
    while waiting:
        node = waiting.pop()
        nodes.append(node)
        waiting += node.args
    nodes.reverse()
    return nodes


def fold(expr: Expr, leaf: Callable[[Expr], T], branch: Callable[[Expr, list[T]], T]) -> T:
    """Combine results from the leaves up, calling once for each node in the order of `walk`."""
    stack: list[T] = []
    for node in walk(expr):
        if arity := len(node.args):
            stack[-arity:] = (branch(node, stack[-arity:]),)
        else:
            stack.append(leaf(node))
    return stack[0]


def _wrap(value: Expr | float) -> Expr:
    return value if isinstance(value, Expr) else number(value)


def _from_flat(nodes: list[tuple[str, int, float | str | None]]) -> Expr:
    stack: list[Expr] = []
    for op, arity, leaf in nodes:
        start = len(stack) - arity
        stack[start:] = (Expr(op, tuple(stack[start:]), leaf),)
    return stack[0]
