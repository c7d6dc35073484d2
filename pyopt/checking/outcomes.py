"""What a call leaves behind, and where two calls first differ in that."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from pyopt.dialects import func
from pyopt.dialects.builtin import Module
from pyopt.interpreter import Interpreter, MemRef
from pyopt.interpreter.numbers import Data
from pyopt.ir import FloatType, MemRefType, Operation, Type, element_of, f64

PLACEMENT = re.compile(r"base@ = \w+|offset = -?\d+|strides = \[.*?\]")  # printMemref tells where a buffer lies
NUMBER = re.compile(r"-?(?:\d+\.?\d*(?:e[-+]\d+)?|inf|nan)")


class Outcome(NamedTuple):
    results: Sequence[Data]
    arguments: Sequence[Data]  # as they are after the call
    printed: str
    made_poison: bool = False
    steps: int = 0


def in_buffers(interpreter: Interpreter, types: Sequence[Type], arguments: Sequence[Data]) -> list[Data]:
    """Each memref argument gets a buffer of its own, with the layout that its type asks for."""
    values = list(arguments)
    for at, type in enumerate(types):
        if isinstance(type, MemRefType):
            values[at] = interpreter.allocate(type, arguments[at].shape)
            values[at].write(..., arguments[at])
    return values


def contents(values: Sequence[Data]) -> list[Data]:
    return [value.read() if isinstance(value, MemRef) else value for value in values]


def interpret(
    module: Module, function: func.Func, arguments: Sequence[Data], budget: int, scramble: bool = True
) -> Outcome:
    printed = io.StringIO()
    interpreter = Interpreter(module, out=printed, step_budget=budget, scramble=scramble)
    values = in_buffers(interpreter, function.data_signature.inputs, arguments)
    results = interpreter.call(function.sym_name, *values)
    steps = int(budget - interpreter.steps_left)
    return Outcome(results, contents(values), printed.getvalue(), interpreter.made_poison, steps)


def tolerance_for(ops: Iterable[Operation]) -> float:
    """Half of the digits of the narrowest float that they use."""
    elements = {element_of(value.type) for op in ops for value in op.operands + op.results}
    digits = min(type.format.fraction_bits for type in {f64, *elements} if isinstance(type, FloatType))
    return math.sqrt(2**-digits)


def difference(before: Outcome, after: Outcome, tolerance: float = 0) -> str | None:
    """Bit for bit with all NaNs alike, or with floats within a tolerance relative to the largest of them."""
    for noun, olds, news in ("result", before.results, after.results), ("argument", before.arguments, after.arguments):
        for number, (old, new) in enumerate(zip(olds, news, strict=True)):
            if found := _array_difference(np.asarray(old), np.asarray(new), tolerance):
                return f"{noun} #{number}{found}"
    lines = (PLACEMENT.sub("", outcome.printed).replace("-nan", "nan").split("\n") for outcome in (before, after))
    for number, (old, new) in enumerate(zip_longest(*lines, fillvalue=""), 1):
        if old != new and not (tolerance and _nearly_the_same_text(old, new, tolerance)):
            return f"line {number} of the output is {new[:200]!r}, but was {old[:200]!r}"
    return None


def _array_difference(old: Data, new: Data, tolerance: float) -> str | None:
    if old.shape != new.shape:
        return f" has the shape {list(new.shape)}, but had {list(old.shape)}"
    if old.dtype.kind != "f":
        same = old == new
    elif tolerance:
        scale = float(np.max(abs(old), where=np.isfinite(old), initial=1))
        same = np.isclose(old, new, rtol=0, atol=tolerance * scale, equal_nan=True)
    else:
        same = ((old == new) & (np.signbit(old) == np.signbit(new))) | (np.isnan(old) & np.isnan(new))
    if np.all(same):
        return None
    place = tuple(np.argwhere(np.logical_not(same))[0].tolist())
    return f"{f' at {list(place)}' if place else ''} is {new[place]!s}, but was {old[place]!s}"


def _nearly_the_same_text(old: str, new: str, tolerance: float) -> bool:
    olds, news = (np.array(NUMBER.findall(text), float) for text in (old, new))
    six_digits = 1e-5
    return NUMBER.sub("", old) == NUMBER.sub("", new) and not _array_difference(olds, news, tolerance + six_digits)
