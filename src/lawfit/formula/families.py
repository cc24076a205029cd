"""`poly` and `softmax`: calls that stand for a whole family of terms."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from itertools import combinations_with_replacement

from lawfit.errors import InputError
from lawfit.formula.expr import Expr, call, join
from lawfit.formula.operators import ONE

MAX_TERMS = 5_000
MAX_SHARES = 100


def poly(args: list[Expr]) -> list[Expr]:
    """Every monomial up to a degree, each once, lowest degree first."""
    *inputs, last = args
    degree = last.value
    if not inputs or degree is None or degree < 0 or not degree.is_integer():
        raise InputError("poly takes its inputs and then a whole degree, as in poly(x, 3).")
    # Each of the two alone is a floor for the count, which could otherwise take long to compute.
    countable = max(degree, len(inputs)) <= 10**6 and min(degree, len(inputs)) <= 100
    count = math.comb(len(inputs) + int(degree), len(inputs)) if countable else math.inf
    if count > MAX_TERMS:
        stated = f"{count:,}" if count < 10**30 else "more than a million"
        raise InputError(
            f"This poly would have {stated} terms; the limit is {MAX_TERMS:,}. "
            "Lower the degree or use fewer inputs."
        )
    return [
        join("mul", (inputs[i] if k == 1 else inputs[i] ** k for i, k in Counter(chosen).items()))
        for total in range(int(degree) + 1)
        for chosen in combinations_with_replacement(range(len(inputs)), total)
    ]


def softmax(args: list[Expr]) -> list[Expr]:
    """One share an argument, written with differences so that large arguments cannot overflow."""
    if not 2 <= len(args) <= MAX_SHARES:
        raise InputError(
            f"softmax takes 2 to {MAX_SHARES} inputs, as in softmax(x1, x2); this has {len(args)}."
        )
    return [
        1 / join("add", [ONE, *(call("exp", v - u) for j, v in enumerate(args) if j != i)])
        for i, u in enumerate(args)
    ]


def weighted(weight: Expr, term: Expr) -> Expr:
    """weight*term, as one would write it: `c`, `c*x*y`, `c/(1 + u)`."""
    later = []
    while term.op in ("mul", "div"):
        later.append(term)
        term = term.args[0]
    product = weight if term.leaf == 1 else weight * term
    for node in reversed(later):
        product = Expr(node.op, (product, node.args[1]))
    return product


FAMILIES: dict[str, Callable[[list[Expr]], list[Expr]]] = {"poly": poly, "softmax": softmax}
