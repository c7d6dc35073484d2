"""Gives the interpreter the meaning of a plugin's op."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from inspect import getfullargspec
from typing import Any

import numpy as np

from pyopt.interpreter.machine import Frame, executes, lone_result
from pyopt.interpreter.numbers import numbers
from pyopt.ir import Operation, ScalarType, Shape, TensorType, Value, VectorType
from pyopt.ir.custom import represented
from pyopt.ir.types import compatible_shapes
from pyopt.plugin.blame import suspect


def add_meaning(kinds: Iterable[type[Operation]], evaluate: Callable[..., Any]) -> None:
    runs_regions = "run" in getfullargspec(evaluate).kwonlyargs
    executes(*kinds)(partial(_evaluate, evaluate, runs_regions))


def _evaluate(evaluate: Callable[..., Any], runs_regions: bool, op: Operation, frame: Frame) -> Any:
    suspect(evaluate)
    keywords = {"run": frame.run} if runs_regions else {}
    given = evaluate(op, *frame.all(op.operands), **keywords)
    if lone_result(op):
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
    shape: Shape = () if isinstance(type, ScalarType) else type.shape
    if isinstance(type, VectorType) and type.scalable:
        shape = (None,) * type.rank
    if given is None or array.dtype.kind in "US" or not compatible_shapes(shape, array.shape):
        raise op.error(f"has a result of type '{result.type}', but its @evaluates function gave {given!r}")
    return numbers(type).fit(array)
