"""What the search needs to know about sines: which frequencies stand out, and which are aliases."""

from __future__ import annotations

import numpy as np

from lawfit.fitting.model import Model
from lawfit.fitting.rows import Mask, Rows
from lawfit.formula import Floats, Program, derivative, walk

_OVERSAMPLING = 8


class Waves:
    def __init__(self, model: Model, rows: Rows) -> None:
        self._model, self._rows = model, rows
        self._cycles: dict[str, float] = {}
        advances = []
        for phase in (node.args[0] for node in walk(model.form) if node.op in ("sin", "cos")):
            inputs = [name for name in phase.names if name in rows.columns]
            if len(inputs) != 1 or len(phase.names) == 1:
                continue
            gaps = np.sort(np.diff(np.unique(rows.columns[inputs[0]])))
            if len(gaps) < 3:
                continue
            self._cycles[inputs[0]] = min(gaps.sum() / gaps[len(gaps) // 4] / 2, 2.0 * len(rows))
            speed = derivative(phase, inputs[0])
            on_a_grid = np.abs(gaps / gaps[0] - np.rint(gaps / gaps[0])).max() < 0.05
            if on_a_grid and inputs[0] not in speed.names and speed.names and not model.bounded:
                advances.append(speed * float(gaps[0]))
        self._advances = Program(advances) if advances else None

    def aliased(self, theta: Floats) -> Mask:
        """The trials that advance over half a cycle between evenly spaced rows."""
        if self._advances is None:
            return np.zeros(theta.shape[1], dtype=bool)
        advances = np.array(np.broadcast_arrays(*self._advances(self._model.bind(theta))))
        aliased: Mask = (np.abs(advances[..., 0]) > np.pi).any(axis=0)
        return aliased

    def tones(self, theta: Floats | None) -> dict[str, Floats]:
        """For each column inside a sine, the strongest angular frequencies that `theta` leaves."""
        rows = self._rows
        if not self._cycles:
            return {}
        tones, signal = {}, rows.y if theta is None else self._model.residuals(theta, rows)
        signal = np.nan_to_num(signal - np.nanmean(signal))
        for name, cycles in self._cycles.items():
            x = rows.columns[name]
            bins = 1 << int(np.log2(cycles) + 3)
            width = np.ptp(x) / (bins - 1)
            binned = np.bincount(np.rint((x - x.min()) / width).astype(int), signal)
            power = np.abs(np.fft.rfft(binned, _OVERSAMPLING * bins))
            power = power[: int(_OVERSAMPLING * cycles) + 2]
            peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
            if len(peaks):
                top = (
                    peaks[np.argsort(-power[peaks])[:6]]
                    * 2
                    * np.pi
                    / (width * bins * _OVERSAMPLING)
                )
                # The highest come up most often. Halves serve sin(u)^2 and abs(sin(u)).
                tones[name] = np.concatenate([top, top[:2], top[:1], top[:2] / 2])
        return tones
