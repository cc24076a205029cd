"""The search on a Dask cluster of separate processes."""

import os

import numpy as np
import pytest

import lawfit

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **settings) as cluster:
        yield cluster


def search_through(mishap, client):
    """A search that meets the mishap on its way must still spend its budget, and gain by it."""
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 2, (2, 300))
    data = {"a": a, "b": b, "y": np.floor(2 * a) * b + rng.normal(0, 0.1, 300)}
    before = []

    def watch(progress):
        if not before and progress.evaluations > 500:
            mishap()
            before.append(progress)

    found = lawfit.find(
        "y", data, client=client, time_limit=None, max_evaluations=2500, progress=watch
    )
    assert found.evaluations == 2500 > before[0].evaluations
    assert found.best.mse <= before[0].best.mse * 1.2


def test_a_search_outlives_a_killed_worker(cluster):
    with cluster.get_client() as client:
        victim = min(client.run(os.getpid).values())
        search_through(lambda: os.kill(victim, 9), client)


def test_a_search_outlives_all_its_workers(cluster):
    with distributed.Client(cluster) as client:
        client.wait_for_workers(1)
        search_through(lambda: cluster.scale(0), client)
        assert not client.nthreads()
