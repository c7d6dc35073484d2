"""The folds and the interpreter are written apart, so each is a test of the other."""

import itertools
import math

import numpy as np
import pytest

from pyopt.dialects import arith, func
from pyopt.dialects.arith.comparisons import FLOAT_PREDICATES, INTEGER_PREDICATES
from pyopt.dialects.builtin import Module
from pyopt.interpreter import Interpreter, Trap
from pyopt.interpreter.numbers import numbers
from pyopt.ir import (
    OPS,
    Block,
    Builder,
    Error,
    FloatType,
    FunctionType,
    IntegerType,
    VectorType,
    bf16,
    f16,
    f32,
    f64,
    index,
    types_of,
    verify,
)

TYPES = [*map(IntegerType, (1, 5, 8, 32, 64, 100)), index, f16, bf16, f32, f64, FloatType("f8E5M2")]
ELEMENTWISE = [kind for kind in OPS.values() if issubclass(kind, arith.Elementwise)]
TESTED_ELSEWHERE = "arith.select", "arith.scaling_extf", "arith.scaling_truncf", "math.fma", "math.fpowi"
KINDS = [kind for kind in ELEMENTWISE if kind.name not in TESTED_ELSEWHERE]


def edge_values(type):
    if isinstance(type, FloatType):
        return [0.0, -0.0, 1.0, -2.5, 0.3, 300.5, math.inf, math.nan]
    return [0, 1, -1, 3, -7, 1 << (type.width - 1), (1 << (type.width - 1)) - 1]


def variants(kind):
    if issubclass(kind, arith.Comparison):
        return [{"predicate": name} for name in (INTEGER_PREDICATES if kind is arith.CmpI else FLOAT_PREDICATES)]
    return [{"result": type} for type in TYPES] if issubclass(kind, arith.Cast) else [{}]


def function_of(kind, type, fields):
    """An interpreter whose @f applies the op, if that is valid on this type."""
    body, module = Block([type] * len(kind.operand_fields)), Module(body=Block())
    if isinstance(type, VectorType) and "result" in fields:
        fields = {"result": type.replace(element=fields["result"])}
    op = Builder(body).insert(kind(*body.arguments, **fields))
    body.insert(func.Return(op.results))
    signature = FunctionType(types_of(body.arguments), types_of(op.results))
    module.body.insert(func.Func(sym_name="f", function_type=signature, region=body))
    try:
        verify(module)
    except Error:
        return None
    return Interpreter(module)


def spelled(number, type):
    return repr(float(number)) if isinstance(type, FloatType) else int(number) % (1 << type.width)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_folds_agree_with_the_interpreter(kind):
    ran = 0
    for type, fields in itertools.product(TYPES, variants(kind)):
        if (interpreter := function_of(kind, type, fields)) is None:
            continue
        b, rows, answers = Builder(Block()), [], []
        for row in itertools.product(edge_values(type), repeat=len(kind.operand_fields)):
            op = kind(*(b.constant(number, type) for number in row), **fields)
            folded, given = op.fold_constants(), [value.constant.value for value in op.operands]
            try:
                results = interpreter.call("f", *(np.array(number, object) for number in given))
            except Trap:
                assert folded is None and op.can_trap(), (type, row)
                continue
            assert [np.asarray(r).dtype for r in results] == [numbers(r.type).dtype for r in op.results], (type, row)
            answer = list(map(spelled, results, types_of(op.results)))
            assert folded is None or answer == [spelled(c.value, c.type) for c in folded], (type, fields, row)
            rows.append(given)
            answers.append(answer)
        if rows:
            columns = function_of(kind, VectorType((len(rows),), type), fields).call("f", *np.array(rows, object).T)
            assert [list(map(spelled, lane, types_of(op.results))) for lane in zip(*columns, strict=True)] == answers
        ran += len(rows)
    assert ran
