"""The formulas worth building on: those that few others beat on both price and fit."""

from __future__ import annotations

import math
from bisect import bisect
from dataclasses import dataclass
from random import Random

import numpy as np

from lawfit.kernels import EXACT
from lawfit.search.auto.language import Survey
from lawfit.search.auto.model import Sum
from lawfit.search.method import description_length

ROUGH = 3e-3  # A formula that leaves more of the variance than this may simply be too short.
NEARLY_EXACT = 1e-12  # One that leaves less is often the law in a needless wrapping.
SERIES_LOSS, SERIES_CONSTANTS = 1e-10, 5
LONG = 48.0  # nats
CONSTANT = 20.0  # nats
BAND = 8.0  # nats
TURN = 2e6  # about the effort of one expansion
DEPTH = 10  # an entry beaten by this many others is dropped
SAME_SHAPE = 3  # how many others one of its own shape counts for, so that shapes stay varied


@dataclass(slots=True)
class Entry:
    model: Sum
    survey: Survey
    loss: float
    length: float  # the description length of formula and data, in nats
    effort: float = 0.0  # spent on its children
    beaten: float = 0.0

    @property
    def price(self) -> float:
        return self.survey.price

    def promise(self, noisy: bool) -> float:
        """Lower is better. Short of the noise, this is so harsh on price that length loses."""
        return self.length if noisy else self.survey.price + 3 * math.log(self.loss + EXACT)


class Archive:
    def __init__(self, rows: int) -> None:
        self.rows = rows
        self.entries: dict[int, Entry] = {}
        self.spent: dict[int, float] = {}
        self._changed = False
        self._prices: list[float] = []  # in order
        self._shortest: list[list[float]] = []  # for each, the least lengths up to that price

    def entry(self, model: Sum, survey: Survey, loss: float) -> Entry:
        length = description_length(survey.price, loss, self.rows, survey.constants)
        is_constant = len(model) == 1 and model[0].is_constant
        # Whether anything beats a constant is for the pick to test, so seek the best alternative.
        return Entry(model, survey, loss, length + CONSTANT * is_constant)

    def bar(self, price: float, depth: int = DEPTH) -> float:
        """The loss that a formula of this price must get under to be beaten by under `depth`."""
        cheaper = bisect(self._prices, price)
        if cheaper < depth:
            return math.inf
        return math.exp(min(2 * (self._shortest[cheaper - 1][depth - 1] - price) / self.rows, 50))

    def is_new(self, entry: Entry) -> bool:
        """Whether it is more than a repeat of the entry with its skeleton."""
        known = self.entries.get(entry.survey.skeleton)
        return known is None or entry.loss < known.loss * (1 - 0.5 / self.rows) - EXACT

    def add(self, entry: Entry) -> None:
        known = self.entries.get(entry.survey.skeleton)
        if known is None or entry.length < known.length - 0.01:
            entry.effort = known.effort if known and entry.loss > 0.7 * known.loss else 0.0
            self.entries[entry.survey.skeleton], self._changed = entry, True

    def remove(self, entry: Entry) -> None:
        del self.entries[entry.survey.skeleton]
        self._changed = bool(self.entries)
        self.rank()

    def rank(self) -> None:
        """Count who beats whom, and drop the worst."""
        if not self._changed:
            return
        entries, self._changed = list(self.entries.values()), False
        prices = np.array([entry.price for entry in entries])
        lengths = np.array([entry.length for entry in entries])
        shapes = np.array([entry.survey.shape for entry in entries])
        beats = (prices[:, None] <= prices + 1e-9) & (lengths[:, None] < lengths)
        poles = np.array([entry.survey.has_pole for entry in entries])
        beats &= poles[:, None] <= poles  # The pick may refuse a pole, so keep the best without.
        beaten = beats.sum(0) + (SAME_SHAPE - 1) * (beats & (shapes[:, None] == shapes)).sum(0)
        for entry, count in zip(entries, beaten.tolist(), strict=True):
            entry.beaten = count
            if count >= DEPTH:
                del self.entries[entry.survey.skeleton]
        self._prices, self._shortest, shortest = [], [], list[float]()
        tame = [entry for entry in self.entries.values() if not entry.survey.has_pole]
        for price, length in sorted((entry.price, entry.length) for entry in tame):
            shortest = sorted([*shortest, length])[:DEPTH]
            self._prices.append(price)
            self._shortest.append(shortest)

    @property
    def best(self) -> Entry:
        return min(self.entries.values(), key=lambda entry: entry.length)

    @property
    def seems_lawless(self) -> bool:
        """Whether even a long formula leaves much unexplained."""
        return self.best.loss > ROUGH and self.best.price > LONG

    @property
    def seems_series(self) -> bool:
        """Whether the best has many numbers and was closed in on, as any smooth curve can be."""
        best = self.best
        near = (e for e in self.entries.values() if e.loss < SERIES_LOSS and e.price < best.price)
        return best.survey.constants >= SERIES_CONSTANTS and any(near)

    def likeliest(self, count: int, noisy: bool) -> list[Entry]:
        return sorted(self.entries.values(), key=lambda entry: entry.promise(noisy))[:count]

    def front(self, depth: int = 1) -> list[Entry]:
        chosen = [entry for entry in self.entries.values() if entry.beaten < depth]
        return sorted(chosen, key=lambda entry: entry.price)

    def parent(self, rng: Random, reach: float, noisy: bool) -> Entry:
        """The entry most owed effort, in the band of prices most owed effort.

        Bands get most effort just below the price `reach`, and less and less beyond it, so
        that a stream of ever larger approximations cannot starve the simple formulas.
        """
        if rng.random() < (
            0.3 if noisy else 0.15
        ):  # Even a long approximation has clues for a simpler formula.
            return min(self.likeliest(8, noisy), key=lambda entry: entry.effort * rng.random())
        bands: dict[int, list[Entry]] = {}
        for entry in self.entries.values():
            bands.setdefault(int(entry.price / BAND), []).append(entry)

        def debt(entry: Entry) -> float:
            return (entry.effort + TURN) * (1 + entry.beaten) * (1 + rng.random())

        def band_debt(band: int) -> float:
            ratio = (band + 0.5) * BAND / reach
            dearness = ratio**5 if ratio > 1 else max(1.0, 0.6 / ratio) ** 2
            staleness = min(map(debt, bands[band]))
            return (self.spent.get(band, 0.0) + TURN + staleness) * dearness

        return min(bands[min(bands, key=band_debt)], key=debt)

    def charge(self, entry: Entry, effort: float) -> None:
        entry.effort += effort
        band = int(entry.price / BAND)
        self.spent[band] = self.spent.get(band, 0.0) + effort
