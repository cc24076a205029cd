"""Where a search's jobs run: on this machine's cores, or on a Dask cluster."""

from __future__ import annotations

import multiprocessing
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Protocol, TypeVar

from lawfit.errors import InputError
from lawfit.fitting.prediction import usable_cores
from lawfit.search.crew import Crew, crew_of
from lawfit.search.method import Method, Problem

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

    def submit(self, task: Callable[[Problem, Job], Result], job: Job) -> Callable[[], Result]:
        """Queue task(problem, job), and return a function that waits for its result."""


@dataclass(eq=False)
class _Ticket:
    future: Future[Any]
    work: Callable[[], Any]

    @cached_property
    def result(self) -> Any:
        """A helper's, or else worked out here."""
        if self.future.cancel() or self.future.exception():
            return self.work()
        return self.future.result()


class Cores:
    """Helpers take jobs in order. Rather than wait, the caller does those that none has begun."""

    depth, job_seconds = 4, 0.06  # whatever the number of workers, so that a seed repeats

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
            if not ticket.future.done() and other.future.cancel():
                other.result  # noqa: B018
        self._tickets.remove(ticket)
        return ticket.result

    def cancel(self) -> None:
        for ticket in self._tickets:
            ticket.future.cancel()


class Cluster:
    """The problem is sent once. Dask runs a lost worker's job again elsewhere."""

    job_seconds = 0.3

    def __init__(self, problem: Problem, client: Any) -> None:
        if not client.nthreads():
            raise InputError("The Dask cluster has no workers. Start some, or wait for them.")
        self._client, self._here = client, problem
        # As a task's result, not scattered data, Dask can restore it if its holder dies.
        self._problem = client.submit(_itself, problem, pure=False)

    @property
    def workers(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    @property
    def depth(self) -> int:
        return 2 + 2 * self.workers

    def submit(self, task: Callable[[Problem, Job], Result], job: Job) -> Callable[[], Result]:
        from distributed import KilledWorker

        future = self._client.submit(task, self._problem, job, pure=False)

        def result() -> Any:
            try:
                return future.result()
            except KilledWorker:
                return task(self._here, job)

        return result


def _itself(problem: Problem) -> Problem:
    return problem


@contextmanager
def pool_for(problem: Problem, method: Method, n_jobs: int, client: Any) -> Iterator[Pool]:
    workers = n_jobs if n_jobs > 0 else max(1, usable_cores() + 1 + n_jobs)
    # A child process is someone's worker already; a frozen program cannot start a plain Python.
    is_child = multiprocessing.current_process().name != "MainProcess"
    alone = (n_jobs < 0 and is_child) or hasattr(sys, "frozen")
    with ExitStack() as stack:
        if client is not None:
            yield Cluster(problem, client)
        elif workers == 1 or alone:
            yield Cores(problem)
        else:
            helpers: ThreadPoolExecutor | Crew
            if method.releases_lock:
                helpers = stack.enter_context(ThreadPoolExecutor(workers - 1, "lawfit"))
            else:
                helpers = crew_of(type(method), min(workers, Cores.depth) - 1)
                helpers.muster()
            pool = Cores(problem, workers, helpers)
            stack.callback(pool.cancel)
            yield pool
