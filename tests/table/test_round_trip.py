"""A table written in any supported dialect reads back equal."""

import csv
import io

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from lawfit import InputError, read

NAMES = ["x", "y", "Größe", "T (°C)", "=cmd", "a b", 'say "hi"', "p, abs", "$[red]", "t"]
NUMBERS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-9999, 9999).map(float)


@st.composite
def tables(draw):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=5, unique=True))
    row = st.tuples(NUMBERS, *[NUMBERS | st.just(np.nan)] * (len(names) - 1))
    return names, [(0.5,) * len(names), *draw(st.lists(row, min_size=1, max_size=8))]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    table=tables(),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    missing=st.sampled_from(["", "NA", "nan", "#N/A", "***"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from(["", "Results\n\n", "# run 7, gain 2\n"]),
)
def test_round_trip(table, separator, decimal, line_end, quoting, missing, encoding, title):
    names, rows = table
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerow(names)
    writer.writerows(
        [repr(v).replace(".", decimal) if v == v else missing for v in r] for r in rows
    )
    found = read((title + file.getvalue()).encode(encoding))
    assert list(found.names) == names
    np.testing.assert_array_equal([found[name] for name in names], np.transpose(rows))


PIECES = [
    *',,;\t"  \n\n\n#-%.x1',
    "2.5",
    "1,500",
    "1.500",
    "NA",
    "1/2/24",
    "2024-01-05",
    "9:30",
    "m",
]


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_any_text_gives_a_table_or_an_input_error(pieces):
    try:
        table = read("".join(pieces).encode())
    except InputError:
        return
    for column in table.describe():
        assert column.missing is None or len(table[column.name]) == table.rows
