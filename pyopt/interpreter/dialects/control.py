"""The builtin, func and cf dialects."""

from __future__ import annotations

import numpy as np

from pyopt.dialects import builtin, cf, func
from pyopt.dialects.arith.elementwise import container_of
from pyopt.interpreter.errors import Trap, Unsupported
from pyopt.interpreter.machine import Frame, Jump, executes
from pyopt.interpreter.numbers import Data
from pyopt.interpreter.runtime import call_helper
from pyopt.ir import IndexType, IntegerType, Operation, Value, element_of, types_of


def yields(*kinds: type[Operation]) -> None:
    """Terminators that hand their operands to the op around them."""
    executes(*kinds)(lambda op, frame: frame.all(op.operands))


yields(func.Return)


@executes(builtin.UnrealizedConversionCast)
def unrealized_cast(op: builtin.UnrealizedConversionCast, frame: Frame) -> list[Data]:
    """Only between types that are held alike, such as index and i64."""
    if list(map(_representation, op.inputs)) != list(map(_representation, op.outputs)):
        raise Unsupported(f"the interpreter cannot cast {list(types_of(op.inputs))} to {list(types_of(op.outputs))}")
    return frame.all(op.inputs)


def _representation(value: Value) -> object:
    type = value.type
    element = element_of(type)
    return container_of(type), element.width if isinstance(element, IntegerType | IndexType) else element


@executes(func.Constant)
def function_named(op: func.Constant, frame: Frame) -> Operation | None:
    return frame.interpreter.symbols.lookup(op, op.value)


@executes(func.Call, func.CallIndirect)
def call(op: func.Call | func.CallIndirect, frame: Frame) -> list[Data]:
    interpreter, arguments = frame.interpreter, frame.all(op.arguments)
    function = interpreter.symbols.lookup(op, op.callee) if isinstance(op, func.Call) else frame[op.callee]
    assert isinstance(function, func.Func)
    if function.is_declaration:
        return call_helper(function, arguments, interpreter.out)
    return Frame(interpreter).run_in_scope(function.region, arguments, function)


@executes(cf.Assert)
def assertion(op: cf.Assert, frame: Frame) -> None:
    if not np.all(frame[op.arg]):  # a linalg op runs many iterations at once
        raise Trap(f"assertion failed: {op.msg}")


def _jump_along(op: cf.Jump, edge: int, frame: Frame) -> Jump:
    return Jump(op.successors[edge], frame.all(op.successor_operands()[edge]))


@executes(cf.Branch)
def branch(op: cf.Branch, frame: Frame) -> Jump:
    return _jump_along(op, 0, frame)


@executes(cf.CondBranch)
def conditional_branch(op: cf.CondBranch, frame: Frame) -> Jump:
    return _jump_along(op, 0 if frame[op.condition] else 1, frame)


@executes(cf.Switch)
def switch(op: cf.Switch, frame: Frame) -> Jump:
    flag, span = int(frame[op.flag]), 1 << op.flag.type.width
    for edge, case in enumerate(op.cases, 1):
        if case % span == flag % span:
            return _jump_along(op, edge, frame)
    return _jump_along(op, 0, frame)  # the default
