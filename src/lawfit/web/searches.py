"""A search on its own thread, and its progress as a stream of events."""

from __future__ import annotations

import asyncio
import threading
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cached_property
from typing import Any

from starlette.concurrency import run_in_threadpool

from lawfit.errors import InputError
from lawfit.fitting import Observations, observe, polish
from lawfit.fitting.rows import sample_index
from lawfit.formula import Expr, name, parse
from lawfit.search import Found, Progress, find
from lawfit.table import Table
from lawfit.web.pictures import data_url, is_drawing, on_screen, picture, plain, typeset
from lawfit.web.views import View, render

Event = dict[str, Any]

_TICK = 0.05
_ROWS_DRAWN = 1000
# Drawing competes with the search for the interpreter, so it rests this much longer than it works.
_REST = 3
_FIRST_DRAWING = 0.7  # Many searches are over by then.


class Search:
    def __init__(self, table: Table, target: str, options: dict[str, Any]) -> None:
        self.table, self.target, self.options = table, target, options
        self.stop = threading.Event()
        self.progress = Progress()
        self.outcome: Future[Found] = Future()
        self._drawn = deque[Event](maxlen=1)

    def start(self, finished: Callable[[], None]) -> None:
        threading.Thread(target=self._run, args=[finished], daemon=True).start()

    async def events(self) -> AsyncGenerator[Event]:
        """What has changed, until the search ends."""
        shown = Progress()
        threading.Thread(target=self._keep_drawing, daemon=True).start()
        while not self.outcome.done():
            if (now := self.progress) is not shown:
                if now.best and not shown.best and is_drawing():  # Typesetting would wait.
                    yield {"equation": plain(f"{self._left} = {now.best.formula.text(4)}")}
                yield await run_in_threadpool(self._words, now, _formulas(now) != _formulas(shown))
                shown = now
            while self._drawn:
                yield self._drawn.popleft()
            await asyncio.sleep(_TICK)

    def _keep_drawing(self) -> None:
        drawn, rest = Progress(), _FIRST_DRAWING
        while not wait([self.outcome], rest).done and not self.stop.is_set():
            now, began = self.progress, time.thread_time()
            if now.best and _formulas(now) != _formulas(drawn):
                self._drawn.append(self._drawings(now, drawn))
                drawn = now
            rest = _TICK + _REST * (time.thread_time() - began)

    def _run(self, finished: Callable[[], None]) -> None:
        try:
            found = find(self.target, self.table, progress=self._listen, **self.options)
            View(found)  # Fits the whole front, which on a large table is part of the work.
        except Exception as error:
            finished()
            self.outcome.set_exception(error)
        else:
            finished()
            self.outcome.set_result(found)

    def _listen(self, progress: Progress) -> bool:
        self.progress = progress
        return self.stop.is_set()

    def _words(self, progress: Progress, changed: bool) -> Event:
        if progress.compiling:
            return {"status": "Compiling the search for this machine. This happens only once."}
        event = {"status": f"{progress.evaluations:,} formulas tried in {progress.seconds:.0f} s"}
        if changed and progress.best:
            formula = progress.best.formula
            latex = f"{self._left.latex()} = {formula.latex(4)}"
            event["equation"] = typeset(latex, f"{self._left} = {formula.text(4)}")
            event["front"] = render("front.html", progress=progress)
        return event

    def _drawings(self, progress: Progress, before: Progress) -> Event:
        from lawfit.plots import plot_front

        assert progress.best
        front = picture(lambda: on_screen(plot_front(progress.front, progress.best)))
        event = {"overview": data_url(front)}
        if not before.best or before.best.formula != progress.best.formula:
            formula = progress.best.formula
            with suppress(InputError):  # It may be undefined on rows that the search has not seen.
                fit = polish(formula, {}, self._sample.of(formula.names))
                event["fit"] = data_url(picture(lambda: on_screen(fit.plot())))
        return event

    @cached_property
    def _left(self) -> Expr:
        columns = self.table.names
        return name(self.target) if self.target in columns else parse(self.target, columns=columns)

    @cached_property
    def _sample(self) -> Observations:
        rows = {key: self.options.get(key) for key in ("sigma", "where")}
        seen = observe(self.table, self._left, self.options["inputs"], **rows)
        return seen.select(sample_index(len(seen.y), _ROWS_DRAWN))


def warm_up() -> None:
    """Load the kernels, fonts and templates while the user is still choosing a file."""
    found = find("y", {"x": [1, 2, 3, 4, 5], "y": [2, 4, 6, 8, 10]}, max_evaluations=50, n_jobs=1)
    render("result.html", view=View(found), figures={}, recipe=None, address="/")
    picture(found.best.plot)


def _formulas(progress: Progress) -> list[Expr]:
    return [step.formula for step in (progress.best, *progress.front) if step]
