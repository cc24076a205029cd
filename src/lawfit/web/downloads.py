"""What can be had from one formula: files, and a prediction for typed inputs."""

from __future__ import annotations

import math
from collections.abc import Mapping

from starlette.exceptions import HTTPException
from starlette.responses import Response

from lawfit.errors import InputError
from lawfit.fitting import Fit
from lawfit.fitting.prediction import predict_rows
from lawfit.fitting.saving import to_text
from lawfit.formula import decimal
from lawfit.table import csv_text, read
from lawfit.table.names import unique_names
from lawfit.web.pictures import picture
from lawfit.web.recipes import Recipe
from lawfit.web.views import Result, View, report


def download(result: Result, index: int, recipe: Recipe, file: str) -> Response:
    view = View(result, index)
    content: str | bytes
    if file == "model.json":
        content, media_type = to_text(view.fit.to_dict()), "application/json"
    elif file == "predictions.csv":
        content, media_type = _predictions(view.fit), "text/csv"
    elif file == "report.html":
        content, media_type = report(result, selected=index, recipe=recipe), "text/html"
    elif file == "figure.png":
        content, media_type = picture(view.fit.plot, "png"), "image/png"
    elif draw := view.figures().get(file.removesuffix(".svg")):
        content, media_type = picture(draw), "image/svg+xml"
    else:
        raise HTTPException(404, "This formula has no such file.")
    return Response(
        content, 200, {"Content-Disposition": f"attachment; filename={file}"}, media_type
    )


def prediction(fit: Fit, typed: Mapping[str, str]) -> str:
    """The value and its interval in words, with any caution about extrapolation."""
    cells = {name: [typed.get(f"input{i}", "")] for i, name in enumerate(fit.inputs)}
    row = read(cells or {"": [0]}).with_origins(fit.origins)
    for name, kind in row.kinds.items():
        if kind in ("text", "empty") or (name in fit.origins and kind == "number"):
            wanted = "a date, such as 2024-01-31" if name in fit.origins else "a number"
            raise InputError(f"For {name}, type {wanted}.")
    inputs = {name: row[name] for name in fit.inputs}
    (value,), cautions = predict_rows(fit.formula, inputs, 1, fit.ranges)
    low, high = (limit[0] for limit in fit.band(row, kind="prediction", warn=False))
    lines = [f"{fit.target} = {decimal(value, 6) if math.isfinite(value) else 'undefined'}"]
    if math.isfinite(high - low):
        lines.append(f"95% prediction interval: {decimal(low, 6)} to {decimal(high, 6)}")
    return "\n".join(lines + cautions)


def _predictions(fit: Fit) -> str:
    seen = fit.observations
    assert seen is not None
    inputs = (
        f"{name} ({fit.origins[name]})" if name in fit.origins else name for name in seen.columns
    )
    target = str(fit.target.leaf if fit.target.op == "name" else fit.target)
    names = unique_names([*inputs, target, "predicted", "residual"])
    predicted = fit.predict(seen.columns or {"": seen.y}, warn=False)
    columns = [*seen.columns.values(), seen.y, predicted, seen.y - predicted]
    return csv_text(dict(zip(names, columns, strict=True)))
