"""Steps that cut a linalg op into tiles or partial reductions, and fuse its producers into the loops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyopt.dialects.common.checks import check_dynamic_count
from pyopt.dialects.transform.base import (
    FLAGS,
    FUNCTIONAL,
    INTEGERS,
    MAPPING,
    SCALABLE_SIZES,
    Consuming,
    NamingResults,
    Step,
    permutation,
)
from pyopt.dialects.transform.handles import OP_HANDLE, SIZE
from pyopt.ir import (
    Directive,
    Extent,
    Flag,
    Operand,
    Operands,
    OptionalOperand,
    Property,
    Result,
    Results,
    Type,
    Value,
    join_indices,
)
from pyopt.ir.codecs import DYNAMIC, EXTENTS, I64, I64_ARRAY


def _check_loop_count(op: Step, loops: Sequence[Value], wanted: int) -> None:
    if len(loops) != wanted:
        raise op.error(f"expected number of loops to tile ({wanted}) to match number of loop results ({len(loops)})")


class TileUsingFor(NamingResults, name="transform.structured.tile_using_for"):
    """Tiles an op, with an scf.for for each size that is not 0. A size in brackets is multiplied by vscale.

    %tile, %loop = transform.structured.tile_using_for %op tile_sizes [0, 8]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    """

    dynamic_sizes = Operands(SIZE)
    static_sizes = Property(EXTENTS, default=())
    scalable_sizes = Property(FLAGS, default=())
    interchange = permutation()
    tiled_linalg_op = Result(OP_HANDLE)
    loops = Results(OP_HANDLE)
    sizes = SCALABLE_SIZES
    format = f"""$target tile_sizes sizes($dynamic_sizes, $static_sizes, $scalable_sizes)
        (interchange = $interchange)? {FUNCTIONAL}"""

    def verify(self) -> None:
        check_dynamic_count(self, "sizes", self.static_sizes, self.dynamic_sizes)
        self.require(len(self.scalable_sizes) == len(self.static_sizes), "must say of each size if it is scalable")
        _check_loop_count(self, self.loops, sum(size != 0 for size in self.static_sizes))


def _read_packed_sizes(written: Any) -> tuple[Any, ...]:
    if not isinstance(written, list):
        return written, [], ()
    static = tuple(size if isinstance(size, int) else None for size in written)
    return None, [size for size in written if not isinstance(size, int)], static


def _show_packed_sizes(p: Any, packed: Value | None, dynamic: list[Value], static: Sequence[Extent]) -> str:
    return f"*({p[packed]})" if packed else f"[{p.list(join_indices(static, dynamic))}]"


class TileUsingForall(NamingResults, name="transform.structured.tile_using_forall"):
    """Tiles an op with an scf.forall, given the tiles' sizes or their numbers. `*(%h)` takes all from one handle.

    %tile, %loop = transform.structured.tile_using_forall %op num_threads [4, 2]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    """

    num_threads = Operands(SIZE)
    tile_sizes = Operands(SIZE)
    packed_num_threads = OptionalOperand(SIZE)
    packed_tile_sizes = OptionalOperand(SIZE)
    static_num_threads = Property(EXTENTS, default=())
    static_tile_sizes = Property(EXTENTS, default=())
    mapping = Property(MAPPING, default=None)
    tiled_op = Result(OP_HANDLE)
    forall_op = Result(OP_HANDLE)
    sizes = Directive('mixed_indices | "*" "(" VALUE ")"', _read_packed_sizes, _show_packed_sizes)
    format = f"""$target (num_threads sizes($packed_num_threads, $num_threads, $static_num_threads)
        | tile_sizes sizes($packed_tile_sizes, $tile_sizes, $static_tile_sizes))*
        ('(' mapping = $mapping ')')? {FUNCTIONAL}"""

    def verify(self) -> None:
        check_dynamic_count(self, "sizes", self.static_num_threads, self.num_threads)
        check_dynamic_count(self, "sizes", self.static_tile_sizes, self.tile_sizes)
        counts = bool(self.static_num_threads) + bool(self.packed_num_threads)
        sizes = bool(self.static_tile_sizes) + bool(self.packed_tile_sizes)
        self.require(max(counts, sizes) <= 1, "cannot have both a list of sizes and a handle to one")
        self.require(counts or sizes, "needs either (packed_)num_threads or (packed_)tile_sizes")


class Fuse(NamingResults, name="transform.structured.fuse"):
    """Tiles an op, and fuses its producers, and theirs, into the loops.

    %tile, %loop = transform.structured.fuse %op tile_sizes [8]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    """

    tile_sizes = Operands(SIZE)
    tile_interchange = Operands(SIZE)
    static_tile_sizes = Property(EXTENTS, default=())
    static_tile_interchange = Property(EXTENTS, default=())
    apply_cleanup = Flag()
    use_forall = Flag()
    transformed = Result(OP_HANDLE)
    loops = Results(OP_HANDLE)
    format = f"""$target (tile_sizes mixed($tile_sizes, $static_tile_sizes)
        | interchange mixed($tile_interchange, $static_tile_interchange))* {FUNCTIONAL}"""

    def verify(self) -> None:
        sizes, order = self.static_tile_sizes, self.static_tile_interchange
        check_dynamic_count(self, "sizes", sizes, self.tile_sizes)
        check_dynamic_count(self, "sizes", order, self.tile_interchange)
        known = [loop for loop in order if loop is not None]
        is_valid = len(order) <= len(sizes) and len(set(known)) == len(known) and set(known) <= set(range(len(sizes)))
        self.require(is_valid, "expects interchange to be an order of the loops that it has sizes for")
        _check_loop_count(self, self.loops, 1 if self.use_forall else sum(size != 0 for size in sizes))


class FuseIntoContainingOp(NamingResults, name="transform.structured.fuse_into_containing_op"):
    """Computes, within a loop, just the slices that it takes of the results of these producers.

    %fused, %same = transform.structured.fuse_into_containing_op %producer into %loop
      : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    """

    allows_repeats = True
    containing_op = Operand(OP_HANDLE)
    fused_op = Result(OP_HANDLE)
    new_containing_op = Result(OP_HANDLE)
    format = f"$target into $containing_op {FUNCTIONAL}"


def _read_point(point: Any) -> tuple[Any, int]:
    return (None, point) if isinstance(point, int) else (point, DYNAMIC)


class Split(Consuming, name="transform.structured.split"):
    """Cuts one loop of an op in two, or with `multiway` into chunks. The handle has the first parts, then the rest.

    %parts = transform.structured.split %op after 16 {dimension = 0} : !transform.any_op
    """

    dimension = Property(I64)
    dynamic_chunk_sizes = OptionalOperand(SIZE)
    static_chunk_sizes = Property(I64)
    multiway = Flag()
    parts = Result(OP_HANDLE)
    point = Directive("mixed_index", _read_point, lambda p, dynamic, static: p[dynamic or static])
    format = "$target after point($dynamic_chunk_sizes, $static_chunk_sizes) attrs : type(operands)"

    def infer_types(self) -> Sequence[Type]:
        return [self.target.type]

    def verify(self) -> None:
        is_dynamic = self.static_chunk_sizes == DYNAMIC
        self.require(is_dynamic == bool(self.dynamic_chunk_sizes), "expects either a dynamic or a static split point")


# Reductions.


class TileReduction(NamingResults):
    reduction_dims = Property(INTEGERS, default=(), always=True)
    fill_op = Results(OP_HANDLE)
    split_op = Result(OP_HANDLE)
    combining_op = Result(OP_HANDLE)


class TileReductionUsingFor(TileReduction, name="transform.structured.tile_reduction_using_for"):
    """Tiles a reduction so that a tile is parallel: it updates partial results, which are combined after the loops.

    %fill, %partial, %merge, %loop = transform.structured.tile_reduction_using_for %op by tile_sizes = [0, 8]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    """

    tile_sizes = Property(INTEGERS, default=(), always=True)
    for_op = Result(OP_HANDLE)
    format = f"$target (reduction_dims = $reduction_dims)? by tile_sizes = $tile_sizes {FUNCTIONAL}"


class TileReductionUsingForall(TileReduction, name="transform.structured.tile_reduction_using_forall"):
    """Shares out a reduction over threads, each with a partial result of its own. Those are combined afterwards.

    %fill, %partial, %merge, %loop = transform.structured.tile_reduction_using_forall %op by num_threads = [0, 4]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    """

    num_threads = Property(I64_ARRAY, default=(), always=True)
    tile_sizes = Property(I64_ARRAY, default=(), always=True)
    mapping = Property(MAPPING, default=None)
    forall_op = Result(OP_HANDLE)
    format = f"""$target (reduction_dims = $reduction_dims)? by (num_threads = $num_threads)?
        (tile_sizes = $tile_sizes)? (mapping = $mapping)? {FUNCTIONAL}"""


class SplitReduction(NamingResults, name="transform.structured.split_reduction"):
    """Makes a parallel loop of a part of a reduction, and adds a second op that reduces over that.

    %empty, %fill, %partial, %merge = transform.structured.split_reduction %op {split_factor = 4}
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    """

    split_factor = Property(I64, default=0, always=True)
    insert_split_dimension = Property(I64, default=0, always=True)
    inner_parallel = Flag()
    use_scaling_algorithm = Flag()
    use_alloc = Flag()
    init_or_alloc_op = Result(OP_HANDLE)
    fill_op = Result(OP_HANDLE)
    split_linalg_op = Result(OP_HANDLE)
    combining_linalg_op = Result(OP_HANDLE)
