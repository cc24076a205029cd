"""Formula text to `Expr`, by recursive descent. Text is never executed."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import count

from lawfit.errors import InputError
from lawfit.formula.expr import Expr, call, join, name, number
from lawfit.formula.families import FAMILIES, weighted
from lawfit.formula.operators import OPERATORS
from lawfit.formula.tokens import Token, Tokens, quote, unquote

MAX_DEPTH = 100
MAX_NODES = 200_000

Definitions = dict[str, tuple[tuple[str, ...], Expr]]

_U = name("u")
_BUILT_IN: Definitions = {
    **{
        spelling: (("u",), call(op.name, _U))
        for op in OPERATORS.values()
        if op.symbol is None
        for spelling in (op.name, *op.aliases)
    },
    "log10": (("u",), call("log", _U) / call("log", 10)),
    "log2": (("u",), call("log", _U) / call("log", 2)),
    "pow": (("u", "v"), _U ** name("v")),
}
_BINARY = {op.symbol: op.name for op in OPERATORS.values() if op.arity == 2}
_AN_OPERATOR = "an operator or the end of the formula"


def parse(
    text: str, *, columns: Collection[str] = (), define: Mapping[str, str] | None = None
) -> Expr:
    """Read a formula.

    `columns` are the table's names: weights made by `poly` avoid them, and a text that is just
    one of them needs no backticks. `define` adds functions, as in `{"gauss(u)": "exp(-u^2)"}`.
    """
    parser = Parser(text, columns, parse_definitions(define))
    return name(text) if text in parser.columns else parser.rest()


def parse_equation(
    text: str, *, columns: Collection[str] = (), define: Mapping[str, str] | None = None
) -> tuple[Expr | None, Expr]:
    """Read `left = right`. Without an equals sign, left is None."""
    parser = Parser(text, columns, parse_definitions(define))
    equals = next((i for i, token in enumerate(parser.all) if token.kind == "="), None)
    if equals is None:
        return None, parser.rest()
    if (before := text[: parser.all[equals].position].strip()) in parser.columns:
        left, parser.index = name(before), equals
    else:
        left = parser.sum()
    parser.expect("=", "an operator or '='")
    return left, parser.rest()


def parse_terms(text: str, columns: Collection[str] = ()) -> list[Expr]:
    """The terms of one `poly` or `softmax`, without weights; any other formula is one term."""
    parser = Parser(text, columns, {})
    if text in parser.columns:
        return [name(text)]
    if parser.next.text in FAMILIES and parser.all[1].kind == "(":
        function = parser.take()
        terms = parser.family(function, parser.arguments())
        parser.expect("end", f"nothing more: list {function.text}(...) as a term of its own")
        return terms
    return [parser.rest()]


def parse_definitions(define: Mapping[str, str] | None) -> Definitions:
    """Read custom functions into {name: (argument names, body)}. Each may use earlier ones."""
    example = "as in {'gauss(u)': 'exp(-u^2)'}"
    if not isinstance(define, Mapping | None):
        raise InputError(f"define maps a function's heading to its formula, {example}.")
    definitions: Definitions = {}
    for heading, text in (define or {}).items():
        tokens = Tokens(heading, ())
        function = tokens.expect("name", f"a function's name, {example}")
        if function.text in {*_BUILT_IN, *FAMILIES, *OPERATORS, *definitions}:
            raise tokens.error("There is a function of this name. Choose another.", function)
        tokens.expect("(", f"'(' and the arguments, {example}")
        arguments: list[str] = []
        while not arguments or tokens.accept(","):
            argument = tokens.expect("name", "the name of an argument")
            if argument.text in arguments:
                raise tokens.error("Give each argument a name of its own.", argument)
            arguments.append(argument.text)
        tokens.expect(")", "',' or ')'")
        tokens.expect("end", "nothing after the arguments")
        body = Parser(text, arguments, definitions).rest()
        if strangers := [used for used in body.names if used not in arguments]:
            raise InputError(
                f"The definition of {heading} uses {quote(strangers[0])}. "
                "Add it to the arguments, or replace it with a number."
            )
        definitions[function.text] = (tuple(arguments), body)
    return definitions


class Parser(Tokens):
    """One method a level of precedence, loosest first."""

    def __init__(self, text: str, columns: Collection[str], definitions: Definitions):
        super().__init__(text, frozenset(columns))
        self.functions = _BUILT_IN | definitions
        self.depth = 0
        self.expanded = 0  # Nodes that poly, softmax and definitions have added to the text's own.
        # Printed formulas quote a column named pi, which leaves the bare word to the constant.
        self.pi_is_column = "pi" in self.columns and "`pi`" not in text
        taken = {*self.columns, *map(unquote, self.all)}
        self.weights = (name(f"c{i}") for i in count() if f"c{i}" not in taken)

    def rest(self) -> Expr:
        expr = self.sum()
        if self.next.kind == ")":
            raise self.error("This ')' closes nothing. Remove it, or add its '('.", self.next)
        self.expect("end", _AN_OPERATOR)
        return expr

    def sum(self) -> Expr:
        left = self.product()
        while sign := self.accept("+", "-"):
            left = self.checked(Expr(_BINARY[sign.kind], (left, self.product())), sign)
        return left

    def product(self) -> Expr:
        left = self.power()
        while sign := self.accept("*", "/"):
            left = self.checked(Expr(_BINARY[sign.kind], (left, self.power())), sign)
        return left

    def power(self) -> Expr:
        """Signs and powers together: -x^2 is -(x^2), and x^-2 is allowed."""
        with self.nested():
            if sign := self.accept("+", "-"):
                operand = self.power()
                if sign.kind == "+":
                    return operand
                return -operand if operand.value is None else number(-operand.value)
            base = self.atom()
            return self.checked(base ** self.power(), sign) if (sign := self.accept("^")) else base

    def atom(self) -> Expr:
        if token := self.accept("number"):
            if math.isinf(value := float(token.text)):
                raise self.error("This number is too large: the limit is 1.8e308.", token)
            return number(value)
        if token := self.accept("quoted"):
            return name(unquote(token))
        if token := self.accept("name"):
            if self.next.kind == "(":
                return self.call(token)
            constant = token.text == "pi" and not self.pi_is_column
            return number(math.pi) if constant else name(token.text)
        opening = self.expect("(", "a number, a name or '('")
        inner = self.sum()
        self.close(opening, "an operator or ')'")
        return inner

    def call(self, function: Token) -> Expr:
        if function.text in FAMILIES:
            terms = self.family(function, self.arguments())
            return join("add", (weighted(next(self.weights), term) for term in terms))
        if function.text not in self.functions:
            raise self.error(self.unknown(function.text), function)
        parameters, body = self.functions[function.text]
        args = self.arguments()
        if len(args) != len(parameters):
            usage = f"{function.text}({', '.join(parameters)})"
            raise self.error(f"Wrong number of arguments: write {usage}.", function)
        self.spend(body.nodes, function)
        return self.checked(body.substitute(dict(zip(parameters, args, strict=True))), function)

    def arguments(self) -> list[Expr]:
        opening = self.take()
        args = [self.sum()]
        while self.accept(","):
            args.append(self.sum())
        self.close(opening, "an operator, ',' or ')'")
        return args

    def family(self, function: Token, args: list[Expr]) -> list[Expr]:
        try:
            terms = FAMILIES[function.text](args)
        except InputError as error:
            raise self.error(str(error), function) from None
        self.spend(sum(term.nodes + 3 for term in terms), function)
        return terms

    def unknown(self, function: str) -> str:
        if function in self.columns or len(function) == 1:
            return f"{function} is not a function. For a product, write {function}*(...)."
        known = [*self.functions, *FAMILIES]
        if close := get_close_matches(function[:40].lower(), known, 1):
            return f"There is no function {function[:40]}. Did you mean {close[0]}?"
        return f"There is no function {function[:40]}. The functions are {', '.join(known)}."

    def close(self, opening: Token, wanted: str) -> None:
        if self.next.kind == "end":
            raise self.error("This '(' is never closed. Add its ')'.", opening)
        self.expect(")", wanted)

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self.depth > MAX_DEPTH:
            reason = f"The formula is nested more than {MAX_DEPTH} deep. Write it more flatly."
            raise self.error(reason, self.next)
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    def spend(self, nodes: int, token: Token) -> None:
        self.expanded += nodes
        self.limit(self.expanded, token)

    def checked(self, expr: Expr, token: Token) -> Expr:
        self.limit(expr.nodes, token)
        return expr

    def limit(self, nodes: int, token: Token) -> None:
        if nodes > MAX_NODES:
            reason = f"Written out, the formula has over {MAX_NODES:,} nodes. Use fewer terms."
            raise self.error(reason, token)
