"""Python functions that call the interpreter, and take and give just what compiled ones do."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyopt.calling.signature import Signature
from pyopt.calling.values import Adapter, Array, ComplexNumber, Number, Shaped
from pyopt.dialects.builtin import Module
from pyopt.interpreter import Interpreter
from pyopt.interpreter.numbers import numbers
from pyopt.ir import Error, bf16


def interpret_functions(
    module: Module, signatures: Sequence[Signature], vscale: int
) -> list[Callable[[Sequence[Any]], list[Any]]]:
    if vscale not in range(1, 17):
        raise Error(f"vscale must be from 1 to 16, not {vscale!r}")
    interpreter = Interpreter(module, vscale)
    return [partial(_call, interpreter, signature) for signature in signatures]


def _call(interpreter: Interpreter, signature: Signature, arguments: Sequence[Any]) -> list[Any]:
    given = [_widened(value) if _is_bf16(f) else value for f, value in zip(signature.inputs, arguments, strict=True)]
    interpreter.out = sys.stdout  # which may have been redirected since the last call
    results = interpreter.call(signature.name, *given)
    for position in signature.written:
        if _is_bf16(signature.inputs[position]):
            arguments[position].view(np.uint16)[...] = _narrowed(given[position])
    return list(map(_result, signature.results, results))


def _result(adapter: Adapter, value: Any) -> Any:
    if isinstance(adapter, Number):
        return adapter.from_slots((value,))
    if isinstance(adapter, ComplexNumber):
        return complex(value)
    return _narrowed(value) if _is_bf16(adapter) else np.asarray(value).astype(adapter.dtype, copy=False)


def _is_bf16(adapter: Adapter) -> bool:
    """The interpreter holds such an array as float32, while Python passes its bits."""
    return isinstance(adapter, Shaped) and adapter.scalar is bf16


def _widened(bits: Array) -> Array:
    return np.asarray(numbers(bf16).unpack(bits.view(np.uint16)))


def _narrowed(floats: Array) -> Array:
    return np.asarray(numbers(bf16).pack(floats))
