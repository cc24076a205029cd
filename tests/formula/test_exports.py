import ctypes
import shutil
import subprocess

import numpy as np
import pytest
import sympy as sp

from lawfit import InputError
from lawfit.formula import OPERATORS, call, evaluate, export, join, name, parse

AWKWARD = [
    *("E", "I", "N", "lambda", "lambda_", "np", "sp", "float", "double", "exp", "pow", "M_PI"),
    *("T (°C)", "T C", "T_C", "温度", "2", "", "pi", "NAN", "_x", "predict", "formula"),
    *('"); raise SystemExit #', "a\nb */ \\", "{0}"),
]
TEXTS = [
    "-x^2 + 1/2*x^(2/3) - 2^-x*pi",
    "x - (y - z)/(x*y) - -z + 1.2345678901234567e-7*x^y^2",
    "relu(y - z)^2/logistic(y + z) - -(-x)",
]
FORMULAS = [
    *(call(op.name, *[name("x"), name("z")][-op.arity :]) for op in OPERATORS.values()),
    *map(parse, TEXTS),
    join("add", (name(column) * (i + 1.5) for i, column in enumerate(AWKWARD))),
]
TARGET = name('y\n"""\\')


@pytest.fixture
def columns(rows):
    rng = np.random.default_rng(1)
    return rows | {column: rng.uniform(size=len(rows["x"])) for column in AWKWARD}


@pytest.mark.filterwarnings("ignore:invalid value")
def test_python_computes_the_same(columns):
    for expr in FORMULAS:
        code = {}
        exec(export(expr, "python", list(columns), TARGET), code)
        got = code["predict"](*map(list, columns.values()))
        np.testing.assert_allclose(got, evaluate(expr, columns), 1e-13)


def test_sympy_builds_the_same():
    for expr in [*FORMULAS, parse("2/3")]:
        code = {}
        exec(export(expr, "sympy", target=TARGET), code)
        assert sp.expand(code["formula"] - expr.to_sympy()).doit() == 0


@pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")
def test_c_computes_the_same(columns, tmp_path):
    (tmp_path / "all.c").write_text(
        "".join(
            export(expr, "c", list(columns), TARGET).replace("double predict(", f"double f{i}(")
            for i, expr in enumerate(FORMULAS)
        )
    )
    command = ["cc", "-Wall", "-Werror", "-shared", "-fPIC", "all.c", "-o", "all.so", "-lm"]
    subprocess.run(command, cwd=tmp_path, check=True)
    library = ctypes.CDLL(str(tmp_path / "all.so"))
    for i, expr in enumerate(FORMULAS):
        function = library[f"f{i}"]
        function.restype = ctypes.c_double
        got = [function(*map(ctypes.c_double, row)) for row in zip(*columns.values(), strict=True)]
        np.testing.assert_allclose(got, evaluate(expr, columns), 1e-13)


def test_plain_names_are_kept_and_others_explained():
    code = export(parse("E*`T (°C)`/lambda"), "r")
    assert "function(E, T_C, lambda)" in code
    assert '# T_C is the column "T (\\u00b0C)".' in code


def test_a_spreadsheet_gets_its_own_precedence_and_quoting():
    formula = export(parse('-x^2 + log(`a"b`)^x^2'), "spreadsheet", ['a"b', "x"])
    assert formula == '=-(B2^2) + LN(A2)^(B2^2) + N("B2 is x") + N("A2 is a""b")'


def test_impossible_exports_are_refused():
    with pytest.raises(InputError, match="latex, python"):
        export(parse("x"), "fortran")
    with pytest.raises(InputError, match="8,192"):
        export(parse("poly(x, 999)"), "spreadsheet")
