import re

import pytest

import lawfit
from lawfit.formula import OPERATORS, call, name
from lawfit.web import report
from lawfit.web.pictures import typeset

DATA = {"x": [0, 1, 2, 3], "y": [1, 3, 2, 5]}


def test_a_report_stands_alone():
    page = report(lawfit.compare(["y = a*x + b", "y = a*x^2"], DATA))
    assert not re.search(r'<script|<link|<button|(src|href)="(?!data:)', page)
    assert page.count("data:image/svg+xml") == 3


def test_a_loaded_model_has_a_report():
    saved = lawfit.fit("y = a*x + b", DATA).to_dict()
    assert "± 0.52" in report(lawfit.Fit.from_dict(saved))


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("column", ["<b>$x$ & y</b>", "温度"])
def test_names_stay_text(column):
    fit = lawfit.fit(f"y = a*`{column}`", {column: DATA["x"], "y": DATA["y"]})
    page = report(fit)
    assert "<b>" not in page
    assert column.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;") in page


@pytest.mark.parametrize("operator", OPERATORS)
def test_every_operator_is_typeset(operator):
    expr = call(operator, *[name("x") + 1] * OPERATORS[operator].arity) - name("T (°C)")
    assert "<svg" in typeset(f"y = {expr.latex()}", "")
