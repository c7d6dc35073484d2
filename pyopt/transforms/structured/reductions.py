"""Partial results: a long reduction becomes several that are independent, and a short one that merges them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from pyopt.analysis import structured
from pyopt.dialects import affine, bufferization, linalg, shaped, tensor, vector
from pyopt.dialects.gpu import DeviceMapping
from pyopt.dialects.linalg.structured import BodyBuilder
from pyopt.ir import AffineMap, Builder, Index, Operation, Value, split_indices
from pyopt.ir.affine import Dim, Expr, ceildiv, dims
from pyopt.rewrite import Refused
from pyopt.transforms.structured.generic import as_structured, rebuild
from pyopt.transforms.tile import Nest, StructuredTiling, tile
from pyopt.transforms.tile.api import check_mapping, cuts_from, require_parallel
from pyopt.transforms.tile.interface import Piece, Slicer, Tile, Window
from pyopt.transforms.tile.nest import Sizes
from pyopt.transforms.tile.ops.structured import OperandTile, window_of


class Partial(NamedTuple):
    fills: list[Operation]  # for each output, what starts its partial results at the neutral element
    op: Operation  # what computes them
    merges: list[Operation]  # for each output, what combines them with its old value
    loops: list[Operation]


def tile_reduction(op: Operation, sizes: Sequence[Index], split_loops: Sequence[int] | None = None) -> Partial:
    """sum over k  →  for each tile of k { partial[:] += the tile, elementwise }; sum over partial

    Each reduction loop that is tiled, or each of `split_loops`, adds a last dimension of its tile size to the outputs.
    """
    op = _as_reduction(op, "tiled")
    cuts = cuts_from(op, len(op.iterators), sizes)
    tiling = _LanePartials(op, _split_loops(op, cuts, split_loops))
    nest = Nest(tiling)
    nest.require_possible(cuts, "tiled")
    tiling.counts = {loop: cuts[loop] for loop in tiling.split}
    [piece] = nest.sequential(cuts)
    return Partial(tiling.fills, piece, tiling.merges, nest.loops)


def tile_reduction_to_forall(
    op: Operation,
    sizes: Sequence[Index] = (),
    *,
    num_threads: Sequence[Index] = (),
    split_loops: Sequence[int] | None = None,
    mapping: Sequence[DeviceMapping] | None = None,
) -> Partial:
    """sum over k  →  forall t { partial[t] = sum over thread t's share of k }; sum over partial

    Give the shares' sizes or the numbers of threads. With both, each thread takes its share in tiles of `sizes`.
    """
    op = _as_reduction(op, "tiled")
    cuts = cuts_from(op, len(op.iterators), num_threads or sizes)
    inner = cuts_from(op, len(op.iterators), sizes if num_threads else ())
    tiling = _ThreadPartials(op, _split_loops(op, cuts, split_loops))
    nest = Nest(tiling)
    nest.require_possible(dict.fromkeys([*cuts, *inner]), "tiled")
    require_parallel(tiling, cuts.keys() - tiling.split)
    check_mapping(op, mapping, len(cuts))

    tiling.threads, counts = list(cuts), cuts if num_threads else None
    if counts:
        cuts = {loop: nest.share_of(loop, count) for loop, count in counts.items()}
    for loop in tiling.split:
        operands = [nest.extents[loop], cuts[loop]]
        tiling.counts[loop] = counts[loop] if counts else affine.apply(nest.b, ceildiv(*dims(2)), operands)
    [piece] = nest.parallel(cuts, "forall", normalized=True, counts=counts, mapping=mapping or None)
    [piece], loops, _ = tile(piece, sizes if num_threads else ())
    return Partial(tiling.fills, piece, tiling.merges, [*nest.loops, *loops])


def split_reduction(
    op: Operation, factor: int, position: int = 0, *, inner_parallel: bool = False, use_alloc: bool = False
) -> Partial:
    """sum over k  →  partial[p] = sum over part p of k; sum over p

    There are `factor` parts: runs of k, or with `inner_parallel` every factor-th k. `position` is that of p among the
    dimensions of the partial results. They start in a bufferization.alloc_tensor if `use_alloc`.
    """
    op = _as_reduction(op, "split")
    loops = _reduced_loops(op)
    if len(loops) != 1 or len(op.outputs) != 1:
        raise Refused(op, "it does not have just one reduction loop and one output", "split")
    [loop], [output] = loops, op.outputs
    extent = op.static_extents[loop]
    if factor < 2 or not extent or extent % factor:
        raise Refused(op, f"{factor} parts do not evenly share loop {op.loop_names[loop]}", "split")
    if not 0 <= position <= min(output.type.rank, len(op.iterators)):
        raise Refused(op, f"its partial results have no dimension {position}", "split")

    b, new_loop = Builder(op), loop + 1 if inner_parallel else position
    old_loops: list[Expr] = [Dim(old + 1 if old >= new_loop else old) for old in range(len(op.iterators))]
    # The reduction loop becomes an outer and an inner one, of which one is the new parallel loop.
    reduced, parallel = (old_loops[loop], extent // factor), (Dim(new_loop), factor)
    parts = [reduced, parallel] if inner_parallel else [parallel, reduced]
    (outer, _), (inner, inner_extent) = parts
    old_loops[loop] = outer * inner_extent + inner
    operands, maps = [], []
    for operand, map in zip(op.inputs, op.maps, strict=False):
        groups = [parts if expr is Dim(loop) else [(expr.substitute(old_loops), None)] for expr in map.results]
        operands.append(_expanded(b, operand, [[size for _, size in group] for group in groups]))
        maps.append(AffineMap.of(len(old_loops) + 1, [expr for group in groups for expr, _ in group]))
    subscripts, sizes = op.maps[-1].substitute(old_loops), shaped.sizes(b, output)
    subscripts.insert(position, Dim(new_loop))
    sizes.insert(position, factor)
    shape, dynamic = split_indices(sizes)
    allocation = bufferization.AllocTensor if use_alloc else tensor.Empty
    start = b(allocation(dynamic, result=output.type.replace(shape=shape)))
    [kind] = _kinds(op)
    fill = _neutral_fill(b, kind, start)
    iterators = [*op.iterators[:new_loop], linalg.PARALLEL, *op.iterators[new_loop:]]
    maps.append(AffineMap.of(len(iterators), subscripts))
    partial = rebuild(b, op, [*operands, fill.result], maps, iterators, old_loops)

    kept = AffineMap.projection(len(sizes), [dim for dim in range(len(sizes)) if dim != position])
    merge_maps = AffineMap.identity(len(sizes)), kept
    merge = b.insert(
        linalg.generic(partial.results, [output], merge_maps, linalg.iterators_for(kept), _combining(kind))
    )
    op.replace_with(merge.results, merge)
    return Partial([fill], partial, [merge], [])


def _expanded(b: Builder, operand: Value, groups: list[list[int | None]]) -> Value:
    """The operand, with each dimension that has two sizes in its group split in two."""
    if all(len(group) == 1 for group in groups):
        return operand
    sizes = [size or shaped.dim(b, operand, dim) for dim, group in enumerate(groups) for size in group]
    numbers = iter(range(len(sizes)))
    reassociation = [tuple(next(numbers) for _ in group) for group in groups]
    return shaped.expand(b, operand, reassociation, sizes)


def _as_reduction(op: Operation, action: str) -> linalg.Structured:
    op = as_structured(op, action, on_tensors=True)
    if structured.has_side_effects(op) or not structured.combiners(op):
        raise Refused(op, "its body does not end in a sum, a maximum or the like for each output", action)
    return op


def _reduced_loops(op: linalg.Structured) -> list[int]:
    """The loops that index no output."""
    return [
        loop for loop in range(len(op.iterators)) if not any(loop in map.dims for map in structured.output_maps(op))
    ]


def _split_loops(op: linalg.Structured, cuts: Sizes, wanted: Sequence[int] | None) -> list[int]:
    reduced = _reduced_loops(op)
    if not set(wanted or ()) <= set(reduced):
        raise Refused(op, f"not all of {list(wanted or ())} are reduction loops", "tiled")
    if split := [loop for loop in dict.fromkeys(wanted or reduced) if loop in cuts]:
        return split
    raise Refused(op, "none of its reduction loops is given a size", "tiled")


def _kinds(op: linalg.Structured) -> list[str]:
    return [combiner.kind for combiner in structured.combiners(op) or ()]


def _neutral_fill(b: Builder, kind: str, output: Value) -> Operation:
    element = output.type.element
    return b.insert(linalg.fill(b.constant(vector.neutral(kind, element), element), output))


def _combining(kind: str) -> BodyBuilder:
    return lambda b, elements: [vector.combine(b, kind, *elements)]


class _Partials(StructuredTiling):
    """The tiles update partial results: each output with one more dimension for each split loop."""

    def __init__(self, op: linalg.Structured, split: list[int]) -> None:
        super().__init__(op, may_gather=True)
        self.split = split
        self.counts: dict[int, Index] = {}  # the extents of those dimensions
        self.fills: list[Operation] = []
        self.merges: list[Operation] = []

    def destinations(self, b: Builder) -> list[Value]:
        counts = list(self.counts.values())
        for kind, output in zip(_kinds(self.op), self.op.outputs, strict=True):
            type = output.type.replace(shape=output.type.shape + split_indices(counts)[0])
            self.fills.append(_neutral_fill(b, kind, shaped.allocate_as(b, type, [*shaped.sizes(b, output), *counts])))
        return [fill.result for fill in self.fills]

    def operand_tile(self, slicer: Slicer, tile: Tile, position: int, carried: Value | None) -> OperandTile:
        if position < len(self.op.inputs) or carried is None:
            return super().operand_tile(slicer, tile, position, None)
        window, map = window_of(slicer.b, self.op.operands[position], self.op.maps[position], tile)
        return self.partial_tile(slicer.b, tile, carried, window, map)

    def partial_tile(self, b: Builder, tile: Tile, partials: Value, window: Window, map: AffineMap) -> OperandTile:
        """The part of the partial results that a tile updates. `window` and `map` are those for the output itself."""
        raise NotImplementedError

    def replace(self, results: Sequence[Value], successor: Operation) -> None:
        b = Builder(self.op)
        for kind, partials, output in zip(_kinds(self.op), results, self.op.outputs, strict=True):
            body = linalg.build_body([partials, output], _combining(kind))
            extra = range(output.type.rank, partials.type.rank)
            self.merges.append(b.insert(linalg.Reduce([partials], [output], dimensions=tuple(extra), body=body)))
        super().replace([merge.result for merge in self.merges], successor)


def _extended(window: Window, offsets: Sequence[Index], sizes: Sequence[Index]) -> Window:
    return Window((*window.offsets, *offsets), (*window.sizes, *sizes), window.strides + (1,) * len(sizes))


class _LanePartials(_Partials):
    """Each position within a tile has a partial result, so in the tile the split loops are parallel."""

    def partial_tile(self, b: Builder, tile: Tile, partials: Value, window: Window, map: AffineMap) -> OperandTile:
        window = _extended(window, [0] * len(self.split), [tile.sizes[loop] for loop in self.split])
        map = map.replace(results=(*map.results, *(Dim(loop) for loop in self.split)))
        return OperandTile(shaped.take_slice(b, partials, *window), window, map)

    def build(self, slicer: Slicer, tile: Tile, into: Sequence[Value | None]) -> Piece:
        piece = super().build(slicer, tile, into)
        assert isinstance(piece.op, linalg.Generic)
        iterators = enumerate(self.op.iterators)
        piece.op.iterator_types = tuple(linalg.PARALLEL if loop in self.split else kind for loop, kind in iterators)
        return piece


class _ThreadPartials(_Partials):
    """Each thread has a partial result."""

    threads: list[int]  # the loops that the forall's variables run along

    def partial_tile(self, b: Builder, tile: Tile, partials: Value, window: Window, map: AffineMap) -> OperandTile:
        own = [b.block.arguments[self.threads.index(loop)] for loop in self.split]
        extra = range(len(window.sizes), partials.type.rank)
        window = _extended(window, own, [1] * len(own))
        return OperandTile(shaped.take_slice(b, partials, *window, drop=extra), window, map)
