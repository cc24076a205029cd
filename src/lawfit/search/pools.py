"""Where the pieces of a round run: here, on threads, or on a Dask cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from lawfit.errors import InputError
from lawfit.fitting.prediction import usable_cores
from lawfit.search.method import Problem

Job = TypeVar("Job")
Result = TypeVar("Result")


class Pool(Protocol):
    @property
    def workers(self) -> int: ...

    @property
    def jobs(self) -> int:
        """How many jobs a round should have."""

    @property
    def job_seconds(self) -> float:
        """About how long one job should run."""

    def map(
        self, task: Callable[[Problem, Job], Result], jobs: Sequence[Job]
    ) -> list[Result | None]:
        """task(problem, job) for each job, in order; None for a job whose worker was lost."""


class Threads:
    """Kernels release the GIL. No thread outlives the search, so a later fork is safe."""

    jobs, job_seconds = 4, 0.025  # whatever the number of threads, so that a seed repeats

    def __init__(self, problem: Problem, workers: int, executor: ThreadPoolExecutor) -> None:
        self.problem, self.workers, self._executor = problem, workers, executor

    def alone(self) -> Threads:
        return Threads(self.problem, 1, self._executor)

    def map(
        self, task: Callable[[Problem, Job], Result], jobs: Sequence[Job]
    ) -> list[Result | None]:
        spread = self._executor.map if self.workers > 1 and len(jobs) > 1 else map
        return list(spread(task, [self.problem] * len(jobs), jobs))


class Cluster:
    """The problem is sent once. Dask runs a lost worker's job again elsewhere."""

    job_seconds = 0.3

    def __init__(self, problem: Problem, client: Any) -> None:
        self._client = client
        # As a task's result, not scattered data, Dask can restore it if its holder dies.
        self._problem = client.submit(_itself, problem, pure=False)

    @property
    def workers(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    @property
    def jobs(self) -> int:
        return max(4, self.workers)

    def map(
        self, task: Callable[[Problem, Job], Result], jobs: Sequence[Job]
    ) -> list[Result | None]:
        from distributed import KilledWorker

        futures = [self._client.submit(task, self._problem, job, pure=False) for job in jobs]
        results: list[Result | None] = []
        for future in futures:
            try:
                results.append(future.result())
            except KilledWorker:
                results.append(None)
        return results


def _itself(problem: Problem) -> Problem:
    return problem


@contextmanager
def pool_for(problem: Problem, n_jobs: int, client: Any) -> Iterator[Pool]:
    if client is not None:
        if not client.nthreads():
            raise InputError("The Dask cluster has no workers. Start some, or wait for them.")
        yield Cluster(problem, client)
        return
    workers = n_jobs if n_jobs > 0 else max(1, usable_cores() + 1 + n_jobs)
    with ThreadPoolExecutor(workers, thread_name_prefix="lawfit") as executor:
        yield Threads(problem, workers, executor)
