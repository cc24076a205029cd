"""`lawfit show`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import click

from lawfit.cli import options
from lawfit.cli.output import say, say_json


@click.command()
@click.argument("source", metavar="TABLE")
@options.json
@options.reading
def show(source: str, json: bool, **reading: Any) -> None:
    """Show how a table is understood.

    Lists its columns with their kinds, units, ranges and counts of missing cells.
    """
    from lawfit.fitting.observations import counted
    from lawfit.fitting.report import aligned, printable

    table = options.read_table(source, reading)
    columns = table.describe()
    notes = [*(column.problem for column in columns if column.problem), *table.notes]
    if json:
        described = [asdict(column) for column in columns]
        say_json({"rows": table.rows, "columns": described, "notes": notes})
        return
    rows = [["column", "kind", "unit", "missing", "range"]]
    rows += (
        [c.name, c.kind, c.unit or "", "" if c.missing is None else f"{c.missing:,}", c.range]
        for c in columns
    )
    heading = f"{counted(table.rows, 'row')}, {counted(len(columns), 'column')}"
    remarks = [f"Note: {note}" for note in notes]
    say(printable([heading, "", *aligned(rows, "<<<><"), *[""] * bool(notes), *remarks]))
