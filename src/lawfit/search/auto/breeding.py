"""Which children to make of a parent, and how freely to fit them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from lawfit.kernels import EXACT
from lawfit.kernels.screening import Screen
from lawfit.search.auto.aimed import grown, waved
from lawfit.search.auto.archive import NEARLY_EXACT, ROUGH, Entry
from lawfit.search.auto.atoms import Menu, Phases
from lawfit.search.auto.edits import EDITS, Bench, pruned, unanchored
from lawfit.search.auto.encoding import Freedom
from lawfit.search.auto.language import Language
from lawfit.search.auto.memory import Memory
from lawfit.search.auto.model import Sum, columns_of
from lawfit.search.auto.products import multiplied
from lawfit.search.auto.pursuit import pursued
from lawfit.search.auto.recasting import recast
from lawfit.search.auto.rewriting import rewritten
from lawfit.search.auto.sites import Brood, Parent

GROWN, EDITED, PRUNED = 7, 5, 16  # children of one parent
QUESTS = 3  # sparse regressions at a time
WIDE_COLUMNS = 9  # offered to a term at once


class Breeder:
    def __init__(
        self, language: Language, phases: Phases, rows: int, memory: Memory, direct: bool
    ) -> None:
        """`direct` says that the island sees the target through no lens."""
        self.language, self.phases, self.memory, self.rng = language, phases, memory, memory.rng
        self.screen, self.direct = Screen.of(rows), direct

    def children(self, parent: Parent, entry: Entry, menu: Menu, evidence: float) -> Brood:
        """From one kind of move, a few random edits and, at times, sparse regression."""
        broods = []
        # A long formula that still leaves much is seldom near a law, and is best just grown.
        lawless = entry.loss > ROUGH and entry.price > 60 and self.rng.random() < 0.75
        with suppress(ArithmeticError, ValueError):  # A move's start may leave the range of floats.
            broods.append(
                self._pruned(parent, entry)
                or (not lawless and self._recast(parent, entry))
                or self._grown(parent, entry, menu, evidence, GROWN * (1 + lawless))
            )
            broods.append(([*self._edited(parent, menu), *unanchored(parent)], 0))
            broods += () if lawless else self._pursued(parent, entry, menu)
        children = [child for brood, _ in broods for child in brood]
        return list(filter(self.language.keeps_template, children)), sum(b[1] for b in broods)

    def _pruned(self, parent: Parent, entry: Entry) -> Brood | None:
        exact, new = entry.loss < EXACT, not entry.effort
        if exact or (new and entry.loss < NEARLY_EXACT):
            chance = 1.0 if new else 0.5
        else:
            chance = (0.3 if new else 0.1) * (entry.price > 30 and not entry.beaten)
        if self.rng.random() >= chance:
            return None
        children = pruned(parent)
        children = self.rng.sample(children, min(len(children), PRUNED))
        return children + (rewritten(parent) if exact or (new and self.memory.noisy) else []), 0

    def _recast(self, parent: Parent, entry: Entry) -> Brood | None:
        """As a whole, or else in some part; unless all its quantities have been tried there."""
        rng, exact = self.rng, entry.loss < EXACT
        chance = 0.6 if not entry.beaten and entry.loss < 0.1 else 0.1
        sites = parent.sites[:1] * (exact or rng.random() < chance)
        if exact or rng.random() < (0.5 if not entry.beaten and entry.loss < 1e-4 else 0.1):
            sites += rng.choices(parent.sites, [site.doubt**2 for site in parent.sites])
        broods = (recast(parent, site, self.language, self.memory) for site in sites)
        return next(filter(None, broods), None)

    def _grown(
        self, parent: Parent, entry: Entry, menu: Menu, evidence: float, count: int
    ) -> Brood:
        rng, offered = self.rng, self.language.offered
        if entry.loss < EXACT:
            return [], 0
        if "sin" in offered and rng.random() < 0.1 + 0.5 / len(offered) ** 1.5:
            return waved(parent, menu, self.phases, self.screen, rng)
        return grown(parent, menu, self.screen, self.language, evidence, count, rng)

    def _pursued(self, parent: Parent, entry: Entry, menu: Menu) -> Iterator[Brood]:
        suits = self.direct and not self.language.parts and entry.beaten < 2
        best = self.memory.archive.best
        whole = entry.loss < 10 * best.loss or columns_of(entry.model) == columns_of(best.model)
        exact = entry.loss < EXACT
        wanted = entry.price > 30 if exact else entry.loss < 0.5 and self.rng.random() < 0.4
        if suits and whole and wanted:
            yield multiplied(parent, menu, self.language, self.memory)
            for _ in range(QUESTS):
                yield pursued(parent, menu, self.language, self.memory)

    def _edited(self, parent: Parent, menu: Menu) -> Iterator[Sum]:
        rng, language = self.rng, self.language
        doubts = [site.doubt for site in parent.sites]
        children = (
            edit(Bench(parent, rng.choices(parent.sites, doubts)[0], language, menu, rng))
            for edit in rng.choices(list(EDITS), list(EDITS.values()), k=3 * EDITED)
        )
        allowed = (child for child in children if child and language.allows(child))
        return islice(allowed, EDITED)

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
