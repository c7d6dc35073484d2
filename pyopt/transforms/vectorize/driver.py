"""The -vectorize pass."""

from __future__ import annotations

from typing import Annotated

from pyopt.analysis import structured
from pyopt.analysis.aliasing import may_alias
from pyopt.analysis.bounds import upper_bound, vscale_bound
from pyopt.analysis.contraction import match_matrix_product
from pyopt.dialects import affine, linalg, shaped, vector
from pyopt.dialects.builtin import Module
from pyopt.ir import Builder, Index, ScalarType, Value
from pyopt.ir.affine import Dim
from pyopt.transforms.tidy import tidying
from pyopt.transforms.tile import Nest, StructuredTiling
from pyopt.transforms.vectorize.emit import Update, emit
from pyopt.transforms.vectorize.forward import forward_writes
from pyopt.transforms.vectorize.hoist import hoist_accumulator
from pyopt.transforms.vectorize.plan import Unsuitable, axes_of, check_body, serial_loops
from pyopt.transforms.vectorize.space import Space

GRANULE_BITS = 128  # a scalable register is vscale of these


def vectorize(
    module: Module,
    *,
    scalable: Annotated[bool, "use scalable vectors along each op's innermost loop, whatever its extent"] = False,
    pad: Annotated[bool, "round a matrix product's rows up to a power of two, which LLVM keeps in registers"] = False,
) -> None:
    """Turn small structured ops into vector ops, with masks for partial tiles.

    A contraction becomes a vector.contract, and a tensor.extract in a body a vector.gather. An accumulator stays in
    registers across the loops around it, where they do nothing else. An op is small if its extents have known bounds
    that multiply to 4096 at most, so tile first. Any other op is left to loops, and --remarks says why.
    """
    old = set(module.walk(vector.TransferWrite))
    with tidying(module):
        for op in reversed(module.walk(linalg.Structured)):
            try:
                check_body(op)
                _vectorize(op, scalable, pad)
            except Unsuitable as reason:
                op.remark(f"is not vectorized: {reason}")
    for block in dict.fromkeys(write.block for write in module.walk(vector.TransferWrite) if write not in old):
        forward_writes(block)


def _vectorize(op: linalg.Structured, scalable: bool, pad: bool) -> None:
    b = Builder(op)
    extents = op.extents(b)
    if 0 in extents:
        op.replace_with(op.outputs if op.results else [])
        return
    if scalable and (strip := _scalable_strip(b, op, extents)):
        _split(op, strip, scalable, pad)
        return
    axes = axes_of(op, extents, scalable)
    if serial := serial_loops(op, list(axes)):
        _split(op, dict.fromkeys(serial, 1), scalable, pad)
        return
    if pad and (product := match_matrix_product(op)) and (axis := axes.get(product.column)) and not scalable:
        axes[product.column] = axis._replace(lanes=1 << (axis.lanes - 1).bit_length())
    _replace(op, emit(op, Space(b, axes)), b)


def _replace(op: linalg.Structured, updates: list[Update], b: Builder) -> None:
    """Let the vector ops that `b` has made take over, and keep what they accumulate in registers."""
    accumulators = [(read, write) for at, (_, read, write) in enumerate(updates) if read and _is_private(op, at)]
    op.replace_with([_updated(b, op.outputs[at], updates[at]) for at in range(len(op.results))])
    for read, write in accumulators:
        hoist_accumulator(read, write, harmless=set(b.created))


def _updated(b: Builder, output: Value, update: Update) -> Value:
    """All of an output tensor, of which the write may have seen only a slice."""
    written, window = update.write.result, update.place.window
    return shaped.insert_slice(b, written, output, *window) if window else written


def _split(op: linalg.Structured, sizes: dict[int, Index], scalable: bool, pad: bool) -> None:
    """Put loops around the op, and vectorize what is within them."""
    nest = Nest(StructuredTiling(op))
    for loop, reason in nest.possible(sizes)[1].items():
        raise Unsuitable(f"loop {op.loop_names[loop]} would have to be tiled, but {reason}")
    for piece in nest.sequential(sizes):
        assert isinstance(piece, linalg.Structured)
        _vectorize(piece, scalable, pad)


def _scalable_strip(b: Builder, op: linalg.Structured, extents: list[Index]) -> dict[int, Index] | None:
    """A tile of one scalable register along the output's last dimension, if the op would then be vectorizable."""
    last = op.maps[-1].results[-1:] if op.outputs else ()
    if not last or not isinstance(last[0], Dim) or any(map(vscale_bound, extents)):
        return None
    loop, elements = last[0].position, [linalg.scalar_type(operand.type) for operand in op.operands]
    lanes = GRANULE_BITS // max(8, *(element.width for element in elements if isinstance(element, ScalarType)))
    if (bound := upper_bound(extents[loop])) is not None and bound < lanes:
        return None
    if any(loop in expr.dims for map in op.maps for expr in map.results[:-1]):
        return None
    size = affine.apply(b, Dim(0) * lanes, [b(vector.VectorScale())])
    try:
        serial_loops(op, list(axes_of(op, [*extents[:loop], size, *extents[loop + 1 :]], may_scale=True)))
    except Unsuitable:
        return None
    return {loop: size}


def _is_private(op: linalg.Structured, output: int) -> bool:
    """Whether no other operand overlaps this output. In an op that reduces, an input never may."""
    if op.results:
        return True
    others = [*op.outputs[:output], *op.outputs[output + 1 :]]
    if linalg.REDUCTION not in op.iterators:
        others += filter(structured.is_array, op.inputs)
    return not any(may_alias(op.outputs[output], other) for other in others)
