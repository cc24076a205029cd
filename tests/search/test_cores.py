"""The default search on several cores, whose helpers are processes."""

import gc
import multiprocessing
import os
import subprocess
import sys

import numpy as np
import psutil
import pytest

import lawfit
from lawfit.search.auto import Auto
from lawfit.search.crew import crew_of
from lawfit.search.method import Problem

SCRIPT = """
import numpy as np, lawfit
print("started", flush=True)
x = np.linspace(0, 9, 200)
lawfit.find("y", {"x": x, "y": x % 1.3}, n_jobs=2, progress=lambda _: print("on", flush=True))
"""


def front(n_jobs, evaluations=2500, **options):
    rng = np.random.default_rng(0)
    a, b, c = rng.uniform(-1, 2, (3, 300))
    data = {"a": a, "b": b, "c": c, "y": np.floor(2 * a) + b * c**2 + rng.normal(0, 0.02, 300)}
    found = lawfit.find(
        "y", data, time_limit=None, max_evaluations=evaluations, n_jobs=n_jobs, **options
    )
    assert found.evaluations == evaluations
    return [str(fit.formula) for fit in found.front]


@pytest.fixture(scope="module")
def on_one_core():
    return front(1)


@pytest.fixture
def helpers():
    """The processes that help searches, once that for two cores is ready."""
    crew = crew_of(Auto.prepare_process, 1)
    crew.muster()
    problem = Problem(("x",), np.ones((1, 3)), np.ones(3), np.ones(3))
    assert crew.submit(getattr, problem, "names").result(timeout=120) == ("x",)
    return [p for p in psutil.Process().children() if "search.crew" in " ".join(p.cmdline())]


def test_a_helper_works_and_the_front_is_the_same(helpers, on_one_core):
    def worked():
        return sum(process.cpu_times().user for process in helpers)

    before = worked()
    assert front(2) == on_one_core
    assert worked() > before


def test_killed_helpers_lose_nothing(helpers, on_one_core):
    def kill(progress):
        while helpers and progress.evaluations > 1000:
            helpers.pop().kill()

    assert front(2, progress=kill) == on_one_core
    assert not helpers


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_pool_forked_after_a_search_can_search(helpers, on_one_core):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(front, [2]).get(timeout=120) == on_one_core


def test_a_script_runs_once_and_its_helper_ends_with_it(tmp_path):
    (path := tmp_path / "script.py").write_text(SCRIPT)
    with subprocess.Popen([sys.executable, path], stdout=subprocess.PIPE, text=True) as script:
        lines = [script.stdout.readline()]
        while not (helpers := psutil.Process(script.pid).children()):
            lines.append(script.stdout.readline())
        script.kill()
        lines += script.stdout.readlines()
    assert lines.count("started\n") == 1
    _, left = psutil.wait_procs(helpers, timeout=60)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in left)


def test_a_search_leaves_the_garbage_collector_as_it_was():
    usual, during = gc.get_threshold(), []
    lawfit.find(
        "y", {"x": [1, 2, 3, 4], "y": [2, 4, 6, 8]}, n_jobs=1,
        progress=lambda _: during.append(gc.get_threshold()),
    )  # fmt: skip
    assert during[-1] > usual == gc.get_threshold()
