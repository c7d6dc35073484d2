"""The index dialect."""

from __future__ import annotations

import numpy as np

from pyopt.dialects import index
from pyopt.interpreter.machine import SEMANTICS, Executor, Interpreter, executes

executes(index.Constant)(lambda op, frame: np.int64(op.value))
executes(index.BoolConstant)(lambda op, frame: np.bool_(op.value))
executes(index.SizeOf)(lambda op, frame: np.int64(64))


def as_arith(op: index.LikeArith, interpreter: Interpreter) -> Executor:
    equivalent = op.as_arith()
    execute = interpreter.prepare(equivalent)
    equivalent.erase()
    return execute


SEMANTICS[index.LikeArith] = as_arith
