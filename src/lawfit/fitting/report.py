"""A fit in words and digits, for a terminal and for a notebook."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from lawfit.fitting.observations import counted
from lawfit.fitting.rows import probes
from lawfit.formula import Expr, blanked, decimal, evaluate, fold, number, quote

if TYPE_CHECKING:
    from lawfit.fitting.result import Fit

_LOSS_NAMES = {"squared": "", "relative": ", by relative error", "robust": ", by a robust loss"}


def as_text(fit: Fit) -> str:
    return printable([fit.equation(), "", *_details(fit)])


def as_markdown(fit: Fit) -> str:
    """The details are an indented block of code, in which names and notes stay text."""
    equation = fit.equation(latex=True).replace("<", r"\lt ").replace(">", r"\gt ")
    return printable([f"$${equation}$$", "", *("    " + line for line in _details(fit))])


def printable(lines: Iterable[str]) -> str:
    """Join lines, so that no name or note can send a control code to the terminal."""
    return "\n".join(map(blanked, lines))


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Columns padded to one width, each to the left ("<") or right (">")."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = [f"{side}{width}" for side, width in zip(sides, widths, strict=False)]
    return ["  ".join(map(format, row, layout)).rstrip() for row in rows]


def with_error(value: float, error: float) -> tuple[str, str]:
    """The error to two digits, and the value to the same place."""
    if not 0 < error < math.inf:
        return decimal(value, 12 if error == 0 else 6), "0" if error == 0 else "inf"
    if error < 1e-12 * abs(value):
        return decimal(value, 13), decimal(error, 1)
    place = _exponent(error, 2) - 1
    lead = max(_exponent(value, 15), place + 1) if value else place + 1
    if -3 <= lead < 6:
        shown, bar = (f"{round(x, -place):z.{max(-place, 0)}f}" for x in (value, error))
        return shown, bar if place >= -7 else decimal(error, 2)
    lead = max(lead, -300)
    shown, bar = (f"{x / 10.0**lead:z.{lead - place}f}e{lead}" for x in (value, error))
    return shown, bar if lead - place <= 5 else decimal(error, 2)


def enough_digits(fit: Fit) -> int | None:
    """Six, or more where terms cancel: rounding must stay far below the fit's own error."""
    points = probes(fit.ranges)
    exact = np.atleast_1d(evaluate(fit.formula, points))
    defined = np.isfinite(exact)
    if not defined.any():
        return 6
    with np.errstate(all="ignore"):
        size = float(np.ptp(exact[defined]) or np.abs(exact[defined]).max())
        allowed = max(min(0.01 * fit.rmse, 1e-4 * size), 1e-9 * size)
        for digits in range(6, 17):
            change = np.atleast_1d(evaluate(_rounded(fit.formula, digits), points)) - exact
            if np.abs(change[defined]).max() <= allowed:
                return digits
    return None


def _rounded(formula: Expr, digits: int) -> Expr:
    def leaf(node: Expr) -> Expr:
        return node if node.value is None else number(float(decimal(node.value, digits)))

    return fold(formula, leaf, lambda node, args: Expr(node.op, tuple(args)))


def _exponent(value: float, digits: int) -> int:
    return int(f"{value:.{digits - 1}e}".partition("e")[2])


def constants(fit: Fit) -> list[tuple[str, str, str]]:
    """Each parameter's name, its value, and its error or the reason why it has none."""
    remarks = dict.fromkeys(fit.fixed, "fixed") | dict.fromkeys(fit.undetermined, "undetermined")
    values = fit.values
    shown = {name: with_error(values[name], error) for name, error in fit.errors.items()}
    return [(name, value, remarks.get(name, f"± {bar}")) for name, (value, bar) in shown.items()]


def _details(fit: Fit) -> list[str]:
    table = [(f"  {quote(name)}", value, error) for name, value, error in constants(fit)]
    columns = (
        quote(name) + (f" [{unit}]" if (unit := fit.units.get(name)) and unit not in name else "")
        for name in dict.fromkeys([*fit.target.names, *fit.inputs])
    )
    figures = [f"R² {_share(fit.r2)}", f"RMSE {decimal(fit.rmse, 4)}", f"MSE {decimal(fit.mse, 9)}"]
    if fit.validation_mse is not None:
        figures.append(f"validation MSE {decimal(fit.validation_mse, 4)}")
    if fit.reduced_chi2 is not None:
        figures.append(f"reduced χ² {decimal(fit.reduced_chi2, 3)}")
    figures += [f"AICc {fit.aicc:.1f}"] if math.isfinite(fit.aicc) else []
    parameters = [f"Parameters of {fit.form}", *aligned(table, "<><"), ""] if table else []
    return [
        *parameters,
        f"Columns: {', '.join(columns)} ({counted(fit.rows, 'row')}{_LOSS_NAMES[fit.loss]})",
        "   ".join(figures),
        *(f"Note: {note}" for note in fit.notes),
    ]


def _share(r2: float) -> str:
    """Enough digits to show how far it is from 1."""
    gap = 1 - r2
    return decimal(r2, min(max(2 - math.floor(math.log10(gap)), 4), 12) if 0 < gap < 1 else 4)
