"""The index dialect."""

from __future__ import annotations

import numpy as np

from pyopt.dialects import index
from pyopt.interpreter.machine import SEMANTICS, Interpreter, Step, executes

executes(index.Constant)(lambda op, frame: np.int64(op.value))
executes(index.BoolConstant)(lambda op, frame: np.bool_(op.value))
executes(index.SizeOf)(lambda op, frame: np.int64(64))


def as_arith(op: index.LikeArith, interpreter: Interpreter) -> Step:
    twin = op.as_arith()
    step = interpreter.prepare(twin)
    twin.erase()
    return step


SEMANTICS[index.LikeArith] = as_arith
