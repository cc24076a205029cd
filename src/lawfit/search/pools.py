"""Where a search's jobs run: on this machine's cores, or on a Dask cluster."""

from __future__ import annotations

import math
import multiprocessing
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from lawfit.errors import InputError
from lawfit.fitting.prediction import usable_cores
from lawfit.search.crew import Crew, crew_of
from lawfit.search.method import Method, Problem

MOST_HELPERS = 3  # processes; the caller's own share of the work would hold back more
OVERDUE = 3  # times a job's length
Job = TypeVar("Job")
Result = TypeVar("Result")


class Pool(Protocol):
    @property
    def workers(self) -> int: ...

    @property
    def depth(self) -> int:
        """How many jobs to keep under way, where that number shapes the result."""

    @property
    def job_seconds(self) -> float:
        """About how long one job should run."""

    @property
    def own_share(self) -> float:
        """How much work the caller can do itself for each unit of work in jobs."""

    def submit(self, task: Callable[[Problem, Job], Result], job: Job) -> Callable[[], Result]:
        """Queue task(problem, job), and return a function that waits for its result."""


@dataclass(eq=False)
class _Ticket:
    future: Future[Any]
    work: Callable[[], Any]

    def do_here(self) -> None:
        result, self.future = self.work(), Future()
        self.future.set_result(result)


class Cores:
    """Helpers take jobs in order. Rather than wait, the caller does those that none has begun."""

    # These are the same on any number of cores, so that a seed repeats.
    depth, job_seconds, own_share = 6, 0.06, 1 / 3

    def __init__(
        self, problem: Problem, workers: int = 1, helpers: ThreadPoolExecutor | Crew | None = None
    ) -> None:
        self.problem, self.workers, self._helpers = problem, workers, helpers
        self._tickets: deque[_Ticket] = deque()

    def submit(self, task: Callable[[Problem, Job], Result], job: Job) -> Callable[[], Result]:
        work = partial(task, self.problem, job)
        if self._helpers is None:
            return work
        self._tickets.append(_Ticket(self._helpers.submit(task, self.problem, job), work))
        return partial(self._redeem, self._tickets[-1])

    def _redeem(self, ticket: _Ticket) -> Any:
        for other in self._tickets:
            if not ticket.future.done() and not other.future.done() and other.future.cancel():
                other.do_here()
        self._tickets.remove(ticket)
        if ticket.future.exception():
            ticket.do_here()
        return ticket.future.result()

    def close(self) -> None:
        for ticket in self._tickets:
            ticket.future.cancel()


class Cluster:
    """The problem is sent once. Dask runs a lost worker's job again elsewhere.

    A job that is overdue is done here, so that a search ends on time even if every worker is lost.
    """

    def __init__(self, problem: Problem, client: Any) -> None:
        if not client.nthreads():
            raise InputError("The Dask cluster has no workers. Start some, or wait for them.")
        self._client, self._here, self._threads, self._counted = client, problem, 0, -math.inf
        self._futures: list[Any] = []
        # As a task's result, not scattered data, Dask can restore it if its holder dies.
        self._problem = client.submit(_itself, problem, pure=False)

    @property
    def workers(self) -> int:
        """Counted afresh now and then, since a cluster may grow."""
        if time.monotonic() > self._counted + 1:
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        return max(1, self._threads)

    @property
    def depth(self) -> int:
        return 1 + 2 * self.workers

    @property
    def job_seconds(self) -> float:
        return 0.45 + 0.02 * self.workers  # Each result takes this machine a while.

    @property
    def own_share(self) -> float:
        return 0.05 / self.workers

    def submit(self, task: Callable[[Problem, Job], Result], job: Job) -> Callable[[], Result]:
        from distributed import KilledWorker

        self._futures.append(future := self._client.submit(task, self._problem, job, pure=False))

        def result() -> Any:
            self._futures.remove(future)
            try:
                return future.result(timeout=OVERDUE * self.job_seconds if self._threads else 0)
            except (KilledWorker, TimeoutError):
                future.cancel()
                return task(self._here, job)

        return result

    def close(self) -> None:
        """Let the running jobs end, since a cluster that is closed under them logs warnings."""
        from distributed import wait

        unfinished, running = [f for f in self._futures if not f.done()], self.workers
        self._client.cancel(unfinished[running:])
        with suppress(TimeoutError):
            wait(unfinished[:running], timeout=2 * self.job_seconds)


def _itself(problem: Problem) -> Problem:
    return problem


@contextmanager
def pool_for(problem: Problem, method: Method, n_jobs: int, client: Any) -> Iterator[Pool]:
    workers = n_jobs if n_jobs > 0 else max(1, usable_cores() + 1 + n_jobs)
    # A child process is someone's worker already; a frozen program cannot start a plain Python.
    is_child = multiprocessing.current_process().name != "MainProcess"
    alone = workers == 1 or (n_jobs < 0 and is_child) or hasattr(sys, "frozen")
    pool: Cluster | Cores
    with ExitStack() as stack:
        if client is not None:
            pool = Cluster(problem, client)
        elif alone:
            pool = Cores(problem)
        elif prepare := type(method).prepare_process:
            crew = crew_of(prepare, min(workers - 1, MOST_HELPERS))
            crew.muster()
            pool = Cores(problem, workers, crew)
        else:
            threads = stack.enter_context(ThreadPoolExecutor(workers - 1, "lawfit"))
            pool = Cores(problem, workers, threads)
        yield stack.enter_context(closing(pool))
