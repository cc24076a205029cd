"""Python processes that take jobs for searches, so that Python's lock does not serialise them.

They are plain child processes because `multiprocessing` would run the user's script again in each,
and is refused inside its own pools. Each ends when its pipe closes, however this process ends.
"""

from __future__ import annotations

import atexit
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from threadpoolctl import threadpool_limits

from lawfit.search.method import Problem

IDLE_SECONDS = 30  # Starting takes a second, so a process waits this long for the next search.
_WHOLE_MESSAGE = 2**19  # bytes
Task = Callable[[Problem, Any], Any]


class Crew:
    """Each process has a thread here that relays its jobs."""

    def __init__(self, prepare: Callable[[], None], size: int) -> None:
        self._prepare, self._size = prepare, size
        self._jobs: SimpleQueue[tuple[Future[Any], Task, Problem, Any]] = SimpleQueue()
        self._relays: list[Thread] = []

    def muster(self) -> None:
        """Start the processes that are missing, without waiting for them."""
        self._relays = list(filter(Thread.is_alive, self._relays))
        while len(self._relays) < self._size:
            self._relays.append(Thread(target=self._relay, name="lawfit", daemon=True))
            self._relays[-1].start()

    def submit(self, task: Task, problem: Problem, job: Any) -> Future[Any]:
        """A job that no process begins stays pending; one whose process fails gets an exception."""
        future: Future[Any] = Future()
        if any(map(Thread.is_alive, self._relays)):
            self._jobs.put((future, task, problem, job))
        return future

    def _relay(self) -> None:
        """Until no job comes, or a process fails to start. One that fails later is replaced."""
        with suppress(Empty, OSError, EOFError, pickle.PickleError):
            while True:
                process = _launch()
                atexit.register(kill := process.kill)
                try:
                    _ask(process, self._prepare)
                    self._feed(process)
                finally:
                    kill()  # A fork of this process may hold its pipe open.
                    atexit.unregister(kill)
                    process.communicate()

    def _feed(self, process: subprocess.Popen[bytes]) -> None:
        known = None
        while True:
            future, task, problem, job = self._jobs.get(timeout=IDLE_SECONDS)
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(_ask(process, (task, problem is known or problem, job)))
                except Exception as error:
                    future.set_exception(error)
                    return
                known = problem


crew_of = cache(Crew)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=crew_of.cache_clear)


def _launch() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # A failed job is run again by the search, which shows why.
        bufsize=_WHOLE_MESSAGE,  # Each piece would have to wait for Python's lock.
        pipesize=_WHOLE_MESSAGE,
        start_new_session=True,  # Ctrl-C is for the search alone.
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    )


def _ask(process: subprocess.Popen[bytes], message: object) -> Any:
    assert process.stdin and process.stdout
    process.stdin.write(pickle.dumps(message))
    process.stdin.flush()
    return pickle.load(process.stdout)


def serve() -> None:
    """The other end of a relay. A problem is sent once, and is `True` in later jobs."""
    pickle.load(sys.stdin.buffer)()
    threadpool_limits(1)
    result = known = None
    while True:
        sys.stdout.buffer.write(pickle.dumps(result))
        sys.stdout.buffer.flush()
        task, problem, job = pickle.load(sys.stdin.buffer)
        known = known if problem is True else problem
        result = task(known, job)
