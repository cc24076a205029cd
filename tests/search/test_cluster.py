"""The search on a Dask cluster of separate processes."""

import os

import numpy as np
import pytest

import lawfit

distributed = pytest.importorskip("distributed")


def test_a_search_outlives_a_killed_worker():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 2, (2, 300))
    data = {"a": a, "b": b, "y": np.floor(2 * a) * b + rng.normal(0, 0.1, 300)}
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **settings) as cluster,
        cluster.get_client() as client,
    ):
        victims, at_the_kill = [min(client.run(os.getpid).values())], []

        def kill_one(progress):
            if victims and progress.evaluations > 500:
                os.kill(victims.pop(), 9)
                at_the_kill.append(progress)

        found = lawfit.find(
            "y", data, client=client, time_limit=None, max_evaluations=2500, progress=kill_one
        )
    assert found.evaluations == 2500 > at_the_kill[0].evaluations
    assert found.best.mse <= at_the_kill[0].best.mse * 1.2
