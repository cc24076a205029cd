"""Formulas: the operator table, the immutable `Expr`, and ways to read, compute and write one."""

from lawfit.formula.arrays import Floats, allocate
from lawfit.formula.calculus import bounds, derivative
from lawfit.formula.conditions import Condition, evaluate_condition, parse_condition
from lawfit.formula.evaluation import Program, evaluate, evaluate_all
from lawfit.formula.exports import LANGUAGES, export
from lawfit.formula.expr import Expr, call, fold, join, name, number, walk
from lawfit.formula.operators import OPERATORS, Op
from lawfit.formula.parser import parse, parse_definitions, parse_equation, parse_terms
from lawfit.formula.printing import decimal, label, operands
from lawfit.formula.simplifier import simplify
from lawfit.formula.tokens import FormulaError, blanked, quote

__all__ = [
    "LANGUAGES",
    "OPERATORS",
    "Condition",
    "Expr",
    "Floats",
    "FormulaError",
    "Op",
    "Program",
    "allocate",
    "blanked",
    "bounds",
    "call",
    "decimal",
    "derivative",
    "evaluate",
    "evaluate_all",
    "evaluate_condition",
    "export",
    "fold",
    "join",
    "label",
    "name",
    "number",
    "operands",
    "parse",
    "parse_condition",
    "parse_definitions",
    "parse_equation",
    "parse_terms",
    "quote",
    "simplify",
    "walk",
]
