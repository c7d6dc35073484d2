"""The scalar functions that the bodies of named ops are made of. Each picks its op by its operands' type.

Nothing here folds, so that a body comes out op for op as MLIR builds it.
"""

from __future__ import annotations

from pyopt.dialects.arith.casts import cast_between
from pyopt.ir import OPS, Builder, ComplexType, Error, FloatType, IntegerType, Type, Value, i1, index

# The ops are named, and looked up only when they are used, so that a text need not load dialects that it lacks.
UNARY = {
    "exp": "math.exp",
    "log": "math.log",
    "abs": "math.absf",
    "ceil": "math.ceil",
    "floor": "math.floor",
    "negf": "arith.negf",
    "round": "math.round",
    "sqrt": "math.sqrt",
    "rsqrt": "math.rsqrt",
    "tanh": "math.tanh",
    "erf": "math.erf",
}
BINARY = {  # on floats, on integers, on i1
    "add": ("arith.addf", "arith.addi", "arith.ori"),
    "sub": ("arith.subf", "arith.subi", None),
    "mul": ("arith.mulf", "arith.muli", "arith.andi"),
    "div": ("arith.divf", "arith.divsi", None),
    "div_unsigned": (None, "arith.divui", None),
    "max_signed": ("arith.maximumf", "arith.maxsi", "arith.maxsi"),
    "min_signed": ("arith.minimumf", "arith.minsi", "arith.minsi"),
    "max_unsigned": (None, "arith.maxui", None),
    "min_unsigned": (None, "arith.minui", None),
    "powf": ("math.powf", None, None),
}
ARITIES = dict.fromkeys([*UNARY, "reciprocal", "square"], 1) | dict.fromkeys(BINARY, 2) | {"select": 3}


def compute(b: Builder, function: str, *operands: Value) -> Value:
    """Any of the functions in ARITIES."""
    type = operands[0].type
    name: str | None = None
    match function:
        case "select":
            name = "arith.select"
        case "square" if isinstance(type, FloatType):
            return compute(b, "mul", operands[0], operands[0])
        case "reciprocal" if isinstance(type, FloatType):
            return compute(b, "div", b.constant(1, type), operands[0])
        case "add" | "sub" | "mul" | "div" if isinstance(type, ComplexType):
            name = f"complex.{function}"
        case _ if isinstance(type, FloatType):
            name = UNARY.get(function) or BINARY[function][0]
        case _ if isinstance(type, IntegerType) and function in BINARY:
            name = BINARY[function][2 if type is i1 else 1]
    if name is None:
        raise Error(f"cannot compute {function} on '{type}'")
    return b.insert(OPS[name](*operands)).result


def convert(b: Builder, value: Value, target: Type, unsigned: bool = False) -> Value:
    """The number as another type. `unsigned` says how to read or write an integer."""
    if value.type is target:
        return value
    kind = cast_between(value.type, target, unsigned and value.type is not index)
    if kind is None or target is index:
        raise Error(f"cannot convert '{value.type}' to '{target}'")
    return b.insert(kind.assemble([value], [target])).result
