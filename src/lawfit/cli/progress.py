"""A search's progress on standard error: one live line in a terminal, and a few lines in a log."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lawfit.cli.output import harmless, tell

if TYPE_CHECKING:
    from lawfit.search import Progress

_COMPILING = "Compiling the search for this machine. That happens once, and takes a few moments."
_LOG_SECONDS = 1.0


@contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    if not sys.stderr.isatty():
        yield _Log()
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    def show(progress: Progress) -> None:
        line = Text(harmless(_line(progress)), no_wrap=not progress.compiling, overflow="ellipsis")
        live.update(line, refresh=True)

    with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live:
        yield show


class _Log:
    """Writes a line when the best formula has changed, at most once a second."""

    def __init__(self) -> None:
        self.last: object = None
        self.due = 0.0

    def __call__(self, progress: Progress) -> None:
        news = progress.compiling or (progress.best and progress.best.formula.text(4))
        if news and news != self.last and progress.seconds >= self.due:
            tell(_line(progress))
            self.last = news
            self.due = 0.0 if progress.compiling else progress.seconds + _LOG_SECONDS


def _line(progress: Progress) -> str:
    if progress.compiling:
        return _COMPILING
    line, best = f"{progress.seconds:5.1f} s {progress.evaluations:>9,} tried", progress.best
    return f"{line}   MSE {best.mse:<9.4g} {best.formula.text(4)}" if best else line
