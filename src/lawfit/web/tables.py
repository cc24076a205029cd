"""A table as the page offers it: its columns, a first choice among them, and its first rows."""

from __future__ import annotations

from pathlib import Path

from lawfit.formula import quote
from lawfit.table import Table, read
from lawfit.web.views import render

_PREVIEW_ROWS = 6
_PACKAGE = Path(__file__).parents[1]


def examples_folder() -> Path:
    """A wheel carries the examples inside the package; a checkout has them at its root."""
    packaged = _PACKAGE / "examples"
    return packaged if packaged.is_dir() else _PACKAGE.parents[1] / "examples"


def offer(table: Table, file: str) -> dict[str, str]:
    columns = table.describe()
    readable = {column.name: table[column.name] for column in columns if column.missing is not None}
    numbers = read(readable)
    usable, _ = numbers.usable_inputs()
    # The target is usually last, unless it is followed by its own error.
    errors = {f"{prefix}{name}": name for name in usable for prefix in ("d", "sigma_")}
    target = next((name for name in reversed(usable) if name not in errors), None)
    sigma = next((name for name in usable if name in errors and errors[name] == target), "")
    inputs, notes = numbers.usable_inputs([target or "", sigma])
    html = render(
        "table.html",
        table=table,
        file=file,
        columns=columns,
        target=target,
        inputs=inputs,
        notes=[*table.notes, *notes],
        preview={name: values[:_PREVIEW_ROWS].tolist() for name, values in readable.items()},
    )
    line = f"{quote(target)} = a*{quote(inputs[0])} + b" if target is not None and inputs else ""
    return {"html": html, "sigma": sigma, "form": line}
