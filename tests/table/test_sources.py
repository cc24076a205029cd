"""Formats other than text, large files, and limits."""

import gzip
import io
import subprocess
import sys
import threading
import zipfile
from datetime import date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from lawfit import InputError, read
from lawfit.table import limits, sources

CSV = b"x,y\n1,2.5\n3,\n"
DATA = {"x": [1, 3], "y": [2.5, None]}


def assert_is_data(table):
    np.testing.assert_equal(
        {name: table[name] for name in table}, {"x": [1, 3], "y": [2.5, np.nan]}
    )


@pytest.mark.parametrize(
    "source",
    [
        DATA,
        pd.DataFrame(DATA),
        pd.DataFrame(DATA).convert_dtypes(),
        pl.DataFrame(DATA),
        pl.LazyFrame(DATA),
        pa.table(DATA),
        {"x": ["1", "3"], "y": np.ma.array([2.5, 0], mask=[0, 1])},
        [{"x": 1, "y": 2.5}, {"x": 3}],
        io.StringIO(CSV.decode()),
        gzip.compress(CSV, mtime=0),
        b'[{"x": 1, "y": 2.5}, {"x": 3, "y": null}]',
        b'{"x": 1, "y": 2.5}\n{"x": 3}\n',
        b'{"count": 2, "data": [{"x": 1, "y": "2,5"}, {"x": 3}]}',
        pd.DataFrame(DATA).to_json().encode(),
        pd.DataFrame(DATA).to_parquet(),
    ],
    ids=lambda source: type(source).__name__,
)
def test_sources(source):
    assert_is_data(read(source))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CSV)))
    assert_is_data(read("-"))


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("day", [date, datetime])
def test_dates_and_text_in_frames(frame, day):
    table = read(frame({"on": [day(2024, 1, 5), None, day(2024, 1, 9)], "by": ["a", None, "b"]}))
    np.testing.assert_equal(table["on"], [0, np.nan, 4])
    assert table.kinds == {"on": "date", "by": "text"}


def test_a_named_index_is_a_column():
    frame = pd.DataFrame(DATA).set_index("x")
    assert_is_data(read(frame))
    assert_is_data(read(pd.DataFrame(DATA).set_index("x", drop=False)))


def test_arrays_are_not_copied():
    x = np.arange(5.0)
    table = read({"x": x})
    assert table["x"] is x
    assert read(table) is table


def test_small_tables_need_no_heavy_library():
    code = "import sys, lawfit; lawfit.read({'x': [1]}); lawfit.read(b'x,y\\n1,2')"
    code += "; assert not {'polars', 'pandas', 'narwhals'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_parquet_column_is_read_when_it_is_asked_for(tmp_path):
    path = tmp_path / "run[1].parquet"
    pd.DataFrame({"x": [1, 3], "^y$ (m)": [2.0, 4.0]}).to_parquet(path)
    table = read(path)
    assert (table.rows, table.units, table.notes) == (2, {"^y$ (m)": "m"}, ())
    assert table["^y$ (m)"].tolist() == [2, 4]
    path.unlink()
    with pytest.raises(InputError, match="Parquet"):
        table["x"]


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for place, value in cells.items():
            sheet[place] = value
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_sheets():
    run = {"B2": "Run 1", "B4": "x", "C4": "y", "B5": 1, "C5": 2.5, "B6": 3}
    other = {
        "A3": "on",
        "B3": "z",
        "A4": datetime(2024, 1, 5),
        "B4": 1,
        "A5": date(2024, 1, 7),
        "B5": "oops",
    }
    data = workbook(about={"A1": "Read me"}, run=run, other=other)
    assert_is_data(read(data))
    assert "Read sheet 'run'" in read(data).notes[0]
    assert read(data, sheet="other")["on"].tolist() == read(data, sheet=3)["on"].tolist() == [0, 2]
    with pytest.raises(InputError, match="'oops' in row 5"):
        read(data, sheet="other")["z"]
    with pytest.raises(InputError, match=r"no sheet 'rum'.*'run'"):
        read(data, sheet="rum")


def opendocument(*rows):
    """A number stands for so many empty rows, and a list in a row for so many empty cells."""

    def cell(value):
        if isinstance(value, list):
            return f'<table:table-cell table:number-columns-repeated="{value[0]}"/>'
        if not isinstance(value, str):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        if "PT" in value:
            return f'<table:table-cell office:value-type="time" office:time-value="{value}"/>'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'

    def row(cells):
        count, cells = (cells, [[1024]]) if isinstance(cells, int) else (1, cells)
        start = f'<table:table-row table:number-rows-repeated="{count}">'
        return f"{start}{''.join(map(cell, cells))}</table:table-row>"

    file, body = io.BytesIO(), "".join(map(row, rows))
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{body}</table:table>')
    return file.getvalue()


def test_opendocument():
    assert_is_data(read(opendocument(("x", "y"), (1, 2.5), (3,))))
    assert_is_data(read(opendocument(("x", "y", [1022]), (1, 2.5), (3,), 1_048_573)))
    with pytest.raises(InputError, match="1,000,002 rows by 1,024 columns"):
        read(opendocument(("x", "y"), 1_000_000, ([1023], 1)))


def test_durations_are_seconds_in_every_format():
    spans = [timedelta(hours=-2), timedelta(seconds=1.5), timedelta(hours=30)]
    for source in (
        workbook(run=dict(zip(("A1", "A2", "A3", "A4"), ["t", *spans], strict=True))),
        opendocument(["t"], ["-PT02H00M00S"], ["PT00H00M01.5S"], ["PT30H00M00S"]),
        pd.DataFrame({"t": spans, "y": 1}).to_csv(index=False).encode(),
        {"t": spans},
    ):
        table = read(source)
        assert (table["t"].tolist(), table.units) == ([-7200, 1.5, 108_000], {"t": "s"})


LARGE = {
    "clean": (",", "{i},{i}.5,a", "7,7.5,b"),
    "gaps": (",", "{i},{i}.5,a", "\n7,NA,b\n,,\n8"),
    "stray word": (",", "{i},{i}.5,a", "\n7,oops,b"),
    "padded": (",", "{i}, {i}.5, a", "7 , 7.5 , b"),
    "decimal commas": (";", "{i};{i},5;a", "7;1.234,5;b"),
    "late decimal comma": (";", "{i};{i};a", "7;1,5;b"),
    "late ambiguity": (";", "{i},5;{i};a", "7;1.500;b"),
    "dates": ("\t", "2024-01-05 10:00:00\t{i}\ta", "2024-01-06\t7\tb"),
    "comment": (",", "{i},{i}.5,a", "# paused"),
    "repeated header": (",", "{i},{i}.5,a", "x,y,z"),
    "comment among labels": (",", "a,{i},{i}.5", "# 1,2,3"),
}


@pytest.mark.parametrize(("separator", "row", "odd"), LARGE.values(), ids=LARGE)
@pytest.mark.parametrize("footer", ["", "Total"])
def test_large_files_read_as_small_ones_do(monkeypatch, separator, row, odd, footer):
    rows = [row.format(i=i) for i in range(400)]
    footer = footer and separator.join([footer, "1", "2"])
    data = "\r\n".join(["Title", separator.join("xyz"), *rows, odd, *rows, footer]).encode()
    small = read(data)
    monkeypatch.setattr(sources, "_BULK_BYTES", 0)
    monkeypatch.setattr("lawfit.table.bulk._TOP", 1000)
    large = read(data)
    assert (large.rows, large.describe(), large.notes) == (
        small.rows,
        small.describe(),
        small.notes,
    )
    for name in (column.name for column in small.describe() if column.range):
        np.testing.assert_array_equal(large[name], small[name])


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_large_file_is_read_after_a_fork():
    code = """if True:
        import multiprocessing, lawfit
        def rows(): return lawfit.read(b"x,y\\n" + b"1.23456789012345,2\\n" * 30_000).rows
        with multiprocessing.get_context("fork").Pool(rows() and 1) as pool:
            assert pool.apply_async(rows).get(30) == 30_000
    """
    subprocess.run([sys.executable, "-W", "ignore", "-c", code], check=True)


@pytest.fixture
def site():
    done = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/silent":
                done.wait()
                return
            self.send_response(404 if self.path.startswith("/gone") else 200)
            if self.path == "/cut":
                self.send_header("Content-Length", "99")
            self.end_headers()
            self.wfile.write(CSV * (100 if self.path == "/long" else 1))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        done.set()
        server.shutdown()


def test_urls(site, monkeypatch):
    assert_is_data(read(f"{site}/run.csv"))
    monkeypatch.setattr(limits, "MAX_BYTES", 500)
    for path, message in {
        "gone?key=secret": "gone: .*404",
        "cut": "early",
        "long": "limit",
    }.items():
        with pytest.raises(InputError, match=message):
            read(f"{site}/{path}")
    monkeypatch.setattr(limits, "TIMEOUT", 0.05)
    with pytest.raises(InputError, match="timed out"):
        read(f"{site}/silent")


def test_limits(monkeypatch):
    with pytest.raises(InputError, match="1,048,576 rows by 16,384 columns"):
        read(workbook(run={"A1": 1, "XFD1048576": 2}))
    with pytest.raises(InputError, match="columns"):
        read(b"1," * 30_000 + b"\n1\n")
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    zeros = pd.DataFrame({"x": [0] * 200}).to_parquet()
    for packed in (gzip.compress(CSV * 100), workbook(run={"A1": 1}), zeros):
        with pytest.raises(InputError, match="limit"):
            read(packed)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("no/such.csv", {}, "no such file"),
        (".", {}, "Cannot read"),
        (gzip.compress(CSV, mtime=0)[:-9], {}, "damaged"),
        (b"PK\x03\x04 cut short", {}, "workbook"),
        (b"PAR1\x15 cut short", {}, "damaged"),
        (b'[{"x": 1', {}, "JSON"),
        (b"[" * 100_000, {}, "JSON"),
        (3, {}, "not a table"),
        ({"x": [1, 2], "y": [1]}, {}, "same length"),
        ({"x": np.ones((2, 2))}, {}, "shape"),
        (CSV, {"decimal": ";"}, "decimal"),
        (CSV, {"sheet": 1}, "workbook"),
        (CSV, {"encoding": "klingon"}, "encoding"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes(source, options, message):
    with pytest.raises(InputError, match=message):
        read(source, **options)
