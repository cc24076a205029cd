"""The server, as a client sees it."""

import html
import json
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest

import lawfit
import lawfit.cli
from lawfit.web import app, serve

LINE = b"x,y\n0,1\n1,3\n2,2\n3,5\n4,5.5\n5,7\n"
SQUARES = b"x,y\n" + b"".join(b"%d,%d\n" % (x, 3 * x * x) for x in range(1, 12))
SEARCH = {"target": "y", "inputs": "x"}


@pytest.fixture
def client(site):
    with httpx.Client(base_url=site, timeout=120, trust_env=False) as client:
        yield client


def upload(client, data=LINE, **options):
    return client.post("/tables", content=data, params=options).json()["address"]


def fitted(client, table, forms, **fields):
    """A result's HTML, and the address of its selected formula."""
    shown = client.post(f"{table}/fit", data={"forms": forms, **fields}).json()["result"]
    return shown, re.search(r'data-predict="(.*?)/predict"', shown)[1]


def last_event(response):
    return json.loads(response.text.splitlines()[-1])


def snippet(shown, label):
    return html.unescape(
        re.search(rf"<summary>{label}</summary>.*?<pre.*?>(.*?)</pre>", shown, re.S)[1]
    )


@pytest.mark.parametrize(
    "headers", [{"Host": "other.invalid"}, {"Origin": "http://other.invalid"}, {"Origin": "null"}]
)
def test_other_sites_are_refused(client, headers):
    assert client.post("/tables", content=LINE, headers=headers).status_code == 403


def test_the_page_loads_nothing_foreign(client):
    response = client.get("/")
    assert "default-src 'self'" in response.headers["content-security-policy"]
    assert "//" not in response.text


def test_a_request_cannot_name_a_file(client, site, tmp_path):
    (path := tmp_path / "private.csv").write_bytes(LINE)
    for source in (str(path), f"{site}/examples/planets.csv"):
        response = client.post("/tables", content=source, params={"name": source})
        assert "no rows of numbers" in response.json()["error"]
    fields = SEARCH | {"checkpoint": str(tmp_path / "out.json")}
    assert "result" in last_event(client.post(f"{upload(client, SQUARES)}/find", data=fields))
    assert list(tmp_path.iterdir()) == [path]


def test_uploads_are_limited(client, monkeypatch):
    monkeypatch.setattr(app, "LARGEST_UPLOAD", 10)
    assert client.post("/tables", content=LINE).status_code == 413
    assert client.post("/tables", content=iter([LINE])).status_code == 413


def test_tabs_do_not_share_results(client):
    mine, theirs = upload(client), upload(client)
    _, formula = fitted(client, mine, "y = a*x")
    assert client.get(formula).status_code == 200
    assert client.get(formula.replace(mine, theirs)).status_code == 404
    client.post(f"{mine}/close")
    assert client.get(formula).status_code == 404


def test_searches_are_limited_and_end_with_their_connection(client, endless):
    with ExitStack() as tabs:
        streams = []
        for _ in range(app.MOST_SEARCHES):
            request = client.stream("POST", f"{upload(client, SQUARES)}/find", data=SEARCH)
            streams.append(tabs.enter_context(request).iter_lines())
            next(streams[-1])
        refused = client.post(f"{upload(client, SQUARES)}/find", data=SEARCH)
        assert "searches are running" in last_event(refused)["error"]
    assert [done.wait(60) for done in endless] == [True] * app.MOST_SEARCHES


@pytest.mark.parametrize("method", ["gp", "symtree"])
def test_the_classical_methods_are_offered(client, endless, method):
    table = upload(client, SQUARES)
    with client.stream("POST", f"{table}/find", data=SEARCH | {"method": method}) as response:
        for line in response.iter_lines():
            client.post(f"{table}/stop")
            event = json.loads(line)
    assert f"--method {method}" in snippet(event["result"], "Repeat on the command line")


def test_downloads(client):
    _, formula = fitted(client, upload(client, LINE.replace(b"x", b"=x")), "y = a*`=x` + b")
    model = lawfit.Fit.from_dict(client.get(f"{formula}/model.json").json())
    header, first, *_ = client.get(f"{formula}/predictions.csv").text.splitlines()
    assert header == "'=x,y,predicted,residual"
    assert float(first.split(",")[2]) == model.values["b"]
    assert client.get(f"{formula}/figure.png").content.startswith(b"\x89PNG")
    assert client.get(f"{formula}/other.txt").status_code == 404


def test_a_prediction_takes_a_date_and_warns_outside_the_data(client):
    table = upload(client, b"on,y\n2024-01-01,0\n2024-01-02,2\n2024-01-04,6\n")
    _, formula = fitted(client, table, "y = a*on")
    text = client.post(f"{formula}/predict", data={"input0": "2024-01-11"}).json()["text"]
    assert text.startswith("y = 20\n")
    assert "Extrapolating" in text
    assert "a date" in client.post(f"{formula}/predict", data={"input0": "3"}).json()["error"]


@pytest.mark.parametrize("task", ["fit", "find"])
def test_the_python_and_the_command_repeat_the_result(client, tmp_path, monkeypatch, capsys, task):
    data = SQUARES.replace(b"x", b"it's $x") + b"12,-200\n"
    (tmp_path / "-my run.csv").write_bytes(data)
    monkeypatch.chdir(tmp_path)
    table = upload(client, data, name="-my run.csv", missing="-200")
    rows = {"where": "y > 3", "sigma": "2"}
    if task == "fit":
        shown, _ = fitted(client, table, "y = a*`it's $x`^n", fixed="n=2", start="a=1", **rows)
    else:
        fields = {"target": "y", "inputs": "it's $x", "random_state": "1", "time_limit": "20"}
        shown = last_event(client.post(f"{table}/find", data=fields | rows))["result"]
    exec(snippet(shown, "Repeat in Python"), {})
    _, *words = shlex.split(snippet(shown, "Repeat on the command line"))
    with pytest.raises(SystemExit, match=r"^0$"):
        lawfit.cli.main(words)
    assert capsys.readouterr().out.count("(10 rows") == 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "No target"),
        ({"target": "y"}, "input"),
        (SEARCH | {"time_limit": "soon"}, "time limit"),
        (SEARCH | {"time_limit": "1e9"}, "shorter"),
        (SEARCH | {"method": "guess"}, "no method"),
    ],
)
def test_a_bad_search_gets_a_message(client, fields, message):
    assert message in last_event(client.post(f"{upload(client)}/find", data=fields))["error"]


def test_a_busy_port_gets_a_message(site):
    with pytest.raises(lawfit.InputError, match="--port"):
        serve(port=int(site.rpartition(":")[2]), open_browser=False)


def test_a_report_needs_no_server_or_compiler():
    code = "import sys, lawfit.web; assert not {'starlette', 'uvicorn', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
