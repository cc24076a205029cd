"""Time the page in Chromium: from Find to the first formula, and how it answers during a search.

    python benchmarks/page.py

It needs `chromium` on PATH. The longest frame is the longest that the page went without drawing.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

SERVE = "import lawfit.web; lawfit.web.serve(port=0, open_browser=False)"
SEARCH = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    const since = (start) => (performance.now() - start) / 1000;
    const searching = () => !document.querySelector("#stop").hidden;
    const drawn = "#live:not([hidden]) .equation > *, #result:not([hidden]) .equation > *";
    const start = performance.now();
    let first, longestFrame = 0, slowestAnswer = 0;
    document.querySelector("#find").click();
    const asking = (async () => {
        while (searching()) {
            const asked = performance.now();
            await fetch("/static/icon.svg");
            slowestAnswer = Math.max(slowestAnswer, since(asked));
            await new Promise((resolve) => setTimeout(resolve, 200));
        }
    })();
    do {
        const before = performance.now();
        await frame();
        longestFrame = Math.max(longestFrame, since(before));
        if (document.querySelector(drawn)) first ??= since(start);
    } while (searching());
    const result = since(start);
    await document.querySelector("#result img").decode();
    const figure = since(start);
    await asking;
    return [first, result, figure, longestFrame, slowestAnswer];
}"""


def write_table(path, rows):
    random = np.random.default_rng(0)
    a, b, c = random.uniform(1, 5, (3, rows))
    y = (a * b / (1 + c**2)) * random.normal(1, 0.02, rows)
    pl.DataFrame({"a": a, "b": b, "c": c, "y": y}).write_csv(path, float_precision=5)


def measure(page, address, path):
    page.goto(address)
    start = time.perf_counter()
    page.set_input_files("#file", path)
    page.wait_for_selector("#find")
    loaded = time.perf_counter() - start
    page.eval_on_selector("[name=time_limit]", "field => field.value = 5")
    return [loaded, *page.evaluate(SEARCH)]


def main():
    server = subprocess.Popen([sys.executable, "-c", SERVE], stderr=subprocess.PIPE, text=True)
    try:
        address = re.search(r"http\S+", server.stderr.readline())[0]
        with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            path = Path(folder, "table.csv")
            write_table(path, 20)
            measure(page, address, path)  # Compiles the kernels, if nothing has yet.
            steps = "load", "first formula", "result", "figure", "longest frame", "slowest answer"
            print(f"{'rows':>9}", *(f"{step:>14}" for step in steps))
            for rows in (100, 10_000, 1_000_000):
                write_table(path, rows)
                print(f"{rows:9,}", *(f"{s:12.2f} s" for s in measure(page, address, path)))
    finally:
        server.terminate()


if __name__ == "__main__":
    main()
