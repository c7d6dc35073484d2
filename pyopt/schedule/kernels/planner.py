"""Chooses the plan of a kernel from its shapes, its strides and a model of the machine. It changes nothing."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from pyopt.analysis import structured
from pyopt.analysis.contraction import Factor, MatrixProduct, match_contraction, match_matrix_product, may_reorder
from pyopt.dialects import arith, linalg
from pyopt.ir import Extent, Value, bf16, f16, f32
from pyopt.ir.affine import Dim
from pyopt.rewrite import Refused
from pyopt.schedule.kernels.finding import Kernel, StepSpan
from pyopt.schedule.kernels.group import extent_bounds
from pyopt.schedule.kernels.plans import (
    Accumulate,
    Packing,
    PartialSums,
    PlainLoops,
    Plan,
    PlanOptions,
    StepPlan,
    Stream,
    TileSizes,
    When,
)
from pyopt.schedule.kernels.threads import plan_shares, share_extents
from pyopt.schedule.kernels.weights import Weights
from pyopt.target import tile_sizes
from pyopt.target.machine import LINE_BYTES, Machine
from pyopt.target.tile_sizes import TRANSPOSE_BLOCK, RegisterTile, element_size, lanes_for, streaming_tile
from pyopt.transforms.tile import StructuredTiling
from pyopt.transforms.vectorize.plan import check_body

Extents = Sequence[Extent]  # an upper bound for each of an op's loops

SMALL_OP_VECTORS = 16  # an op of no more vectors than this is a register tile already
ASSUMED_EXTENT = 256  # of a dynamic dimension, when working out what fits in a cache
ACCUMULATORS = 4  # independent partial sums, to hide the latency of each addition
SHORTEST_VECTOR = 4  # lanes
PACKED_STRIPS = 256  # how many strips of A are packed at once, where A is packed too
LEAST_STRIPS_TO_PACK = 6  # B is read once for each strip of A, so with fewer strips a packed copy does not pay
LEAST_COLUMNS_TO_TRANSPOSE = 256  # with fewer, a transposed copy of A does not pay
LEAST_PRODUCT_ROWS = 48  # in a block of rows, since each block packs B again


class Planner:
    def __init__(self, machine: Machine, options: PlanOptions, weights: Weights) -> None:
        self.machine, self.options, self.weights = machine, options, weights

    def kernel(self, kernel: Kernel) -> Plan:
        anchor, extents = kernel.group.anchor, extent_bounds(kernel.group.anchor)
        alone = self.step(anchor, extents) if len(kernel.steps) == 1 else None
        shares = plan_shares(kernel, alone, self.machine, self.options.threads)
        extents = share_extents(extents, shares)
        rows = self.row_blocks(kernel, extents) if len(kernel.steps) > 1 else {}
        shared = (structured.result_loops(anchor) or ())[: kernel.shared]
        limits = [rows.get(loop, extents[loop]) for loop in shared]
        return Plan(shares, rows, [step for span in kernel.steps for step in self.steps(kernel, span, limits)])

    def row_blocks(self, kernel: Kernel, extents: Extents) -> TileSizes:
        """As many rows as keep all that the steps touch in L1. A matrix product needs more rows, so it gets L2."""
        *outer, last = (structured.result_loops(kernel.group.anchor) or ())[: kernel.shared]
        row_bytes: dict[Value, int] = {}
        for op in kernel.group.ops:
            shared = (structured.result_loops(op) or ())[: kernel.shared]
            for operand, indexing in zip(op.operands, op.maps, strict=True):
                if shared[-1] in indexing.dims:
                    pairs = zip(operand.type.shape, indexing.results, strict=True)
                    rest = (extent or ASSUMED_EXTENT for extent, expr in pairs if expr.dims.isdisjoint(shared))
                    row_bytes[operand] = element_size(operand) * math.prod(rest)
        has_product = any(map(match_matrix_product, kernel.group.ops))
        room = (self.machine.l2_bytes if has_product else self.machine.l1_bytes) // 2
        most = max(room // max(sum(row_bytes.values()), 1), LEAST_PRODUCT_ROWS if has_product and outer else 1)
        return dict.fromkeys(outer, 1) | {last: tile_sizes.even_block(extents[last], most)}

    def steps(self, kernel: Kernel, span: StepSpan, limits: Extents) -> Iterator[tuple[StepSpan, StepPlan]]:
        """The step with its plan. If the other ops cannot join the anchor's tiles, each op becomes a step of its own.

        `limits` are the extents of the shared dimensions in one block of rows.
        """
        ops = kernel.group.ops[span.start : span.stop]
        anchor = ops[span.anchor_at]
        limit_of = dict(zip(structured.result_loops(anchor) or (), limits, strict=False))
        plan = self.step(anchor, [limit_of.get(loop, extent) for loop, extent in enumerate(extent_bounds(anchor))])
        has_tiles = isinstance(plan, Accumulate) or (isinstance(plan, Stream) and structured.is_elementwise(anchor))
        if len(ops) == 1 or (has_tiles and not any(map(_why_not_vectorizable, ops))):
            yield span, plan
        else:
            for start in range(span.start, span.stop):
                yield from self.steps(kernel, StepSpan(start, start + 1, 0), limits)

    def step(self, op: linalg.Structured, extents: Extents) -> StepPlan:
        if reason := _why_not_vectorizable(op):
            return PlainLoops(reason)
        if product := match_matrix_product(op):
            return self.product(product, extents)
        plan = self.accumulation(op, extents) or self.stream(op, extents)
        # As one register tile, a reduction would combine its elements one after the other.
        return Stream({}) if self.is_small(op, extents) and not isinstance(plan, PartialSums) else plan

    def is_small(self, op: linalg.Structured, extents: Extents) -> bool:
        return math.prod(extent or math.inf for extent in extents) <= SMALL_OP_VECTORS * lanes_for(op, self.machine)

    # Matrix products.

    def product(self, product: MatrixProduct, extents: Extents) -> Accumulate:
        options, a, b = self.options, product.a, product.b
        tile = tile_sizes.register_tile(product, self.machine, options.rows, options.vectors, extents[product.row])
        outer = (*product.outer_loops(in_b=True), *product.outer_loops(in_b=False))
        reductions = tuple(product.contraction.reductions)
        plan = Accumulate(outer, product.row, product.column, reductions, tile, options.order, (a.position, b.position))
        if structured.blocked_loops(product.op):
            return self.for_packed_operands(product, extents, plan)

        plan = plan._replace(blocks=dict.fromkeys(product.outer_loops(in_b=True), 1))
        if self.transposing_pays(product, extents):
            plan = plan._replace(packings=[self.transposed(product)])
        if _widens(a) and (extents[product.column] or math.inf) > tile.columns:
            plan = plan._replace(widens=(a.position,))  # or every tile of a strip would convert the same elements
        is_constant = self.is_weights(product.op, b.position) and not tile.unit
        if is_constant and b.operand.type.size * element_size(b.operand) <= self.machine.l2_bytes // 2:
            # All the groups of a convolution fit in L2 together, so the image is read in the order in which it lies.
            in_output_order = tuple(loop for loop in product.contraction.output_loops if loop in outer)
            plan = plan._replace(blocks={}, outer=in_output_order)
        if is_constant and not options.depth:
            return self.for_constant_weights(product, extents, self.with_leftover_row(product, extents, plan))
        return self.with_cache_blocks(product, extents, plan, is_constant)

    def for_packed_operands(self, product: MatrixProduct, extents: Extents, plan: Accumulate) -> Accumulate:
        """The operands come in panels already, as after -pack-operands, so a tile is one panel wide."""
        panels = structured.blocked_loops(product.op)
        rows, columns = panels.get(product.row, plan.tile.rows), panels.get(product.column, plan.tile.columns)
        plan = plan._replace(tile=plan.tile._replace(rows=rows, columns=columns), prefetches="the next tiles")
        if self.weights.global_of(product.b.operand) and product.column in panels:
            width, _ = tile_sizes.weights_block(product, extents, self.machine, plan.tile, self.options.width)
            return plan._replace(blocks={product.column: width})
        return plan

    def for_constant_weights(self, product: MatrixProduct, extents: Extents, plan: Accumulate) -> Accumulate:
        """B is packed when compiling. A tile runs through the whole depth, unless that would overflow L2."""
        width, prefetches = tile_sizes.weights_block(product, extents, self.machine, plan.tile, self.options.width)
        is_one_panel = prefetches and width == plan.tile.columns
        return plan._replace(
            depth_blocks=tile_sizes.weights_depth(product, extents, self.machine, plan.tile) if is_one_panel else {},
            blocks={**plan.blocks, product.column: width},
            packings=[*plan.packings, self.panels(product.op, product.b.position, plan, "when compiling")],
            prefetches="the next weights" if prefetches else "",
        )

    def with_cache_blocks(
        self, product: MatrixProduct, extents: Extents, plan: Accumulate, is_constant: bool
    ) -> Accumulate:
        """The general case: cache blocks of columns and of the depth, and B packed where that pays."""
        op, b, tile, blocks = product.op, product.b, plan.tile, dict(plan.blocks)
        sizes = tile_sizes.cache_blocks(product, extents, self.machine, tile, self.options.depth, self.options.width)
        if tile.unit:
            blocks[product.row] = PACKED_STRIPS * tile.rows
            is_grouped = op.static_extents[product.depth] == tile.unit.group and len(plan.reductions) > 1
            plan = plan._replace(packs_groups=not is_grouped)
        elif is_constant or self.packing_pays(product, extents, tile):
            packing = self.panels(op, b.position, plan, "when compiling" if is_constant else "for each block")
            plan = plan._replace(packings=[*plan.packings, packing])
            if _widens(b) and not is_constant:
                plan = plan._replace(widens=(*plan.widens, b.position))
        blocks[product.column] = sizes.pop(product.column)
        depth_blocks = {loop: size for loop, size in sizes.items() if size < (extents[loop] or math.inf)}
        return plan._replace(blocks=blocks, depth_blocks=depth_blocks, prefetches="the next tiles")

    def with_leftover_row(self, product: MatrixProduct, extents: Extents, plan: Accumulate) -> Accumulate:
        """For an image that is one pixel wider than a full register tile, such as 7 pixels for a tile of 6 rows.

        Full tiles, and then tiles that run down the last column of pixels, are faster than tiles of 4 and 3 rows.
        """
        machine, options, shape = self.machine, self.options, product.op.static_extents
        width, height = shape[product.row], shape[plan.outer[-1]] if plan.outer else None
        if not width or not height or extents[product.row] != width or plan.outer[-1] in product.b.map.dims:
            return plan
        full = tile_sizes.register_tile(product, machine, options.rows, options.vectors)
        if width != full.rows + 1 or options.rows or machine.is_scalable:
            return plan
        leftover = tile_sizes.register_tile(product, machine, 0, options.vectors, extents[plan.outer[-1]])
        return plan._replace(tile=full, leftover_rows=leftover.rows)

    def is_weights(self, op: linalg.Structured, position: int) -> bool:
        return op.maps[position].is_projected_permutation and self.weights.global_of(op.inputs[position]) is not None

    def panels(self, op: linalg.Structured, position: int, plan: Accumulate, when: When) -> Packing:
        """An affine map cannot hold vscale, so for scalable tiles the whole operand is one wide panel."""
        width = None if self.machine.is_scalable else plan.tile.columns
        return Packing(position, tile_sizes.panel_layout(op.maps[position], plan.column, plan.reductions, width), when)

    def packing_pays(self, product: MatrixProduct, extents: Extents, tile: RegisterTile) -> bool:
        layout, terms = product.b.operand.type.strided, structured.linear_terms(product.b.map.results[-1])
        if not (layout and layout.strides[-1] == 1 and terms and terms[0].get(product.column) == 1):
            return True  # its rows could not even be loaded as vectors
        rows = math.prod(extents[loop] or math.inf for loop in (product.row, *product.outer_loops(in_b=False)))
        return rows >= LEAST_STRIPS_TO_PACK * tile.rows

    def transposing_pays(self, product: MatrixProduct, extents: Extents) -> bool:
        """It does for a large A that is stored as [depth, row], since each step of the depth takes a new cache line."""
        loops = product.a.map.projected_dims
        if not loops or loops[-1] != product.row or tile_sizes.dot_unit_for(product, self.machine):
            return False  # a dot unit's A is packed anyway
        depth = self.machine.l1_bytes // LINE_BYTES // 2
        least = {product.column: LEAST_COLUMNS_TO_TRANSPOSE, product.depth: depth, product.row: 16}
        return all((extents[loop] or count) >= count for loop, count in least.items())

    def transposed(self, product: MatrixProduct) -> Packing:
        position, depth = product.a.position, Dim(product.depth)
        layout = (*(expr for expr in product.a.map.results if expr is not depth), depth)
        return Packing(position, layout, "when compiling" if self.is_weights(product.op, position) else "once")

    # Other ops.

    def accumulation(self, op: linalg.Structured, extents: Extents) -> Accumulate | None:
        """For a reduction with a lane for each of several results: a pooling, or weights times a vector."""
        loops, reductions = structured.result_loops(op), tuple(structured.carried_loops(op))
        if not loops or not reductions or len(op.outputs) > 1 or op.static_extents[loops[-1]] == 1:
            return None
        *outer, column = loops
        inputs = [at for at in range(len(op.inputs)) if column in op.maps[at].dims and op.body_arguments[at].users]
        weights = [at for at in inputs if match_contraction(op) and self.is_weights(op, at)]
        data = [at for at in inputs if at not in weights]
        if structured.blocked_loops(op) or any(structured.loops_along(op, op.maps[at])[-1] != column for at in data):
            return None
        strip = math.prod(extents[loop] or math.inf for loop in (*reductions, column)) * element_size(op.outputs[0])
        if data and strip > self.machine.l2_bytes and all(op.maps[at].projected_dims for at in data):
            return None  # so large an operand is better read in the order in which it lies
        row = outer.pop() if outer and extents[outer[-1]] != 1 else None
        height = 1 if row is None else extents[row]
        tile = tile_sizes.accumulator_tile(height, extents[column], lanes_for(op, self.machine), self.machine)
        plan = Accumulate(tuple(outer), row, column, reductions, tile)
        return plan._replace(packings=[self.panels(op, at, plan, "when compiling") for at in weights])

    def stream(self, op: linalg.Structured, extents: Extents) -> Stream | PartialSums:
        """A few vectors along the contiguous loops, and one iteration of each other loop, in the order of memory."""
        lanes, vectors = lanes_for(op, self.machine), streaming_tile(op, self.machine)
        carried, outer = structured.carried_loops(op), structured.loops_along(op, op.maps[-1])
        reduction = next((loop for loop in vectors if loop in carried), None)
        if reduction is not None:
            length, total = extents[reduction] or math.inf, math.prod(extents[n] or math.inf for n in carried)
            if _can_split(op, reduction) and total >= 2 * lanes and length >= SHORTEST_VECTOR:
                return self.partial_sums(op, reduction, length)
            # Too short or too intricate to reduce in lanes, so have a lane for each of several results instead.
            vectors = dict.fromkeys(outer[-1:], lanes)
        order = structured.memory_order(op)
        reductions = (loop for loop in carried if loop in order)  # they must keep their order among themselves
        legal_order = [next(reductions) if loop in carried else loop for loop in order]
        sizes = {loop: vectors.get(loop, 1) for loop in legal_order}
        is_transpose = len(vectors) > 1 and not carried
        blocks = {loop: TRANSPOSE_BLOCK if loop in vectors else 1 for loop in order} if is_transpose else {}
        is_scalable = self.machine.is_scalable and len(vectors) == 1 and reduction is None
        return Stream(sizes, tuple(loop for loop in vectors if loop in sizes), blocks, is_scalable)

    def partial_sums(self, op: linalg.Structured, loop: int, length: float) -> PartialSums:
        """Takes several rows at once if they are short, or if they can share the loads of a product's other input."""
        lanes, outer = lanes_for(op, self.machine), structured.loops_along(op, op.maps[-1])
        width = lanes if outer and match_contraction(op) else lanes * ACCUMULATORS
        while width > length or (width == length > 2 * lanes):
            width //= 2
        rows = min(ACCUMULATORS * lanes // width, 2 * ACCUMULATORS) if width <= lanes else 1
        [combiner] = structured.combiners(op) or []
        is_extreme = combiner.kind in ("maximumf", "minimumf") and combiner.contribution.type in (f16, bf16, f32)
        sizes = dict.fromkeys(outer, 1) | dict.fromkeys(outer[-1:], rows)
        return PartialSums(sizes, loop, width, is_extreme and not self.machine.has_float_maximum)


def _widens(factor: Factor) -> bool:
    """Whether the product converts it to a float first, as it does bf16 to f32."""
    return isinstance(factor.cast, arith.ExtF | arith.SIToFP | arith.UIToFP)


def _why_not_vectorizable(op: linalg.Structured) -> str | None:
    try:
        check_body(op)
    except Refused as refusal:
        return refusal.reason
    return None


def _can_split(op: linalg.Structured, loop: int) -> bool:
    loops = structured.result_loops(op)
    if len(op.outputs) > 1 or loops is None or loop in loops or not may_reorder(op):
        return False
    return StructuredTiling(op).can_cut_freely(loops)
