"""Python functions that call the interpreter, and take and give just what compiled ones do."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyopt.calling.signature import Signature
from pyopt.calling.values import Array, ComplexNumber, Form, Number, Shaped
from pyopt.dialects.builtin import Module
from pyopt.interpreter import Interpreter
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


def _result(form: Form, value: Any) -> Any:
    if isinstance(form, Number):
        return form.from_slots((value,))
    if isinstance(form, ComplexNumber):
        return complex(value)
    return _narrowed(value) if _is_bf16(form) else np.asarray(value).astype(form.dtype, copy=False)


def _is_bf16(form: Form) -> bool:
    """The interpreter holds such an array as float32, whose upper half it is."""
    return isinstance(form, Shaped) and form.scalar is bf16


def _widened(bits: Array) -> Array:
    return np.asarray(bits.view(np.uint16).astype(np.uint32) << 16).view(np.float32)


def _narrowed(numbers: Array) -> Array:
    return np.asarray(np.asarray(numbers, np.float32).view(np.uint32) >> 16).astype(np.uint16)
