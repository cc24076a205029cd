"""Time each feature through each interface, on a small and a large table, beside a peer.

    python benchmarks/interfaces.py [--rows 500000]        # needs what fit_speed.py does

The command line is timed as a whole process, from a CSV file, and so is the script beside it. The
page is timed over HTTP, with its table already uploaded, and predicts one typed row. `find` runs
until it has the exact law. On the page, export downloads the saved model. A dash marks what is not
offered.
"""

import argparse
import inspect
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import sympy
from fit_speed import CURVES, decay
from page import SERVE
from scipy.optimize import curve_fit

import lawfit

FEATURES = ("read", "fit", "fit from a start", "compare", "find", "predict", "export")
_, FORM, TRUTH, START = CURVES["decay"]
FORMS = [FORM, "y = a*x + b", "y = poly(x, 3)"]
START_TEXT = ",".join(f"{name}={value}" for name, value in START.items())
LAW_INPUTS = ["x", "z"]
PEER_SCRIPT = f"""
import sys, numpy as np, pandas as pd
from scipy.optimize import curve_fit
{inspect.getsource(decay)}
data = pd.read_csv(sys.argv[1])
print(curve_fit(decay, data.x, data.y, {list(START.values())}))
"""


def table(rows):
    """`y` is a noisy decay along x, and `law` an exact function of x and z."""
    rng = np.random.default_rng(0)
    x, z = rng.uniform(0.1, 5, (2, rows))
    return {"x": x, "z": z, "y": decay(x, *TRUTH) + rng.normal(0, 0.05, rows), "law": x / (1 + z)}


def exact(verdict):
    assert verdict == "exact", "The search missed the law, so its time means nothing."


def python(data, path, fit):
    return {
        "read": lambda: lawfit.read(path)["y"],
        "fit": lambda: lawfit.fit(FORM, data).errors,
        "fit from a start": lambda: lawfit.fit(FORM, data, start=START).errors,
        "compare": lambda: lawfit.compare(FORMS, data),
        "find": lambda: exact(lawfit.find("law", data, inputs=LAW_INPUTS).verdict),
        "predict": lambda: fit.predict(data),
        "export": lambda: fit.export("c"),
    }


def scikit_learn(data, path, fit):
    X = np.column_stack([data[name] for name in LAW_INPUTS])
    form = str(fit.form.substitute({"x": lawfit.parse("x0")}))
    model = lawfit.FormulaRegressor(form).fit(X, data["y"])
    return {
        "fit": lambda: lawfit.FormulaRegressor(form).fit(X, data["y"]),
        "fit from a start": lambda: lawfit.FormulaRegressor(form, start=START).fit(X, data["y"]),
        "find": lambda: exact(lawfit.SymbolicRegressor().fit(X, data["law"]).found_.verdict),
        "predict": lambda: model.predict(X),
    }


def process(*arguments):
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True).stdout


def command_line(data, path, fit):
    def run(*arguments):
        return process("-m", "lawfit", *arguments)

    fit.save(model := path.with_suffix(".json"))
    search = ["find", path, "--target", "law", "--inputs", ",".join(LAW_INPUTS), "--json"]
    return {
        "read": lambda: run("show", path),
        "fit": lambda: run("fit", path, FORM),
        "fit from a start": lambda: run("fit", path, FORM, "--start", START_TEXT),
        "compare": lambda: run("fit", path, *FORMS),
        "find": lambda: exact(json.loads(run(*search))["verdict"]),
        "predict": lambda: run("predict", model, path, "--output", path.with_name("out.csv")),
        "export": lambda: run("export", model, "--to", "c"),
    }


def page(client, path):
    def post(address, **request):
        """The last line of the answer, which for a search is the result."""
        answer = json.loads(client.post(address, **request).text.splitlines()[-1])
        assert "error" not in answer, answer
        return answer

    def upload():
        return post("/tables", content=path.read_bytes(), params={"name": path.name})["address"]

    def fit(forms, start=""):
        return post(f"{address}/fit", data={"forms": "\n".join(forms), "start": start})["result"]

    def find():
        result = post(f"{address}/find", data={"target": "law", "inputs": LAW_INPUTS})["result"]
        exact("exact" if "formula is exact" in result else None)

    def fitted():
        """In a table of its own, since a table keeps only its last few results."""
        result = post(f"{upload()}/fit", data={"forms": FORM})["result"]
        return re.search(r"/tables/[\w-]+/results/[\w-]+/0", result)[0]

    address, result = upload(), fitted()
    return {
        "read": lambda: post(f"{upload()}/close"),
        "fit": lambda: fit([FORM]),
        "fit from a start": lambda: fit([FORM], START_TEXT),
        "compare": lambda: fit(FORMS),
        "find": find,
        "predict": lambda: post(f"{result}/predict", data={"input0": "1"}),
        "export": lambda: client.get(f"{result}/model.json").raise_for_status(),
    }


def peers(data, path, fit):
    x, y, symbolic = data["x"], data["y"], fit.formula.to_sympy()
    return {
        "read": ("polars.read_csv", lambda: pl.read_csv(path)),
        "fit from a start": ("curve_fit", lambda: curve_fit(decay, x, y, list(START.values()))),
        "predict": ("NumPy", lambda: decay(x, *TRUTH)),
        "export": ("sympy.ccode", lambda: sympy.ccode(symbolic)),
    }


def milliseconds(job):
    """The best of the runs that half a second allows."""
    if job is None:
        return "-"
    times = []
    while sum(times) < 0.5 and len(times) < 20:
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return f"{1e3 * min(times):,.{2 if min(times) < 0.01 else 0}f}"


def measure(rows, folder, client):
    data, path = table(rows), Path(folder, "table.csv")
    pl.DataFrame(data).write_csv(path)
    fit = lawfit.fit(FORM, data)
    interfaces = [make(data, path, fit) for make in (python, scikit_learn, command_line)]
    interfaces.append(page(client, path))
    others = peers(data, path, fit)
    heads = ("Python", "sklearn", "CLI", "page", "peer")
    print(f"\n{f'{rows:,} rows, ms':18}", *(f"{head:>9}" for head in heads))
    for feature in FEATURES:
        peer, theirs = others.get(feature, ("", None))
        jobs = [*(interface.get(feature) for interface in interfaces), theirs]
        print(f"{feature:18}", *(f"{milliseconds(job):>9}" for job in jobs), "", peer, flush=True)
    script = milliseconds(lambda: process("-c", PEER_SCRIPT, path))
    print(f"{'fit, as a script':58} {script:>9}  pandas and curve_fit")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000, help="the large table's length")
    large = parser.parse_args().rows
    lawfit.find("law", table(20), inputs=LAW_INPUTS)  # Compiles the kernels, if nothing has yet.
    with subprocess.Popen([sys.executable, "-c", SERVE], stderr=subprocess.PIPE) as server:
        try:
            address = re.search(r"http\S+", server.stderr.readline().decode())[0]
            client = httpx.Client(base_url=address, timeout=60, trust_env=False)
            with client, tempfile.TemporaryDirectory() as folder:
                for rows in (100, large):
                    measure(rows, folder, client)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
