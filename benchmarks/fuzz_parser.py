"""Feed the formula parser random and damaged text. Anything but InputError is a fault.

    python benchmarks/fuzz_parser.py [SECONDS] [SEED]

Text that parses is also printed, read back, simplified, measured, evaluated and exported.
"""

import random
import sys
import time
import traceback
import warnings
from contextlib import suppress

from lawfit import InputError, formula

SEEDS = [
    "y = a*exp(-k*t) + b",
    "log(`T (°C)`) = poly(x, t, 2) + softmax(x, a*t)",
    "-x^-2**pi/(1.5e-3 - gauss(x))",
    "sqrt(2*pi*x^(2/3))/abs(-x)^2 - 1e308*relu(0)^0",
    "0 < t <= 5 and not (x == 2 or t != 1e3)",
]
PIECES = [
    *formula.OPERATORS,
    *"+-*/^()(),=<>&|`. \t\n\0\\\"'$%[]{}²−×é温٣\ud800",
    *("**", "poly(", "softmax(", "gauss(", "pi", "x", "t", "T (°C)", "and", "or", "not", "c0"),
    *("0", "1", "2", "-1", "0.5", "99", "1e308", "1e-320", "1e999", "9" * 400),
]
COLUMNS = ["x", "t", "T (°C)", ""]
DEFINE = {"gauss(u)": "exp(-u^2)"}


def grammatical(rng, depth):
    if not depth:
        return rng.choice(["x", "t", "pi", "0", "1", "2", "-1", "0.5", "(1/3)", "1e308", "1e-300"])
    op = rng.choice([*formula.OPERATORS.values()])
    args = [grammatical(rng, rng.randrange(depth)) for _ in range(2)]
    return f"({args[0]}{op.symbol}{args[1]})" if op.symbol else f"{op.name}({args[0]})"


def damaged(rng):
    text = rng.choice([*SEEDS, "", grammatical(rng, 8), grammatical(rng, 12)])
    for _ in range(rng.choice([0, 1, 1, 2, 5, 20])):
        start = rng.randint(0, len(text))
        end = start + rng.choice([0, 0, 1, 3, 10])
        piece = rng.choice([rng.choice(PIECES), text[start:end], chr(rng.randrange(0x3000)), ""])
        text = (text[:start] + piece * rng.choice([1] * 50 + [2, 90, 3000]) + text[end:])[:20_000]
    return text


def exercise(text):
    """True if the text is a formula."""
    values = {"x": [-1.0, 0.0, 800.0], "t": 2.0}
    for read in (
        lambda: formula.evaluate_condition(formula.parse_condition(text, COLUMNS), values),
        lambda: formula.parse_terms(text, COLUMNS),
        lambda: formula.parse_definitions({text: "1"}),
        lambda: formula.parse_definitions({"f(x, t)": text}),
    ):
        with suppress(InputError):
            read()
    try:
        _, expr = formula.parse_equation(text, columns=COLUMNS, define=DEFINE)
        assert formula.parse(str(expr)).names == expr.names
        assert expr.size > 0 and formula.simplify(expr, ["t"]).text(3)
        formula.evaluate(expr, dict.fromkeys(expr.names, 1.0) | values)
        formula.bounds(expr, dict.fromkeys(expr.names, (-1.0, 2.0)))
        for language in formula.LANGUAGES:
            formula.export(expr, language)
    except InputError as error:
        assert str(error)
        return False
    return True


def main(seconds=600, seed=0):
    warnings.simplefilter("error")
    rng, end = random.Random(seed), time.monotonic() + seconds
    texts = formulas = faults = slowest = 0
    while time.monotonic() < end:
        text, start = damaged(rng), time.process_time()
        try:
            formulas += exercise(text)
        except Exception:
            faults += 1
            print(ascii(text[:300]), traceback.format_exc(limit=-2), flush=True)
        texts, slowest = texts + 1, max(slowest, time.process_time() - start)
    print(f"{texts:,} texts, {formulas:,} formulas, slowest {slowest:.2f} s, {faults} faults")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
