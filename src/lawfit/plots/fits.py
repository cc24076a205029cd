"""Fits over their data: a curve for one input, and predicted against observed for more.

Where one of two inputs takes only a few values, as in a series of runs, each value gets a curve.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawfit.errors import InputError
from lawfit.fitting import Fit, Observations
from lawfit.formula import Expr, Floats, decimal, evaluate, name
from lawfit.plots import style
from lawfit.plots.style import BLUE, COLOURS, GREY, INK

_MOST_POINTS = 4_000
_MOST_VECTOR_POINTS = 500  # More are drawn as one image, which keeps SVG and PDF files small.
_MOST_ERROR_BARS = 200
_MOST_SERIES = 8
_DASHES = ("-", "--", "-.", ":", (0, (6, 1.5, 1, 1.5, 1, 1.5)))
_MARKERS = "os^Dv"


def plot_fit(fit: Fit) -> Figure:
    """The data with the curve and its 95% bands, and the residuals below."""
    figure = _Plot([fit]).draw()
    style.title(figure.axes[0], fit.equation(latex=True), fit.equation())
    return figure


def plot_fits(fits: Sequence[Fit]) -> Figure:
    """Several forms for one target over the first one's data, with each one's residuals below."""
    if not fits or any(fit.target != fits[0].target for fit in fits):
        raise InputError("Give one or more fits, all with the same left side.")
    return _Plot(fits).draw() if len(fits) > 1 else plot_fit(fits[0])


class _Plot:
    def __init__(self, fits: Sequence[Fit]):
        self.fits, self.first, self.alone = fits, fits[0], len(fits) == 1
        inputs = {column: fit for fit in fits for column in fit.formula.names}
        self.series = _series(self.first) if self.alone else None
        inputs.pop(self.series or "", None)
        self.input = next(iter(inputs)) if len(inputs) == 1 else None
        self.owner = inputs[self.input] if self.input is not None else self.first
        self.relative = all(fit.loss == "relative" for fit in fits)
        self.keys: dict[str, Any] = {}  # The legend's entries.
        self.figure = style.sheet(4.6 + 0.19 * len(fits) * (not self.alone))

    def draw(self) -> Figure:
        if self.input is not None and self.owner.observations is None:
            axes = self.figure.subplots()
            style.dress(axes, self.label(name(self.input)), self.label(self.first.target))
            self.curves(axes, self.input, np.array(self.owner.ranges[self.input]))
        else:
            axes, below = self.figure.subplots(2, sharex=True, height_ratios=(3, 1))
            style.dress(below, y="Residual (%)" if self.relative else "Residual")
            below.axhline(0, color=GREY, linewidth=0.8, zorder=1)
            if self.input is None:
                self.against_predicted(axes, below)
            elif self.series:
                self.in_series(axes, below, self.input, self.series)
            else:
                self.against_input(axes, below, self.input)
            below.set_ylim(np.array([-1.1, 1.1]) * np.abs(below.get_ylim()).max())
            self.figure.align_ylabels()
        place = "right" if self.series else "inside" if self.alone else "below"
        style.legend(axes, self.keys, place, self.label(name(self.series)) if self.series else None)
        return self.figure

    def against_input(self, axes: Axes, below: Axes, column: str) -> None:
        seen = _shown(self.owner)
        x = seen.columns[column]
        style.dress(axes, y=self.label(seen.target))
        below.set_xlabel(style.shortened(self.label(name(column)), 70))
        _scale(axes, "y", seen.y)
        points = axes.plot(x, seen.y, color=INK, **_points(len(x)))[0]
        self.keys[self.rows(seen)] = points
        _error_bars(axes, x, seen.y, seen, seen.input_sigma.get(column))
        self.curves(axes, column, x, seen.y)
        for i, fit in enumerate(self.fits):
            fitted = evaluate(fit.formula, seen.columns)
            self.residuals(below, self.marks(i, len(x)), x, seen, fitted)

    def in_series(self, axes: Axes, below: Axes, column: str, series: str) -> None:
        seen = _shown(self.first)
        style.dress(axes, y=self.label(seen.target))
        below.set_xlabel(style.shortened(self.label(name(column)), 70))
        _scale(axes, "y", seen.y)
        spaced = np.geomspace if _scale(axes, "x", seen.columns[column]) else np.linspace
        for i, level in enumerate(np.unique(seen.columns[series])):
            run = seen.select(seen.columns[series] == level)
            x, marks = run.columns[column], self.marks(i, len(seen.y))
            grid = spaced(x.min(), x.max(), 300)
            curve = evaluate(self.first.formula, {column: grid, series: level})
            line = axes.plot(grid, curve, color=marks["color"], linewidth=1.2)[0]
            self.keys[decimal(level, 10)] = line, axes.plot(x, run.y, **marks)[0]
            _error_bars(axes, x, run.y, run, run.input_sigma.get(column))
            self.residuals(below, marks, x, run, evaluate(self.first.formula, run.columns))
        _frame(axes, seen.y)

    def curves(self, axes: Axes, column: str, x: Floats, y: Floats | None = None) -> None:
        spaced = np.geomspace if _scale(axes, "x", x) else np.linspace
        grid = {column: spaced(*self.owner.ranges[column], 600)}
        drawn = [evaluate(fit.formula, grid) for fit in self.fits]
        if self.alone:
            self.bands(axes, grid[column], grid)
        for i, (curve, dashes) in enumerate(zip(drawn, cycle(_DASHES))):
            colour = COLOURS[i % len(COLOURS)]
            line = axes.plot(grid[column], curve, color=colour, linestyle=dashes, linewidth=1.5)
            self.keys["Fit" if self.alone else self.entry(i)] = line[0]
        if y is not None:
            _frame(axes, y)

    def bands(self, axes: Axes, x: Floats, grid: dict[str, Floats]) -> None:
        fit = self.first
        unused = {column: np.full(len(x), low) for column, (low, _) in fit.ranges.items()}
        for kind, alpha in (("prediction", 0.1), ("confidence", 0.25)):
            low, high = fit.band(unused | grid, 0.95, kind, warn=False)  # type: ignore[arg-type]
            if (np.isfinite(low) & (high > low)).any():
                band = axes.fill_between(x, low, high, color=BLUE, alpha=alpha, linewidth=0)
                self.keys[f"95% {kind}"] = band

    def against_predicted(self, axes: Axes, below: Axes) -> None:
        target = self.label(self.first.target)
        style.dress(axes, y=f"Observed {target}")
        below.set_xlabel(style.shortened(f"Predicted {target}", 70))
        values = []
        for i, fit in enumerate(self.fits):
            seen = _shown(fit)
            predicted = np.broadcast_to(evaluate(fit.formula, seen.columns), seen.y.shape)
            points = axes.plot(predicted, seen.y, **self.marks(i, len(predicted)))[0]
            self.keys[self.rows(seen) if self.alone else self.entry(i)] = points
            if self.alone:
                _error_bars(axes, predicted, seen.y, seen)
            self.residuals(below, self.marks(i, len(predicted)), predicted, seen, predicted)
            values += [seen.y, predicted[np.isfinite(predicted)]]
        both = np.concatenate(values)
        for which in "xy":
            _scale(axes, which, both)
        ends = [both.min(), both.max()]
        line = axes.plot(ends, ends, color=GREY, linewidth=1, zorder=1)[0]
        self.keys["Perfect prediction"] = line

    def residuals(
        self, axes: Axes, marks: dict[str, Any], x: Floats, seen: Observations, fitted: Floats
    ) -> None:
        with np.errstate(all="ignore"):
            unit = np.abs(fitted) / 100 if self.relative else 1.0
            residuals = (seen.y - fitted) / unit
        axes.plot(x, residuals, **marks)
        if self.alone and not self.relative:
            _error_bars(axes, x, residuals, seen)

    def marks(self, i: int, count: int) -> dict[str, Any]:
        one_curve = self.alone and self.input is not None and not self.series
        colour = INK if one_curve else COLOURS[i % len(COLOURS)]
        return _points(count) | {"color": colour, "marker": _MARKERS[i % len(_MARKERS)]}

    def entry(self, i: int) -> str:
        fit = self.fits[i]
        return (
            f"{i + 1}.  {style.shortened(fit.formula.text(4), 58)}   (RMSE {decimal(fit.rmse, 4)})"
        )

    def rows(self, seen: Observations) -> str:
        thinned = len(seen.y) < self.owner.rows
        return f"Data ({len(seen.y):,} of {self.owner.rows:,} rows)" if thinned else "Data"

    def label(self, quantity: Expr) -> str:
        if not isinstance(column := quantity.leaf, str):
            return str(quantity)
        unit = {k: v for fit in self.fits for k, v in (fit.origins | fit.units).items()}.get(column)
        stated = unit is None or any(f"{mark}{unit}" in column for mark in "([/")
        return column if stated else f"{column} ({unit})"


def _series(fit: Fit) -> str | None:
    """Of two inputs, the one that holds a few values while the other is swept."""
    if fit.observations is None or len(names := fit.formula.names) != 2:
        return None
    columns = fit.observations.columns
    levels = {column: len(np.unique(columns[column][:_MOST_POINTS])) for column in names}
    series, swept = sorted(names, key=levels.__getitem__)
    if levels[series] > _MOST_SERIES or levels[swept] < 5 or fit.rows < 4 * levels[series]:
        return None
    return series if len(np.unique(columns[series])) <= _MOST_SERIES else None


def _shown(fit: Fit) -> Observations:
    """Every row, or for a long table a random sample with the worst-fitted rows added."""
    if (seen := fit.observations) is None:
        raise InputError("A saved model holds no data to plot. Fit its form to a table.")
    if len(seen.y) <= _MOST_POINTS:
        return seen
    worst = np.argpartition(np.abs(fit.residuals), -10)[-10:]
    sample = np.random.default_rng(0).choice(len(seen.y), _MOST_POINTS, replace=False)
    return seen.select(np.concatenate([worst, sample[~np.isin(sample, worst)]])[:_MOST_POINTS])


def _points(count: int) -> dict[str, Any]:
    return {
        "linestyle": "none",
        "marker": "o",
        "markersize": np.interp(np.log10(count), (1.3, 3.5), (4.6, 2.0)),
        "markeredgewidth": 0,
        "alpha": np.interp(np.log10(count), (1.3, 3.5), (0.9, 0.3)),
        "rasterized": count > _MOST_VECTOR_POINTS,
        "zorder": 3 if count <= _MOST_ERROR_BARS else 1.5,  # A crowd must not hide the curve.
    }


def _error_bars(
    axes: Axes, x: Floats, y: Floats, seen: Observations, across: Floats | None = None
) -> None:
    if seen.absolute and len(x) <= _MOST_ERROR_BARS:
        axes.errorbar(x, y, seen.sigma, across, fmt="none", ecolor=GREY, elinewidth=0.8)


def _scale(axes: Axes, which: str, values: Floats) -> bool:
    """Use a log scale if a linear one would crowd most points into its first sixth."""
    low, middle, high = np.quantile(values, (0, 0.5, 1))
    crowded = bool(0 < 30 * low < high and middle - low < (high - low) / 6)
    if crowded:
        style.logarithmic(axes, which, low, high)
    return crowded


def _frame(axes: Axes, y: Floats) -> None:
    """Let curves and bands widen the view only a little, so that a pole cannot flatten the data."""
    scale = axes.yaxis.get_transform()
    low, high = scale.transform(np.array([y.min(), y.max()]))
    if high > low:
        margin = (0.08 if axes.get_yscale() == "log" else 0.25) * (high - low)
        widest = scale.inverted().transform(np.array([low - margin, high + margin]))
        axes.set_ylim(np.clip(axes.get_ylim(), *widest))
