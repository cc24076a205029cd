import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lawfit
from lawfit.cli.progress import showing_progress
from lawfit.search import Progress, Step

KEPLER = "find planets.csv --target period --max-evaluations 300 --jobs 1"


@pytest.fixture
def asked(monkeypatch):
    """The keywords that reach `find`, which then stops the command."""
    keywords = {}

    def find(target, table, **given):
        keywords.update(given, target=target)
        raise lawfit.InputError("stopped by the test")

    monkeypatch.setattr("lawfit.search.find", find)
    return keywords


def test_find_prints_keplers_law_and_writes_its_files(run):
    outcome = run(f"{KEPLER} --save m.json --plot p.svg --plot-front f.png --report r.html")
    assert "distance^(3/2)" in next(line for line in outcome.out.splitlines() if line[:1] == "*")
    assert lawfit.load("m.json").predict({"distance": [4]}) == pytest.approx(8, rel=0.01)
    assert all(Path(name).stat().st_size > 1000 for name in ("p.svg", "f.png", "r.html"))


def test_a_search_goes_on_from_its_checkpoint(run):
    first = json.loads(run(f"{KEPLER} --checkpoint c.json --json").out)
    second = json.loads(run(f"{KEPLER} --checkpoint c.json --resume c.json --json").out)
    before, after = (lawfit.Fit.from_dict(found["best"]) for found in (first, second))
    assert after.mse <= before.mse * 1.001


def test_every_option_reaches_the_search(run, asked):
    run(
        "find pendulum.csv --target 'log(period)' --inputs L,g --time-limit 2 --seed 3 --jobs 1 "
        "--max-evaluations 9 --method gp --where 'L < 2' --sigma 0.1 --loss robust --max-size 12 "
        "--operators '+,*' --operators exp --define 'f(u)=u^2' --units L=m,g=m/s^2 --weights g "
        "--template 'f(L)*h(g)' --guess 'a*L' --monotonic L=1,g=-1 --checkpoint c --resume r"
    )
    assert callable(asked.pop("progress"))
    assert asked == {
        "target": "log(period)", "inputs": ["L", "g"], "time_limit": 2, "random_state": 3,
        "n_jobs": 1, "max_evaluations": 9, "method": "gp", "where": "L < 2", "sigma": "0.1",
        "loss": "robust", "max_size": 12, "operators": ["+", "*", "exp"], "weights": "g",
        "define": {"f(u)": "u^2"}, "units": {"L": "m", "g": "m/s^2"}, "template": "f(L)*h(g)",
        "guesses": ["a*L"], "monotonic": {"L": 1, "g": -1}, "checkpoint": "c", "resume": "r",
        "client": None,
    }  # fmt: skip


def test_a_name_with_a_comma_is_one_input(run, asked):
    Path("odd.csv").write_text('"a,b",a,y\n1,2,3\n2,3,5\n3,5,8\n')
    run("find odd.csv --target y --inputs a,b --inputs a")
    assert asked["inputs"] == ["a,b", "a"]


def test_settings_go_to_the_method(run, asked):
    run(f"{KEPLER} --method gp --setting population=50 --setting heights=2,3 --setting functions=+")
    assert asked["method"] == lawfit.GP(population=50, heights=(2, 3), functions=("+",))
    assert "population" in run(f"{KEPLER} --method gp --setting crowd=50").err


@pytest.mark.parametrize("flag", ["--save", "--plot", "--plot-front", "--report", "--checkpoint"])
def test_outputs_are_checked_before_the_search(run, asked, flag):
    assert "no folder" in run(f"{KEPLER} {flag} nowhere/a.png").err
    assert not asked


def test_a_scheduler_is_connected_to_and_let_go(run, asked):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=0, dashboard_address=None, host="127.0.0.1") as cluster:
        run(f"{KEPLER} --scheduler {cluster.scheduler_address}")
    assert asked["client"].status == "closed"


def test_an_unreachable_scheduler_is_explained(run, monkeypatch):
    def refuse(address, timeout):
        raise OSError("timed out")

    monkeypatch.setattr(pytest.importorskip("distributed"), "Client", refuse)
    outcome = run(f"{KEPLER} --scheduler somewhere")
    assert outcome.code == 2 and "Cannot reach a Dask scheduler at somewhere" in outcome.err


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_says_why_it_waits_and_then_what_is_best(capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    with showing_progress() as show:
        show(Progress(compiling=True))
        show(Progress(0.5, 1234, best=Step(lawfit.parse("2*`[red]x`"), 0.25, 0.5, 1234)))
    out, err = capsys.readouterr()
    assert not out and "Compiling" in err and "1,234 tried" in err and "2*`[red]x`" in err


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_prints_the_best_so_far():
    x = np.random.default_rng(0).uniform(1, 3, (400, 3))
    rows = np.column_stack([x, np.floor(2 * x).prod(axis=1) % 7 + x[:, 0] ** 2])
    np.savetxt("hard.csv", rows, delimiter=",", header="a,b,c,y", comments="")
    command = [sys.executable, "-m", "lawfit", "find", "hard.csv", "--target", "y", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        next(line for line in process.stderr if b"tried" in line)
        process.send_signal(signal.SIGINT)
        out, _ = process.communicate(timeout=30)
    assert process.returncode == 0 and json.loads(out)["stopped"] == "interrupted"
