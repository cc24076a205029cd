"""Text tables as people save them."""

import numpy as np
import pytest

from lawfit import InputError, read

nan = np.nan
XY = {"x": [1.5, 2.5, 4.0], "y": [-2.0, 30.25, 7.0]}
BODY = "1.5,-2\n2.5,30.25\n4,7\n"

SAME_TABLE = {
    "plain": "x,y\n" + BODY,
    "windows line ends": ("x,y\n" + BODY).replace("\n", "\r\n"),
    "old mac line ends": ("x,y\n" + BODY).replace("\n", "\r"),
    "decimal commas": "x;y\n1,5;-2\n2,5;30,25\n4;7",
    "decimal commas and tabs": "x\ty\n1,5\t-2\n2,5\t30,25\n4\t7",
    "decimal commas and spaces": "x y\n1,5 -2\n2,5 30,25\n4 7",
    "quoted decimal commas": 'x,y\n"1,5",-2\n"2,5","30,25"\n4,7',
    "padded": ' x , "y"\n1.5 , -2\n 2.5, "30.25"\n4 ,7 ',
    "aligned": "     x      y\n   ---  -----\n   1.5     -2\n   2.5  30.25\n     4      7\n",
    "markdown": "| x | y |\n|---|--:|\n| 1.5 | -2 |\n| 2.5 | 30.25 |\n| 4 | 7 |",
    "fenced": "```csv\nx,y\n" + BODY + "```\n",
    "title": "Run 3, by hand; 2024\n\nx,y\n" + BODY,
    "padded title": "Run 3,\n,\nx,y\n" + BODY,
    "settings": "Rate,100\nGain,2\nOperator,A\n\nx,y\n" + BODY,
    "many settings": "".join(f"key{i},{i}\n" for i in range(30)) + "x,y\n" + BODY,
    "separator line": "sep=;\nx;y\n" + BODY.replace(",", ";"),
    "comments": "# made, today\n#gain 2\nx,y\n1.5,-2\n# 3,3\n2.5,30.25\n4,7\n# end",
    "commented header": "# a run\n# x y\n" + BODY.replace(",", " "),
    "commented header, commas": "#x,y\n" + BODY,
    "comment below header": "x,y\n# first, run\n" + BODY,
    "two headers": "In,Out\nx,y\n" + BODY,
    "repeated header": "x,y\n1.5,-2\nx,y\n2.5,30.25\n4,7",
    "units": "x,y\ns,m/s\n" + BODY,
    "some units": "x,y\n,(kg)\n" + BODY,
    "no units": "x,y\n-,-\n" + BODY,
    "logger": "TOA5,site,CR1000\nx,y\nmV,degC\nAvg,Smp\n" + BODY,
    "empty rows and columns": ",x,,y,\n,,,,\n,1.5,,-2,\n\n,2.5,,30.25,\n  \n,4,,7,\n,,,,",
    "total": "x,y\n" + BODY + "Total,35.25\n",
    "statistics": "x,y\n" + BODY + "Mean,11.75\nSD,16.6\n",
    "remark": "x,y\n" + BODY + "\nSource: our lab\n",
    "remarks": "x,y\n" + BODY + "\nMade by us, in May\nSee also: nothing\n",
    "prose": "x y\n" + BODY.replace(",", " ") + "End of run 5\n",
    "powers of ten": "x,y\n" + BODY.replace("30.25", "3.025×10^1"),
    "true minus": "x,y\n" + BODY.replace("-", "−"),
    "accountants": "x,y\n" + BODY.replace("-2", "(2)"),
    "fortran": "x y\n1.5D+00 -2.0D+00\n2.5D+00 3.025D+01\n4.0D+00 7.0D+00",
    "percent": "x,y\n150%,-2\n250 %,30.25\n400%,7",
    "units in cells": "x,y\n1.5 kg,-$2\n2.5 kg,$30.25\n4 kg,$7",
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_untidy_text_reads_as_the_clean_table(text):
    table = read(text.encode())
    assert {name: table[name].tolist() for name in table} == XY


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2\n3,4", {"x0": [1, 3], "x1": [2, 4]}),
        ("A title\n1,5;2,5\n3,5;4,5", {"x0": [1.5, 3.5], "x1": [2.5, 4.5]}),
        ("x\n1,5\n2,25", {"x": [1.5, 2.25]}),
        ("x\n1\n2", {"x": [1, 2]}),
        ("x,y\n1,2", {"x": [1], "y": [2]}),
        (
            "x,y\nNA,NA\n1,***\n#N/A,4\n5\n6,7",
            {"x": [nan, 1, nan, 5, 6], "y": [nan, nan, 4, nan, 7]},
        ),
        ("x,y,z\n1,,\n2,3,4", {"x": [1, 2], "y": [nan, 3], "z": [nan, 4]}),
        ("x,x,x.1\n1,2,3", {"x": [1], "x.2": [2], "x.1": [3]}),
        ("nm,400,500\n1,2,3\n4,5,6", {"nm": [1, 4], "400": [2, 5], "500": [3, 6]}),
        ("330 nm,2theta\n1,2\n3,4", {"330 nm": [1, 3], "2theta": [2, 4]}),
        (",0,1\n0,5,6\n1,7,8", {"": [0, 1], "0": [5, 7], "1": [6, 8]}),
        ("t,F,x\nms,poundal,furlong\n1,2,3", {"t": [1], "F": [2], "x": [3]}),
        ("t,x,n\ns,m,1\n1,2,3", {"t": [1], "x": [2], "n": [3]}),
        ("#,% fat\n1,2\n2,4", {"#": [1, 2], "% fat": [2, 4]}),
        ("% fat,y\n1,2\n2,4", {"% fat": [1, 2], "y": [2, 4]}),
        ("Na,K\n1,2\n2,4", {"Na": [1, 2], "K": [2, 4]}),
        ("Operator,A\n\nm,F\n1,2\n2,4", {"m": [1, 2], "F": [2, 4]}),
        ("t, s;x, m\n1,5;2,5\n3,5;4,5", {"t, s": [1.5, 3.5], "x, m": [2.5, 4.5]}),
        ("t (s) v (m/s)\n1 2\n3 4", {"t (s)": [1, 3], "v (m/s)": [2, 4]}),
        ("air speed   lift\n1   2\n3   4", {"air speed": [1, 3], "lift": [2, 4]}),
        (
            "a   b   c\n1   2   3\n4       6\n7   8   9",
            {"a": [1, 4, 7], "b": [2, nan, 8], "c": [3, 6, 9]},
        ),
        ('"x" "y"\n"1" 5 6\n"2" 7 8', {"": [1, 2], "x": [5, 7], "y": [6, 8]}),
        ('x,y\n"1,234.5",1\n"2,000",2', {"x": [1234.5, 2000], "y": [1, 2]}),
        ('x,y\n"1,234",0.5\n987,2', {"x": [1234, 987], "y": [0.5, 2]}),
        ("x;y\n1.234,5;1\xa0000\n2.000;2'500", {"x": [1234.5, 2000], "y": [1000, 2500]}),
        ("x;y\n1,234;0,5\n2,000;2", {"x": [1.234, 2], "y": [0.5, 2]}),
        ("x,y\n1.234,1\n2.000,2", {"x": [1.234, 2], "y": [1, 2]}),
        ("on,y\nTRUE,1\nfalse,2", {"on": [1, 0], "y": [1, 2]}),
    ],
)
def test_layouts(text, expected):
    table = read(text.encode())
    np.testing.assert_equal({name: table[name] for name in table}, expected)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(encoding):
    table = read("T (°C);Größe [µm]\n1,5;2\n3;4\n".encode(encoding))
    assert table.units == {"T (°C)": "°C", "Größe [µm]": "µm"}


def test_a_last_row_may_belong_to_max():
    assert read(b"who,x,y\nAda,1,2\nMax,3,4\n").rows == 2


def test_years_may_name_columns():
    assert read(b"land,2019,2020\nA,1.5,2\nB,3,4\n").names == ("land", "2019", "2020")


def test_a_named_encoding():
    assert read("Время;Путь\n1;2\n".encode("cp1251"), encoding="cp1251").names == ("Время", "Путь")


def test_a_units_row_labels_columns():
    assert read(b"t\tx\tn\n(s)\tm/s\t-\n1\t2\t3\n").units == {"t": "s", "x": "m/s"}
    assert read(b"t x\n(s) (m)\n1 2\n").units == {"t": "s", "x": "m"}


@pytest.mark.parametrize("line", [2, 3, 5])
@pytest.mark.parametrize("word", ["oops", "about 5", "<0.1", "5 kg", "5%", "1.2.3"])
def test_a_stray_word_is_reported_with_its_line(word, line):
    rows = ["x,y", "1,1", "2,4", "3,9", "4,16"]
    rows[line - 1] = f"{word},0"
    table = read("\n".join(rows).encode())
    for use in (lambda: table["x"], lambda: table.usable_inputs(["y"])):
        with pytest.raises(InputError, match=f"'{word}' in line {line}"):
            use()
    assert len(table["y"]) == 4
    assert np.isnan(read("\n".join(rows).encode(), missing=word)["x"][line - 2])


def test_a_point_among_decimal_commas_needs_an_option():
    data = b"t;litres\n27,3;25.461\n24;28.900\n"
    with pytest.raises(InputError, match=r"25461 or 25\.461.*thousands"):
        read(data)["litres"]
    assert read(data, thousands=".")["litres"].tolist() == [25461, 28900]
    assert read(data, decimal=".")["litres"].tolist() == [25.461, 28.9]
    assert read(data, decimal=".")["t"].tolist() == [27.3, 24]


def test_a_lone_comma_needs_an_option():
    data = b"n\ty\n1\t1,250\n2\t2,500\n"
    with pytest.raises(InputError, match=r"1250 or 1\.25"):
        read(data)["y"]
    assert read(data, decimal=",")["y"][0] == 1.25
    assert read(data, thousands=",")["y"][0] == 1250


def test_a_likely_code_is_pointed_out_and_not_applied():
    data = b"CO;T\n2,6;1\n-200;2\n2,2;3\n-200,0;4\n1,6;5\n"
    assert read(data)["CO"][1] == -200
    assert 'missing="-200"' in read(data).notes_on(["CO"])[0]
    assert read(data).notes_on(["T"]) == ()
    assert np.isnan(read(data, missing=-200)["CO"]).tolist() == [False, True, False, True, False]
    assert read(data, missing=-200).notes == ()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"x,y\n", "no rows of numbers"),
        (b"x,y\n1,5,2,5\n3,5,4,5\n", "Line 2 has 4 cells"),
        (b"x,y\n1,900\n2,1,100\n", "Line 3 has 3 cells"),
        (b"a b c\n1 2 3\n4 6\n7 8 9\n", "Line 3 has 2 cells"),
        (b'x,y,note\n1,2,"open\n3,4,a\n5,6,b\n', "Line 2.*quot"),
        (b"<!DOCTYPE html><html>1,2</html>", "web page"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a text table"),
    ],
)
def test_what_cannot_be_read_is_refused(data, message):
    with pytest.raises(InputError, match=f"run.csv: .*{message}"):
        read(data, name="run.csv")


@pytest.mark.parametrize(
    "days",
    [
        "2024-01-05;2024-01-31",
        "05/01/2024;31/01/2024",
        "1/5/2024;1/31/2024",
        "05.01.24;31.01.24",
        "2024/01/05;2024/1/31",
        "5 Jan 2024;31-Jan-24",
        "January 5, 2024;Wed, Jan 31, 2024",
        "2024-01-05T01:00+01:00;2024-01-31T00:00Z",
        "1/5/2024 12:00 AM;1/31/2024 0:00:00",
    ],
)
def test_dates_count_from_a_stated_origin(days):
    table = read("when;y\n{};1\n{};2\n".format(*days.split(";")).encode())
    assert table["when"].tolist() == [0, 26]
    assert table.origins == {"when": "days since 2024-01-05"}


@pytest.mark.parametrize("days", [("01/02/2024", "01/03/2024"), ("24/01/15", "24/01/16")])
def test_day_and_month_are_not_guessed(days):
    with pytest.raises(InputError, match=r"line 2.*--dates"):
        read("when,y\n{},1\n{},2\n".format(*days).encode())["when"]


def test_the_order_of_dates_can_be_given():
    data = b"when,y\n01/02/2024,1\n01/03/2024,2\n"
    assert read(data, dates="dmy")["when"].tolist() == [0, 29]
    assert read(data, dates="mdy")["when"].tolist() == [0, 1]


def test_new_dates_count_from_the_origin_of_a_model():
    old = read(b"when y\n2024-01-05 10:00:00 1\n2024-01-05 10:01:30 2\n")
    assert old["when"].tolist() == [0, 90]
    new = read({"when": ["2024-01-06"]}).with_origins(old.origins)
    assert new["when"].tolist() == [14 * 3600]


def test_times_are_seconds():
    table = read(b"a,b,c\n18.00.00,1:02:03.5,01:02.5\n19.00.00,2:00 PM,02:00.0\n")
    assert [table[name].tolist() for name in table] == [
        [64800, 68400],
        [3723.5, 50400],
        [62.5, 120],
    ]
