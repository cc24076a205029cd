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
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import cache
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from threadpoolctl import threadpool_limits

from lawfit.search.method import Problem

IDLE_SECONDS = 30  # Starting takes a second, so a process waits this long for the next search.
IN_HAND = 2  # jobs that a process holds, so that it never waits for its relay
_WHOLE_MESSAGE = 2**19  # bytes
Task = Callable[[Problem, Any], Any]
Order = tuple[Future[Any], Task, Problem, Any]


class Crew:
    """Each process has a thread here that relays its jobs."""

    def __init__(self, prepare: Callable[[], None], size: int) -> None:
        self._prepare, self._size = prepare, size
        self._jobs: SimpleQueue[Order] = SimpleQueue()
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
                    _send(process, self._prepare)
                    _receive(process)
                    self._feed(process)
                finally:
                    kill()  # A fork of this process may hold its pipe open.
                    atexit.unregister(kill)
                    process.communicate()

    def _feed(self, process: subprocess.Popen[bytes]) -> None:
        known, sent = None, deque[Future[Any]]()
        try:
            while True:
                while len(sent) < IN_HAND and (order := self._next_order(wait=not sent)):
                    future, task, problem, job = order
                    sent.append(future)
                    _send(process, (task, problem is known or problem, job))
                    known = problem
                sent[0].set_result(_receive(process))
                sent.popleft()
        except Exception as error:
            if not sent:
                raise
            for future in sent:
                future.set_exception(error)

    def _next_order(self, wait: bool) -> Order | None:
        """The first that has not been cancelled. Waiting too long raises `Empty`."""
        while wait or not self._jobs.empty():
            with nullcontext() if wait else suppress(Empty):
                order = self._jobs.get(wait, IDLE_SECONDS)
                if order[0].set_running_or_notify_cancel():
                    return order
        return None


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


def _send(process: subprocess.Popen[bytes], message: object) -> None:
    assert process.stdin
    process.stdin.write(pickle.dumps(message))
    process.stdin.flush()


def _receive(process: subprocess.Popen[bytes]) -> Any:
    assert process.stdout
    return pickle.load(process.stdout)


def serve() -> None:
    """The other end of a relay. A problem is sent once, and is `True` in later jobs."""
    pickle.load(sys.stdin.buffer)()
    threadpool_limits(1)
    # It reads while it writes, or each end could wait for the other to empty a pipe.
    reader = ThreadPoolExecutor(1)
    result = known = None
    while True:
        order = reader.submit(pickle.load, sys.stdin.buffer)
        sys.stdout.buffer.write(pickle.dumps(result))
        sys.stdout.buffer.flush()
        task, problem, job = order.result()
        known = known if problem is True else problem
        result = task(known, job)
