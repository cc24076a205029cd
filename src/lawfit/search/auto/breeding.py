"""Which children to make of a parent, and how freely to fit them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from random import Random

from lawfit.kernels.fitting import FLOOR
from lawfit.kernels.screening import Screen
from lawfit.search.auto.aimed import grown, waved
from lawfit.search.auto.archive import Entry
from lawfit.search.auto.atoms import Menu, Phases
from lawfit.search.auto.edits import EDITS, Bench, over_one_line, pruned
from lawfit.search.auto.encoding import Freedom
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import Sum, columns_of
from lawfit.search.auto.shapes import recast
from lawfit.search.auto.sites import Parent

AIMED_CHILDREN, EDITED_CHILDREN, PRUNED_CHILDREN = 9, 6, 16
WIDE_COLUMNS = 9  # offered to a term at once


class Breeder:
    def __init__(self, language: Language, phases: Phases, rows: int, rng: Random) -> None:
        self.language, self.phases, self.rng = language, phases, rng
        self.screen = Screen.of(rows)

    def children(
        self, parent: Parent, entry: Entry, menu: Menu, donor: Sum, evidence: float, noisy: bool
    ) -> tuple[list[Sum], int]:
        """A brood from one kind of move, a few random edits, and the effort that they took."""
        children: list[Sum] = []
        effort = 0
        with suppress(ArithmeticError, ValueError):  # A move's start may leave the range of floats.
            children, effort = self._brood(parent, entry, menu, evidence, noisy)
            children += self._edited(parent, menu, donor)
        return list(filter(self.language.keeps_template, children)), effort

    def _brood(
        self, parent: Parent, entry: Entry, menu: Menu, evidence: float, noisy: bool
    ) -> tuple[list[Sum], int]:
        language, rng, offered = self.language, self.rng, self.language.offered
        exact, new = entry.loss < FLOOR, not entry.effort
        if exact:
            pruning = 1.0 if new else 0.5
        else:
            pruning = (0.3 if new else 0.1) * (entry.price > 30 and not entry.beaten)
        if rng.random() < pruning:
            children = pruned(parent)
            children = rng.sample(children, min(len(children), PRUNED_CHILDREN))
            return children + (over_one_line(parent) if exact else []), 0
        if exact or (not language.style.flat and rng.random() < (0.35 if noisy else 0.2)):
            return recast(parent, language, rng), 0
        if "sin" in offered and rng.random() < 0.1 + 0.5 / len(offered) ** 1.5:
            return waved(parent, menu, self.phases, self.screen, rng)
        return grown(parent, menu, self.screen, language, evidence, AIMED_CHILDREN, rng)

    def _edited(self, parent: Parent, menu: Menu, donor: Sum) -> Iterator[Sum]:
        rng, language = self.rng, self.language
        doubts = [site.doubt for site in parent.sites]
        children = (
            edit(Bench(parent, rng.choices(parent.sites, doubts)[0], donor, language, menu, rng))
            for edit in rng.choices(list(EDITS), list(EDITS.values()), k=3 * EDITED_CHILDREN)
        )
        allowed = (child for child in children if child and language.allows(child))
        return islice(allowed, 2 if language.style.flat else EDITED_CHILDREN)

    def freedom(self, model: Sum) -> Freedom:
        """Half the time, terms may take on columns that they lack."""
        rng = self.rng
        if self.language.style.whole:
            return Freedom(False, rng.random() < 0.5)
        columns = self.offer(model) if rng.random() < 0.5 else ()
        return Freedom(rng.random() < 0.5, rng.random() < 0.6, columns)

    def offer(self, model: Sum) -> tuple[int, ...]:
        """Positive columns: all of a narrow table's, or some of those in use."""
        positive = self.language.positive
        among = range(len(positive)) if len(positive) <= WIDE_COLUMNS else columns_of(model)
        columns = [index for index in among if positive[index]]
        return tuple(sorted(self.rng.sample(columns, min(len(columns), WIDE_COLUMNS))))
