import numpy as np
import pytest

from lawfit import InputError, read
from lawfit.table import csv_text

nan = np.nan


def test_default_inputs_say_what_was_left_out():
    table = read(
        b",who,k,x,rare,none,y\n0,a,1,1,,,2\n1,b,1,,,,4\n2,c,1,3,7,,6\n3,d,1,4,8,,8\n4,e,1,5,,,9"
    )
    assert table.usable_inputs(["y"]) == (
        ["x"],
        [
            "Left out as an unnamed index: ''.",
            "Left out as text: 'who'.",
            "Left out as constant: 'k'.",
            "Left out as empty: 'none'.",
            "Left out as too often missing: 'rare'.",
        ],
    )


def test_columns_with_different_gaps_do_not_empty_the_table():
    values = np.arange(12.0)
    gappy = {f"x{i}": np.where(values % 3 == i, nan, values) for i in range(3)}
    assert read({**gappy, "y": values}).usable_inputs(["y"])[0] == ["x0"]


@pytest.mark.parametrize(("typed", "meant"), [("Yeers", "Years"), ("t", r"T \(°C\)")])
def test_an_unknown_name_gets_a_suggestion(typed, meant):
    with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
        read({"Years": [1], "T (°C)": [2]})[typed]


def test_description():
    on, mass, who = read(b"on,m [kg],who\n2024-01-05,2.5,a\n2024-02-01,,b\n,7,c\n").describe()
    assert (on.kind, on.range, on.missing) == ("date", "2024-01-05 to 2024-02-01", 1)
    assert (mass.unit, mass.low, mass.high, mass.missing) == ("kg", 2.5, 7, 1)
    assert (who.kind, who.range) == ("text", "")


def test_written_names_cannot_run_in_a_spreadsheet():
    columns = {"=A1": np.array([0.1, nan]), 'a,"b"': np.array([1e-300, 2])}
    assert csv_text(columns) == '\'=A1,"a,""b"""\n0.1,1e-300\n,2.0\n'


def test_a_long_table_is_written_as_a_short_one_is():
    x = np.random.default_rng(0).lognormal(0, 100, 60_000)
    x[1:3] = nan, -np.inf
    header, *lines = csv_text({"=A1": x, "b": x[::-1]}).splitlines()
    cells = np.array([line.split(",") for line in lines])
    assert (header, *cells[1:3, 0]) == ("'=A1,b", "", "-inf")
    np.testing.assert_array_equal(np.where(cells == "", "nan", cells).astype(float).T, [x, x[::-1]])


def test_control_characters_do_not_survive_in_names():
    assert read(b'"a\nb",\x1b[31mc\n1,2\n').names == ("a b", "[31mc")
