"""Combining kinds: the operations that a reduction or a contraction can accumulate with."""

from __future__ import annotations

import math

from pyopt.dialects import arith
from pyopt.ir import Builder, FloatType, Operation, ScalarType, Type, Value, element_of
from pyopt.ir.codecs import enum

Kinds = dict[str, type[Operation]]

INTEGER_KINDS: Kinds = {
    "add": arith.AddI,
    "mul": arith.MulI,
    "and": arith.AndI,
    "or": arith.OrI,
    "xor": arith.XOrI,
    "minui": arith.MinUI,
    "minsi": arith.MinSI,
    "maxui": arith.MaxUI,
    "maxsi": arith.MaxSI,
}
FLOAT_KINDS: Kinds = {
    "add": arith.AddF,
    "mul": arith.MulF,
    "minnumf": arith.MinNumF,
    "maxnumf": arith.MaxNumF,
    "minimumf": arith.MinimumF,
    "maximumf": arith.MaximumF,
}
KINDS = tuple(INTEGER_KINDS | FLOAT_KINDS)
KIND = enum("vector.kind", KINDS)
_KIND_OF = {op: kind for table in (INTEGER_KINDS, FLOAT_KINDS) for kind, op in table.items()}


def kinds_for(element: Type) -> Kinds:
    """The arith op of each kind that can combine such elements."""
    if isinstance(element, FloatType):
        return FLOAT_KINDS
    return INTEGER_KINDS if isinstance(element, ScalarType) else {}


def check_kind(op: Operation, kind: str, element: Type) -> None:
    if kind not in kinds_for(element):
        raise op.error(f"cannot combine elements of type '{element}' with kind '{kind}'")


def combine(b: Builder, kind: str, lhs: Value, rhs: Value) -> Value:
    """Apply the kind's arith op to two scalars or two vectors."""
    return b(kinds_for(element_of(lhs.type))[kind](lhs, rhs))


def kind_of(op: Operation) -> str | None:
    """The inverse of `combine`."""
    return _KIND_OF.get(type(op))


def neutral(kind: str, element: ScalarType) -> float:
    """The number that leaves every other as it is. For a sum of floats that is -0.0, since -0.0 + 0.0 is 0.0."""
    if isinstance(element, FloatType):
        format = element.format
        if kind in ("minnumf", "maxnumf") and format.specials != "none":
            return math.nan
        return {"add": -0.0, "mul": 1.0}.get(kind, format.highest if kind.startswith("min") else format.lowest)
    half = (1 << element.width) // 2
    return {"mul": 1, "and": -1, "minui": -1, "minsi": half - 1, "maxsi": -half}.get(kind, 0)
