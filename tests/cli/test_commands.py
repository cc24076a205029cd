import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

import lawfit

LINE = "fit salary.csv 'Salary = a*Years + b'"


def test_fit_prints_the_librarys_report(run):
    expected = lawfit.fit("Salary = a*Years + b", "salary.csv")
    assert run(LINE) == (0, f"{expected}\n", "")
    assert json.loads(run(f"{LINE} --json").out) == expected.to_dict()


def test_fit_passes_its_options_on(run):
    options = {"sigma": {"t": "0.01", "y": "dy"}, "where": "t < 5", "start": {"k": 1}}
    options |= {"fixed": {"a": 5}, "bounds": {"k": (0, None)}, "define": {"f(u, v)": "exp(-u*v)"}}
    fit = lawfit.fit("y = a*f(k, t)", "decay.csv", **options)
    printed = run(
        "fit decay.csv 'y = a*f(k, t)' --sigma t=0.01,y=dy --where 't < 5' --start k=1 --fixed a=5 "
        "--bounds k=0: --define 'f(u, v)=exp(-u*v)' --derive 'log(2)/k' --invert 2.5 --json"
    )
    document = json.loads(printed.out)
    derived = document.pop("derived")
    assert document == fit.to_dict()
    assert derived["log(2)/k"]["error"] == fit.derive("log(2)/k").error
    assert derived["input at 2.5"]["value"] == pytest.approx(derived["log(2)/k"]["value"])


def test_a_curve_read_backwards_names_its_input(run):
    expected = lawfit.fit("Salary = a*Years + b", "salary.csv").invert(50_000)
    assert run(f"{LINE} --invert 5e4").out.endswith(f"Salary = 50000 at Years = {expected}\n")


def test_several_forms_are_ranked_drawn_and_reported(run):
    outcome = run(
        "fit decay.csv 'y = a*t + b' 'y = a*exp(-k*t)' --save m.json --plot p.pdf --report r.html"
    )
    assert "The data favour form 1" in outcome.out
    assert lawfit.load("m.json").form == lawfit.parse("a*exp(-k*t)")
    assert Path("p.pdf").read_bytes().startswith(b"%PDF")
    assert "<html" in Path("r.html").read_text("utf-8")


def test_predict_keeps_every_row_and_digit(run):
    run(f"{LINE} --save m.json")
    Path("new.csv").write_text("who,Years\nA,2\nB,\nC,50\n")
    outcome = run("predict m.json new.csv --band prediction --level 0.9")
    header, first, second, _ = csv.reader(io.StringIO(outcome.out))
    fit = lawfit.load("m.json")
    low, high = fit.band({"Years": [2]}, 0.9, "prediction")
    assert header == ["Years", "Salary", "Salary low", "Salary high"]
    assert list(map(float, first)) == [2, *fit.predict({"Years": [2]}), *low, *high]
    assert second == [""] * 4
    assert "Warning: Extrapolating" in outcome.err
    run("predict m.json new.csv --json -o out.json")
    assert json.loads(Path("out.json").read_text())["Salary"][:2] == [float(first[1]), None]


def test_export(run):
    run(f"{LINE} --save m.json")
    assert run("export m.json --to c").out == lawfit.load("m.json").export("c")


def test_show_uses_the_reading_options(run):
    Path("odd.csv").write_text("t (s);v;day\n1;25.461;01/02/2024\n2;-200;02/03/2024\n")
    line = "show odd.csv --thousands . --missing -200 --dates dmy"
    t, v, day = json.loads(run(f"{line} --json").out)["columns"]
    assert (t["unit"], v["high"], v["missing"]) == ("s", 25461, 1)
    assert day["range"].startswith("2024-02-01")
    assert run(line).out.startswith("2 rows, 3 columns\n")
    Path("odd.csv").write_text("x;y\n1,250;1\n2,500;2\n")
    assert "1.25 to 2.5" in run("show odd.csv --thousands ''").out


def test_names_stay_text(run):
    Path("odd.csv").write_text("=cmd,[red]\x1b[2Jy\n1,2\n2,4.1\n3,5.9\n")
    fit = run("fit odd.csv '`[red] [2Jy` = a*`=cmd`' --save m.json")
    prediction = run("predict m.json odd.csv")
    for outcome in (run("show odd.csv"), fit, prediction):
        assert "[red]" in outcome.out and "\x1b" not in outcome.out
    assert prediction.out.startswith("'=cmd,")
    assert "\x1b" not in run("fit odd.csv '`=cmd` = a*`\x1b[2J`'").err


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("show nothing.csv", "no such file"),
        ("fit salary.csv 'Salary = a*Yeers + b'", "Did you mean Years"),
        ("fit salary.csv 'Salary = a*(Years'", "never closed"),
        ("fit 'Salary = a*Years' salary.csv", "table comes first"),
        ("find planets.csv", "--target. The columns are"),
        (f"{LINE} --start a", "Write it as --start k=2"),
        (f"{LINE} --bounds a=1", "k=0:10"),
        (f"{LINE} --fixed a=1,a=2", "twice"),
        (f"{LINE} --save salary.csv", "overwrite an input"),
        (f"{LINE} --save a.png --plot ./a.png", "Two outputs"),
        (f"{LINE} --plot fit.doc", ".png"),
        ("export salary.csv --to c", "model"),
        ("predict m.json salary.csv --level 0.9", "--band"),
        ("predict m.json salary.csv -o salary.csv", "overwrite an input"),
        ("find planets.csv --target peroid", "Did you mean 'period'"),
        ("find planets.csv --target period --time-limit 0", "above 0"),
        ("find planets.csv --target period --setting rounds=2", "--method"),
    ],
)
def test_a_mistake_gets_one_message(run, line, advice):
    code, out, err = run(line)
    assert (code, out, err.count("Error: ")) == (2, "", 1)
    assert advice in err


def test_a_bad_option_exits_with_2(run):
    outcome = run("find planets.csv --target period --time-limit soon")
    assert outcome.code == 2 and "--time-limit" in outcome.err


def test_serve(run, monkeypatch):
    calls = []
    monkeypatch.setattr("lawfit.web.serve", lambda **keywords: calls.append(keywords))
    assert run("serve --port 0 --no-browser").code == 0
    assert calls == [{"port": 0, "open_browser": False}]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"numpy"}), (["fit", "-", "Salary = a*Years"], {"numba", "matplotlib", "sympy"})],
)
def test_a_command_imports_only_what_it_needs(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "lawfit", *arguments]
    table = Path("salary.csv").read_bytes()
    done = subprocess.run(command, input=table, capture_output=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert b"Salary" in done.stdout and "lawfit.cli" in imported and not unwanted & imported
