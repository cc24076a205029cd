"""Results go to standard output and to files; everything else goes to standard error."""

from __future__ import annotations

import io
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lawfit.errors import InputError
from lawfit.files import check_writable, write_atomically

if TYPE_CHECKING:
    from lawfit.fitting import Fit

_PICTURES = ("png", "svg", "pdf")
# Codes that steer a terminal or turn text around, which a column's name could hold.
_CONTROL = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _CONTROL.sub(" ", text)


def say(text: str) -> None:
    print(harmless(text), flush=True)


def say_json(document: Any) -> None:
    print(json.dumps(document, indent=1, allow_nan=False), flush=True)


def tell(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def check_outputs(paths: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse, before any work, a path that cannot be written or that is needed for another file."""
    inputs = ["/dev/stdin" if source == "-" else source for source in inputs]
    taken = set()
    for path in paths:
        if path is not None:
            check_writable(path, inputs=inputs)
            if (real := os.path.realpath(os.path.expanduser(path))) in taken:
                raise InputError(f"Two outputs would be written to {path}. Give each its own name.")
            taken.add(real)


@dataclass(frozen=True)
class Outputs:
    """The files that `fit` or `find` was asked for."""

    save: str | None
    report: str | None
    plot: str | None
    front_plot: str | None = None

    def check(self, inputs: Iterable[str | None], checkpoint: str | None = None) -> None:
        for path in (self.plot, self.front_plot):
            if path is not None and _kind(path) not in _PICTURES:
                raise InputError(f"Cannot draw to {path}. End its name with .png, .svg or .pdf.")
        paths = [self.save, self.report, self.plot, self.front_plot]
        check_outputs(paths, inputs)
        check_outputs([*paths, checkpoint], ())

    @contextmanager
    def written_after(self, result: Any, fits: list[Fit]) -> Iterator[None]:
        """Write the files once the result is printed, even if a closed pipe cut that short.

        `result` is what the library returned, and `fits` are to be drawn, best first.
        """
        try:
            yield
        finally:
            self._write(result, fits)

    def _write(self, result: Any, fits: list[Fit]) -> None:
        if self.save:
            fits[0].save(self.save)
        if self.plot:
            from lawfit.plots import plot_fits

            _draw(plot_fits(fits), self.plot)
        if self.front_plot:
            _draw(result.plot(), self.front_plot)
        if self.report:
            from lawfit import web

            write_atomically(self.report, web.report(result))


def _kind(path: str) -> str:
    return Path(path).suffix[1:].lower()


def _draw(figure: Any, path: str) -> None:
    file = io.BytesIO()
    figure.savefig(file, format=_kind(path), dpi=300)
    write_atomically(path, file.getvalue())
