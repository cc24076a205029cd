"""A formula as source for another tool, with every digit.

A column's name is only ever an identifier that we have checked, or an escaped string.
"""

from __future__ import annotations

import json
import keyword
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from itertools import count

from lawfit.errors import InputError
from lawfit.formula.expr import Expr, fold, join
from lawfit.formula.operators import OPERATORS
from lawfit.formula.printing import Notation, Piece, decimal
from lawfit.formula.tokens import blanked

_SPREADSHEET_LENGTH = 8192  # Excel's limit on one formula.
_RUN = 200  # Python and R recurse once for each term of a sum, so long ones go in brackets.
_PYTHON_WORDS = {*keyword.kwlist, "np", "sp", "float", "formula"}
# Keywords, and the names that <math.h> or the compiler may define as macros.
_C_WORDS = re.compile(
    "alignas|alignof|asm|auto|bool|break|case|char|const|constexpr|continue|default|do|double|else"
    "|enum|extern|false|float|for|goto|if|inline|int|linux|long|nullptr|register|restrict|return"
    "|short|signed|sizeof|static|static_assert|struct|switch|thread_local|true|typedef|typeof"
    "|typeof_unqual|union|unix|unsigned|void|volatile|while|i386|math_errhandling|fabs|fdim|NAN"
    "|INFINITY|HUGE|MAXFLOAT|DOMAIN|SING|OVERFLOW|UNDERFLOW|[TP]LOSS"
    r"|(M|FP|HUGE|MATH)_\w*[^_]"
)
_R_WORDS = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break", "pi"}
_R_WORDS |= {"TRUE", "FALSE", "NULL", "Inf", "NaN", "NA"}
_R_WORDS |= {f"NA_{kind}_" for kind in ("integer", "real", "complex", "character")}


def export(
    expr: Expr, to: str, inputs: Sequence[str] | None = None, target: Expr | None = None
) -> str:
    """Write `expr` for one of `LANGUAGES`.

    Code is a function `predict` of `inputs`, in that order; a spreadsheet reads them from A2, B2
    and so on. `target` is the left side of the equation, if it has one.
    """
    if to not in LANGUAGES:
        raise InputError(f"Cannot export to {to!r}. Choose one of: {', '.join(LANGUAGES)}.")
    return LANGUAGES[to](expr, list(dict.fromkeys([*(inputs or ()), *expr.names])), target)


def _latex(expr: Expr, inputs: list[str], target: Expr | None) -> str:
    return expr.latex() if target is None else f"{target.latex()} = {expr.latex()}"


def _python(expr: Expr, inputs: list[str], target: Expr | None) -> str:
    names = _identifiers(inputs, _PYTHON_WORDS.__contains__)
    notation = Notation(
        names.__getitem__, function=lambda op: op.python or f"np.{op.name}({{}})",
        pi="np.pi", power="**",
    )  # fmt: skip
    return _lines(
        "import numpy as np\n\n",
        f"def predict({', '.join(names.values())}):",
        *(f"    # {line}" for line in _legend(names, target)),
        *(f"    {name} = np.asarray({name}, dtype=float)" for name in names.values()),
        f"    return {notation.write(_in_runs(expr))}",
    )


def _sympy(expr: Expr, inputs: list[str], target: Expr | None) -> str:
    def number(value: float) -> str:
        text = decimal(value)
        return text if text.isdigit() else f'sp.Float("{text}", 17)'

    def exact(node: Expr, args: list[Piece]) -> Piece:
        # Python would work out 2/3 as a float before SymPy saw it.
        if node.op in ("div", "pow") and not re.search("[A-Za-z]", args[0].text + args[1].text):
            args[0] = Piece(f"sp.S({args[0].text})")
        return notation.branch(node, args)

    names = _identifiers(inputs, _PYTHON_WORDS.__contains__)
    notation = Notation(
        names.__getitem__, number, lambda op: op.sympy or f"sp.{op.name}({{}})",
        pi="sp.pi", power="**",
    )  # fmt: skip
    body = fold(_in_runs(expr), notation.leaf, exact).text
    return _lines(
        "import sympy as sp\n",
        *(f"{name} = sp.Symbol({column!a})" for column, name in names.items()),
        *(f"# {line}" for line in _legend({}, target)),
        f"formula = {body if expr.names else f'sp.S({body})'}",
    )


def _c(expr: Expr, inputs: list[str], target: Expr | None) -> str:
    names = _identifiers(inputs, lambda name: bool(_C_WORDS.fullmatch(name)))
    notation = Notation(
        names.__getitem__, lambda value: re.sub(r"^(\d+)$", r"\1.0", decimal(value)),
        lambda op: op.c or f"{op.name}({{}})", pi="3.141592653589793", power=None,
    )  # fmt: skip
    arguments = ", ".join(f"double {name}" for name in names.values()) or "void"
    return _lines(
        "#include <math.h>\n",
        *(f"// {line}" for line in _legend(names, target)),
        f"double predict({arguments})\n{{\n    return {notation.write(expr)};\n}}",
    )


def _r(expr: Expr, inputs: list[str], target: Expr | None) -> str:
    names = _identifiers(inputs, _R_WORDS.__contains__)
    notation = Notation(names.__getitem__, function=lambda op: op.r or f"{op.name}({{}})")
    return _lines(
        *(f"# {line}" for line in _legend(names, target)),
        f"predict_formula <- function({', '.join(names.values())}) {{",
        *(f"  {name} <- as.double({name})" for name in names.values()),  # Integers overflow.
        f"  {notation.write(_in_runs(expr))}\n}}",
    )


def _spreadsheet(expr: Expr, inputs: list[str], target: Expr | None) -> str:
    cells = {column: _letters(i) + "2" for i, column in enumerate(inputs)}
    formula = Notation(
        cells.__getitem__, lambda value: decimal(value).upper(),
        lambda op: op.spreadsheet or f"{op.name.upper()}({{}})", pi="PI()", minus_before_power=True,
    ).write(expr)  # fmt: skip
    # N of a text is zero, which is how a spreadsheet formula carries a comment.
    for column in expr.names:
        shown = blanked(column[:100]).replace('"', '""')
        formula += f' + N("{cells[column]} is {shown}")'
    if len(formula) >= _SPREADSHEET_LENGTH:
        raise InputError(
            f"The formula has {len(formula):,} characters, and a spreadsheet's cell holds "
            f"{_SPREADSHEET_LENGTH:,}. Export to another language, or use fewer terms."
        )
    return "=" + formula


def _letters(index: int) -> str:
    return (_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _identifiers(columns: Collection[str], reserved: Callable[[str], bool]) -> dict[str, str]:
    """A distinct ASCII identifier for each column: its own name wherever the language allows."""

    def plain(column: str) -> str:
        letters = unicodedata.normalize("NFKD", column).encode("ascii", "ignore").decode()
        word = "_".join(re.findall("[A-Za-z0-9]+", letters))
        word = column if re.fullmatch(r"[A-Za-z]\w*", column, re.ASCII) else word
        word = word if word[:1].isalpha() else "x" + word
        return word + "_" * (reserved(word) or word in OPERATORS)

    names = {column: plain(column) for column in columns}
    taken = {column for column, name in names.items() if name == column}
    for column, name in names.items():
        if name != column:
            options = (name if i == 1 else f"{name}{i}_" for i in count(1))
            names[column] = next(n for n in options if n not in taken and not reserved(n))
            taken.add(names[column])
    return names


def _legend(names: dict[str, str], target: Expr | None) -> list[str]:
    """Comments on what is computed and which columns were renamed, each on one safe line."""
    lines = [] if target is None else [f"The value of {json.dumps(target.text())}."]
    return lines + [f"{n} is the column {json.dumps(c)}." for c, n in names.items() if n != c]


def _in_runs(expr: Expr) -> Expr:
    terms, rest = [], expr
    while rest.op in ("add", "sub"):
        terms.append(rest.args[1] if rest.op == "add" else -rest.args[1])
        rest = rest.args[0]
    terms = [rest, *reversed(terms)]
    return join("add", (join("add", terms[i : i + _RUN]) for i in range(0, len(terms), _RUN)))


def _lines(*lines: str) -> str:
    return "\n".join(lines) + "\n"


LANGUAGES: dict[str, Callable[[Expr, list[str], Expr | None], str]] = {
    "latex": _latex,
    "python": _python,
    "sympy": _sympy,
    "c": _c,
    "r": _r,
    "spreadsheet": _spreadsheet,
}
