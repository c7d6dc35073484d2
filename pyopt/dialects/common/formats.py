"""Formats and notations that several dialects share."""

from pyopt.ir import notations
from pyopt.ir.codecs import STRING

YIELD = "attrs (operands : type(operands))?"
ONE_TYPE = "attrs : one_type(operands, results)"
CAST = "operands attrs : type(operands) to type($result)"
SYMBOL_NAME = STRING.written(notations.SYMBOL)  # a string, which a format writes as @name
