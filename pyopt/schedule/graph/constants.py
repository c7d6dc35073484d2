"""-fold-constants: computes what depends only on constants when compiling. The interpreter does the arithmetic."""

from __future__ import annotations

from typing import Any

from pyopt.analysis.structured import only_copies
from pyopt.dialects import cf, func, linalg, shaped, tensor, vector
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, DenseElements, Error, Operation, ScalarType, TensorType, Type, Value, VectorType
from pyopt.ir.attributes import element_bytes
from pyopt.rewrite import simplify

SMALL_RESULT = 1024  # elements; up to this size, a result may be larger than the constants that it is computed from
STEP_BUDGET = 50_000  # the interpreter's steps for one op; an op on large constants gets more


def fold_constants(module: Module) -> None:
    """Replace ops on constant tensors by their results.

    No splat or broadcast is expanded. A result of over 1,024 elements is not folded if it is larger than the constants
    that it comes from. A transpose that only linalg ops use stays too, since they can read the constant in any order.
    """
    for function in module.walk(func.Func):
        folder = _Folder(module)
        for block in function.region.blocks:
            for op in block:
                folder.visit(op)
    simplify(module)


def _has_plain_bytes(type: Type) -> bool:
    if not isinstance(type, TensorType) or not type.is_static or type.encoding:
        return False
    return isinstance(type.element, ScalarType) and type.element.width in (1, 8, 16, 32, 64)


def _needs_vscale(op: Operation) -> bool:
    """Such an op cannot be folded, since only the machine that runs the code knows vscale."""
    is_scalable = any(isinstance(result.type, VectorType) and result.type.scalable for result in op.results)
    return is_scalable or isinstance(op, vector.VectorScale)


def _needed_by(op: Operation) -> list[Value]:
    return op.operands + op.captured_values() if op.regions else op.operands


class _Folder:
    def __init__(self, module: Module) -> None:
        self.module = module
        # For each value that depends only on constants: how many elements those hold. A splat counts as none.
        self.stored_elements: dict[Value, int] = {}

    def visit(self, op: Operation) -> None:
        if any(map(_needs_vscale, op.walk())):
            return
        if (constant := op.constant_value()) is not None:
            is_stored = isinstance(constant, DenseElements) and not constant.is_splat
            self.stored_elements[op.result] = op.result.type.size if is_stored else 0
            return
        if not op.results or not all(_has_plain_bytes(result.type) for result in op.results):
            return
        needed = set(_needed_by(op))
        # An assertion that fails stops the interpreter, and the op then stays to fail when it is run.
        has_effects = any(inner.effects() for inner in op.walk() if not isinstance(inner, cf.Assert))
        if has_effects or not needed <= self.stored_elements.keys():
            return
        stored = sum(self.stored_elements[value] for value in needed)
        if not self._is_worth_folding(op, stored):
            self.stored_elements |= dict.fromkeys(op.results, stored)
        elif results := self._evaluated(op, STEP_BUDGET + stored // 16):
            b = Builder(op)
            op.replace_with([b.materialize(result) for result in results])
            for constant_op in b.created:
                self.visit(constant_op)

    def _is_worth_folding(self, op: Operation, stored: int) -> bool:
        size: int = max(result.type.size for result in op.results)
        if isinstance(op, tensor.Empty | tensor.Splat):
            return False
        if isinstance(op, shaped.Regroup) or (isinstance(op, linalg.Structured) and only_copies(op)):
            users = (user for result in op.results for user in result.users)
            return size <= stored and not all(isinstance(user, linalg.Structured | shaped.Regroup) for user in users)
        return size <= max(stored, SMALL_RESULT)

    def _evaluated(self, op: Operation, steps: int) -> list[DenseElements] | None:
        """None if the op is undefined on these operands, is too slow, or is beyond the interpreter."""
        import numpy as np

        from pyopt.interpreter import Interpreter
        from pyopt.interpreter.machine import Frame
        from pyopt.interpreter.numbers import numbers

        frame = Frame(Interpreter(self.module, step_budget=steps))

        def compute(op: Operation) -> None:
            for value in _needed_by(op):
                if value not in frame and isinstance(value.owner, Operation):
                    compute(value.owner)
            frame.run_op(op)

        def dense(result: Value) -> DenseElements:
            bits: Any = numbers(result.type).to_bits(np.asarray(frame[result]))
            data = np.asarray(bits).astype(f"<u{element_bytes(result.type.element)}", copy=False).tobytes()
            return DenseElements.from_data(result.type, data)

        try:
            with np.errstate(all="ignore"):
                compute(op)
                return [dense(result) for result in op.results]
        except (Error, MemoryError):
            return None
