"""Gives the interpreter the meaning of a plugin's op."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from pyopt.interpreter.machine import computes
from pyopt.interpreter.numbers import numbers
from pyopt.ir import Operation, ScalarType, TensorType, Value, VectorType
from pyopt.ir.custom import represented
from pyopt.ir.types import compatible_shapes


def add_meaning(kinds: Iterable[type[Operation]], evaluate: Callable[..., Any]) -> None:
    computes(*kinds)(lambda op, _: partial(_evaluate, evaluate, op))


def _evaluate(evaluate: Callable[..., Any], op: Operation, *operands: Any) -> Any:
    given = evaluate(op, *operands)
    fields = op.result_fields
    if len(fields) == len(op.results) == 1 and (fields[0].is_optional or not fields[0].is_variadic):
        return _fitted(op, op.result, given)
    if op.results and (not hasattr(given, "__len__") or len(given) != len(op.results)):
        raise op.error(f"has {len(op.results)} results, but its @evaluates function gave {given!r}")
    return [_fitted(op, *pair) for pair in zip(op.results, given, strict=True)] if op.results else given


def _fitted(op: Operation, result: Value, given: Any) -> Any:
    """Numbers are wrapped or rounded to the result's type. Anything else is left as it is."""
    type = represented(result.type)
    if not isinstance(type, ScalarType | TensorType | VectorType):
        return given
    array = np.asarray(given)
    shape = () if isinstance(type, ScalarType) else [None] * type.rank if getattr(type, "scalable", 0) else type.shape
    if given is None or array.dtype.kind in "US" or not compatible_shapes(shape, array.shape):
        raise op.error(f"has a result of type '{result.type}', but its @evaluates function gave {given!r}")
    return numbers(type).fit(array)
