"""Arithmetic on whole tensors as linalg.generic, which can be tiled, fused and bufferized."""

from __future__ import annotations

from pyopt.dialects import linalg, shaped, tensor
from pyopt.dialects.linalg.pointwise import aligned_maps
from pyopt.ir import Builder, Operation, TensorType, Value, types_of
from pyopt.rewrite import Outcome, Rules

RULES = Rules()


def empty_like(b: Builder, type: TensorType, model: Value) -> Value:
    """A tensor.empty of this type, whose dynamic extents are the model's."""
    sizes = [b.index(shaped.dim(b, model, dim)) for dim, extent in enumerate(type.shape) if extent is None]
    return b(tensor.Empty(sizes, result=type))


@RULES.on(Operation)
def loop_over_elements(op: Operation, b: Builder) -> Outcome:
    """arith.addf %a, %b : tensor<4xf32>  →  linalg.generic ins(%a, %b) outs(%empty) { arith.addf }"""
    if not op.is_elementwise or not op.results or not all(isinstance(value.type, TensorType) for value in op.results):
        return None
    model = next((operand for operand in op.operands if isinstance(operand.type, TensorType)), None)
    if model is None:
        return None
    outputs = [empty_like(b, result.type, model) for result in op.results]
    maps = aligned_maps(types_of(op.operands + outputs))

    def on_scalars(inner: Builder, elements: list[Value]) -> list[Value]:
        count = len(op.operands)
        return inner.insert(op.remade(elements[:count], types_of(elements[count:]))).results

    return b.insert(linalg.generic(op.operands, outputs, maps, linalg.iterators_for(maps[-1]), on_scalars))
