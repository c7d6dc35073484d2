"""A convolution as a contraction, of its filter and a matrix that holds each window of the image."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from pyopt.analysis.structured import is_array
from pyopt.dialects import linalg, shaped, tensor
from pyopt.ir import AffineMap, Builder, Operation, TensorType, Value
from pyopt.ir.affine import Dim, Expr, as_expr
from pyopt.rewrite import Refused
from pyopt.transforms.structured.generic import as_structured, rebuild, require_any_order

LoopGroup = tuple[int, ...]  # loops of the convolution that become one


class Img2Col(NamedTuple):
    patches: linalg.Generic
    contraction: linalg.Generic
    result: Operation  # the reshape that gives the convolution's result


def img2col(op: Operation) -> Img2Col:
    """out[n,h,w,f] += image[n,h+i,w+j,c] * filter[i,j,c,f]  →  out[n,hw,f] += patches[n,hw,ijc] * filter[ijc,f]

    Any layout will do in which the output's pixels are adjacent dimensions, and so are the filter's reduced ones.
    """
    op = as_structured(op, "converted", on_tensors=True)
    pixels, window = _merged_loops(op)
    image, filter, *scalars = op.inputs
    image_map, filter_map, *_, output_map = op.maps
    filter_groups, output_groups = (_grouped(op, map, [pixels, window]) for map in (filter_map, output_map))
    patch_groups = [group for group in output_groups if group[0] in image_map.dims]
    is_pixels_last = output_groups[-1] == pixels  # then they stay last in the patches too
    patch_groups.insert(len(patch_groups) - 1 if is_pixels_last else len(patch_groups), window)

    b, loops = Builder(op), [*output_groups, window]
    extents = [op.extent(b, group[0]) if len(group) == 1 else _count(op, group) for group in patch_groups]
    empty = shaped.allocate(b, TensorType, extents, image.type.element)
    gather = AffineMap.of(len(extents), image_map.substitute(_old_loops(op, patch_groups)))
    maps = gather, AffineMap.identity(len(extents))
    patches = b.insert(linalg.generic([image], [empty], maps, [linalg.PARALLEL] * len(extents), lambda _, x: x[:1]))

    output = op.outputs[0]
    operands = [patches.result, _collapsed(b, filter, filter_groups), *scalars, _collapsed(b, output, output_groups)]
    accesses = [patch_groups, filter_groups, *([] for _ in scalars), output_groups]
    new_maps = [AffineMap.projection(len(loops), [loops.index(group) for group in groups]) for groups in accesses]
    contraction = rebuild(b, op, operands, new_maps, linalg.iterators_for(new_maps[-1]), _old_loops(op, loops))
    sizes = [size for size, extent in zip(shaped.sizes(b, output), output.type.shape, strict=True) if extent is None]
    fields = {"reassociation": _reassociation(output_groups), "static_output_shape": output.type.shape}
    expand = b.insert(tensor.ExpandShape(contraction.result, b.indices(sizes), **fields))
    op.replace_with(expand.results, expand)
    return Img2Col(patches, contraction, expand)


def _merged_loops(op: linalg.Structured) -> tuple[LoopGroup, LoopGroup]:
    """The loops over the output's pixels, and those over one window and its channels."""
    arrays = [at for at, operand in enumerate(op.operands) if is_array(operand)]
    if arrays == [0, 1, len(op.inputs)]:
        image, filter, output = (op.maps[at] for at in arrays)
        sliding = {loop for expr in image.results if len(expr.dims) > 1 for loop in expr.dims}
        pixels = tuple(loop for loop in output.projected_dims or () if loop in sliding)
        window = tuple(loop for loop in filter.projected_dims or () if loop not in output.dims)
        is_complete = len(output.dims) + len(window) == len(op.iterators) and filter.dims.isdisjoint(pixels)
        if pixels and window and is_complete:
            if not all(op.static_extents[loop] for loop in pixels + window):
                raise Refused(op, "its filter or its output's pixels have no static shape", "converted")
            require_any_order(op, "converted")
            return pixels, window
    raise Refused(op, "it is not a convolution", "converted")


def _grouped(op: linalg.Structured, map: AffineMap, merged: Sequence[LoopGroup]) -> list[LoopGroup]:
    """The loops of an operand's dimensions, with the merged ones together."""
    groups = [next((group for group in merged if loop in group), (loop,)) for loop in map.projected_dims or ()]
    groups = list(dict.fromkeys(groups))
    if sum(groups, ()) != map.projected_dims:
        raise Refused(op, "the dimensions to merge are not adjacent in its filter or its output", "converted")
    return groups


def _count(op: linalg.Structured, loops: Sequence[int]) -> int:
    return prod(op.static_extents[loop] or 0 for loop in loops)


def _old_loops(op: linalg.Structured, groups: Sequence[LoopGroup]) -> list[Expr]:
    """Each of the convolution's loops, in terms of new ones that stand for these groups."""
    exprs = [as_expr(0)] * len(op.iterators)
    for position, group in enumerate(groups):
        for at, loop in enumerate(group):
            within = Dim(position) % _count(op, group[at:]) if at else Dim(position)
            exprs[loop] = within // _count(op, group[at + 1 :])
    return exprs


def _reassociation(groups: Sequence[LoopGroup]) -> list[LoopGroup]:
    loops = sum(groups, ())
    return [tuple(map(loops.index, group)) for group in groups]


def _collapsed(b: Builder, value: Value, groups: Sequence[LoopGroup]) -> Value:
    return b(tensor.CollapseShape(value, reassociation=_reassociation(groups)))
