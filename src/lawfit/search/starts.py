"""The formulas that a search starts from: the user's guesses, and an earlier search's."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from lawfit.errors import InputError
from lawfit.fitting import Observations, check_loss
from lawfit.fitting.request import Options
from lawfit.formula import parse_equation, quote
from lawfit.search import checkpoints
from lawfit.search.found import Found
from lawfit.search.knowledge import Knowledge
from lawfit.search.method import Candidate, constant_names
from lawfit.table import Table

_NATS_A_NODE = 2.5  # a method that adopts a start prices it properly


def guessed(
    options: Mapping[str, Any], rows: Observations, table: Table, knowledge: Knowledge
) -> list[Candidate]:
    """Each guess, fitted as `fit` would fit it."""
    guesses, define, candidates = options.get("guesses", ()), options.get("define"), []
    for text in [guesses] if isinstance(guesses, str) else guesses:
        left, form = parse_equation(text, columns=table.names, define=define)
        if left not in (None, rows.target):
            raise InputError(f"The guess {text!r} is for {left}, not {rows.target}. Correct it.")
        if barred := [
            label for label in form.names if label in table and label not in rows.columns
        ]:
            raise InputError(f"The guess {text!r} uses {quote(barred[0])}. Add it to the inputs.")
        loss = check_loss(options.get("loss", "squared"))
        fit = Options({}, {}, {}, loss, None).fit(form, rows.of(form.names), table)
        if not knowledge.admits(fit.formula):
            raise InputError(
                f"The guess {text!r} breaks operators, max_size, template or monotonic. "
                "Change the guess, or that option."
            )
        candidates.append(
            Candidate(form, fit.values, _NATS_A_NODE * form.size + 4 * len(fit.values))
        )
    return candidates


def resumed(source: Any, rows: Observations, knowledge: Knowledge) -> list[Candidate]:
    """The candidates of a `Found` or a checkpoint that the present options allow."""
    if isinstance(source, Found):
        target, candidates = source.best.target, source.candidates
    elif isinstance(source, str | os.PathLike):
        target, candidates = checkpoints.read(source)
    else:
        raise InputError("resume takes the result of find, or the path of a checkpoint.")
    if target != rows.target:
        raise InputError(f"That search was for {target}, not {rows.target}. Resume another.")
    for candidate in candidates:
        if lost := [label for label in candidate.formula.names if label not in rows.columns]:
            raise InputError(f"That search used {quote(lost[0])}. Add it to the inputs.")
    return [candidate for candidate in candidates if knowledge.admits(candidate.formula)]


def constant(rows: Observations, table: Table, knowledge: Knowledge) -> list[Candidate]:
    """The answer when nothing better is found."""
    label = next(constant_names(table.names))
    candidate = Candidate(
        parse_equation(label)[1], {label: float(rows.y[0] + np.mean(rows.y - rows.y[0]))}, 6.0
    )
    return [candidate] if knowledge.admits(candidate.formula) else []
