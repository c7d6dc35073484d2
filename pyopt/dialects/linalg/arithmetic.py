"""The scalar functions that the bodies of named ops are made of. Each picks its op by its operands' type.

Nothing here folds, so that a body comes out op for op as MLIR builds it.
"""

from __future__ import annotations

from pyopt.dialects import arith, math
from pyopt.dialects.arith.casts import cast_between
from pyopt.ir import OPS, Builder, ComplexType, Error, FloatType, IntegerType, Operation, Type, Value, i1, index

Kind = type[Operation]

UNARY: dict[str, Kind] = {
    "exp": math.Exp,
    "log": math.Log,
    "abs": math.AbsF,
    "ceil": math.Ceil,
    "floor": math.Floor,
    "negf": arith.NegF,
    "round": math.Round,
    "sqrt": math.Sqrt,
    "rsqrt": math.Rsqrt,
    "tanh": math.Tanh,
    "erf": math.Erf,
}
BINARY: dict[str, tuple[Kind | None, Kind | None, Kind | None]] = {  # on floats, on integers, on i1
    "add": (arith.AddF, arith.AddI, arith.OrI),
    "sub": (arith.SubF, arith.SubI, None),
    "mul": (arith.MulF, arith.MulI, arith.AndI),
    "div": (arith.DivF, arith.DivSI, None),
    "div_unsigned": (None, arith.DivUI, None),
    "max_signed": (arith.MaximumF, arith.MaxSI, arith.MaxSI),
    "min_signed": (arith.MinimumF, arith.MinSI, arith.MinSI),
    "max_unsigned": (None, arith.MaxUI, None),
    "min_unsigned": (None, arith.MinUI, None),
    "powf": (math.PowF, None, None),
}
ARITIES = dict.fromkeys([*UNARY, "reciprocal", "square"], 1) | dict.fromkeys(BINARY, 2) | {"select": 3}


def compute(b: Builder, function: str, *operands: Value) -> Value:
    """Any of the functions in ARITIES."""
    type = operands[0].type
    kind: Kind | None = None
    match function:
        case "select":
            kind = arith.Select
        case "square" if isinstance(type, FloatType):
            return compute(b, "mul", operands[0], operands[0])
        case "reciprocal" if isinstance(type, FloatType):
            return compute(b, "div", b.constant(1, type), operands[0])
        case "add" | "sub" | "mul" | "div" if isinstance(type, ComplexType):
            kind = OPS[f"complex.{function}"]
        case _ if isinstance(type, FloatType):
            kind = UNARY.get(function) or BINARY[function][0]
        case _ if isinstance(type, IntegerType) and function in BINARY:
            kind = BINARY[function][2 if type is i1 else 1]
    if kind is None:
        raise Error(f"cannot compute {function} on '{type}'")
    return b.insert(kind(*operands)).result


def convert(b: Builder, value: Value, target: Type, unsigned: bool = False) -> Value:
    """The number as another type. `unsigned` says how to read or write an integer."""
    if value.type is target:
        return value
    kind = cast_between(value.type, target, unsigned and value.type is not index)
    if kind is None or target is index:
        raise Error(f"cannot convert '{value.type}' to '{target}'")
    return b.insert(kind.assemble([value], [target])).result
