"""Runs what the interpreter cannot: a function that is lowered to the llvm dialect, wholly or in part."""

from __future__ import annotations

import os
import pickle
import signal
import sys
from collections.abc import Sequence

from pyopt.backend.interface import load_functions, signature_of
from pyopt.backend.isolation import captured_in_child
from pyopt.calling.system import libc
from pyopt.checking.outcomes import Outcome, contents, in_buffers
from pyopt.dialects import func
from pyopt.dialects.builtin import Module
from pyopt.interpreter import Interpreter, MemRef, Trap
from pyopt.interpreter.numbers import Data, numbers
from pyopt.ir import MemRefType, TensorType, Type, VectorType
from pyopt.target import Target

SECONDS = 60  # for code that the interpreter got through within its budget


class Compiled:
    """`original` gives the signature. Each call has a process of its own: fresh globals, and no harm in a crash."""

    def __init__(self, module: Module, original: func.Func) -> None:
        self.module, self.signature = module, signature_of(original)
        (self.function,) = load_functions(module.clone(), [self.signature], Target(), ())

    def __call__(self, arguments: Sequence[Data]) -> Outcome:
        sys.stdout.flush()
        answer, printed = captured_in_child(lambda: self._call(arguments))
        if answer is None:
            raise Trap(f"the compiled code crashed or did not end {printed[-200:].strip()}".strip())
        results, left = pickle.loads(answer)
        return Outcome(results, left, printed)

    def _call(self, arguments: Sequence[Data]) -> bytes:
        os.dup2(2, 1)
        signal.alarm(SECONDS)
        type = self.signature.type
        values = in_buffers(Interpreter(self.module), type.inputs, arguments)
        for at, given in enumerate(type.inputs):
            if isinstance(given, TensorType):
                values[at] = MemRef.holding(arguments[at], numbers(given), given.rank)
        results = list(map(_as_interpreted, self.function(list(map(_as_passed, values, type.inputs))), type.results))
        libc.fflush(None)
        return pickle.dumps((results, contents(values)))


def _as_passed(value: Data, type: Type) -> Data:
    if isinstance(value, MemRef):
        return value.array
    return value if isinstance(type, VectorType) else value.item()


def _as_interpreted(result: Data, type: Type) -> Data:
    held = numbers(type)
    return held.fit(held.unpack(result) if isinstance(type, MemRefType | TensorType) else result)
