"""What the steps on linalg and tensor ops do: those of the dialect's tiling.py and structured.py."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.conversions.linalg_to_loops import convert_to_loops
from pyopt.conversions.vector import raising, stages
from pyopt.dialects import arith, gpu, linalg, memref, vector
from pyopt.dialects.transform import structured, tiling
from pyopt.dialects.transform.base import Step
from pyopt.dialects.transform.handles import Parameter
from pyopt.ir import (
    Attribute,
    Builder,
    Error,
    Extent,
    Index,
    IntegerAttr,
    Operation,
    StringAttr,
    Value,
    as_int,
    element_of,
    index,
)
from pyopt.passes.script.interpreter import Made, Results, Script, failure, runs, runs_on_each
from pyopt.rewrite import Refused, simplify
from pyopt.syntax import parse
from pyopt.transforms import tile, vectorize
from pyopt.transforms.cleanup.canonicalize import canonical_patterns
from pyopt.transforms.structured import destinations, generic, img2col, lowering, packing, padding, reductions
from pyopt.transforms.structured.specialize import specialize
from pyopt.transforms.tile.promotion import HEAP, Storage
from pyopt.transforms.vectorize.redundant import hoist_redundant_transfers
from pyopt.transforms.views import tensor_slices

# Sizes. One that is not a number in the script is a parameter, or a handle to the payload op that computes it.


def _numbers(step: Step, script: Script, handle: Value) -> list[Index]:
    if isinstance(handle.type, Parameter):
        if not all(isinstance(attribute, IntegerAttr) for attribute in script[handle]):
            raise failure(step, "expected a size to be an integer")
        return [int(attribute.value) for attribute in script[handle]]
    for op in script[handle]:
        if len(op.results) != 1 or op.result.type is not index:
            raise failure(step, "expected sizes to be produced by ops with a single index-type result", op)
    return [op.result for op in script[handle]]


def _sizes(step: Step, script: Script, static: Sequence[Extent], dynamic: Sequence[Value]) -> list[list[Index]]:
    """For each op of the target. A handle has one size for each of those, or one for all."""
    count, handles = len(script[step.operands[0]]), iter(dynamic)
    columns = [_numbers(step, script, next(handles)) if size is None else [size] for size in static]
    for column in columns:
        if len(column) not in (1, count):
            raise failure(step, f"expected as many sizes ({len(column)}) as target ops ({count})")
    return [[column[at % len(column)] for column in columns] for at in range(count)]


def _known(op: Operation, sizes: Sequence[Index], action: str) -> list[int]:
    numbers = [number for number in map(as_int, sizes) if number is not None]
    if len(numbers) < len(sizes):
        raise Refused(op, "a size that must be a constant is not one", action)
    return numbers


# Tiling and fusion.


@runs(tiling.TileUsingFor)
def _tile_using_for(step: tiling.TileUsingFor, script: Script) -> Results:
    def transform(op: Operation, sizes: list[Index]) -> Made:
        b = Builder(op)
        for loop, is_scalable in enumerate(step.scalable_sizes):
            if is_scalable:
                sizes[loop] = b(arith.MulI(b(vector.VectorScale()), b.index(sizes[loop])))
        tiled = tile.tile(op, sizes, interchange=step.interchange)
        return [tiled.ops, *tiled.loops]

    return script.each(step, transform, _sizes(step, script, step.static_sizes, step.dynamic_sizes))


@runs(tiling.TileUsingForall)
def _tile_using_forall(step: tiling.TileUsingForall, script: Script) -> Results:
    def listed(packed: Value | None, static: Sequence[Extent], dynamic: list[Value]) -> list[list[Index]]:
        if packed:
            return [_numbers(step, script, packed)] * len(script[step.target])
        return _sizes(step, script, static, dynamic)

    def transform(op: Operation, sizes: list[Index], counts: list[Index]) -> Made:
        tiled = tile.tile_to_forall(op, () if counts else sizes, num_threads=counts, mapping=step.mapping)
        return [tiled.ops, tiled.loops]

    sizes = listed(step.packed_tile_sizes, step.static_tile_sizes, step.tile_sizes)
    counts = listed(step.packed_num_threads, step.static_num_threads, step.num_threads)
    return script.each(step, transform, sizes, counts)


@runs(tiling.Fuse)
def _fuse(step: tiling.Fuse, script: Script) -> Results:
    def transform(op: Operation, sizes: list[Index], order: list[Index]) -> Made:
        tiled = tile.tile_and_fuse(
            op, sizes, interchange=_known(op, order, "tiled"), forall=step.use_forall, through_views=step.apply_cleanup
        )
        return [tiled.ops, *tiled.loops]

    orders = _sizes(step, script, step.static_tile_interchange, step.tile_interchange)
    return script.each(step, transform, _sizes(step, script, step.static_tile_sizes, step.tile_sizes), orders)


@runs(tiling.FuseIntoContainingOp)
def _fuse_into(step: tiling.FuseIntoContainingOp, script: Script) -> Results:
    """One producer may feed another, so each turn takes one that the loop uses by now."""
    loop = script.only(step, step.containing_op)
    remaining: list[Operation] = list(dict.fromkeys(script[step.target]))
    fused: list[Operation] = []
    while remaining:
        producer = next((op for op in remaining if _is_used_in(op, loop)), remaining[0])
        tiled = tile.fuse_into(producer, loop)
        fused += tiled.ops
        [loop] = tiled.loops
        remaining = [op for op in remaining if op is not producer and op.parent is not None]
    return [[op for op in fused if op.parent is not None], [loop]]


def _is_used_in(producer: Operation, loop: Operation) -> bool:
    return any(loop.contains(user) for result in producer.results for user in result.users)


@runs(tiling.Split)
def _split(step: tiling.Split, script: Script) -> Results:
    handle, static = step.dynamic_chunk_sizes, step.static_chunk_sizes
    if step.multiway:
        rest, parts = script.only(step, step.target), []
        for chunk in _numbers(step, script, handle) if handle else [static]:
            if rest is not None:
                first, rest = tile.split(rest, step.dimension, chunk)
                parts.append(first)
        return [parts if rest is None else [*parts, rest]]
    points = _sizes(step, script, [None if handle else static], [handle] if handle else [])
    pairs = [tile.split(op, step.dimension, point) for op, [point] in zip(script[step.target], points, strict=True)]
    return [[pair.first for pair in pairs] + [pair.second for pair in pairs if pair.second]]


# Reductions.


def _partial_results(step: tiling.TileReduction, partial: reductions.Partial) -> Made:
    """There is a handle for the fill of each output, or fewer, and then the last has the rest."""
    count = len(step.fill_op)
    fills = [partial.fills[at : at + 1 if at < count - 1 else None] for at in range(count)]
    return [*fills, partial.op, partial.merges, partial.loops[:1]]


@runs_on_each(tiling.TileReductionUsingFor)
def _tile_reduction(step: tiling.TileReductionUsingFor, op: Operation) -> Made:
    return _partial_results(step, reductions.tile_reduction(op, step.tile_sizes, step.reduction_dims or None))


@runs_on_each(tiling.TileReductionUsingForall)
def _tile_reduction_to_forall(step: tiling.TileReductionUsingForall, op: Operation) -> Made:
    sizes = () if step.num_threads else step.tile_sizes  # given both, MLIR 22 goes by the threads
    partial = reductions.tile_reduction_to_forall(
        op, sizes, num_threads=step.num_threads, split_loops=step.reduction_dims or None, mapping=step.mapping
    )
    return _partial_results(step, partial)


@runs_on_each(tiling.SplitReduction)
def _split_reduction(step: tiling.SplitReduction, op: Operation) -> Made:
    factor, position, inner = step.split_factor, step.insert_split_dimension, step.inner_parallel
    if step.use_scaling_algorithm and isinstance(op, linalg.Structured) and linalg.REDUCTION in op.iterators:
        # There the factor is the length of a part, and not their number.
        extent = op.static_extents[op.iterators.index(linalg.REDUCTION)]
        if not extent or factor < 1 or extent % factor:
            raise Refused(op, f"parts of {factor} do not evenly share its reduction", "split")
        factor, inner = extent // factor, False
    partial = reductions.split_reduction(op, factor, position, inner_parallel=inner, use_alloc=step.use_alloc)
    return [[fill.operands[-1].owner for fill in partial.fills], partial.fills, partial.op, partial.merges]


# Other forms of an op.


@runs_on_each(structured.Generalize)
def _generalize(step: structured.Generalize, op: Operation) -> Made:
    return [generic.generalize(op)]


@runs_on_each(structured.Specialize)
def _specialize(step: structured.Specialize, op: Operation) -> Made:
    is_named = isinstance(op, linalg.Structured) and not isinstance(op, linalg.Generic)
    return [op if is_named else specialize(op)]


@runs_on_each(structured.Interchange)
def _interchange(step: structured.Interchange, op: Operation) -> Made:
    return [generic.interchange(op, step.iterator_interchange) if step.iterator_interchange else op]


@runs_on_each(structured.DecomposeInterface)
def _decompose(step: structured.DecomposeInterface, op: Operation) -> Made:
    return [lowering.decompose(op)[-1]]


@runs_on_each(structured.ConvertToLoops)
def _convert_to_loops(step: structured.ConvertToLoops, op: Operation) -> Made:
    return [convert_to_loops(op)]


@runs_on_each(structured.RewriteInDestinationPassingStyle)
def _to_destination_style(step: structured.RewriteInDestinationPassingStyle, op: Operation) -> Made:
    return [destinations.to_destination_style(op)]


@runs_on_each(structured.ConvertConv2DToImg2Col)
def _img2col(step: structured.ConvertConv2DToImg2Col, op: Operation) -> Made:
    made = img2col.img2col(op)
    return [made.patches, made.result]


# Padding, copying and packing operands.


@runs(structured.Pad)
def _pad(step: structured.Pad, script: Script) -> Results:
    def transform(op: Operation, multiples: list[Index]) -> Made:
        values = [
            _padding_value(step, value, operand)
            for value, operand in zip(step.padding_values, op.operands, strict=False)
        ]
        loops = step.padding_dimensions
        nofold = [position for position, flag in enumerate(step.nofold_flags) if flag]
        copy_back: Any = step.copy_back_op
        is_dynamic = step.use_prescribed_tensor_shapes
        return padding.pad(
            op, loops, values, multiples=multiples, nofold=nofold, copy_back=copy_back, dynamic=is_dynamic
        )

    return script.each(step, transform, _sizes(step, script, step.static_pad_to_multiple_of, step.pad_to_multiple_of))


def _padding_value(step: Step, value: Attribute, operand: Value) -> Attribute | None:
    """A string is read as a number of the operand's type. Poison leaves the choice to the transform."""
    if not isinstance(value, StringAttr):
        return None if str(value) == "#ub.poison" else value
    try:
        [constant] = parse(f"arith.constant {value.value} : {element_of(operand.type)}").body
    except (Error, ValueError):
        raise step.error(f"expects a padding that parses to {element_of(operand.type)}, got {value}") from None
    return constant.constant_value()


@runs_on_each(structured.HoistPad)
def _hoist_pad(step: structured.HoistPad, op: Operation) -> Made:
    return [padding.hoist_pad(op, step.num_loops, step.transpose).pad]


@runs_on_each(structured.Promote)
def _promote(step: structured.Promote, op: Operation) -> Made:
    """As in MLIR, only the operands that are subviews are promoted."""
    chosen = step.operands_to_promote or range(len(op.operands))
    subviews = [at for at, operand in enumerate(op.operands) if isinstance(operand.owner, memref.SubView)]
    positions = [at for at in subviews if at in chosen]
    if not positions:
        raise Refused(op, "none of the chosen operands is a memref.subview", "promoted")
    flags = [*step.use_full_tile_buffers, *[step.use_full_tiles_by_default] * len(op.operands)]
    full_tiles = [at for at in positions if flags[at] and not step.use_original_subview_size]
    return [tile.promote(op, positions, full_tiles=full_tiles, storage=_storage(step)).op]


def _storage(step: structured.Promote) -> Storage:
    space, on_stack = step.memory_space, step.use_alloca
    if step.mapping:
        entry, *others = step.mapping
        if others or not isinstance(entry, gpu.MemorySpace):
            raise step.error("expects one memory space as its mapping")
        space, on_stack = gpu.AddressSpace(entry.value), entry.value == "private"
    alignment = HEAP.alignment if step.alignment is None else step.alignment
    step.require(alignment > 0 and alignment.bit_count() == 1, "expects an alignment that is a power of two")
    return Storage(on_stack, alignment, space)


@runs(structured.Pack)
def _pack(step: structured.Pack, script: Script) -> Results:
    sizes = _sizes(step, script, step.static_packed_sizes, step.packed_sizes)
    return script.each(step, lambda op, sizes: [packing.pack(op, sizes).op], sizes)


@runs(structured.PackTranspose)
def _pack_transpose(step: structured.PackTranspose, script: Script) -> Results | None:
    relayouts, ops = script[step.target], script[step.compute_op]
    if not relayouts:
        return None
    if len(relayouts) != 1 or len(ops) != 1:
        raise failure(step, f"requires one packing op and one packed op, not {len(relayouts)} and {len(ops)}")
    packed = packing.pack_transpose(relayouts[0], ops[0], step.outer_perm, step.inner_perm)
    return [[packed.op], list(packed.packs), list(packed.unpacks)]


@runs_on_each(structured.LowerPack)
def _lower_pack(step: structured.LowerPack, op: Operation) -> Made:
    return lowering.lower_pack(op, step.with_insert_slice)


@runs_on_each(structured.LowerUnPack)
def _lower_unpack(step: structured.LowerUnPack, op: Operation) -> Made:
    return lowering.lower_unpack(op, step.with_extract_slice)


# Vectors.


@runs(structured.Vectorize)
def _vectorize(step: structured.Vectorize, script: Script) -> Results:
    def transform(op: Operation, sizes: list[Index]) -> None:
        scalable = [loop for loop, is_scalable in enumerate(step.scalable_sizes) if is_scalable]
        vectorize.vectorize_with_sizes(op, _known(op, sizes, "vectorized"), scalable)

    return script.each(step, transform, _sizes(step, script, step.static_vector_sizes, step.vector_sizes))


@runs_on_each(structured.VectorizeChildren)
def _vectorize_children(step: structured.VectorizeChildren, op: Operation) -> Made:
    if not op.is_isolated:
        raise step.error("requires isolated-from-above targets").with_note("non-isolated target", op.location)
    vectorize.vectorize_within(op, pads=step.vectorize_padding)
    rules = canonical_patterns().where(lambda inner: isinstance(inner, vector.Transfer)) + tensor_slices.INTO_TRANSFERS
    if not step.disable_transfer_permutation_map_lowering_patterns:
        rules += stages.PERMUTATIONS
    if not step.disable_multi_reduction_to_contract_patterns:
        rules += raising.TO_CONTRACTIONS
    if step.fold_type_extensions_into_contract:
        rules += raising.EXTENSIONS
    simplify(op, rules)
    return [op]


@runs_on_each(structured.HoistRedundantVectorTransfers)
def _hoist_transfers(step: structured.HoistRedundantVectorTransfers, op: Operation) -> Made:
    hoist_redundant_transfers(op, step.verify_non_zero_trip)
    return [op]
