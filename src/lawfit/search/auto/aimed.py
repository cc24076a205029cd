"""Moves aimed at the residual: screening says where to grow, and with what."""

from __future__ import annotations

import math
from collections.abc import Iterator
from random import Random

import numpy as np

from lawfit.kernels.screening import BEAM, DEPTH, MAX_ATOMS, Screen, best_products, best_waves
from lawfit.kernels.tape import Reals
from lawfit.search.auto.atoms import Menu, Phases, normalised
from lawfit.search.auto.curves import random_shape
from lawfit.search.auto.language import Language
from lawfit.search.auto.model import ONE, Sum, Term, apply, column, columns_of, raised, scale
from lawfit.search.auto.prices import REPEAT
from lawfit.search.auto.sites import Brood, Parent, Site

LEVERS = 5  # places screened at a time
CORE_COLUMNS, CORE_EXTRAS, OTHER_ATOMS = 9, 16, 100


def grown(
    parent: Parent, menu: Menu, screen: Screen, language: Language, evidence: float,
    count: int, rng: Random,
) -> Brood:  # fmt: skip
    """Children with a new term or factor made of the most useful products of atoms."""
    terms, prices, core = _load_atoms(parent, menu, screen, rng)
    places = [(site, False) for site in parent.sums] + [(site, True) for site in parent.sites]
    places = rng.sample(places, min(LEVERS, len(places)))
    levers = np.array([
        parent.pull(site.register) * (parent.values(site.register) if multiplies else 1.0)
        for site, multiplies in places
    ])  # fmt: skip
    slots = len(places) * DEPTH * BEAM
    found, scores = np.full((slots, DEPTH), -1, np.int32), np.zeros((slots, 3))
    best_products(
        levers, parent.work, screen, parent.directions, parent.rows, prices, core, float(evidence),
        found.reshape(-1, DEPTH, BEAM, DEPTH), scores.reshape(-1, DEPTH, BEAM, 3),
    )  # fmt: skip
    effort = len(places) * (len(terms) + 6 * core) * (parent.directions + 6) * parent.rows // 5

    gains = -0.5 * evidence * np.log(np.maximum(1 - scores[:, 0], 1e-9))
    gains -= np.where(found >= 0, prices[found], 0.0).sum(axis=1)
    ranked = [k for k in np.argsort(-gains).tolist() if found[k, 0] >= 0]
    children = []
    for _ in range(count if ranked else 0):
        k = ranked[int(len(ranked) * rng.random() ** 4)]
        site, multiplies = places[k // (DEPTH * BEAM)]
        product = ONE
        for atom in found[k].tolist():
            product = product.times(terms[atom]) if atom >= 0 else product
        _, amount, peak = scores[k].tolist()
        if multiplies:
            children.append(_multiplied(parent, site, product, amount, peak, language, rng))
        else:
            children.append(parent.put(site, *site.terms, product.sized(amount)))
    return children, effort


def _multiplied(
    parent: Parent, site: Site, product: Term, amount: float, peak: float, language: Language,
    rng: Random,
) -> Sum:  # fmt: skip
    """The site times 1 + amount * product, to first order, or times another shape of it."""
    choice = rng.random()
    if choice < 0.15:
        return parent.put(site, *site.terms, site.term.times(product).scaled(amount))
    if choice < 0.25:
        return parent.put(site, site.term.times(product))
    return parent.put(site, site.term.times(random_shape(product, amount, peak, language, rng)))


def _load_atoms(
    parent: Parent, menu: Menu, screen: Screen, rng: Random
) -> tuple[list[Term], np.ndarray, int]:
    """Fill the screen: the parent's own calls, a core of atoms, then a sample of others."""
    terms, prices, rows = [ONE], [0.0], parent.rows
    for base, register in parent.bases[:8]:
        value = normalised(parent.values(register))
        for power in (1.0, -1.0):
            screen.atoms[len(terms), :rows] = value if power > 0 else 1 / value
            terms.append(raised(base, power))
            prices.append(REPEAT)

    atoms, used, width = menu.atoms, columns_of(parent.model), len(menu.plain)
    shuffled = rng.sample(used, len(used))[: CORE_COLUMNS - 2]
    columns = list(dict.fromkeys(shuffled + rng.sample(range(width), min(width, CORE_COLUMNS))))
    families = [f for f in menu.families.values() if rng.random() < 1.5 / len(menu.families)]
    chosen = [
        k for f in (menu.plain, *families) for index in columns[:CORE_COLUMNS] for k in f[index]
    ]
    others = rng.sample(menu.allowed, min(len(menu.allowed), CORE_EXTRAS + OTHER_ATOMS))
    chosen = list(dict.fromkeys(chosen + others[:CORE_EXTRAS]))
    core = len(terms) + len(chosen)
    firsts = [
        k for index in rng.sample(range(width), min(width, 250)) for k in menu.plain[index][:1]
    ]
    chosen = list(dict.fromkeys(chosen + others + firsts))[: MAX_ATOMS - len(terms)]
    screen.atoms[len(terms) : len(terms) + len(chosen), :rows] = atoms.values[chosen, :rows]
    terms += [atoms.terms[atom] for atom in chosen]
    return terms, np.concatenate([prices, atoms.prices[chosen]]), core


def waved(parent: Parent, menu: Menu, phases: Phases, screen: Screen, rng: Random) -> Brood:
    """Children with a new sine: descent cannot find a frequency, so a periodogram does."""
    rows, atoms = parent.rows, menu.atoms
    site, multiplies = rng.choice(
        [(site, False) for site in parent.sums + parent.sums[:1] * len(parent.sums)]
        + [(site, True) for site in parent.sites]
    )
    amplitude, lever = ONE, parent.pull(site.register)
    if multiplies:
        amplitude, lever = site.term, lever * parent.values(site.register)
    if menu.allowed and rng.random() < 0.4:
        atom = rng.choice(menu.allowed)
        amplitude, lever = amplitude.times(atoms.terms[atom]), lever * atoms.values[atom, :rows]
    lever, residual, effort = np.array(lever), np.array(parent.residual), 0
    peaks: list[tuple[list[float], Sum]] = []
    for sums, values, frequencies in _phases(parent, phases, rng):
        found = np.empty((len(sums), 4))
        best_waves(lever, residual, values, screen, rows, frequencies, found)
        peaks += [(found[k].tolist(), sums[k]) for k in np.argsort(-found[:, 0])[:2]]
        effort += len(sums) * (frequencies + 12) * rows * 2

    children = []
    for (removed, frequency, a, b), phase in sorted(peaks, reverse=True)[:3]:
        if not removed > 0:
            continue
        angle = *scale(phase, frequency), ONE.scaled(math.atan2(b, a))
        wave, size = apply("sin", *angle), 0.64 * math.hypot(a, b) * amplitude.coefficient
        children.append(parent.put(site, *site.terms, amplitude.times(wave).sized(size)))
        if multiplies and rng.random() < 0.5:
            half = apply("sin", *scale((*angle, ONE.scaled(math.pi / 2)), 0.5), power=2.0)
            children.append(parent.put(site, amplitude.times(rng.choice((wave, half)))))
    return children, effort


def _phases(parent: Parent, phases: Phases, rng: Random) -> Iterator[tuple[list[Sum], Reals, int]]:
    """What a new sine may be a function of, its values, and how many frequencies to scan.

    That is many cycles of one column, a few cycles of anything, or a frequency that changes.
    """
    width, rows = len(parent.columns), parent.rows
    for among, count, frequencies in ((width, 6, min(rows, 400)), (len(phases.sums), 40, 24)):
        chosen = rng.sample(range(among), min(among, count))
        yield [phases.sums[k] for k in chosen], phases.values[chosen, :rows], frequencies
    x = parent.columns[index := rng.randrange(width)]
    rates = np.ptp(x) * np.linspace(-2, 2, 60) * rng.uniform(0.9, 1.1) - 2 * x.mean()
    chirps: list[Sum] = [(column(index, 2.0), column(index).scaled(r)) for r in rates.tolist()]
    yield chirps, x * (x + rates[:, None]), 40
