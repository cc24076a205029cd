"""The formulas that an island starts from: a constant, a line and power laws."""

from __future__ import annotations

from random import Random

import numpy as np

from lawfit.kernels.tape import Reals
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import ONE, TEMPLATE, Call, Sum, column, raised

MOST_COLUMNS = 30


def seeds(columns: Reals, y: Reals, language: Language, rng: Random) -> tuple[list[Sum], list[Sum]]:
    """Those to fit as they stand, and those whose exponents are to be fitted."""
    if language.parts:
        return [], [_in_template(language, rng) for _ in range(8)]
    centred = columns - columns.mean(axis=1, keepdims=True)
    centred /= np.abs(centred).max(axis=1, keepdims=True)
    likeness = np.nan_to_num(np.abs(centred @ (y - y.mean())) / centred.std(axis=1))
    count = min(MOST_COLUMNS, max(1, len(y) // 3))
    chosen = np.argsort(-likeness, kind="stable")[:count].tolist()

    law = odd = ONE.sized(1.0)
    usable, positive = (
        np.isfinite(y) & (y != 0),
        [index for index in chosen if language.positive[index]],
    )
    if positive and usable.sum() > len(positive):
        logs = np.column_stack([*np.log(columns[positive]), np.ones(len(y))])[usable]
        slopes = np.linalg.lstsq(logs, np.log(np.abs(y[usable])), rcond=1e-9)[0].tolist()
        for index, slope in zip(positive, slopes, strict=False):
            law = law.times(column(index), float(round(slope)) if language.style.whole else slope)
    for index in chosen:
        odd = odd.times(column(index)) if language.signed[index] else odd
    line = (ONE, *map(column, chosen))
    return [(ONE,), line], list(
        dict.fromkeys([(law,), (law, ONE), (ONE.sized(1.0),), (law.times(odd),)])
    )


def _in_template(language: Language, rng: Random) -> Sum:
    """Each part is a column or a constant, of any size."""
    args = []
    for part in language.parts:
        term = rng.choice([ONE, *map(column, sorted(part))])
        size = rng.choice((1.0, 1.0, -1.0, 0.1, 10.0))
        args.append((term.sized(size),))
    return (raised(Call(TEMPLATE, tuple(args))),)
