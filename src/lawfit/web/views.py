"""Tables and results as HTML. The page and the report share these templates."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from lawfit.errors import InputError
from lawfit.fitting import Comparison, Fit
from lawfit.fitting.report import constants
from lawfit.formula import LANGUAGES, decimal
from lawfit.search import Found
from lawfit.web.pictures import data_url, on_screen, picture, typeset
from lawfit.web.recipes import Recipe

if TYPE_CHECKING:
    from jinja2 import Environment
    from matplotlib.figure import Figure

Result = Fit | Sequence[Fit] | Found

STATIC = Path(__file__).with_name("static")
_LARGEST_TREE = 80
_LANGUAGE_NAMES = {"latex": "LaTeX", "sympy": "SymPy"}


def report(result: Result, *, selected: int | None = None, recipe: Recipe | None = None) -> str:
    """One HTML file that needs no server, script or network."""
    view = View(result, selected)
    figures = {name: data_url(picture(draw)) for name, draw in view.figures().items()}
    style = "".join((STATIC / f"{name}.css").read_text("utf-8") for name in ("base", "result"))
    return render("report.html", view=view, figures=figures, recipe=recipe, style=style)


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


class View:
    """A result's formulas, one of which is being inspected."""

    def __init__(self, result: Result, selected: int | None = None) -> None:
        self.found = result if isinstance(result, Found) else None
        self.comparison = result if isinstance(result, Comparison) else None
        if isinstance(result, Found):
            self.fits = list(dict.fromkeys([*result.front, *result.rivals]))
        else:
            self.fits = [result] if isinstance(result, Fit) else list(result)
        if not self.fits:
            raise InputError("There is no formula to show. Give a fit, or what `find` returned.")
        self.pick = self.fits.index(self.found.best) if self.found else 0
        self.selected = self.pick if selected is None else selected
        if self.selected >= len(self.fits):
            raise InputError(f"This result has no formula {selected}. Choose one from its list.")
        self.fit = self.fits[self.selected]

    def figures(self) -> dict[str, Callable[[], Figure]]:
        from lawfit import plots

        figures: dict[str, Callable[[], Figure]] = {}
        if self.fit.observations is not None:
            figures["fit"] = lambda: on_screen(self.fit.plot())
        if self.fit.formula.size <= _LARGEST_TREE:
            figures["tree"] = lambda: plots.plot_tree(self.fit.formula)
        if self.found:
            front = self.found.plot
            figures["overview"] = lambda: on_screen(front(), 0.72)
        elif self.fits[1:] and all(fit.observations is not None for fit in self.fits):
            figures["overview"] = lambda: plots.plot_fits(self.fits)
        return figures

    def constants(self) -> list[tuple[str, str, str]]:
        return constants(self.fit)

    def scores(self) -> dict[str, str]:
        fit = self.fit
        scores = {
            "RMSE": fit.rmse,
            "MSE": fit.mse,
            "Held-out MSE": fit.validation_mse,
            "Reduced χ²": fit.reduced_chi2,
        }
        known = {name: _short(score) for name, score in scores.items() if score is not None}
        return {"R²": decimal(fit.r2, 6), **known, "Rows": f"{fit.rows:,}"}

    def shares(self) -> dict[str, float]:
        several = self.fit.inputs[1:] and self.fit.observations is not None
        return self.fit.importance() if several else {}

    def exports(self) -> dict[str, str]:
        exports = {"Text": f"{self.fit.target} = {self.fit.formula}"}
        for language in LANGUAGES:
            try:
                text = self.fit.export(language)
            except InputError as error:
                text = str(error)
            exports[_LANGUAGE_NAMES.get(language, language.capitalize())] = text
        return exports


def _short(value: float | None, digits: int = 4) -> str:
    return "–" if value is None or not math.isfinite(value) else decimal(value, digits)


def _breakable(formula: object) -> Markup:
    """Formula text that wraps after an operator, and never inside a number such as 1e-9."""
    return Markup().join(
        map(Markup("<span>{}</span>").format, re.split(r"(?<=[*/ ])", str(formula)))
    )


@cache
def _environment() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("lawfit.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"short": _short, "breakable": _breakable, "count": "{:,}".format}
    environment.globals["typeset"] = typeset
    return environment
